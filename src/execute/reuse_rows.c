/*
 * reuse_rows.c
 *		Fingerprints of tables' rows.
 *
 * A row version never changes, and within one file it is identified by its place and the
 * transaction that wrote it.  Freezing keeps the raw xmin, so VACUUM leaves a fingerprint alone.
 * The exception is a transaction that truncates in place, and so can write to one place twice.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "utils/rel.h"

#include "execute/mix.h"
#include "execute/reuse_rows.h"

static RowsFingerprint *
take_fingerprint(Oid oid, Snapshot snapshot)
{
	Relation table = table_open(oid, NoLock);
	TableScanDesc scan = table_beginscan(table, snapshot, 0, NULL);
	RowsFingerprint *fingerprint = palloc0(sizeof(RowsFingerprint));
	TransactionId last_writer = InvalidTransactionId;
	uint64 count = 0;
	uint64 sums[2] = {0}; /* sums, since a scan may start anywhere */
	HeapTuple row;

	while ((row = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		TransactionId writer = HeapTupleHeaderGetRawXmin(row->t_data);
		uint64 place = (uint64) ItemPointerGetBlockNumberNoCheck(&row->t_self) << 16 |
		               ItemPointerGetOffsetNumberNoCheck(&row->t_self);
		uint64 hash = mix_bits(mix_bits(place) + writer);

		if (writer != last_writer)
			fingerprint->has_own_rows |= TransactionIdIsCurrentTransactionId(writer);
		last_writer = writer;
		sums[0] += hash;
		sums[1] += hash * (hash >> 32 | 1);
		count++;
	}

	fingerprint->table = oid;
	fingerprint->text = psprintf("%u/%u/%llu/%llx/%llx", table->rd_rel->reltablespace,
	                             table->rd_rel->relfilenode, (unsigned long long) count,
	                             (unsigned long long) sums[0], (unsigned long long) sums[1]);
	table_endscan(scan);
	table_close(table, NoLock);
	return fingerprint;
}

const RowsFingerprint *
moment_fingerprint(Moment *moment, Oid table)
{
	ListCell *cell;

	foreach(cell, moment->fingerprints)
	{
		if (((const RowsFingerprint *) lfirst(cell))->table == table)
			return lfirst(cell);
	}
	moment->fingerprints = lappend(moment->fingerprints, take_fingerprint(table, moment->snapshot));
	return llast(moment->fingerprints);
}
