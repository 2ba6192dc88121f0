/*
 * data_test.h
 *		Running a data test, and storing the rows that it finds.
 */
#ifndef XFORM_DATA_TEST_H
#define XFORM_DATA_TEST_H

#include "utils/tuplestore.h"

#include "execute/build.h"

/* Starts with only the first two set.  It outlives a rollback, and so do the failing rows. */
typedef struct DataTest
{
	const NodeTask *task;
	NodeResult *result;
	SqlText sql;           /* that gives the verdict */
	bool is_judged;        /* its result has a verdict */
	List *read;            /* OIDs of the relations that it read, if it is a gate */
	SqlText failing;       /* the test's query, with its limit */
	Tuplestorestate *rows; /* NULL unless they are to be stored */
	TupleDesc columns;
	bool stored_by_macro;
} DataTest;

extern bool data_test_stores_failures(const Invocation *invocation, const Resource *test);

/*
 * Compiles the test and resets its result.  One that a macro runs, or that keeps its rows, is also
 * run and judged.  Like the functions below, raises if the test cannot be run.
 */
extern void data_test_prepare(DataTest *test);

/* A verdict is a list: the count of failures, whether to warn, and whether to fail. */
extern Value data_test_verdict(const DataTest *test, Snapshot snapshot);
extern void data_test_judge(DataTest *test, Value verdict);

/* Whether the verdict depends only on how many rows the test finds; and what it is for none. */
extern bool data_test_only_counts(const DataTest *test);
extern Value data_test_verdict_on_no_rows(const DataTest *test, Snapshot snapshot);

/* After a rollback, a view would not show the rows that failed, so they go into a table. */
extern void data_test_store(DataTest *test, bool rolled_back);

/* Frees the rows, which may be in a file. */
extern void data_test_release(DataTest *test);

#endif
