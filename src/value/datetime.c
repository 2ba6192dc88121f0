/*
 * datetime.c
 *		The classes date, time and datetime: making, comparing and shifting their values.
 */
#include "common/runtime.h"

#include <sys/time.h>

#include "value/moment.h"
#include "value/number.h"

#define DATE_FIELDS 3
#define CIVIL_FIELDS 7

static const char *const field_names[CIVIL_FIELDS] = {"year",   "month",  "day",        "hour",
                                                      "minute", "second", "microsecond"};

static int *
civil_field(Civil *civil, int index)
{
	int *fields[CIVIL_FIELDS] = {&civil->year,   &civil->month,  &civil->day,        &civil->hour,
	                             &civil->minute, &civil->second, &civil->microsecond};

	return fields[index];
}

/* The fields of a class run from the first to before the end. */
static int
first_field(const ObjectClass *class)
{
	return class == &time_class ? DATE_FIELDS : 0;
}

static int
end_field(const ObjectClass *class)
{
	return class == &date_class ? DATE_FIELDS : CIVIL_FIELDS;
}

static void
check_days(int64 days, int margin)
{
	if (days < FIRST_DAY - margin || days > LAST_DAY + margin)
		runtime_raise(FAULT_VALUE, "date is out of range: its year must be from 1 to 9999");
}

Moment *
value_as_moment(Value value)
{
	if (value_as_object(value, &datetime_class) || value_as_object(value, &date_class) ||
	    value_as_object(value, &time_class))
		return (Moment *) value.object;
	return NULL;
}

Value
moment_create(const ObjectClass *class, int64 clock, Value zone)
{
	Moment *moment = object_create(class, sizeof(Moment));
	int64 time_of_day;

	check_days(floor_divide(clock, MICROSECONDS_PER_DAY), 0);
	time_of_day = floor_modulo(clock, MICROSECONDS_PER_DAY);
	moment->clock = class == &date_class   ? clock - time_of_day
	                : class == &time_class ? time_of_day
	                                       : clock;
	moment->zone = class == &date_class || value_is_absent(zone) ? NONE : zone_require(zone);
	return value_object(&moment->object);
}

Value
moment_from_civil(const ObjectClass *class, Civil civil, Value zone)
{
	if (civil_fault(civil) != NULL)
		runtime_raise(FAULT_VALUE, "%s is out of range in %04d-%02d-%02d %02d:%02d:%02d",
		              civil_fault(civil), civil.year, civil.month, civil.day, civil.hour,
		              civil.minute, civil.second);
	return moment_create(class, civil_to_clock(civil), zone);
}

Value
moment_replace(const Moment *moment, const Value *fields)
{
	const ObjectClass *class = moment->object.class;
	Civil civil = civil_from_clock(moment->clock);
	Value result;
	int64 fold;

	for (int i = first_field(class); i < end_field(class); i++, fields++)
		if (value_is_given(*fields))
			*civil_field(&civil, i) = value_to_int(*fields);
	if (class == &date_class)
		return moment_from_civil(class, civil, NONE);

	result = moment_from_civil(class, civil, value_is_given(fields[0]) ? fields[0] : moment->zone);
	fold = value_is_given(fields[1]) ? value_to_index(fields[1]) : moment->fold;
	if (fold != 0 && fold != 1)
		runtime_raise(FAULT_VALUE, "fold must be 0 or 1");
	value_as_moment(result)->fold = (int) fold;
	return result;
}

Value
value_date(int64 days)
{
	check_days(days, 0);
	return moment_create(&date_class, days * MICROSECONDS_PER_DAY, NONE);
}

Value
value_time(int64 microseconds_since_midnight, Value zone)
{
	return moment_create(&time_class, microseconds_since_midnight, zone);
}

Value
value_datetime(int64 microseconds, Value zone)
{
	check_days(floor_divide(microseconds, MICROSECONDS_PER_DAY), 1);
	if (!value_is_absent(zone))
		zone = zone_at(zone, microseconds);
	return moment_create(&datetime_class,
	                     microseconds + zone_offset(zone) * MICROSECONDS_PER_SECOND, zone);
}

Value
moment_at(const ObjectClass *class, int64 instant, Value zone)
{
	if (zone.kind != VALUE_NONE)
		return value_datetime(instant, zone_require(zone));
	return moment_create(
	    class, instant + zone_offset(zone_local_at(instant)) * MICROSECONDS_PER_SECOND, NONE);
}

int64
instant_now(void)
{
	struct timeval now;

	gettimeofday(&now, NULL);
	return (now.tv_sec - EPOCH_UNIX_SECONDS) * MICROSECONDS_PER_SECOND + now.tv_usec;
}

static int64
utc_clock(const Moment *moment)
{
	return moment->clock - zone_offset(moment->zone) * MICROSECONDS_PER_SECOND;
}

int64
moment_instant(const Moment *moment)
{
	if (moment->zone.kind != VALUE_NONE)
		return utc_clock(moment);
	return moment->clock - zone_local_offset(moment->clock, moment->fold) * MICROSECONDS_PER_SECOND;
}

bool
datetime_to_microseconds(Value value, int64 *microseconds)
{
	const Moment *moment = value_as_moment(value);

	if (moment == NULL || moment->object.class == &time_class)
		return false;
	*microseconds = utc_clock(moment);
	return true;
}

static Value
moment_get_attribute(Object *self, const char *name)
{
	const Moment *moment = (Moment *) self;
	Civil civil = civil_from_clock(moment->clock);

	for (int i = first_field(self->class); i < end_field(self->class); i++)
		if (strcmp(name, field_names[i]) == 0)
			return value_int(*civil_field(&civil, i));
	if (self->class != &date_class && strcmp(name, "tzinfo") == 0)
		return moment->zone;
	if (self->class != &date_class && strcmp(name, "fold") == 0)
		return value_int(moment->fold);
	return UNDEFINED;
}

static void
moment_print(StringInfo out, Object *self)
{
	appendStringInfoString(out, moment_to_iso((Moment *) self, " ", "auto"));
}

static void
moment_repr(StringInfo out, Object *self)
{
	const Moment *moment = (Moment *) self;
	Civil civil = civil_from_clock(moment->clock);
	int unneeded = civil.microsecond != 0 ? 0 : civil.second != 0 ? 1 : 2;
	int first = first_field(self->class);

	appendStringInfo(out, "datetime.%s(", self->class->name);
	for (int i = first; i < Min(end_field(self->class), CIVIL_FIELDS - unneeded); i++)
		appendStringInfo(out, "%s%d", i > first ? ", " : "", *civil_field(&civil, i));
	if (moment->fold != 0)
		appendStringInfoString(out, ", fold=1");
	if (moment->zone.kind != VALUE_NONE)
		appendStringInfo(out, ", tzinfo=%s", value_to_repr(moment->zone));
	appendStringInfoChar(out, ')');
}

static void
moment_format(StringInfo out, Object *self, const char *spec)
{
	value_print(out, datetime_strftime(value_object(self), spec));
}

static bool
moment_equals(Object *self, Value other)
{
	const Moment *a = (Moment *) self;
	const Moment *b = value_as_object(other, self->class);

	return b != NULL && a->zone.kind == b->zone.kind && utc_clock(a) == utc_clock(b);
}

static int64
microseconds_between(const Moment *a, const Moment *b)
{
	if (a->zone.kind != b->zone.kind)
		runtime_raise(FAULT_TYPE,
		              "cannot compare or subtract a %s with a time zone and one without",
		              a->object.class->name);
	return utc_clock(a) - utc_clock(b);
}

static int
moment_compare(Object *self, Value other)
{
	int64 difference;

	if (!value_as_object(other, self->class))
		value_raise_unordered(value_object(self), other);
	difference = microseconds_between((Moment *) self, value_as_moment(other));
	return (difference > 0) - (difference < 0);
}

static uint32
moment_hash(Object *self)
{
	return value_hash(value_int(utc_clock((Moment *) self)));
}

/* A date moves by whole days only.  The zone stays as it is, even across a change of clocks. */
static Value
shift(const Moment *moment, const Timedelta *by, int direction)
{
	int64 microseconds = moment->object.class == &date_class ? 0 : by->microseconds;

	check_days(moment->clock / MICROSECONDS_PER_DAY + direction * by->days, 2);
	return moment_create(
	    moment->object.class,
	    moment->clock + direction * (by->days * MICROSECONDS_PER_DAY + microseconds), moment->zone);
}

static Value
moment_operate(Operator op, Value a, Value b)
{
	if (op == OPERATOR_ADD && value_as_object(a, &timedelta_class))
		return shift(value_as_moment(b), (Timedelta *) a.object, 1);
	if ((op == OPERATOR_ADD || op == OPERATOR_SUBTRACT) && value_as_object(b, &timedelta_class))
		return shift(value_as_moment(a), (Timedelta *) b.object, op == OPERATOR_ADD ? 1 : -1);
	if (op == OPERATOR_SUBTRACT && value_as_moment(a) && value_as_object(b, a.object->class))
		return value_timedelta(0, microseconds_between(value_as_moment(a), value_as_moment(b)));
	return UNDEFINED;
}

static Value
moment_to_plain(Object *self)
{
	return value_string(datetime_to_iso(value_object(self)));
}

static const ObjectClass *const moment_classes[] = {&date_class, &time_class, &datetime_class};

static Value
moment_to_parts(Object *self)
{
	const Moment *moment = (Moment *) self;
	int class = self->class == &date_class ? 0 : self->class == &time_class ? 1 : 2;

	return value_tuple(4, (Value[]){value_int(class), value_int(moment->clock), moment->zone,
	                                value_int(moment->fold)});
}

static Value
moment_from_parts(Value parts)
{
	const Value *part = parts.list->items;
	Value moment = moment_create(moment_classes[part[0].integer], part[1].integer, part[2]);

	((Moment *) moment.object)->fold = (int) part[3].integer;
	return moment;
}

#define MOMENT_BEHAVIOUR                                                                           \
	.get_attribute = moment_get_attribute, .print = moment_print, .repr = moment_repr,             \
	.format = moment_format, .equals = moment_equals, .compare = moment_compare,                   \
	.hash = moment_hash, .to_plain = moment_to_plain, .to_parts = moment_to_parts,                 \
	.from_parts = moment_from_parts

const ObjectClass date_class = {
    .name = "date", .methods = date_methods, .operate = moment_operate, MOMENT_BEHAVIOUR};
const ObjectClass time_class = {.name = "time", .methods = time_methods, MOMENT_BEHAVIOUR};
const ObjectClass datetime_class = {
    .name = "datetime", .methods = datetime_methods, .operate = moment_operate, MOMENT_BEHAVIOUR};
