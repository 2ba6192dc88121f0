/*
 * value.c
 *		What any value can be asked: its type, truth, length, items and slices.
 */
#include "common/runtime.h"

#include "value/bookmark.h"
#include "value/number.h"
#include "value/set.h"
#include "value/text.h"

/* The positions that a slice picks. */
typedef struct Stride
{
	int64 start;
	int64 step;
	int64 count;
} Stride;

void (*value_write_hook)(Value container);

/* Stands for the class of a value that is no object, so that members can be tested directly. */
static const ObjectClass no_class;

static inline const ObjectClass *
class_of(Value value)
{
	return value.kind == VALUE_OBJECT ? value.object->class : &no_class;
}

const char *
value_type_name(Value value)
{
	static const char *const names[] = {
	    [VALUE_UNDEFINED] = "Undefined", [VALUE_NONE] = "NoneType",
	    [VALUE_BOOL] = "bool",           [VALUE_INT] = "int",
	    [VALUE_FLOAT] = "float",         [VALUE_STRING] = "str",
	    [VALUE_LIST] = "list",           [VALUE_TUPLE] = "tuple",
	    [VALUE_DICT] = "dict",
	};

	return value.kind == VALUE_OBJECT ? value.object->class->name : names[value.kind];
}

void
value_raise_undefined(Value value)
{
	if (value.string == NULL)
		runtime_raise(FAULT_UNDEFINED, "a value that is needed here is undefined");
	runtime_raise(FAULT_UNDEFINED, "\"%s\" is undefined", value.string);
}

void
value_raise_expected(Value value, const char *expected)
{
	if (value.kind == VALUE_UNDEFINED)
		value_raise_undefined(value);
	runtime_raise(FAULT_TYPE, "expected %s, not a value of type %s", expected,
	              value_type_name(value));
}

bool
value_is_mapping(Value value)
{
	return value.kind == VALUE_DICT || class_of(value)->is_mapping;
}

bool
value_is_iterable(Value value)
{
	return value.kind == VALUE_UNDEFINED || value.kind == VALUE_STRING ||
	       value.kind == VALUE_DICT || value_is_sequence(value) ||
	       class_of(value)->to_list != NULL || class_of(value)->next != NULL;
}

bool
value_is_true(Value value)
{
	const ObjectClass *class = class_of(value);

	switch ((ValueKind) value.kind)
	{
		case VALUE_UNDEFINED:
		case VALUE_NONE:
			return false;
		case VALUE_BOOL:
			return value.boolean;
		case VALUE_INT:
			return value.integer != 0;
		case VALUE_FLOAT:
			return value.real != 0;
		case VALUE_STRING:
			return value.length > 0;
		case VALUE_LIST:
		case VALUE_TUPLE:
			return value.list->count > 0;
		case VALUE_DICT:
			return value.dict->count > 0;
		case VALUE_OBJECT:
			break;
	}
	if (class->is_true != NULL)
		return class->is_true(value.object);
	return (class->length == NULL && class->to_list == NULL) || value_length(value) > 0;
}

int64
value_length(Value value)
{
	const ObjectClass *class = class_of(value);

	if (value_is_sequence(value) || value.kind == VALUE_UNDEFINED)
		return list_count(value);
	if (value.kind == VALUE_DICT)
		return dict_count(value);
	if (value.kind == VALUE_STRING)
		return string_length(value);
	if (class->length != NULL)
		return class->length(value.object);
	if (class->to_list != NULL)
		return list_count(class->to_list(value.object));
	runtime_raise(FAULT_TYPE, "a value of type %s has no length", value_type_name(value));
}

static Value
next_character(Value string, int *offset)
{
	const char *start = string.string + *offset;
	const char *end = start;

	character_read(&end);
	*offset += (int) (end - start);
	return value_string_copy(start, end - start);
}

ValueCursor
value_iterate(Value iterable)
{
	if (iterable.kind == VALUE_STRING || class_of(iterable)->next != NULL)
		return (ValueCursor){.source = iterable};
	return (ValueCursor){.source = value_to_list(iterable)};
}

bool
value_next(ValueCursor *cursor, Value *item)
{
	Value source = cursor->source;

	runtime_check_interrupts();
	if (source.kind == VALUE_OBJECT)
	{
		runtime_check_stack();
		return source.object->class->next(source.object, item);
	}
	if (cursor->position >=
	    (source.kind == VALUE_STRING ? (int) source.length : list_count(source)))
		return false;
	if (source.kind == VALUE_STRING)
		*item = next_character(source, &cursor->position);
	else
		*item = source.list->items[cursor->position++];
	return true;
}

Value
value_to_list(Value iterable)
{
	ValueCursor cursor = {.source = iterable};
	Value list;
	Value item;

	if (value_is_sequence(iterable))
		return iterable;
	if (iterable.kind == VALUE_DICT)
		return dict_keys(iterable);
	if (class_of(iterable)->to_list != NULL)
		return class_of(iterable)->to_list(iterable.object);
	if (!value_is_iterable(iterable))
		runtime_raise(FAULT_TYPE, "a value of type %s is not iterable", value_type_name(iterable));

	list = value_list();
	while (value_next(&cursor, &item))
		list_push(list, item);
	return list;
}

bool
value_contains(Value container, Value item)
{
	ValueCursor cursor;
	Value candidate;

	if (container.kind == VALUE_DICT)
		return dict_find(container, item) != NULL;
	if (container.kind == VALUE_STRING)
		return string_search(container, string_require(item, "\"in\" with a string"), 0) >= 0;
	if (class_of(container)->contains != NULL)
		return class_of(container)->contains(container.object, item);
	if (class_of(container)->is_mapping && class_of(container)->get_item != NULL)
		return value_get_item(container, item).kind != VALUE_UNDEFINED;

	cursor = value_iterate(container);
	while (value_next(&cursor, &candidate))
		if (value_equals(candidate, item))
			return true;
	return false;
}

Value
value_get_item(Value container, Value key)
{
	int64 index;

	if (container.kind == VALUE_DICT)
	{
		const DictEntry *entry = value_is_hashable(key) ? dict_find(container, key) : NULL;

		return entry != NULL ? entry->value : UNDEFINED;
	}
	if (class_of(container)->get_item != NULL)
		return class_of(container)->get_item(container.object, key);
	if ((key.kind != VALUE_INT && key.kind != VALUE_BOOL) ||
	    (container.kind != VALUE_STRING && !value_is_sequence(container)))
		return UNDEFINED;

	index = value_to_index(key);
	if (container.kind == VALUE_STRING)
		return bookmark_item(&(Bookmark){0}, container, index);
	if (index < 0)
		index += container.list->count;
	return index >= 0 && index < container.list->count ? container.list->items[index] : UNDEFINED;
}

static int64
slice_bound(Value bound, int64 length, bool backwards, int64 if_none)
{
	int64 position;

	if (bound.kind == VALUE_NONE || !value_is_given(bound))
		return if_none;
	position = value_to_index(bound);
	if (position < 0)
		return Max(position + length, backwards ? -1 : 0);
	return Min(position, backwards ? length - 1 : length);
}

static Stride
slice_stride(int64 length, Value start, Value stop, Value step)
{
	Stride stride = {.step = value_is_absent(step) ? 1 : value_to_int(step)};
	bool backwards = stride.step < 0;
	int64 distance;

	if (stride.step == 0)
		runtime_raise(FAULT_VALUE, "slice step cannot be zero");
	stride.start = slice_bound(start, length, backwards, backwards ? length - 1 : 0);
	distance = slice_bound(stop, length, backwards, backwards ? -1 : length) - stride.start;
	if (backwards ? distance < 0 : distance > 0)
		stride.count = (distance + (backwards ? 1 : -1)) / stride.step + 1;
	return stride;
}

Value
value_slice(Value sequence, Value start, Value stop, Value step)
{
	Stride stride;
	Value items;
	Value slice;

	if (sequence.kind == VALUE_UNDEFINED)
		value_raise_undefined(sequence);
	if (sequence.kind != VALUE_STRING && !value_is_sequence(sequence) &&
	    (class_of(sequence)->get_item == NULL || class_of(sequence)->to_list == NULL))
		runtime_raise(FAULT_TYPE, "a value of type %s cannot be sliced", value_type_name(sequence));

	items = sequence.kind == VALUE_STRING ? sequence : value_to_list(sequence);
	stride = slice_stride(value_length(items), start, stop, step);
	if (sequence.kind == VALUE_STRING && stride.step == 1)
		return string_substring(sequence, stride.start, stride.start + stride.count);

	items = value_to_list(items);
	if (stride.step == 1)
		return list_part(items, (int) stride.start, (int) stride.count);
	slice = value_list();
	slice.kind = items.kind;
	for (int64 i = 0; i < stride.count; i++)
		list_push(slice, items.list->items[stride.start + i * stride.step]);
	return sequence.kind == VALUE_STRING ? string_join(value_string(""), slice) : slice;
}
