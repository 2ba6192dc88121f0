/*
 * hooks.h
 *		The on-run-start and on-run-end hooks.
 */
#ifndef XFORM_RUN_HOOKS_H
#define XFORM_RUN_HOOKS_H

#include "run/run.h"

extern int hooks_count(const Run *run);

/* False if one failed, and the run's nodes are therefore to be skipped. */
extern bool hooks_run_at_start(Run *run);
extern void hooks_run_at_end(Run *run);

#endif
