/*
 * test_batch.h
 *		Running data tests together, so that those that need no query get none.
 */
#ifndef XFORM_TEST_BATCH_H
#define XFORM_TEST_BATCH_H

#include "execute/data_test.h"
#include "execute/stage.h"

typedef struct TestBatch TestBatch;

/* Takes a list of DataTest.  They run under the redirects, and note the relations they read. */
extern TestBatch *test_batch_of_gates(const List *tests, const List *redirects);

/* Lets the tests that can do so look at the rows of an empty table as they are written. */
extern RowWatcher test_batch_watch(TestBatch *batch, Oid table);

/* Sets each test's result, afresh if it has been run before.  An error is that test's alone. */
extern void test_batch_run(TestBatch *batch);

/*
 * Runs the tests of these NodeResults, which gate nothing, and stores their failures.  If there is
 * only one, raises if it cannot be run.
 */
extern void test_batch_run_ungated(const NodeTask *task, const List *results);

#endif
