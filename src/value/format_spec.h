/*
 * format_spec.h
 *		How to write one value, in either of Python's format languages.
 */
#ifndef XFORM_FORMAT_SPEC_H
#define XFORM_FORMAT_SPEC_H

#include "value/value.h"

#define NO_PRECISION (-1)

/* Characters are as in str.format(), and zero when not given. */
typedef struct FormatSpec
{
	const char *fill;
	char align;
	char sign;
	bool unsigned_zero;
	bool alternate;
	int width;
	char grouping;
	int precision; /* for an integer, the fewest digits */
	char type;
} FormatSpec;

/* Reads a width or a precision; no digits give zero. */
extern int format_read_size(const char **cursor);

extern void format_string(StringInfo out, Value string, FormatSpec spec);
extern void format_number(StringInfo out, Value number, FormatSpec spec);

/* The conversions 's', 'r' and 'a': str(), repr() and ascii(). */
extern Value format_convert(Value value, char conversion);

#endif
