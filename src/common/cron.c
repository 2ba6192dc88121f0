/*
 * cron.c
 *		Five-field cron expressions, and when they next fire.
 */
#include "common/runtime.h"

#include <time.h>

#include "common/cron.h"
#include "common/suggest.h"

#define MINUTE ((int64) 60)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* The longest wait for a 29th of February, which is across a year such as 2100. */
#define SEARCH_LIMIT (8 * 366 * DAY)

/* Further than clocks are ever put back. */
#define LONGEST_CLOCK_CHANGE (3 * HOUR)

#define NAME_LENGTH 3
#define BLANKS " \t\r\n"

typedef struct FieldRule
{
	const char *label;
	int low;
	int high;
	const char *names; /* of the values from the lowest on */
} FieldRule;

static const FieldRule field_rules[CRON_FIELD_COUNT] = {
    [CRON_MINUTE] = {"minute", 0, 59, ""},
    [CRON_HOUR] = {"hour", 0, 23, ""},
    [CRON_DAY] = {"day of the month", 1, 31, ""},
    [CRON_MONTH] = {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    [CRON_WEEKDAY] = {"day of the week", 0, 7, "sunmontuewedthufrisat"},
};

static const struct
{
	const char *name;
	const char *fields;
} nicknames[] = {
    {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"}, {"@daily", "0 0 * * *"},    {"@midnight", "0 0 * * *"},
    {"@hourly", "0 * * * *"},
};

typedef struct FieldReader
{
	const FieldRule *rule;
	const char *field;
	const char *next;
} FieldReader;

static NO_RETURN void
refuse_field(const FieldReader *reader)
{
	runtime_raise_with_hint(
	    FAULT_VALUE,
	    psprintf("Use *, or values from %d to %d, as in \"%d,%d-%d\" or \"*/2\".",
	             reader->rule->low, reader->rule->high, reader->rule->low, reader->rule->low + 2,
	             reader->rule->low + 4),
	    "invalid %s \"%s\" in schedule", reader->rule->label, reader->field);
}

static bool
take(FieldReader *reader, char wanted)
{
	bool found = *reader->next == wanted;

	reader->next += found;
	return found;
}

static int
read_number(FieldReader *reader, int low, int high)
{
	const char *start = reader->next;
	int number = 0;

	while (*reader->next >= '0' && *reader->next <= '9' && number <= high)
		number = number * 10 + (*reader->next++ - '0');
	if (reader->next == start || number < low || number > high)
		refuse_field(reader);
	return number;
}

static int
read_value(FieldReader *reader)
{
	const FieldRule *rule = reader->rule;
	int value = rule->low;

	for (const char *name = rule->names; *name; name += NAME_LENGTH, value++)
	{
		if (pg_strncasecmp(reader->next, name, NAME_LENGTH) == 0)
		{
			reader->next += NAME_LENGTH;
			return value;
		}
	}
	return read_number(reader, rule->low, rule->high);
}

/* "*", "5" or "1-5", with or without "/step". */
static uint64
read_range(FieldReader *reader)
{
	int first = reader->rule->low;
	int last = reader->rule->high;
	int step = 1;
	uint64 values = 0;

	if (!take(reader, '*'))
	{
		first = read_value(reader);
		if (take(reader, '-'))
			last = read_value(reader);
		else if (*reader->next != '/')
			last = first;
	}
	if (take(reader, '/'))
		step = read_number(reader, 1, reader->rule->high + 1);

	/* "fri-sun" */
	if (reader->rule == &field_rules[CRON_WEEKDAY] && last == 0 && first > 0)
		last = 7;
	if (first < 0 || first > last)
		refuse_field(reader);

	for (int value = first; value <= last; value += step)
		values |= UINT64CONST(1) << value;
	return values;
}

static uint64
read_field(const FieldRule *rule, const char *field)
{
	FieldReader reader = {.rule = rule, .field = field, .next = field};
	uint64 values = 0;

	do
		values |= read_range(&reader);
	while (take(&reader, ','));
	if (*reader.next != '\0')
		refuse_field(&reader);
	return values;
}

static const char *
expand_nickname(const char *text)
{
	Suggestion suggestion = {.wanted = pnstrdup(text, strcspn(text, BLANKS))};
	const char *rest = text + strlen(suggestion.wanted);

	for (size_t i = 0; i < lengthof(nicknames); i++)
	{
		if (pg_strcasecmp(suggestion.wanted, nicknames[i].name) == 0)
			return psprintf("%s%s", nicknames[i].fields, rest);
		suggestion_offer(&suggestion, nicknames[i].name);
	}
	runtime_raise_with_hint(FAULT_VALUE, suggestion_hint(&suggestion), "unknown schedule \"%s\"",
	                        text);
}

Cron
cron_parse(const char *text)
{
	const char *next = text + strspn(text, BLANKS);
	Cron cron = {0};
	int count = 0;

	if (*next == '@')
		next = expand_nickname(next);
	for (; *next && count < CRON_FIELD_COUNT; count++)
	{
		size_t length = strcspn(next, BLANKS);

		cron.is_wildcard[count] = *next == '*';
		cron.values[count] = read_field(&field_rules[count], pnstrdup(next, length));
		next += length + strspn(next + length, BLANKS);
	}
	if (*next || count < CRON_FIELD_COUNT)
		runtime_raise_with_hint(
		    FAULT_VALUE, "They are minute, hour, day of the month, month and day of the week.",
		    "schedule \"%s\" does not have five fields", text);

	/* Sunday is both 0 and 7. */
	cron.values[CRON_WEEKDAY] |= cron.values[CRON_WEEKDAY] >> 7;
	return cron;
}

static bool
has(const Cron *cron, CronField field, int value)
{
	return (cron->values[field] >> value) & 1;
}

/* A clock reading is the Unix time at which clocks in Greenwich show the same. */
static int64
clock_reading(const char *zone, int64 time)
{
	ZoneRule rule = {0};

	runtime_zone_rule(zone, time, &rule);
	return time + rule.offset;
}

static struct tm
split_reading(int64 reading)
{
	time_t time = (time_t) reading;
	struct tm parts = {0};

	gmtime_r(&time, &parts);
	return parts;
}

/* When both kinds of day are restricted, either is enough. */
static bool
matches_date(const Cron *cron, int64 reading)
{
	struct tm date = split_reading(reading);
	bool day = has(cron, CRON_DAY, date.tm_mday);
	bool weekday = has(cron, CRON_WEEKDAY, date.tm_wday);
	bool needs_both = cron->is_wildcard[CRON_DAY] || cron->is_wildcard[CRON_WEEKDAY];

	return has(cron, CRON_MONTH, date.tm_mon + 1) && (needs_both ? day && weekday : day || weekday);
}

static bool
matches(const Cron *cron, int64 reading)
{
	struct tm clock = split_reading(reading);

	return has(cron, CRON_MINUTE, clock.tm_min) && has(cron, CRON_HOUR, clock.tm_hour) &&
	       matches_date(cron, reading);
}

int64
cron_next(const Cron *cron, const char *zone, int64 after)
{
	int64 time = after - after % MINUTE;
	int64 latest = PG_INT64_MIN; /* the furthest that the clocks have got */

	for (int64 earlier = time - LONGEST_CLOCK_CHANGE; earlier <= time; earlier += MINUTE)
		latest = Max(latest, clock_reading(zone, earlier));

	while (time - after < SEARCH_LIMIT)
	{
		int64 reading = clock_reading(zone, time += MINUTE);

		if (cron->is_wildcard[CRON_HOUR])
			latest = reading - MINUTE;
		while (latest < reading)
		{
			if (matches(cron, latest += MINUTE))
				return time;
		}

		/* Half a day at a time, while neither today nor tomorrow will do. */
		if (!matches_date(cron, reading) && !matches_date(cron, reading + DAY))
			latest = clock_reading(zone, time += DAY / 2);
	}
	return -1;
}
