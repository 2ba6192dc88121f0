/*
 * unit_test_columns.h
 *		The columns of a unit test's inputs, whether or not they have been built.
 */
#ifndef XFORM_UNIT_TEST_COLUMNS_H
#define XFORM_UNIT_TEST_COLUMNS_H

#include "access/tupdesc.h"
#include "execute/execute.h"

typedef struct ColumnFinder ColumnFinder;

/* If relations are not trusted, the code of a model or seed counts even though it has been built.
 */
extern ColumnFinder *column_finder_create(const NodeTask *task, bool trust_relations);

/* Those of the node's relation, or as it declares them; NULL if only its code can tell. */
extern TupleDesc column_finder_look_up(ColumnFinder *finder, const Resource *node);

/* The same, or else what the analyser makes of its code and its ancestors'.  Raises if nothing. */
extern TupleDesc column_finder_find(ColumnFinder *finder, const Resource *node);

/* The columns of a snapshot's table, from those of its query. */
extern TupleDesc column_finder_add_snapshot_columns(TupleDesc selected, Value config);

#endif
