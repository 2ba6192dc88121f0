/*
 * table_text.h
 *		The rows of a query as text: a grid, CSV or JSON.
 */
#ifndef XFORM_TABLE_TEXT_H
#define XFORM_TABLE_TEXT_H

#include "base/query.h"

/* What goes beyond these is shown as dots. */
typedef struct TableLimits
{
	int rows;
	int columns;
	int width; /* of a cell, in characters */
} TableLimits;

/* A grid in Markdown's form, each line ending in a newline. */
extern void table_draw(StringInfo out, const QueryResult *table, TableLimits limits);

extern const char *table_to_csv(const QueryResult *table);
extern const char *table_to_json(const QueryResult *table);

#endif
