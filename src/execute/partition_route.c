/*
 * partition_route.c
 *		Sorting staged rows into a partitioned table's leaves, by the server's own rules.
 */
#include "postgres.h"

#include "access/attmap.h"
#include "access/table.h"
#include "access/tableam.h"
#include "executor/execPartition.h"
#include "executor/executor.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "execute/partition_route.h"

/* As little of an INSERT as routing needs; COPY does the same. */
typedef struct Router
{
	ModifyTableState *insert;
	PartitionTupleRouting *routing;
	AttrMap *sources; /* where each of the table's columns is in a staged row */
	TupleTableSlot *arranged;
	HTAB *leaves; /* of Leaf */
	List *found;  /* their OIDs, in the order that they were met */
} Router;

typedef struct Leaf
{
	Oid relation; /* the hash key */
	Oid destination;
} Leaf;

static Router
router_open(Oid relation, const StagedTable *rows)
{
	Relation table = table_open(relation, NoLock);
	EState *estate = CreateExecutorState();
	ResultRelInfo *root = makeNode(ResultRelInfo);
	HASHCTL shape = {
	    .keysize = sizeof(Oid), .entrysize = sizeof(Leaf), .hcxt = estate->es_query_cxt};
	Router router = {
	    .insert = makeNode(ModifyTableState),
	    .routing = ExecSetupPartitionTupleRouting(estate, table),
	    .sources =
	        build_attrmap_by_name(relation_layout(rows->relation), RelationGetDescr(table), false),
	    .arranged = table_slot_create(table, &estate->es_tupleTable),
	    .leaves = hash_create("xform leaves", 64, &shape, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT),
	};

	InitResultRelInfo(root, table, 0, NULL, 0);
	router.insert->ps.state = estate;
	router.insert->operation = CMD_INSERT;
	router.insert->mt_nrels = 1;
	router.insert->resultRelInfo = router.insert->rootResultRelInfo = root;
	return router;
}

static void
router_close(const Router *router)
{
	EState *estate = router->insert->ps.state;

	ExecResetTupleTable(estate->es_tupleTable, false);
	ExecCleanupTupleRouting(router->insert, router->routing);
	FreeExecutorState(estate);
	table_close(router->insert->resultRelInfo->ri_RelationDesc, NoLock);
}

static Oid
find_leaf(const Router *router, const Datum *values, const bool *nulls)
{
	ModifyTableState *insert = router->insert;
	TupleTableSlot *row = ExecClearTuple(router->arranged);

	for (int i = 0; i < router->sources->maplen; i++)
	{
		int source = router->sources->attnums[i] - 1;

		row->tts_isnull[i] = source < 0 || nulls[source];
		row->tts_values[i] = source < 0 ? (Datum) 0 : values[source];
	}
	ResetPerTupleExprContext(insert->ps.state);
	return RelationGetRelid(ExecFindPartition(insert, insert->resultRelInfo, router->routing,
	                                          ExecStoreVirtualTuple(row), insert->ps.state)
	                            ->ri_RelationDesc);
}

static bool
note_leaf(void *arg, TupleTableSlot *row)
{
	Router *router = arg;
	Oid leaf = find_leaf(router, row->tts_values, row->tts_isnull);
	bool found;

	hash_search(router->leaves, &leaf, HASH_ENTER, &found);
	if (!found)
		router->found = lappend_oid(router->found, leaf);
	return true;
}

List *
partition_route_leaves(Oid table, const StagedTable *rows)
{
	Router router = router_open(table, rows);

	relation_scan(rows->relation, GetActiveSnapshot(), note_leaf, &router);
	router_close(&router);
	return router.found;
}

static Oid
choose_destination(void *arg, const Datum *values, const bool *nulls)
{
	const Router *router = arg;
	Oid relation = find_leaf(router, values, nulls);
	const Leaf *leaf = hash_search(router->leaves, &relation, HASH_FIND, NULL);

	if (leaf == NULL)
		elog(ERROR, "partition %u has no destination", relation);
	return leaf->destination;
}

void
partition_route_rows(Oid table, const StagedTable *rows, const List *leaves,
                     const List *destinations)
{
	Router router = router_open(table, rows);
	RowSource source = rows_of_table(rows->relation);
	const ListCell *leaf;
	const ListCell *destination;

	/* The writer passes over dropped columns. */
	for (int i = 0; i < source.columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(source.columns, i);

		column->attisdropped = get_attnum(table, NameStr(column->attname)) == InvalidAttrNumber;
	}
	forboth(leaf, leaves, destination, destinations)
		((Leaf *) hash_search(router.leaves, &lfirst_oid(leaf), HASH_ENTER, NULL))->destination =
		    lfirst_oid(destination);

	source.diverter = (RowDiverter){choose_destination, &router};
	stage_fill(InvalidOid, &source);
	router_close(&router);
}
