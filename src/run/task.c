/*
 * task.c
 *		Executing a node in this process, and the form in which tasks and results travel.
 */
#include "postgres.h"

#include "utils/catcache.h"
#include "utils/memutils.h"

#include "base/board.h"
#include "run/pool.h"
#include "run/session.h"
#include "run/task.h"

#define NODES_BETWEEN_CACHE_RESETS 1024

typedef struct Execution
{
	const NodeTask *task;
	List *results;
} Execution;

NodeTask
task_for_run(const Run *run)
{
	return (NodeTask){.manifest = run->manifest,
	                  .invocation = run->request.invocation,
	                  .selected = run->selected,
	                  .share = run->is_inline ? NULL : pool_share,
	                  .run = run,
	                  .caller_pid = run->request.caller_pid};
}

NodeTask
task_for_node(const Run *run, const Resource *node, const List *gates)
{
	NodeTask task = task_for_run(run);

	task.node = node;
	task.gates = gates;
	task.retried = dict_get(run->retried, node->unique_id);
	return task;
}

static void
execute(void *arg)
{
	Execution *execution = arg;

	execution->results = execute_node(execution->task);
}

/* The server remembers for ever each name and OID that it did not find, and staging adds some. */
static void
trim_catalog_caches(void)
{
	static unsigned int node_count;

	if (++node_count % NODES_BETWEEN_CACHE_RESETS == 0)
		ResetCatalogCaches();
}

List *
task_execute(const NodeTask *task)
{
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform node", ALLOCSET_DEFAULT_SIZES);
	MemoryContext memory = MemoryContextSwitchTo(scratch);
	Execution execution = {.task = task};
	Value results;

	session_show_activity(task->node->unique_id);
	board_show_node(task->node->unique_id);
	session_isolate(execute, &execution);
	board_show_node(NULL);
	session_show_activity(NULL);
	trim_catalog_caches();

	results = task_results_to_value(execution.results);
	MemoryContextSwitchTo(memory);
	results = value_copy(results);
	MemoryContextDelete(scratch);
	return task_results_from_value(task->manifest, results);
}

Value
task_to_value(const NodeTask *task)
{
	Value value = value_dict();
	Value gates = value_list();
	ListCell *cell;

	foreach(cell, task->gates)
		list_push(gates, value_int(((const Resource *) lfirst(cell))->index));
	dict_set(value, "node", value_int(task->node->index));
	dict_set(value, "gates", gates);
	dict_set(value, "retried", task->retried);
	return value;
}

NodeTask
task_from_value(const NodeTask *common, Value value)
{
	NodeTask task = *common;
	Value indexes = dict_get(value, "gates");
	List *gates = NIL;

	list_each(index, indexes)
		gates = lappend(gates, manifest_node(task.manifest, (int) index->integer));
	task.node = manifest_node(task.manifest, (int) dict_get(value, "node").integer);
	task.gates = gates;
	task.retried = dict_get(value, "retried");
	task.part = dict_get(value, "part");
	return task;
}

Value
task_results_to_value(const List *results)
{
	Value value = value_list();
	ListCell *cell;

	foreach(cell, results)
		list_push(value, result_to_value(lfirst(cell)));
	return value;
}

List *
task_results_from_value(const Manifest *manifest, Value value)
{
	List *results = NIL;

	list_each(result, value)
		results = lappend(results, result_from_value(manifest, *result));
	return results;
}

List *
task_results_unexecuted(const PlanStep *step, NodeStatus status, const char *message)
{
	NodeResult *result = result_create(step->node);
	List *results = list_make1(result);
	ListCell *cell;

	result->status = status;
	result->message = message;
	foreach(cell, step->gates)
	{
		result = result_create(lfirst(cell));
		result->status = NODE_SKIPPED;
		results = lappend(results, result);
	}
	return results;
}
