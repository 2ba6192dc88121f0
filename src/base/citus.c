/*
 * citus.c
 *		What must be known of Citus, wherever it is installed.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_namespace.h"
#include "optimizer/optimizer.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "base/citus.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/transaction.h"

#define REFERENCE_REPLICATION_MODEL 't'

/* They name things that the other nodes may lack, and Citus has applied them already. */
static const char *const local_settings[] = {"default_table_access_method", "default_tablespace",
                                             "search_path"};

/* The (sub)transaction that has been prepared.  Citus forgets its settings when that ends. */
static SubTransactionId prepared_in = InvalidSubTransactionId;

static Oid
citus_catalog(const char *name)
{
	return get_relname_relid(name, PG_CATALOG_NAMESPACE);
}

bool
citus_is_installed(void)
{
	return OidIsValid(citus_catalog("pg_dist_partition"));
}

static Datum
field_of(Relation catalog, HeapTuple row, const char *name, bool *is_null)
{
	return heap_getattr(row, get_attnum(RelationGetRelid(catalog), name), RelationGetDescr(catalog),
	                    is_null);
}

static Distribution
read_distribution(Relation catalog, HeapTuple row, Oid relation)
{
	bool is_null;
	Datum key = field_of(catalog, row, "partkey", &is_null);
	const Var *column;

	if (is_null)
		return (Distribution){DatumGetChar(field_of(catalog, row, "repmodel", &is_null)) ==
		                              REFERENCE_REPLICATION_MODEL
		                          ? SPREAD_EVERYWHERE
		                          : SPREAD_ELSEWHERE};
	column = stringToNode(TextDatumGetCString(key));
	return (Distribution){SPREAD_BY_COLUMN, get_attname(relation, column->varattno, false)};
}

Distribution
citus_distribution(Oid relation)
{
	Distribution found = {SPREAD_NONE};
	Relation catalog;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	if (!OidIsValid(relation) || !citus_is_installed())
		return found;
	catalog = table_open(citus_catalog("pg_dist_partition"), AccessShareLock);
	ScanKeyInit(&key, get_attnum(RelationGetRelid(catalog), "logicalrelid"), BTEqualStrategyNumber,
	            F_OIDEQ, ObjectIdGetDatum(relation));
	scan = systable_beginscan(catalog, citus_catalog("pg_dist_partition_logical_relid_index"), true,
	                          NULL, 1, &key);
	if (HeapTupleIsValid(row = systable_getnext(scan)))
		found = read_distribution(catalog, row, relation);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

List *
citus_tables_read(const Query *query)
{
	List *relations;
	List *other_objects;
	bool has_row_security;
	ListCell *cell;

	if (!citus_is_installed())
		return NIL;
	extract_query_dependencies((Node *) pg_rewrite_query(copyObject(unconstify(Query *, query))),
	                           &relations, &other_objects, &has_row_security);
	foreach(cell, relations)
	{
		if (!citus_manages(lfirst_oid(cell)))
			relations = foreach_delete_current(relations, cell);
	}
	return relations;
}

static void
set_for_transaction(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
}

void
citus_expect_view_changes(void)
{
	if (citus_is_installed())
		set_for_transaction("citus.multi_shard_modify_mode", "sequential");
}

static bool
is_local_setting(const char *name)
{
	for (size_t i = 0; i < lengthof(local_settings); i++)
	{
		if (strcmp(name, local_settings[i]) == 0)
			return true;
	}
	return false;
}

/* The other nodes evaluate the project's SQL too, and would do so in their own time zone. */
static void
pass_settings_on(void)
{
	set_for_transaction("citus.propagate_set_commands", "local");
	for (const char *const *name = settings_that_change_results; *name; name++)
	{
		SqlText sql;

		if (is_local_setting(*name))
			continue;
		sql = (SqlText){.text = psprintf("SET LOCAL %s = %s", *name,
		                                 quote_literal_cstr(GetConfigOption(*name, false, false)))};
		query_run_parsed(&sql, query_parse(&sql));
	}
}

static void
forget_preparation(void *unused)
{
	prepared_in = InvalidSubTransactionId;
}

void
citus_prepare_transaction(void)
{
	MemoryContextCallback *at_end;

	if (!citus_is_installed() || SubTransactionIsActive(prepared_in))
		return;
	prepared_in = GetCurrentSubTransactionId();
	at_end = MemoryContextAlloc(TopTransactionContext, sizeof(MemoryContextCallback));
	*at_end = (MemoryContextCallback){.func = forget_preparation};
	MemoryContextRegisterResetCallback(TopTransactionContext, at_end);

	pass_settings_on();

	/* The other nodes commit once this one has, so it must not forget that in a crash. */
	if (transaction_is_in_worker())
		set_for_transaction("synchronous_commit", "on");
	else
		citus_expect_view_changes();
}
