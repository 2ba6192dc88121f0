/*
 * incremental_index.c
 *		The index by which a small batch finds its rows in a large table.
 *
 * Without one, every run reads the whole table to match a few keys.  The index must never make a
 * later run fail, so it is not unique, and a B-tree takes no value that could be too long for it.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "catalog/pg_am.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/varlena.h"

#include "execute/declarations.h"
#include "execute/incremental_index.h"
#include "value/text.h"

/* A smaller table is read in a few milliseconds. */
#define FEWEST_STORED_ROWS 100000

/* How many times larger than its batches a table is when the planner starts to use the index. */
#define SIZE_RATIO_FOR_KEYS 500
#define SIZE_RATIO_FOR_PERIODS 20

static const char *const has_repeats_sql =
    "SELECT FROM %s GROUP BY %s HAVING pg_catalog.count(*) > 1 LIMIT 1";

/* The attribute numbers of the key's parts; NIL unless all are columns. */
static List *
key_columns(Oid table, Value key)
{
	Value written = key.kind == VALUE_STRING ? key : string_join(value_string(","), key);
	List *columns = NIL;
	List *names;
	ListCell *cell;

	if (!SplitIdentifierString(pstrdup(written.string), ',', &names))
		return NIL;
	foreach(cell, names)
	{
		AttrNumber column = get_attnum(table, lfirst(cell));

		if (column <= 0)
			return NIL;
		columns = list_append_unique_int(columns, column);
	}
	return columns;
}

static bool
has_operator_class(Oid table, int column, Oid method)
{
	return OidIsValid(GetDefaultOpClass(get_atttype(table, (AttrNumber) column), method));
}

static List *
columns_fit_for_btree(Oid table, const List *columns)
{
	List *fit = NIL;
	ListCell *cell;

	foreach(cell, columns)
	{
		int column = lfirst_int(cell);

		if (get_typlen(get_atttype(table, (AttrNumber) column)) > 0 &&
		    has_operator_class(table, column, BTREE_AM_OID) && list_length(fit) < INDEX_MAX_KEYS)
			fit = lappend_int(fit, column);
	}
	return fit;
}

/* Whether the index starts with that many columns of the key, or with all that make it unique. */
static bool
index_serves(Relation index, const List *key, int wanted)
{
	Form_pg_index form = index->rd_index;
	int count = 0;

	while (count < form->indnkeyatts && list_member_int(key, form->indkey.values[count]))
		count++;
	return form->indisvalid && RelationGetIndexPredicate(index) == NIL &&
	       (index->rd_rel->relam == BTREE_AM_OID || index->rd_rel->relam == HASH_AM_OID) &&
	       (count >= wanted || (form->indisunique && count == form->indnkeyatts));
}

static bool
needs_index(Oid relid, const List *key, int wanted, double fewest_rows)
{
	Relation table = relation_open(relid, AccessShareLock);
	bool needed = table->rd_rel->reltuples >= Max(fewest_rows, FEWEST_STORED_ROWS) &&
	              has_privs_of_role(GetUserId(), table->rd_rel->relowner);
	ListCell *cell;

	foreach(cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		needed = needed && !index_serves(index, key, wanted);
		index_close(index, NoLock);
	}
	relation_close(table, NoLock);
	return needed;
}

static char *
list_column_names(Oid table, const List *columns)
{
	StringInfoData names;
	ListCell *cell;

	initStringInfo(&names);
	foreach(cell, columns)
		appendStringInfo(
		    &names, "%s%s", names.len > 0 ? ", " : "",
		    quote_identifier(get_attname(table, (AttrNumber) lfirst_int(cell), false)));
	return names.data;
}

/* A hash index takes values of any length, but slows down if many rows share one. */
static bool
suits_hash_index(Oid table, int column, const StagedTable *batch)
{
	const char *name = get_attname(table, (AttrNumber) column, false);

	return has_operator_class(table, column, HASH_AM_OID) &&
	       get_attnum(batch->relation, name) != InvalidAttrNumber &&
	       run_sql(has_repeats_sql, qualified_name(batch->relation), quote_identifier(name))
	               .row_count == 0;
}

static void
offer_index(Build *build, const char *config, const StagedTable *batch, double size_ratio)
{
	Value key = dict_get(build->node->config, config);
	Oid table = build->relation;
	List *columns = value_is_true(key) ? key_columns(table, key) : NIL;
	List *indexed = columns_fit_for_btree(table, columns);
	bool hashed = indexed == NIL;
	const char *name;

	/* A partitioned table is searched a few partitions at a time. */
	if (columns == NIL || batch->row_count == 0 || build->relkind != RELKIND_RELATION)
		return;
	if (hashed)
		indexed = list_copy_head(columns, 1);
	if (!needs_index(table, columns, list_length(indexed),
	                 size_ratio * (double) batch->row_count) ||
	    (hashed && !suits_hash_index(table, linitial_int(indexed), batch)))
		return;

	name =
	    ChooseRelationName(get_rel_name(table), NULL, "xform_key", get_rel_namespace(table), false);

	/* Noted as a hook's would be, so that a full refresh drops it. */
	made_begin_hooks(build);
	run_sql("CREATE INDEX %s ON %s USING %s (%s)", quote_identifier(name),
	        build_relation_name(build), hashed ? "hash" : "btree",
	        list_column_names(table, indexed));
	made_end_hooks(build);
}

void
incremental_index_key(Build *build, const StagedTable *batch)
{
	offer_index(build, "unique_key", batch, SIZE_RATIO_FOR_KEYS);
}

void
incremental_index_period(Build *build, const StagedTable *batch)
{
	offer_index(build, "event_time", batch, SIZE_RATIO_FOR_PERIODS);
}
