/*
 * execute.c
 *		Choosing how to run a node.
 */
#include "postgres.h"

#include "catalog/namespace.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"

#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/compat.h"

#include "base/transaction.h"
#include "catalog/history.h"
#include "context/relation.h"

#include "execute/atomic.h"
#include "execute/clone.h"
#include "execute/custom.h"
#include "execute/data_test.h"
#include "execute/freshness.h"
#include "execute/microbatch.h"
#include "execute/operation.h"
#include "execute/publish.h"
#include "execute/test_batch.h"
#include "execute/unit_test.h"

typedef void (*NodeRunner)(const NodeTask *task, NodeResult *result);

typedef struct Execution
{
	const NodeTask *task;
	List *results; /* the node's, and those of the tests that run with it */
} Execution;

static void
run_nothing(const NodeTask *task, NodeResult *result)
{
	result->status = NODE_NO_OP;
	result->message = "NO-OP";
}

static NodeRunner
runner_of(const Resource *node)
{
	switch (node->type)
	{
		case RESOURCE_UNIT_TEST:
			return unit_test_run;
		case RESOURCE_SOURCE:
			return freshness_check;
		case RESOURCE_OPERATION:
			return operation_run_hook;
		case RESOURCE_FUNCTION:
			return custom_create_function;
		default:
			return run_nothing;
	}
}

static void
save_results(void *arg)
{
	const Execution *execution = arg;
	ListCell *cell;

	foreach(cell, execution->results)
		((NodeResult *) lfirst(cell))->finished_at = GetCurrentTimestamp();
	history_save_results(execution->task->invocation, execution->results);
}

static void
run_node(void *arg)
{
	const Execution *execution = arg;
	const NodeTask *task = execution->task;

	if (task->node->type == RESOURCE_TEST)
		test_batch_run_ungated(task, execution->results);
	else
		runner_of(task->node)(task, linitial(execution->results));
}

static void
run_and_save(void *arg)
{
	const Execution *execution = arg;

	node_require_supported(execution->task, execution->task->node);
	if (atomic_is_aside(execution->task))
		atomic_run_aside(execution->task, InvalidOid, run_node, arg);
	else
		run_node(arg);
	save_results(arg);
}

List *
execute_node(const NodeTask *task)
{
	const Resource *node = task->node;
	Execution execution = {.task = task};
	ErrorData *error;
	ListCell *cell;

	if (task->invocation->options->command == COMMAND_CLONE)
		return clone_run(task);
	if (!value_is_absent(task->part))
		return list_make1(microbatch_build_part(task));
	if (node->type == RESOURCE_MODEL || node->type == RESOURCE_SEED ||
	    node->type == RESOURCE_SNAPSHOT)
		return build_run(task);

	execution.results = list_make1(result_create(node));
	foreach(cell, task->gates)
		execution.results = lappend(execution.results, result_create(lfirst(cell)));
	error = transaction_try(run_and_save, &execution);
	if (error)
	{
		foreach(cell, execution.results)
			result_set_error(lfirst(cell), error);
		transaction_run(save_results, &execution);
	}
	return execution.results;
}

static bool
needs_schema(const Invocation *invocation, const Resource *node)
{
	if (node->type == RESOURCE_TEST)
		return data_test_stores_failures(invocation, node);
	return node->type != RESOURCE_SOURCE && node_has_relation(node) &&
	       (node->database == NULL || strcmp(node->database, invocation->target.database) == 0);
}

/* Two runs may come upon the same missing schema. */
static void
create_schema(const NodeTask *task, const Resource *node)
{
	Context *context = compiler_context(task_compiler(task, node));
	const char *schema = node_schema_name(node);
	RelationName name = relation_of_node(node);
	Value relation;

	lock_name(schema, false);

	if (OidIsValid(get_namespace_oid(schema, true)))
		return;

	name.identifier = NULL;
	relation = relation_to_value(name);
	if (context_find_override(context, "create_schema"))
		context_call_macro(context, "create_schema",
		                   &(Arguments){.count = 1, .positional = &relation});
	else
		run_sql("CREATE SCHEMA %s", quote_identifier(schema));
}

void
execute_create_schemas(const Manifest *manifest, const Invocation *invocation,
                       const Bitmapset *selected)
{
	NodeTask task = {.manifest = manifest, .invocation = invocation, .selected = selected};

	for (int i = bms_next_member(selected, -1); i >= 0; i = bms_next_member(selected, i))
	{
		const Resource *node = manifest_node(manifest, i);

		if (needs_schema(invocation, node) &&
		    !OidIsValid(get_namespace_oid(node_schema_name(node), true)))
			create_schema(&task, node);
	}
}

typedef struct Showing
{
	int64 row_limit;
	MemoryContext memory;
	List *rows;
} Showing;

static bool
show_row(void *arg, TupleTableSlot *row)
{
	Showing *showing = arg;
	MemoryContext memory;
	Datum json;

	BlessTupleDesc(row->tts_tupleDescriptor);
	json = DirectFunctionCall1(row_to_json, ExecFetchSlotHeapTupleDatum(row));
	memory = MemoryContextSwitchTo(showing->memory);
	showing->rows = lappend(showing->rows, TextDatumGetCString(json));
	MemoryContextSwitchTo(memory);
	return list_length(showing->rows) != showing->row_limit;
}

List *
execute_show(const SqlText *sql, int64 row_limit)
{
	Showing showing = {.row_limit = row_limit, .memory = CurrentMemoryContext};
	Query *query = query_analyze(sql);

	/* The planner should know that few rows are wanted. */
	if (row_limit >= 0 && query->limitCount == NULL)
	{
		query->limitCount = (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
		                                       Int64GetDatum(row_limit), false, FLOAT8PASSBYVAL);
		query->limitOption = LIMIT_OPTION_COUNT;
	}
	if (row_limit != 0)
		query_execute(sql, query, query_receiver(show_row, &showing));
	return showing.rows;
}
