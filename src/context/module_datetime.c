/*
 * module_datetime.c
 *		modules.datetime: the constructors, class methods and constants of its classes.
 *
 * The local time zone is the run's, where Python would take the machine's.
 */
#include "postgres.h"

#include <math.h>

#include "datatype/timestamp.h"

#include "context/module.h"
#include "value/moment.h"
#include "value/number.h"
#include "value/text.h"

/* Far outside the years 1 to 9999, yet small enough to count in microseconds. */
#define TIMESTAMP_BOUND 1e12

static Value
construct(const ObjectClass *class, const Value *fields)
{
	return moment_replace(&(Moment){{class}, .zone = NONE}, fields);
}

static Value
construct_date(Render *render, const Value *args)
{
	return construct(&date_class, args);
}

static Value
construct_time(Render *render, const Value *args)
{
	return construct(&time_class, args);
}

static Value
construct_datetime(Render *render, const Value *args)
{
	return construct(&datetime_class, args);
}

/* The whole part is multiplied exactly, so that only a fraction is subject to rounding. */
static void
add_units(Value count, int64 unit, Value *whole_total, double *fraction_total)
{
	Value whole = count;

	if (count.kind == VALUE_FLOAT)
	{
		whole = number_floor(value_float(trunc(count.real)));
		*fraction_total += (count.real - trunc(count.real)) * (double) unit;
	}
	else if (!value_is_whole(count))
		value_raise_expected(count, "an integer or a float");
	*whole_total = value_operate(OPERATOR_ADD, *whole_total,
	                             value_operate(OPERATOR_MULTIPLY, whole, value_int(unit)));
}

static Value
construct_timedelta(Render *render, const Value *args)
{
	static const int64 units[] = {USECS_PER_DAY,  USECS_PER_SEC,    1, 1000, USECS_PER_MINUTE,
	                              USECS_PER_HOUR, 7 * USECS_PER_DAY};
	Value total = value_int(0);
	double fraction = 0;

	for (Size i = 0; i < lengthof(units); i++)
		add_units(args[i], units[i], &total, &fraction);

	/* A half goes to the even microsecond, so the total's parity takes part in the rounding. */
	if (value_is_true(value_operate(OPERATOR_MODULO, total, value_int(2))))
		fraction = rint(fraction + 1) - 1;
	return timedelta_from_total(
	    value_operate(OPERATOR_ADD, total, value_int((int64) rint(fraction))));
}

static Value
construct_timezone(Render *render, const Value *args)
{
	int64 offset;

	if (!value_as_object(args[0], &timedelta_class))
		value_raise_expected(args[0], "a timedelta");
	offset = value_to_index(timedelta_total(args[0]));
	if (offset % USECS_PER_SEC != 0 || offset <= -USECS_PER_DAY || offset >= USECS_PER_DAY)
		runtime_raise(FAULT_VALUE,
		              "a time zone's offset must be whole seconds, and less than a day");
	return zone_fixed((int) (offset / USECS_PER_SEC),
	                  value_is_given(args[1]) ? string_require(args[1], "the name").string : NULL);
}

static Value
construct_tzinfo(Render *render, const Value *args)
{
	runtime_raise_with_hint(FAULT_UNSUPPORTED, "Use modules.pytz.timezone().",
	                        "tzinfo is an abstract class");
}

static int64
instant_of_timestamp(Value timestamp)
{
	double seconds = value_to_double(timestamp);

	if (!(fabs(seconds) < TIMESTAMP_BOUND))
		runtime_raise(FAULT_VALUE, "timestamp %s is out of range", value_to_repr(timestamp));
	return ((int64) seconds - EPOCH_UNIX_SECONDS) * USECS_PER_SEC +
	       (int64) rint((seconds - trunc(seconds)) * USECS_PER_SEC);
}

static Value
from_iso_format(const ObjectClass *class, Value text)
{
	Value moment = moment_from_iso(class, string_require(text, "fromisoformat()").string);

	if (moment.kind == VALUE_UNDEFINED)
		runtime_raise(FAULT_VALUE, "%s is not a valid %s in ISO format", value_to_repr(text),
		              class->name);
	return moment;
}

static Value
at_midnight(Value date)
{
	return value_datetime(value_as_moment(date)->clock, NONE);
}

static Value
date_today(Render *render, const Value *args)
{
	return moment_at(&date_class, instant_now(), NONE);
}

static Value
date_fromtimestamp(Render *render, const Value *args)
{
	return moment_at(&date_class, instant_of_timestamp(args[0]), NONE);
}

static Value
date_fromordinal(Render *render, const Value *args)
{
	return value_date(value_to_int(args[0]) - (int64) EPOCH_ORDINAL);
}

static Value
date_fromisocalendar(Render *render, const Value *args)
{
	int64 days;

	if (!calendar_from_iso_week(value_to_int(args[0]), value_to_int(args[1]), value_to_int(args[2]),
	                            &days))
		runtime_raise(FAULT_VALUE, "%s is not a valid ISO year, week and day",
		              value_to_repr(value_tuple(3, args)));
	return value_date(days);
}

static Value
date_fromisoformat(Render *render, const Value *args)
{
	return from_iso_format(&date_class, args[0]);
}

static Value
time_fromisoformat(Render *render, const Value *args)
{
	return from_iso_format(&time_class, args[0]);
}

static Value
datetime_fromisoformat(Render *render, const Value *args)
{
	return from_iso_format(&datetime_class, args[0]);
}

static Value
datetime_now(Render *render, const Value *args)
{
	return moment_at(&datetime_class, instant_now(), args[0]);
}

static Value
datetime_utcnow(Render *render, const Value *args)
{
	return value_datetime(instant_now(), NONE);
}

static Value
datetime_fromtimestamp(Render *render, const Value *args)
{
	return moment_at(&datetime_class, instant_of_timestamp(args[0]), args[1]);
}

static Value
datetime_utcfromtimestamp(Render *render, const Value *args)
{
	return value_datetime(instant_of_timestamp(args[0]), NONE);
}

static Value
datetime_fromordinal(Render *render, const Value *args)
{
	return at_midnight(date_fromordinal(render, args));
}

static Value
datetime_fromisocalendar(Render *render, const Value *args)
{
	return at_midnight(date_fromisocalendar(render, args));
}

static Value
datetime_combine(Render *render, const Value *args)
{
	const Moment *date = value_as_moment(args[0]);
	const Moment *time = value_as_object(args[1], &time_class);

	if (date == NULL || date->object.class == &time_class)
		value_raise_expected(args[0], "a date");
	if (time == NULL)
		value_raise_expected(args[1], "a time");
	return moment_create(&datetime_class,
	                     date->clock - floor_modulo(date->clock, USECS_PER_DAY) + time->clock,
	                     value_is_given(args[2]) ? args[2] : time->zone);
}

static Value
datetime_strptime(Render *render, const Value *args)
{
	return module_strptime(string_require(args[0], "strptime()"),
	                       string_require(args[1], "the format"));
}

static const Builtin date_functions[] = {
    {"fromisocalendar", "year, week, day", date_fromisocalendar},
    {"fromisoformat", "date_string", date_fromisoformat},
    {"fromordinal", "ordinal", date_fromordinal},
    {"fromtimestamp", "timestamp", date_fromtimestamp},
    {"today", "", date_today},
    {NULL},
};

static const Builtin time_functions[] = {
    {"fromisoformat", "time_string", time_fromisoformat},
    {NULL},
};

static const Builtin datetime_functions[] = {
    {"combine", "date, time, tzinfo=undefined", datetime_combine},
    {"fromisocalendar", "year, week, day", datetime_fromisocalendar},
    {"fromisoformat", "date_string", datetime_fromisoformat},
    {"fromordinal", "ordinal", datetime_fromordinal},
    {"fromtimestamp", "timestamp, tz=none", datetime_fromtimestamp},
    {"now", "tz=none", datetime_now},
    {"strptime", "date_string, format", datetime_strptime},
    {"today", "tz=none", datetime_now},
    {"utcfromtimestamp", "timestamp", datetime_utcfromtimestamp},
    {"utcnow", "", datetime_utcnow},
    {NULL},
};

static Moment first_date = {{&date_class}, FIRST_DAY *USECS_PER_DAY, {VALUE_NONE}};
static Moment last_date = {{&date_class}, LAST_DAY *USECS_PER_DAY, {VALUE_NONE}};
static Moment first_time = {{&time_class}, 0, {VALUE_NONE}};
static Moment last_time = {{&time_class}, USECS_PER_DAY - 1, {VALUE_NONE}};
static Moment first_datetime = {{&datetime_class}, FIRST_DAY *USECS_PER_DAY, {VALUE_NONE}};
static Moment last_datetime = {{&datetime_class}, (LAST_DAY + 1) * USECS_PER_DAY - 1, {VALUE_NONE}};
static Timedelta least_timedelta = {{&timedelta_class}, -TIMEDELTA_MAX_DAYS, 0};
static Timedelta greatest_timedelta = {{&timedelta_class}, TIMEDELTA_MAX_DAYS, USECS_PER_DAY - 1};
static Timedelta one_day = {{&timedelta_class}, 1, 0};
static Timedelta one_microsecond = {{&timedelta_class}, 0, 1};
static Zone fixed_utc = {{&zone_class}, ZONE_FIXED};

#define RANGE_MEMBERS(min, max, resolution)                                                        \
	{                                                                                              \
		{"min", STATIC_OBJECT(min)}, {"max", STATIC_OBJECT(max)},                                  \
		    {"resolution", STATIC_OBJECT(resolution)},                                             \
		{                                                                                          \
			NULL                                                                                   \
		}                                                                                          \
	}

static const ModuleMember date_members[] = RANGE_MEMBERS(first_date, last_date, one_day);
static const ModuleMember time_members[] = RANGE_MEMBERS(first_time, last_time, one_microsecond);
static const ModuleMember datetime_members[] =
    RANGE_MEMBERS(first_datetime, last_datetime, one_microsecond);
static const ModuleMember timedelta_members[] =
    RANGE_MEMBERS(least_timedelta, greatest_timedelta, one_microsecond);
static const ModuleMember timezone_members[] = {{"utc", STATIC_OBJECT(fixed_utc)}, {NULL}};

#define TIME_PARAMETERS "hour=0, minute=0, second=0, microsecond=0, tzinfo=none, fold=0"

static Module date_type = {
    {&module_type_class}, {"datetime.date", "year, month, day", construct_date},
    date_functions,       date_members,
    &date_class,
};
static Module time_type = {
    {&module_type_class}, {"datetime.time", TIME_PARAMETERS, construct_time},
    time_functions,       time_members,
    &time_class,
};
static Module datetime_type = {
    {&module_type_class},
    {"datetime.datetime", "year, month, day, " TIME_PARAMETERS, construct_datetime},
    datetime_functions,
    datetime_members,
    &datetime_class,
};
static Module timedelta_type = {
    {&module_type_class},
    {"datetime.timedelta",
     "days=0, seconds=0, microseconds=0, milliseconds=0, minutes=0, hours=0, weeks=0",
     construct_timedelta},
    .members = timedelta_members,
    .instances = &timedelta_class,
};
static Module timezone_type = {
    {&module_type_class},
    {"datetime.timezone", "offset, name=undefined", construct_timezone},
    .members = timezone_members,
};
static Module tzinfo_type = {{&module_type_class}, {"datetime.tzinfo", "", construct_tzinfo}};

static const ModuleMember classes[] = {
    {"date", STATIC_OBJECT(date_type)},
    {"datetime", STATIC_OBJECT(datetime_type)},
    {"time", STATIC_OBJECT(time_type)},
    {"timedelta", STATIC_OBJECT(timedelta_type)},
    {"timezone", STATIC_OBJECT(timezone_type)},
    {"tzinfo", STATIC_OBJECT(tzinfo_type)},
    {NULL},
};

Module datetime_module = {{&module_class}, .members = classes};
