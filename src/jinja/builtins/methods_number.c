/*
 * methods_number.c
 *		The methods of int and float, and the choice of a value's table.
 */
#include "common/runtime.h"

#include <math.h>

#include "jinja/builtins/methods.h"
#include "value/format.h"
#include "value/number.h"

static const char *
binary_digits(Value integer)
{
	StringInfoData out;

	initStringInfo(&out);
	if (value_is_true(integer))
		format_value(&out, number_abs(integer), "b");
	return out.data;
}

static Value
method_bit_length(Render *render, const Value *args)
{
	return value_int((int64) strlen(binary_digits(args[0])));
}

static Value
method_bit_count(Render *render, const Value *args)
{
	int count = 0;

	for (const char *digit = binary_digits(args[0]); *digit != '\0'; digit++)
		count += *digit == '1';
	return value_int(count);
}

static Value
method_is_integer(Render *render, const Value *args)
{
	return value_bool(isfinite(args[0].real) && args[0].real == floor(args[0].real));
}

static Value
method_as_integer_ratio(Render *render, const Value *args)
{
	Value numerator = args[0];
	int halvings = 0;

	for (; numerator.kind == VALUE_FLOAT && isfinite(numerator.real) &&
	       numerator.real != floor(numerator.real);
	     halvings++)
		numerator.real *= 2;
	return value_pair(number_floor(numerator),
	                  value_operate(OPERATOR_POWER, value_int(2), value_int(halvings)));
}

static const Builtin integer_methods[] = {
    {"as_integer_ratio", "self", method_as_integer_ratio},
    {"bit_count", "self", method_bit_count},
    {"bit_length", "self", method_bit_length},
    {NULL},
};

static const Builtin float_methods[] = {
    {"as_integer_ratio", "self", method_as_integer_ratio},
    {"is_integer", "self", method_is_integer},
    {NULL},
};

const Builtin *
methods_of(Value value)
{
	static const Builtin *const tables[VALUE_OBJECT + 1] = {
	    [VALUE_BOOL] = integer_methods, [VALUE_INT] = integer_methods,
	    [VALUE_FLOAT] = float_methods,  [VALUE_STRING] = string_methods,
	    [VALUE_LIST] = list_methods,    [VALUE_TUPLE] = tuple_methods,
	    [VALUE_DICT] = dict_methods,
	};

	return value_as_object(value, &big_integer_class) ? integer_methods : tables[value.kind];
}
