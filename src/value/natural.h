/*
 * natural.h
 *		Immutable whole numbers of any size, from zero up.
 */
#ifndef XFORM_NATURAL_H
#define XFORM_NATURAL_H

#include "common/runtime.h"

/* Room for any value of the server's numeric type. */
#define NATURAL_MAX_DIGITS 150000

typedef struct Natural Natural;

extern const Natural *natural_from_uint64(uint64 number);
extern const Natural *natural_from_digits(const char *digits, int count);
extern bool natural_to_uint64(const Natural *natural, uint64 *number);

/* Bases are from 2 to 36; the letters are small. */
extern char *natural_to_digits(const Natural *natural, int base);

extern bool natural_is_zero(const Natural *natural);
extern bool natural_is_odd(const Natural *natural);
extern int natural_digit_count(const Natural *natural); /* 1 for zero */
extern int natural_compare(const Natural *a, const Natural *b);

extern const Natural *natural_add(const Natural *a, const Natural *b);
extern const Natural *natural_subtract(const Natural *larger, const Natural *smaller);
extern const Natural *natural_multiply(const Natural *a, const Natural *b);
extern const Natural *natural_power(const Natural *base, uint64 exponent);
extern const Natural *natural_append_zeros(const Natural *natural, int64 zeros);

/* The divisor must not be zero. */
extern const Natural *natural_divide(const Natural *dividend, const Natural *divisor,
                                     const Natural **remainder);

#endif
