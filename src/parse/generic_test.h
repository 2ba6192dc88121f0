/*
 * generic_test.h
 *		An item of "data_tests", on its way to becoming a node.
 */
#ifndef XFORM_GENERIC_TEST_H
#define XFORM_GENERIC_TEST_H

#include "parse/properties.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct GenericTest
{
	const TestTarget *target;
	Loader *loader;
	Value model_argument; /* these two are the same for all the target's tests */
	Value file_key_name;

	const char *column_name; /* or NULL */
	Value tags;

	Place place;
	const char *written_name; /* "dbt_utils.equality" */
	const char *namespace;    /* or NULL */
	const char *macro;        /* less "test_" */
	const char *name;         /* NULL unless it is given */
	Entry description;
	Value kwargs;
	Value config;
} GenericTest;

typedef struct TestNames
{
	const char *name;
	const char *short_name; /* the same string, unless that is too long to name a table */
	const char *unique_id;
} TestNames;

extern TestNames generic_test_names(const GenericTest *test, Value metadata);

#endif
