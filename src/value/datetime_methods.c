/*
 * datetime_methods.c
 *		The methods of dates, times and datetimes.
 */
#include "common/runtime.h"

#include "value/moment.h"
#include "value/number.h"
#include "value/text.h"

#define SELF ((const Moment *) args[0].object)

static int64
days_of(const Moment *moment)
{
	return floor_divide(moment->clock, MICROSECONDS_PER_DAY);
}

static Value
method_replace(Render *render, const Value *args)
{
	return moment_replace(SELF, args + 1);
}

static Value
method_strftime(Render *render, const Value *args)
{
	return datetime_strftime(args[0], string_require(args[1], "the format").string);
}

static Value
method_ctime(Render *render, const Value *args)
{
	return datetime_strftime(args[0], "%a %b %e %H:%M:%S %4Y");
}

static Value
method_date_isoformat(Render *render, const Value *args)
{
	return value_string(datetime_to_iso(args[0]));
}

static Value
method_time_isoformat(Render *render, const Value *args)
{
	return value_string(moment_to_iso(SELF, "", string_require(args[1], "timespec").string));
}

static Value
method_datetime_isoformat(Render *render, const Value *args)
{
	if (string_length(string_require(args[1], "sep")) != 1)
		runtime_raise(FAULT_VALUE, "the separator must be one character");
	return value_string(
	    moment_to_iso(SELF, args[1].string, string_require(args[2], "timespec").string));
}

static Value
method_toordinal(Render *render, const Value *args)
{
	return value_int(days_of(SELF) + EPOCH_ORDINAL);
}

static Value
method_weekday(Render *render, const Value *args)
{
	return value_int(calendar_weekday(days_of(SELF)));
}

static Value
method_isoweekday(Render *render, const Value *args)
{
	return value_int(calendar_weekday(days_of(SELF)) + 1);
}

static Value
method_isocalendar(Render *render, const Value *args)
{
	int year;
	int week = calendar_iso_week(days_of(SELF), &year);

	return value_named_tuple(
	    "datetime.IsoCalendarDate", "year week weekday",
	    (Value[]){value_int(year), value_int(week), method_isoweekday(render, args)});
}

static Value
time_tuple(int64 clock, int is_dst)
{
	Civil civil = civil_from_clock(clock);
	int64 days = floor_divide(clock, MICROSECONDS_PER_DAY);

	return value_named_tuple(
	    "time.struct_time", "tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst",
	    (Value[]){value_int(civil.year), value_int(civil.month), value_int(civil.day),
	              value_int(civil.hour), value_int(civil.minute), value_int(civil.second),
	              value_int(calendar_weekday(days)),
	              value_int(days - calendar_days(civil.year, 1, 1) + 1), value_int(is_dst)});
}

static Value
method_timetuple(Render *render, const Value *args)
{
	Value saving = zone_saving(SELF->zone);

	return time_tuple(SELF->clock, saving.kind == VALUE_NONE ? -1 : value_is_true(saving));
}

static Value
method_utctimetuple(Render *render, const Value *args)
{
	return time_tuple(SELF->clock - zone_offset(SELF->zone) * MICROSECONDS_PER_SECOND, 0);
}

static Value
method_date(Render *render, const Value *args)
{
	return value_date(days_of(SELF));
}

static Value
method_time(Render *render, const Value *args)
{
	return value_time(SELF->clock, NONE);
}

static Value
method_timetz(Render *render, const Value *args)
{
	return value_time(SELF->clock, SELF->zone);
}

static Value
method_timestamp(Render *render, const Value *args)
{
	int64 microseconds = moment_instant(SELF) + EPOCH_UNIX_SECONDS * MICROSECONDS_PER_SECOND;

	return value_operate(OPERATOR_DIVIDE, value_int(microseconds),
	                     value_int(MICROSECONDS_PER_SECOND));
}

static Value
method_astimezone(Render *render, const Value *args)
{
	int64 instant = moment_instant(SELF);

	/* Python converts nothing in this case, even if the zone was never localized. */
	if (SELF->zone.kind != VALUE_NONE && value_equals(SELF->zone, args[1]))
		return args[0];
	return value_datetime(instant, args[1].kind == VALUE_NONE ? zone_local_at(instant)
	                                                          : zone_require(args[1]));
}

static Value
method_utcoffset(Render *render, const Value *args)
{
	return zone_utc_offset(SELF->zone);
}

static Value
method_dst(Render *render, const Value *args)
{
	return zone_saving(SELF->zone);
}

static Value
method_tzname(Render *render, const Value *args)
{
	return zone_abbreviation(SELF->zone);
}

/* Class methods, which people also call on a value: run_started_at.today(). */
static Value
method_now(Render *render, const Value *args)
{
	return moment_at(&datetime_class, instant_now(), args[1]);
}

static Value
method_today(Render *render, const Value *args)
{
	return moment_at(args[0].object->class, instant_now(), NONE);
}

static Value
method_utcnow(Render *render, const Value *args)
{
	return value_datetime(instant_now(), NONE);
}

#define DATE_PARAMETERS "year=undefined, month=undefined, day=undefined"
#define TIME_PARAMETERS                                                                            \
	"hour=undefined, minute=undefined, second=undefined, microsecond=undefined, "                  \
	"tzinfo=undefined, fold=undefined"

const Builtin date_methods[] = {
    {"ctime", "self", method_ctime},
    {"isocalendar", "self", method_isocalendar},
    {"isoformat", "self", method_date_isoformat},
    {"isoweekday", "self", method_isoweekday},
    {"replace", "self, " DATE_PARAMETERS, method_replace},
    {"strftime", "self, format", method_strftime},
    {"timetuple", "self", method_timetuple},
    {"today", "self", method_today},
    {"toordinal", "self", method_toordinal},
    {"weekday", "self", method_weekday},
    {NULL},
};

const Builtin time_methods[] = {
    {"dst", "self", method_dst},
    {"isoformat", "self, timespec='auto'", method_time_isoformat},
    {"replace", "self, " TIME_PARAMETERS, method_replace},
    {"strftime", "self, format", method_strftime},
    {"tzname", "self", method_tzname},
    {"utcoffset", "self", method_utcoffset},
    {NULL},
};

const Builtin datetime_methods[] = {
    {"astimezone", "self, tz=none", method_astimezone},
    {"ctime", "self", method_ctime},
    {"date", "self", method_date},
    {"dst", "self", method_dst},
    {"isocalendar", "self", method_isocalendar},
    {"isoformat", "self, sep='T', timespec='auto'", method_datetime_isoformat},
    {"isoweekday", "self", method_isoweekday},
    {"now", "self, tz=none", method_now},
    {"replace", "self, " DATE_PARAMETERS ", " TIME_PARAMETERS, method_replace},
    {"strftime", "self, format", method_strftime},
    {"time", "self", method_time},
    {"timestamp", "self", method_timestamp},
    {"timetuple", "self", method_timetuple},
    {"timetz", "self", method_timetz},
    {"today", "self", method_today},
    {"toordinal", "self", method_toordinal},
    {"tzname", "self", method_tzname},
    {"utcoffset", "self", method_utcoffset},
    {"utcnow", "self", method_utcnow},
    {"utctimetuple", "self", method_utctimetuple},
    {"weekday", "self", method_weekday},
    {NULL},
};
