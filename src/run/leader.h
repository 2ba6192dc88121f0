/*
 * leader.h
 *		The background worker that does a run, and the caller's wait for it.
 */
#ifndef XFORM_LEADER_H
#define XFORM_LEADER_H

#include "run/run.h"

/*
 * Launches a leader and waits for its outcome, passing on its notices.  An error stops it.  With
 * the option "detach", waits only until the run has started.
 */
extern Outcome leader_run(const Request *request);

/* In the leader: tells the caller that the run is in the history. */
extern void leader_announce_start(const Run *run);

extern PGDLLEXPORT void xform_leader_main(Datum arg);

#endif
