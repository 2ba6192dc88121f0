/*
 * helpers.c
 *		dbt's plain functions: return, log, JSON and YAML, sets and the like.
 */
#include "postgres.h"

#include "common/md5.h"
#include "context/modules.h"
#include "context/names.h"
#include "value/json.h"
#include "value/set.h"
#include "value/text.h"
#include "value/yaml.h"

#define MD5_HEX_SIZE 33

static Value
call_return(Render *render, const Value *args)
{
	render_return(render, args[0]);
	return EMPTY_TEXT;
}

static void
report(int level, const char *text)
{
	ereport(level, errmsg_internal("%s", text), errhidestmt(true), errhidecontext(true));
}

/* The level tells it from log(), which the client's --quiet hides. */
void
context_print(const Context *context, const char *text)
{
	report(context->spec.invocation->options->quiet ? DEBUG1 : INFO, text);
}

static Value
call_print(Render *render, const Value *args)
{
	context_print(context_of(render), value_to_cstring(args[0]));
	return EMPTY_TEXT;
}

static Value
call_log(Render *render, const Value *args)
{
	bool is_shown = value_is_true(args[1]) && !context_of(render)->spec.invocation->options->quiet;

	report(is_shown ? NOTICE : DEBUG1, value_to_cstring(args[0]));
	return EMPTY_TEXT;
}

static Value
or_default(Value value, Value fallback)
{
	return value.kind == VALUE_UNDEFINED ? fallback : value;
}

static Value
call_fromjson(Render *render, const Value *args)
{
	return or_default(value_from_json(string_require(args[0], "fromjson()").string), args[1]);
}

static Value
call_tojson(Render *render, const Value *args)
{
	return value_string(value_to_json(
	    args[0], (JsonStyle){.sort_keys = value_is_true(args[2]), .ascii_only = true}));
}

static Value
call_fromyaml(Render *render, const Value *args)
{
	if (args[0].kind != VALUE_STRING)
		return args[1];
	return or_default(value_try_from_yaml(args[0].string), args[1]);
}

static Value
call_toyaml(Render *render, const Value *args)
{
	return value_string(value_to_yaml(args[0], value_is_true(args[2])));
}

static Value
call_set_strict(Render *render, const Value *args)
{
	return value_set(args[0]);
}

static Value
call_set(Render *render, const Value *args)
{
	Value members;

	if (!value_is_iterable(args[0]))
		return args[1];
	members = value_to_list(args[0]);
	list_each(member, members)
	{
		if (!value_is_hashable(*member))
			return args[1];
	}
	return value_set(members);
}

static Value
call_zip_strict(Render *render, const Value *args)
{
	int count = list_count(args[0]);
	ValueCursor *cursors = palloc(count * sizeof(ValueCursor));
	Value *items = palloc(count * sizeof(Value));
	Value tuples = value_list();

	for (int i = 0; i < count; i++)
		cursors[i] = value_iterate(list_items(args[0])[i]);
	while (count > 0)
	{
		runtime_check_interrupts();
		for (int i = 0; i < count; i++)
		{
			if (!value_next(&cursors[i], &items[i]))
				return tuples;
		}
		list_push(tuples, value_tuple(count, items));
	}
	return tuples;
}

static Value
call_zip(Render *render, const Value *args)
{
	list_each(iterable, args[0])
	{
		if (!value_is_iterable(*iterable))
			return or_default(dict_get(args[1], "default"), NONE);
	}
	return call_zip_strict(render, args);
}

static Value
call_local_md5(Render *render, const Value *args)
{
	Value text = string_require(args[0], "local_md5()");
	char *digest = palloc(MD5_HEX_SIZE);
	const char *failure = NULL;

	if (!pg_md5_hash(text.string, text.length, digest, &failure))
		elog(ERROR, "could not compute MD5 hash: %s", failure);
	return value_string(digest);
}

static Value
fold_case(Value value)
{
	return string_fold_case(string_require(value, "diff_of_two_dicts()"));
}

/* The lists of the first dict, less what the second has under the same key, whatever its case. */
static Value
call_diff_of_two_dicts(Render *render, const Value *args)
{
	Value first = value_to_dict(args[0]);
	Value second = value_to_dict(args[1]);
	Value known = value_set(UNDEFINED);
	Value difference = value_dict();

	dict_each(entry, second)
	{
		Value items = value_to_list(entry->value);

		set_add(known, fold_case(entry->key));
		list_each(item, items)
			set_add(known, value_pair(fold_case(entry->key), fold_case(*item)));
	}
	dict_each(entry, first)
	{
		Value key = fold_case(entry->key);
		Value items = value_to_list(entry->value);
		Value missing = value_list();

		list_each(item, items)
		{
			if (!value_contains(known, value_pair(key, fold_case(*item))))
				list_push(missing, *item);
		}
		if (list_count(missing) > 0 || !value_contains(known, key))
			dict_put(difference, entry->key, missing);
	}
	return difference;
}

static Value
call_render(Render *render, const Value *args)
{
	return context_render_text(context_of(render), value_to_string(args[0]));
}

/* dbt writes the text under target/; there is no such folder here. */
static Value
call_write(Render *render, const Value *args)
{
	return EMPTY_TEXT;
}

static Value
make_modules(Context *context)
{
	return modules_value();
}

const ContextName helper_names[] = {
    {{"return", "data", call_return}, ALL_PHASES},
    {{"log", "msg, info=false", call_log}, ALL_PHASES},
    {{"print", "msg", call_print}, ALL_PHASES},
    {{"fromjson", "string, default=none", call_fromjson}, ALL_PHASES},
    {{"tojson", "value, default=none, sort_keys=false", call_tojson}, ALL_PHASES},
    {{"fromyaml", "value, default=none", call_fromyaml}, ALL_PHASES},
    {{"toyaml", "value, default=none, sort_keys=false", call_toyaml}, ALL_PHASES},
    {{"set", "value, default=none", call_set}, ALL_PHASES},
    {{"set_strict", "value", call_set_strict}, ALL_PHASES},
    {{"zip", "*iterables, **options", call_zip}, ALL_PHASES},
    {{"zip_strict", "*iterables", call_zip_strict}, ALL_PHASES},
    {{"local_md5", "value", call_local_md5}, ALL_PHASES},
    {{"diff_of_two_dicts", "dict_a, dict_b", call_diff_of_two_dicts}, ALL_PHASES},
    {{"render", "string", call_render}, MACRO_PHASES},
    {{"write", "payload", call_write}, MACRO_PHASES},
    {{"modules"}, ALL_PHASES, make_modules},
    {{NULL}},
};
