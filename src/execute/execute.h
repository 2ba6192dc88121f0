/*
 * execute.h
 *		Running one node.  The same code serves workers and inline runs.
 */
#ifndef XFORM_EXECUTE_H
#define XFORM_EXECUTE_H

#include "base/query.h"
#include "manifest/invocation.h"
#include "manifest/result.h"
#include "nodes/bitmapset.h"

typedef struct NodeTask
{
	const Manifest *manifest;
	const Invocation *invocation;
	const Bitmapset *selected;
	const Resource *node;
	const List *gates; /* tests that must pass before the node is published, or that run with it */
	Value names;       /* a dict added to the context, such as on-run-end's results; or undefined */
	Value retried;     /* the details of the failed result that is being retried, or undefined */
	int caller_pid;    /* the process that waits for this worker, or 0 */
	const NodeResult *staged; /* at the switch of an atomic run: of building the node aside */

	/* A node may have other workers build parts of it; see pool_share().  NULL inline. */
	Value (*share)(const struct NodeTask *task, Value parts);
	const struct Run *run;
	Value part; /* which this task builds, with no hooks and no history; or undefined */
} NodeTask;

/*
 * Runs a node of any type, on-run hooks included, in units of work of its own (transaction.h).
 * Returns the node's result and then one for each gate, all saved in the history: a success in
 * the transaction that published it (but see atomic.h).  Raises only when the run is cancelled.  In
 * a worker, the caller must then release the session's advisory locks, which keep other runs from
 * the relation.
 */
extern List *execute_node(const NodeTask *task);

/* Creates the schemas that the selected nodes need.  Call it in a transaction. */
extern void execute_create_schemas(const Manifest *manifest, const Invocation *invocation,
                                   const Bitmapset *selected);

/* Calls the macro of run-operation in a unit of work of its own.  Returns its error, or NULL. */
extern char *execute_operation(const Manifest *manifest, const Invocation *invocation);

/* Runs one query and returns up to row_limit rows (all if negative), each as a JSON object. */
extern List *execute_show(const SqlText *sql, int64 row_limit);

#endif
