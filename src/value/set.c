/*
 * set.c
 *		Sets, kept as the keys of a dict.
 */
#include "common/runtime.h"

#include "value/set.h"

typedef struct Set
{
	Object object;
	Value members;
} Set;

static inline Value
members_of(Value set)
{
	return ((Set *) set.object)->members;
}

static Value
as_set(Value iterable)
{
	return value_as_object(iterable, &set_class) ? iterable : value_set(iterable);
}

static void
add_all(Value set, Value iterable)
{
	Value items = value_to_list(iterable);

	list_each(item, items)
		set_add(set, *item);
}

Value
value_set(Value iterable)
{
	Set *set = object_create(&set_class, sizeof(Set));

	set->members = value_dict();
	add_all(value_object(&set->object), iterable);
	return value_object(&set->object);
}

bool
set_add(Value set, Value member)
{
	int before = dict_count(members_of(set));

	dict_put(members_of(set), member, NONE);
	return dict_count(members_of(set)) > before;
}

/* The members of a that are, or are not, in b. */
static Value
filter_members(Value a, Value b, bool in_b)
{
	Value members = members_of(as_set(a));
	Value others = members_of(as_set(b));
	Value result = value_set(UNDEFINED);

	dict_each(entry, members)
		if ((dict_find(others, entry->key) != NULL) == in_b)
			set_add(result, entry->key);
	return result;
}

Value
set_difference(Value a, Value b)
{
	return filter_members(a, b, false);
}

bool
set_is_subset(Value a, Value b)
{
	return !value_is_true(set_difference(a, b));
}

bool
set_is_disjoint(Value a, Value b)
{
	return !value_is_true(filter_members(a, b, true));
}

static Value
replace_members(Value set, Value other)
{
	*members_of(set).dict = *members_of(other).dict;
	return NONE;
}

static Value
filter_by_each(Value set, Value others, bool in_others)
{
	Value result = value_set(set);

	list_each(other, others)
		result = filter_members(result, *other, in_others);
	return result;
}

static Value
method_add(Render *render, const Value *args)
{
	set_add(args[0], args[1]);
	return NONE;
}

static Value
method_clear(Render *render, const Value *args)
{
	dict_clear(members_of(args[0]));
	return NONE;
}

static Value
method_copy(Render *render, const Value *args)
{
	return value_set(args[0]);
}

static Value
method_discard(Render *render, const Value *args)
{
	dict_remove(members_of(args[0]), args[1]);
	return NONE;
}

static Value
method_remove(Render *render, const Value *args)
{
	if (!dict_remove(members_of(args[0]), args[1]))
		runtime_raise(FAULT_VALUE, "%s is not in the set", value_to_repr(args[1]));
	return NONE;
}

static Value
method_pop(Render *render, const Value *args)
{
	Value members = members_of(args[0]);
	Value member;

	if (dict_count(members) == 0)
		runtime_raise(FAULT_VALUE, "cannot pop from an empty set");
	member = dict_entries(members)[dict_count(members) - 1].key;
	dict_remove(members, member);
	return member;
}

static Value
method_update(Render *render, const Value *args)
{
	list_each(other, args[1])
		add_all(args[0], *other);
	return NONE;
}

static Value
method_union(Render *render, const Value *args)
{
	Value result = value_set(args[0]);

	method_update(render, (Value[]){result, args[1]});
	return result;
}

static Value
method_intersection(Render *render, const Value *args)
{
	return filter_by_each(args[0], args[1], true);
}

static Value
method_intersection_update(Render *render, const Value *args)
{
	return replace_members(args[0], method_intersection(render, args));
}

static Value
method_difference(Render *render, const Value *args)
{
	return filter_by_each(args[0], args[1], false);
}

static Value
method_difference_update(Render *render, const Value *args)
{
	return replace_members(args[0], method_difference(render, args));
}

static Value
method_symmetric_difference(Render *render, const Value *args)
{
	Value other = as_set(args[1]);
	Value result = set_difference(args[0], other);

	add_all(result, set_difference(other, args[0]));
	return result;
}

static Value
method_symmetric_difference_update(Render *render, const Value *args)
{
	return replace_members(args[0], method_symmetric_difference(render, args));
}

static Value
method_isdisjoint(Render *render, const Value *args)
{
	return value_bool(set_is_disjoint(args[0], args[1]));
}

static Value
method_issubset(Render *render, const Value *args)
{
	return value_bool(set_is_subset(args[0], args[1]));
}

static Value
method_issuperset(Render *render, const Value *args)
{
	return value_bool(set_is_subset(args[1], args[0]));
}

static const Builtin set_methods[] = {
    {"add", "self, member", method_add},
    {"clear", "self", method_clear},
    {"copy", "self", method_copy},
    {"difference", "self, *others", method_difference},
    {"difference_update", "self, *others", method_difference_update},
    {"discard", "self, member", method_discard},
    {"intersection", "self, *others", method_intersection},
    {"intersection_update", "self, *others", method_intersection_update},
    {"isdisjoint", "self, other", method_isdisjoint},
    {"issubset", "self, other", method_issubset},
    {"issuperset", "self, other", method_issuperset},
    {"pop", "self", method_pop},
    {"remove", "self, member", method_remove},
    {"symmetric_difference", "self, other", method_symmetric_difference},
    {"symmetric_difference_update", "self, other", method_symmetric_difference_update},
    {"union", "self, *others", method_union},
    {"update", "self, *others", method_update},
    {NULL},
};

/* Python's order is arbitrary, except that it gives small integers sorted. */
static Value
set_to_list(Object *self)
{
	Value members = dict_keys(((Set *) self)->members);

	list_each(member, members)
		if (member->kind != VALUE_INT)
			return members;
	list_sort_by(members, UNDEFINED, false);
	return members;
}

static int64
set_length(Object *self)
{
	return dict_count(((Set *) self)->members);
}

static bool
set_contains(Object *self, Value item)
{
	return dict_find(((Set *) self)->members, item) != NULL;
}

static void
set_repr(StringInfo out, Object *self)
{
	int start = out->len;

	if (set_length(self) == 0)
	{
		appendStringInfoString(out, "set()");
		return;
	}
	value_repr(out, set_to_list(self));
	out->data[start] = '{';
	out->data[out->len - 1] = '}';
}

static bool
set_equals(Object *self, Value other)
{
	return value_as_object(other, &set_class) &&
	       value_equals(((Set *) self)->members, members_of(other));
}

static Value
set_operate(Operator op, Value a, Value b)
{
	if (op != OPERATOR_SUBTRACT || !value_as_object(a, &set_class) ||
	    !value_as_object(b, &set_class))
		return UNDEFINED;
	return set_difference(a, b);
}

const ObjectClass set_class = {
    .name = "set",
    .methods = set_methods,
    .to_list = set_to_list,
    .length = set_length,
    .contains = set_contains,
    .repr = set_repr,
    .equals = set_equals,
    .operate = set_operate,
    .to_plain = set_to_list,
    .to_parts = set_to_list,
    .from_parts = value_set,
};
