/*
 * yaml_scalar.c
 *		Recognizing nulls, booleans, numbers and timestamps among YAML's plain scalars.
 */
#include "common/runtime.h"

#include <ctype.h>
#include <math.h>

#include "value/moment.h"
#include "value/number.h"
#include "value/text.h"
#include "value/yaml_scalar.h"

#define DIGITS "0123456789"

typedef struct Keyword
{
	const char *spellings[3];
	Value value;
} Keyword;

static const Keyword keywords[] = {
    {{"true", "True", "TRUE"}, {.kind = VALUE_BOOL, .boolean = true}},
    {{"yes", "Yes", "YES"}, {.kind = VALUE_BOOL, .boolean = true}},
    {{"on", "On", "ON"}, {.kind = VALUE_BOOL, .boolean = true}},
    {{"false", "False", "FALSE"}, {.kind = VALUE_BOOL, .boolean = false}},
    {{"no", "No", "NO"}, {.kind = VALUE_BOOL, .boolean = false}},
    {{"off", "Off", "OFF"}, {.kind = VALUE_BOOL, .boolean = false}},
    {{"null", "Null", "NULL"}, {.kind = VALUE_NONE}},
    {{"~", "", ""}, {.kind = VALUE_NONE}},
    {{".inf", ".Inf", ".INF"}, {.kind = VALUE_FLOAT, .real = INFINITY}},
    {{"+.inf", "+.Inf", "+.INF"}, {.kind = VALUE_FLOAT, .real = INFINITY}},
    {{"-.inf", "-.Inf", "-.INF"}, {.kind = VALUE_FLOAT, .real = -INFINITY}},
    {{".nan", ".NaN", ".NAN"}, {.kind = VALUE_FLOAT, .real = NAN}},
};

#define LONGEST_KEYWORD 5

static bool
consists_of(const char *text, const char *characters)
{
	return text[0] != '\0' && text[strspn(text, characters)] == '\0';
}

static Value
without_underscores(Value string)
{
	return string_replace(string, value_string("_"), value_string(""), -1);
}

/* Passes the rest of a number in base 60, such as the ":30:00" of 1:30:00. */
static const char *
skip_sixtieths(const char *text)
{
	while (*text == ':')
	{
		Size count = strspn(text + 1, DIGITS);

		if (count == 0 || count > 2 || (count == 2 && text[1] > '5'))
			break;
		text += 1 + count;
	}
	return text;
}

static Value
read_base_sixty(Value string, bool is_float)
{
	Value digits = string_strip(without_underscores(string), value_string("+-"), STRIP_LEFT);
	Value parts = string_split(digits, value_string(":"), -1);
	Value number = value_int(0);

	list_each(part, parts)
	{
		Value digit = is_float ? value_try_float(*part) : value_try_integer(*part, 10);

		if (digit.kind == VALUE_UNDEFINED)
			return digit;
		number = value_operate(OPERATOR_ADD,
		                       value_operate(OPERATOR_MULTIPLY, number, value_int(60)), digit);
	}
	return string.string[0] == '-' ? value_negate(number) : number;
}

/* An exponent must have a sign, and follow a point. */
static bool
is_exponent(const char *text)
{
	return (text[0] == 'e' || text[0] == 'E') && (text[1] == '+' || text[1] == '-') &&
	       consists_of(text + 2, DIGITS);
}

/* The base of an integer that starts with 0, or 0 if the text is none. */
static int
marked_base(const char *text)
{
	if (text[0] != '0')
		return 0;
	if (text[1] == 'b')
		return consists_of(text + 2, "01_") ? 2 : 0;
	if (text[1] == 'x')
		return consists_of(text + 2, DIGITS "abcdefABCDEF_") ? 16 : 0;
	return consists_of(text, "01234567_") ? 8 : 0;
}

static Value
resolve_number(Value string)
{
	const char *start = string.string + (string.string[0] == '-' || string.string[0] == '+');
	const char *whole_end = start + strspn(start, DIGITS "_");
	const char *point = skip_sixtieths(whole_end);
	const char *end = *point == '.' ? point + 1 + strspn(point + 1, DIGITS "_") : point;
	bool is_base_sixty = point > whole_end;

	if (marked_base(start) != 0)
		return value_try_integer(without_underscores(string), marked_base(start));
	if (!isdigit((unsigned char) start[string.string[0] == '.']))
		return string;
	if (*point == '.' ? *end != '\0' && (is_base_sixty || !is_exponent(end))
	                  : *end != '\0' || *start == '0')
		return string;
	if (is_base_sixty)
		return read_base_sixty(string, *point == '.');
	return *point == '.' ? value_try_float(without_underscores(string))
	                     : value_try_integer(without_underscores(string), 10);
}

static bool
read_after(const char **cursor, char mark, int fewest, int most, int *number)
{
	return *(*cursor)++ == mark && moment_read_digits(cursor, fewest, most, number);
}

/* Z, -5 or +05:30; the offset is in seconds. */
static bool
read_offset(const char *cursor, int *offset)
{
	char sign = *cursor++;
	int hours = 0;
	int minutes = 0;

	if (sign != 'Z' &&
	    ((sign != '+' && sign != '-') || !moment_read_digits(&cursor, 1, 2, &hours) ||
	     (*cursor == ':' && !read_after(&cursor, ':', 2, 2, &minutes))))
		return false;
	*offset = (sign == '-' ? -60 : 60) * (hours * 60 + minutes);
	return *cursor == '\0';
}

static Value
resolve_timestamp(Value string)
{
	const char *cursor = string.string;
	Civil civil = {0};
	Size gap;
	int offset;

	if (!moment_read_digits(&cursor, 4, 4, &civil.year) ||
	    !read_after(&cursor, '-', 1, 2, &civil.month) ||
	    !read_after(&cursor, '-', 1, 2, &civil.day))
		return string;
	if (*cursor == '\0' && string.length == strlen("2000-01-01"))
		return civil_fault(civil) ? UNDEFINED : moment_from_civil(&date_class, civil, NONE);

	gap = *cursor == 'T' || *cursor == 't' ? 1 : strspn(cursor, " \t");
	cursor += gap;
	if (gap == 0 || !moment_read_digits(&cursor, 1, 2, &civil.hour) ||
	    !read_after(&cursor, ':', 2, 2, &civil.minute) ||
	    !read_after(&cursor, ':', 2, 2, &civil.second))
		return string;
	if (*cursor == '.')
	{
		cursor++;
		civil.microsecond = moment_read_fraction(&cursor);
	}
	if (*cursor == '\0')
		return civil_fault(civil) ? UNDEFINED : moment_from_civil(&datetime_class, civil, NONE);
	if (!read_offset(cursor + strspn(cursor, " \t"), &offset))
		return string;
	if (civil_fault(civil) || abs(offset) >= SECONDS_PER_DAY)
		return UNDEFINED;
	return moment_from_civil(&datetime_class, civil, zone_fixed(offset, NULL));
}

Value
yaml_resolve_scalar(Value string)
{
	char first = string.string[0];
	Value value;

	if (string.length <= LONGEST_KEYWORD)
		for (const Keyword *keyword = keywords; keyword < keywords + lengthof(keywords); keyword++)
			for (Size i = 0; i < lengthof(keyword->spellings); i++)
				if (keyword->spellings[i][0] == first &&
				    strcmp(keyword->spellings[i], string.string) == 0)
					return keyword->value;
	if (strchr("+-." DIGITS, first) == NULL)
		return string;
	value = resolve_number(string);
	return value.kind == VALUE_STRING ? resolve_timestamp(string) : value;
}
