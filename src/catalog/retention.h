/*
 * retention.h
 *		Forgetting the history that is older than a project's keep_history.
 */
#ifndef XFORM_RETENTION_H
#define XFORM_RETENTION_H

#include "manifest/invocation.h"

/* Counts back from the start of the run.  Takes a lock that makes new runs wait, so commit soon. */
extern void retention_apply(const Invocation *invocation);

#endif
