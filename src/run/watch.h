/*
 * watch.h
 *		Following a run from another session.  A run is known by its row from history_summary().
 */
#ifndef XFORM_WATCH_H
#define XFORM_WATCH_H

#include "run/run.h"

extern bool watch_is_running(Value summary);

/* Whether the process waits for a lock of this session, or for one of a process that does. */
extern bool watch_waits_for_us(int pid);

/*
 * Waits for the process's latch.  If the time runs out first, fails any node of the run that is
 * waiting for this session.
 */
extern void watch_nap(Value summary, long milliseconds);

/* These raise unless the run exists and its project is the current user's. */
extern Outcome watch_until_ended(int64 run_id);
extern bool watch_cancel(int64 run_id);

/* Rows of xform.running_nodes(). */
extern Value watch_running_nodes(const char *project);

#endif
