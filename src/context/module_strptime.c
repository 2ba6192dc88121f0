/*
 * module_strptime.c
 *		datetime.strptime().
 *
 * The format becomes a regular expression, as it does in Python, because fields of uncertain width
 * such as "%Y%m%d" need backtracking.
 */
#include "postgres.h"

#include "context/module.h"
#include "value/moment.h"
#include "value/number.h"
#include "value/text.h"

#define MONTHS                                                                                     \
	"january|february|march|april|may|june|july|august|september|october|november|december"
#define SHORT_MONTHS "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
#define WEEKDAYS "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
#define SHORT_WEEKDAYS "mon|tue|wed|thu|fri|sat|sun"
#define WEEK_NUMBER "5[0-3]|[0-4]?\\d"

#define DEFAULT_YEAR 1900
#define ASCII_SIZE 128

/* What each directive matches. */
static const char *const directive_patterns[ASCII_SIZE] = {
    ['a'] = SHORT_WEEKDAYS,
    ['A'] = WEEKDAYS,
    ['b'] = SHORT_MONTHS,
    ['B'] = MONTHS,
    ['d'] = "3[01]|[12]\\d|[0 ]?[1-9]",
    ['f'] = "[0-9]{1,6}",
    ['G'] = "\\d{4}",
    ['H'] = "2[0-3]|[01]?\\d",
    ['I'] = "1[0-2]|0?[1-9]",
    ['j'] = "36[0-6]|3[0-5]\\d|[12]\\d\\d|0?[1-9]\\d|0{0,2}[1-9]",
    ['m'] = "1[0-2]|0?[1-9]",
    ['M'] = "[0-5]?\\d",
    ['p'] = "am|pm",
    ['S'] = "6[01]|[0-5]?\\d",
    ['u'] = "[1-7]",
    ['U'] = WEEK_NUMBER,
    ['V'] = WEEK_NUMBER,
    ['w'] = "[0-6]",
    ['W'] = WEEK_NUMBER,
    ['y'] = "\\d\\d",
    ['Y'] = "\\d{4}",
    ['z'] = "[+-]\\d\\d:?[0-5]\\d(?::?[0-5]\\d)?|(?-i:Z)",
    ['Z'] = "utc|gmt",
};

/* The directives that stand for several others. */
static const char *const directive_formats[ASCII_SIZE] = {
    ['c'] = "%a %b %d %H:%M:%S %Y",
    ['x'] = "%m/%d/%y",
    ['X'] = "%H:%M:%S",
};

/* The text that each directive matched, or NULL. */
typedef struct Fields
{
	const char *text[ASCII_SIZE];
} Fields;

/* Each group of the pattern adds its directive's letter to the letters. */
static void
build_pattern(StringInfo pattern, StringInfo letters, const char *format)
{
	while (*format != '\0')
	{
		const char *start = format;
		uint32 character = character_read(&format);

		if (character_is_space(character))
		{
			appendStringInfoString(pattern, "\\s+");
			format += strspn(format, " \t\r\n");
			continue;
		}
		if (character != '%' || *format == '%')
		{
			value_print(pattern, regex_escape(value_string_copy(start, format - start)));
			format += character == '%';
			continue;
		}
		character = character_read(&format);
		if (character < ASCII_SIZE && directive_formats[character] != NULL)
			build_pattern(pattern, letters, directive_formats[character]);
		else if (character < ASCII_SIZE && directive_patterns[character] != NULL)
		{
			appendStringInfo(pattern, "(%s)", directive_patterns[character]);
			appendStringInfoChar(letters, (char) character);
		}
		else
			runtime_raise(FAULT_VALUE, "strptime() has no directive \"%.*s\"",
			              (int) (format - start), start);
	}
}

static void
match_fields(Fields *fields, Value text, Value format)
{
	StringInfoData pattern;
	StringInfoData letters;
	RegexScan scan;
	const RegexSpan *spans;

	initStringInfo(&pattern);
	initStringInfo(&letters);
	build_pattern(&pattern, &letters, format.string);
	scan = regex_scan(regex_compile(string_finish(&pattern), REGEX_IGNORE_CASE | REGEX_ASCII), text,
	                  REGEX_AT_START);
	spans = regex_next(&scan);
	if (spans == NULL || spans[0].end < (int) text.length)
		runtime_raise(FAULT_VALUE, "time data %s does not match format %s", value_to_repr(text),
		              value_to_repr(format));
	for (int i = 0; i < letters.len; i++)
		fields->text[(int) letters.data[i]] = regex_span_text(text, spans[i + 1]).string;
	pfree(letters.data);
}

static int
number_field(const Fields *fields, int letter, int fallback)
{
	return fields->text[letter] != NULL ? (int) strtol(fields->text[letter], NULL, 10) : fallback;
}

/* The place, from 1, of a month or weekday given by either directive for its name. */
static int
name_field(const Fields *fields, const char *letters, const char *short_names, int fallback)
{
	for (; *letters != '\0'; letters++)
	{
		const char *name = fields->text[(int) *letters];

		if (name != NULL)
			return (int) (strstr(short_names, string_lower(value_string_copy(name, 3)).string) -
			              short_names) /
			           4 +
			       1;
	}
	return fallback;
}

/* From 1 for Monday; 0 if not given. */
static int
iso_weekday(const Fields *fields)
{
	if (fields->text['w'] != NULL)
		return (number_field(fields, 'w', 0) + 6) % 7 + 1;
	return name_field(fields, "aA", SHORT_WEEKDAYS, number_field(fields, 'u', 0));
}

/* Week 1 begins on the year's first Monday for %W, and on its first Sunday for %U. */
static int64
day_of_numbered_week(const Fields *fields, int year)
{
	int shift = fields->text['U'] != NULL;
	int week = number_field(fields, shift ? 'U' : 'W', 0);
	int64 new_year = calendar_days(year, 1, 1);
	int first_weekday = (calendar_weekday(new_year) + shift) % 7;
	int weekday = (iso_weekday(fields) - 1 + shift) % 7;

	return new_year + weekday +
	       (week == 0 ? -first_weekday : (7 - first_weekday) % 7 + 7 * (week - 1));
}

static Civil
read_date(const Fields *fields)
{
	int short_year = number_field(fields, 'y', -1);
	int year = number_field(
	    fields, 'Y', short_year < 0 ? DEFAULT_YEAR : short_year + (short_year < 69 ? 2000 : 1900));
	int64 days;

	if (fields->text['j'] != NULL)
		days = calendar_days(year, 1, 1) + number_field(fields, 'j', 1) - 1;
	else if (iso_weekday(fields) != 0 && (fields->text['U'] != NULL || fields->text['W'] != NULL))
		days = day_of_numbered_week(fields, year);
	else if (fields->text['G'] == NULL && fields->text['V'] == NULL)
		return (Civil){year, name_field(fields, "bB", SHORT_MONTHS, number_field(fields, 'm', 1)),
		               number_field(fields, 'd', 1)};
	else if (!calendar_from_iso_week(number_field(fields, 'G', 0), number_field(fields, 'V', 0),
	                                 iso_weekday(fields), &days))
		runtime_raise(FAULT_VALUE, "an ISO date needs a valid year (%%G), week (%%V) and weekday");
	return civil_from_clock(days * MICROSECONDS_PER_DAY);
}

static Value
read_zone(const Fields *fields)
{
	const char *offset = fields->text['z'];
	Value zone = NONE;

	if (offset != NULL && (!moment_read_zone(&offset, &zone) || *offset != '\0'))
		runtime_raise(FAULT_VALUE, "invalid time zone offset \"%s\"", fields->text['z']);
	return offset != NULL && fields->text['Z'] != NULL
	           ? zone_fixed(zone_offset(zone), fields->text['Z'])
	           : zone;
}

Value
module_strptime(Value text, Value format)
{
	Fields fields = {0};
	const char *fraction;
	bool is_afternoon;
	Civil civil;

	match_fields(&fields, text, format);
	fraction = fields.text['f'];
	is_afternoon = fields.text['p'] != NULL && pg_strcasecmp(fields.text['p'], "pm") == 0;

	civil = read_date(&fields);
	civil.hour = number_field(&fields, 'H', 0);
	if (fields.text['I'] != NULL)
		civil.hour = number_field(&fields, 'I', 0) % 12 + (is_afternoon ? 12 : 0);
	civil.minute = number_field(&fields, 'M', 0);
	civil.second = number_field(&fields, 'S', 0);
	civil.microsecond = fraction != NULL ? moment_read_fraction(&fraction) : 0;
	return moment_from_civil(&datetime_class, civil, read_zone(&fields));
}
