/*
 * zone.c
 *		Time zones: datetime.timezone, and pytz's on the host's time zone data.
 */
#include "common/runtime.h"

#include "value/moment.h"

/* Before any zone's first rule, in Unix time. */
#define DAWN_OF_TIME INT64CONST(-6000000000)

#define USUAL_SAVING 3600

#define ZONE_OF(value) ((const Zone *) (value).object)

Zone pytz_utc = {{&zone_class}, ZONE_PYTZ_UTC, {.zone = "UTC", .abbreviation = "UTC"}};

static Value
zone_create(ZoneKind kind, ZoneRule rule, int saving)
{
	Zone *zone = object_create(&zone_class, sizeof(Zone));

	if (rule.offset <= -SECONDS_PER_DAY || rule.offset >= SECONDS_PER_DAY)
		runtime_raise(FAULT_VALUE, "a time zone's offset must be less than a day");
	zone->kind = kind;
	zone->rule = rule;
	zone->saving = saving;
	return value_object(&zone->object);
}

Value
zone_utc(void)
{
	return value_object(&pytz_utc.object);
}

Value
zone_fixed(int offset, const char *name)
{
	return zone_create(ZONE_FIXED, (ZoneRule){.abbreviation = name, .offset = offset}, 0);
}

Value
zone_pytz_fixed(int offset)
{
	return offset == 0 ? zone_utc() : zone_create(ZONE_PYTZ_FIXED, (ZoneRule){.offset = offset}, 0);
}

Value
zone_require(Value value)
{
	if (!value_as_object(value, &zone_class))
		value_raise_expected(value, "a time zone");
	return value;
}

static ZoneRule
rule_at(const char *zone, int64 unix_seconds)
{
	ZoneRule rule;

	if (!runtime_zone_rule(zone, unix_seconds, &rule))
		runtime_raise(FAULT_VALUE, "date is out of range for the time zone");
	return rule;
}

static int64
to_unix_seconds(int64 microseconds)
{
	return floor_divide(microseconds, MICROSECONDS_PER_SECOND) + EPOCH_UNIX_SECONDS;
}

/* The data say only whether daylight saving applies, so look back for the standard time. */
static int
find_saving(ZoneRule rule, int64 unix_seconds)
{
	for (int64 months = 1; months < 12; months++)
	{
		ZoneRule earlier = rule_at(rule.zone, unix_seconds - months * 30 * SECONDS_PER_DAY);

		if (!earlier.is_dst && earlier.offset != rule.offset)
			return rule.offset - earlier.offset;
	}
	return USUAL_SAVING;
}

static Value
named_zone_at(const char *name, int64 unix_seconds)
{
	ZoneRule rule = rule_at(name, unix_seconds);
	int saving = rule.is_dst ? find_saving(rule, unix_seconds) : 0;

	/* pytz rounds the offsets of local mean time to the minute. */
	rule.offset = (int) floor_divide(rule.offset + 30, 60) * 60;
	return zone_create(ZONE_PYTZ_NAMED, rule, saving);
}

/* The host takes "UTC+3" too, as POSIX does: three hours west.  It gives such names in capitals. */
static bool
is_posix_rule(const char *name)
{
	static const char *const real_names[] = {"EST5EDT", "CST6CDT", "MST7MDT", "PST8PDT",
	                                         "GMT0",    "GMT+0",   "GMT-0"};

	for (Size i = 0; i < lengthof(real_names); i++)
		if (strcmp(name, real_names[i]) == 0)
			return false;
	return strpbrk(name, "0123456789") != NULL &&
	       strpbrk(name, "abcdefghijklmnopqrstuvwxyz") == NULL;
}

/* As in pytz, a zone that has not been localized has its earliest offset. */
Value
zone_named(const char *name)
{
	ZoneRule rule;

	if (pg_strcasecmp(name, "UTC") == 0)
		return zone_utc();
	if (name[0] == '\0' || !runtime_zone_rule(name, 0, &rule) || is_posix_rule(rule.zone))
		return UNDEFINED;
	return named_zone_at(rule.zone, DAWN_OF_TIME);
}

Value
zone_at(Value zone, int64 instant)
{
	if (ZONE_OF(zone_require(zone))->kind != ZONE_PYTZ_NAMED)
		return zone;
	return named_zone_at(ZONE_OF(zone)->rule.zone, to_unix_seconds(instant));
}

Value
zone_local_at(int64 instant)
{
	ZoneRule rule = rule_at(NULL, to_unix_seconds(instant));

	return zone_fixed(rule.offset, rule.abbreviation);
}

/*
 * Finds the rules of a day before and a day after, and whether each would put the clocks at this
 * time.  Both do if the time is repeated, and neither if it is skipped.
 */
static void
find_candidates(const char *zone, int64 clock, int64 seconds[2], bool fits[2])
{
	for (int i = 0; i < 2; i++)
	{
		int offset;

		seconds[i] = to_unix_seconds(clock) + (i == 0 ? -SECONDS_PER_DAY : SECONDS_PER_DAY);
		offset = rule_at(zone, seconds[i]).offset;
		fits[i] = rule_at(zone, to_unix_seconds(clock) - offset).offset == offset;
	}
}

int
zone_local_offset(int64 clock, int fold)
{
	int64 seconds[2];
	bool fits[2];

	find_candidates(NULL, clock, seconds, fits);
	return rule_at(NULL, seconds[fits[0] == fits[1] ? fold : fits[1]]).offset;
}

/* The tzinfo in force when the zone's clocks show this; is_dst settles a doubt, unless none. */
static Value
zone_for_clock(Value zone, int64 clock, Value is_dst)
{
	const char *name = ZONE_OF(zone)->rule.zone;
	int64 seconds[2];
	bool fits[2];
	ZoneRule before;
	ZoneRule after;

	if (ZONE_OF(zone)->kind != ZONE_PYTZ_NAMED)
		return zone;
	find_candidates(name, clock, seconds, fits);
	before = rule_at(name, seconds[0]);
	after = rule_at(name, seconds[1]);
	if (fits[0] != fits[1] || before.offset == after.offset)
		return named_zone_at(name, seconds[fits[1]]);
	if (is_dst.kind == VALUE_NONE)
		runtime_raise(FAULT_VALUE, "%s %s in time zone \"%s\"",
		              value_to_cstring(value_datetime(clock, NONE)),
		              fits[0] ? "occurs twice" : "does not occur", name);
	if (fits[0] && before.is_dst != after.is_dst)
		return named_zone_at(name, seconds[after.is_dst == value_is_true(is_dst)]);
	return named_zone_at(name, seconds[fits[0] != value_is_true(is_dst)]);
}

int
zone_offset(Value zone)
{
	return value_is_absent(zone) ? 0 : ZONE_OF(zone)->rule.offset;
}

const char *
zone_offset_text(int offset, const char *separator)
{
	int size = abs(offset);
	char *text =
	    psprintf("%c%02d%s%02d", offset < 0 ? '-' : '+', size / 3600, separator, size / 60 % 60);

	return size % 60 == 0 ? text : psprintf("%s%s%02d", text, separator, size % 60);
}

Value
zone_abbreviation(Value zone)
{
	if (zone.kind == VALUE_NONE)
		return NONE;
	if (ZONE_OF(zone)->kind != ZONE_FIXED || ZONE_OF(zone)->rule.abbreviation != NULL)
		return value_string(ZONE_OF(zone)->rule.abbreviation);
	return value_string(
	    psprintf("UTC%s", zone_offset(zone) == 0 ? "" : zone_offset_text(zone_offset(zone), ":")));
}

Value
zone_saving(Value zone)
{
	if (zone.kind == VALUE_NONE || ZONE_OF(zone)->kind == ZONE_FIXED)
		return NONE;
	return value_timedelta(0, ZONE_OF(zone)->saving * MICROSECONDS_PER_SECOND);
}

Value
zone_utc_offset(Value zone)
{
	return zone.kind == VALUE_NONE
	           ? NONE
	           : value_timedelta(0, zone_offset(zone) * MICROSECONDS_PER_SECOND);
}

static bool
has_changed(const Zone *zone)
{
	return zone->kind == ZONE_PYTZ_NAMED &&
	       (strcmp(rule_at(zone->rule.zone, DAWN_OF_TIME).abbreviation, "LMT") == 0 ||
	        rule_at(zone->rule.zone, EPOCH_UNIX_SECONDS + INT64CONST(180) * SECONDS_PER_DAY)
	            .is_dst);
}

static const Moment *
require_datetime(Value value)
{
	if (!value_as_object(value, &datetime_class))
		value_raise_expected(value, "a datetime");
	return (Moment *) value.object;
}

static Value
method_localize(Render *render, const Value *args)
{
	const Moment *moment = require_datetime(args[1]);

	if (moment->zone.kind != VALUE_NONE)
		runtime_raise(FAULT_VALUE, "localize() needs a datetime that has no time zone yet");
	return moment_create(&datetime_class, moment->clock,
	                     zone_for_clock(args[0], moment->clock, args[2]));
}

static Value
method_normalize(Render *render, const Value *args)
{
	const Moment *moment = require_datetime(args[1]);

	if (moment->zone.kind == VALUE_NONE)
		runtime_raise(FAULT_VALUE, "normalize() needs a datetime that has a time zone");
	return value_datetime(moment_instant(moment), args[0]);
}

static Value
method_fromutc(Render *render, const Value *args)
{
	return value_datetime(require_datetime(args[1])->clock, args[0]);
}

/* The tzinfo that utcoffset(), dst() and tzname() speak of, or none. */
static Value
zone_in_question(const Value *args)
{
	if (!has_changed(ZONE_OF(args[0])))
		return args[0];
	if (args[1].kind == VALUE_NONE)
		return NONE;
	if (require_datetime(args[1])->zone.kind != VALUE_NONE)
		return args[0];
	return zone_for_clock(args[0], value_as_moment(args[1])->clock, args[2]);
}

static Value
method_utcoffset(Render *render, const Value *args)
{
	return zone_utc_offset(zone_in_question(args));
}

static Value
method_dst(Render *render, const Value *args)
{
	return zone_saving(zone_in_question(args));
}

static Value
method_tzname(Render *render, const Value *args)
{
	Value zone = zone_in_question(args);

	return zone.kind == VALUE_NONE ? value_string(ZONE_OF(args[0])->rule.zone)
	                               : zone_abbreviation(zone);
}

static const Builtin zone_methods[] = {
    {"dst", "self, dt, is_dst=none", method_dst},
    {"fromutc", "self, dt", method_fromutc},
    {"localize", "self, dt, is_dst=false", method_localize},
    {"normalize", "self, dt, is_dst=false", method_normalize},
    {"tzname", "self, dt, is_dst=none", method_tzname},
    {"utcoffset", "self, dt, is_dst=none", method_utcoffset},
    {NULL},
};

static Value
zone_get_attribute(Object *self, const char *name)
{
	const Zone *zone = (Zone *) self;

	return zone->kind != ZONE_FIXED && strcmp(name, "zone") == 0 ? value_string(zone->rule.zone)
	                                                             : UNDEFINED;
}

static void
zone_repr(StringInfo out, Object *self)
{
	const Zone *zone = (Zone *) self;
	ZoneRule rule = zone->rule;
	Value offset = zone_utc_offset(value_object(self));

	if (zone->kind == ZONE_PYTZ_UTC)
		appendStringInfoString(out, "<UTC>");
	else if (zone->kind == ZONE_PYTZ_FIXED)
		appendStringInfo(out, "pytz.FixedOffset(%d)", rule.offset / 60);
	else if (has_changed(zone))
		appendStringInfo(out, "<DstTzInfo '%s' %s%s%s %s>", rule.zone, rule.abbreviation,
		                 rule.offset > 0 ? "+" : "", value_to_cstring(offset),
		                 rule.is_dst ? "DST" : "STD");
	else if (zone->kind == ZONE_PYTZ_NAMED)
		appendStringInfo(out, "<StaticTzInfo '%s'>", rule.zone);
	else if (rule.abbreviation != NULL)
		appendStringInfo(out, "datetime.timezone(%s, %s)", value_to_repr(offset),
		                 value_to_repr(value_string(rule.abbreviation)));
	else if (rule.offset != 0)
		appendStringInfo(out, "datetime.timezone(%s)", value_to_repr(offset));
	else
		appendStringInfoString(out, "datetime.timezone.utc");
}

static void
zone_print(StringInfo out, Object *self)
{
	const Zone *zone = (Zone *) self;

	if (zone->kind == ZONE_FIXED)
		value_print(out, zone_abbreviation(value_object(self)));
	else if (zone->kind == ZONE_PYTZ_FIXED)
		zone_repr(out, self);
	else
		appendStringInfoString(out, zone->rule.zone);
}

static Value
zone_to_parts(Object *self)
{
	const Zone *zone = (Zone *) self;

	return value_tuple(5, (Value[]){value_int(zone->kind), value_string(zone->rule.zone),
	                                value_string(zone->rule.abbreviation),
	                                value_int(zone->rule.offset), value_int(zone->saving)});
}

static Value
zone_from_parts(Value parts)
{
	const Value *part = parts.list->items;
	ZoneRule rule = {
	    .zone = part[1].kind == VALUE_STRING ? part[1].string : NULL,
	    .abbreviation = part[2].kind == VALUE_STRING ? part[2].string : NULL,
	    .offset = (int) part[3].integer,
	    .is_dst = part[4].integer != 0,
	};

	return zone_create((ZoneKind) part[0].integer, rule, (int) part[4].integer);
}

static bool
zone_equals(Object *self, Value other)
{
	return value_as_object(other, &zone_class) &&
	       value_equals(zone_to_parts(self), zone_to_parts(other.object));
}

static uint32
zone_hash(Object *self)
{
	return value_hash(zone_to_parts(self));
}

const ObjectClass zone_class = {
    .name = "tzinfo",
    .methods = zone_methods,
    .get_attribute = zone_get_attribute,
    .print = zone_print,
    .repr = zone_repr,
    .equals = zone_equals,
    .hash = zone_hash,
    .to_parts = zone_to_parts,
    .from_parts = zone_from_parts,
};
