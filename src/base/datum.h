/*
 * datum.h
 *		Values to and from the columns of xform's own tables and functions.
 *
 * NULL is none, jsonb is its content, text[] is a list, and timestamptz is microseconds, as
 * an interval may be too.  A type with no other form is its text.
 */
#ifndef XFORM_DATUM_H
#define XFORM_DATUM_H

#include "access/htup.h"
#include "access/tupdesc.h"
#include "value/value.h"

/* The value must not be absent. */
extern Datum datum_from_value(Value value, Oid type);
extern Value datum_to_value(Datum datum, Oid type);

/* A row is a dict by column name. */
extern HeapTuple datum_row_from_value(Value row, TupleDesc columns);
extern Value datum_row_to_value(HeapTuple row, TupleDesc columns);

#endif
