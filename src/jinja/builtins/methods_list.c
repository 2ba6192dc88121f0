/*
 * methods_list.c
 *		The methods of list and tuple.
 */
#include "common/runtime.h"

#include "jinja/builtins/methods.h"
#include "jinja/jinja.h"
#include "value/number.h"

/* Counts a negative index from the end, and brings it within the list. */
static int
clamp_index(Value list, Value index)
{
	int64 position = value_to_index(index);

	return (int) (position < 0 ? Max(position + list_count(list), 0)
	                           : Min(position, list_count(list)));
}

static int
find_item(Value sequence, Value item, int start, int stop)
{
	for (int i = start; i < stop; i++)
		if (value_equals(sequence.list->items[i], item))
			return i;
	runtime_raise(FAULT_VALUE, "%s is not in the %s", value_to_repr(item),
	              value_type_name(sequence));
}

static Value
method_append(Render *render, const Value *args)
{
	list_push(args[0], args[1]);
	return NONE;
}

static Value
method_clear(Render *render, const Value *args)
{
	list_clear(args[0]);
	return NONE;
}

static Value
method_copy(Render *render, const Value *args)
{
	return value_list_of(list_count(args[0]), list_items(args[0]));
}

static Value
method_count(Render *render, const Value *args)
{
	int count = 0;

	list_each(item, args[0])
		count += value_equals(*item, args[1]);
	return value_int(count);
}

static Value
method_extend(Render *render, const Value *args)
{
	list_push_all(args[0], args[1]);
	return NONE;
}

static Value
method_index(Render *render, const Value *args)
{
	int stop = value_is_given(args[3]) ? clamp_index(args[0], args[3]) : list_count(args[0]);

	return value_int(find_item(args[0], args[1], clamp_index(args[0], args[2]), stop));
}

static Value
method_insert(Render *render, const Value *args)
{
	list_insert_at(args[0], clamp_index(args[0], args[1]), args[2]);
	return NONE;
}

static Value
method_pop(Render *render, const Value *args)
{
	int64 index = value_to_index(args[1]);
	int count = list_count(args[0]);

	if (count == 0)
		runtime_raise(FAULT_VALUE, "cannot pop from an empty list");
	if (index < -count || index >= count)
		runtime_raise(FAULT_VALUE, "cannot pop item " INT64_FORMAT " from a list of %d", index,
		              count);
	return list_remove_at(args[0], clamp_index(args[0], args[1]));
}

static Value
method_remove(Render *render, const Value *args)
{
	list_remove_at(args[0], find_item(args[0], args[1], 0, list_count(args[0])));
	return NONE;
}

static Value
method_reverse(Render *render, const Value *args)
{
	list_reverse(args[0]);
	return NONE;
}

static Value
method_sort(Render *render, const Value *args)
{
	Value keys = method_copy(render, args);

	if (args[1].kind != VALUE_NONE)
		for (Value *key = keys.list->items; key < keys.list->items + keys.list->count; key++)
			*key = render_call(render, args[1], &(Arguments){.count = 1, .positional = key});
	if (list_count(keys) != list_count(args[0]))
		runtime_raise(FAULT_VALUE, "the list was changed while it was being sorted");
	list_sort_by(args[0], keys, value_is_true(args[2]));
	return NONE;
}

const Builtin list_methods[] = {
    {"append", "self, object", method_append},
    {"clear", "self", method_clear},
    {"copy", "self", method_copy},
    {"count", "self, value", method_count},
    {"extend", "self, iterable", method_extend},
    {"index", "self, value, start=0, stop=undefined", method_index},
    {"insert", "self, index, object", method_insert},
    {"pop", "self, index=-1", method_pop},
    {"remove", "self, value", method_remove},
    {"reverse", "self", method_reverse},
    {"sort", "self, key=none, reverse=false", method_sort},
    {NULL},
};

const Builtin tuple_methods[] = {
    {"count", "self, value", method_count},
    {"index", "self, value, start=0, stop=undefined", method_index},
    {NULL},
};
