/*
 * column.h
 *		dbt's Column: a column's name and type, as templates hold them.
 */
#ifndef XFORM_COLUMN_H
#define XFORM_COLUMN_H

#include "value/object.h"

/* A column of this type, described as information_schema would.  The name is not copied. */
extern Value column_of_type(const char *name, Oid type, int32 typmod);

/* A list of the relation's columns, in order; empty for InvalidOid.  Takes no lock. */
extern Value columns_of_relation(Oid relid);

/* These raise unless the value is a column. */
extern const char *column_name(Value column);
extern const char *column_data_type(Value column); /* as dbt would write it in DDL */

/* The type to write for a label such as "string". */
extern const char *column_translate_type(const char *label);

/* A column that knows only the name of its type. */
extern Value column_create(const char *name, const char *type);

/* api.Column */
extern Value column_class_value(void);

#endif
