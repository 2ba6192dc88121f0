/*
 * named_tuple.c
 *		Tuples whose items have names, as some of Python's methods return.
 */
#include "common/runtime.h"

#include "value/object.h"
#include "value/text.h"

typedef struct NamedTuple
{
	Object object;
	const char *name;
	Value fields;
	Value items;
} NamedTuple;

static Value
tuple_get_attribute(Object *self, const char *name)
{
	return dict_get(((NamedTuple *) self)->fields, name);
}

static Value
tuple_items(Object *self)
{
	return ((NamedTuple *) self)->items;
}

static Value
tuple_get_item(Object *self, Value key)
{
	return value_get_item(tuple_items(self), key);
}

static void
tuple_repr(StringInfo out, Object *self)
{
	const NamedTuple *tuple = (NamedTuple *) self;
	const char *separator = "(";

	appendStringInfoString(out, tuple->name);
	dict_each(field, tuple->fields)
	{
		appendStringInfo(out, "%s%s=%s", separator, field->key.string, value_to_repr(field->value));
		separator = ", ";
	}
	appendStringInfoChar(out, ')');
}

static bool
tuple_equals(Object *self, Value other)
{
	return value_equals(tuple_items(self), other);
}

static int
tuple_compare(Object *self, Value other)
{
	return value_compare(tuple_items(self), other);
}

static uint32
tuple_hash(Object *self)
{
	return value_hash(tuple_items(self));
}

static const ObjectClass named_tuple_class = {
    .name = "tuple",
    .get_attribute = tuple_get_attribute,
    .get_item = tuple_get_item,
    .to_list = tuple_items,
    .repr = tuple_repr,
    .equals = tuple_equals,
    .compare = tuple_compare,
    .hash = tuple_hash,
    .to_plain = tuple_items,
};

Value
value_named_tuple(const char *name, const char *fields, const Value *items)
{
	NamedTuple *tuple = object_create(&named_tuple_class, sizeof(NamedTuple));
	Value names = string_split(value_string(fields), NONE, -1);

	tuple->name = name;
	tuple->items = value_tuple(list_count(names), items);
	tuple->fields = value_dict();
	list_each(field, names)
		dict_put(tuple->fields, *field, *items++);
	return value_object(&tuple->object);
}
