/*
 * decimal.h
 *		Python's Decimal, in its default context: 28 digits, rounding half to even.
 */
#ifndef XFORM_DECIMAL_H
#define XFORM_DECIMAL_H

#include "value/object.h"

extern const ObjectClass decimal_class;

/* Decimal(text), which keeps every digit; undefined if the text is not a number. */
extern Value value_decimal(const char *text);

/* Rounds to a power of ten.  The mode is a name, such as "ROUND_HALF_UP", or absent. */
extern Value decimal_quantize(Value decimal, int64 exponent, Value rounding);

#endif
