/*
 * leader.h
 *		The background worker that does a run, and the caller's wait for it.
 */
#ifndef XFORM_LEADER_H
#define XFORM_LEADER_H

#include "run/run.h"

/* Launches a leader and waits for its outcome, passing on its notices.  An error stops it. */
extern Outcome leader_run(const Request *request);

/* In the leader: tells the caller of one more process that it must not block. */
extern void leader_announce_worker(pid_t pid);

extern PGDLLEXPORT void xform_leader_main(Datum arg);

#endif
