/*
 * stage.h
 *		Writing rows into new storage at the speed of COPY.
 */
#ifndef XFORM_STAGE_H
#define XFORM_STAGE_H

#include "access/tupdesc.h"
#include "execute/build.h"

typedef struct RowWriter RowWriter;

/* Takes one row, in the order of the source's columns.  The values are copied. */
extern void writer_put(RowWriter *writer, const Datum *values, const bool *nulls);

/* Sees each row that is written, in the table's layout.  Zeroed if there is none. */
typedef struct RowWatcher
{
	void (*see)(void *arg, const Datum *values, const bool *nulls);
	void *arg;
} RowWatcher;

/* Sees each row as the source gives it, and may name another table for it.  Zeroed if none does. */
typedef struct RowDiverter
{
	Oid (*choose)(void *arg, const Datum *values, const bool *nulls);
	void *arg;
} RowDiverter;

typedef struct RowSource
{
	TupleDesc columns;
	void (*produce)(void *arg, RowWriter *writer); /* calls writer_put() for each row */
	void *arg;
	SqlText *sql; /* if they are the rows of a query */
	Oid staged;   /* a table that an atomic run has staged them in, which may be taken */
	RowWatcher watcher;
	RowDiverter diverter;
} RowSource;

/* Analyses the SQL, which must be one query, and runs it when its rows are wanted. */
extern RowSource rows_of_query(const SqlText *sql);
extern RowSource rows_of_analyzed(const SqlText *sql, Query *query);

/* For stage_fill() only: the columns include dropped ones, and no policy hides a row. */
extern RowSource rows_of_table(Oid table);

typedef struct StagedTable
{
	Oid relation;
	const char *schema;
	const char *name;
	int64 row_count;
} StagedTable;

/*
 * An unlogged, analysed table of the rows, in the node's schema.  No other session ever sees it:
 * it is dropped before the next commit.  It has the columns of the contract, if there is one.
 */
extern StagedTable stage_local(Build *build, const RowSource *source);

/* The same, unless Citus manages the node's table: then see distribution_stage_beside(). */
extern StagedTable stage_scratch_by(Build *build, const RowSource *source, const char *column);

static inline StagedTable
stage_scratch(Build *build, const RowSource *source)
{
	return stage_scratch_by(build, source, NULL);
}

/*
 * Makes the node's relation a table of these rows, whatever it was before, if anything: stage,
 * index, test, publish.  It enforces the contract, and sets the result's row count and message.
 */
extern void table_build(Build *build, const RowSource *source);

/* Creates a table, with no rows, as CREATE TABLE would: under this name, or the node's. */
extern Oid stage_create_by_sql(RangeVar *name, TupleDesc columns, PartitionSpec *partitioning);
extern void stage_create_table(Build *build, TupleDesc columns);

/*
 * Writes the rows, frozen, to tables made in this subtransaction; columns are matched by name.  The
 * relation may be InvalidOid if every row is diverted.  Returns the count of all rows.
 */
extern int64 stage_fill(Oid relation, const RowSource *source);

/* A table that logical decoding ignores, stored like the relation that it may replace. */
extern Oid stage_create_twin(const Build *build, Oid relation, TupleDesc layout, char persistence);

/* A plain table with no grants, whatever the default privileges, and no check of any. */
extern Oid stage_create_private(Oid namespace, const char *name, TupleDesc layout, Oid owner);

/* Runs a CREATE INDEX or ALTER TABLE on the staged table, in place of the one it names. */
extern void stage_apply(Oid staged, const SqlText *sql);

/* The relpersistence that the config asks for. */
extern char stage_persistence(const Build *build);

/* Drops a staged relation of any kind. */
extern void stage_drop(Oid relation);

/* A name for a staged object that nothing else has. */
extern char *stage_name(const char *real_name);

/* The message, with the real names in place of those. */
extern char *stage_restore_names(const char *message);

#endif
