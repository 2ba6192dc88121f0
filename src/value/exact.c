/*
 * exact.c
 *		Conversion, arithmetic and rounding of exact numbers.
 */
#include "common/runtime.h"

#include <float.h>
#include <math.h>

#include "common/shortest_dec.h"
#include "value/exact.h"
#include "value/number.h"
#include "value/text.h"

/* Larger exponents are read as this one, which is still far beyond any number's range. */
#define EXPONENT_LIMIT INT64CONST(1000000000000)

static Exact
exact_special(ExactKind kind, bool negative)
{
	return (Exact){.kind = kind, .negative = negative, .coefficient = natural_from_uint64(0)};
}

static const Natural *
power_of_ten(int64 exponent)
{
	return natural_append_zeros(natural_from_uint64(1), exponent);
}

Exact
exact_from_int(int64 integer)
{
	uint64 size = integer < 0 ? -(uint64) integer : (uint64) integer;

	return (Exact){.negative = integer < 0, .coefficient = natural_from_uint64(size)};
}

static Exact
exact_from_double(double real)
{
	int twos;
	int64 mantissa;
	Exact exact;

	if (!isfinite(real))
		return exact_special(isnan(real) ? EXACT_NAN : EXACT_INFINITE, real < 0);
	mantissa = (int64) ldexp(frexp(fabs(real), &twos), DBL_MANT_DIG);
	for (twos -= DBL_MANT_DIG; twos < 0 && mantissa % 2 == 0; twos++)
		mantissa /= 2;

	/* To halve is to multiply by five and divide by ten. */
	exact = exact_from_int(mantissa);
	exact.negative = signbit(real) != 0;
	exact.exponent = Min(twos, 0);
	exact.coefficient = natural_multiply(
	    exact.coefficient, natural_power(natural_from_uint64(twos < 0 ? 5 : 2), abs(twos)));
	return exact;
}

Exact
exact_from_number(Value number)
{
	if (number.kind == VALUE_OBJECT)
		return ((ExactObject *) number.object)->exact;
	if (number.kind == VALUE_FLOAT)
		return exact_from_double(number.real);
	return exact_from_int(value_to_index(number));
}

Exact
exact_from_shortest(double real)
{
	char text[DOUBLE_SHORTEST_DECIMAL_LEN];
	Exact exact;

	double_to_shortest_decimal_buf(real, text);
	exact_parse(value_string(text), &exact);

	/* The server avoids a decimal that lies midway between two doubles, such as 1e23. */
	if (isfinite(real) && fabs(real) >= ldexp(1, DBL_MANT_DIG))
		for (int digits = DBL_DIG; digits <= DBL_DIG + 1; digits++)
			if (exact_to_double(exact_round(exact, digits)) == real)
				return exact_trim(exact_round(exact, digits), EXPONENT_LIMIT);
	return exact_is_zero(exact) ? exact : exact_trim(exact, EXPONENT_LIMIT);
}

/* Copies a run of digits, which single underscores may divide, and returns how many they are. */
static int
read_digits(const char **cursor, char *digits)
{
	int count = 0;

	for (;;)
	{
		const char *next = *cursor + (count > 0 && **cursor == '_');
		int digit = character_decimal_value(character_read(&next));

		if (digit < 0)
			return count;
		digits[count++] = (char) ('0' + digit);
		*cursor = next;
	}
}

static bool
read_sign(const char **cursor)
{
	return (**cursor == '+' || **cursor == '-') && *(*cursor)++ == '-';
}

static bool
read_exponent(const char **cursor, char *digits, int64 *exponent)
{
	bool negative = read_sign(cursor);
	int count = read_digits(cursor, digits);
	int64 size = 0;

	for (int i = 0; i < count; i++)
		size = Min(size * 10 + digits[i] - '0', EXPONENT_LIMIT);
	*exponent += negative ? -size : size;
	return count > 0;
}

bool
exact_parse(Value string, Exact *exact)
{
	Value text = string_strip(string, NONE, STRIP_BOTH);
	const char *cursor = text.string;
	char *digits;
	int count;

	*exact = exact_special(EXACT_FINITE, read_sign(&cursor));
	if (pg_strcasecmp(cursor, "nan") == 0)
		exact->kind = EXACT_NAN;
	else if (pg_strcasecmp(cursor, "inf") == 0 || pg_strcasecmp(cursor, "infinity") == 0)
		exact->kind = EXACT_INFINITE;
	if (exact->kind != EXACT_FINITE)
		return true;

	digits = palloc(text.length + 1);
	count = read_digits(&cursor, digits);
	if (*cursor == '.')
	{
		cursor++;
		exact->exponent = -read_digits(&cursor, digits + count);
		count -= (int) exact->exponent;
	}
	exact->coefficient = natural_from_digits(digits, count);
	if (*cursor == 'e' || *cursor == 'E')
	{
		cursor++;
		if (!read_exponent(&cursor, digits, &exact->exponent))
			return false;
	}
	return count > 0 && cursor == text.string + text.length;
}

double
exact_to_double(Exact exact)
{
	double size = exact.kind == EXACT_NAN ? NAN : INFINITY;

	if (exact.kind == EXACT_FINITE)
		size = strtod(
		    psprintf("%se" INT64_FORMAT, natural_to_digits(exact.coefficient, 10), exact.exponent),
		    NULL);
	return exact.negative ? -size : size;
}

Value
exact_to_object(const ObjectClass *class, Exact exact)
{
	ExactObject *object = object_create(class, sizeof(ExactObject));

	object->exact = exact;
	return value_object(&object->object);
}

Value
exact_to_integer(Exact exact, Rounding rounding)
{
	uint64 size;

	if (exact.kind != EXACT_FINITE)
		runtime_raise(FAULT_VALUE, "cannot convert %s to an integer",
		              exact.kind == EXACT_NAN ? "NaN" : "infinity");
	exact = exact_rescale(exact, 0, rounding);
	if (natural_to_uint64(exact.coefficient, &size) &&
	    size <= (uint64) PG_INT64_MAX + exact.negative)
		return value_int((int64) (exact.negative ? -size : size));
	return exact_to_object(&big_integer_class, exact);
}

/* Gives both the smaller of their exponents. */
static void
align(Exact *a, Exact *b)
{
	int64 exponent = Min(a->exponent, b->exponent);

	*a = exact_rescale(*a, exponent, ROUND_DOWN);
	*b = exact_rescale(*b, exponent, ROUND_DOWN);
}

static int
sign_of(Exact exact)
{
	return exact_is_zero(exact) ? 0 : exact.negative ? -1 : 1;
}

int
exact_compare(Exact a, Exact b)
{
	int sign = sign_of(a);

	if (sign != sign_of(b))
		return sign < sign_of(b) ? -1 : 1;
	if (sign == 0 || a.kind == EXACT_INFINITE || b.kind == EXACT_INFINITE)
		return sign * ((a.kind == EXACT_INFINITE) - (b.kind == EXACT_INFINITE));
	if (exact_magnitude(a) != exact_magnitude(b))
		return exact_magnitude(a) < exact_magnitude(b) ? -sign : sign;
	align(&a, &b);
	return sign * natural_compare(a.coefficient, b.coefficient);
}

Exact
exact_negate(Exact exact)
{
	exact.negative = !exact.negative;
	return exact;
}

Exact
exact_add(Exact a, Exact b)
{
	int order;

	align(&a, &b);
	if (a.negative == b.negative)
	{
		a.coefficient = natural_add(a.coefficient, b.coefficient);
		return a;
	}
	order = natural_compare(a.coefficient, b.coefficient);
	a.negative = order != 0 && (order > 0 ? a.negative : b.negative);
	a.coefficient = order > 0 ? natural_subtract(a.coefficient, b.coefficient)
	                          : natural_subtract(b.coefficient, a.coefficient);
	return a;
}

Exact
exact_multiply(Exact a, Exact b)
{
	return (Exact){.negative = a.negative != b.negative,
	               .exponent = a.exponent + b.exponent,
	               .coefficient = natural_multiply(a.coefficient, b.coefficient)};
}

Exact
exact_divide(Exact a, Exact b, int precision)
{
	int shortfall = natural_digit_count(b.coefficient) - natural_digit_count(a.coefficient);
	int zeros = Max(precision + 1 + shortfall, 0);
	Exact quotient = {.negative = a.negative != b.negative,
	                  .exponent = a.exponent - b.exponent - zeros};
	const Natural *remainder;

	quotient.coefficient =
	    natural_divide(natural_append_zeros(a.coefficient, zeros), b.coefficient, &remainder);
	if (natural_is_zero(remainder))
		return exact_round(exact_trim(quotient, quotient.exponent + zeros), precision);

	/* A last digit of 1 stands for the remainder, so that it cannot be mistaken for a tie. */
	quotient.coefficient =
	    natural_add(natural_append_zeros(quotient.coefficient, 1), natural_from_uint64(1));
	quotient.exponent--;
	return exact_round(quotient, precision);
}

Exact
exact_divide_whole(Exact a, Exact b, Exact *remainder)
{
	align(&a, &b);
	*remainder = a;
	return (Exact){.negative = a.negative != b.negative,
	               .coefficient =
	                   natural_divide(a.coefficient, b.coefficient, &remainder->coefficient)};
}

/* What was cut off is not zero; "half" says how it compares with half a unit. */
static bool
rounds_away(Exact truncated, int half, Rounding rounding)
{
	switch (rounding)
	{
		case ROUND_HALF_EVEN:
			return half > 0 || (half == 0 && natural_is_odd(truncated.coefficient));
		case ROUND_HALF_UP:
			return half >= 0;
		case ROUND_HALF_DOWN:
			return half > 0;
		case ROUND_UP:
			return true;
		case ROUND_DOWN:
			return false;
		case ROUND_CEILING:
			return !truncated.negative;
		case ROUND_FLOOR:
			return truncated.negative;
	}
	pg_unreachable();
}

Exact
exact_rescale(Exact exact, int64 exponent, Rounding rounding)
{
	int64 dropped = exponent - exact.exponent;
	const Natural *unit;
	const Natural *rest;

	exact.exponent = exponent;
	if (dropped <= 0)
	{
		exact.coefficient = natural_append_zeros(exact.coefficient, -dropped);
		return exact;
	}
	unit = power_of_ten(Min(dropped, natural_digit_count(exact.coefficient) + 1));
	exact.coefficient = natural_divide(exact.coefficient, unit, &rest);
	if (!natural_is_zero(rest) &&
	    rounds_away(exact, natural_compare(natural_add(rest, rest), unit), rounding))
		exact.coefficient = natural_add(exact.coefficient, natural_from_uint64(1));
	return exact;
}

Exact
exact_round(Exact exact, int precision)
{
	/* A second pass is needed when 999 rounds up to 1000. */
	while (natural_digit_count(exact.coefficient) > precision)
		exact = exact_rescale(exact, exact_magnitude(exact) + 1 - precision, ROUND_HALF_EVEN);
	return exact;
}

Exact
exact_trim(Exact exact, int64 limit)
{
	const char *digits = natural_to_digits(exact.coefficient, 10);
	int count = (int) strlen(digits);

	if (exact_is_zero(exact))
		exact.exponent = Max(exact.exponent, limit);
	for (; exact.exponent < limit && digits[count - 1] == '0'; exact.exponent++)
		count--;
	exact.coefficient = natural_from_digits(digits, count);
	return exact;
}
