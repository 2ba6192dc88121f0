/*
 * writer.c
 *		Writing rows into new storage in batches, as COPY FREEZE does.
 *
 * The rows are frozen so that a snapshot taken before the publishing transaction sees them.  It
 * has lost the old storage, and would otherwise find the table empty.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_relation.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "base/board.h"
#include "execute/reuse_rows.h"
#include "execute/stage.h"

#define BATCH_ROWS 1000
#define BATCH_BYTES ((Size) 256 * 1024)

/* Where a column of the table gets its value. */
typedef struct ColumnFeed
{
	int source;      /* index in the source's columns; -1 for a dropped column */
	ExprState *cast; /* NULL if the types are the same */
} ColumnFeed;

struct RowWriter
{
	Relation table;
	TupleDesc layout;
	ColumnFeed *feeds; /* NULL if the rows have the table's layout */
	Datum *values;
	bool *nulls;
	CommandId command;
	BulkInsertState bulk;
	MemoryContext memory;
	ExprContext *batch; /* its per-tuple memory holds the whole batch */
	TupleTableSlot *slots[BATCH_ROWS];
	int batch_rows;
	Size batch_bytes;
	int64 row_count;
	RowWatcher watcher;
	WrittenRows *written; /* NULL unless the table was empty */
};

static ExprState *
prepare_cast(Form_pg_attribute from, Form_pg_attribute to)
{
	CaseTestExpr *input;
	Node *cast;

	if (from->atttypid == to->atttypid && from->atttypmod == to->atttypmod)
		return NULL;

	input = makeNode(CaseTestExpr);
	input->typeId = from->atttypid;
	input->typeMod = from->atttypmod;
	input->collation = from->attcollation;
	cast = coerce_to_target_type(NULL, (Node *) input, from->atttypid, to->atttypid, to->atttypmod,
	                             COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
	if (cast == NULL)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		        errmsg("column \"%s\" is of type %s, but its values are of type %s",
		               NameStr(to->attname), format_type_be(to->atttypid),
		               format_type_be(from->atttypid)));
	assign_expr_collations(NULL, cast);
	return ExecInitExpr(expression_planner((Expr *) cast), NULL);
}

static ColumnFeed *
prepare_feeds(Relation table, TupleDesc columns)
{
	TupleDesc layout = RelationGetDescr(table);
	ColumnFeed *feeds = palloc(sizeof(ColumnFeed) * layout->natts);
	bool is_direct = layout->natts == columns->natts;

	for (int i = 0; i < layout->natts; i++)
		feeds[i] = (ColumnFeed){.source = -1};
	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute from = TupleDescAttr(columns, i);
		int to = attnameAttNum(table, NameStr(from->attname), false) - 1;

		if (from->attisdropped)
		{
			is_direct = false;
			continue;
		}
		if (to < 0)
			elog(ERROR, "staged table has no column \"%s\"", NameStr(from->attname));
		feeds[to] =
		    (ColumnFeed){.source = i, .cast = prepare_cast(from, TupleDescAttr(layout, to))};
		is_direct = is_direct && to == i && feeds[to].cast == NULL;
	}
	return is_direct ? NULL : feeds;
}

static void
arrange_row(RowWriter *writer, const Datum *values, const bool *nulls)
{
	for (int i = 0; i < writer->layout->natts; i++)
	{
		const ColumnFeed *feed = &writer->feeds[i];

		writer->nulls[i] = feed->source < 0 || nulls[feed->source];
		writer->values[i] = writer->nulls[i] ? (Datum) 0 : values[feed->source];
		if (feed->cast)
		{
			writer->batch->caseValue_datum = writer->values[i];
			writer->batch->caseValue_isNull = writer->nulls[i];
			writer->values[i] = ExecEvalExpr(feed->cast, writer->batch, &writer->nulls[i]);
		}
	}
}

static void
flush_batch(RowWriter *writer)
{
	MemoryContext memory = MemoryContextSwitchTo(writer->batch->ecxt_per_tuple_memory);

	table_multi_insert(writer->table, writer->slots, writer->batch_rows, writer->command,
	                   TABLE_INSERT_SKIP_FSM | TABLE_INSERT_FROZEN, writer->bulk);
	MemoryContextSwitchTo(writer->memory);
	if (writer->written)
		written_rows_add(writer->written, writer->slots, writer->batch_rows);
	MemoryContextSwitchTo(memory);

	for (int i = 0; i < writer->batch_rows; i++)
		ExecClearTuple(writer->slots[i]);
	ResetExprContext(writer->batch);
	board_count_rows(writer->batch_rows);
	writer->row_count += writer->batch_rows;
	writer->batch_rows = 0;
	writer->batch_bytes = 0;
}

void
writer_put(RowWriter *writer, const Datum *values, const bool *nulls)
{
	TupleTableSlot **slot = &writer->slots[writer->batch_rows++];
	MemoryContext memory = MemoryContextSwitchTo(writer->memory);
	HeapTuple row;

	if (*slot == NULL)
		*slot = MakeSingleTupleTableSlot(writer->layout, &TTSOpsHeapTuple);

	MemoryContextSwitchTo(writer->batch->ecxt_per_tuple_memory);
	if (writer->feeds)
	{
		arrange_row(writer, values, nulls);
		values = writer->values;
		nulls = writer->nulls;
	}
	row = heap_form_tuple(writer->layout, unconstify(Datum *, values), unconstify(bool *, nulls));
	ExecStoreHeapTuple(row, *slot, true);
	MemoryContextSwitchTo(memory);
	if (writer->watcher.see)
		writer->watcher.see(writer->watcher.arg, values, nulls);

	writer->batch_bytes += row->t_len;
	if (writer->batch_rows == BATCH_ROWS || writer->batch_bytes >= BATCH_BYTES)
		flush_batch(writer);
}

/* The command id is taken now: a parallel plan forbids that later. */
static RowWriter *
writer_open(Oid relation, const RowSource *source)
{
	RowWriter *writer = palloc0(sizeof(RowWriter));

	writer->table = table_open(relation, AccessExclusiveLock);
	writer->layout = CreateTupleDescCopy(RelationGetDescr(writer->table));
	writer->feeds = prepare_feeds(writer->table, source->columns);
	writer->values = palloc(sizeof(Datum) * writer->layout->natts);
	writer->nulls = palloc(sizeof(bool) * writer->layout->natts);
	writer->command = GetCurrentCommandId(true);
	writer->bulk = GetBulkInsertState();
	writer->memory = CurrentMemoryContext;
	writer->batch = CreateStandaloneExprContext();
	writer->watcher = source->watcher;
	if (RelationGetNumberOfBlocks(writer->table) == 0)
		writer->written = palloc0(sizeof(WrittenRows));
	return writer;
}

static void
writer_close(RowWriter *writer)
{
	if (writer->batch_rows > 0)
		flush_batch(writer);
	FreeBulkInsertState(writer->bulk);
	table_finish_bulk_insert(writer->table, TABLE_INSERT_SKIP_FSM | TABLE_INSERT_FROZEN);
	if (writer->written)
		written_rows_remember(writer->written, writer->table);
	table_close(writer->table, NoLock);
	CommandCounterIncrement();
}

int64
stage_fill(Oid relation, const RowSource *source)
{
	RowWriter *writer = writer_open(relation, source);

	source->produce(source->arg, writer);
	writer_close(writer);
	return writer->row_count;
}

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
