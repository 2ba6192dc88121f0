/*
 * target.c
 *		Targets: where a project builds, and with what vars and environment.
 */
#include "postgres.h"

#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "catalog/access.h"
#include "catalog/target.h"
#include "common/suggest.h"

static const char *const list_sql =
    "SELECT name, schema, threads, timezone, search_path, vars, env, is_default"
    "  FROM xform.stored_targets"
    " WHERE project = $1";

static const char *const demote_sql =
    "UPDATE xform.stored_targets"
    "   SET is_default = false"
    " WHERE project = $1 AND is_default";

/* A first target is the default, unless that would move the tables of a project that has run. */
static const char *const insert_sql =
    "INSERT INTO xform.stored_targets"
    "       (project, name, schema, threads, timezone, vars, env, search_path, is_default)"
    " VALUES ($1, $2, $3, $4, $5, $6, $7, $8,"
    "         coalesce($9, NOT EXISTS (SELECT FROM xform.stored_targets WHERE project = $1)"
    "                  AND NOT EXISTS (SELECT FROM xform.stored_runs WHERE project = $1)))"
    " RETURNING *";

static const char *const delete_sql =
    "DELETE FROM xform.stored_targets"
    " WHERE project = $1 AND name = $2";

static Value
default_target(void)
{
	Value row = value_dict();

	dict_set(row, "name", value_string(DEFAULT_TARGET_NAME));
	dict_set(row, "schema", value_string(DEFAULT_TARGET_SCHEMA));
	dict_set(row, "threads", value_int(DEFAULT_TARGET_THREADS));
	dict_set(row, "vars", value_dict());
	dict_set(row, "env", value_dict());
	return row;
}

static Value
find_target(const Project *project, const char *name)
{
	Value rows = catalog_query(list_sql, value_string(project->name));
	Suggestion suggestion = {.wanted = name ? name : DEFAULT_TARGET_NAME};

	list_each(row, rows)
	{
		if (name == NULL && value_is_true(dict_get(*row, "is_default")))
			return *row;
	}
	list_each(row, rows)
	{
		if (strcmp(dict_get_string(*row, "name"), suggestion.wanted) == 0)
			return *row;
		suggestion_offer(&suggestion, dict_get_string(*row, "name"));
	}
	if (strcmp(suggestion.wanted, DEFAULT_TARGET_NAME) != 0)
		runtime_raise_with_hint(
		    FAULT_UNDEFINED,
		    suggestion.closest ? suggestion_hint(&suggestion) : "Add it to xform.targets.",
		    "project \"%s\" has no target \"%s\"", project->name, suggestion.wanted);
	return default_target();
}

void
target_apply(const Project *project, const char *name, Invocation *invocation)
{
	Value row = find_target(project, name);

	invocation->target = (Target){
	    .name = dict_get_string(row, "name"),
	    .database = get_database_name(MyDatabaseId),
	    .schema = dict_get_string(row, "schema"),
	    .user = GetUserNameFromId(project->owner, false),
	    .timezone = dict_get_string(row, "timezone"),
	    .search_path = dict_get_string(row, "search_path"),
	    .threads = (int) dict_get(row, "threads").integer,
	};
	invocation->vars = dict_get(row, "vars");
	invocation->env = dict_get(row, "env");
}

static void
check_setting(const char *name, const char *value)
{
	if (value)
		set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SET, false, ERROR,
		                  false);
}

Value
target_insert(const Project *project, Value row)
{
	Value target = default_target();

	dict_each(column, row)
	{
		if (!value_is_absent(column->value))
			dict_put(target, column->key, column->value);
	}

	check_setting("TimeZone", dict_get_string(row, "timezone"));
	check_setting("search_path", dict_get_string(row, "search_path"));
	if (value_is_true(dict_get(row, "is_default")))
		catalog_query(demote_sql, value_string(project->name));

	return catalog_row(insert_sql, value_string(project->name), dict_get(target, "name"),
	                   dict_get(target, "schema"), dict_get(target, "threads"),
	                   dict_get(target, "timezone"), dict_get(target, "vars"),
	                   dict_get(target, "env"), dict_get(target, "search_path"),
	                   dict_get(target, "is_default"));
}

void
target_delete(const Project *project, const char *name)
{
	catalog_query(delete_sql, value_string(project->name), value_string(name));
}
