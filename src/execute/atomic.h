/*
 * atomic.h
 *		Runs whose models all switch together, or not at all.
 */
#ifndef XFORM_ATOMIC_H
#define XFORM_ATOMIC_H

#include "execute/build.h"

/* The run calls these three with a task that has no node. */

/* Refuses, by name, the nodes that cannot be built aside, and clears up after runs that crashed. */
extern void atomic_prepare(const NodeTask *task);

/*
 * Publishes all that was built aside, in one unit of work, unless the results show a failure.
 * Changes the results of those nodes to say what became of them, and saves them.
 */
extern void atomic_switch(const NodeTask *task, const List *results);

/* Drops what is left aside by this run, and by any that has died.  Call it in a transaction. */
extern void atomic_discard(const Invocation *invocation);

/* Whether the task is in the first stage of an atomic run. */
extern bool atomic_is_aside(const NodeTask *task);

/* Runs work(arg) with each name meaning what the run has built aside for it. */
extern void atomic_run_aside(const NodeTask *task, Oid may_read, void (*work)(void *), void *arg);

/*
 * Runs prepare(arg), which must materialize the node, and unless that finds the table fit for
 * reuse, its row-changing hooks and its gates.
 */
extern void atomic_build_aside(Build *build, void (*prepare)(void *), void *arg);

/* What publishes a table that was built aside. */
extern const Materialization atomic_materialization;

/* At the switch: what is left of them. */
extern void atomic_run_post_hooks(Build *build);

#endif
