/*
 * moment.h
 *		The inside of dates, times and zones, for the files that implement Python's datetime.
 */
#ifndef XFORM_MOMENT_H
#define XFORM_MOMENT_H

#include "value/datetime.h"

#define SECONDS_PER_DAY 86400
#define MICROSECONDS_PER_SECOND INT64CONST(1000000)
#define MICROSECONDS_PER_DAY (SECONDS_PER_DAY * MICROSECONDS_PER_SECOND)

/* Where 2000-01-01 lies in Unix time, and among Python's ordinals. */
#define EPOCH_UNIX_SECONDS INT64CONST(946684800)
#define EPOCH_ORDINAL 730120

/* The days of 0001-01-01 and 9999-12-31. */
#define FIRST_DAY (1 - EPOCH_ORDINAL)
#define LAST_DAY (3652059 - EPOCH_ORDINAL)

#define TIMEDELTA_MAX_DAYS 999999999

typedef struct Civil
{
	int year;
	int month;
	int day;
	int hour;
	int minute;
	int second;
	int microsecond;
} Civil;

typedef enum ZoneKind
{
	ZONE_FIXED, /* datetime.timezone */
	ZONE_PYTZ_UTC,
	ZONE_PYTZ_FIXED, /* pytz.FixedOffset */
	ZONE_PYTZ_NAMED
} ZoneKind;

/* As in pytz, a tzinfo has one offset: a named zone has a tzinfo for each of its rules. */
typedef struct Zone
{
	Object object;
	ZoneKind kind;
	ZoneRule rule;
	int saving; /* the seconds that daylight saving adds */
} Zone;

/* A date, time or datetime.  A date is at midnight, and a time is on 2000-01-01. */
typedef struct Moment
{
	Object object;
	int64 clock; /* microseconds since 2000 */
	Value zone;  /* none if naive */
	int fold;
} Moment;

typedef struct Timedelta
{
	Object object;
	int64 days;
	int64 microseconds; /* from zero to less than a day */
} Timedelta;

static inline int64
floor_divide(int64 dividend, int64 divisor)
{
	return dividend / divisor - (dividend % divisor < 0);
}

static inline int64
floor_modulo(int64 dividend, int64 divisor)
{
	return dividend - floor_divide(dividend, divisor) * divisor;
}

/* The calendar.  Days count from 2000-01-01, and Monday is weekday 0. */
extern int64 calendar_days(int year, int month, int day);
extern int calendar_weekday(int64 days);
extern int calendar_iso_week(int64 days, int *iso_year);
extern bool calendar_from_iso_week(int iso_year, int week, int iso_weekday, int64 *days);
extern Civil civil_from_clock(int64 clock);
extern int64 civil_to_clock(Civil civil);

/* The name of a field that is out of range, or NULL. */
extern const char *civil_fault(Civil civil);

extern const Builtin date_methods[];
extern const Builtin time_methods[];
extern const Builtin datetime_methods[];

/* NULL if the value is not a date, time or datetime. */
extern Moment *value_as_moment(Value value);

/* These drop what the class has no place for, and refuse what is out of range. */
extern Value moment_create(const ObjectClass *class, int64 clock, Value zone);
extern Value moment_from_civil(const ObjectClass *class, Civil civil, Value zone);

/*
 * Replaces the fields that are not undefined.  They are the parameters of the class's constructor:
 * year, month and day; hour, minute, second, microsecond, tzinfo and fold; or all nine.
 */
extern Value moment_replace(const Moment *moment, const Value *fields);

/* A date or datetime in the zone; if that is none, naive in local time. */
extern Value moment_at(const ObjectClass *class, int64 instant, Value zone);
extern int64 instant_now(void);

/* Microseconds since 2000 UTC, taking a naive moment to be in the local zone. */
extern int64 moment_instant(const Moment *moment);

/* isoformat(); the precision is one of Python's timespec names. */
extern const char *moment_to_iso(const Moment *moment, const char *separator,
                                 const char *precision);

/* fromisoformat() of the class; undefined if the text is not in such a form. */
extern Value moment_from_iso(const ObjectClass *class, const char *text);

extern bool moment_read_digits(const char **cursor, int fewest, int most, int *number);
extern int moment_read_fraction(const char **cursor);           /* in microseconds */
extern bool moment_read_zone(const char **cursor, Value *zone); /* Z, or such as +05:30 */

/* The total in microseconds, which may be a big integer; and back, from any number. */
extern Value timedelta_total(Value timedelta);
extern Value timedelta_from_total(Value microseconds);

extern Zone pytz_utc;

extern Value zone_pytz_fixed(int offset);
extern Value zone_require(Value value);

/* The tzinfo that is in force at an instant, in this zone and in the local one. */
extern Value zone_at(Value zone, int64 instant);
extern Value zone_local_at(int64 instant);

/* The offset of the local zone when its clocks show this; fold picks between two. */
extern int zone_local_offset(int64 clock, int fold);

/* Seconds east of Greenwich; 0 for none. */
extern int zone_offset(Value zone);

/* utcoffset(), tzname() and dst(); none for none. */
extern Value zone_utc_offset(Value zone);
extern Value zone_abbreviation(Value zone);
extern Value zone_saving(Value zone);

/* Such as +05:30. */
extern const char *zone_offset_text(int offset, const char *separator);

#endif
