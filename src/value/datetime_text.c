/*
 * datetime_text.c
 *		Dates and times as text: ISO 8601 in both directions, and strftime().
 */
#include "common/runtime.h"

#include <ctype.h>
#include <time.h>

#include "value/moment.h"
#include "value/text.h"

#define FRACTION_DIGITS 6

/* How much of HH:MM:SS.ffffff a timespec keeps. */
static int
clock_text_length(const char *precision, int microsecond)
{
	const struct
	{
		const char *name;
		int length;
	} precisions[] = {
	    {"auto", microsecond != 0 ? 15 : 8},
	    {"hours", 2},
	    {"minutes", 5},
	    {"seconds", 8},
	    {"milliseconds", 12},
	    {"microseconds", 15},
	};

	for (Size i = 0; i < lengthof(precisions); i++)
		if (strcmp(precision, precisions[i].name) == 0)
			return precisions[i].length;
	runtime_raise(FAULT_VALUE, "unknown timespec \"%s\"", precision);
}

const char *
moment_to_iso(const Moment *moment, const char *separator, const char *precision)
{
	Civil civil = civil_from_clock(moment->clock);
	char *date = psprintf("%04d-%02d-%02d", civil.year, civil.month, civil.day);
	char *time;

	if (moment->object.class == &date_class)
		return date;
	time =
	    psprintf("%02d:%02d:%02d.%06d", civil.hour, civil.minute, civil.second, civil.microsecond);
	time[clock_text_length(precision, civil.microsecond)] = '\0';
	if (moment->zone.kind != VALUE_NONE)
		time = psprintf("%s%s", time, zone_offset_text(zone_offset(moment->zone), ":"));
	return moment->object.class == &time_class ? time : psprintf("%s%s%s", date, separator, time);
}

const char *
datetime_to_iso(Value value)
{
	return moment_to_iso((Moment *) value.object, "T", "auto");
}

bool
moment_read_digits(const char **cursor, int fewest, int most, int *number)
{
	int count = 0;

	for (*number = 0; count < most && isdigit((unsigned char) **cursor); count++)
		*number = *number * 10 + (*(*cursor)++ - '0');
	return count >= fewest;
}

int
moment_read_fraction(const char **cursor)
{
	int microseconds = 0;

	for (int i = 0; i < FRACTION_DIGITS; i++)
		microseconds =
		    microseconds * 10 + (isdigit((unsigned char) **cursor) ? *(*cursor)++ - '0' : 0);
	*cursor += strspn(*cursor, "0123456789");
	return microseconds;
}

static bool
skip(const char **cursor, char mark)
{
	if (**cursor != mark)
		return false;
	(*cursor)++;
	return true;
}

/* 2026-07-01 or 2026-W27-3, with the hyphens or without. */
static bool
read_iso_date(const char **cursor, Civil *civil)
{
	bool has_hyphens;
	int week;
	int weekday = 1;
	int64 days;

	if (!moment_read_digits(cursor, 4, 4, &civil->year))
		return false;
	has_hyphens = skip(cursor, '-');
	if (!skip(cursor, 'W'))
		return moment_read_digits(cursor, 2, 2, &civil->month) &&
		       skip(cursor, '-') == has_hyphens && moment_read_digits(cursor, 2, 2, &civil->day);

	if (!moment_read_digits(cursor, 2, 2, &week) ||
	    ((has_hyphens ? skip(cursor, '-') : isdigit((unsigned char) **cursor)) &&
	     !moment_read_digits(cursor, 1, 1, &weekday)) ||
	    !calendar_from_iso_week(civil->year, week, weekday, &days))
		return false;
	*civil = civil_from_clock(days * MICROSECONDS_PER_DAY);
	return true;
}

/* HH[:MM[:SS[.ffffff]]], with the colons or without. */
static bool
read_iso_clock(const char **cursor, Civil *civil)
{
	int *fields[] = {&civil->minute, &civil->second};
	bool has_colons;

	if (!moment_read_digits(cursor, 2, 2, &civil->hour))
		return false;
	has_colons = **cursor == ':';
	for (Size i = 0; i < lengthof(fields); i++)
		if ((has_colons ? skip(cursor, ':') : isdigit((unsigned char) **cursor)) &&
		    !moment_read_digits(cursor, 2, 2, fields[i]))
			return false;
	if (!skip(cursor, '.') && !skip(cursor, ','))
		return true;
	if (!isdigit((unsigned char) **cursor))
		return false;
	civil->microsecond = moment_read_fraction(cursor);
	return true;
}

bool
moment_read_zone(const char **cursor, Value *zone)
{
	bool is_west = **cursor == '-';
	Civil size = {0};
	int offset;

	if (!skip(cursor, 'Z') &&
	    !((skip(cursor, '+') || skip(cursor, '-')) && read_iso_clock(cursor, &size)))
		return false;
	offset = (size.hour * 60 + size.minute) * 60 + size.second;
	if (offset >= SECONDS_PER_DAY || size.microsecond != 0)
		return false;
	*zone = zone_fixed(is_west ? -offset : offset, NULL);
	return true;
}

Value
moment_from_iso(const ObjectClass *class, const char *text)
{
	Civil civil = civil_from_clock(0);
	Value zone = NONE;

	if (class != &time_class && !read_iso_date(&text, &civil))
		return UNDEFINED;
	if (class == &time_class || (class == &datetime_class && *text != '\0'))
	{
		/* Any one character may divide the date from the time. */
		if (class == &datetime_class || *text == 'T')
			character_read(&text);
		if (!read_iso_clock(&text, &civil))
			return UNDEFINED;
		text += text[0] == ' ' && text[1] != '\0';
		if (*text != '\0' && !moment_read_zone(&text, &zone))
			return UNDEFINED;
	}
	return *text == '\0' && civil_fault(civil) == NULL ? moment_from_civil(class, civil, zone)
	                                                   : UNDEFINED;
}

Value
datetime_from_iso(const char *text)
{
	return moment_from_iso(&datetime_class, text);
}

static struct tm
broken_down(const Moment *moment)
{
	Civil civil = civil_from_clock(moment->clock);
	int year = moment->object.class == &time_class ? 1900 : civil.year;
	int64 days = calendar_days(year, civil.month, civil.day);

	return (struct tm){
	    .tm_year = year - 1900,
	    .tm_mon = civil.month - 1,
	    .tm_mday = civil.day,
	    .tm_hour = civil.hour,
	    .tm_min = civil.minute,
	    .tm_sec = civil.second,
	    .tm_wday = (calendar_weekday(days) + 1) % 7,
	    .tm_yday = (int) (days - calendar_days(year, 1, 1)),
	    .tm_isdst = -1,
	};
}

/* Like Python, this leaves all but a few to the C library.  The server's LC_TIME is always C. */
static void
append_directive(StringInfo out, const Moment *moment, const char *directive)
{
	struct tm fields = broken_down(moment);
	bool is_aware = moment->zone.kind != VALUE_NONE;
	char text[256];

	switch (directive[strlen(directive) - 1])
	{
		case 'f':
			appendStringInfo(out, "%06d", civil_from_clock(moment->clock).microsecond);
			break;
		case 's':
			appendStringInfo(out, INT64_FORMAT,
			                 floor_divide(moment_instant(moment), MICROSECONDS_PER_SECOND) +
			                     EPOCH_UNIX_SECONDS);
			break;
		case 'z':
			if (is_aware)
				appendStringInfoString(out, zone_offset_text(zone_offset(moment->zone),
				                                             directive[1] == ':' ? ":" : ""));
			break;
		case 'Z':
			if (zone_abbreviation(moment->zone).kind == VALUE_STRING)
				value_print(out, zone_abbreviation(moment->zone));
			break;
		default:
			appendBinaryStringInfo(out, text,
			                       (int) strftime(text, sizeof(text), directive, &fields));
	}
}

Value
datetime_strftime(Value value, const char *format)
{
	StringInfoData out;

	initStringInfo(&out);
	while (*format != '\0')
	{
		Size length = 1;

		if (*format == '%')
		{
			length += strspn(format + 1, "-_^#:EO0123456789");
			length += format[length] != '\0' && !IS_HIGHBIT_SET(format[length]);
			append_directive(&out, (Moment *) value.object, pnstrdup(format, length));
		}
		else
			appendStringInfoChar(&out, *format);
		format += length;
	}
	return string_finish(&out);
}
