/*
 * tests.c
 *		Jinja's tests: what may follow "is".
 */
#include "common/runtime.h"

#include "jinja/builtins/builtins.h"
#include "jinja/jinja.h"
#include "value/number.h"
#include "value/text.h"

/* So strings, dicts and undefined values are sequences. */
static bool
has_length_and_items(Value value)
{
	const ObjectClass *class = value.kind == VALUE_OBJECT ? value.object->class : NULL;

	if (class != NULL)
		return class->get_item != NULL && (class->to_list != NULL || class->length != NULL);
	return value_is_iterable(value);
}

static bool
leaves_remainder(Value dividend, Value divisor, int remainder)
{
	return value_equals(value_operate(OPERATOR_MODULO, dividend, divisor), value_int(remainder));
}

static bool
names_builtin(const Catalog *catalog, Value name)
{
	return name.kind == VALUE_STRING && catalog_find(catalog, name.string) != NULL;
}

/* Scalars have no identity here, so equal ones of one type are the same. */
static bool
is_identical(Value a, Value b)
{
	if (a.kind != b.kind || a.kind == VALUE_UNDEFINED)
		return false;
	if (value_is_sequence(a))
		return a.list == b.list;
	if (a.kind == VALUE_DICT)
		return a.dict == b.dict;
	return a.kind == VALUE_OBJECT ? a.object == b.object : value_equals(a, b);
}

static Value
test_defined(Render *render, const Value *args)
{
	return value_bool(args[0].kind != VALUE_UNDEFINED);
}

static Value
test_undefined(Render *render, const Value *args)
{
	return value_bool(args[0].kind == VALUE_UNDEFINED);
}

static Value
test_none(Render *render, const Value *args)
{
	return value_bool(args[0].kind == VALUE_NONE);
}

static Value
test_boolean(Render *render, const Value *args)
{
	return value_bool(args[0].kind == VALUE_BOOL);
}

static Value
test_true(Render *render, const Value *args)
{
	return value_bool(args[0].kind == VALUE_BOOL && args[0].boolean);
}

static Value
test_false(Render *render, const Value *args)
{
	return value_bool(args[0].kind == VALUE_BOOL && !args[0].boolean);
}

static Value
test_integer(Render *render, const Value *args)
{
	return value_bool(value_is_integer(args[0]));
}

static Value
test_float(Render *render, const Value *args)
{
	return value_bool(args[0].kind == VALUE_FLOAT);
}

static Value
test_number(Render *render, const Value *args)
{
	return value_bool(value_is_number(args[0]));
}

static Value
test_string(Render *render, const Value *args)
{
	return value_bool(args[0].kind == VALUE_STRING);
}

static Value
test_mapping(Render *render, const Value *args)
{
	return value_bool(value_is_mapping(args[0]));
}

static Value
test_iterable(Render *render, const Value *args)
{
	return value_bool(value_is_iterable(args[0]));
}

static Value
test_sequence(Render *render, const Value *args)
{
	return value_bool(has_length_and_items(args[0]));
}

/* An undefined value can be called, if only to fail. */
static Value
test_callable(Render *render, const Value *args)
{
	return value_bool(args[0].kind == VALUE_UNDEFINED || value_is_callable(args[0]));
}

static Value
test_escaped(Render *render, const Value *args)
{
	return value_bool(args[0].kind == VALUE_STRING && (args[0].flags & VALUE_MARKUP));
}

static Value
test_lower(Render *render, const Value *args)
{
	return value_bool(string_is_lower(value_to_string(args[0])));
}

static Value
test_upper(Render *render, const Value *args)
{
	return value_bool(string_is_upper(value_to_string(args[0])));
}

static Value
test_odd(Render *render, const Value *args)
{
	return value_bool(leaves_remainder(args[0], value_int(2), 1));
}

static Value
test_even(Render *render, const Value *args)
{
	return value_bool(leaves_remainder(args[0], value_int(2), 0));
}

static Value
test_filter(Render *render, const Value *args)
{
	return value_bool(names_builtin(&jinja_filters, args[0]));
}

static Value
test_test(Render *render, const Value *args)
{
	return value_bool(names_builtin(&jinja_tests, args[0]));
}

static Value
test_divisibleby(Render *render, const Value *args)
{
	return value_bool(leaves_remainder(args[0], args[1], 0));
}

static Value
test_sameas(Render *render, const Value *args)
{
	return value_bool(is_identical(args[0], args[1]));
}

static Value
test_in(Render *render, const Value *args)
{
	return value_bool(value_contains(args[1], args[0]));
}

static Value
test_equal(Render *render, const Value *args)
{
	return value_bool(value_equals(args[0], args[1]));
}

static Value
test_not_equal(Render *render, const Value *args)
{
	return value_bool(!value_equals(args[0], args[1]));
}

static Value
test_less(Render *render, const Value *args)
{
	return value_bool(value_precedes(args[0], args[1], false));
}

static Value
test_less_or_equal(Render *render, const Value *args)
{
	return value_bool(value_precedes(args[0], args[1], true));
}

static Value
test_greater(Render *render, const Value *args)
{
	return value_bool(value_precedes(args[1], args[0], false));
}

static Value
test_greater_or_equal(Render *render, const Value *args)
{
	return value_bool(value_precedes(args[1], args[0], true));
}

const Builtin value_tests[] = {
    {"defined", "value", test_defined},
    {"undefined", "value", test_undefined},
    {"none", "value", test_none},
    {"boolean", "value", test_boolean},
    {"true", "value", test_true},
    {"false", "value", test_false},
    {"integer", "value", test_integer},
    {"float", "value", test_float},
    {"number", "value", test_number},
    {"string", "value", test_string},
    {"mapping", "value", test_mapping},
    {"iterable", "value", test_iterable},
    {"sequence", "value", test_sequence},
    {"callable", "value", test_callable},
    {"escaped", "value", test_escaped},
    {"lower", "value", test_lower},
    {"upper", "value", test_upper},
    {"odd", "value", test_odd},
    {"even", "value", test_even},
    {"filter", "value", test_filter},
    {"test", "value", test_test},
    {"divisibleby", "value, num", test_divisibleby},
    {"sameas", "value, other", test_sameas},
    {"in", "value, seq", test_in},
    {"==", "a, b", test_equal},
    {"eq", "a, b", test_equal},
    {"equalto", "a, b", test_equal},
    {"!=", "a, b", test_not_equal},
    {"ne", "a, b", test_not_equal},
    {"<", "a, b", test_less},
    {"lt", "a, b", test_less},
    {"lessthan", "a, b", test_less},
    {"<=", "a, b", test_less_or_equal},
    {"le", "a, b", test_less_or_equal},
    {">", "a, b", test_greater},
    {"gt", "a, b", test_greater},
    {"greaterthan", "a, b", test_greater},
    {">=", "a, b", test_greater_or_equal},
    {"ge", "a, b", test_greater_or_equal},
    {NULL},
};
