/*
 * print.c
 *		Python's str() and repr().
 */
#include "common/runtime.h"

#include "value/number.h"
#include "value/text.h"

/* The containers being printed, innermost first, to notice one that holds itself. */
typedef struct Ancestor
{
	const void *container;
	const struct Ancestor *parent;
} Ancestor;

static void repr_nested(StringInfo out, Value value, const Ancestor *parent);

void
character_append_escape(StringInfo out, uint32 character)
{
	if (character == '\n' || character == '\r' || character == '\t')
		appendStringInfo(out, "\\%c", character == '\n' ? 'n' : character == '\r' ? 'r' : 't');
	else if (character <= 0xFF)
		appendStringInfo(out, "\\x%02x", character);
	else if (character <= 0xFFFF)
		appendStringInfo(out, "\\u%04x", character);
	else
		appendStringInfo(out, "\\U%08x", character);
}

char
string_choose_quote(Value string)
{
	bool has_single = memchr(string.string, '\'', string.length) != NULL;

	return has_single && memchr(string.string, '"', string.length) == NULL ? '"' : '\'';
}

static void
repr_string(StringInfo out, Value string)
{
	const char *end = string.string + string.length;
	char quote = string_choose_quote(string);

	if (string.flags & VALUE_MARKUP)
		appendStringInfoString(out, "Markup(");
	appendStringInfoChar(out, quote);
	for (const char *next = string.string; next < end;)
	{
		uint32 character = character_read(&next);

		if (character == (uint32) quote || character == '\\')
			appendStringInfoChar(out, '\\');
		if (character_is_printable(character))
			character_append(out, character);
		else
			character_append_escape(out, character);
	}
	appendStringInfoChar(out, quote);
	if (string.flags & VALUE_MARKUP)
		appendStringInfoChar(out, ')');
}

static void
repr_contents(StringInfo out, Value value, const Ancestor *self)
{
	const char *separator = "";

	for (const Ancestor *outer = self->parent; outer != NULL; outer = outer->parent)
		if (outer->container == self->container)
		{
			appendStringInfoString(out, "...");
			return;
		}
	list_each(item, value)
	{
		appendStringInfoString(out, separator);
		repr_nested(out, *item, self);
		separator = ", ";
	}
	dict_each(entry, value)
	{
		appendStringInfoString(out, separator);
		repr_nested(out, entry->key, self);
		appendStringInfoString(out, ": ");
		repr_nested(out, entry->value, self);
		separator = ", ";
	}
	if (value.kind == VALUE_TUPLE && value.list->count == 1)
		appendStringInfoChar(out, ',');
}

static void
repr_container(StringInfo out, Value value, const char *brackets, Ancestor self)
{
	runtime_check_stack();
	runtime_check_interrupts();
	appendStringInfoChar(out, brackets[0]);
	repr_contents(out, value, &self);
	appendStringInfoChar(out, brackets[1]);
}

static void
repr_object(StringInfo out, Object *object)
{
	const ObjectClass *class = object->class;

	runtime_check_stack();
	if (class->repr != NULL)
		class->repr(out, object);
	else if (class->print != NULL)
		class->print(out, object);
	else if (class->to_plain != NULL)
		value_repr(out, class->to_plain(object));
	else
		appendStringInfo(out, "<%s object>", class->name);
}

static void
repr_nested(StringInfo out, Value value, const Ancestor *parent)
{
	switch ((ValueKind) value.kind)
	{
		case VALUE_UNDEFINED:
			appendStringInfoString(out, "Undefined");
			break;
		case VALUE_NONE:
			appendStringInfoString(out, "None");
			break;
		case VALUE_BOOL:
			appendStringInfoString(out, value.boolean ? "True" : "False");
			break;
		case VALUE_INT:
			appendStringInfo(out, INT64_FORMAT, value.integer);
			break;
		case VALUE_FLOAT:
			float_print(out, value.real);
			break;
		case VALUE_STRING:
			repr_string(out, value);
			break;
		case VALUE_LIST:
			repr_container(out, value, "[]", (Ancestor){value.list, parent});
			break;
		case VALUE_TUPLE:
			repr_container(out, value, "()", (Ancestor){value.list, parent});
			break;
		case VALUE_DICT:
			repr_container(out, value, "{}", (Ancestor){value.dict, parent});
			break;
		case VALUE_OBJECT:
			repr_object(out, value.object);
			break;
	}
}

void
value_repr(StringInfo out, Value value)
{
	repr_nested(out, value, NULL);
}

void
value_print(StringInfo out, Value value)
{
	if (value.kind == VALUE_STRING)
		appendBinaryStringInfo(out, value.string, (int) value.length);
	else if (value.kind == VALUE_OBJECT && value.object->class->print != NULL)
	{
		runtime_check_stack();
		value.object->class->print(out, value.object);
	}
	else if (value.kind != VALUE_UNDEFINED)
		value_repr(out, value);
}

Value
value_to_string(Value value)
{
	StringInfoData out;

	if (value.kind == VALUE_STRING)
		return value;
	initStringInfo(&out);
	value_print(&out, value);
	return string_finish(&out);
}

const char *
value_to_cstring(Value value)
{
	return value_to_string(value).string;
}

const char *
value_to_repr(Value value)
{
	StringInfoData out;

	initStringInfo(&out);
	value_repr(&out, value);
	return string_finish(&out).string;
}
