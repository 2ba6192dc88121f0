/*
 * checker.h
 *		What the files of check/ share.
 */
#ifndef XFORM_CHECKER_H
#define XFORM_CHECKER_H

#include "check/check.h"
#include "execute/unit_test_columns.h"

typedef struct Checker
{
	const NodeTask *task;
	bool with_lineage;
	Inspection result;
	Bitmapset *unbuilt; /* nodes whose relations do not have the columns that they would have */
	Bitmapset *counted; /* nodes that have a test which counts their rows by some key */
	Value makers;       /* the node that has each relation, by relation_key() */
	Value reported;     /* a set, so that nothing is said twice */
	ColumnFinder *finder;
	StringInfoData run_hooks; /* the SQL of on-run-start */
	MemoryContext memory;
} Checker;

/* One piece of a node's SQL.  Only the first four are set to begin with. */
typedef struct Analysis
{
	Checker *checker;
	const Resource *node;
	Value referenced; /* the nodes that ref() and source() gave, by relation_key(); a CTE has no
	                     schema */
	SqlText sql;

	Query *query;   /* NULL if there are problems */
	List *problems; /* of Finding, not yet reported */
	List *tables;   /* of RangeVar: the relations that it names, with their schemas */
} Analysis;

/* findings.c */
extern Finding *finding_create(Severity severity, const Resource *node, Place place,
                               const char *message, const char *hint);
extern Finding *finding_of_error(const Resource *node, const ErrorData *error);

/* Moves the finding to a byte of the analysed SQL. */
extern Finding *finding_locate(Finding *finding, const Analysis *analysis, int offset);

/* These keep a copy, if the node is selected. */
extern void checker_report(Checker *checker, const Finding *finding);
extern void checker_warn(Checker *checker, const char *event, Finding *finding);

/* analysis.c */
extern Value relation_key(const char *schema, const char *name);

/* The node that the SQL means by this relation, or NULL. */
extern const Resource *analysis_find_node(const Analysis *analysis, const char *schema,
                                          const char *name);

/* The columns that the relation would have, if it does not have them now; else NULL. */
extern TupleDesc checker_expected_columns(const Checker *checker, const char *schema,
                                          const char *name);

/* Sets the query, or the problems.  Does not raise. */
extern void analysis_run(Analysis *analysis);

/* dialect.c: how PostgreSQL says what another warehouse says so; or NULL. */
extern const char *dialect_function_hint(const char *name);
extern const char *dialect_syntax_hint(const char *sql, int offset);

/* columns.c: checks the columns that the node's code gives, and notes those it would have. */
extern void columns_settle(Checker *checker, const Resource *node, TupleDesc selected);

/* Notes those that it has, or declares. */
extern void columns_assume(Checker *checker, const Resource *node);
extern void columns_check_described(Checker *checker, const Resource *node);

/* traps.c */
extern void traps_note_test(const Analysis *analysis);

/* Once the tests have been noted. */
extern void traps_check_node(Checker *checker, const Resource *node);
extern void traps_check_names(const Analysis *analysis);
extern void traps_check_increment(const Analysis *analysis);

/* lineage.c */
extern void lineage_record(const Analysis *analysis);

/* The node whose relation, stand-in or CTE this is; or NULL. */
extern const Resource *lineage_node_of(const Analysis *analysis, const RangeTblEntry *entry);

#endif
