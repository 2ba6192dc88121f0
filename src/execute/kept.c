/*
 * kept.c
 *		Earlier builds of a table: keeping them, pinning them and going back to one.
 *
 * Keeping costs no copy: the storage that publishing would drop becomes a table of its own.  Such
 * tables have no grants, and a schema apart, where GRANT ON ALL TABLES does not find them.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "commands/defrem.h"
#include "mb/pg_wchar.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "catalog/access.h"
#include "catalog/builds.h"
#include "catalog/registry.h"
#include "execute/dependents.h"
#include "execute/kept.h"
#include "execute/publish.h"
#include "execute/stage.h"
#include "execute/statistics.h"
#include "execute/swap.h"

#define KEPT_SCHEMA "xform_builds"
#define BUILD_NOTE "build"

static const char *const create_schema_sql = "CREATE SCHEMA " KEPT_SCHEMA;
static const char *const open_schema_sql = "GRANT USAGE ON SCHEMA " KEPT_SCHEMA " TO PUBLIC";
static const char *const schema_is_trusted_sql =
    "SELECT FROM pg_namespace AS kept, pg_namespace AS ours"
    " WHERE kept.nspname = '" KEPT_SCHEMA
    "' AND ours.nspname = 'xform'"
    "   AND pg_has_role(kept.nspowner, ours.nspowner, 'MEMBER')";

static char *
pins_lock_name(const char *project)
{
	return psprintf("pins of %s", project);
}

void
kept_lock_pins(const char *project, bool for_session)
{
	lock_name_in_mode(pins_lock_name(project), ShareLock, for_session);
}

/* It is no part of the extension, whose removal must leave the tables alone. */
static Oid
kept_schema(void)
{
	if (!OidIsValid(get_namespace_oid(KEPT_SCHEMA, true)))
		lock_name(KEPT_SCHEMA, false);
	if (!OidIsValid(get_namespace_oid(KEPT_SCHEMA, true)))
	{
		catalog_query(create_schema_sql, NONE);
		catalog_query(open_schema_sql, NONE);
	}
	if (value_is_absent(catalog_row(schema_is_trusted_sql, NONE)))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_SCHEMA),
		        errmsg("schema \"%s\" does not belong to the owner of the extension", KEPT_SCHEMA));
	return get_namespace_oid(KEPT_SCHEMA, false);
}

Oid
kept_find_rows(Value build)
{
	const char *kept_as = dict_get_string(build, "kept_as");
	Oid live;

	if (kept_as)
		return query_find_relation(KEPT_SCHEMA, kept_as);
	live = query_find_relation(dict_get_string(build, "schema"), dict_get_string(build, "name"));
	return OidIsValid(live) && registry_find(live) ? live : InvalidOid;
}

/* Unlogged storage would not last a crash, and a column added with a default is not in the rows. */
static bool
storage_stands_alone(Oid table)
{
	Form_pg_class class = relation_class(table);
	TupleDesc layout = relation_layout(table);

	return relation_is_plain_heap(table) && class->relpersistence == RELPERSISTENCE_PERMANENT &&
	       (layout->constr == NULL || layout->constr->missing == NULL);
}

static void
keep(Value build, Oid table, bool take_storage)
{
	int64 build_id = builds_remember(build);
	char *name = psprintf("b" INT64_FORMAT "_%s", build_id, dict_get_string(build, "name"));
	RowSource rows = rows_of_table(table);
	Oid kept;

	name[pg_mbcliplen(name, (int) strlen(name), NAMEDATALEN - 1)] = '\0';

	/* A restore over a later state leaves that state's tables here. */
	if (OidIsValid(get_relname_relid(name, kept_schema())))
		name = ChooseRelationName(name, NULL, "again", kept_schema(), false);
	kept = stage_create_private(kept_schema(), name, rows.columns, relation_class(table)->relowner);
	if (take_storage && storage_stands_alone(table))
		swap_keep(table, kept);
	else
		stage_fill(kept, &rows);
	builds_set_kept(build_id, name);
}

static int64
builds_to_keep(const Resource *node)
{
	Value count = dict_get(node->config, "keep_builds");

	if (count.kind == VALUE_INT && count.integer < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("keep_builds cannot be negative"));
	return count.kind == VALUE_INT ? count.integer : 0;
}

static void
save(const Build *build, bool even_unpinned, bool take_storage)
{
	Value live;

	if (!OidIsValid(build->relation) || value_is_absent(dict_get(build->notes, BUILD_NOTE)))
		return;
	live = builds_find_live(node_schema_name(build->node), node_table_name(build->node));
	if (value_is_absent(live) || dict_get_string(live, "kept_as") ||
	    !(even_unpinned || value_is_true(dict_get(live, "is_pinned"))))
		return;
	LockRelationOid(build->relation, AccessShareLock);
	keep(live, build->relation, take_storage);
}

void
kept_save(const Build *build, bool take_storage)
{
	save(build, builds_to_keep(build->node) > 0, take_storage);
}

void
kept_save_if_pinned(const Build *build)
{
	save(build, false, false);
}

/* One that is being read, or has been built upon, is left for another time. */
static void
drop_builds(Value builds)
{
	list_each(build, builds)
	{
		const char *kept_as = dict_get_string(*build, "kept_as");
		Oid kept = kept_as ? query_find_relation(KEPT_SCHEMA, kept_as) : InvalidOid;

		if (OidIsValid(kept))
		{
			if (!ConditionalLockRelationOid(kept, AccessExclusiveLock) ||
			    dependents_of(kept) != NIL)
				continue;
			stage_drop(kept);
		}
		builds_forget(*build);
	}
}

/* Returns whether the table has earlier builds. */
static bool
stamp(const Resource *node, Value note, int64 run_id)
{
	TimestampTz now = GetCurrentTimestamp();

	dict_set(note, "run_id", value_int(run_id));
	dict_set(note, "at", value_string(pstrdup(timestamptz_to_str(now))));
	return builds_supersede(node_schema_name(node), node_table_name(node), now);
}

void
kept_note_build(Build *build)
{
	const Resource *node = build->node;
	bool had_build = dict_remove(build->notes, value_string(BUILD_NOTE));
	bool is_view = build->relkind == RELKIND_VIEW;
	Value note = value_dict();

	if (!build->owned || (is_view && !had_build))
		return;

	dict_set(note, "target", value_string(build->task->invocation->target.name));
	dict_set(note, "keep", value_int(builds_to_keep(node)));
	dict_set(note, "in_place", value_bool(build->changes_in_place));
	if (!is_view)
		dict_set(build->notes, BUILD_NOTE, note);
	if (stamp(node, note, build->task->invocation->run_id))
		drop_builds(
		    builds_expired(node_schema_name(node), node_table_name(node), builds_to_keep(node)));
}

/* A table that is only ever replaced can wait to be kept until then. */
static bool
pin_table(Value live, int64 run_id)
{
	Value build = builds_find_as_of(dict_get_string(live, "schema"), dict_get_string(live, "name"),
	                                value_int(run_id), NONE);
	Oid rows = value_is_absent(build) ? InvalidOid : kept_find_rows(build);

	if (!OidIsValid(rows))
		return false;
	LockRelationOid(rows, AccessShareLock);
	if (dict_get_string(build, "kept_as") == NULL &&
	    (value_is_true(dict_get(dict_get(registry_find(rows)->notes, BUILD_NOTE), "in_place")) ||
	     !storage_stands_alone(rows)))
		keep(build, rows, false);
	UnlockRelationOid(rows, AccessShareLock);
	pins_hold(run_id, builds_remember(build));
	return true;
}

int
kept_pin(const char *project, int64 run_id, const char *label)
{
	Value tables;
	int count = 0;

	lock_name(pins_lock_name(project), false);
	pins_add(project, run_id, label);
	tables = builds_of_run(run_id);
	list_each(live, tables)
	{
		if (pin_table(*live, run_id))
			count++;
		else
			ereport(
			    WARNING,
			    errmsg("%s is not pinned: it has moved on since run %lld, whose rows were not kept",
			           quote_qualified_identifier(dict_get_string(*live, "schema"),
			                                      dict_get_string(*live, "name")),
			           (long long) run_id));
	}
	return count;
}

void
kept_unpin(const char *project, int64 run_id)
{
	Value tables;

	lock_name(pins_lock_name(project), false);
	tables = pins_remove(run_id);
	list_each(table, tables)
		drop_builds(builds_expired(dict_get_string(*table, "schema"),
		                           dict_get_string(*table, "name"),
		                           dict_get(*table, "keep").integer));
}

void
kept_drop_project(const char *project)
{
	drop_builds(builds_of_project(project));
}

/* The project's files may have changed since, or not parse, so the node is made up. */
static Resource *
node_to_roll_back(const Invocation *invocation, const char *model)
{
	Value found = builds_find_model(invocation->project, invocation->target.name, model);
	Value live = catalog_first(found);
	Resource *node = palloc(sizeof(Resource));

	if (list_count(found) == 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
		        errmsg("project \"%s\" has built no table for \"%s\"", invocation->project, model));
	if (list_count(found) > 1)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS),
		        errmsg("\"%s\" names more than one table", model),
		        errhint("Give it as schema.table."));

	*node = (Resource){.type = RESOURCE_MODEL,
	                   .unique_id = dict_get_string(live, "unique_id"),
	                   .name = model,
	                   .schema = dict_get_string(live, "schema"),
	                   .alias = dict_get_string(live, "name"),
	                   .config = value_dict()};
	dict_set(node->config, "keep_builds", value_int(1));
	return node;
}

static Value
build_to_restore(const Build *build, Value run_id)
{
	const Resource *node = build->node;
	Value live = builds_find_live(node->schema, node->alias);
	Value wanted = value_is_absent(run_id)
	                   ? builds_find_previous(live)
	                   : builds_find_as_of(node->schema, node->alias, run_id, NONE);

	if (build->relkind != RELKIND_RELATION && build->relkind != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
		        errmsg("%s is not a table", build_relation_name(build)));
	if (dict_get_string(wanted, "kept_as") == NULL || !OidIsValid(kept_find_rows(wanted)))
		ereport(
		    ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		    errmsg("%s has no such earlier build to go back to", build_relation_name(build)),
		    errhint(
		        "Builds are kept by the config keep_builds or by xform_pin(); see xform.builds."));
	return wanted;
}

/*
 * The kept rows already show what the hooks did, so none is run.  With the notes out of sight,
 * everything that is attached to the table stays.
 */
int64
kept_roll_back(const Invocation *invocation, const char *model, Value run_id)
{
	NodeTask task = {.invocation = invocation, .node = node_to_roll_back(invocation, model)};
	Build *build = build_open(&task, task.node);
	Value wanted = build_to_restore(build, run_id);
	Value notes = build->notes;
	RowSource rows = rows_of_query(
	    &(SqlText){.text = psprintf("TABLE %s", qualified_name(kept_find_rows(wanted)))});

	dict_set(task.node->config, "unlogged",
	         value_bool(get_rel_persistence(build->relation) == RELPERSISTENCE_UNLOGGED));
	build->notes = value_dict();
	dict_set(build->notes, BUILD_NOTE, dict_get(notes, BUILD_NOTE));
	table_build(build, &rows);

	build->notes = notes;
	stamp(task.node, dict_get(notes, BUILD_NOTE), dict_get(wanted, "run_id").integer);
	build_record(build);
	if (build->needs_analysis)
		statistics_gather(build->relation);
	return dict_get(wanted, "run_id").integer;
}
