/*
 * reuse_rows.c
 *		Fingerprints of tables' rows.
 *
 * A row version never changes, and within one file it is identified by its place and the
 * transaction that wrote it.  Freezing keeps the raw xmin, so VACUUM leaves a fingerprint alone.
 * The exception is a transaction that truncates in place, and so can write to one place twice.
 *
 * A fingerprint is a sum over rows.  The part of it that lies under a seal is cached by the seal's
 * name, so only the pages that have changed lately need reading.
 */
#include "postgres.h"

#include "base/compat.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"

#include "catalog/tally.h"
#include "execute/mix.h"
#include "execute/reuse_rows.h"
#include "execute/reuse_seal.h"

/* Fewer pages are quicker to read than to skip. */
#define LEAST_SKIP 32

typedef struct Tally
{
	uint64 count;
	uint64 sums[2];
} Tally;

typedef struct WrittenStretch
{
	Tally tally;
	BlockNumber page_count;
} WrittenStretch;

typedef struct Count
{
	Relation table;
	Snapshot snapshot;
	Tally total;
	bool has_own_rows;
	Value cached;  /* tallies by the names of their seals */
	Value current; /* the same, for the seals that the table has now */
} Count;

static inline void
tally_row(Tally *tally, const ItemPointerData *place, TransactionId writer)
{
	uint64 hash = mix_bits(mix_bits((uint64) ItemPointerGetBlockNumberNoCheck(place) << 16 |
	                                ItemPointerGetOffsetNumberNoCheck(place)) +
	                       writer);

	tally->count++;
	tally->sums[0] += hash;
	tally->sums[1] += hash * (hash >> 32 | 1);
}

static Value
tally_to_value(const Tally *tally)
{
	Value parts[] = {value_int((int64) tally->count), value_int((int64) tally->sums[0]),
	                 value_int((int64) tally->sums[1])};

	return value_tuple(lengthof(parts), parts);
}

static void
tally_add(Tally *tally, Value other)
{
	tally->count += list_items(other)[0].integer;
	tally->sums[0] += list_items(other)[1].integer;
	tally->sums[1] += list_items(other)[2].integer;
}

/* The rows that the seal covers, if there is one, go into a tally of their own. */
static void
count_pages(Count *count, BlockNumber first, BlockNumber end, const Seal *seal, Tally *sealed)
{
	TransactionId last_writer = InvalidTransactionId;
	TableScanDesc scan = table_beginscan_strat(count->table, count->snapshot, 0, NULL, true, false);
	HeapTuple row;

	heap_setscanlimits(scan, first, end - first);
	while ((row = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		TransactionId writer = HeapTupleHeaderGetRawXmin(row->t_data);
		bool is_sealed = seal && seal_covers(seal, ItemPointerGetBlockNumberNoCheck(&row->t_self));

		if (writer != last_writer)
			count->has_own_rows |= TransactionIdIsCurrentTransactionId(writer);
		last_writer = writer;
		tally_row(is_sealed ? sealed : &count->total, &row->t_self, writer);
	}
	table_endscan(scan);
}

static void
count_unsealed_pages(Count *count, BlockNumber first, BlockNumber end, const Seal *seal)
{
	for (; first < end; first++)
	{
		BlockNumber last = first;

		if (seal_covers(seal, first))
			continue;
		for (BlockNumber page = first; page < end && page - last < LEAST_SKIP; page++)
			last = seal_covers(seal, page) ? last : page;
		count_pages(count, first, last + 1, seal, &(Tally){0});
		first = last;
	}
}

/* A change after the seal was read is a change after the snapshot, which the scan does not see. */
static void
count_stretch(Count *count, BlockNumber first, BlockNumber end)
{
	Relation table = count->table;
	Tally sealed = {0};
	Value known;
	Seal seal;

	seal_read(table, first / STRETCH_PAGES, &seal);
	known = seal.name ? dict_get(count->cached, seal.name) : UNDEFINED;
	if (value_is_absent(known))
		count_pages(count, first, end, &seal, &sealed);
	else
		count_unsealed_pages(count, first, end, &seal);
	if (seal.name == NULL)
		return;

	/* Only in storage that is new can this transaction's own rows be visible to all. */
	count->has_own_rows |= table->rd_createSubid != InvalidSubTransactionId ||
	                       table->rd_firstRelfilelocatorSubid != InvalidSubTransactionId;
	if (value_is_absent(known))
		known = tally_to_value(&sealed);
	tally_add(&count->total, known);
	dict_set(count->current, seal.name, known);
}

static void
count_by_seals(Count *count, BlockNumber page_count)
{
	count->cached = tallies_load(count->table);
	count->current = value_dict();
	for (uint64 first = 0; first < page_count; first += STRETCH_PAGES)
		count_stretch(count, (BlockNumber) first, Min(first + STRETCH_PAGES, page_count));

	/* Storage that is new may yet be given frozen rows, which break no seal. */
	if (count->has_own_rows)
		return;
	dict_each(entry, count->current)
	{
		if (dict_find(count->cached, entry->key) == NULL)
		{
			tallies_save(count->table, count->current);
			return;
		}
	}
}

static RowsFingerprint *
take_fingerprint(Oid oid, Snapshot snapshot)
{
	Relation table = table_open(oid, NoLock);
	BlockNumber page_count = RelationGetNumberOfBlocks(table);
	Count count = {.table = table, .snapshot = snapshot};
	RowsFingerprint *fingerprint = palloc(sizeof(RowsFingerprint));

	/* The pages that are skipped count as read too. */
	PredicateLockRelation(table, snapshot);
	if (seals_are_worthwhile(table, page_count))
		count_by_seals(&count, page_count);
	else
		count_pages(&count, 0, page_count, NULL, NULL);

	*fingerprint = (RowsFingerprint){
	    .table = oid,
	    .text = psprintf("%u/%u/%llu/%llx/%llx", table->rd_rel->reltablespace,
	                     table->rd_rel->relfilenode, (unsigned long long) count.total.count,
	                     (unsigned long long) count.total.sums[0],
	                     (unsigned long long) count.total.sums[1]),
	    .has_own_rows = count.has_own_rows};
	table_close(table, NoLock);
	return fingerprint;
}

BlockNumber
fingerprint_page_count(Oid oid, bool is_rough)
{
	Relation table = table_open(oid, NoLock);
	BlockNumber page_count = RelationGetNumberOfBlocks(table);
	BlockNumber unread = page_count;

	if (!is_rough && seals_are_worthwhile(table, page_count))
	{
		Value cached = tallies_load(table);
		Seal seal;

		for (uint64 first = 0; first < page_count; first += STRETCH_PAGES)
		{
			seal_read(table, (BlockNumber) (first / STRETCH_PAGES), &seal);
			if (seal.name && !value_is_absent(dict_get(cached, seal.name)))
				unread -= Min(seal.page_count, unread);
		}
	}
	table_close(table, NoLock);
	return unread;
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

void
written_rows_add(WrittenRows *written, TupleTableSlot **rows, int row_count)
{
	TransactionId writer = GetCurrentTransactionId();

	for (int i = 0; i < row_count; i++)
	{
		const ItemPointerData *place = &rows[i]->tts_tid;
		int number = (int) (ItemPointerGetBlockNumberNoCheck(place) / STRETCH_PAGES);
		WrittenStretch *stretch;

		while (list_length(written->stretches) <= number)
			written->stretches = lappend(written->stretches, palloc0(sizeof(WrittenStretch)));
		stretch = list_nth(written->stretches, number);
		stretch->page_count += ItemPointerGetOffsetNumberNoCheck(place) == FirstOffsetNumber;
		tally_row(&stretch->tally, place, writer);
	}
}

void
written_rows_remember(const WrittenRows *written, Relation table)
{
	Value tallies = value_dict();
	ListCell *cell;

	if (!seals_are_worthwhile(table, RelationGetNumberOfBlocks(table)))
		return;
	foreach(cell, written ? written->stretches : NIL)
	{
		const WrittenStretch *stretch = lfirst(cell);
		Seal seal;

		seal_read(table, foreach_current_index(cell), &seal);
		if (seal.name && seal.page_count == stretch->page_count)
			dict_set(tallies, seal.name, tally_to_value(&stretch->tally));
	}
	tallies_save(table, tallies);
}
