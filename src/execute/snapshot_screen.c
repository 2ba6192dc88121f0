/*
 * snapshot_screen.c
 *		Checking all of a snapshot's rows as they stream past, and keeping only some.
 *
 * To find a repeated key in SQL takes a second reading of the source, or a sort of its rows.  Here
 * only a 64-bit fingerprint of each key is sorted.  Equal keys have equal fingerprints, so the
 * exact test is needed only when two fingerprints meet.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/memutils.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "execute/snapshot_screen.h"

/* 2^64 over the golden ratio: no two short lists of small integers give the same sum. */
#define FINGERPRINT_MULTIPLIER UINT64CONST(0x9E3779B97F4A7C15)
#define FINGERPRINT_OF_NULL UINT64CONST(0x8000000000000001)

static const char *const findings_sql =
    "SELECT pg_catalog.count(*) FILTER (WHERE xform_is_undated),"
    "       pg_catalog.count(*) FILTER (WHERE xform_is_backdated)"
    "  FROM (%s) AS screened";

static const char *const wanted_sql = "SELECT %s FROM (%s) AS screened WHERE xform_is_wanted";

typedef enum Flag
{
	FLAG_WANTED,
	FLAG_UNDATED,
	FLAG_BACKDATED,
	FLAG_COUNT
} Flag;

typedef struct Screen
{
	SqlText sql;
	Query *query;
	TupleDesc columns;
	int first_key;
	int first_flag;
	FmgrInfo **hashers; /* by part of the key; NULL for a type that has none */
	Findings *findings;

	RowWriter *writer;
	Tuplesortstate *fingerprints;
	MemoryContext row_memory;
} Screen;

/* An integer is its own: the hash of a bigint has only 32 bits, and sorted keys sort fastest. */
static uint64
fingerprint_part(Form_pg_attribute column, FmgrInfo *hasher, Datum value)
{
	if (column->atttypid == INT4OID)
		return (uint64) DatumGetInt32(value);
	if (column->atttypid == INT8OID)
		return (uint64) DatumGetInt64(value);
	if (hasher == NULL)
		return 0;
	return DatumGetUInt64(
	    FunctionCall2Coll(hasher, column->attcollation, value, UInt64GetDatum(0)));
}

static void
note_key(Screen *screen, const TupleTableSlot *row)
{
	MemoryContext memory = MemoryContextSwitchTo(screen->row_memory);
	uint64 fingerprint = 0;

	for (int i = screen->first_key; i < screen->first_flag; i++)
	{
		fingerprint *= FINGERPRINT_MULTIPLIER;
		fingerprint += row->tts_isnull[i] ? FINGERPRINT_OF_NULL
		                                  : fingerprint_part(TupleDescAttr(screen->columns, i),
		                                                     screen->hashers[i - screen->first_key],
		                                                     row->tts_values[i]);
	}
	tuplesort_putdatum(screen->fingerprints, UInt64GetDatum(fingerprint), false);
	MemoryContextSwitchTo(memory);
	MemoryContextReset(screen->row_memory);
}

static bool
has_flag(const Screen *screen, const TupleTableSlot *row, Flag flag)
{
	int column = screen->first_flag + (int) flag;

	return !row->tts_isnull[column] && DatumGetBool(row->tts_values[column]);
}

static bool
screen_row(void *arg, TupleTableSlot *row)
{
	Screen *screen = arg;

	note_key(screen, row);
	screen->findings->undated_count += has_flag(screen, row, FLAG_UNDATED);
	screen->findings->backdated_count += has_flag(screen, row, FLAG_BACKDATED);
	if (has_flag(screen, row, FLAG_WANTED))
		writer_put(screen->writer, row->tts_values, row->tts_isnull);
	return true;
}

static bool
has_repeats(Tuplesortstate *fingerprints)
{
	int64 previous = 0;
	Datum next;
	bool is_null;

	tuplesort_performsort(fingerprints);
	for (int64 count = 0; tuplesort_getdatum(fingerprints, true, false, &next, &is_null, NULL);
	     count++)
	{
		CHECK_FOR_INTERRUPTS();
		if (count > 0 && DatumGetInt64(next) == previous)
			return true;
		previous = DatumGetInt64(next);
	}
	return false;
}

static void
produce_screened_rows(void *arg, RowWriter *writer)
{
	Screen *screen = arg;

	screen->writer = writer;
	screen->row_memory =
	    AllocSetContextCreate(CurrentMemoryContext, "xform snapshot key", ALLOCSET_SMALL_SIZES);
	screen->fingerprints =
	    tuplesort_begin_datum(INT8OID, lookup_type_cache(INT8OID, TYPECACHE_LT_OPR)->lt_opr,
	                          InvalidOid, false, maintenance_work_mem, NULL, TUPLESORT_NONE);
	query_execute(&screen->sql, screen->query, query_receiver(screen_row, screen));
	screen->findings->keys_may_repeat = has_repeats(screen->fingerprints);
	tuplesort_end(screen->fingerprints);
	MemoryContextDelete(screen->row_memory);
}

static TupleDesc
leading_columns(TupleDesc columns, int count)
{
	TupleDesc leading = CreateTemplateTupleDesc(count);

	for (int i = 1; i <= count; i++)
		TupleDescCopyEntry(leading, (AttrNumber) i, columns, (AttrNumber) i);
	return leading;
}

RowSource
snapshot_screen(const SqlText *sql, int key_count, bool keeps_keys, Findings *findings)
{
	Screen *screen = palloc(sizeof(Screen));

	*screen = (Screen){.sql = *sql, .query = query_analyze(sql), .findings = findings};
	screen->columns = query_columns(screen->query);
	screen->first_flag = screen->columns->natts - FLAG_COUNT;
	screen->first_key = screen->first_flag - key_count;
	if (screen->first_key < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
		        errmsg("each part of a unique_key must give one column"));

	screen->hashers = palloc(sizeof(FmgrInfo *) * key_count);
	for (int i = 0; i < key_count; i++)
	{
		TypeCacheEntry *type =
		    lookup_type_cache(TupleDescAttr(screen->columns, screen->first_key + i)->atttypid,
		                      TYPECACHE_HASH_EXTENDED_PROC_FINFO);

		screen->hashers[i] =
		    OidIsValid(type->hash_extended_proc) ? &type->hash_extended_proc_finfo : NULL;
	}
	return (RowSource){.columns = leading_columns(screen->columns, keeps_keys ? screen->first_flag
	                                                                          : screen->first_key),
	                   .produce = produce_screened_rows,
	                   .arg = screen};
}

RowSource
snapshot_screen_in_sql(const SqlText *sql, Findings *findings)
{
	TupleDesc columns = query_columns(query_analyze(sql));
	SqlText counting = {psprintf(findings_sql, sql->text)};
	Value counts = list_items(query_fetch(&counting).rows)[0];

	findings->undated_count = list_items(counts)[0].integer;
	findings->backdated_count = list_items(counts)[1].integer;
	return rows_of_query(&(SqlText){
	    psprintf(wanted_sql, column_list(leading_columns(columns, columns->natts - FLAG_COUNT)),
	             sql->text)});
}
