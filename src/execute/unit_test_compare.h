/*
 * unit_test_compare.h
 *		Comparing a query's rows with those that a unit test expects.
 */
#ifndef XFORM_UNIT_TEST_COMPARE_H
#define XFORM_UNIT_TEST_COMPARE_H

#include "execute/unit_test_fixture.h"

/*
 * Runs the model's query, and compares it with the fixture in the columns that the fixture names.
 * Returns NULL if the same rows occur as often in both, or else a table of the differences.
 */
extern char *compare_with_fixture(const SqlText *sql, const Fixture *expected, const char *model);

#endif
