/*
 * row_source.c
 *		The rows of a query or of a table, as something that a writer can take.
 */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "execute/stage.h"

typedef struct QueryRows
{
	SqlText sql;
	Query *query;
} QueryRows;

static bool
write_row(void *writer, TupleTableSlot *row)
{
	writer_put(writer, row->tts_values, row->tts_isnull);
	return true;
}

static void
produce_query_rows(void *arg, RowWriter *writer)
{
	QueryRows *rows = arg;

	query_execute(&rows->sql, rows->query, query_receiver(write_row, writer));
}

RowSource
rows_of_analyzed(const SqlText *sql, Query *query)
{
	QueryRows *rows = palloc(sizeof(QueryRows));

	*rows = (QueryRows){.sql = *sql, .query = query};
	return (RowSource){.columns = query_columns(rows->query),
	                   .produce = produce_query_rows,
	                   .arg = rows,
	                   .sql = &rows->sql};
}

RowSource
rows_of_query(const SqlText *sql)
{
	return rows_of_analyzed(sql, query_analyze(sql));
}

static void
produce_table_rows(void *table, RowWriter *writer)
{
	PushCopiedSnapshot(GetTransactionSnapshot());
	relation_scan(*(Oid *) table, GetActiveSnapshot(), write_row, writer);
	PopActiveSnapshot();
}

RowSource
rows_of_table(Oid table)
{
	Oid *held = palloc(sizeof(Oid));

	*held = table;
	return (RowSource){.columns = CreateTupleDescCopy(relation_layout(table)),
	                   .produce = produce_table_rows,
	                   .arg = held};
}
