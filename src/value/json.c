/*
 * json.c
 *		Reading and writing JSON.
 *
 * The server's parser would not read back what Python writes (NaN, Infinity, \u0000), and its
 * interface differs in each version.
 */
#include "common/runtime.h"

#include <ctype.h>
#include <math.h>

#include "mb/pg_wchar.h"
#include "value/json.h"
#include "value/number.h"
#include "value/text.h"

#define DIGITS "0123456789"
#define REPLACEMENT_CHARACTER 0xFFFD

/* The characters that have a short escape, and the letters that stand for them. */
static const char escaped_characters[] = "\"\\\b\f\n\r\t/";
static const char escape_letters[] = "\"\\bfnrt/";

static void write_value(StringInfo out, Value value, const JsonStyle *style, int depth);
static Value read_value(const char **cursor, Value wanted);

static void
write_escape(StringInfo out, uint32 character)
{
	const char *known =
	    character > 0 && character < 0x80 ? strchr(escaped_characters, (int) character) : NULL;

	if (known != NULL)
		appendBinaryStringInfo(out, (char[]){'\\', escape_letters[known - escaped_characters]}, 2);
	else if (character <= 0xFFFF)
		appendStringInfo(out, "\\u%04x", character);
	else
		appendStringInfo(out, "\\u%04x\\u%04x", 0xD800 + ((character - 0x10000) >> 10),
		                 0xDC00 + (character & 0x3FF));
}

/* An artifact is millions of short pieces, for which calls into the server would be most of the
 * time. */
static inline void
write_bytes(StringInfo out, const char *bytes, Size count)
{
	if ((Size) (out->maxlen - out->len) <= count)
	{
		runtime_check_allocation(count, 1);
		enlargeStringInfo(out, (int) count);
	}
	memcpy(out->data + out->len, bytes, count);
	out->len += (int) count;
	out->data[out->len] = '\0';
}

static inline void
write_text(StringInfo out, const char *text)
{
	write_bytes(out, text, strlen(text));
}

static void
write_string(StringInfo out, Value string, const JsonStyle *style)
{
	const char *end = string.string + string.length;
	const char *copied = string.string;
	unsigned char highest = style->ascii_only ? '~' : PG_UINT8_MAX;

	write_text(out, "\"");
	for (const char *next = copied; next < end;)
	{
		unsigned char byte = *next;

		if (byte >= ' ' && byte != '"' && byte != '\\' && byte <= highest)
		{
			next++;
			continue;
		}
		write_bytes(out, copied, next - copied);
		write_escape(out, character_read(&next));
		copied = next;
	}
	write_bytes(out, copied, end - copied);
	write_text(out, "\"");
}

static void
write_key(StringInfo out, Value key, const JsonStyle *style)
{
	if (key.kind != VALUE_STRING)
	{
		if (key.kind == VALUE_NONE || value_is_number(key))
			key = value_string(value_to_json(key, *style));
		else if (key.kind != VALUE_OBJECT)
			value_raise_expected(key, "a string or a number as a key in JSON");
		key = value_to_string(key);
	}
	write_string(out, key, style);
	write_text(out, ": ");
}

static void
write_break(StringInfo out, const JsonStyle *style, int depth)
{
	if (!style->indented)
		return;
	appendStringInfoChar(out, '\n');
	if (style->indent > 0)
		value_print(out, string_repeat(value_string(" "), (int64) style->indent * depth));
}

static void
write_container(StringInfo out, Value container, const JsonStyle *style, int depth)
{
	bool is_dict = container.kind == VALUE_DICT;
	int count = is_dict ? dict_count(container) : list_count(container);

	if (count == 0)
	{
		write_text(out, is_dict ? "{}" : "[]");
		return;
	}
	runtime_check_stack();
	runtime_check_interrupts();
	if (is_dict && style->sort_keys)
	{
		Value pairs = dict_pairs(container);

		list_sort_by(pairs, dict_keys(container), false);
		container = value_to_dict(pairs);
	}
	write_text(out, is_dict ? "{" : "[");
	for (int i = 0; i < count; i++)
	{
		if (i > 0)
			write_text(out, style->indented ? "," : ", ");
		write_break(out, style, depth + 1);
		if (is_dict)
			write_key(out, dict_entries(container)[i].key, style);
		write_value(out, is_dict ? dict_entries(container)[i].value : container.list->items[i],
		            style, depth + 1);
	}
	write_break(out, style, depth);
	write_text(out, is_dict ? "}" : "]");
}

static void
write_value(StringInfo out, Value value, const JsonStyle *style, int depth)
{
	if (value.kind == VALUE_STRING)
		write_string(out, value, style);
	else if (value.kind == VALUE_DICT || value_is_sequence(value))
		write_container(out, value, style, depth);
	else if (value.kind == VALUE_NONE)
		write_text(out, "null");
	else if (value.kind == VALUE_BOOL)
		write_text(out, value.boolean ? "true" : "false");
	else if (value.kind == VALUE_FLOAT && !isfinite(value.real))
		write_text(out, isnan(value.real) ? "NaN" : value.real > 0 ? "Infinity" : "-Infinity");
	else if (value_is_number(value))
		value_print(out, value);
	else if (value.kind == VALUE_OBJECT && value.object->class->to_plain != NULL)
		write_value(out, value.object->class->to_plain(value.object), style, depth);
	else
		value_raise_expected(value, "a value that JSON can hold");
}

void
value_append_json(StringInfo out, Value value)
{
	write_value(out, value, &(JsonStyle){0}, 0);
}

char *
value_to_json(Value value, JsonStyle style)
{
	StringInfoData out;

	initStringInfo(&out);
	write_value(&out, value, &style, 0);
	return unconstify(char *, string_finish(&out).string);
}

/* Passes white space, and then the token if it is next. */
static bool
accept_token(const char **cursor, const char *token)
{
	*cursor += strspn(*cursor, " \t\r\n");
	if (strncmp(*cursor, token, strlen(token)) != 0)
		return false;
	*cursor += strlen(token);
	return true;
}

static bool
read_code_unit(const char **cursor, uint32 *unit)
{
	char digits[5] = {0};

	if (strncmp(*cursor, "\\u", 2) != 0)
		return false;
	for (int i = 0; i < 4; i++)
	{
		digits[i] = (*cursor)[2 + i];
		if (!isxdigit((unsigned char) digits[i]))
			return false;
	}
	*unit = strtoul(digits, NULL, 16);
	*cursor += 6;
	return true;
}

static bool
read_escape(const char **cursor, StringInfo out)
{
	const char *letter = (*cursor)[1] != '\0' ? strchr(escape_letters, (*cursor)[1]) : NULL;
	const char *ahead;
	uint32 first;
	uint32 second;

	if (letter != NULL)
	{
		appendStringInfoChar(out, escaped_characters[letter - escape_letters]);
		*cursor += 2;
		return true;
	}
	if (!read_code_unit(cursor, &first))
		return false;
	ahead = *cursor;
	if (is_utf16_surrogate_first(first) && read_code_unit(&ahead, &second) &&
	    is_utf16_surrogate_second(second))
	{
		first = surrogate_pair_to_codepoint(first, second);
		*cursor = ahead;
	}
	else if (is_utf16_surrogate_first(first) || is_utf16_surrogate_second(first))
		first = REPLACEMENT_CHARACTER;
	character_append(out, first);
	return true;
}

/* The opening quote has been read. */
static Value
read_string(const char **cursor)
{
	const char *start = *cursor;
	StringInfoData out;

	while ((unsigned char) **cursor >= ' ' && **cursor != '"' && **cursor != '\\')
		(*cursor)++;
	if (**cursor == '"')
		return value_string_copy(start, (*cursor)++ - start);
	initStringInfo(&out);
	write_bytes(&out, start, *cursor - start);
	while (**cursor != '"')
	{
		if ((unsigned char) **cursor < ' ')
			return UNDEFINED;
		if (**cursor != '\\')
			appendStringInfoCharMacro(&out, *(*cursor)++);
		else if (!read_escape(cursor, &out))
			return UNDEFINED;
	}
	(*cursor)++;
	return string_finish(&out);
}

static Value
read_number(const char **cursor)
{
	const char *start = *cursor;
	const char *end = start + (*start == '-');
	const char *whole_end;
	Value text;

	if (!isdigit((unsigned char) *end))
		return UNDEFINED;
	end = whole_end = end + (*end == '0' ? 1 : strspn(end, DIGITS));
	if (end[0] == '.' && isdigit((unsigned char) end[1]))
		end += 1 + strspn(end + 1, DIGITS);
	if (*end == 'e' || *end == 'E')
	{
		end += end[1] == '+' || end[1] == '-' ? 2 : 1;
		end += strspn(end, DIGITS);
	}
	*cursor = end;
	text = value_string_copy(start, end - start);
	return end == whole_end ? value_try_integer(text, 10) : value_try_float(text);
}

/* Stops at the comma or bracket that follows the value, which is not checked. */
static void
skip_value(const char **cursor)
{
	bool in_string = false;

	for (int depth = 0; **cursor != '\0'; (*cursor)++)
	{
		char next = **cursor;

		if (in_string && next == '\\' && (*cursor)[1] != '\0')
			(*cursor)++;
		else if (next == '"')
			in_string = !in_string;
		else if (in_string)
			continue;
		else if (next == '{' || next == '[')
			depth++;
		else if (next == ',' ? depth == 0 : (next == '}' || next == ']') && depth-- == 0)
			return;
	}
}

/* With its colon; undefined if there is none. */
static Value
read_key(const char **cursor)
{
	Value key = accept_token(cursor, "\"") ? read_string(cursor) : UNDEFINED;

	return accept_token(cursor, ":") ? key : UNDEFINED;
}

static bool
read_member(const char **cursor, Value container, Value wanted)
{
	Value key = UNDEFINED;
	Value item;

	if (container.kind == VALUE_DICT)
	{
		if ((key = read_key(cursor)).kind == VALUE_UNDEFINED)
			return false;
		if (wanted.kind == VALUE_DICT &&
		    (wanted = value_get_item(wanted, key)).kind == VALUE_UNDEFINED)
		{
			pfree(unconstify(char *, key.string));
			skip_value(cursor);
			return true;
		}
	}
	item = read_value(cursor, wanted);
	if (container.kind == VALUE_DICT)
		dict_put(container, key, item);
	else
		list_push(container, item);
	return item.kind != VALUE_UNDEFINED;
}

static Value
read_container(const char **cursor, Value container, const char *closer, Value wanted)
{
	runtime_check_stack();
	if (accept_token(cursor, closer))
		return container;
	do
	{
		runtime_check_interrupts();
		if (!read_member(cursor, container, wanted))
			return UNDEFINED;
	} while (accept_token(cursor, ","));
	return accept_token(cursor, closer) ? container : UNDEFINED;
}

static Value
read_value(const char **cursor, Value wanted)
{
	static const struct
	{
		const char *word;
		Value value;
	} constants[] = {
	    {"null", {.kind = VALUE_NONE}},
	    {"true", {.kind = VALUE_BOOL, .boolean = true}},
	    {"false", {.kind = VALUE_BOOL, .boolean = false}},
	    {"NaN", {.kind = VALUE_FLOAT, .real = NAN}},
	    {"Infinity", {.kind = VALUE_FLOAT, .real = INFINITY}},
	    {"-Infinity", {.kind = VALUE_FLOAT, .real = -INFINITY}},
	};

	if (accept_token(cursor, "\""))
		return read_string(cursor);
	if (accept_token(cursor, "{"))
		return read_container(cursor, value_dict(), "}", wanted);
	if (accept_token(cursor, "["))
		return read_container(cursor, value_list(), "]", wanted);
	for (Size i = 0; i < lengthof(constants); i++)
		if (accept_token(cursor, constants[i].word))
			return constants[i].value;
	return read_number(cursor);
}

Value
value_from_json(const char *text)
{
	return value_from_part_of_json(text, NONE);
}

Value
value_from_part_of_json(const char *text, Value wanted)
{
	Value value = read_value(&text, wanted);

	return accept_token(&text, "") && *text == '\0' ? value : UNDEFINED;
}

Value
value_from_json_at(const char *text, Value offset)
{
	if (offset.kind != VALUE_INT)
		return UNDEFINED;
	text += offset.integer;
	return read_value(&text, NONE);
}

Value
value_json_offsets(const char *text, Value offset)
{
	const char *cursor = text + (offset.kind == VALUE_INT ? offset.integer : 0);
	Value offsets = value_dict();

	if (offset.kind != VALUE_INT || !accept_token(&cursor, "{"))
		return UNDEFINED;
	if (accept_token(&cursor, "}"))
		return offsets;
	do
	{
		Value key = read_key(&cursor);

		runtime_check_interrupts();
		if (key.kind == VALUE_UNDEFINED)
			return UNDEFINED;
		dict_put(offsets, key, value_int(cursor - text));
		skip_value(&cursor);
	} while (accept_token(&cursor, ","));
	return accept_token(&cursor, "}") ? offsets : UNDEFINED;
}
