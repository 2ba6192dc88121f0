/*
 * literal.c
 *		Python's notation for constants, which the lexer and native rendering share.
 */
#include "common/runtime.h"

#include <ctype.h>

#include "jinja/lexer.h"
#include "jinja/literal.h"
#include "value/number.h"
#include "value/set.h"
#include "value/text.h"

#define LAST_CODE_POINT 0x10FFFF

static Value read_literal(const char **cursor);

static bool
is_digit_of(char c, int base)
{
	if (base == 16)
		return isxdigit((unsigned char) c);
	return c >= '0' && c < '0' + base;
}

const char *
literal_skip_string(const char *text)
{
	char quote = *text++;

	for (; *text != quote; text++)
	{
		if (*text == '\\')
			text++;
		if (*text == '\0')
			return NULL;
	}
	return text + 1;
}

static bool
read_numeric_escape(StringInfo out, const char **cursor, int base, int fewest, int most)
{
	char digits[sizeof("0010FFFF")] = "";
	int count = 0;
	unsigned long character;

	while (count < most && is_digit_of(**cursor, base))
		digits[count++] = *(*cursor)++;
	character = strtoul(digits, NULL, base);

	/* Surrogates have no UTF-8. */
	if (count < fewest || character > LAST_CODE_POINT || (character & ~0x7FFUL) == 0xD800)
		return false;
	character_append(out, (uint32) character);
	return true;
}

/* The cursor is just past a backslash. */
static bool
read_escape(StringInfo out, const char **cursor)
{
	static const char letters[] = "\\'\"abfnrtv";
	static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";
	const char *known;
	char letter;

	if (is_digit_of(**cursor, 8))
		return read_numeric_escape(out, cursor, 8, 1, 3);

	switch (letter = *(*cursor)++)
	{
		case 'x':
			return read_numeric_escape(out, cursor, 16, 2, 2);
		case 'u':
			return read_numeric_escape(out, cursor, 16, 4, 4);
		case 'U':
			return read_numeric_escape(out, cursor, 16, 8, 8);
		case 'N':
			return false;
		case '\n':
			return true;
		default:
			known = strchr(letters, letter);
			if (known == NULL)
				appendStringInfoChar(out, '\\');
			appendBinaryStringInfo(out, known ? &meanings[known - letters] : &letter, 1);
			return true;
	}
}

Value
literal_unescape(const char *from, const char *to)
{
	StringInfoData out;
	Value result;

	if (memchr(from, '\\', to - from) == NULL)
		return value_string_copy(from, to - from);

	initStringInfo(&out);
	while (from < to)
	{
		char c = *from++;

		if (c != '\\')
			appendStringInfoChar(&out, c);
		else if (!read_escape(&out, &from))
			return UNDEFINED;
	}
	result = value_string_copy(out.data, out.len);
	pfree(out.data);
	return result;
}

/* Each digit may follow one underscore. */
static const char *
skip_digits(const char *text, int base)
{
	while (is_digit_of(text[*text == '_'], base))
		text += 1 + (*text == '_');
	return text;
}

static const char *
skip_fraction_and_exponent(const char *text)
{
	if (*text == '.' && is_digit_of(text[1], 10))
		text = skip_digits(text + 1, 10);
	if (*text == 'e' || *text == 'E')
	{
		const char *digits = text + 1 + (text[1] == '+' || text[1] == '-');

		if (is_digit_of(*digits, 10))
			text = skip_digits(digits, 10);
	}
	return text;
}

/* After a leading zero only zeros may follow, which makes it base 1. */
static const char *
skip_integer_after_zero(const char *text, int *base)
{
	static const char prefixes[] = "bBoOxX";
	static const int bases[] = {2, 2, 8, 8, 16, 16};
	const char *prefix = *text ? strchr(prefixes, *text) : NULL;
	const char *end = prefix ? skip_digits(text + 1, bases[prefix - prefixes]) : NULL;

	if (prefix == NULL || end == text + 1)
		return skip_digits(text, 1);
	*base = bases[prefix - prefixes];
	return end;
}

Value
literal_read_number(const char **cursor, bool allow_float)
{
	const char *start = *cursor;
	const char *digits_end = skip_digits(start, 10);
	int base = 10;

	*cursor = allow_float ? skip_fraction_and_exponent(digits_end) : digits_end;
	if (*cursor > digits_end)
		return value_try_float(value_string_copy(start, *cursor - start));
	if (*start == '0')
		*cursor = skip_integer_after_zero(start + 1, &base);
	return value_try_integer(value_string_copy(start, *cursor - start), base);
}

static bool
accept_text(const char **cursor, const char *text)
{
	*cursor = skip_spaces(*cursor);
	if (strncmp(*cursor, text, strlen(text)) != 0)
		return false;
	*cursor += strlen(text);
	return true;
}

/* Unlike Jinja, Python lets a float begin or end with its point. */
static Value
read_unsigned(const char **cursor)
{
	const char *start = skip_spaces(*cursor);
	const char *end = skip_digits(start, 10);

	*cursor = start;
	if (*end == '.')
	{
		*cursor = skip_fraction_and_exponent(skip_digits(end + 1, 10));
		return value_try_float(value_string_copy(start, *cursor - start));
	}
	return is_digit_of(*start, 10) ? literal_read_number(cursor, true) : UNDEFINED;
}

static Value
read_string(const char **cursor)
{
	const char *start = *cursor;
	const char *end = literal_skip_string(start);

	if (end == NULL)
		return UNDEFINED;
	*cursor = end;
	return literal_unescape(start + 1, end - 1);
}

/* Items up to the closer, as a list.  A lone item with no comma is itself if is_grouping. */
static Value
read_items(const char **cursor, char closer, bool is_grouping)
{
	Value items = value_list();

	while (*(*cursor = skip_spaces(*cursor)) != closer)
	{
		Value item = read_literal(cursor);

		if (item.kind == VALUE_UNDEFINED)
			return UNDEFINED;
		list_push(items, item);
		if (accept_text(cursor, ","))
			continue;
		if (**cursor != closer)
			return UNDEFINED;
		if (is_grouping && list_count(items) == 1)
		{
			*cursor += closer != '\0';
			return item;
		}
	}
	*cursor += closer != '\0';
	return is_grouping ? value_tuple(list_count(items), list_items(items)) : items;
}

static Value
read_dict_or_set(const char **cursor)
{
	Value dict = value_dict();
	int values = 0;
	int keys = 0;

	while (!accept_text(cursor, "}"))
	{
		Value key = read_literal(cursor);
		bool has_value = accept_text(cursor, ":");
		Value value = has_value ? read_literal(cursor) : key;

		if (key.kind == VALUE_UNDEFINED || value.kind == VALUE_UNDEFINED ||
		    !(accept_text(cursor, ",") || **cursor == '}'))
			return UNDEFINED;
		dict_put(dict, key, value);
		keys++;
		values += has_value;
	}
	if (values == keys)
		return dict;
	return values == 0 ? value_set(dict) : UNDEFINED;
}

static Value
read_literal(const char **cursor)
{
	bool is_negative;
	Value number;

	runtime_check_stack();
	if (accept_text(cursor, "True"))
		return value_bool(true);
	if (accept_text(cursor, "False"))
		return value_bool(false);
	if (accept_text(cursor, "None"))
		return NONE;
	if (accept_text(cursor, "["))
		return read_items(cursor, ']', false);
	if (accept_text(cursor, "("))
		return read_items(cursor, ')', true);
	if (accept_text(cursor, "{"))
		return read_dict_or_set(cursor);
	if (**cursor == '\'' || **cursor == '"')
		return read_string(cursor);

	is_negative = **cursor == '-';
	*cursor += is_negative || **cursor == '+';
	number = read_unsigned(cursor);
	return is_negative && number.kind != VALUE_UNDEFINED ? value_negate(number) : number;
}

Value
literal_evaluate(const char *text)
{
	return *skip_spaces(text) == '\0' ? UNDEFINED : read_items(&text, '\0', true);
}
