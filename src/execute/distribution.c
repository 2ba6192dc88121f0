/*
 * distribution.c
 *		Tables that Citus spreads over several servers.
 *
 * Everything is done by plain SQL, which Citus repeats on its workers; it would hear nothing of a
 * swap, or of a change to the catalogs.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "base/column_type.h"
#include "base/problem.h"
#include "common/bytes.h"
#include "execute/declarations.h"
#include "execute/distribution.h"
#include "execute/publish.h"
#include "execute/snapshot_guard.h"
#include "manifest/config.h"

#define CONFIG "distribute_by"
#define REFERENCE "reference"

/* Left while it is the config that has the table distributed. */
#define CONFIGURED_NOTE "distributed"

static const char *const distribute_sql =
    "SELECT pg_catalog.create_distributed_table(%s, %s, colocate_with => %s)";
static const char *const replicate_sql = "SELECT pg_catalog.create_reference_table(%s)";
static const char *const forget_local_rows_sql =
    "SELECT pg_catalog.truncate_local_data_after_distributing_table(%s)";

static pg_attribute_printf(3, 4) NO_RETURN
    void refuse(const Build *build, const char *hint, const char *format, ...)
{
	PlaceFrame frame;
	va_list args;
	char *message;

	va_start(args, format);
	message = bytes_format(format, args);
	va_end(args);
	place_push(&frame, config_place(build->node, CONFIG), NULL);
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg_internal("%s", message),
	        hint ? errhint("%s", hint) : 0);
}

bool
distribution_is_configured(const Resource *node)
{
	return value_is_true(dict_get(node->config, CONFIG));
}

void
distribution_refuse(const Build *build, const char *what)
{
	if (distribution_is_configured(build->node))
		refuse(build, NULL, CONFIG " is not supported for %s", what);
}

/* As SQL would take it; NULL unless it is one name. */
static const char *
read_column_name(const char *written)
{
	List *names;

	return SplitIdentifierString(pstrdup(written), ',', &names) && list_length(names) == 1
	           ? linitial(names)
	           : NULL;
}

static Distribution
read_config(const Build *build)
{
	const char *written = dict_get_string(build->node->config, CONFIG);

	if (!distribution_is_configured(build->node))
		return (Distribution){SPREAD_NONE};
	if (!citus_is_installed())
		refuse(build, "Install it with CREATE EXTENSION citus, or remove the config.",
		       CONFIG " needs Citus, which this database does not have");
	if (!value_is_absent(dict_get(build->node->config, "capture")))
		distribution_refuse(build, "a snapshot that captures changes");

	if (pg_strcasecmp(written, REFERENCE) == 0)
		return (Distribution){SPREAD_EVERYWHERE};
	if (read_column_name(written) == NULL)
		refuse(build, NULL, CONFIG " must be one column or \"" REFERENCE "\", not \"%s\"", written);
	return (Distribution){SPREAD_BY_COLUMN, read_column_name(written)};
}

static bool
was_configured(const Build *build)
{
	return value_is_true(dict_get(build->notes, CONFIGURED_NOTE));
}

/* A table that somebody distributed by hand stays so, but a hook expects to do it again. */
Distribution
distribution_wanted(const Build *build)
{
	Distribution configured = read_config(build);

	if (configured.spread != SPREAD_NONE || was_configured(build) ||
	    made_distribution_by_hook(build))
		return configured;
	return citus_distribution(build->relation);
}

Distribution
distribution_in_effect(const Build *build, bool is_added_to)
{
	return is_added_to && citus_manages(build->relation) ? citus_distribution(build->relation)
	                                                     : distribution_wanted(build);
}

static bool
are_alike(Distribution a, Distribution b)
{
	return a.spread == b.spread &&
	       (a.spread != SPREAD_BY_COLUMN || strcmp(a.column, b.column) == 0);
}

bool
distribution_needs_new_table(const Build *build, TupleDesc columns)
{
	Distribution present = citus_distribution(build->relation);
	TupleDesc stored;

	if (!are_alike(present, distribution_wanted(build)))
		return true;
	if (present.spread == SPREAD_NONE)
		return false;
	stored = relation_live_columns(build->relation);
	return stored->natts != columns->natts || !columns_begin_with(stored, columns);
}

static Form_pg_attribute
require_column(const Build *build, TupleDesc columns, const char *name)
{
	Form_pg_attribute column = columns_find(columns, name);

	if (column == NULL)
		refuse(build, columns_suggest(columns, name),
		       "\"%s\" has no column \"%s\" to be distributed by", build->node->name, name);
	return column;
}

/* The column that the table is distributed by, or NULL. */
static Form_pg_attribute
key_of(Oid table)
{
	const char *name = citus_distribution(table).column;

	return name ? columns_find(relation_layout(table), name) : NULL;
}

static char *
literal_name(Oid table)
{
	return quote_literal_cstr(qualified_name(table));
}

/* Citus colocates only keys of one type.  With no peer it uses that type's default group. */
static void
spread_table(const Build *build, Oid table, Distribution how, Oid peer)
{
	Form_pg_attribute peers_key = key_of(peer);
	Form_pg_attribute key;

	if (how.spread == SPREAD_ELSEWHERE)
		refuse(
		    build, "Set " CONFIG ", or call undistribute_table().",
		    "%s is managed by Citus, but is neither distributed by a column nor a reference table",
		    build_relation_name(build));
	if (how.spread == SPREAD_EVERYWHERE)
	{
		run_sql(replicate_sql, literal_name(table));
		return;
	}
	key = require_column(build, relation_layout(table), how.column);
	run_sql(distribute_sql, literal_name(table), quote_literal_cstr(how.column),
	        peers_key && peers_key->atttypid == key->atttypid &&
	                peers_key->attcollation == key->attcollation
	            ? literal_name(peer)
	            : "'default'");
}

static void
note_config(Build *build)
{
	if (distribution_is_configured(build->node))
		dict_set(build->notes, CONFIGURED_NOTE, value_bool(true));
	else
		dict_remove(build->notes, value_string(CONFIGURED_NOTE));
}

void
distribution_apply(Build *build, Distribution wanted, Oid peer)
{
	if (wanted.spread != SPREAD_NONE)
		spread_table(build, build->relation, wanted, peer);
	note_config(build);
}

Oid
distribution_find_peer(Distribution wanted, TupleDesc columns, const RowSource *source)
{
	Form_pg_attribute key = wanted.column ? columns_find(columns, wanted.column) : NULL;
	Oid peer = InvalidOid;
	ListCell *cell;

	foreach(cell, key && source->sql ? citus_tables_read(query_analyze(source->sql)) : NIL)
	{
		Form_pg_attribute other = key_of(lfirst_oid(cell));

		if (other == NULL || other->atttypid != key->atttypid)
			continue;
		if (strcmp(NameStr(other->attname), wanted.column) == 0)
			return lfirst_oid(cell);
		if (!OidIsValid(peer))
			peer = lfirst_oid(cell);
	}
	return peer;
}

int64
distribution_fill(Build *build, Oid table, const RowSource *source)
{
	InsertStmt *insert = makeNode(InsertStmt);
	SqlText sql;
	RawStmt *statement;

	/* A seed's rows, say, start on this server. */
	if (source->sql)
		sql = *source->sql;
	else
		sql = (SqlText){psprintf("TABLE %s", qualified_name(stage_local(build, source).relation))};

	statement = query_parse(&sql);
	insert->relation = relation_range_var(table);
	insert->selectStmt = statement->stmt;
	for (int i = 0; i < source->columns->natts; i++)
	{
		ResTarget *column = makeNode(ResTarget);

		column->name = NameStr(TupleDescAttr(source->columns, i)->attname);
		column->location = -1;
		insert->cols = lappend(insert->cols, column);
	}
	statement->stmt = (Node *) insert;
	return query_run_parsed(&sql, statement);
}

StagedTable
distribution_stage(Build *build, TupleDesc columns, const RowSource *source, Distribution how,
                   Oid peer)
{
	StagedTable table = {.schema = node_schema_name(build->node),
	                     .name = stage_name(node_table_name(build->node))};
	RangeVar *name = makeRangeVar(pstrdup(table.schema), pstrdup(table.name), -1);

	name->relpersistence = RELPERSISTENCE_UNLOGGED;
	table.relation = stage_create_by_sql(name, columns, NULL);
	spread_table(build, table.relation, how, peer);
	table.row_count = distribution_fill(build, table.relation, source);
	return table;
}

StagedTable
distribution_stage_beside(Build *build, TupleDesc columns, const RowSource *source,
                          const char *column)
{
	Distribution how = citus_distribution(build->relation);
	Form_pg_attribute stored = key_of(build->relation);
	Form_pg_attribute incoming;

	columns = CreateTupleDescCopy(columns);
	if (stored)
	{
		how.column = column ? column : how.column;
		incoming = require_column(build, columns, how.column);
		if (!column_type_equals(column_type_widen(column_type_of(stored), column_type_of(incoming)),
		                        column_type_of(stored)))
			refuse(build, "Cast the column in the query.",
			       "%s is distributed by \"%s\", which cannot change from %s to %s",
			       build_relation_name(build), NameStr(stored->attname), column_type_sql(stored),
			       column_type_sql(incoming));
		incoming->atttypid = stored->atttypid;
		incoming->atttypmod = stored->atttypmod;
		incoming->attcollation = stored->attcollation;
	}
	return distribution_stage(build, columns, source, how, build->relation);
}

/* Citus takes no table that has triggers.  The guard is put back before the commit. */
static void
distribute_in_place(Build *build, Distribution wanted)
{
	if (build->relkind == RELKIND_PARTITIONED_TABLE)
		distribution_refuse(build, "a partitioned table");
	publish_lock(build, false);
	snapshot_guard_lift(build->relation);
	distribution_apply(build, wanted, InvalidOid);
	run_sql(forget_local_rows_sql, literal_name(build->relation));
}

/* A snapshot has columns of its own, and never loses one. */
static bool
may_disturb_views(const Build *build, TupleDesc columns)
{
	TupleDesc stored = relation_live_columns(build->relation);

	for (int i = 0; i < stored->natts; i++)
	{
		Form_pg_attribute old = TupleDescAttr(stored, i);
		Form_pg_attribute new = columns_find(columns, NameStr(old->attname));

		if (new ? !column_types_equal(old, new) : build->node->type != RESOURCE_SNAPSHOT)
			return true;
	}
	return false;
}

int
distribution_find_in_key(Build *build, Distribution how, bool is_required)
{
	Value keys;

	if (how.spread != SPREAD_BY_COLUMN)
		return -1;
	keys =
	    build_call_macro(build, "xform_key_parts", 1, dict_get(build->node->config, "unique_key"));
	for (int i = 0; i < list_count(keys); i++)
	{
		const char *column = read_column_name(list_items(keys)[i].string);

		if (column && strcmp(column, how.column) == 0)
			return i;
	}
	if (is_required && list_count(keys) > 0)
		refuse(build, "Each worker matches only its own rows.",
		       "\"%s\" is distributed by \"%s\", so its unique_key must include that column",
		       build->node->name, how.column);
	return -1;
}

void
distribution_prepare(Build *build, TupleDesc columns)
{
	Distribution wanted = distribution_wanted(build);
	Distribution present = citus_distribution(build->relation);
	Value told = value_dict();

	if (wanted.spread == SPREAD_NONE && present.spread == SPREAD_NONE)
		return;
	if (may_disturb_views(build, columns))
		citus_expect_view_changes();

	if (present.spread == SPREAD_NONE)
	{
		distribute_in_place(build, wanted);
		present = wanted;
	}
	else if (!are_alike(present, wanted) && !made_distribution_by_hook(build))
		invocation_warn(build->task->invocation, "DistributionChanged",
		                config_place(build->node, CONFIG),
		                "the change to " CONFIG " of \"%s\" waits for %s", build->node->name,
		                build->node->type == RESOURCE_SNAPSHOT ? "alter_distributed_table()"
		                                                       : "a full refresh");

	dict_set(told, "column", present.column ? value_string(present.column) : NONE);
	dict_set(told, "key_position", value_int(distribution_find_in_key(build, present, false)));
	context_set(build->context, "xform_distribution", told);
}
