/*
 * column_type.h
 *		The type that holds the values of two others.
 */
#ifndef XFORM_COLUMN_TYPE_H
#define XFORM_COLUMN_TYPE_H

#include "catalog/pg_attribute.h"

typedef struct ColumnType
{
	Oid oid;
	int32 typmod;
} ColumnType;

static inline ColumnType
column_type_of(const FormData_pg_attribute *column)
{
	return (ColumnType){column->atttypid, column->atttypmod};
}

extern bool column_type_equals(ColumnType a, ColumnType b);

/*
 * The type of a stored column, if that can take any value of the incoming type unchanged; else the
 * narrowest that can take both; else one whose OID is invalid.
 */
extern ColumnType column_type_widen(ColumnType stored, ColumnType incoming);

/* An expression that gives the named column's value in a type from column_type_widen(). */
extern char *column_type_conversion(const char *column, ColumnType from, ColumnType to);

#endif
