/*
 * build.c
 *		The steps that all materializations share, from the first hook to the commit.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "utils/builtins.h"

#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "base/problem.h"
#include "base/transaction.h"
#include "catalog/history.h"
#include "catalog/registry.h"
#include "context/relation.h"
#include "context/statement.h"
#include "execute/declarations.h"
#include "execute/detach.h"
#include "execute/gates.h"
#include "execute/grants.h"
#include "execute/hooks.h"
#include "execute/publish.h"
#include "execute/snapshot_guard.h"
#include "execute/stage.h"
#include "execute/table.h"
#include "execute/view.h"
#include "manifest/config.h"

#define MAX_MACRO_ARGUMENTS 8

typedef struct BuildRun
{
	Build *build;
	const Materialization *materialization;
	bool is_settled;
	List *results;
} BuildRun;

Compiler *
task_compiler(const NodeTask *task, const Resource *node)
{
	Compiler *compiler = compiler_create(&(CompileSpec){.manifest = task->manifest,
	                                                    .invocation = task->invocation,
	                                                    .selected = task->selected,
	                                                    .node = node});

	dict_each(entry, task->names)
		context_set(compiler_context(compiler), entry->key.string, entry->value);
	return compiler;
}

const char *
build_relation_name(const Build *build)
{
	return quote_qualified_identifier(node_schema_name(build->node), node_table_name(build->node));
}

RangeVar *
build_range_var(const Build *build)
{
	return makeRangeVar(pstrdup(node_schema_name(build->node)),
	                    pstrdup(node_table_name(build->node)), -1);
}

Value
build_relation_value(const Build *build)
{
	RelationName name = relation_of_node(build->node);

	name.type = relation_type_of_kind(build->relkind);
	return relation_to_value(name);
}

bool
build_is_full_refresh(const Build *build)
{
	Value setting = dict_get(build->node->config, "full_refresh");

	return value_is_absent(setting) ? build->task->invocation->options->full_refresh
	                                : value_is_true(setting);
}

bool
build_overrides(const Build *build, const char *const *macros)
{
	while (*macros && !context_find_override(build->context, *macros))
		macros++;
	return *macros != NULL;
}

Value
build_call_macro(Build *build, const char *name, int count, ...)
{
	Value values[MAX_MACRO_ARGUMENTS];
	va_list args;

	Assert(count <= MAX_MACRO_ARGUMENTS);
	va_start(args, count);
	for (int i = 0; i < count; i++)
		values[i] = va_arg(args, Value);
	va_end(args);
	return context_call_macro(build->context, name,
	                          &(Arguments){.count = count, .positional = values});
}

void
build_run_sql_header(Build *build)
{
	const char *header = dict_get_string(build->node->config, "sql_header");
	SqlText sql;

	if (header == NULL)
		return;
	sql = sql_at(config_place(build->node, "sql_header"), header);
	statement_run(build->context, &sql, QUERY_FETCH_NONE);
}

Oid
node_find_relation(const Resource *node)
{
	return query_find_relation(node_schema_name(node), node_table_name(node));
}

const Resource *
build_maker_of(const NodeTask *task, Oid relation)
{
	const BuiltRelation *built = registry_find(relation);

	if (built == NULL || built->unique_id == NULL ||
	    strcmp(built->project, task->invocation->project) != 0)
		return NULL;
	return manifest_find_node(task->manifest, built->unique_id);
}

void
build_find_relation(Build *build)
{
	build->relation = node_find_relation(build->node);
	build->relkind = OidIsValid(build->relation) ? get_rel_relkind(build->relation) : '\0';
	build->owned = !OidIsValid(build->relation) || build->relation != build->foreign;
}

void
build_identify_relation(Build *build)
{
	const BuiltRelation *built = NULL;

	build_find_relation(build);
	if (OidIsValid(build->relation))
		built = registry_find(build->relation);
	build->notes = built ? built->notes : value_dict();
	build->adopted =
	    OidIsValid(build->relation) && !built && build->task->invocation->options->adopt;
	build->foreign = built || build->adopted ? InvalidOid : build->relation;
	build->owned = !OidIsValid(build->foreign);
	if (build->adopted)
		made_note_adoption(build);
}

void
build_require_ownership(const Build *build)
{
	if (!OidIsValid(build->relation))
		return;
	if (relation_type_of_kind(build->relkind) == NULL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
		        errmsg("%s exists, and is not a table or a view", build_relation_name(build)));
	snapshot_guard_check(build->relation);
	if (!build->owned)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
		        errmsg("%s exists, and xform did not build it", build_relation_name(build)),
		        errhint("To replace it, run once with adopt => true (--adopt)."));
	if (!object_ownercheck(RelationRelationId, build->relation, GetUserId()))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
		        errmsg("must be owner of %s", build_relation_name(build)));
}

static Build *
create_build(const NodeTask *task, const Resource *node)
{
	Build *build = palloc(sizeof(Build));

	*build = (Build){.task = task, .node = node, .result = result_create(node)};
	return build;
}

static void
start_build(Build *build)
{
	/* A worker's hooks may commit; inline, the lock must last until the caller does. */
	lock_name(build_relation_name(build), transaction_can_commit());
	build->compiler = task_compiler(build->task, build->node);
	build->context = compiler_context(build->compiler);
	build_identify_relation(build);
	lock_foreign_keys(build, transaction_can_commit());
}

Build *
build_open(const NodeTask *task, const Resource *node)
{
	Build *build = create_build(task, node);

	start_build(build);
	return build;
}

static void
register_relation(const Build *build)
{
	if (OidIsValid(build->relation) && build->owned)
		registry_save(build->relation, &(BuiltRelation){.project = build->task->invocation->project,
		                                                .unique_id = build->node->unique_id,
		                                                .notes = build->notes});
}

void
build_record(Build *build)
{
	ListCell *cell;

	detached_restore_all(build);
	foreach(cell, build->scratch)
	{
		if (get_rel_name(lfirst_oid(cell)))
			stage_drop(lfirst_oid(cell));
	}
	build->scratch = NIL;
	register_relation(build);
}

static void
commit(Build *build)
{
	transaction_commit_so_far();
	build->published = true;
	if (build->needs_analysis && OidIsValid(build->relation))
		stage_analyze(build->relation);
	build->needs_analysis = false;
}

void
build_commit(Build *build)
{
	build_record(build);
	commit(build);
}

/* All that must happen between the last change to the relation and the commit that shows it. */
static void
settle(void *arg)
{
	BuildRun *run = arg;
	Build *build = run->build;

	made_end_hooks(build);
	detached_restore_all(build);
	if (!run->is_settled && OidIsValid(build->relation))
	{
		gates_settle(build);
		if (build->swapped && hooks_exist(build, HOOKS_POST) &&
		    relation_was_written(build->relation))
			table_freeze(build, build->relation);
		if (build->node->type == RESOURCE_SNAPSHOT && build->relkind == RELKIND_RELATION)
			snapshot_guard_install(build->relation);
		if (!run->materialization->is_macro)
		{
			grants_give(build);
			comments_apply(build);
		}
		view_point_to_latest_version(build);
	}
	run->is_settled = true;
	build_record(build);
}

static bool
refuse_commit(void *unused)
{
	return false;
}

/* A commit in the middle of a change would show it unfinished and untested. */
static const QueryWatcher no_commits = {.before_commit = refuse_commit};

static bool
settle_before_commit(void *arg)
{
	BuildRun *run = arg;

	query_watch(&no_commits, settle, run);
	run->build->published = true;
	made_begin_hooks(run->build);
	return true;
}

static void
run_pre_hooks(void *arg)
{
	const BuildRun *run = arg;

	hooks_run(run->build, HOOKS_PRE);
	if (!run->materialization->compiles_itself)
		build_run_sql_header(run->build);
}

static void
materialize(void *arg)
{
	const BuildRun *run = arg;

	run->materialization->run(run->build);
}

static void
run_post_hooks(void *arg)
{
	Build *build = arg;

	if (hooks_exist(build, HOOKS_POST))
	{
		build->storage = relation_class(build->relation)->relfilenode;
		made_begin_hooks(build);

		/* The adapter lets a hook drop or rename only what is on record. */
		register_relation(build);
	}
	hooks_run(build, HOOKS_POST);
}

static void
finish_outside_transaction(Build *build)
{
	made_begin_hooks(build);
	hooks_run(build, HOOKS_AFTER_COMMIT);
	made_end_hooks(build);
	build_record(build);
}

static void
save_results(BuildRun *run)
{
	Build *build = run->build;

	build->result->finished_at = GetCurrentTimestamp();
	run->results = lcons(build->result, gates_finish(build));
	history_save_results(build->task->invocation, run->results);
}

static void
prepare(BuildRun *run)
{
	Build *build = run->build;

	node_require_supported(build->task, build->node);
	start_build(build);
	run->materialization = materialization_of(build);
	if (build->node->type != RESOURCE_SEED && !run->materialization->compiles_itself)
	{
		build->sql = compile_node(build->compiler);
		build->result->compiled_sql = build->sql.text;
	}
	if (!run->materialization->is_macro)
	{
		hooks_run(build, HOOKS_BEFORE_BEGIN);
		query_watch(&(QueryWatcher){0}, run_pre_hooks, run);
	}
	if (node_find_relation(build->node) != build->relation)
		build_identify_relation(build);
}

static void
finish(BuildRun *run)
{
	Build *build = run->build;
	bool has_own_steps = run->materialization->is_macro;

	if (!has_own_steps)
	{
		grants_withdraw(build);
		query_watch(&(QueryWatcher){.before_commit = settle_before_commit, .arg = run},
		            run_post_hooks, build);
	}
	query_watch(&no_commits, settle, run);

	/* Readers wait until the commit, so nothing that can come after it comes before. */
	if (build->needs_analysis || gates_have_rows(build) || hooks_exist(build, HOOKS_AFTER_COMMIT))
		commit(build);
	if (!has_own_steps && (hooks_exist(build, HOOKS_AFTER_COMMIT) ||
	                       context_find_override(build->context, "run_hooks")))
		finish_outside_transaction(build);
}

static void
build_and_publish(void *arg)
{
	BuildRun *run = arg;

	prepare(run);
	query_watch(&no_commits, materialize, run);
	if (!node_status_is_failure(run->build->result->status))
		finish(run);
	save_results(run);
}

static void
save_failure(void *arg)
{
	BuildRun *run = arg;

	/* What a hook attached and committed before the failure must be cleared next time. */
	if (run->build->published && !value_is_absent(run->build->survey))
	{
		made_end_hooks(run->build);
		run->build->detached = NIL;
		build_record(run->build);
	}
	save_results(run);
}

void
result_set_error(NodeResult *result, const ErrorData *error)
{
	result->status = result->node->type == RESOURCE_SOURCE ? NODE_RUNTIME_ERROR : NODE_ERROR;
	result->message = stage_restore_names(problem_describe(error, result->node->place));
	result->failures = NO_COUNT;
	result->rows_affected = NO_COUNT;
}

List *
build_run(const NodeTask *task)
{
	Build *build = create_build(task, task->node);
	BuildRun run = {.build = build};
	ErrorData *error;

	build->gates = gates_create(task);
	error = transaction_try(build_and_publish, &run);
	if (error == NULL)
		return run.results;

	result_set_error(build->result, error);
	if (build->stopped)
		build->result->message = error->message;
	transaction_run(save_failure, &run);
	return run.results;
}
