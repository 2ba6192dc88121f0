/*
 * pack.c
 *		Taking a value elsewhere: to another memory context, or as bytes to another process.
 *
 * An object travels as its parts if its class can rebuild it, and otherwise as its plain stand-in.
 */
#include "common/runtime.h"

#include "value/datetime.h"
#include "value/decimal.h"
#include "value/number.h"
#include "value/set.h"

/* A pack names a class by its place here, since addresses differ between processes. */
static const ObjectClass *const packed_classes[] = {
    &big_integer_class, &decimal_class,  &set_class,       &date_class,
    &time_class,        &datetime_class, &timedelta_class, &zone_class,
};

static Value
copy_sequence(Value sequence)
{
	const ValueList *original = sequence.list;
	Value copy = value_list_of(original->count, original->items);

	for (int i = 0; i < original->count; i++)
		copy.list->items[i] = value_copy(original->items[i]);
	if (original->lines != NULL)
		copy.list->lines = memcpy(palloc(original->count * sizeof(int)), original->lines,
		                          original->count * sizeof(int));
	sequence.list = copy.list;
	return sequence;
}

static Value
copy_dict(Value dict)
{
	Value copy = value_dict_with_room(dict_count(dict));

	dict_each(entry, dict)
		dict_put(copy, value_copy(entry->key), value_copy(entry->value))->line = entry->line;
	dict.dict = copy.dict;
	return dict;
}

/* An object that has neither parts nor a stand-in, such as a macro, is shared. */
static Value
copy_object(Value value)
{
	const ObjectClass *class = value.object->class;

	if (class->to_parts != NULL)
		return class->from_parts(value_copy(class->to_parts(value.object)));
	return class->to_plain != NULL ? value_copy(class->to_plain(value.object)) : value;
}

Value
value_copy(Value value)
{
	if (value.kind == VALUE_STRING)
		value.string = value_string_copy(value.string, value.length).string;
	else if (value.kind == VALUE_UNDEFINED && value.string != NULL)
		value.string = pstrdup(value.string);
	else if (value_is_sequence(value) || value.kind == VALUE_DICT || value.kind == VALUE_OBJECT)
	{
		runtime_check_stack();
		runtime_check_interrupts();
		if (value.kind == VALUE_OBJECT)
			return copy_object(value);
		return value.kind == VALUE_DICT ? copy_dict(value) : copy_sequence(value);
	}
	return value;
}

/* Seven bits to a byte, the lowest first. */
static void
pack_number(StringInfo out, uint64 number)
{
	for (; number >= 0x80; number >>= 7)
		appendStringInfoCharMacro(out, (char) (number | 0x80));
	appendStringInfoCharMacro(out, (char) number);
}

static void
pack_contents(StringInfo out, Value value)
{
	runtime_check_stack();
	runtime_check_interrupts();
	pack_number(out, value_length(value));
	list_each(item, value)
	{
		pack_number(out,
		            value.list->lines != NULL ? value.list->lines[item - value.list->items] : 0);
		value_pack(out, *item);
	}
	dict_each(entry, value)
	{
		pack_number(out, entry->line);
		value_pack(out, entry->key);
		value_pack(out, entry->value);
	}
}

static void
pack_object(StringInfo out, Value value)
{
	const ObjectClass *class = value.object->class;

	runtime_check_stack();
	for (Size i = 0; i < lengthof(packed_classes); i++)
		if (class == packed_classes[i])
		{
			pack_number(out, VALUE_OBJECT);
			pack_number(out, i);
			value_pack(out, class->to_parts(value.object));
			return;
		}
	value_pack(out,
	           class->to_plain != NULL ? class->to_plain(value.object) : value_to_string(value));
}

void
value_pack(StringInfo out, Value value)
{
	if (value.kind == VALUE_OBJECT)
	{
		pack_object(out, value);
		return;
	}
	pack_number(out, value.kind | value.flags << BITS_PER_BYTE);
	if (value.kind == VALUE_BOOL)
		pack_number(out, value.boolean);
	else if (value.kind == VALUE_INT || value.kind == VALUE_FLOAT)
		pack_number(out, value.integer);
	else if (value.kind == VALUE_STRING)
	{
		pack_number(out, value.length);
		appendBinaryStringInfo(out, value.string, (int) value.length + 1);
	}
	else if (!value_is_absent(value))
		pack_contents(out, value);
}

static void
check_pack(bool is_sound)
{
	if (!is_sound)
		runtime_raise(FAULT_VALUE, "a packed value is damaged");
}

static uint64
unpack_number(StringInfo in)
{
	uint64 number = 0;

	for (int shift = 0;; shift += 7)
	{
		uint64 byte;

		check_pack(in->cursor < in->len && shift < 64);
		byte = (uint8) in->data[in->cursor++];
		number |= (byte & 0x7F) << shift;
		if (byte < 0x80)
			return number;
	}
}

/* A count of things that take a byte or more each. */
static int
unpack_count(StringInfo in)
{
	uint64 count = unpack_number(in);

	check_pack(count <= (uint64) (in->len - in->cursor));
	return (int) count;
}

static ValueList *
unpack_sequence(StringInfo in)
{
	ValueList *list = value_list().list;

	runtime_check_stack();
	list->count = list->capacity = unpack_count(in);
	if (list->count > 0)
		list->items = palloc(list->count * sizeof(Value));
	for (int i = 0; i < list->count; i++)
	{
		int line = (int) unpack_number(in);

		if (line != 0 && list->lines == NULL)
			list->lines = palloc0(list->count * sizeof(int));
		if (line != 0)
			list->lines[i] = line;
		list->items[i] = value_unpack(in);
	}
	return list;
}

static ValueDict *
unpack_dict(StringInfo in)
{
	int count = unpack_count(in);
	Value dict = value_dict_with_room(count);

	runtime_check_stack();
	for (int i = 0; i < count; i++)
	{
		int line = (int) unpack_number(in);
		Value key = value_unpack(in);

		dict_put(dict, key, value_unpack(in))->line = line;
	}
	return dict.dict;
}

Value
value_unpack(StringInfo in)
{
	uint64 tag = unpack_number(in);
	Value value = {.kind = (uint8) tag, .flags = (uint8) (tag >> BITS_PER_BYTE)};

	check_pack(value.kind <= VALUE_OBJECT);
	switch ((ValueKind) value.kind)
	{
		case VALUE_UNDEFINED:
		case VALUE_NONE:
			break;
		case VALUE_BOOL:
			value.boolean = unpack_number(in) != 0;
			break;
		case VALUE_INT:
		case VALUE_FLOAT:
			value.integer = (int64) unpack_number(in);
			break;
		case VALUE_STRING:
			value.length = unpack_count(in);
			value.string = in->data + in->cursor;
			in->cursor += (int) value.length + 1;
			check_pack(in->cursor <= in->len);
			break;
		case VALUE_LIST:
		case VALUE_TUPLE:
			value.list = unpack_sequence(in);
			break;
		case VALUE_DICT:
			value.dict = unpack_dict(in);
			break;
		case VALUE_OBJECT:
			tag = unpack_number(in);
			check_pack(tag < lengthof(packed_classes));
			return packed_classes[tag]->from_parts(value_unpack(in));
	}
	return value;
}
