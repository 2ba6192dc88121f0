/*
 * writer.c
 *		Writing rows into new storage in batches, as COPY FREEZE does.
 *
 * The rows are frozen so that a snapshot taken before the publishing transaction sees them.  It
 * has lost the old storage, and would otherwise find the table empty.
 *
 * One writer may fill many tables.  Their rows wait in one bounded pool and are written a table at
 * a time, so that neither the number of tables nor the order of the rows decides the memory used.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/hio.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_relation.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "base/board.h"
#include "execute/reuse_rows.h"
#include "execute/stage.h"

#define BATCH_ROWS 1000
#define BATCH_BYTES ((Size) 256 * 1024)

/* Each further table adds this much to the pool; more would outgrow the CPU's cache. */
#define ROWS_PER_PILE 40
#define BYTES_PER_PILE ((Size) BLCKSZ)

#define PILE_BLOCK_SIZE ((Size) 16 * 1024)
#define RECENT_PILES 1021 /* a prime, since the OIDs of partitions rise in steps */

#define INSERT_OPTIONS (TABLE_INSERT_SKIP_FSM | TABLE_INSERT_FROZEN)

/* Where a column of the table gets its value. */
typedef struct ColumnFeed
{
	int source;      /* index in the source's columns; -1 for a dropped column */
	ExprState *cast; /* NULL if the types are the same */
} ColumnFeed;

/* A table that is being filled, and the rows that wait for it. */
typedef struct Pile
{
	Oid relation; /* the hash key */
	Relation table;
	ColumnFeed *feeds;    /* NULL if the rows have the table's layout */
	TupleDesc layout;     /* shared where it can be, so that slots need not be changed */
	MemoryContext memory; /* keeps its rows together, for the CPU's cache */
	List *rows;           /* of HeapTuple */
	BulkInsertStateData bulk;
	WrittenRows *written; /* NULL unless the table was empty */
} Pile;

struct RowWriter
{
	const RowSource *source;
	TupleDesc columns; /* a copy of its own, which slots need not pin */
	Oid relation;      /* for the rows that are not diverted */
	HTAB *piles;
	Pile *recent[RECENT_PILES]; /* quicker than the hash table */
	List *waiting;              /* the piles that have rows */
	int waiting_rows;
	Size waiting_bytes;
	int64 row_count;
	CommandId command;
	BulkInsertState fresh_bulk; /* each pile has a copy, so they share one ring of buffers */
	MemoryContext memory;
	ExprContext *casting;
	TupleTableSlot *slots[BATCH_ROWS];
	Datum values[MaxHeapAttributeNumber];
	bool nulls[MaxHeapAttributeNumber];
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
		is_direct = is_direct && to == i && feeds[to].cast == NULL &&
		            from->attstorage == TupleDescAttr(layout, to)->attstorage;
	}
	return is_direct ? NULL : feeds;
}

static void
arrange_row(RowWriter *writer, const Pile *pile, const Datum *values, const bool *nulls)
{
	for (int i = 0; i < pile->layout->natts; i++)
	{
		const ColumnFeed *feed = &pile->feeds[i];

		writer->nulls[i] = feed->source < 0 || nulls[feed->source];
		writer->values[i] = writer->nulls[i] ? (Datum) 0 : values[feed->source];
		if (feed->cast)
		{
			writer->casting->caseValue_datum = writer->values[i];
			writer->casting->caseValue_isNull = writer->nulls[i];
			writer->values[i] = ExecEvalExpr(feed->cast, writer->casting, &writer->nulls[i]);
		}
	}
}

static Pile *
find_pile(RowWriter *writer, Oid relation)
{
	bool found;
	Pile *pile = hash_search(writer->piles, &relation, HASH_ENTER, &found);
	MemoryContext memory;

	if (found)
		return pile;

	memory = MemoryContextSwitchTo(writer->memory);
	*pile = (Pile){.relation = relation,
	               .table = table_open(relation, AccessExclusiveLock),
	               .bulk = *writer->fresh_bulk};
	pile->memory = AllocSetContextCreate(writer->memory, "xform pile", 0, PILE_BLOCK_SIZE,
	                                     ALLOCSET_DEFAULT_MAXSIZE);
	pile->feeds = prepare_feeds(pile->table, writer->columns);
	pile->layout =
	    pile->feeds ? CreateTupleDescCopy(RelationGetDescr(pile->table)) : writer->columns;
	if (RelationGetNumberOfBlocks(pile->table) == 0)
		pile->written = palloc0(sizeof(WrittenRows));
	MemoryContextSwitchTo(memory);
	return pile;
}

static void
insert_batch(RowWriter *writer, Pile *pile, int first, int count)
{
	for (int i = 0; i < count; i++)
	{
		if (writer->slots[i] == NULL)
			writer->slots[i] = MakeSingleTupleTableSlot(NULL, &TTSOpsHeapTuple);
		if (writer->slots[i]->tts_tupleDescriptor != pile->layout)
			ExecSetSlotDescriptor(writer->slots[i], pile->layout);
		ExecStoreHeapTuple(list_nth(pile->rows, first + i), writer->slots[i], true);
	}

	MemoryContextSwitchTo(pile->memory);
	table_multi_insert(pile->table, writer->slots, count, writer->command, INSERT_OPTIONS,
	                   &pile->bulk);
	MemoryContextSwitchTo(writer->memory);
	if (pile->written)
		written_rows_add(pile->written, writer->slots, count);

	for (int i = 0; i < count; i++)
		ExecClearTuple(writer->slots[i]);
}

static void
drain_pool(RowWriter *writer)
{
	MemoryContext memory = MemoryContextSwitchTo(writer->memory);
	ListCell *cell;

	foreach(cell, writer->waiting)
	{
		Pile *pile = lfirst(cell);

		for (int first = 0; first < list_length(pile->rows); first += BATCH_ROWS)
			insert_batch(writer, pile, first, Min(BATCH_ROWS, list_length(pile->rows) - first));
		pile->rows = NIL;
		MemoryContextReset(pile->memory);

		/* ReleaseBulkInsertStatePin() would also abandon the pages that were added in advance. */
		if (BufferIsValid(pile->bulk.current_buf))
			ReleaseBuffer(pile->bulk.current_buf);
		pile->bulk.current_buf = InvalidBuffer;
	}
	MemoryContextSwitchTo(memory);

	board_count_rows(writer->waiting_rows);
	writer->row_count += writer->waiting_rows;
	list_free(writer->waiting);
	writer->waiting = NIL;
	writer->waiting_rows = 0;
	writer->waiting_bytes = 0;
}

void
writer_put(RowWriter *writer, const Datum *values, const bool *nulls)
{
	const RowSource *source = writer->source;
	Oid relation = source->diverter.choose
	                   ? source->diverter.choose(source->diverter.arg, values, nulls)
	                   : InvalidOid;
	Pile *pile;
	MemoryContext memory;
	HeapTuple row;
	int more_piles;

	if (!OidIsValid(relation))
		relation = writer->relation;
	pile = writer->recent[relation % RECENT_PILES];
	if (pile == NULL || pile->relation != relation)
		pile = writer->recent[relation % RECENT_PILES] = find_pile(writer, relation);

	memory = MemoryContextSwitchTo(pile->memory);
	if (pile->feeds)
	{
		arrange_row(writer, pile, values, nulls);
		values = writer->values;
		nulls = writer->nulls;
	}
	row = heap_form_tuple(pile->layout, unconstify(Datum *, values), unconstify(bool *, nulls));
	pile->rows = lappend(pile->rows, row);
	if (list_length(pile->rows) == 1)
	{
		MemoryContextSwitchTo(writer->memory);
		writer->waiting = lappend(writer->waiting, pile);
	}
	MemoryContextSwitchTo(memory);
	if (source->watcher.see)
		source->watcher.see(source->watcher.arg, values, nulls);

	more_piles = list_length(writer->waiting) - 1;
	writer->waiting_bytes += row->t_len;
	if (++writer->waiting_rows >= BATCH_ROWS + ROWS_PER_PILE * more_piles ||
	    writer->waiting_bytes >= BATCH_BYTES + BYTES_PER_PILE * more_piles)
		drain_pool(writer);
}

/* The command id is taken now: a parallel plan forbids that later. */
static RowWriter *
writer_open(Oid relation, const RowSource *source)
{
	RowWriter *writer = palloc0(sizeof(RowWriter));
	HASHCTL shape = {
	    .keysize = sizeof(Oid), .entrysize = sizeof(Pile), .hcxt = CurrentMemoryContext};

	writer->source = source;
	writer->columns = CreateTupleDescCopy(source->columns);
	writer->relation = relation;
	writer->piles = hash_create("xform piles", 1, &shape, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	writer->command = GetCurrentCommandId(true);
	writer->fresh_bulk = GetBulkInsertState();
	writer->memory = CurrentMemoryContext;
	writer->casting = CreateStandaloneExprContext();

	/* Columns that do not fit are an error even if there is no row. */
	if (OidIsValid(relation))
		find_pile(writer, relation);
	return writer;
}

static void
writer_close(RowWriter *writer)
{
	HASH_SEQ_STATUS piles;
	Pile *pile;

	drain_pool(writer);
	hash_seq_init(&piles, writer->piles);
	while ((pile = hash_seq_search(&piles)) != NULL)
	{
		table_finish_bulk_insert(pile->table, INSERT_OPTIONS);
		written_rows_remember(pile->written, pile->table);
		table_close(pile->table, NoLock);
		MemoryContextDelete(pile->memory);
	}
	hash_destroy(writer->piles);
	FreeExprContext(writer->casting, true);
	FreeBulkInsertState(writer->fresh_bulk);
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
