/*
 * sequence.c
 *		The rows and columns of a table: sequences whose items may also be read by name.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "context/record.h"
#include "context/sequence.h"
#include "value/datetime.h"
#include "value/decimal.h"
#include "value/number.h"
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

typedef struct DataType
{
	Object object;
	const char *name;
} DataType;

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

static const char *
agate_type_name(Oid type)
{
	switch (type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case OIDOID:
			return "Integer";
		case FLOAT4OID:
		case FLOAT8OID:
		case NUMERICOID:
			return "Number";
		case BOOLOID:
			return "Boolean";
		case DATEOID:
			return "Date";
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return "DateTime";
		default:
			return "Text";
	}
}

static Value
type_jsonify(Render *render, const Value *args)
{
	int64 instant;

	if (value_as_object(args[1], &decimal_class) != NULL)
		return value_float(value_to_double(args[1]));
	if (datetime_to_microseconds(args[1], &instant))
		return value_string(datetime_to_iso(args[1]));
	return args[1];
}

static Value
type_csvify(Render *render, const Value *args)
{
	int64 instant;

	if (datetime_to_microseconds(args[1], &instant))
		return value_string(datetime_to_iso(args[1]));
	return args[1].kind == VALUE_NONE ? NONE : value_to_string(args[1]);
}

static Value
type_to_plain(Object *self)
{
	return value_string(((DataType *) self)->name);
}

static void
type_print(StringInfo out, Object *self)
{
	value_print(out, type_to_plain(self));
}

static const Builtin type_methods[] = {
    {"jsonify", "self, d", type_jsonify},
    {"csvify", "self, d", type_csvify},
    {NULL},
};

static const ObjectClass type_class = {
    .name = "DataType",
    .methods = type_methods,
    .print = type_print,
    .repr = type_print,
    .to_plain = type_to_plain,
};

Value
sequence_data_type(Oid type)
{
	DataType *object = object_create(&type_class, sizeof(DataType));

	object->name = agate_type_name(type);
	return value_object(&object->object);
}
