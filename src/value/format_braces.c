/*
 * format_braces.c
 *		The replacement fields of str.format().
 */
#include "common/runtime.h"

#include "value/format.h"
#include "value/format_spec.h"
#include "value/text.h"

/* A field's specifier may hold fields, but theirs may not. */
#define DEEPEST_FIELD 2

typedef struct BraceFormatter
{
	Value positional;
	Value keywords;
	AttributeReader attributes;
	int automatic; /* how many fields had no name */
	bool numbered; /* whether any had a number */
} BraceFormatter;

static void expand(StringInfo out, BraceFormatter *formatter, Value format, int depth);

/* Reads up to one of the delimiters: an integer if it is all digits, else a string. */
static Value
read_name(const char **cursor, const char *delimiters)
{
	const char *start = *cursor;
	Size length = strcspn(start, delimiters);

	if (length > 0 && strspn(start, "0123456789") == length)
		return value_int(format_read_size(cursor));
	*cursor += length;
	return value_string_copy(start, length);
}

static Value
find_argument(BraceFormatter *formatter, Value name)
{
	if (name.kind == VALUE_STRING && name.length > 0)
	{
		if (!value_contains(formatter->keywords, name))
			runtime_raise(FAULT_VALUE, "the format string needs an argument named \"%s\"",
			              name.string);
		return value_get_item(formatter->keywords, name);
	}
	if (name.kind == VALUE_INT)
		formatter->numbered = true;
	else
		name = value_int(formatter->automatic++);
	if (formatter->numbered && formatter->automatic > 0)
		runtime_raise(FAULT_VALUE, "a format string cannot mix numbered and unnumbered fields");
	if (name.integer >= list_count(formatter->positional))
		runtime_raise(FAULT_VALUE, "not enough arguments for the format string");
	return value_get_item(formatter->positional, name);
}

/* An argument's name, followed by any number of .attribute and [item]. */
static Value
read_field_value(BraceFormatter *formatter, const char **cursor)
{
	Value value = find_argument(formatter, read_name(cursor, ".[!:"));

	while (**cursor == '.' || **cursor == '[')
	{
		bool is_item = *(*cursor)++ == '[';
		Value name = read_name(cursor, is_item ? "]" : ".[!:");
		Value item = is_item ? value_get_item(value, name) : UNDEFINED;

		if (is_item && *(*cursor)++ != ']')
			runtime_raise(FAULT_VALUE, "missing \"]\" in the format string");
		if (item.kind == VALUE_UNDEFINED)
			item = formatter->attributes.read(formatter->attributes.reader, value,
			                                  value_to_cstring(name));
		value = item;
	}
	return value;
}

/* name[!conversion][:specifier] */
static void
replace_field(StringInfo out, BraceFormatter *formatter, const char *field, int depth)
{
	const char *cursor = field;
	Value value = read_field_value(formatter, &cursor);
	StringInfoData spec;

	if (cursor[0] == '!' && strspn(cursor + 1, "sra") > 0)
	{
		value = format_convert(value, cursor[1]);
		cursor += 2;
	}
	if (*cursor == '\0')
	{
		value_print(out, value);
		return;
	}
	if (*cursor != ':')
		runtime_raise(FAULT_VALUE, "invalid field \"{%s}\" in the format string", field);
	initStringInfo(&spec);
	expand(&spec, formatter, value_string(cursor + 1), depth + 1);
	format_value(out, value, string_finish(&spec).string);
}

static NO_RETURN void
raise_unmatched(char brace)
{
	runtime_raise_with_hint(FAULT_VALUE, "Write a brace twice to keep it in the text.",
	                        "unmatched \"%c\" in the format string", brace);
}

static const char *
find_field_end(const char *cursor)
{
	for (int open = 1; *cursor != '\0'; cursor++)
	{
		open += (*cursor == '{') - (*cursor == '}');
		if (open == 0)
			return cursor;
	}
	raise_unmatched('{');
}

static void
expand(StringInfo out, BraceFormatter *formatter, Value format, int depth)
{
	for (const char *cursor = format.string; cursor < format.string + format.length; cursor++)
	{
		const char *start = cursor + 1;

		if (*cursor != '{' && *cursor != '}')
			appendStringInfoCharMacro(out, *cursor);
		else if (cursor[1] == *cursor)
			appendStringInfoChar(out, *cursor++);
		else if (*cursor == '}')
			raise_unmatched('}');
		else if (depth > DEEPEST_FIELD)
			runtime_raise(FAULT_VALUE, "the format string's fields are nested too deeply");
		else
		{
			runtime_check_interrupts();
			cursor = find_field_end(start);
			replace_field(out, formatter, pnstrdup(start, cursor - start), depth);
		}
	}
}

Value
format_braces(Value format, Value positional, Value keywords, AttributeReader attributes)
{
	BraceFormatter formatter = {positional, keywords, attributes};
	StringInfoData out;

	initStringInfo(&out);
	expand(&out, &formatter, format, 1);
	return string_finish(&out);
}
