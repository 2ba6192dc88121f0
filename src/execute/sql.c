/*
 * sql.c
 *		Small helpers for naming relations in SQL and reading their catalog rows.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/tupconvert.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

#include "base/citus.h"
#include "common/bytes.h"
#include "common/suggest.h"
#include "execute/sql.h"

QueryResult
run_sql(const char *format, ...)
{
	SqlText sql = {0};
	va_list args;

	va_start(args, format);
	sql.text = bytes_format(format, args);
	va_end(args);
	return query_run(&sql, QUERY_FETCH_NONE);
}

SqlText
sql_at(Place place, const char *text)
{
	SqlText sql = {.text = text};

	source_map_add(&sql.map, 0, place, false);
	return sql;
}

HeapTuple
relation_class_row(Oid relation)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relation));

	if (!HeapTupleIsValid(row))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
		        errmsg("relation with OID %u has been dropped", relation));
	return row;
}

Form_pg_class
relation_class(Oid relation)
{
	return (Form_pg_class) GETSTRUCT(relation_class_row(relation));
}

RangeVar *
relation_range_var(Oid relation)
{
	Form_pg_class class = relation_class(relation);

	return makeRangeVar(get_namespace_name(class->relnamespace), NameStr(class->relname), -1);
}

int
setting_override(const char *name, const char *value)
{
	int nest_level = NewGUCNestLevel();

	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	return nest_level;
}

char *
qualified_name(Oid relation)
{
	const RangeVar *name = relation_range_var(relation);

	return quote_qualified_identifier(name->schemaname, name->relname);
}

const char *
relation_keyword(Oid relation)
{
	switch (get_rel_relkind(relation))
	{
		case RELKIND_VIEW:
			return "VIEW";
		case RELKIND_MATVIEW:
			return "MATERIALIZED VIEW";
		case RELKIND_FOREIGN_TABLE:
			return "FOREIGN TABLE";
		default:
			return "TABLE";
	}
}

Datum
relation_options(Oid relation)
{
	bool is_null;
	Datum options;

	if (!OidIsValid(relation))
		return (Datum) 0;
	options =
	    SysCacheGetAttr(RELOID, relation_class_row(relation), Anum_pg_class_reloptions, &is_null);
	return is_null ? (Datum) 0 : options;
}

TupleDesc
relation_layout(Oid relation)
{
	Relation opened = relation_open(relation, NoLock);
	TupleDesc layout = CreateTupleDescCopyConstr(RelationGetDescr(opened));

	relation_close(opened, NoLock);
	return layout;
}

bool
column_types_equal(const FormData_pg_attribute *a, const FormData_pg_attribute *b)
{
	return a->atttypid == b->atttypid && a->atttypmod == b->atttypmod &&
	       a->attcollation == b->attcollation;
}

TupleDesc
relation_live_columns(Oid relation)
{
	TupleDesc layout = relation_layout(relation);
	TupleDesc columns;
	AttrNumber count = 0;

	for (int i = 0; i < layout->natts; i++)
		count += !TupleDescAttr(layout, i)->attisdropped;
	columns = CreateTemplateTupleDesc(count);
	for (AttrNumber from = (AttrNumber) layout->natts; from > 0; from--)
	{
		if (!TupleDescAttr(layout, from - 1)->attisdropped)
			TupleDescCopyEntry(columns, count--, layout, from);
	}
	return columns;
}

Form_pg_attribute
columns_find(TupleDesc columns, const char *name)
{
	for (int i = 0; i < columns->natts; i++)
	{
		if (strcmp(NameStr(TupleDescAttr(columns, i)->attname), name) == 0)
			return TupleDescAttr(columns, i);
	}
	return NULL;
}

const char *
columns_suggest(TupleDesc columns, const char *name)
{
	Suggestion near = {.wanted = name};

	for (int i = 0; i < columns->natts; i++)
		suggestion_offer(&near, NameStr(TupleDescAttr(columns, i)->attname));
	return suggestion_hint(&near);
}

bool
columns_begin_with(TupleDesc columns, TupleDesc prefix)
{
	if (columns->natts < prefix->natts)
		return false;
	for (int i = 0; i < prefix->natts; i++)
	{
		Form_pg_attribute a = TupleDescAttr(columns, i);
		Form_pg_attribute b = TupleDescAttr(prefix, i);

		if (a->attisdropped && b->attisdropped)
			continue;
		if (!column_types_equal(a, b) || strcmp(NameStr(a->attname), NameStr(b->attname)) != 0)
			return false;
	}
	return true;
}

char *
column_type_sql(const FormData_pg_attribute *column)
{
	char *type = format_type_with_typemod(column->atttypid, column->atttypmod);

	if (column->attcollation == get_typcollation(column->atttypid))
		return type;
	return psprintf("%s COLLATE %s", type, generate_collation_name(column->attcollation));
}

/* Every INSERT, UPDATE and DELETE leaves this lock behind. */
bool
relation_was_written(Oid relation)
{
	return CheckRelationOidLockedByMe(relation, RowExclusiveLock, false);
}

const char *
column_list(TupleDesc columns)
{
	StringInfoData list;

	initStringInfo(&list);
	for (int i = 0; i < columns->natts; i++)
		appendStringInfo(&list, "%s%s", i > 0 ? ", " : "",
		                 quote_identifier(NameStr(TupleDescAttr(columns, i)->attname)));
	return list.data;
}

bool
relation_is_plain_heap(Oid relation)
{
	Form_pg_class class = relation_class(relation);

	return class->relkind == RELKIND_RELATION && class->relam == HEAP_TABLE_AM_OID &&
	       !citus_manages(relation);
}

bool
relation_is_on_other_nodes(Oid relation)
{
	return get_rel_relkind(relation) == RELKIND_VIEW ? citus_is_installed()
	                                                 : citus_manages(relation);
}

static void
scan_shards(Oid relation, TupleDesc layout, DestReceiver *receiver)
{
	StringInfoData query;
	SqlText sql = {0};

	initStringInfo(&query);
	for (int i = 0; i < layout->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(layout, i);

		appendStringInfo(&query, "%s %s", i == 0 ? "SELECT" : ",",
		                 column->attisdropped ? "NULL"
		                                      : quote_identifier(NameStr(column->attname)));
	}
	sql.text = psprintf("%s FROM %s", query.data, qualified_name(relation));
	query_execute(&sql, query_analyze(&sql), receiver);
}

static void
scan_leaf(Oid leaf, TupleDesc layout, Snapshot snapshot, DestReceiver *receiver)
{
	Relation table = table_open(leaf, NoLock);
	TupleConversionMap *map = convert_tuples_by_name(RelationGetDescr(table), layout);
	TupleTableSlot *row = table_slot_create(table, NULL);
	TupleTableSlot *converted = MakeSingleTupleTableSlot(layout, &TTSOpsVirtual);
	TableScanDesc scan = table_beginscan(table, snapshot, 0, NULL);

	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		CHECK_FOR_INTERRUPTS();
		receiver->receiveSlot(map ? execute_attr_map_slot(map->attrMap, row, converted) : row,
		                      receiver);
	}
	table_endscan(scan);
	ExecDropSingleTupleTableSlot(converted);
	ExecDropSingleTupleTableSlot(row);
	table_close(table, NoLock);
}

void
relation_scan(Oid relation, Snapshot snapshot, bool (*visit)(void *arg, TupleTableSlot *row),
              void *arg)
{
	bool is_partitioned = get_rel_relkind(relation) == RELKIND_PARTITIONED_TABLE;
	TupleDesc layout = relation_layout(relation);
	ListCell *cell;

	if (citus_manages(relation))
	{
		scan_shards(relation, layout, query_receiver(visit, arg));
		return;
	}
	foreach(cell, is_partitioned ? find_all_inheritors(relation, AccessShareLock, NULL)
	                             : list_make1_oid(relation))
	{
		char relkind = get_rel_relkind(lfirst_oid(cell));

		if (RELKIND_HAS_TABLE_AM(relkind))
			scan_leaf(lfirst_oid(cell), layout, snapshot, query_receiver(visit, arg));
		else if (relkind != RELKIND_PARTITIONED_TABLE)
			ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			        errmsg("%s is not a table", qualified_name(lfirst_oid(cell))));
	}
}
