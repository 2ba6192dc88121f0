/*
 * format_percent.c
 *		The % operator of strings.
 */
#include "common/runtime.h"

#include "value/format.h"
#include "value/format_spec.h"
#include "value/number.h"
#include "value/text.h"

typedef struct PercentFormatter
{
	const char *cursor;
	Value mapping;
	Value arguments; /* a tuple */
	int used;
} PercentFormatter;

static Value
next_argument(PercentFormatter *formatter)
{
	if (formatter->used == list_count(formatter->arguments))
		runtime_raise(FAULT_TYPE, "not enough arguments for the format string");
	return formatter->arguments.list->items[formatter->used++];
}

/* In %(key)s, the mapping's item becomes the only argument. */
static void
read_key(PercentFormatter *formatter)
{
	const char *start = ++formatter->cursor;
	Value key;
	Value item;

	for (int depth = 1; depth > 0; formatter->cursor++)
	{
		if (*formatter->cursor == '\0')
			runtime_raise(FAULT_VALUE, "incomplete key in the format string");
		depth += (*formatter->cursor == '(') - (*formatter->cursor == ')');
	}
	if (!value_is_mapping(formatter->mapping))
		value_raise_expected(formatter->mapping, "a mapping for a format string with keys");
	key = value_string_copy(start, formatter->cursor - 1 - start);
	if (!value_contains(formatter->mapping, key))
		runtime_raise(FAULT_VALUE, "the format string's key \"%s\" is missing", key.string);
	item = value_get_item(formatter->mapping, key);
	formatter->arguments = value_tuple(1, &item);
	formatter->used = 0;
}

static int
read_size(PercentFormatter *formatter)
{
	int64 size;

	if (*formatter->cursor != '*')
		return format_read_size(&formatter->cursor);
	formatter->cursor++;
	size = value_to_index(next_argument(formatter));
	return (int) Max(-PG_INT32_MAX / 2, Min(size, PG_INT32_MAX / 2));
}

/* [flags][width][.precision][length]type */
static FormatSpec
read_spec(PercentFormatter *formatter)
{
	const char *flags = formatter->cursor;
	Size count = strspn(flags, "-+ #0");
	FormatSpec spec = {.align = '>', .precision = NO_PRECISION};

	formatter->cursor += count;
	spec.alternate = memchr(flags, '#', count) != NULL;
	spec.sign = (char) (memchr(flags, '+', count) ? '+' : memchr(flags, ' ', count) ? ' ' : '\0');
	spec.width = read_size(formatter);
	if (*formatter->cursor == '.')
	{
		formatter->cursor++;
		spec.precision = read_size(formatter);
		spec.precision = Max(spec.precision, 0);
	}
	formatter->cursor += strspn(formatter->cursor, "hlL") > 0;
	spec.type = *formatter->cursor++;
	if (spec.type == '\0')
		runtime_raise(FAULT_VALUE, "the format string ends within a %% conversion");

	if (spec.width < 0 || memchr(flags, '-', count))
		spec.align = '<';
	else if (memchr(flags, '0', count) && strchr("srac", spec.type) == NULL)
	{
		spec.align = '=';
		spec.fill = "0";
	}
	spec.width = abs(spec.width);
	return spec;
}

static void
convert(StringInfo out, Value argument, FormatSpec spec)
{
	Value whole;

	switch (spec.type)
	{
		case 's':
		case 'r':
		case 'a':
			format_string(out, format_convert(argument, spec.type), spec);
			break;
		case 'c':
			spec.precision = NO_PRECISION;
			if (argument.kind == VALUE_STRING && string_length(argument) == 1)
				format_string(out, argument, spec);
			else
				format_number(out, value_int(value_to_index(argument)), spec);
			break;
		case 'd':
		case 'i':
		case 'u':
			whole = value_is_number(argument) ? value_try_integer(argument, 10) : UNDEFINED;
			if (whole.kind == VALUE_UNDEFINED)
				value_raise_expected(argument, "a finite number for %d");
			spec.type = 'd';
			format_number(out, whole, spec);
			break;
		case 'o':
		case 'x':
		case 'X':
			if (!value_is_number(argument))
				value_raise_expected(argument, "an integer");
			format_number(out, argument, spec);
			break;
		case 'e':
		case 'E':
		case 'f':
		case 'F':
		case 'g':
		case 'G':
			format_number(out, value_float(value_to_double(argument)), spec);
			break;
		default:
			runtime_raise_with_hint(FAULT_VALUE, "Write %% for a percent sign.",
			                        "unsupported format character \"%c\"",
			                        IS_HIGHBIT_SET(spec.type) ? '?' : spec.type);
	}
}

Value
format_percent(Value format, Value arguments)
{
	PercentFormatter formatter = {
	    .cursor = format.string,
	    .mapping = arguments,
	    .arguments = arguments.kind == VALUE_TUPLE ? arguments : value_tuple(1, &arguments),
	};
	const char *end = format.string + format.length;
	const char *percent;
	StringInfoData out;

	initStringInfo(&out);
	while ((percent = memchr(formatter.cursor, '%', end - formatter.cursor)) != NULL)
	{
		bool is_literal = percent[1] == '%';
		FormatSpec spec;

		runtime_check_interrupts();
		appendBinaryStringInfo(&out, formatter.cursor,
		                       (int) (percent + is_literal - formatter.cursor));
		formatter.cursor = percent + 1 + is_literal;
		if (is_literal)
			continue;
		if (*formatter.cursor == '(')
			read_key(&formatter);
		spec = read_spec(&formatter);
		convert(&out, next_argument(&formatter), spec);
	}
	appendBinaryStringInfo(&out, formatter.cursor, (int) (end - formatter.cursor));

	/* Python lets anything with items go unused, taking it for a mapping. */
	if (formatter.used < list_count(formatter.arguments) && !value_is_mapping(arguments) &&
	    arguments.kind != VALUE_LIST && arguments.kind != VALUE_UNDEFINED)
		runtime_raise(FAULT_TYPE, "too many arguments for the format string");
	return string_finish(&out);
}
