/*
 * freshness.c
 *		How long ago a source was last loaded.
 */
#include "postgres.h"

#include "compile/compile.h"
#include "context/relation.h"
#include "context/table.h"
#include "execute/freshness.h"
#include "manifest/config.h"
#include "value/datetime.h"
#include "value/number.h"

/* dbt takes a source with no rows to have been loaded on 0001-01-01. */
#define NEVER_LOADED (INT64CONST(-730119) * USECS_PER_DAY)

static const struct
{
	const char *name;
	int seconds;
} periods[] = {{"day", SECS_PER_DAY}, {"hour", SECS_PER_HOUR}, {"minute", SECS_PER_MINUTE}};

/* The more serious first. */
static const struct
{
	const char *key;
	NodeStatus status;
} thresholds[] = {{"error_after", NODE_ERROR}, {"warn_after", NODE_WARN}};

/* For these macros, unlike most, dbt lets any package replace its own; the root project wins. */
static const Macro *
find_collector(const Manifest *manifest, const char *name)
{
	const Macro *chosen = NULL;
	ListCell *cell;

	foreach(cell, manifest_macros_named(manifest, name))
	{
		const Macro *macro = lfirst(cell);

		if (macro->package == manifest_root(manifest))
			return macro;
		if (chosen == NULL || !macro_is_bundled(macro))
			chosen = macro;
	}
	return chosen;
}

static Value
call_collector(const NodeTask *task, Context *context, const char *name, Value keywords)
{
	Arguments arguments = {.keywords = keywords};
	Value answer = context_run_macro(context, find_collector(task->manifest, name), &arguments);
	Value table = render_get_attribute(context_render(context), answer, "table");

	/* An override written for an older dbt returns the table itself. */
	Value rows = table_contents(value_is_absent(table) ? answer : table)->rows;

	if (list_count(rows) != 1 || list_count(list_items(rows)[0]) != 2)
		runtime_raise(FAULT_VALUE, "macro \"%s\" must give one row of two columns", name);
	return list_items(rows)[0];
}

/* The time of the last load, and the time now. */
static Value
collect(const NodeTask *task, PlaceFrame *frame)
{
	const Resource *source = task->node;
	Compiler *compiler = compiler_create(&(CompileSpec){
	    .manifest = task->manifest,
	    .invocation = task->invocation,
	    .selected = task->selected,
	    .node = source,
	});
	Context *context = compiler_context(compiler);
	Value field = node_setting(source, "loaded_at_field");
	Value query = node_setting(source, "loaded_at_query");
	Value filter = dict_get(node_setting(source, "freshness"), "filter");
	Value keywords = value_dict();

	dict_set(keywords, "source", relation_to_value(relation_of_node(source)));
	if (value_is_true(query))
	{
		frame->place = config_place(source, "loaded_at_query");
		context_set(context, "source_node", context_get(context, "model"));
		query = value_string(compile_text(compiler, value_to_cstring(query), frame->place).text);
		dict_set(keywords, "loaded_at_query", query);
		return call_collector(task, context, "collect_freshness_custom_sql", keywords);
	}
	if (!value_is_true(field))
		runtime_raise_with_hint(FAULT_UNDEFINED, "Set loaded_at_field or loaded_at_query.",
		                        "nothing says when source \"%s\" was loaded", source->name);
	dict_set(keywords, "loaded_at_field", field);
	dict_set(keywords, "filter", value_is_absent(filter) ? NONE : filter);
	return call_collector(task, context, "collect_freshness", keywords);
}

static TimestampTz
read_instant(Value value, const char *what)
{
	int64 instant;

	if (!datetime_to_microseconds(value, &instant))
		runtime_raise_with_hint(FAULT_TYPE, "Cast it, as in \"loaded_at::timestamptz\".",
		                        "%s must be a timestamp or a date, not %s", what,
		                        value_to_repr(value));
	return instant;
}

/* Negative if the threshold is not set. */
static double
threshold_seconds(Value threshold)
{
	const char *period = dict_get_string(threshold, "period");
	Value count = value_try_float(dict_get(threshold, "count"));

	for (size_t i = 0; i < lengthof(periods); i++)
		if (period != NULL && strcmp(periods[i].name, period) == 0 && !value_is_absent(count))
			return Max(count.real, 0) * periods[i].seconds;
	return -1;
}

/* In the largest unit of which there are at least two. */
static char *
describe_span(double seconds)
{
	for (size_t i = 0; i < lengthof(periods); i++)
		if (seconds >= 2 * periods[i].seconds)
			return psprintf("%d %ss", (int) (seconds / periods[i].seconds), periods[i].name);
	return psprintf("%d second%s", (int) seconds, (int) seconds == 1 ? "" : "s");
}

static void
judge(const NodeTask *task, NodeResult *result, double age, bool ever_loaded)
{
	Value freshness = node_setting(task->node, "freshness");

	result->status = NODE_PASS;
	if (!ever_loaded)
		result->message = "no row has a load time";
	else if (age < 0)
		result->message = psprintf("last loaded %s from now", describe_span(-age));
	else
		result->message = psprintf("last loaded %s ago", describe_span(age));
	for (size_t i = 0; i < lengthof(thresholds) && result->status == NODE_PASS; i++)
	{
		Value threshold = dict_get(freshness, thresholds[i].key);
		double limit = threshold_seconds(threshold);
		const char *count;

		if (limit < 0 || age <= limit)
			continue;
		count = value_to_cstring(dict_get(threshold, "count"));
		result->status = thresholds[i].status;
		result->message =
		    psprintf("%s; %s is %s %s%s", result->message, thresholds[i].key, count,
		             dict_get_string(threshold, "period"), strcmp(count, "1") == 0 ? "" : "s");
	}
	if (result->status == NODE_WARN &&
	    invocation_warning_is_error(task->invocation, "LogFreshnessResult"))
		result->status = NODE_ERROR;
}

static Value
instant_to_iso(TimestampTz instant)
{
	return value_string(datetime_to_iso(value_datetime(instant, zone_utc())));
}

void
freshness_check(const NodeTask *task, NodeResult *result)
{
	PlaceFrame frame;
	const Value *times;
	bool ever_loaded;
	TimestampTz loaded_at;
	TimestampTz now;
	double age;

	place_push(&frame, task->node->place, NULL);
	times = list_items(collect(task, &frame));
	ever_loaded = !value_is_absent(times[0]);
	loaded_at = ever_loaded ? read_instant(times[0], "the load time") : NEVER_LOADED;
	now = read_instant(times[1], "the current time");
	place_pop(&frame);

	age = (double) (now - loaded_at) / USECS_PER_SEC;
	judge(task, result, age, ever_loaded);
	result->details = value_dict();
	dict_set(result->details, "max_loaded_at", instant_to_iso(loaded_at));
	dict_set(result->details, "snapshotted_at", instant_to_iso(now));
	dict_set(result->details, "age", value_float(age));
}
