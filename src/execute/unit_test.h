/*
 * unit_test.h
 *		Running a model's SQL on fixed inputs, and comparing its rows with those expected.
 */
#ifndef XFORM_UNIT_TEST_H
#define XFORM_UNIT_TEST_H

#include "execute/execute.h"

/* Passes, or fails with the differing rows as the message.  Raises if the test cannot be run. */
extern void unit_test_run(const NodeTask *task, NodeResult *result);

#endif
