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
	SqlText failing;       /* the test's query, with its limit */
	Tuplestorestate *rows; /* NULL unless they are to be stored */
	TupleDesc columns;
	bool stored_by_macro;
} DataTest;

extern bool data_test_stores_failures(const Invocation *invocation, const Resource *test);

/* Sets the result, afresh if the test has been run before.  Raises if it cannot be run. */
extern void data_test_run(DataTest *test);

/* After a rollback, a view would not show the rows that failed, so they go into a table. */
extern void data_test_store(DataTest *test, bool rolled_back);

/* Frees the rows, which may be in a file. */
extern void data_test_release(DataTest *test);

/* All three, for a test that gates nothing. */
extern void data_test_execute(const NodeTask *task, NodeResult *result);

#endif
