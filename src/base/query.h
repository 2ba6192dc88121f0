/*
 * query.h
 *		Running a project's own SQL: hooks, statements and queries from templates.
 */
#ifndef XFORM_QUERY_H
#define XFORM_QUERY_H

#include "access/tupdesc.h"
#include "jinja/source_map.h"
#include "nodes/parsenodes.h"
#include "tcop/dest.h"
#include "value/value.h"

/* SQL, and where in the project's files each part of it came from.  The map may be empty. */
typedef struct SqlText
{
	const char *text;
	SourceMap map;
} SqlText;

/* The outcome of a script's last statement. */
typedef struct QueryResult
{
	const char *command; /* "SELECT", "CREATE TABLE" ... */
	int64 row_count;     /* -1 if the command has none */
	Value column_names;  /* lists, empty unless rows were fetched */
	Value column_types;  /* type OIDs */
	Value rows;          /* a list of tuples, with the values that dbt would see */
} QueryResult;

#define QUERY_FETCH_NONE 0
#define QUERY_FETCH_ALL (-1)

/*
 * Runs any number of statements as the current user, and fetches up to that many rows of the
 * last.  BEGIN does nothing and COMMIT is query_commit().
 */
extern QueryResult query_run(const SqlText *sql, int64 fetch);

/* The relation that this name means to query_run(), or InvalidOid.  Takes no lock. */
extern Oid query_find_relation(const char *schema, const char *name);

/* What COMMIT and adapter.commit() mean: transaction_commit_so_far(), once the watcher agrees. */
extern void query_commit(void);

/* Parse analysis of SQL that must be exactly one query, which writes nothing. */
extern Query *query_analyze(const SqlText *sql);
extern TupleDesc query_columns(const Query *query);

/* Runs what query_analyze() returned, in parallel if that pays, and returns the row count. */
extern uint64 query_execute(const SqlText *sql, Query *query, DestReceiver *receiver);

#endif
