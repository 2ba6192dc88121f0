/*
 * native.c
 *		Rendering to a value rather than to text, as dbt does for YAML.
 */
#include "common/runtime.h"

#include "jinja/builtins/builtins.h"
#include "jinja/literal.h"
#include "jinja/render.h"
#include "value/number.h"
#include "value/text.h"

/* Jinja leaves these to run time whatever their arguments are. */
static const char *const unfolded_filters[] = {"map",        "select", "reject",
                                               "selectattr", "random", "rejectattr"};

static bool
is_constant(const Expression *expression)
{
	runtime_check_stack();
	if (expression->kind == EXPRESSION_VARIABLE || expression->kind == EXPRESSION_CALL)
		return false;
	for (size_t i = 0; expression->kind == EXPRESSION_FILTER && i < lengthof(unfolded_filters); i++)
	{
		if (strcmp(expression->name, unfolded_filters[i]) == 0)
			return false;
	}
	for (const Expression *operand = expression->operands; operand; operand = operand->next)
	{
		if (!is_constant(operand))
			return false;
	}
	return true;
}

/* Jinja turns a constant into text as it compiles: {{ 1 }} is a string, {{ var('n') }} is not. */
Value
native_piece(const Expression *expression, Value value)
{
	if (value.kind == VALUE_STRING || value.kind == VALUE_UNDEFINED || !is_constant(expression))
		return value;
	return value_to_string(value);
}

static Value
convert(Value text)
{
	Value literal = literal_evaluate(text.string);

	if ((text.flags & MARK_BOOL) && literal.kind != VALUE_BOOL)
		runtime_raise_with_hint(FAULT_VALUE, "It takes \"True\" or \"False\".",
		                        "as_bool could not convert \"%s\"", text.string);
	if ((text.flags & MARK_NUMBER) && (literal.kind == VALUE_BOOL || !value_is_number(literal)))
		runtime_raise(FAULT_VALUE, "as_number could not convert \"%s\"", text.string);
	return literal.kind == VALUE_UNDEFINED ? with_marks(text, 0) : literal;
}

Value
native_combine(Value pieces)
{
	Value only;

	if (list_count(pieces) != 1)
		return string_join(value_string(""), pieces);
	only = list_items(pieces)[0];
	return only.kind == VALUE_STRING && (only.flags & MARK_NATIVE) ? convert(only) : only;
}

static Value
mark_if_native(const Render *render, Value value, int marks)
{
	return render->mode.is_native ? with_marks(value_to_string(value), marks) : value;
}

static Value
filter_as_text(Render *render, const Value *args)
{
	return mark_if_native(render, args[0], 0);
}

static Value
filter_as_native(Render *render, const Value *args)
{
	return mark_if_native(render, args[0], MARK_NATIVE);
}

static Value
filter_as_bool(Render *render, const Value *args)
{
	return mark_if_native(render, args[0], MARK_NATIVE | MARK_BOOL);
}

static Value
filter_as_number(Render *render, const Value *args)
{
	return mark_if_native(render, args[0], MARK_NATIVE | MARK_NUMBER);
}

static Value
filter_is_list(Render *render, const Value *args)
{
	return value_bool(args[0].kind == VALUE_LIST);
}

const Builtin native_filters[] = {
    {"as_text", "value", filter_as_text}, {"as_native", "value", filter_as_native},
    {"as_bool", "value", filter_as_bool}, {"as_number", "value", filter_as_number},
    {"is_list", "value", filter_is_list}, {NULL},
};
