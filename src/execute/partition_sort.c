/*
 * partition_sort.c
 *		Sending rows to a partitioned table's leaves while the query that gives them runs.
 *
 * This spares most rows a second writing.  A row whose leaf the table's own bounds do not name is
 * staged, and partition_route.c places it afterwards.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "optimizer/optimizer.h"
#include "partitioning/partdesc.h"
#include "utils/memutils.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "execute/partition.h"
#include "execute/partition_route.h"
#include "execute/partition_sort.h"

/* Only so many are made while rows arrive, so that a scheme that wants too many is soon refused. */
#define ROWS_PER_NEW_PARTITION 1000
#define MOST_EARLY_PARTITIONS 750

typedef struct Sorter
{
	Build *build;
	Oid relation;
	MemoryContext memory;

	Relation table;
	PartitionKey key;
	PartitionDesc leaves;
	int field; /* index in the source's columns */

	/* Rows tend to come in runs. */
	Datum last_field;
	Oid last_choice; /* InvalidOid if the field is passed by reference */

	Oid *twins; /* in the order of the leaves; NULL if rows go to the leaves themselves */

	const Scheme *scheme; /* NULL if no partition may be made */
	List *made;
	int64 rows_to_wait; /* before another may be made */
	bool met_parallel_plan;
} Sorter;

static void
open_table(Sorter *sorter)
{
	sorter->table = table_open(sorter->relation, NoLock);
	sorter->key = RelationGetPartitionKey(sorter->table);
	sorter->leaves = RelationGetPartitionDesc(sorter->table, true);
}

/* -1 unless the key is one column, which the source gives with no need of a cast. */
static int
find_field(const Sorter *sorter, TupleDesc columns)
{
	Form_pg_attribute key;
	Form_pg_attribute given;

	if (sorter->key->partnatts != 1 || sorter->key->partattrs[0] == InvalidAttrNumber)
		return -1;
	key = TupleDescAttr(RelationGetDescr(sorter->table), sorter->key->partattrs[0] - 1);
	given = columns_find(columns, NameStr(key->attname));
	return given && given->atttypid == key->atttypid && given->atttypmod == key->atttypmod
	           ? given->attnum - 1
	           : -1;
}

/* The server reads all the table's bounds again after each change, and frees none of that work. */
static void
make_partitions(Sorter *sorter, List *wanted)
{
	MemoryContext scratch =
	    AllocSetContextCreate(sorter->memory, "xform partition", ALLOCSET_DEFAULT_SIZES);
	List *missing;

	table_close(sorter->table, NoLock);
	MemoryContextSwitchTo(scratch);
	missing = partition_scheme_create_missing(sorter->build, sorter->relation, wanted,
	                                          list_length(sorter->made));
	open_table(sorter);
	MemoryContextSwitchTo(sorter->memory);
	sorter->made = list_concat(sorter->made, missing);
	MemoryContextDelete(scratch);
}

/* Returns false if it is not the time for that. */
static bool
make_partition_for(Sorter *sorter, Datum field)
{
	MemoryContext memory;
	List *wanted;

	if (sorter->scheme == NULL || sorter->rows_to_wait > 0 ||
	    list_length(sorter->made) >= MOST_EARLY_PARTITIONS)
		return false;
	if (IsInParallelMode())
	{
		sorter->met_parallel_plan = true;
		return false;
	}
	sorter->rows_to_wait += ROWS_PER_NEW_PARTITION;

	memory = MemoryContextSwitchTo(sorter->memory);
	wanted = partition_scheme_divide_one(sorter->scheme, field);

	/* The default partition comes last: attaching any other would read all of its rows. */
	if (strcmp(((const Partition *) linitial(wanted))->bound, "DEFAULT") != 0)
		make_partitions(sorter, wanted);
	MemoryContextSwitchTo(memory);
	return true;
}

static Oid
choose_leaf(void *arg, const Datum *values, const bool *nulls)
{
	Sorter *sorter = arg;
	Datum field = values[sorter->field];
	int index;
	Oid choice;

	sorter->rows_to_wait--;
	if (nulls[sorter->field])
		return InvalidOid;
	if (OidIsValid(sorter->last_choice) && field == sorter->last_field)
		return sorter->last_choice;

	index = partition_index_for(sorter->key, sorter->leaves->boundinfo, field);
	if (index < 0 && make_partition_for(sorter, field))
		index = partition_index_for(sorter->key, sorter->leaves->boundinfo, field);
	if (index < 0)
		return InvalidOid;

	choice = sorter->twins ? sorter->twins[index] : sorter->leaves->oids[index];
	sorter->last_field = field;
	sorter->last_choice = sorter->key->parttypbyval[0] ? choice : InvalidOid;
	return choice;
}

static StagedTable
sort_rows(Sorter *sorter, RowSource source)
{
	sorter->field = find_field(sorter, source.columns);
	if (sorter->field >= 0)
		source.diverter = (RowDiverter){choose_leaf, sorter};
	return stage_local(sorter->build, &source);
}

StagedTable
partition_sort_into(Build *build, const RowSource *source, const List *leaves, const List *twins)
{
	Sorter sorter = {.build = build, .relation = build->relation};
	const ListCell *leaf;
	const ListCell *twin;
	StagedTable others;

	open_table(&sorter);
	sorter.twins = palloc0(sizeof(Oid) * sorter.leaves->nparts);
	forboth(leaf, leaves, twin, twins)
	{
		for (int i = 0; i < sorter.leaves->nparts; i++)
		{
			if (sorter.leaves->oids[i] == lfirst_oid(leaf))
				sorter.twins[i] = lfirst_oid(twin);
		}
	}
	others = sort_rows(&sorter, *source);
	table_close(sorter.table, NoLock);
	return others;
}

int64
partition_sort_anew(Build *build, Oid table, const Scheme *scheme, const RowSource *source,
                    List **partitions)
{
	Sorter sorter = {
	    .build = build, .relation = table, .memory = CurrentMemoryContext, .scheme = scheme};
	StagedTable others;
	int64 row_count;
	List *leaves;

	open_table(&sorter);
	make_partitions(&sorter, partition_scheme_fixed(scheme));

	/* Staging a row costs about as much as passing it between processes. */
	if (source->sql && sorter.made == NIL)
		source->sql->parallel_row_cost = parallel_tuple_cost;
	others = sort_rows(&sorter, *source);
	row_count = others.row_count;

	/* No table can be made under a parallel plan, and staged rows need no cast. */
	if (sorter.met_parallel_plan || sorter.field < 0)
	{
		sorter.rows_to_wait = 0;
		others = sort_rows(&sorter, rows_of_table(others.relation));
	}
	make_partitions(&sorter, partition_scheme_divide(scheme, &others));
	table_close(sorter.table, NoLock);
	leaves = partition_leaves(table);
	partition_route_rows(table, &others, leaves, leaves);
	*partitions = sorter.made;
	return row_count;
}
