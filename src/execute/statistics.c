/*
 * statistics.c
 *		ANALYZE, with a sample that suits the table.
 *
 * The server's sample has 30,000 rows whatever the table.  For a small one that takes many times as
 * long as writing it, and the work for each row grows with the square of its columns.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "commands/vacuum.h"
#include "optimizer/plancat.h"
#include "storage/bufmgr.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/citus.h"
#include "base/transaction.h"
#include "execute/partition.h"
#include "execute/sql.h"
#include "execute/statistics.h"

/* A table gets the whole of default_statistics_target if it is this long, and no wider. */
#define FULL_SAMPLE_ROWS 300000.0
#define FULL_SAMPLE_COLUMNS 32.0

/* The least share of it that a table gets for being short, or one of many. */
#define LEAST_SHARE 0.1

/* Below this share of new rows, a table's statistics still serve. */
#define STALE_FRACTION 0.1

/* Going by its pages, since it may never have been analysed. */
static double
estimate_rows(Relation table)
{
	BlockNumber pages;
	double rows;
	double visible_share;

	estimate_rel_size(table, NULL, &pages, &rows, &visible_share);
	return rows;
}

/* Does not go on to its partitions. */
static void
analyze(Oid relid, double most_share)
{
	VacuumParams options = {.options = VACOPT_ANALYZE, .log_min_duration = -1};
	Relation table = relation_open(relid, AccessShareLock);
	double share = table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE
	                   ? most_share
	                   : Min(most_share, estimate_rows(table) / FULL_SAMPLE_ROWS);
	double target = default_statistics_target * Max(share, LEAST_SHARE) * FULL_SAMPLE_COLUMNS /
	                Max(RelationGetNumberOfAttributes(table), FULL_SAMPLE_COLUMNS);
	BufferAccessStrategy ring = GetAccessStrategy(BAS_VACUUM);
	int settings;

	relation_close(table, NoLock);
	settings = setting_override("default_statistics_target", psprintf("%.0f", Max(target, 1)));
	analyze_rel(relid, NULL, &options, NIL, true, ring);
	AtEOXact_GUC(true, settings);
	FreeAccessStrategy(ring);
	CommandCounterIncrement();
}

void
statistics_gather_parts(const List *tables)
{
	ListCell *cell;

	foreach(cell, tables)
		analyze(lfirst_oid(cell), 1.0 / list_length(tables));
}

void
statistics_gather(Oid table)
{
	if (citus_manages(table))
	{
		/* Citus cannot once it has used a shard on this server, as any write may have. */
		if (!TransactionIdIsValid(GetTopTransactionIdIfAny()) && transaction_can_commit())
			run_sql("ANALYZE %s", qualified_name(table));
		return;
	}
	if (get_rel_relkind(table) == RELKIND_PARTITIONED_TABLE)
		statistics_gather_parts(partition_leaves(table));
	analyze(table, 1);
}

void
statistics_gather_roughly(Oid table)
{
	analyze(table, LEAST_SHARE);
}

void
statistics_refresh(Oid relid, int64 new_rows)
{
	Relation table;
	double analyzed_rows;
	double present_rows;

	/* Only the workers know how large it is, and their autovacuum sees to it. */
	if (citus_manages(relid))
		return;
	table = relation_open(relid, AccessShareLock);
	analyzed_rows = table->rd_rel->reltuples;
	present_rows = estimate_rows(table);
	relation_close(table, NoLock);
	if ((double) new_rows > analyzed_rows * STALE_FRACTION || present_rows > 2 * analyzed_rows)
		analyze(relid, 1);
}
