/*
 * window.c
 *		The periods of event time to which microbatch and "sample" limit a model's parents.
 */
#include "postgres.h"

#include "compile/window.h"
#include "context/relation.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/timestamp.h"
#include "value/datetime.h"
#include "value/number.h"
#include "value/text.h"
#include "value/yaml.h"

typedef struct Grain
{
	const char *name;
	const char *batch_id_format;
	Interval length;
} Grain;

static const Grain grains[] = {
    {"hour", "%Y%m%dT%H", {.time = USECS_PER_HOUR}},
    {"day", "%Y%m%d", {.day = 1}},
    {"month", "%Y%m", {.month = 1}},
    {"year", "%Y", {.month = MONTHS_PER_YEAR}},
};

static const Grain *
find_grain(Value name)
{
	for (size_t i = 0; i < lengthof(grains); i++)
	{
		if (value_equals(name, value_string(grains[i].name)))
			return &grains[i];
	}
	return NULL;
}

/* "3 days": from the start of the period that many back, in UTC, until now. */
static bool
read_relative_window(Value text, TimestampTz now, TimeWindow *window)
{
	Value words = string_split(string_lower(text), NONE, -1);
	Value count;
	const Grain *grain;
	Datum start;
	Datum span;

	if (list_count(words) != 2)
		return false;
	count = value_try_integer(list_items(words)[0], 10);
	grain = find_grain(string_strip(list_items(words)[1], value_string("s"), STRIP_RIGHT));
	if (count.kind != VALUE_INT || count.integer < 0 || grain == NULL)
		return false;

	start = DirectFunctionCall2(timestamp_trunc, CStringGetTextDatum(grain->name),
	                            TimestampGetDatum(now));
	span = DirectFunctionCall2(interval_mul, PointerGetDatum(&grain->length),
	                           Float8GetDatum((double) count.integer));
	window->start = DatumGetTimestamp(DirectFunctionCall2(timestamp_mi_interval, start, span));
	window->end = now;
	return true;
}

static bool
read_instant(Value value, TimestampTz *instant)
{
	return datetime_to_microseconds(
	    value.kind == VALUE_STRING ? datetime_from_iso(value.string) : value, instant);
}

bool
window_of_sample(const Invocation *invocation, TimeWindow *window)
{
	const char *text = invocation->options->sample;
	Value bounds;

	if (text == NULL)
		return false;
	if (read_relative_window(value_string(text), invocation->started_at, window))
		return true;

	bounds = value_try_from_yaml(text);
	if (!read_instant(dict_get(bounds, "start"), &window->start) ||
	    !read_instant(dict_get(bounds, "end"), &window->end))
		runtime_raise_with_hint(
		    FAULT_VALUE,
		    "Give a number of hours, days, months or years, as in \"3 days\", or a period, as in "
		    "\"{start: 2026-07-01, end: 2026-07-08}\".",
		    "invalid value for option \"sample\": \"%s\"", text);
	return true;
}

/* The column's own "quote" decides, and else a source's quoting of columns. */
static const char *
event_time_expression(const Resource *node, const char *column)
{
	Value quote = dict_get(dict_get(dict_get(node->properties, "columns"), column), "quote");

	if (value_is_absent(quote))
		quote = dict_get(dict_get(node->properties, "quoting"), "column");
	return value_is_true(quote) ? relation_quote(column) : column;
}

const char *
window_to_filter(TimeWindow window, const Resource *node)
{
	const char *column = dict_get_string(node->config, "event_time");

	if (column == NULL || column[0] == '\0')
		return NULL;
	column = event_time_expression(node, column);
	return psprintf("%s >= '%s' and %s < '%s'", column,
	                value_to_cstring(value_datetime(window.start, zone_utc())), column,
	                value_to_cstring(value_datetime(window.end, zone_utc())));
}

Value
window_to_batch(TimeWindow window, const Resource *model)
{
	const Grain *grain = find_grain(dict_get(model->config, "batch_size"));
	Value start = value_datetime(window.start, zone_utc());
	Value batch = value_dict();

	dict_set(batch, "id", datetime_strftime(start, (grain ? grain : grains)->batch_id_format));
	dict_set(batch, "event_time_start", start);
	dict_set(batch, "event_time_end", value_datetime(window.end, zone_utc()));
	return batch;
}
