/*
 * sequence.h
 *		The rows and columns of a table: sequences whose items may also be read by name.
 */
#ifndef XFORM_SEQUENCE_H
#define XFORM_SEQUENCE_H

#include "value/object.h"

/* They differ only in name. */
extern const ObjectClass sequence_class;
extern const ObjectClass table_row_class;
extern const ObjectClass table_column_class;

/* Positions is a dict of the items' names, and details one of attributes; either may be undefined.
 */
extern Value sequence_create(const ObjectClass *class, Value items, Value positions, Value details);

/* A tuple of a list's items; a tuple gives itself. */
extern Value sequence_to_tuple(Value sequence);

/* A column's data_type. */
extern Value sequence_data_type(Oid type);

#endif
