/*
 * custom.c
 *		Relations that a project's own macros create.
 *
 * A materialization written for dbt renames or drops the old relation, and expects CASCADE to
 * clear the views away.  Here such a statement is noticed, and the views, grants and the rest move
 * to whatever has the name at the next commit.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "common/suggest.h"
#include "context/relation.h"
#include "context/statement.h"
#include "execute/custom.h"
#include "execute/declarations.h"
#include "execute/detach.h"
#include "execute/gates.h"
#include "execute/grants.h"
#include "execute/kept.h"
#include "execute/publish.h"
#include "execute/replace.h"
#include "execute/seed.h"
#include "execute/stage.h"
#include "execute/table.h"
#include "manifest/config.h"

#define MATERIALIZATION_PREFIX "materialization_"

typedef struct CustomBuild
{
	Build *build;
	const Macro *macro;
	const Legacy *legacy; /* of the old relation, until a new one has its name */
	Oid first_relation;
} CustomBuild;

static NO_RETURN void
refuse_unknown(const Manifest *manifest, const Resource *node, const char *name)
{
	static const char *const native[] = {"ephemeral", "materialized_view", "snapshot"};
	Suggestion near = {.wanted = name};
	PlaceFrame frame;
	ListCell *cell;

	for (size_t i = 0; i < lengthof(native); i++)
		suggestion_offer(&near, native[i]);
	foreach(cell, manifest->macros)
	{
		const char *macro = ((Macro *) lfirst(cell))->name;
		const char *start = macro + strlen(MATERIALIZATION_PREFIX);

		if (strncmp(macro, MATERIALIZATION_PREFIX, strlen(MATERIALIZATION_PREFIX)) == 0 &&
		    strchr(start, '_'))
			suggestion_offer(&near, pnstrdup(start, strrchr(start, '_') - start));
	}
	place_push(&frame, config_place(node, "materialized"), NULL);
	runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&near),
	                        "materialization \"%s\" does not exist", name);
}

static const Macro *
find_materialization(Context *context, const NodeTask *task)
{
	const char *name = dict_get_string(task->node->config, "materialized");
	const Macro *macro = context_find_materialization(context, name);

	if (macro == NULL)
		refuse_unknown(task->manifest, task->node, name);
	return macro;
}

static void
take_outcome(Context *context, NodeResult *result)
{
	QueryResult outcome;

	if (!statement_find_result(context, "main", &outcome))
		return;
	result->message = outcome.command;
	result->rows_affected = outcome.row_count;
}

static void
before_removal(void *arg, Oid relation)
{
	CustomBuild *custom = arg;
	Build *build = custom->build;

	if (relation != build->relation || custom->legacy)
		return;
	build_require_ownership(build);
	made_end_hooks(build);
	publish_lock(build, true);
	kept_save(build, false);
	grants_withdraw(build);
	custom->legacy = legacy_take(build, relation);
	build->survey = value_dict();
}

static bool
has_run_main(const Build *build)
{
	return statement_find_result(build->context, "main", &(QueryResult){0});
}

/* False while the name is vacant, which readers must never see. */
static bool
hand_over(CustomBuild *custom)
{
	Build *build = custom->build;

	if (custom->legacy && !OidIsValid(node_find_relation(build->node)))
		return false;

	made_end_hooks(build);
	if (custom->legacy)
	{
		legacy_give(custom->legacy, build->relation, true);
		table_freeze(build, build->relation);
	}
	custom->legacy = NULL;
	detached_restore_all(build);

	/* The macro may commit before it has done anything, and then the gates have nothing to see. */
	if (OidIsValid(build->relation) && build->relation != custom->first_relation)
		gates_settle(build);
	if (OidIsValid(build->relation) && has_run_main(build))
		kept_note_build(build);
	build_record(build);
	made_begin_hooks(build);
	return true;
}

static bool
before_commit(void *arg)
{
	CustomBuild *custom = arg;

	if (!hand_over(custom))
		return false;
	custom->build->published |= has_run_main(custom->build);
	return true;
}

static void
run_macro(void *arg)
{
	const CustomBuild *custom = arg;

	context_run_macro(custom->build->context, custom->macro, NULL);
}

void
custom_materialize(Build *build)
{
	CustomBuild custom = {.build = build,
	                      .macro = find_materialization(build->context, build->task),
	                      .first_relation = build->relation};
	QueryWatcher watcher = {
	    .before_commit = before_commit, .before_removal = before_removal, .arg = &custom};

	if (build->node->type == RESOURCE_SEED)
		seed_offer_rows(build);
	made_begin_hooks(build);
	query_watch(&watcher, run_macro, &custom);

	/* If it dropped the relation for good, any views on that fail by name in build_record(). */
	if (!hand_over(&custom))
		build_find_relation(build);
	build->survey = UNDEFINED;
	take_outcome(build->context, build->result);
}

static void
take_name(Build *build, void *staged)
{
	Oid relation = *(Oid *) staged;

	run_sql("ALTER %s %s RENAME TO %s", relation_keyword(relation), qualified_name(relation),
	        quote_identifier(node_table_name(build->node)));
}

int64
custom_create_relation(Build *build, const char *type, const SqlText *sql)
{
	RelationName name = relation_of_node(build->node);
	bool is_new = !OidIsValid(build->relation);
	Value script;
	int64 row_count;
	Oid staged;

	name.type = type;
	if (!is_new)
		name.identifier = stage_name(name.identifier);
	script = strcmp(type, "view") == 0
	             ? build_call_macro(build, "get_create_view_as_sql", 2, relation_to_value(name),
	                                value_string(sql->text))
	             : build_call_macro(build, "get_create_table_as_sql", 3, value_bool(false),
	                                relation_to_value(name), value_string(sql->text));
	row_count = run_sql("%s", value_to_cstring(script)).row_count;

	staged = relation_find(&name);
	if (!OidIsValid(staged))
		ereport(
		    ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
		    errmsg("the project's create_%s_as did not create %s", type, relation_render(&name)));
	if (!is_new)
	{
		table_freeze(build, staged);
		gates_preview(build, staged);
		relation_replace(build, take_name, &staged);
	}

	/* All that the macro has attached, it will attach again. */
	build->survey = value_dict();
	made_end_hooks(build);
	return row_count;
}

static void
create_function(const NodeTask *task, const Resource *node, NodeResult *result)
{
	Compiler *compiler = task_compiler(task, node);
	Context *context = compiler_context(compiler);
	SqlText body = compile_node(compiler);

	if (node == task->node)
		result->compiled_sql = body.text;
	context_run_macro(context, find_materialization(context, task), NULL);
	take_outcome(context, result);
}

void
custom_create_function(const NodeTask *task, NodeResult *result)
{
	Value overloads = dict_get(task->node->properties, "overloads");

	create_function(task, task->node, result);
	list_each(overload, overloads)
	{
		Resource *node = palloc(sizeof(Resource));
		Value returns = dict_get(*overload, "returns");

		*node = *task->node;
		node->raw_code = dict_get_string(*overload, "raw_body");
		node->properties = dict_copy(node->properties);
		dict_set(node->properties, "arguments", dict_get(*overload, "arguments"));
		if (!value_is_absent(returns))
			dict_set(node->properties, "returns", returns);
		create_function(task, node, result);
	}
}
