/*
 * format_spec.c
 *		Python's format(): the layout of strings, integers, floats and decimals.
 */
#include "common/runtime.h"

#include <ctype.h>

#include "value/decimal.h"
#include "value/exact.h"
#include "value/format.h"
#include "value/format_spec.h"
#include "value/number.h"
#include "value/text.h"

#define DEFAULT_PRECISION 6

/* The magnitudes that are written without an exponent. */
#define SMALLEST_PLAIN_FLOAT (-4)
#define LARGEST_PLAIN_FLOAT 15
#define SMALLEST_PLAIN_DECIMAL (-6)

/* A rounded number, and the form that it is to take. */
typedef struct Notation
{
	Exact exact;
	bool scientific;
	int fraction_digits; /* the fewest */
	int exponent_digits; /* likewise */
} Notation;

/* A number's text, in the parts between which padding and separators go. */
typedef struct Numeral
{
	bool negative;
	const char *prefix;
	const char *whole;
	const char *rest;
	int group_size;
} Numeral;

static bool
is_one_of(char character, const char *choices)
{
	return character != '\0' && strchr(choices, character) != NULL;
}

static NO_RETURN void
raise_unknown_type(Value value, char type)
{
	runtime_raise(FAULT_VALUE, "unknown format code \"%c\" for a value of type %s", type,
	              value_type_name(value));
}

static void
append_padded(StringInfo out, const char *head, Value body, FormatSpec spec)
{
	int missing = Max(spec.width - (int) strlen(head) - string_length(body), 0);
	int before = spec.align == '>' ? missing : spec.align == '^' ? missing / 2 : 0;
	int between = spec.align == '=' ? missing : 0;
	Value fill = value_string(spec.fill != NULL ? spec.fill : " ");

	value_print(out, string_repeat(fill, before));
	appendStringInfoString(out, head);
	value_print(out, string_repeat(fill, between));
	value_print(out, body);
	value_print(out, string_repeat(fill, missing - before - between));
}

void
format_string(StringInfo out, Value string, FormatSpec spec)
{
	if (spec.precision != NO_PRECISION)
		string = string_substring(string, 0, spec.precision);
	append_padded(out, "", string, spec);
}

/* Zeros that pad the digits to the width are grouped too. */
static const char *
group_digits(const char *digits, int size, char separator, int width)
{
	int count = (int) strlen(digits);
	int wanted = Max(count, width - (width - 1) / (size + 1));
	StringInfoData out;

	runtime_check_allocation(wanted, 2);
	initStringInfo(&out);
	for (int left = wanted; left > 0; left--)
	{
		appendStringInfoChar(&out, (char) (left > count ? '0' : digits[count - left]));
		if (left > 1 && (left - 1) % size == 0)
			appendStringInfoChar(&out, separator);
	}
	return out.data;
}

static void
append_numeral(StringInfo out, Numeral numeral, FormatSpec spec)
{
	const char *sign = numeral.negative   ? "-"
	                   : spec.sign == '+' ? "+"
	                   : spec.sign == ' ' ? " "
	                                      : "";
	Value head = string_concat(value_string(sign), value_string(numeral.prefix));
	bool pads_with_zeros = spec.align == '=' && spec.fill != NULL && spec.fill[0] == '0';
	int room = spec.width - (int) (head.length + strlen(numeral.rest));
	Value body;

	if (spec.grouping && numeral.whole[0] != '\0')
		numeral.whole = group_digits(numeral.whole, numeral.group_size, spec.grouping,
		                             pads_with_zeros ? room : 0);
	body = string_concat(value_string(numeral.whole), value_string(numeral.rest));
	if (isupper((unsigned char) spec.type))
	{
		head = string_upper(head);
		body = string_upper(body);
	}
	append_padded(out, head.string, body, spec);
}

static Numeral
integer_numeral(Exact exact, FormatSpec spec)
{
	int base = spec.type == 'b' ? 2 : spec.type == 'o' ? 8 : is_one_of(spec.type, "xX") ? 16 : 10;
	const char *digits = natural_to_digits(exact.coefficient, base);

	return (Numeral){
	    .negative = exact.negative,
	    .prefix = spec.alternate && base != 10 ? psprintf("0%c", spec.type) : "",
	    .whole = string_pad(value_string(digits), spec.precision, ALIGN_RIGHT, "0").string,
	    .rest = "",
	    .group_size = base == 10 ? 3 : 4,
	};
}

/* For the types 'e' and 'f', which floats and decimals treat alike once there is a precision. */
static Notation
fixed_precision_notation(Exact exact, char type, int precision)
{
	if (type == 'e')
		return (Notation){exact_round(exact, precision + 1), true, precision};
	return (Notation){exact_rescale(exact, -precision, ROUND_HALF_EVEN), false, precision};
}

/* Type 'g', and no type at all, which always shows a point or an exponent. */
static Notation
general_notation(double real, Exact shortest, char type, FormatSpec spec)
{
	bool is_shortest = type == '\0' && spec.precision == NO_PRECISION;
	int precision = spec.precision == NO_PRECISION ? DEFAULT_PRECISION : Max(spec.precision, 1);
	int largest_plain = is_shortest ? LARGEST_PLAIN_FLOAT : precision - 1 - (type == '\0');
	Notation notation = {0};
	int magnitude;

	notation.exact =
	    is_shortest ? shortest : exact_round(exact_from_number(value_float(real)), precision);
	magnitude = real == 0 ? 0 : (int) exact_magnitude(notation.exact);
	notation.exact = exact_trim(notation.exact, magnitude);
	notation.scientific = magnitude < SMALLEST_PLAIN_FLOAT || magnitude > largest_plain;
	if (spec.alternate && !is_shortest)
		notation.fraction_digits = precision - 1 - (notation.scientific ? 0 : magnitude);
	else
		notation.fraction_digits = type == '\0' && !notation.scientific;
	return notation;
}

static Notation
float_notation(double real, Exact shortest, char type, FormatSpec spec)
{
	Notation notation;

	if (is_one_of(type, "ef%"))
		notation = fixed_precision_notation(exact_from_number(value_float(real)), type,
		                                    spec.precision == NO_PRECISION ? DEFAULT_PRECISION
		                                                                   : spec.precision);
	else
		notation = general_notation(real, shortest, type, spec);
	notation.exponent_digits = 2;
	return notation;
}

/* A decimal keeps the digits that it has, unless a precision says otherwise. */
static Notation
decimal_notation(Exact exact, char type, FormatSpec spec)
{
	if (type == '%')
		exact.exponent += 2;
	if (is_one_of(type, "f%") && exact_is_zero(exact))
		exact.exponent = Min(exact.exponent, 0);
	if (type == 'e' && exact_is_zero(exact))
		exact.exponent += Max(spec.precision, 0);
	if (is_one_of(type, "ef%"))
		return spec.precision == NO_PRECISION
		           ? (Notation){exact, type == 'e'}
		           : fixed_precision_notation(exact, type, spec.precision);
	if (spec.precision != NO_PRECISION)
		exact = exact_round(exact, Max(spec.precision, 1));
	return (Notation){exact, exact.exponent > 0 || exact_magnitude(exact) < SMALLEST_PLAIN_DECIMAL};
}

static Numeral
real_numeral(Notation notation, FormatSpec spec)
{
	Exact exact = notation.exact;
	const char *digits = natural_to_digits(exact.coefficient, 10);
	int64 count = (int64) strlen(digits);
	int64 point = notation.scientific ? 1 : count + exact.exponent;
	int64 end = Max(count, point + notation.fraction_digits);
	Numeral numeral = {.prefix = "", .group_size = 3};
	StringInfoData rest;

	runtime_check_allocation(end - Min(point, 0), 1);
	numeral.negative = exact.negative && !(spec.unsigned_zero && exact_is_zero(exact));
	numeral.whole =
	    point > 0 ? string_pad(value_string_copy(digits, Min(point, count)), point, ALIGN_LEFT, "0")
	                    .string
	              : "0";

	initStringInfo(&rest);
	if (point < end || spec.alternate)
		appendStringInfoChar(&rest, '.');
	for (int64 i = point; i < end; i++)
		appendStringInfoChar(&rest, (char) (i >= 0 && i < count ? digits[i] : '0'));
	if (notation.scientific)
		appendStringInfo(&rest, "e%+.*d", Max(notation.exponent_digits, 1),
		                 (int) exact_magnitude(exact));
	numeral.rest = string_finish(&rest).string;
	return numeral;
}

static void
format_real(StringInfo out, Value number, FormatSpec spec)
{
	bool is_decimal = value_as_object(number, &decimal_class) != NULL;
	double real = is_decimal ? 0 : value_to_double(number) * (spec.type == '%' ? 100 : 1);
	Exact exact = is_decimal ? exact_from_number(number) : exact_from_shortest(real);
	char type = (char) pg_ascii_tolower(spec.type);
	Numeral numeral = {.negative = exact.negative, .prefix = "", .whole = ""};

	if (exact.kind == EXACT_FINITE)
		numeral = real_numeral(is_decimal ? decimal_notation(exact, type, spec)
		                                  : float_notation(real, exact, type, spec),
		                       spec);
	else if (is_decimal)
		numeral.rest = exact.kind == EXACT_NAN ? "NaN" : "Infinity";
	else
		numeral.rest = exact.kind == EXACT_NAN ? "nan" : "inf";

	if (type == '%')
		numeral.rest = psprintf("%s%%", numeral.rest);
	if (is_decimal && exact.kind != EXACT_FINITE)
		spec.type = type;
	else if (is_decimal && type == '\0')
		spec.type = 'G';
	append_numeral(out, numeral, spec);
}

static void
format_character(StringInfo out, Value number, FormatSpec spec)
{
	int64 code = value_to_index(number);
	StringInfoData character;

	initStringInfo(&character);
	character_append(&character, code == (uint32) code ? (uint32) code : PG_UINT32_MAX);
	append_padded(out, "", value_from_buffer(&character), spec);
}

void
format_number(StringInfo out, Value number, FormatSpec spec)
{
	if (value_is_whole(number) && spec.type == 'c')
		format_character(out, number, spec);
	else if (value_is_whole(number) && (spec.type == '\0' || is_one_of(spec.type, "bdnoxX")))
		append_numeral(out, integer_numeral(exact_from_number(number), spec), spec);
	else if (spec.type == '\0' || is_one_of(spec.type, "eEfFgGn%"))
		format_real(out, number, spec);
	else
		raise_unknown_type(number, spec.type);
}

void
float_print(StringInfo out, double real)
{
	format_real(out, value_float(real), (FormatSpec){.precision = NO_PRECISION});
}

int
format_read_size(const char **cursor)
{
	int size = 0;

	for (; isdigit((unsigned char) **cursor); (*cursor)++)
	{
		if (size > PG_INT32_MAX / 100)
			runtime_raise(FAULT_LIMIT, "a number in the format string is too large");
		size = size * 10 + (**cursor - '0');
	}
	return size;
}

static char
read_one_of(const char **cursor, const char *choices)
{
	return (char) (is_one_of(**cursor, choices) ? *(*cursor)++ : '\0');
}

/* [[fill]align][sign][z][#][0][width][grouping][.precision][type] */
static FormatSpec
parse_spec(const char *text, bool for_number)
{
	FormatSpec spec = {.precision = NO_PRECISION};
	const char *cursor = text;
	bool pads_with_zeros;

	character_read(&cursor);
	if (is_one_of(*cursor, "<>=^"))
		spec.fill = pnstrdup(text, cursor - text);
	else
		cursor = text;
	spec.align = read_one_of(&cursor, "<>=^");
	spec.sign = read_one_of(&cursor, "+- ");
	spec.unsigned_zero = read_one_of(&cursor, "z");
	spec.alternate = read_one_of(&cursor, "#");
	pads_with_zeros = spec.fill == NULL && read_one_of(&cursor, "0");
	spec.width = format_read_size(&cursor);
	spec.grouping = read_one_of(&cursor, ",_");
	if (cursor[0] == '.' && isdigit((unsigned char) cursor[1]))
	{
		cursor++;
		spec.precision = format_read_size(&cursor);
	}
	spec.type = read_one_of(&cursor, "bcdeEfFgGnosxX%");
	if (*cursor != '\0')
		runtime_raise(FAULT_VALUE, "invalid format specifier \"%s\"", text);

	if (pads_with_zeros)
		spec.fill = "0";
	if (spec.align == '\0')
		spec.align = (char) (!for_number ? '<' : pads_with_zeros ? '=' : '>');
	return spec;
}

static bool
spec_suits(Value value, FormatSpec spec)
{
	if (value.kind == VALUE_STRING)
		return !spec.sign && !spec.unsigned_zero && !spec.alternate && !spec.grouping &&
		       spec.align != '=';
	if (spec.grouping && is_one_of(spec.type, spec.grouping == ',' ? "bcnoxX" : "cn"))
		return false;
	if (spec.type == 'c' && (spec.sign || spec.alternate))
		return false;
	return !value_is_whole(value) || is_one_of(spec.type, "eEfFgG%") ||
	       (spec.precision == NO_PRECISION && !spec.unsigned_zero);
}

void
format_value(StringInfo out, Value value, const char *spec)
{
	if (spec[0] == '\0')
	{
		value_print(out, value);
		return;
	}
	if (value.kind == VALUE_STRING || value_is_number(value))
	{
		FormatSpec parsed = parse_spec(spec, value.kind != VALUE_STRING);

		if (spec_suits(value, parsed))
		{
			if (value.kind != VALUE_STRING)
				format_number(out, value, parsed);
			else if (parsed.type == '\0' || parsed.type == 's')
				format_string(out, value, parsed);
			else
				raise_unknown_type(value, parsed.type);
			return;
		}
	}
	if (value.kind != VALUE_OBJECT || value.object->class->format == NULL)
		runtime_raise(FAULT_VALUE, "format specifier \"%s\" does not apply to a value of type %s",
		              spec, value_type_name(value));
	value.object->class->format(out, value.object, spec);
}

Value
format_convert(Value value, char conversion)
{
	StringInfoData out;

	if (conversion == 's')
		return value_to_string(value);
	initStringInfo(&out);
	for (const char *next = value_to_repr(value); *next != '\0';)
	{
		uint32 character = character_read(&next);

		if (conversion == 'a' && character >= 0x80)
			character_append_escape(&out, character);
		else
			character_append(&out, character);
	}
	return string_finish(&out);
}
