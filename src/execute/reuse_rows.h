/*
 * reuse_rows.h
 *		Fingerprints of tables' rows, which need no trigger and cost at most as much as count(*).
 */
#ifndef XFORM_REUSE_ROWS_H
#define XFORM_REUSE_ROWS_H

#include "executor/tuptable.h"
#include "nodes/pg_list.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"
#include "value/value.h"

typedef struct RowsFingerprint
{
	Oid table;
	const char *text;
	bool has_own_rows; /* written by this transaction */
} RowsFingerprint;

/* One snapshot, and the fingerprints taken under it so far.  Starts with only the first set. */
typedef struct Moment
{
	Snapshot snapshot;
	List *fingerprints;
} Moment;

/* The table must be a heap, locked since before the snapshot was taken. */
extern const RowsFingerprint *moment_fingerprint(Moment *moment, Oid table);

/* How many pages its fingerprint would read; a rough count is quicker, and may be too high. */
extern BlockNumber fingerprint_page_count(Oid table, bool is_rough);

/* Spares the next fingerprint the reading of a table that was empty and has been filled frozen. */
typedef struct WrittenRows
{
	List *stretches; /* starts empty */
} WrittenRows;

extern void written_rows_add(WrittenRows *written, TupleTableSlot **rows, int row_count);

/* Call it with NULL if the table was not empty: frozen rows join a page without breaking its seal.
 */
extern void written_rows_remember(const WrittenRows *written, Relation table);

#endif
