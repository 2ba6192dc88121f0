/*
 * format.h
 *		Python's two languages for formatting values.
 */
#ifndef XFORM_FORMAT_H
#define XFORM_FORMAT_H

#include "value/value.h"

/* format % arguments, where the arguments are a tuple, a mapping or one value. */
extern Value format_percent(Value format, Value arguments);

/* Looks up the .name in a replacement field. */
typedef struct AttributeReader
{
	Value (*read)(void *reader, Value value, const char *name);
	void *reader;
} AttributeReader;

/* format.format(*positional, **keywords) */
extern Value format_braces(Value format, Value positional, Value keywords,
                           AttributeReader attributes);

/* format(value, spec) */
extern void format_value(StringInfo out, Value value, const char *spec);

#endif
