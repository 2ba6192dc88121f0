/*
 * number.c
 *		What numbers of every type have in common: conversion and rounding.
 */
#include "common/runtime.h"

#include <math.h>

#include "value/datetime.h"
#include "value/decimal.h"
#include "value/exact.h"
#include "value/number.h"

bool
value_is_integer(Value value)
{
	return value.kind == VALUE_INT || value_as_object(value, &big_integer_class);
}

bool
value_is_whole(Value value)
{
	return value.kind == VALUE_BOOL || value_is_integer(value);
}

bool
value_is_number(Value value)
{
	return value.kind == VALUE_BOOL || value.kind == VALUE_FLOAT || value_is_integer(value) ||
	       value_as_object(value, &decimal_class);
}

void
number_raise_division_by_zero(void)
{
	runtime_raise(FAULT_VALUE, "division by zero");
}

static Value
require_number(Value value)
{
	if (!value_is_number(value))
		value_raise_expected(value, "a number");
	return value;
}

int64
value_to_index(Value value)
{
	if (value.kind == VALUE_INT)
		return value.integer;
	if (value.kind == VALUE_BOOL)
		return value.boolean;
	if (!value_is_integer(value))
		value_raise_expected(value, "an integer");
	return exact_from_number(value).negative ? PG_INT64_MIN : PG_INT64_MAX;
}

int
value_to_int(Value value)
{
	int64 index = value_to_index(value);

	return (int) Max(-PG_INT32_MAX, Min(index, PG_INT32_MAX));
}

double
value_to_double(Value value)
{
	double real;

	if (value.kind == VALUE_FLOAT)
		return value.real;
	if (require_number(value).kind != VALUE_OBJECT)
		return (double) value_to_index(value);
	real = exact_to_double(exact_from_number(value));
	if (isinf(real) && value_is_integer(value))
		runtime_raise(FAULT_VALUE, "integer is too large to convert to a float");
	return real;
}

Value
value_try_float(Value value)
{
	Exact exact;

	if (value_is_number(value))
		return value_float(value_to_double(value));
	if (value.kind == VALUE_STRING && exact_parse(value, &exact))
		return value_float(exact_to_double(exact));
	return UNDEFINED;
}

Value
number_abs(Value number)
{
	Value negated;

	if (number.kind == VALUE_FLOAT)
		return value_float(fabs(number.real));
	if (value_as_object(number, &timedelta_class) == NULL)
		require_number(number);

	/* Negating twice turns a bool into an integer, and rounds a decimal, as Python does. */
	negated = value_negate(number);
	return value_precedes(number, negated, true) ? negated : value_negate(negated);
}

Value
number_round(Value number, Value digits)
{
	Exact exact = exact_from_number(require_number(number));
	int64 exponent;

	if (value_is_absent(digits))
		return exact_to_integer(exact, ROUND_HALF_EVEN);
	exponent = -value_to_int(digits);
	if (value_as_object(number, &decimal_class))
		return decimal_quantize(number, exponent, NONE);
	if (exact.kind == EXACT_FINITE && exponent > exact.exponent)
		exact = exact_rescale(exact, exponent, ROUND_HALF_EVEN);
	if (number.kind == VALUE_FLOAT)
		return value_float(exact_to_double(exact));
	return exact_to_integer(exact, ROUND_DOWN);
}

Value
number_floor(Value number)
{
	return exact_to_integer(exact_from_number(require_number(number)), ROUND_FLOOR);
}

Value
number_ceil(Value number)
{
	return exact_to_integer(exact_from_number(require_number(number)), ROUND_CEILING);
}
