/*
 * filters_sequence.c
 *		Filters that sort, fold or pick from the items of their input.
 */
#include "common/runtime.h"

#include "common/pg_prng.h"
#include "jinja/builtins/builtins.h"
#include "jinja/render.h"
#include "value/number.h"
#include "value/text.h"

KeyReader
key_reader(Render *render, Value attribute)
{
	KeyReader reader = {.render = render};

	if (attribute.kind == VALUE_NONE)
		return reader;
	if (attribute.kind != VALUE_STRING)
	{
		reader.path = value_list_of(1, &attribute);
		return reader;
	}

	reader.path = string_split(attribute, value_string("."), -1);
	for (int i = 0; i < list_count(reader.path); i++)
	{
		Value *step = &reader.path.list->items[i];

		if (step->length > 0 && strspn(step->string, "0123456789") == step->length)
			*step = value_try_integer(*step, 10);
	}
	return reader;
}

Value
key_read(const KeyReader *reader, Value item)
{
	runtime_check_interrupts();
	list_each(step, reader->path)
	{
		item = render_get_item(reader->render, item, *step);
		if (item.kind == VALUE_UNDEFINED && !value_is_absent(reader->fallback))
			item = reader->fallback;
	}
	return reader->folds_case && item.kind == VALUE_STRING ? string_lower(item) : item;
}

Value
mapping_pairs(const Render *render, Value mapping, const char *filter)
{
	if (mapping.kind == VALUE_UNDEFINED && render->settings.lenient_undefined)
		return value_list();
	if (mapping.kind == VALUE_UNDEFINED)
		value_raise_undefined(mapping);
	if (!value_is_mapping(mapping))
		runtime_raise(FAULT_TYPE, "%s() needs a mapping, not %s", filter, value_type_name(mapping));
	return dict_pairs(value_to_dict(mapping));
}

int64
random_below(int64 limit)
{
	return (int64) pg_prng_uint64_range(&pg_global_prng_state, 0, limit - 1);
}

static Value
new_list_of(Value iterable)
{
	Value list = value_list();

	list_push_all(list, iterable);
	return list;
}

static Value
read_keys(const KeyReader *reader, Value iterable)
{
	Value items = value_to_list(iterable);
	Value keys;

	if (list_count(reader->path) == 0 && !reader->folds_case)
		return items;
	keys = value_list();
	list_each(item, items)
		list_push(keys, key_read(reader, *item));
	return keys;
}

static Value
filter_list(Render *render, const Value *args)
{
	return new_list_of(args[0]);
}

static Value
filter_length(Render *render, const Value *args)
{
	return value_int(value_length(args[0]));
}

static Value
filter_join(Render *render, const Value *args)
{
	KeyReader reader = key_reader(render, args[2]);

	return with_marks(string_join(value_to_string(args[1]), read_keys(&reader, args[0])), 0);
}

static Value
filter_first(Render *render, const Value *args)
{
	ValueCursor cursor = value_iterate(args[0]);
	Value item;

	return value_next(&cursor, &item) ? item : UNDEFINED;
}

/* For filters that need to reach the end of their input without using it up. */
static Value
require_items(Value value, const char *filter)
{
	if (value.kind == VALUE_OBJECT && value.object->class->next != NULL)
		runtime_raise_with_hint(FAULT_TYPE, "Put \"| list\" before it.", "%s() cannot take a %s",
		                        filter, value_type_name(value));
	return value_to_list(value);
}

static Value
filter_last(Render *render, const Value *args)
{
	Value items = require_items(args[0], "last");

	return list_count(items) > 0 ? list_items(items)[list_count(items) - 1] : UNDEFINED;
}

static Value
filter_random(Render *render, const Value *args)
{
	Value items = require_items(args[0], "random");

	return list_count(items) > 0 ? list_items(items)[random_below(list_count(items))] : UNDEFINED;
}

static Value
filter_reverse(Render *render, const Value *args)
{
	Value input = args[0];
	Value items;

	if (input.kind == VALUE_STRING)
		return with_marks(value_slice(input, NONE, NONE, value_int(-1)),
		                  input.flags & VALUE_MARKUP);
	items = new_list_of(input);
	list_reverse(items);

	/* Python's reversed() gives an iterator; for what that refuses, Jinja makes a list. */
	if (input.kind == VALUE_OBJECT && input.object->class->next != NULL)
		return items;
	return generator_over(items);
}

static Value
filter_sum(Render *render, const Value *args)
{
	KeyReader reader = key_reader(render, args[1]);
	Value items = value_to_list(args[0]);
	Value sum = args[2];

	if (sum.kind == VALUE_STRING)
		runtime_raise_with_hint(FAULT_TYPE, "Use \"join\".", "sum() cannot add strings");
	list_each(item, items)
		sum = value_operate(OPERATOR_ADD, sum, key_read(&reader, *item));
	return sum;
}

/* The first item that no other beats. */
static Value
find_extreme(Render *render, const Value *args, Comparison beats)
{
	KeyReader reader = key_reader(render, args[2]);
	Value items = value_to_list(args[0]);
	Value best = UNDEFINED;
	Value best_key = UNDEFINED;

	reader.folds_case = !value_is_true(args[1]);
	list_each(item, items)
	{
		Value key = key_read(&reader, *item);

		if (item == list_items(items) || comparison_holds(beats, key, best_key))
		{
			best = *item;
			best_key = key;
		}
	}
	return best;
}

static Value
filter_min(Render *render, const Value *args)
{
	return find_extreme(render, args, COMPARISON_LESS);
}

static Value
filter_max(Render *render, const Value *args)
{
	return find_extreme(render, args, COMPARISON_GREATER);
}

/* Each key is a list, so equal items that have no order, such as none, can still be sorted. */
static Value
filter_sort(Render *render, const Value *args)
{
	Value items = new_list_of(args[0]);
	Value attributes = args[3].kind == VALUE_STRING ? string_split(args[3], value_string(","), -1)
	                                                : value_list_of(1, &args[3]);
	Value keys = value_list();

	list_each(item, items)
		list_push(keys, value_list());
	list_each(attribute, attributes)
	{
		KeyReader reader = key_reader(render, *attribute);

		reader.folds_case = !value_is_true(args[2]);
		for (int i = 0; i < list_count(items); i++)
			list_push(list_items(keys)[i], key_read(&reader, list_items(items)[i]));
	}
	list_sort_by(items, keys, value_to_index(args[1]) != 0); /* so sort('name') is refused */
	return items;
}

static Value
filter_dictsort(Render *render, const Value *args)
{
	const char *by = value_to_cstring(args[2]);
	bool by_value = strcmp(by, "value") == 0;
	KeyReader reader = key_reader(render, value_int(by_value));
	Value pairs;

	if (!by_value && strcmp(by, "key") != 0)
		runtime_raise(FAULT_VALUE, "dictsort() sorts only by \"key\" or by \"value\"");
	reader.folds_case = !value_is_true(args[1]);
	pairs = mapping_pairs(render, args[0], "dictsort");
	list_sort_by(pairs, read_keys(&reader, pairs), value_is_true(args[3]));
	return pairs;
}

/* A group is named as its first member spells it. */
static Value
filter_groupby(Render *render, const Value *args)
{
	KeyReader names = key_reader(render, args[1]);
	KeyReader keys;
	Value items = new_list_of(args[0]);
	Value groups = value_list();
	Value members = UNDEFINED;
	Value previous = UNDEFINED;

	names.fallback = args[2];
	keys = names;
	keys.folds_case = !value_is_true(args[3]);
	list_sort_by(items, new_list_of(read_keys(&keys, items)), false);
	list_each(item, items)
	{
		Value key = key_read(&keys, *item);

		if (list_count(groups) == 0 || !value_equals(key, previous))
		{
			members = value_list();
			list_push(groups, with_marks(value_pair(key_read(&names, *item), members), MARK_GROUP));
		}
		list_push(members, *item);
		previous = key;
	}
	return groups;
}

const Builtin sequence_filters[] = {
    {"list", "value", filter_list},
    {"length", "obj", filter_length},
    {"count", "obj", filter_length},
    {"join", "value, d='', attribute=none", filter_join},
    {"first", "seq", filter_first},
    {"last", "seq", filter_last},
    {"random", "seq", filter_random},
    {"reverse", "value", filter_reverse},
    {"sum", "iterable, attribute=none, start=0", filter_sum},
    {"min", "value, case_sensitive=false, attribute=none", filter_min},
    {"max", "value, case_sensitive=false, attribute=none", filter_max},
    {"sort", "value, reverse=false, case_sensitive=false, attribute=none", filter_sort},
    {"dictsort", "value, case_sensitive=false, by='key', reverse=false", filter_dictsort},
    {"groupby", "value, attribute, default=none, case_sensitive=false", filter_groupby},
    {NULL},
};
