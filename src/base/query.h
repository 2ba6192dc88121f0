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
#include "utils/queryenvironment.h"
#include "utils/snapshot.h"
#include "value/value.h"

/* SQL, and where in the project's files each part of it came from.  The map may be empty. */
typedef struct SqlText
{
	const char *text;
	SourceMap map;
	QueryEnvironment *environment; /* rows that it may read by name, or NULL */
	Snapshot snapshot;             /* for query_execute() to run under, or NULL for a new one */
	double parallel_row_cost;      /* what the receiver loses on each row under a parallel plan */
} SqlText;

/* The SQL with text before and after it, for which errors cite the place. */
extern SqlText query_surround(const char *before, const SqlText *sql, const char *after,
                              Place place);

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

/* Hears of what a script is about to do.  Members may be NULL. */
typedef struct QueryWatcher
{
	bool (*before_commit)(void *arg);                   /* false puts the commit off */
	void (*before_removal)(void *arg, Oid relation);    /* a DROP or a RENAME */
	void (*before_alteration)(void *arg, Oid relation); /* what may attach something to it */
	bool (*allows)(void *arg, const Node *statement, bool is_fetched); /* false skips it */
	bool defers_commits;                                               /* all of them */
	bool lets_procedures_commit; /* as they may with no watcher */
	void *arg;
} QueryWatcher;

/* Runs work(arg) under this watcher alone. */
extern void query_watch(const QueryWatcher *watcher, void (*work)(void *), void *arg);

/* The one statement of the SQL, to be changed and then run, which gives its row count. */
extern RawStmt *query_parse(const SqlText *sql);
extern int64 query_run_parsed(const SqlText *sql, RawStmt *statement);

/* Parse analysis of SQL that must be exactly one query. */
extern Query *query_analyze(const SqlText *sql);
extern TupleDesc query_columns(const Query *query);

/* The planner's estimate for what query_analyze() returned, run by one process. */
extern double query_estimate_cost(const Query *query);

/* Runs what query_analyze() returned, in parallel if that pays, and returns the row count. */
extern uint64 query_execute(const SqlText *sql, Query *query, DestReceiver *receiver);

/* Calls visit() with each row, deformed, until it returns false.  Memory is the executor's. */
extern DestReceiver *query_receiver(bool (*visit)(void *arg, TupleTableSlot *row), void *arg);

/* Runs SQL that must be exactly one query, and fetches its rows. */
extern QueryResult query_fetch(const SqlText *sql);

#endif
