/*
 * sequence.c
 *		The rows and columns of a table: sequences whose items may also be read by name.
 */
#include "postgres.h"

#include "context/record.h"
#include "context/sequence.h"
#include "value/set.h"

/* How many items agate shows when it prints a sequence. */
#define SAMPLE_SIZE 5

typedef struct Sequence
{
	Object object;
	Value items;     /* a tuple */
	Value positions; /* a dict of the items' names, in order; undefined if they have none */
	Value details;   /* a dict of further attributes, or undefined */
} Sequence;

Value
sequence_to_tuple(Value sequence)
{
	return sequence.kind == VALUE_TUPLE ? sequence
	                                    : value_tuple(list_count(sequence), list_items(sequence));
}

Value
sequence_create(const ObjectClass *class, Value items, Value positions, Value details)
{
	Sequence *sequence = object_create(class, sizeof(Sequence));

	sequence->items = sequence_to_tuple(items);
	sequence->positions = positions;
	sequence->details = details;
	return value_object(&sequence->object);
}

static Value
sequence_get_item(Object *self, Value key)
{
	const Sequence *sequence = (Sequence *) self;

	if (key.kind != VALUE_INT)
		key = sequence->positions.kind == VALUE_DICT ? value_get_item(sequence->positions, key)
		                                             : NONE;
	return key.kind == VALUE_INT ? value_get_item(sequence->items, key) : UNDEFINED;
}

static Value
sequence_get_attribute(Object *self, const char *name)
{
	return dict_get(((Sequence *) self)->details, name);
}

static Value
sequence_to_list(Object *self)
{
	return ((Sequence *) self)->items;
}

static void
sequence_print(StringInfo out, Object *self)
{
	Value items = sequence_to_list(self);

	appendStringInfo(out, "<agate.%s: (", self->class->name);
	for (int i = 0; i < Min(list_count(items), SAMPLE_SIZE); i++)
	{
		appendStringInfoString(out, i > 0 ? ", " : "");
		value_repr(out, list_items(items)[i]);
	}
	appendStringInfoString(out, list_count(items) > SAMPLE_SIZE ? ", ...)>" : ")>");
}

static bool
sequence_equals(Object *self, Value other)
{
	if (!value_is_sequence(other) && value_as_object(other, self->class) == NULL)
		return false;
	return value_equals(sequence_to_list(self), sequence_to_tuple(value_to_list(other)));
}

static Value
sequence_values(Render *render, const Value *args)
{
	return sequence_to_list(args[0].object);
}

static Value
sequence_keys(Render *render, const Value *args)
{
	Value positions = ((Sequence *) args[0].object)->positions;

	return positions.kind == VALUE_DICT ? sequence_to_tuple(dict_keys(positions)) : NONE;
}

static Value
sequence_dict(Render *render, const Value *args)
{
	const Sequence *sequence = (Sequence *) args[0].object;
	Value dict = value_dict();

	if (sequence->positions.kind != VALUE_DICT)
		runtime_raise(FAULT_TYPE, "the items of this %s have no names", value_type_name(args[0]));
	dict_each(entry, sequence->positions)
		dict_put(dict, entry->key, list_items(sequence->items)[entry->value.integer]);
	return dict;
}

static Value
sequence_items(Render *render, const Value *args)
{
	return sequence_to_tuple(dict_pairs(sequence_dict(render, args)));
}

static Value
column_values_distinct(Render *render, const Value *args)
{
	return sequence_to_tuple(value_to_list(value_set(sequence_values(render, args))));
}

static Value
without_nulls(Value items)
{
	Value present = value_list();

	list_each(item, items)
	{
		if (item->kind != VALUE_NONE)
			list_push(present, *item);
	}
	return present;
}

static Value
column_values_without_nulls(Render *render, const Value *args)
{
	return sequence_to_tuple(without_nulls(sequence_values(render, args)));
}

static Value
column_values_without_nulls_sorted(Render *render, const Value *args)
{
	Value sorted = without_nulls(sequence_values(render, args));

	list_sort_by(sorted, UNDEFINED, false);
	return sorted;
}

static Value
column_values_sorted(Render *render, const Value *args)
{
	Value sorted = column_values_without_nulls_sorted(render, args);

	while (list_count(sorted) < list_count(sequence_values(render, args)))
		list_push(sorted, NONE);
	return sorted;
}

static const Builtin sequence_methods[] = {
    {"values_distinct", "self", column_values_distinct},
    {"values_without_nulls", "self", column_values_without_nulls},
    {"values_sorted", "self", column_values_sorted},
    {"values_without_nulls_sorted", "self", column_values_without_nulls_sorted},
    {"values", "self", sequence_values},
    {"keys", "self", sequence_keys},
    {"items", "self", sequence_items},
    {"dict", "self", sequence_dict},
    {"get", "self, key, default=none", mapping_get},
    {NULL},
};

#define SEQUENCE_CLASS(class_name)                                                                 \
	{                                                                                              \
		.name = (class_name), .methods = sequence_methods, .get_item = sequence_get_item,          \
		.get_attribute = sequence_get_attribute, .to_list = sequence_to_list,                      \
		.print = sequence_print, .repr = sequence_print, .equals = sequence_equals,                \
		.to_plain = sequence_to_list,                                                              \
	}

const ObjectClass sequence_class = SEQUENCE_CLASS("MappedSequence");
const ObjectClass table_row_class = SEQUENCE_CLASS("Row");
const ObjectClass table_column_class = SEQUENCE_CLASS("Column");
