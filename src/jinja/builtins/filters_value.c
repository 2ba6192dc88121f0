/*
 * filters_value.c
 *		Filters for numbers, and those that take a value of any type.
 */
#include "common/runtime.h"

#include <math.h>

#include "jinja/builtins/builtins.h"
#include "jinja/render.h"
#include "value/json.h"
#include "value/number.h"
#include "value/text.h"

static Value
require_defined(Value value)
{
	if (value.kind == VALUE_UNDEFINED)
		value_raise_undefined(value);
	return value;
}

static Value
filter_default(Render *render, const Value *args)
{
	bool is_missing =
	    args[0].kind == VALUE_UNDEFINED || (value_is_true(args[2]) && !value_is_true(args[0]));

	return is_missing ? args[1] : args[0];
}

static Value
filter_attr(Render *render, const Value *args)
{
	const char *name = string_require(args[1], "attr()").string;
	Value found = render_get_own_attribute(render, args[0], name);

	return found.kind == VALUE_UNDEFINED ? undefined_named(name) : found;
}

/* By way of a float if need be, so that "42.9" gives 42. */
static Value
filter_int(Render *render, const Value *args)
{
	int64 base = args[0].kind == VALUE_STRING ? value_to_index(args[2]) : 10;
	bool is_base = base == 0 || (base >= 2 && base <= 36);
	Value number = is_base ? value_try_integer(require_defined(args[0]), (int) base) : UNDEFINED;

	if (number.kind != VALUE_UNDEFINED)
		return number;
	number = value_try_float(args[0]);
	return number.kind == VALUE_FLOAT && isfinite(number.real) ? value_try_integer(number, 10)
	                                                           : args[1];
}

static Value
filter_float(Render *render, const Value *args)
{
	Value number = value_try_float(require_defined(args[0]));

	return number.kind == VALUE_UNDEFINED ? args[1] : number;
}

static Value
filter_abs(Render *render, const Value *args)
{
	return number_abs(args[0]);
}

static Value
filter_round(Render *render, const Value *args)
{
	const char *method = value_to_cstring(args[2]);
	bool is_ceil = strcmp(method, "ceil") == 0;
	Value scale;
	Value scaled;

	if (strcmp(method, "common") == 0)
		return number_round(args[0], args[1]);
	if (!is_ceil && strcmp(method, "floor") != 0)
		runtime_raise(FAULT_VALUE, "the method of round() must be common, ceil or floor");

	scale = value_operate(OPERATOR_POWER, value_int(10), args[1]);
	scaled = value_operate(OPERATOR_MULTIPLY, args[0], scale);
	return value_operate(OPERATOR_DIVIDE, is_ceil ? number_ceil(scaled) : number_floor(scaled),
	                     scale);
}

static Value
filter_filesizeformat(Render *render, const Value *args)
{
	bool is_binary = value_is_true(args[1]);
	const char *prefix = is_binary ? "KMGTPEZY" : "kMGTPEZY";
	double base = is_binary ? 1024 : 1000;
	double unit = base * base;
	Value size = value_try_float(require_defined(args[0]));

	if (size.kind == VALUE_UNDEFINED || !isfinite(size.real))
		runtime_raise(FAULT_VALUE, "filesizeformat() needs a number, not %s",
		              value_to_repr(args[0]));
	if (size.real == 1)
		return value_string("1 Byte");
	if (size.real < base)
		return value_string(psprintf("%s Bytes", value_to_cstring(value_try_integer(size, 10))));

	for (; size.real >= unit && prefix[1] != '\0'; prefix++)
		unit *= base;
	return value_string(
	    psprintf("%.1f %c%sB", base * size.real / unit, *prefix, is_binary ? "i" : ""));
}

/* Unlike dbt's function of that name, this sorts keys and is safe inside HTML. */
static Value
filter_tojson(Render *render, const Value *args)
{
	JsonStyle style = {
	    .sort_keys = true, .ascii_only = true, .indented = args[1].kind != VALUE_NONE};
	Output output = output_start();

	if (style.indented)
		style.indent = (int) Max(0, Min(value_to_index(args[1]), PG_INT32_MAX));
	for (const char *c = value_to_json(args[0], style); *c != '\0'; c++)
	{
		if (strchr("<>&'", *c) != NULL)
			appendStringInfo(&output.text, "\\u%04x", *c);
		else
			appendStringInfoCharMacro(&output.text, *c);
	}
	return with_marks(output_finish(&output), VALUE_MARKUP);
}

const Builtin value_filters[] = {
    {"default", "value, default_value='', boolean=false", filter_default},
    {"d", "value, default_value='', boolean=false", filter_default},
    {"int", "value, default=0, base=10", filter_int},
    {"float", "value, default=0.0", filter_float},
    {"abs", "x", filter_abs},
    {"round", "value, precision=0, method='common'", filter_round},
    {"filesizeformat", "value, binary=false", filter_filesizeformat},
    {"attr", "obj, name", filter_attr},
    {"tojson", "value, indent=none", filter_tojson},
    {NULL},
};
