/*
 * exact.h
 *		Any number as digits times a power of ten.
 *
 * This is what big integers and decimals are made of, and the common ground on which numbers of
 * different types are compared, rounded and formatted.  It is private to this folder.
 */
#ifndef XFORM_EXACT_H
#define XFORM_EXACT_H

#include "value/natural.h"
#include "value/object.h"

typedef enum ExactKind
{
	EXACT_FINITE,
	EXACT_INFINITE,
	EXACT_NAN
} ExactKind;

typedef struct Exact
{
	ExactKind kind;
	bool negative;
	int64 exponent;
	const Natural *coefficient;
} Exact;

/* An object of big_integer_class or decimal_class. */
typedef struct ExactObject
{
	Object object;
	Exact exact;
} ExactObject;

typedef enum Rounding
{
	ROUND_HALF_EVEN,
	ROUND_HALF_UP,
	ROUND_HALF_DOWN,
	ROUND_UP,
	ROUND_DOWN,
	ROUND_CEILING,
	ROUND_FLOOR
} Rounding;

static inline bool
integer_fits_double(int64 integer)
{
	return integer >= -(INT64CONST(1) << 53) && integer <= INT64CONST(1) << 53;
}

static inline bool
operator_divides(Operator op)
{
	return op == OPERATOR_DIVIDE || op == OPERATOR_FLOOR_DIVIDE || op == OPERATOR_MODULO;
}

static inline bool
exact_is_zero(Exact exact)
{
	return exact.kind == EXACT_FINITE && natural_is_zero(exact.coefficient);
}

/* The power of ten of the first digit. */
static inline int64
exact_magnitude(Exact exact)
{
	return exact.exponent + natural_digit_count(exact.coefficient) - 1;
}

extern Exact exact_from_int(int64 integer);
extern Exact exact_from_number(Value number);

/* The fewest digits that read back as this double. */
extern Exact exact_from_shortest(double real);

/* Reads the whole of a string as Python's float() and Decimal() do. */
extern bool exact_parse(Value string, Exact *exact);

extern double exact_to_double(Exact exact);
extern Value exact_to_integer(Exact exact, Rounding rounding);
extern Value exact_to_object(const ObjectClass *class, Exact exact);

/* Neither may be NaN. */
extern int exact_compare(Exact a, Exact b);

/* The rest are for finite numbers. */
extern Exact exact_negate(Exact exact);
extern Exact exact_add(Exact a, Exact b);
extern Exact exact_multiply(Exact a, Exact b);

/* To so many significant digits; an exact quotient has no needless zeros. */
extern Exact exact_divide(Exact a, Exact b, int precision);

/* The quotient is truncated, so the remainder has the sign of a. */
extern Exact exact_divide_whole(Exact a, Exact b, Exact *remainder);

/* Gives the number this exponent, by rounding or by adding zeros. */
extern Exact exact_rescale(Exact exact, int64 exponent, Rounding rounding);

/* Rounds half to even, to at most so many digits. */
extern Exact exact_round(Exact exact, int precision);

/* Drops zeros from the end while the exponent is below the limit. */
extern Exact exact_trim(Exact exact, int64 limit);

/* Arithmetic on bools and integers of any size.  A power's exponent must not be negative. */
extern Value integer_operate(Operator op, Value a, Value b);

#endif
