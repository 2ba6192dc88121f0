/*
 * build.c
 *		The state of one build: its relation, whose that is, and what is on record about it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "utils/builtins.h"

#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/problem.h"
#include "base/transaction.h"
#include "catalog/registry.h"
#include "context/relation.h"
#include "context/statement.h"
#include "execute/declarations.h"
#include "execute/detach.h"
#include "execute/kept.h"
#include "execute/publish.h"
#include "execute/snapshot_guard.h"
#include "execute/stage.h"
#include "execute/statistics.h"
#include "manifest/config.h"

#define MAX_MACRO_ARGUMENTS 8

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
	if (build->context == NULL)
		return false;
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
	const BuiltRelation *built = task->manifest ? registry_find(relation) : NULL;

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

Build *
build_create(const NodeTask *task, const Resource *node)
{
	Build *build = palloc(sizeof(Build));

	*build = (Build){.task = task, .node = node, .result = result_create(node)};
	return build;
}

void
build_start(Build *build)
{
	/* A worker's hooks may commit; inline, the lock must last until the caller does. */
	kept_lock_pins(build->task->invocation->project, transaction_can_commit());
	lock_name(build_relation_name(build), transaction_can_commit());

	/* Going back to a kept build needs no project. */
	if (build->task->manifest)
	{
		build->compiler = task_compiler(build->task, build->node);
		build->context = compiler_context(build->compiler);
	}
	build_identify_relation(build);
	lock_foreign_keys(build, transaction_can_commit());
}

Build *
build_open(const NodeTask *task, const Resource *node)
{
	Build *build = build_create(task, node);

	build_start(build);
	return build;
}

void
build_register(const Build *build)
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
	build_register(build);
}

void
build_publish(Build *build)
{
	transaction_commit_so_far();
	build->published = true;
	if (build->needs_analysis && OidIsValid(build->relation))
		statistics_gather(build->relation);
	build->needs_analysis = false;
}

void
build_commit(Build *build)
{
	kept_note_build(build);
	build_record(build);
	build_publish(build);
}

void
result_set_error(NodeResult *result, const ErrorData *error)
{
	result->status = result->node->type == RESOURCE_SOURCE ? NODE_RUNTIME_ERROR : NODE_ERROR;
	result->message = stage_restore_names(problem_describe(error, result->node->place));
	result->failures = NO_COUNT;
	result->rows_affected = NO_COUNT;
}
