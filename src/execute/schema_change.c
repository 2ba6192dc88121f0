/*
 * schema_change.c
 *		Fitting a table that keeps its rows to the columns of the rows being added.
 *
 * The changes are all worked out before the first is made, so that a refusal takes no lock and the
 * table is rewritten at most once.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/column_type.h"
#include "common/suggest.h"
#include "execute/publish.h"
#include "execute/schema_change.h"
#include "execute/statistics.h"
#include "manifest/config.h"

static const char *const mode_names[] = {
    [SCHEMA_CHANGE_IGNORE] = "ignore",
    [SCHEMA_CHANGE_FAIL] = "fail",
    [SCHEMA_CHANGE_APPEND] = "append_new_columns",
    [SCHEMA_CHANGE_SYNC] = "sync_all_columns",
};

static const char *const sample_values_sql =
    "SELECT pg_catalog.string_agg(pg_catalog.quote_literal(pg_catalog.left(sample, 40)), ', ')"
    "  FROM (SELECT %s::pg_catalog.text AS sample"
    "          FROM %s"
    "         WHERE pg_catalog.num_nonnulls(%s) > 0"
    "         LIMIT 3) AS samples";

/* The node's table, or the staged one. */
typedef struct Side
{
	const char *name; /* qualified and quoted */
	TupleDesc columns;
	Value positions;        /* of the columns, by name */
	StringInfoData changes; /* subcommands of ALTER TABLE */
} Side;

typedef struct SchemaChange
{
	Build *build;
	SchemaChangeMode mode;
	Side stored;
	Side incoming;

	/* Lists of Form_pg_attribute. */
	List *added;
	List *missing;
	List *retyped; /* as they are stored */

	Bitmapset *disturbed; /* the stored columns that are retyped or dropped */
} SchemaChange;

SchemaChangeMode
schema_change_mode(const Resource *node)
{
	Suggestion suggestion = {.wanted = dict_get_string(node->config, "on_schema_change")};
	PlaceFrame frame;

	if (suggestion.wanted == NULL)
		return SCHEMA_CHANGE_IGNORE;
	for (SchemaChangeMode mode = 0; mode < lengthof(mode_names); mode++)
	{
		if (strcmp(suggestion.wanted, mode_names[mode]) == 0)
			return mode;
		suggestion_offer(&suggestion, mode_names[mode]);
	}

	place_push(&frame, config_place(node, "on_schema_change"), NULL);
	runtime_raise_with_hint(FAULT_VALUE, suggestion_hint(&suggestion),
	                        "on_schema_change must be ignore, fail, append_new_columns or "
	                        "sync_all_columns, not \"%s\"",
	                        suggestion.wanted);
}

static Side
describe_side(Oid relid)
{
	Side side = {.name = qualified_name(relid), .positions = value_dict()};

	LockRelationOid(relid, AccessShareLock);
	side.columns = relation_layout(relid);
	initStringInfo(&side.changes);
	for (int i = 0; i < side.columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(side.columns, i);

		if (!column->attisdropped)
			dict_set(side.positions, NameStr(column->attname), value_int(i));
	}
	return side;
}

static Form_pg_attribute
find_column(const Side *side, const char *name)
{
	Value position = dict_get(side->positions, name);

	return value_is_absent(position) ? NULL : TupleDescAttr(side->columns, position.integer);
}

static char *
type_name_of(Form_pg_attribute column)
{
	return format_type_with_typemod(column->atttypid, column->atttypmod);
}

/* A few of the column's values, or NULL if it has only NULLs. */
static const char *
sample_values(const Side *side, Form_pg_attribute column)
{
	const char *name = quote_identifier(NameStr(column->attname));
	SqlText sql = {psprintf(sample_values_sql, name, side->name, name)};
	Value samples = list_items(list_items(query_run(&sql, 1).rows)[0])[0];

	return value_is_absent(samples) ? NULL : samples.string;
}

static char *
list_names(const List *columns)
{
	StringInfoData names;
	ListCell *cell;

	initStringInfo(&names);
	foreach(cell, columns)
		appendStringInfo(&names, "%s\"%s\"", names.len > 0 ? ", " : "",
		                 NameStr(((Form_pg_attribute) lfirst(cell))->attname));
	return columns == NIL ? "none" : names.data;
}

/* Starts a subcommand, and returns where to write the rest of it. */
static StringInfo
add_change(Side *side, const char *action, Form_pg_attribute column)
{
	appendStringInfo(&side->changes, "%s%s COLUMN %s", side->changes.len > 0 ? ", " : "", action,
	                 quote_identifier(NameStr(column->attname)));
	return &side->changes;
}

/* The type for DDL, with any collation that was chosen for the column. */
static char *
type_clause(ColumnType type, Form_pg_attribute column)
{
	FormData_pg_attribute retyped = {
	    .atttypid = type.oid, .atttypmod = type.typmod, .attcollation = get_typcollation(type.oid)};

	if (OidIsValid(retyped.attcollation) &&
	    column->attcollation != get_typcollation(column->atttypid))
		retyped.attcollation = column->attcollation;
	return column_type_sql(&retyped);
}

static void
plan_retype(Side *side, Form_pg_attribute column, ColumnType type, bool has_values)
{
	const char *name = NameStr(column->attname);

	if (!column_type_equals(column_type_of(column), type))
		appendStringInfo(
		    add_change(side, "ALTER", column), " TYPE %s USING %s", type_clause(type, column),
		    has_values ? column_type_conversion(name, column_type_of(column), type) : "NULL");
}

static bool
is_string(Form_pg_attribute column)
{
	return TypeCategory(column->atttypid) == TYPCATEGORY_STRING;
}

static NO_RETURN void
refuse_type(const SchemaChange *change, Form_pg_attribute old, Form_pg_attribute new)
{
	const char *stored = sample_values(&change->stored, old);

	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
	        errmsg("column \"%s\" of %s cannot change from %s to %s without losing data",
	               NameStr(old->attname), change->stored.name, type_name_of(old),
	               type_name_of(new)),
	        errdetail("It holds values such as %s, and the new rows have %s.",
	                  stored != NULL ? stored : "NULL", sample_values(&change->incoming, new)),
	        errhint("Cast the column to %s in the query, or %s.", type_name_of(old),
	                change->build->node->type == RESOURCE_SNAPSHOT ? "give it another name"
	                                                               : "run with full_refresh"));
}

/* For a column that both sides have, with different types. */
static void
plan_type_change(SchemaChange *change, Form_pg_attribute old, Form_pg_attribute new)
{
	bool syncs = change->mode == SCHEMA_CHANGE_SYNC;
	bool has_new_values = sample_values(&change->incoming, new) != NULL;
	bool has_old_values = true;
	ColumnType type = column_type_widen(column_type_of(old), column_type_of(new));

	/* As in dbt, strings of another length are not a change of schema. */
	if (!is_string(old) || !is_string(new))
		change->retyped = lappend(change->retyped, old);

	/* A bare NULL in a query is text, which says nothing of the values to come. */
	if (!has_new_values && (is_string(new) || !OidIsValid(type.oid)))
		type = column_type_of(old);
	else if (syncs && is_string(old) != is_string(new) &&
	         sample_values(&change->stored, old) == NULL)
	{
		type = column_type_of(new);
		has_old_values = false;
	}
	else if (syncs && is_string(new) && !OidIsValid(type.oid))
		type = (ColumnType){TEXTOID, -1};

	if (!OidIsValid(type.oid))
		refuse_type(change, old, new);
	if (!column_type_equals(type, column_type_of(old)))
		change->disturbed = bms_add_member(change->disturbed, old->attnum);
	plan_retype(&change->stored, old, type, has_old_values);
	plan_retype(&change->incoming, new, type, has_new_values);
}

static void
compare_columns(SchemaChange *change)
{
	dict_each(entry, change->incoming.positions)
	{
		Form_pg_attribute new = find_column(&change->incoming, entry->key.string);
		Form_pg_attribute old = find_column(&change->stored, entry->key.string);

		if (old == NULL)
			change->added = lappend(change->added, new);
		else if (!column_type_equals(column_type_of(old), column_type_of(new)))
			plan_type_change(change, old, new);
	}
	dict_each(entry, change->stored.positions)
	{
		if (find_column(&change->incoming, entry->key.string) == NULL)
			change->missing =
			    lappend(change->missing, find_column(&change->stored, entry->key.string));
	}
}

static void
refuse_any_change(const SchemaChange *change)
{
	if (change->added != NIL || change->missing != NIL || change->retyped != NIL)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		        errmsg("the columns of %s have changed, and on_schema_change is \"fail\"",
		               change->stored.name),
		        errdetail("New: %s.  Missing: %s.  Of another type: %s.", list_names(change->added),
		                  list_names(change->missing), list_names(change->retyped)),
		        errhint("Run with full_refresh, or set on_schema_change to append_new_columns or "
		                "sync_all_columns."));
}

static void
ignore_changes(const SchemaChange *change)
{
	const Build *build = change->build;

	if (change->missing != NIL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
		        errmsg("%s has columns that its query no longer gives: %s", change->stored.name,
		               list_names(change->missing)),
		        errhint("Run with full_refresh, or set on_schema_change to append_new_columns to "
		                "keep them or sync_all_columns to drop them."));
	if (change->added != NIL)
		invocation_warn(build->task->invocation, "IncrementalColumnsIgnored", build->node->place,
		                "new columns of model \"%s\" are left out, because on_schema_change is "
		                "\"ignore\": %s",
		                build->node->name, list_names(change->added));
}

static void
plan_additions(SchemaChange *change)
{
	ListCell *cell;

	foreach(cell, change->added)
	{
		Form_pg_attribute column = lfirst(cell);

		appendStringInfo(add_change(&change->stored, "ADD", column), " %s",
		                 column_type_sql(column));
	}
}

static void
plan_removals(SchemaChange *change)
{
	ListCell *cell;

	foreach(cell, change->missing)
	{
		Form_pg_attribute column = lfirst(cell);

		build_require_ownership(change->build);
		add_change(&change->stored, "DROP", column);
		change->disturbed = bms_add_member(change->disturbed, column->attnum);
	}
}

static void
alter_side(const Side *side, Oid relid)
{
	run_sql("ALTER TABLE %s %s", side->name, side->changes.data);

	/* A column has no statistics once it is added or retyped. */
	statistics_gather(relid);
}

void
schema_change_apply(Build *build, const StagedTable *rows, SchemaChangeMode mode, Value ignored)
{
	SchemaChange change = {
	    .build = build,
	    .mode = mode,
	    .stored = describe_side(build->relation),
	    .incoming = describe_side(rows->relation),
	};

	list_each(name, ignored)
		dict_remove(change.incoming.positions, *name);
	compare_columns(&change);
	if (mode == SCHEMA_CHANGE_FAIL)
		refuse_any_change(&change);
	else if (mode == SCHEMA_CHANGE_IGNORE)
		ignore_changes(&change);
	else if (mode != SCHEMA_CHANGE_TYPES_ONLY)
		plan_additions(&change);
	if (mode == SCHEMA_CHANGE_SYNC)
		plan_removals(&change);

	if (change.incoming.changes.len > 0)
		alter_side(&change.incoming, rows->relation);
	if (change.stored.changes.len > 0)
	{
		if (change.disturbed != NULL)
			dependents_detach_columns(build, change.disturbed);
		publish_lock(build, false);
		alter_side(&change.stored, build->relation);
	}
}
