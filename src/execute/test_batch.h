/*
 * test_batch.h
 *		Running data tests together, so that those that need no query get none.
 */
#ifndef XFORM_TEST_BATCH_H
#define XFORM_TEST_BATCH_H

#include "execute/data_test.h"

/*
 * Sets the result of each DataTest in the list, afresh if it has been run before.  An error is
 * that test's result alone.  The tests run under the redirects, and note the relations they read.
 */
extern void test_batch_run_gates(const List *tests, const List *redirects);

/* Runs a test that gates nothing, and stores its failures.  Raises if it cannot be run. */
extern void test_batch_run_alone(const NodeTask *task, NodeResult *result);

#endif
