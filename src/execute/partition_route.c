/*
 * partition_route.c
 *		Sorting staged rows into a partitioned table's leaves, by the server's own rules.
 *
 * Rows are gathered by leaf in one bounded pool and written a leaf at a time, so that neither the
 * number of leaves nor the order of the rows decides how much memory is used.
 */
#include "postgres.h"

#include "access/attmap.h"
#include "access/table.h"
#include "access/tableam.h"
#include "executor/execPartition.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "execute/partition_route.h"

#define POOL_BYTES ((Size) 32 * 1024 * 1024)

typedef void (*RowVisitor)(void *arg, Oid leaf, TupleTableSlot *row);

/* The rows that are waiting to be written to one table. */
typedef struct Pile
{
	Oid leaf; /* the hash key */
	Oid destination;
	List *rows; /* of HeapTuple, as staged */
	struct Pool *pool;
} Pile;

typedef struct Pool
{
	HTAB *piles;
	MemoryContext memory;
	Size bytes;
	TupleDesc staged_layout;
	TupleDesc columns; /* that are written */
	AttrMap *sources;  /* where each of those is in a staged row */
} Pool;

TupleDesc
partition_live_columns(Oid table)
{
	TupleDesc layout = relation_layout(table);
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

/* Calls visit() with each staged row, which is good until the next. */
static void
route(Oid table_id, const StagedTable *rows, RowVisitor visit, void *arg)
{
	Relation table = table_open(table_id, NoLock);
	Relation staged = table_open(rows->relation, NoLock);
	EState *estate = CreateExecutorState();
	ResultRelInfo *root = makeNode(ResultRelInfo);
	ModifyTableState *insert = makeNode(ModifyTableState);
	AttrMap *sources =
	    build_attrmap_by_name(RelationGetDescr(staged), RelationGetDescr(table), false);
	TupleTableSlot *row = table_slot_create(staged, &estate->es_tupleTable);
	TupleTableSlot *arranged = table_slot_create(table, &estate->es_tupleTable);
	TableScanDesc scan = table_beginscan_strat(staged, GetActiveSnapshot(), 0, NULL, true, false);
	PartitionTupleRouting *routing;

	/* As little of an INSERT as routing needs; COPY does the same. */
	InitResultRelInfo(root, table, 0, NULL, 0);
	insert->ps.state = estate;
	insert->operation = CMD_INSERT;
	insert->mt_nrels = 1;
	insert->resultRelInfo = insert->rootResultRelInfo = root;
	routing = ExecSetupPartitionTupleRouting(estate, table);

	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		const ResultRelInfo *leaf;

		CHECK_FOR_INTERRUPTS();
		ResetPerTupleExprContext(estate);
		leaf = ExecFindPartition(insert, root, routing,
		                         execute_attr_map_slot(sources, row, arranged), estate);
		visit(arg, RelationGetRelid(leaf->ri_RelationDesc), row);
	}

	table_endscan(scan);
	ExecResetTupleTable(estate->es_tupleTable, false);
	ExecCleanupTupleRouting(insert, routing);
	FreeExecutorState(estate);
	table_close(staged, NoLock);
	table_close(table, NoLock);
}

static HTAB *
create_piles(void)
{
	HASHCTL shape = {
	    .keysize = sizeof(Oid), .entrysize = sizeof(Pile), .hcxt = CurrentMemoryContext};

	return hash_create("partitions", 64, &shape, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

typedef struct Census
{
	HTAB *seen;
	List *leaves;
} Census;

static void
note_leaf(void *arg, Oid leaf, TupleTableSlot *row)
{
	Census *census = arg;
	bool found;

	hash_search(census->seen, &leaf, HASH_ENTER, &found);
	if (!found)
		census->leaves = lappend_oid(census->leaves, leaf);
}

List *
partition_route_leaves(Oid table, const StagedTable *rows)
{
	Census census = {create_piles()};

	route(table, rows, note_leaf, &census);
	return census.leaves;
}

static void
produce_pile(void *arg, RowWriter *writer)
{
	const Pile *pile = arg;
	TupleTableSlot *row = MakeSingleTupleTableSlot(pile->pool->staged_layout, &TTSOpsHeapTuple);
	TupleTableSlot *arranged = MakeSingleTupleTableSlot(pile->pool->columns, &TTSOpsVirtual);
	ListCell *cell;

	foreach(cell, pile->rows)
	{
		execute_attr_map_slot(pile->pool->sources, ExecStoreHeapTuple(lfirst(cell), row, false),
		                      arranged);
		writer_put(writer, arranged->tts_values, arranged->tts_isnull);
	}
}

static void
drain(Pool *pool)
{
	MemoryContext writing =
	    AllocSetContextCreate(pool->memory, "partition writer", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(writing);
	HASH_SEQ_STATUS piles;
	Pile *pile;

	hash_seq_init(&piles, pool->piles);
	while ((pile = hash_seq_search(&piles)) != NULL)
	{
		if (pile->rows != NIL)
			stage_fill(pile->destination, &(RowSource){pool->columns, produce_pile, pile});
		pile->rows = NIL;
		MemoryContextReset(writing);
	}
	MemoryContextSwitchTo(outer);
	MemoryContextReset(pool->memory);
	pool->bytes = 0;
}

static void
add_to_pile(void *arg, Oid leaf, TupleTableSlot *row)
{
	Pool *pool = arg;
	Pile *pile = hash_search(pool->piles, &leaf, HASH_FIND, NULL);
	MemoryContext outer = MemoryContextSwitchTo(pool->memory);
	HeapTuple copy = ExecCopySlotHeapTuple(row);

	if (pile == NULL)
		elog(ERROR, "partition %u has no destination", leaf);
	pile->rows = lappend(pile->rows, copy);
	MemoryContextSwitchTo(outer);
	pool->bytes += HEAPTUPLESIZE + copy->t_len;
	if (pool->bytes >= POOL_BYTES)
		drain(pool);
}

void
partition_route_rows(Oid table, const StagedTable *rows, const List *leaves,
                     const List *destinations)
{
	Pool pool = {
	    .piles = create_piles(),
	    .memory =
	        AllocSetContextCreate(CurrentMemoryContext, "partition rows", ALLOCSET_DEFAULT_SIZES),
	    .staged_layout = relation_layout(rows->relation),
	    .columns = partition_live_columns(table),
	};
	const ListCell *leaf;
	const ListCell *destination;

	pool.sources = build_attrmap_by_name(pool.staged_layout, pool.columns, false);
	forboth(leaf, leaves, destination, destinations)
	{
		Pile *pile = hash_search(pool.piles, &lfirst_oid(leaf), HASH_ENTER, NULL);

		*pile = (Pile){lfirst_oid(leaf), lfirst_oid(destination), NIL, &pool};
	}
	route(table, rows, add_to_pile, &pool);
	drain(&pool);
	MemoryContextDelete(pool.memory);
}
