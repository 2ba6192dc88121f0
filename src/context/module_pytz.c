/*
 * module_pytz.c
 *		modules.pytz, on the server's time zone data.
 */
#include "postgres.h"

#include "pgtime.h"

#include "common/suggest.h"
#include "context/module.h"
#include "value/moment.h"
#include "value/number.h"
#include "value/text.h"

/* The system's data may hold these beside the zones. */
static bool
is_real_zone(const char *name)
{
	return name[0] >= 'A' && name[0] <= 'Z' && strcmp(name, "Factory") != 0;
}

static Value
list_zones(Object *self)
{
	pg_tzenum *zones = pg_tzenumerate_start();
	Value names = value_list();
	pg_tz *zone;

	while ((zone = pg_tzenumerate_next(zones)) != NULL)
		if (is_real_zone(pg_get_timezone_name(zone)))
			list_push(names, value_string(pstrdup(pg_get_timezone_name(zone))));
	pg_tzenumerate_end(zones);
	list_sort_by(names, UNDEFINED, false);
	return names;
}

static Value
zones_get_item(Object *self, Value index)
{
	return value_get_item(list_zones(self), index);
}

static bool
zones_contain(Object *self, Value name)
{
	Value zone = name.kind == VALUE_STRING ? zone_named(name.string) : UNDEFINED;

	return zone.kind != VALUE_UNDEFINED && value_equals(value_to_string(zone), name);
}

/* Listing the zones reads every file, so it waits until a template asks. */
static const ObjectClass zone_list_class = {
    .name = "list",
    .get_item = zones_get_item,
    .to_list = list_zones,
    .contains = zones_contain,
    .to_plain = list_zones,
};

static Value
pytz_timezone(Render *render, const Value *args)
{
	Value zone = zone_named(string_require(args[0], "the time zone's name").string);
	Suggestion suggestion = {.wanted = args[0].string};
	Value names;

	if (zone.kind != VALUE_UNDEFINED)
		return zone;
	names = list_zones(NULL);
	list_each(name, names)
		suggestion_offer(&suggestion, name->string);
	runtime_raise_with_hint(FAULT_VALUE, suggestion_hint(&suggestion), "unknown time zone \"%s\"",
	                        args[0].string);
}

static Value
pytz_fixed_offset(Render *render, const Value *args)
{
	int minutes = value_to_int(args[0]);

	return zone_pytz_fixed(abs(minutes) < SECONDS_PER_DAY / 60 ? minutes * 60 : SECONDS_PER_DAY);
}

static NO_RETURN Value
refuse_table(Object *self)
{
	runtime_raise_with_hint(
	    FAULT_UNSUPPORTED, "The server knows only all_timezones.",
	    "pytz's common_timezones, country_timezones and country_names are not supported");
}

static Value
refuse_item(Object *self, Value key)
{
	refuse_table(self);
}

static const ObjectClass missing_table_class = {
    .name = "LazyDict",
    .get_item = refuse_item,
    .to_list = refuse_table,
    .to_plain = refuse_table,
};

static Module all_zones = {{&zone_list_class}};
static Module missing_table = {{&missing_table_class}};

static const Builtin pytz_functions[] = {
    {"timezone", "zone", pytz_timezone},
    {"FixedOffset", "offset", pytz_fixed_offset},
    {NULL},
};

static const ModuleMember pytz_members[] = {
    {"utc", STATIC_OBJECT(pytz_utc)},
    {"UTC", STATIC_OBJECT(pytz_utc)},
    {"all_timezones", STATIC_OBJECT(all_zones)},
    {"all_timezones_set", STATIC_OBJECT(all_zones)},
    {"common_timezones", STATIC_OBJECT(missing_table)},
    {"common_timezones_set", STATIC_OBJECT(missing_table)},
    {"country_names", STATIC_OBJECT(missing_table)},
    {"country_timezones", STATIC_OBJECT(missing_table)},
    {NULL},
};

Module pytz_module = {{&module_class}, .functions = pytz_functions, .members = pytz_members};
