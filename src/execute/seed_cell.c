/*
 * seed_cell.c
 *		The ways in which one cell of a seed can be read as a number or a date.
 *
 * The forms are those that dbt's agate accepts, less the ones that it reads by dropping part of
 * the value: leading zeros, currency and percent signs, and commas that do not group thousands.
 */
#include "postgres.h"

#include <ctype.h>
#include <float.h>

#include "common/shortest_dec.h"
#include "utils/datetime.h"

#include "execute/seed_cell.h"

/* A longer run of digits, or a larger exponent, is a code rather than a quantity. */
#define MAX_DIGITS 1000
#define MAX_EXPONENT_DIGITS 3

#define MICROSECOND_DIGITS 6

static const char *const not_finite_words[] = {"nan", "inf", "infinity", NULL};

static const char *const marks_beside_point[] = {",", NULL};
static const char *const marks_beside_comma[] = {".", "\u00A0", "\u202F", NULL};

/* The digits, which have no leading zeros, times ten to the exponent. */
typedef struct Number
{
	char sign; /* as written, or NUL */
	int digit_count;
	int exponent;
	char digits[MAX_DIGITS + 1];
} Number;

static bool
take(const char **at, char wanted)
{
	if (**at != wanted)
		return false;
	(*at)++;
	return true;
}

static int
count_digits(const char *at)
{
	int count = 0;

	while (isdigit((unsigned char) at[count]))
		count++;
	return count;
}

static bool
take_integer(const char **at, int fewest_digits, int most_digits, int *value)
{
	int count = 0;

	for (*value = 0; count < most_digits && isdigit((unsigned char) **at); count++)
		*value = *value * 10 + (*(*at)++ - '0');
	return count >= fewest_digits;
}

static int
take_digits(const char **at, Number *number)
{
	int count = 0;

	for (; isdigit((unsigned char) **at) && number->digit_count < MAX_DIGITS; (*at)++, count++)
	{
		if (number->digit_count > 0 || **at != '0')
			number->digits[number->digit_count++] = **at;
	}
	return count;
}

/* Takes a thousands mark if exactly three digits follow it. */
static bool
take_group_mark(const char **at, char decimal_mark)
{
	const char *const *mark = decimal_mark == '.' ? marks_beside_point : marks_beside_comma;

	for (; **at != '\0' && *mark != NULL; mark++)
	{
		size_t length = strlen(*mark);

		if (strncmp(*at, *mark, length) == 0 && count_digits(*at + length) == 3)
		{
			*at += length;
			return true;
		}
	}
	return false;
}

static bool
take_exponent(const char **at, int *exponent)
{
	bool negative = take(at, '-');

	if (!negative)
		take(at, '+');
	if (!take_integer(at, 1, MAX_EXPONENT_DIGITS, exponent))
		return false;
	*exponent = negative ? -*exponent : *exponent;
	return true;
}

static bool
read_number(const char *at, char decimal_mark, Number *number)
{
	int whole_count;
	int fraction_count = 0;

	number->sign = '\0';
	number->digit_count = 0;
	number->exponent = 0;
	if (*at == '-' || *at == '+')
		number->sign = *at++;
	if (at[0] == '0' && isdigit((unsigned char) at[1]))
		return false;

	whole_count = take_digits(&at, number);
	while (number->digit_count > 0 && whole_count <= 3 && take_group_mark(&at, decimal_mark))
		take_digits(&at, number);
	if (take(&at, decimal_mark))
		fraction_count = take_digits(&at, number);
	if (whole_count + fraction_count == 0)
		return false;
	if ((take(&at, 'e') || take(&at, 'E')) && !take_exponent(&at, &number->exponent))
		return false;

	number->exponent -= fraction_count;
	number->digits[number->digit_count] = '\0';
	return *at == '\0';
}

static void
drop_trailing_zeros(Number *number)
{
	for (; number->digit_count > 0 && number->digits[number->digit_count - 1] == '0';
	     number->exponent++)
		number->digits[--number->digit_count] = '\0';
	if (number->digit_count == 0)
		number->exponent = 0;
}

static char *
print_number(const Number *number)
{
	return psprintf("%s0%se%d", number->sign == '-' ? "-" : "", number->digits, number->exponent);
}

/* The limit is the magnitude of the type's lowest value, which is one past its highest. */
static bool
is_past(const Number *number, const char *limit)
{
	int order = number->digit_count + number->exponent - (int) strlen(limit);

	if (order == 0)
		order = strcmp(number->digits, limit);
	return number->sign == '-' ? order > 0 : order >= 0;
}

static bool
survives_as_double(const Number *number)
{
	char shortest[DOUBLE_SHORTEST_DECIMAL_LEN];
	Number back;

	if (abs(number->digit_count + number->exponent) >= -DBL_MIN_10_EXP)
		return false;
	if (number->digit_count <= DBL_DIG)
		return true;

	double_to_shortest_decimal_buf(strtod(print_number(number), NULL), shortest);
	read_number(shortest, '.', &back);
	drop_trailing_zeros(&back);
	return strcmp(back.digits, number->digits) == 0;
}

static bool
is_not_finite(const char *cell)
{
	take(&cell, '-');
	for (const char *const *word = not_finite_words; *word != NULL; word++)
	{
		if (pg_strcasecmp(cell, *word) == 0)
			return true;
	}
	return false;
}

int
cell_number_traits(const char *cell, char decimal_mark)
{
	Number number;

	if (!read_number(cell, decimal_mark, &number))
		return is_not_finite(cell) ? NUMBER_FRACTIONAL : 0;

	drop_trailing_zeros(&number);
	return NUMBER_FINITE | (number.exponent < 0 ? NUMBER_FRACTIONAL : 0) |
	       (number.sign == '-' ? NUMBER_NEGATIVE : 0) |
	       (number.sign == '+' ? NUMBER_PLUS_SIGN : 0) |
	       (is_past(&number, "2147483648") ? NUMBER_PAST_INTEGER : 0) |
	       (is_past(&number, "9223372036854775808") ? NUMBER_PAST_BIGINT : 0) |
	       (survives_as_double(&number) ? 0 : NUMBER_PAST_DOUBLE);
}

char *
cell_to_number(const char *cell, char decimal_mark, bool for_integer)
{
	Number number;
	StringInfoData whole;
	const char *plain = decimal_mark == '.' && !for_integer ? "-0123456789." : "-0123456789";

	if (cell[strspn(cell, plain)] == '\0' || !read_number(cell, decimal_mark, &number))
		return NULL;
	if (!for_integer)
		return print_number(&number);

	drop_trailing_zeros(&number);
	if (number.exponent < 0)
		return NULL;
	initStringInfo(&whole);
	appendStringInfo(&whole, "%s%s", number.sign == '-' ? "-" : "", number.digits);
	for (int zeros = number.digit_count == 0 ? 1 : number.exponent; zeros > 0; zeros--)
		appendStringInfoChar(&whole, '0');
	return whole.data;
}

static bool
is_calendar_day(int year, int month, int day)
{
	return month >= 1 && month <= MONTHS_PER_YEAR && day >= 1 &&
	       day <= day_tab[isleap(year)][month - 1];
}

/* A basic date or time, as ISO 8601 calls it, has fixed widths in place of separators. */
static bool
take_date(const char **at, bool basic)
{
	int year;
	int month;
	int day;

	return take_integer(at, 4, 4, &year) && (basic || take(at, '-')) &&
	       take_integer(at, basic ? 2 : 1, 2, &month) && (basic || take(at, '-')) &&
	       take_integer(at, basic ? 2 : 1, 2, &day) && year > 0 &&
	       is_calendar_day(year, month, day);
}

/* Returns how many of hour, minute and second there are, or 0 if one is wrong. */
static int
take_time(const char **at, bool basic)
{
	static const int limits[] = {HOURS_PER_DAY, MINS_PER_HOUR, SECS_PER_MINUTE};
	size_t count = 0;

	do
	{
		int part;

		if (!take_integer(at, basic ? 2 : 1, 2, &part) || part >= limits[count++])
			return 0;
	} while (count < lengthof(limits) && (basic ? count_digits(*at) > 0 : take(at, ':')));
	return (int) count;
}

/* Fails on digits that a timestamp has no room for. */
static bool
take_fraction(const char **at)
{
	int microseconds;

	if (!take_integer(at, 1, MICROSECOND_DIGITS, &microseconds))
		return false;
	*at += strspn(*at, "0");
	return count_digits(*at) == 0;
}

static bool
take_zone(const char **at)
{
	int hours;
	int minutes = 0;

	if (take(at, 'Z'))
		return true;
	if (!(take(at, '+') || take(at, '-')) || !take_integer(at, 2, 2, &hours))
		return false;
	if ((take(at, ':') || **at != '\0') && !take_integer(at, 2, 2, &minutes))
		return false;
	return hours <= MAX_TZDISP_HOUR && minutes < MINS_PER_HOUR;
}

TimeForm
cell_time_form(const char *cell)
{
	const char *at = cell;
	bool basic = count_digits(cell) > 4;
	int parts;

	if (!take_date(&at, basic))
		return TIME_FORM_NONE;
	if (!basic && *at == '\0')
		return TIME_FORM_DATE;
	if (!basic && take(&at, ' '))
		return take_time(&at, false) == 3 && *at == '\0' ? TIME_FORM_TIMESTAMP : TIME_FORM_NONE;

	parts = take(&at, 'T') ? take_time(&at, basic) : 0;
	if (parts < 2 || (parts == 3 && take(&at, '.') && !take_fraction(&at)))
		return TIME_FORM_NONE;
	if (*at == '\0')
		return TIME_FORM_ISO;
	return take_zone(&at) && *at == '\0' ? TIME_FORM_ISO_ZONED : TIME_FORM_NONE;
}

bool
cell_read_local_date(const char *cell, bool day_first, LocalDate *date)
{
	const char *at = cell;
	char separator;
	int year;

	if (!take_integer(&at, 1, 2, day_first ? &date->day : &date->month))
		return false;
	separator = *at++;
	if ((separator != '/' && separator != '.' && separator != '-') ||
	    !take_integer(&at, 1, 2, day_first ? &date->month : &date->day) || !take(&at, separator))
		return false;

	date->rest = at;
	date->has_century = count_digits(at) == 4;
	return take_integer(&at, 2, date->has_century ? 4 : 2, &year) &&
	       (*at == '\0' || (*at == ' ' && count_digits(at + 1) > 0)) &&
	       is_calendar_day(year, date->month, date->day);
}
