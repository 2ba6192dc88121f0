/*
 * operate.c
 *		The arithmetic operators.
 */
#include "common/runtime.h"

#include <math.h>

#include "value/exact.h"
#include "value/format.h"
#include "value/number.h"
#include "value/text.h"

/* Python's remainder has the sign of the divisor. */
static double
float_modulo(double a, double b)
{
	double remainder = fmod(a, b);

	if (remainder == 0)
		return copysign(0, b);
	return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

static double
float_floor_divide(double a, double b)
{
	double remainder = fmod(a, b);
	double quotient = (a - remainder) / b;

	if (remainder != 0 && (remainder < 0) != (b < 0))
		quotient -= 1;
	return quotient == 0 ? copysign(0, a / b) : rint(quotient);
}

static double
float_power(double a, double b)
{
	double power = pow(a, b);

	if (a == 0 && b < 0 && isfinite(b))
		runtime_raise(FAULT_VALUE, "zero cannot be raised to a negative power");
	if (isnan(power) && !isunordered(a, b))
		runtime_raise(
		    FAULT_UNSUPPORTED,
		    "a negative number raised to a fractional power is complex, and complex numbers are not supported");
	if (isinf(power) && isfinite(a) && isfinite(b))
		runtime_raise(FAULT_VALUE, "the power is too large for a float");
	return power;
}

static double
operate_on_floats(Operator op, double a, double b)
{
	if (b == 0 && operator_divides(op))
		number_raise_division_by_zero();
	switch (op)
	{
		case OPERATOR_ADD:
			return a + b;
		case OPERATOR_SUBTRACT:
			return a - b;
		case OPERATOR_MULTIPLY:
			return a * b;
		case OPERATOR_DIVIDE:
			return a / b;
		case OPERATOR_FLOOR_DIVIDE:
			return float_floor_divide(a, b);
		case OPERATOR_MODULO:
			return float_modulo(a, b);
		case OPERATOR_POWER:
			return float_power(a, b);
	}
	pg_unreachable();
}

static Value
operate_on_numbers(Operator op, Value a, Value b)
{
	if (value_is_whole(a) && value_is_whole(b) && !(op == OPERATOR_POWER && value_to_index(b) < 0))
		return integer_operate(op, a, b);
	if ((value_is_whole(a) || a.kind == VALUE_FLOAT) &&
	    (value_is_whole(b) || b.kind == VALUE_FLOAT))
		return value_float(operate_on_floats(op, value_to_double(a), value_to_double(b)));
	return UNDEFINED;
}

/* Text added to markup is escaped. */
static Value
add_strings(Value a, Value b)
{
	Value sum;

	if (((a.flags | b.flags) & VALUE_MARKUP) == 0)
		return string_concat(a, b);
	sum = string_concat(string_escape_html(a), string_escape_html(b));
	sum.flags = VALUE_MARKUP;
	return sum;
}

static Value
repeat(Value sequence, int64 times)
{
	Value result;

	if (sequence.kind == VALUE_STRING)
		return string_repeat(sequence, times);
	if (!value_is_sequence(sequence))
		return UNDEFINED;
	result = value_list();
	result.kind = sequence.kind;
	if (times <= 0 || list_count(sequence) == 0)
		return result;
	runtime_check_allocation(times, list_count(sequence) * sizeof(Value));
	for (int64 i = 0; i < times; i++)
		list_push_all(result, sequence);
	return result;
}

static Value
operate_on_sequences(Operator op, Value a, Value b)
{
	if (op == OPERATOR_ADD && a.kind == VALUE_STRING && b.kind == VALUE_STRING)
		return add_strings(a, b);
	if (op == OPERATOR_ADD && value_is_sequence(a) && a.kind == b.kind)
		return list_joined(a, b);
	if (op == OPERATOR_MULTIPLY && value_is_whole(b))
		return repeat(a, value_to_index(b));
	if (op == OPERATOR_MULTIPLY && value_is_whole(a))
		return repeat(b, value_to_index(a));
	if (op == OPERATOR_MODULO && a.kind == VALUE_STRING)
		return format_percent(a, b);
	return UNDEFINED;
}

static Value
ask_object(Value operand, Operator op, Value a, Value b)
{
	if (operand.kind != VALUE_OBJECT || operand.object->class->operate == NULL)
		return UNDEFINED;
	return operand.object->class->operate(op, a, b);
}

Value
value_operate(Operator op, Value a, Value b)
{
	static const char *const symbols[] = {"+", "-", "*", "/", "//", "%", "**"};
	Value result = operate_on_numbers(op, a, b);

	if (result.kind == VALUE_UNDEFINED)
		result = operate_on_sequences(op, a, b);
	if (result.kind == VALUE_UNDEFINED)
		result = ask_object(a, op, a, b);
	if (result.kind == VALUE_UNDEFINED)
		result = ask_object(b, op, a, b);
	if (result.kind != VALUE_UNDEFINED)
		return result;

	if (a.kind == VALUE_UNDEFINED || b.kind == VALUE_UNDEFINED)
		value_raise_undefined(a.kind == VALUE_UNDEFINED ? a : b);
	runtime_raise_with_hint(FAULT_TYPE,
	                        op == OPERATOR_ADD && (a.kind == VALUE_STRING || b.kind == VALUE_STRING)
	                            ? "The ~ operator joins values of any type as text."
	                            : NULL,
	                        "unsupported operand types for %s: %s and %s", symbols[op],
	                        value_type_name(a), value_type_name(b));
}

Value
value_negate(Value value)
{
	if (value_is_whole(value))
		return integer_operate(OPERATOR_SUBTRACT, value_int(0), value);
	if (value.kind == VALUE_FLOAT)
		return value_float(-value.real);
	if (value.kind == VALUE_OBJECT && value.object->class->negate != NULL)
		return value.object->class->negate(value.object);
	if (value.kind == VALUE_UNDEFINED)
		value_raise_undefined(value);
	runtime_raise(FAULT_TYPE, "a value of type %s cannot be negated", value_type_name(value));
}
