/*
 * methods_dict.c
 *		The methods of dict, and the views that three of them give.
 */
#include "common/runtime.h"

#include "jinja/builtins/methods.h"
#include "value/set.h"

/* A view shows the dict as it is when the view is used. */
typedef struct DictView
{
	Object object;
	Value dict;
	Value (*contents)(Value dict);
} DictView;

static Value
view_to_list(Object *self)
{
	const DictView *view = (DictView *) self;

	return view->contents(view->dict);
}

static int64
view_length(Object *self)
{
	return dict_count(((DictView *) self)->dict);
}

static void
view_repr(StringInfo out, Object *self)
{
	appendStringInfo(out, "%s(", self->class->name);
	value_repr(out, view_to_list(self));
	appendStringInfoChar(out, ')');
}

static bool
keys_contain(Object *self, Value key)
{
	return dict_find(((DictView *) self)->dict, key) != NULL;
}

/* Views of keys and of items behave as sets. */
static bool
view_equals(Object *self, Value other)
{
	Value items;

	if ((!value_as_object(other, &set_class) && !value_as_object(other, self->class)) ||
	    value_length(other) != view_length(self))
		return false;
	items = value_to_list(other);
	list_each(item, items)
		if (!value_contains(value_object(self), *item))
			return false;
	return true;
}

static Value
view_operate(Operator op, Value a, Value b)
{
	return op == OPERATOR_SUBTRACT ? set_difference(a, b) : UNDEFINED;
}

static Value
method_isdisjoint(Render *render, const Value *args)
{
	return value_bool(set_is_disjoint(args[0], args[1]));
}

static const Builtin view_methods[] = {
    {"isdisjoint", "self, other", method_isdisjoint},
    {NULL},
};

#define VIEW_BEHAVIOUR                                                                             \
	.to_list = view_to_list, .length = view_length, .repr = view_repr, .to_plain = view_to_list
#define SET_BEHAVIOUR .methods = view_methods, .equals = view_equals, .operate = view_operate

static const ObjectClass keys_class = {
    .name = "dict_keys", .contains = keys_contain, VIEW_BEHAVIOUR, SET_BEHAVIOUR};
static const ObjectClass items_class = {.name = "dict_items", VIEW_BEHAVIOUR, SET_BEHAVIOUR};
static const ObjectClass values_class = {.name = "dict_values", VIEW_BEHAVIOUR};

static Value
view_create(const ObjectClass *class, Value dict, Value (*contents)(Value))
{
	DictView *view = object_create(class, sizeof(DictView));

	view->dict = dict;
	view->contents = contents;
	return value_object(&view->object);
}

static Value
method_keys(Render *render, const Value *args)
{
	return view_create(&keys_class, args[0], dict_keys);
}

static Value
method_values(Render *render, const Value *args)
{
	return view_create(&values_class, args[0], dict_values);
}

static Value
method_items(Render *render, const Value *args)
{
	return view_create(&items_class, args[0], dict_pairs);
}

static Value
method_clear(Render *render, const Value *args)
{
	dict_clear(args[0]);
	return NONE;
}

static Value
method_copy(Render *render, const Value *args)
{
	return dict_copy(args[0]);
}

static Value
method_fromkeys(Render *render, const Value *args)
{
	Value keys = value_to_list(args[1]);
	Value dict = value_dict();

	list_each(key, keys)
		dict_put(dict, *key, args[2]);
	return dict;
}

static Value
method_get(Render *render, const Value *args)
{
	const DictEntry *entry = dict_find(args[0], args[1]);

	return entry != NULL ? entry->value : args[2];
}

static Value
method_pop(Render *render, const Value *args)
{
	Value value = method_get(render, args);

	if (!dict_remove(args[0], args[1]) && !value_is_given(args[2]))
		runtime_raise(FAULT_VALUE, "key %s is not in the dict", value_to_repr(args[1]));
	return value;
}

static Value
method_popitem(Render *render, const Value *args)
{
	DictEntry last;

	if (dict_count(args[0]) == 0)
		runtime_raise(FAULT_VALUE, "cannot pop from an empty dict");
	last = dict_entries(args[0])[dict_count(args[0]) - 1];
	dict_remove(args[0], last.key);
	return value_pair(last.key, last.value);
}

static Value
method_setdefault(Render *render, const Value *args)
{
	const DictEntry *entry = dict_find(args[0], args[1]);

	return (entry != NULL ? entry : dict_put(args[0], args[1], args[2]))->value;
}

static Value
method_update(Render *render, const Value *args)
{
	if (list_count(args[1]) > 1)
		runtime_raise(FAULT_TYPE, "update() takes at most one positional argument");
	list_each(other, args[1])
	{
		if (other->kind == VALUE_NONE)
			value_raise_expected(*other, "a mapping or a list of pairs");
		dict_update(args[0], *other);
	}
	dict_update(args[0], args[2]);
	return NONE;
}

const Builtin dict_methods[] = {
    {"clear", "self", method_clear},
    {"copy", "self", method_copy},
    {"fromkeys", "self, iterable, value=none", method_fromkeys},
    {"get", "self, key, default=none", method_get},
    {"items", "self", method_items},
    {"keys", "self", method_keys},
    {"pop", "self, key, default=undefined", method_pop},
    {"popitem", "self", method_popitem},
    {"setdefault", "self, key, default=none", method_setdefault},
    {"update", "self, *other, **entries", method_update},
    {"values", "self", method_values},
    {NULL},
};
