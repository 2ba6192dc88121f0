/*
 * alerts.h
 *		Alerts: opened when something goes wrong, counted while it repeats, closed on recovery.
 *
 * Opening and closing send a NOTIFY on the channel "xform" when the transaction commits.
 */
#ifndef XFORM_ALERTS_H
#define XFORM_ALERTS_H

#include "manifest/invocation.h"
#include "nodes/pg_list.h"

/* Goes by the status and results of a run that has just been finished. */
extern void alerts_review_run(const Invocation *invocation);

/* Marks the project's runs whose process has died, and reviews them. */
extern void alerts_review_interrupted_runs(const char *project);

/* Compares the columns of a list of sources with those that the last run saw. */
extern void alerts_review_sources(const Invocation *invocation, const List *sources);

/* A NULL message means that all is well. */
extern void alerts_review_schedule(const char *project, const char *schedule, const char *kind,
                                   const char *message);

#endif
