/*
 * progress.h
 *		What a run tells its caller.
 */
#ifndef XFORM_PROGRESS_H
#define XFORM_PROGRESS_H

#include "run/run.h"

/* A notice for the result that was last added to the run. */
extern void progress_announce(const Run *run, const NodeResult *result);

/* Sets the outcome's error if any node failed. */
extern void progress_describe_failures(const Run *run, Outcome *outcome);

#endif
