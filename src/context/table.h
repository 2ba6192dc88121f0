/*
 * table.h
 *		The rows of a query as templates read them, after the tables of the agate library.
 */
#ifndef XFORM_TABLE_H
#define XFORM_TABLE_H

#include "base/query.h"

extern Value table_from_query(const QueryResult *result);

/* Names, types and rows, in which repeated names have been told apart.  Raises if not a table. */
extern const QueryResult *table_contents(Value table);

#endif
