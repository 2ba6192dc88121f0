/*
 * integer.c
 *		Integers of any size: in 64 bits where they fit, and otherwise as objects.
 */
#include "common/runtime.h"

#include "common/int.h"
#include "value/exact.h"
#include "value/number.h"
#include "value/text.h"

/* Enough that rounding the quotient again, to a double, does no harm. */
#define QUOTIENT_DIGITS 60

#define LARGEST_BASE 36

/* As in Python, int() refuses longer text, since reading it takes quadratic time. */
#define LONGEST_TEXT 4300

/* Undefined if the result, or the work, does not fit. */
static Value
operate_on_small(Operator op, int64 a, int64 b)
{
	int64 result;

	switch (op)
	{
		case OPERATOR_ADD:
			return pg_add_s64_overflow(a, b, &result) ? UNDEFINED : value_int(result);
		case OPERATOR_SUBTRACT:
			return pg_sub_s64_overflow(a, b, &result) ? UNDEFINED : value_int(result);
		case OPERATOR_MULTIPLY:
			return pg_mul_s64_overflow(a, b, &result) ? UNDEFINED : value_int(result);
		case OPERATOR_DIVIDE:
			if (!integer_fits_double(a) || !integer_fits_double(b))
				return UNDEFINED;
			return value_float((double) a / (double) b);
		case OPERATOR_FLOOR_DIVIDE:
			return b > 0 ? value_int(a / b - (a % b < 0)) : UNDEFINED;
		case OPERATOR_MODULO:
			return b > 0 ? value_int(a % b < 0 ? a % b + b : a % b) : UNDEFINED;
		case OPERATOR_POWER:
			return UNDEFINED;
	}
	pg_unreachable();
}

static Exact
divide_flooring(Exact a, Exact b, bool want_remainder)
{
	Exact remainder;
	Exact quotient = exact_divide_whole(a, b, &remainder);
	bool rounded_up = quotient.negative && !exact_is_zero(remainder);

	if (want_remainder)
		return rounded_up ? exact_add(remainder, b) : remainder;
	return rounded_up ? exact_add(quotient, exact_from_int(-1)) : quotient;
}

static Exact
operate_on_exact(Operator op, Exact a, Exact b)
{
	uint64 exponent;

	switch (op)
	{
		case OPERATOR_ADD:
			return exact_add(a, b);
		case OPERATOR_SUBTRACT:
			return exact_add(a, exact_negate(b));
		case OPERATOR_MULTIPLY:
			return exact_multiply(a, b);
		case OPERATOR_DIVIDE:
			return exact_divide(a, b, QUOTIENT_DIGITS);
		case OPERATOR_FLOOR_DIVIDE:
		case OPERATOR_MODULO:
			return divide_flooring(a, b, op == OPERATOR_MODULO);
		case OPERATOR_POWER:
			if (!natural_to_uint64(b.coefficient, &exponent))
				exponent = PG_UINT64_MAX;
			return (Exact){.negative = a.negative && natural_is_odd(b.coefficient),
			               .coefficient = natural_power(a.coefficient, exponent)};
	}
	pg_unreachable();
}

Value
integer_operate(Operator op, Value a, Value b)
{
	Exact result;

	if (operator_divides(op) && !value_is_true(b))
		number_raise_division_by_zero();
	if (a.kind != VALUE_OBJECT && b.kind != VALUE_OBJECT)
	{
		Value small = operate_on_small(op, value_to_index(a), value_to_index(b));

		if (small.kind != VALUE_UNDEFINED)
			return small;
	}
	result = operate_on_exact(op, exact_from_number(a), exact_from_number(b));
	if (op == OPERATOR_DIVIDE)
		return value_float(value_to_double(exact_to_object(&big_integer_class, result)));
	return exact_to_integer(result, ROUND_DOWN);
}

/* The base that a prefix such as 0x announces, or 0. */
static int
prefix_base(const char *text)
{
	int letter = text[0] == '0' ? pg_ascii_tolower(text[1]) : 0;

	return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
}

static int
digit_value(uint32 character)
{
	if (character >= 'a' && character <= 'z')
		return (int) character - 'a' + 10;
	if (character >= 'A' && character <= 'Z')
		return (int) character - 'A' + 10;
	return character_decimal_value(character);
}

static Value
read_digits(const char *cursor, const char *end, int base)
{
	Value number = value_int(0);

	if (end - cursor > LONGEST_TEXT)
		return UNDEFINED;
	for (;;)
	{
		int digit = digit_value(character_read(&cursor));

		if (digit < 0 || digit >= base)
			return UNDEFINED;
		number = integer_operate(OPERATOR_MULTIPLY, number, value_int(base));
		number = integer_operate(OPERATOR_ADD, number, value_int(digit));
		if (cursor == end)
			return number;
		cursor += *cursor == '_';
	}
}

static Value
parse_integer(Value string, int base)
{
	Value text = string_strip(string, NONE, STRIP_BOTH);
	const char *cursor = text.string + (text.string[0] == '-' || text.string[0] == '+');
	Value number;

	if (base < 0 || base == 1 || base > LARGEST_BASE)
		return UNDEFINED;
	if (prefix_base(cursor) != 0 && (base == 0 || base == prefix_base(cursor)))
	{
		base = prefix_base(cursor);
		cursor += cursor[2] == '_' ? 3 : 2;
	}
	else if (base == 0)
		base = *cursor == '0' ? 1 : 10; /* a literal that starts with 0 must be all zeros */
	number = read_digits(cursor, text.string + text.length, base);
	return text.string[0] == '-' && number.kind != VALUE_UNDEFINED ? value_negate(number) : number;
}

Value
value_try_integer(Value value, int base)
{
	Exact exact;

	if (value.kind == VALUE_STRING)
		return parse_integer(value, base);
	if (value.kind == VALUE_INT)
		return value_int(value.integer);
	if (!value_is_number(value))
		return UNDEFINED;
	exact = exact_from_number(value);
	return exact.kind == EXACT_FINITE ? exact_to_integer(exact, ROUND_DOWN) : UNDEFINED;
}

static void
big_integer_repr(StringInfo out, Object *self)
{
	Exact exact = ((ExactObject *) self)->exact;

	appendStringInfo(out, "%s%s", exact.negative ? "-" : "",
	                 natural_to_digits(exact.coefficient, 10));
}

static Value
big_integer_to_parts(Object *self)
{
	return value_to_string(value_object(self));
}

static Value
big_integer_from_parts(Value parts)
{
	Exact exact;

	exact_parse(parts, &exact);
	return exact_to_object(&big_integer_class, exact);
}

const ObjectClass big_integer_class = {
    .name = "int",
    .repr = big_integer_repr,
    .to_parts = big_integer_to_parts,
    .from_parts = big_integer_from_parts,
};
