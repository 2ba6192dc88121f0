/*
 * pool.h
 *		The workers among which a leader shares a run's nodes.
 */
#ifndef XFORM_POOL_H
#define XFORM_POOL_H

#include "execute/execute.h"
#include "run/run.h"

/* Launches workers, as far as the threads and the free slots allow, until there are that many. */
extern void pool_grow(Run *run, int wanted);

extern bool pool_is_empty(const Run *run);
extern bool pool_has_idle_worker(const Run *run);
extern int pool_busy_count(const Run *run);

/* There must be an idle worker. */
extern void pool_assign(Run *run, PlanStep *step);

/*
 * Waits until a step ends, and returns it with its results, which are in the history.  Returns
 * NULL instead when a worker has come or gone.
 */
extern PlanStep *pool_await(Run *run, List **results);

/* Cancels the steps that are running.  Each is still awaited, unless it came to nothing. */
extern void pool_cancel(Run *run);

/* Stops the workers and waits until they have exited. */
extern void pool_stop(Run *run);

/*
 * Has up to "threads" workers of its own build these parts of the task's node, and waits for them.
 * Returns a dict from the index of each part that was built to its row count.
 */
extern Value pool_share(const NodeTask *task, Value parts);

/* The main function of those workers. */
extern PGDLLEXPORT void xform_worker_main(Datum arg);

#endif
