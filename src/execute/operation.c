/*
 * operation.c
 *		On-run hooks, and the macro of run-operation.
 *
 * An on-run-end hook that adds keys or indexes to the models expects new tables, as a post-hook
 * does.  So what it attaches to one is noted there, to be cleared when that is next rebuilt.
 */
#include "postgres.h"

#include "base/problem.h"
#include "base/transaction.h"

#include "context/statement.h"
#include "execute/declarations.h"
#include "execute/operation.h"
#include "value/yaml.h"

typedef struct HookRun
{
	const NodeTask *task;
	NodeResult *result;
	List *altered; /* of Build, one for each model's relation since the last commit */
} HookRun;

static void
before_alteration(void *arg, Oid relation)
{
	HookRun *run = arg;

	const Resource *node;
	Build *build;
	ListCell *cell;

	foreach(cell, run->altered)
	{
		if (((Build *) lfirst(cell))->relation == relation)
			return;
	}
	node = build_maker_of(run->task, relation);
	if (node == NULL || !node_is_one_of(node, REFABLE_TYPES) ||
	    node_find_relation(node) != relation)
		return;

	build = build_open(run->task, node);
	made_begin_hooks(build);
	run->altered = lappend(run->altered, build);
}

static bool
note_attachments(void *arg)
{
	HookRun *run = arg;
	ListCell *cell;

	foreach(cell, run->altered)
	{
		made_end_hooks(lfirst(cell));
		build_record(lfirst(cell));
	}
	run->altered = NIL;
	return true;
}

static void
run_hook(void *arg)
{
	const HookRun *run = arg;
	Compiler *compiler = task_compiler(run->task, run->task->node);
	SqlText sql = compile_node(compiler);

	run->result->compiled_sql = sql.text;
	statement_run(compiler_context(compiler), &sql, QUERY_FETCH_NONE);
}

void
operation_run_hook(const NodeTask *task, NodeResult *result)
{
	HookRun run = {.task = task, .result = result};
	bool is_at_end = value_contains(node_tags(task->node), value_string("on-run-end"));
	QueryWatcher watcher = {.before_commit = note_attachments,
	                        .before_alteration = is_at_end ? before_alteration : NULL,
	                        .lets_procedures_commit = true,
	                        .arg = &run};

	query_watch(&watcher, run_hook, &run);
	note_attachments(&run);
	result->failures = 0;
	result->message = psprintf("%s passed", task->node->name);
}

static void
call_operation(void *arg)
{
	const NodeTask *task = arg;
	const Options *options = task->invocation->options;
	Value keywords = options->args ? value_from_yaml(options->args, NULL) : NONE;

	if (!value_is_absent(keywords) && keywords.kind != VALUE_DICT)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("args must be a YAML mapping, not %s", value_type_name(keywords)));
	context_call_macro(
	    compiler_context(task_compiler(task, NULL)), options->macro,
	    &(Arguments){.keywords = keywords.kind == VALUE_DICT ? keywords : UNDEFINED});
}

char *
execute_operation(const Manifest *manifest, const Invocation *invocation)
{
	NodeTask task = {.manifest = manifest, .invocation = invocation};
	ErrorData *error = transaction_try(call_operation, &task);

	return error ? problem_describe(error, (Place){0}) : NULL;
}
