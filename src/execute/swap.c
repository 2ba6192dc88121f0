/*
 * swap.c
 *		Giving a table the storage of another, as CLUSTER does.
 *
 * finish_heap_swap() rebuilds every index while readers wait.  Here the indexes have been built
 * beforehand on the staged table, and change places too, so only catalog rows are written.
 */
#include "postgres.h"

#include "base/compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/toast_internals.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/dependency.h"
#include "catalog/heap.h"
#include "catalog/indexing.h"
#include "catalog/pg_statistic.h"
#include "commands/cluster.h"
#include "commands/tablecmds.h"
#include "storage/predicate.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "execute/stage.h"
#include "execute/swap.h"

#define EXCHANGE(type, a, b)                                                                       \
	do                                                                                             \
	{                                                                                              \
		type held = (a);                                                                           \
		(a) = (b);                                                                                 \
		(b) = held;                                                                                \
	} while (0)

/*
 * Under wal_level = minimal, the relcache decides which files must be synced at commit.
 * Otherwise the staged relation may be an earlier transaction's, and must not pass for a new one.
 */
static void
exchange_relcache_state(Oid live_oid, Oid staged_oid)
{
	Relation live = relation_open(live_oid, AccessExclusiveLock);
	Relation staged = relation_open(staged_oid, AccessExclusiveLock);

	TransferPredicateLocksToHeapRelation(live);
	if (!XLogIsNeeded())
	{
		staged->rd_createSubid = live->rd_createSubid;
		staged->rd_newRelfilelocatorSubid = live->rd_newRelfilelocatorSubid;
		staged->rd_firstRelfilelocatorSubid = live->rd_firstRelfilelocatorSubid;
	}
	RelationAssumeNewRelfilelocator(live);
	relation_close(staged, NoLock);
	relation_close(live, NoLock);
}

static void
attach_toast_table(Oid toast, Oid table)
{
	ObjectAddress dependent;
	ObjectAddress owner;

	if (!OidIsValid(toast))
		return;
	ObjectAddressSet(dependent, RelationRelationId, toast);
	ObjectAddressSet(owner, RelationRelationId, table);
	deleteDependencyRecordsFor(RelationRelationId, toast, false);
	recordDependencyOn(&dependent, &owner, DEPENDENCY_INTERNAL);
}

/* Of two tables, or two indexes. */
static void
exchange_storage(Oid live_oid, Oid staged_oid)
{
	Relation classes = table_open(RelationRelationId, RowExclusiveLock);
	HeapTuple live_row = relation_class_row(live_oid);
	HeapTuple staged_row = relation_class_row(staged_oid);
	Form_pg_class live = (Form_pg_class) GETSTRUCT(live_row);
	Form_pg_class staged = (Form_pg_class) GETSTRUCT(staged_row);

	if (live->relam != staged->relam || live->relpersistence != staged->relpersistence ||
	    live->relnatts != staged->relnatts)
		elog(ERROR, "staged storage does not fit \"%s\"", NameStr(live->relname));

	exchange_relcache_state(live_oid, staged_oid);
	EXCHANGE(Oid, live->relfilenode, staged->relfilenode);
	EXCHANGE(Oid, live->reltablespace, staged->reltablespace);
	EXCHANGE(Oid, live->reltoastrelid, staged->reltoastrelid);
	EXCHANGE(int32, live->relpages, staged->relpages);
	EXCHANGE(float4, live->reltuples, staged->reltuples);
	EXCHANGE(int32, live->relallvisible, staged->relallvisible);
	EXCHANGE(TransactionId, live->relfrozenxid, staged->relfrozenxid);
	EXCHANGE(MultiXactId, live->relminmxid, staged->relminmxid);
	CatalogTupleUpdate(classes, &live_row->t_self, live_row);
	CatalogTupleUpdate(classes, &staged_row->t_self, staged_row);
	table_close(classes, RowExclusiveLock);

	attach_toast_table(live->reltoastrelid, live_oid);
	attach_toast_table(staged->reltoastrelid, staged_oid);
	CommandCounterIncrement();
}

static void
move_statistics(Oid live, Oid staged)
{
	Relation statistics = table_open(StatisticRelationId, RowExclusiveLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	RemoveStatistics(live, 0);
	ScanKeyInit(&key, Anum_pg_statistic_starelid, BTEqualStrategyNumber, F_OIDEQ,
	            ObjectIdGetDatum(staged));
	scan = systable_beginscan(statistics, StatisticRelidAttnumInhIndexId, true, NULL, 1, &key);
	while (HeapTupleIsValid(row = systable_getnext(scan)))
	{
		HeapTuple moved = heap_copytuple(row);

		((Form_pg_statistic) GETSTRUCT(moved))->starelid = live;
		CatalogTupleUpdate(statistics, &moved->t_self, moved);
	}
	systable_endscan(scan);
	table_close(statistics, RowExclusiveLock);
}

static void
rename_toast_table(Oid table, const char *prefix)
{
	Oid toast = relation_class(table)->reltoastrelid;

	if (!OidIsValid(toast))
		return;
	RenameRelationInternal(toast, psprintf("%s_%u", prefix, table), true, false);
	RenameRelationInternal(toast_get_valid_index(toast, AccessExclusiveLock),
	                       psprintf("%s_%u_index", prefix, table), true, true);
	CommandCounterIncrement();
	ResetRelRewrite(toast);
	CommandCounterIncrement();
}

static void
require_unused(Oid live)
{
	Relation table = table_open(live, NoLock);

	CheckTableNotInUse(table, "rebuild");
	table_close(table, NoLock);
}

/* A TOAST table is named after its table, and a later rewrite would find a stale name taken. */
static void
exchange_tables(Oid live, Oid staged)
{
	require_unused(live);
	exchange_storage(live, staged);
	stage_drop(staged);
	rename_toast_table(live, "pg_toast");
}

static List *
indexes_of(Oid relation)
{
	Relation table = table_open(relation, NoLock);
	List *indexes = RelationGetIndexList(table);

	table_close(table, NoLock);
	return indexes;
}

/* The index's definition, less its own name and its table's. */
static Value
index_signature(Oid index, Oid table)
{
	const char *definition = pg_get_indexdef_string(index);
	const char *target = psprintf(" ON %s USING ", qualified_name(table));
	const char *found = strstr(definition, target);
	bool is_unique = strncmp(definition, "CREATE UNIQUE", strlen("CREATE UNIQUE")) == 0;

	return value_string(found ? psprintf("%d %s", is_unique, found + strlen(target)) : definition);
}

/* Returns the live indexes that have no twin. */
static List *
exchange_indexes(Oid live, Oid staged)
{
	Value twins = value_dict();
	List *unmatched = NIL;
	ListCell *cell;

	foreach(cell, indexes_of(staged))
		dict_put(twins, index_signature(lfirst_oid(cell), staged), value_int(lfirst_oid(cell)));

	foreach(cell, indexes_of(live))
	{
		Oid index = lfirst_oid(cell);
		Value signature = index_signature(index, live);
		const DictEntry *twin = dict_find(twins, signature);

		if (twin == NULL)
		{
			unmatched = lappend_oid(unmatched, index);
			continue;
		}
		move_statistics(index, (Oid) twin->value.integer);
		exchange_storage(index, (Oid) twin->value.integer);
		dict_remove(twins, signature);
	}
	return unmatched;
}

void
swap_publish(Oid live, Oid staged)
{
	List *unmatched = exchange_indexes(live, staged);
	ListCell *cell;

	move_statistics(live, staged);
	exchange_tables(live, staged);
	foreach(cell, unmatched)
		run_sql("REINDEX INDEX %s", qualified_name(lfirst_oid(cell)));
}

void
swap_empty(Oid live)
{
	Form_pg_class table = (Form_pg_class) GETSTRUCT(relation_class_row(live));

	exchange_tables(live, make_new_heap(live, table->reltablespace, table->relam,
	                                    table->relpersistence, NoLock));
}

void
swap_keep(Oid live, Oid kept)
{
	require_unused(live);
	exchange_storage(live, kept);
	rename_toast_table(live, "pg_toast_emptied");
	rename_toast_table(kept, "pg_toast");
	rename_toast_table(live, "pg_toast");
}
