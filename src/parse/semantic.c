/*
 * semantic.c
 *		Semantic models, metrics and saved queries.  Nothing is built from them, but they have
 *		their place in the graph, and templates read them there.
 */
#include "postgres.h"

#include "parse/properties.h"
#include "value/number.h"
#include "value/text.h"

static const char *const configs_outside[] = {"meta", "tags", "group", NULL};

static const Field measure_input_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},  {"filter", SHAPE_TEXTS, "null"},
    {"alias", SHAPE_TEXT, "null"},          {"join_to_timespine", SHAPE_BOOL, "false"},
    {"fill_nulls_with", SHAPE_ANY, "null"}, {NULL},
};

static const Field metric_input_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},  {"filter", SHAPE_TEXTS, "null"},
    {"alias", SHAPE_TEXT, "null"},          {"offset_window", SHAPE_ANY, "null"},
    {"offset_to_grain", SHAPE_ANY, "null"}, {NULL},
};

static const Field cumulative_fields[] = {
    {"window", SHAPE_TEXT, "null"},
    {"grain_to_date", SHAPE_TEXT, "null"},
    {"period_agg", SHAPE_TEXT, "\"first\""},
    {"metric", SHAPE_ANY, "null"},
    {NULL},
};

static const Field type_params_fields[] = {
    {"measure", SHAPE_ANY, "null"},
    {"input_measures", SHAPE_LIST, "[]"},
    {"numerator", SHAPE_ANY, "null"},
    {"denominator", SHAPE_ANY, "null"},
    {"expr", SHAPE_TEXT | SHAPE_BOOL, "null"},
    {"window", SHAPE_ANY, "null"},
    {"grain_to_date", SHAPE_ANY, "null"},
    {"metrics", SHAPE_LIST, "[]"},
    {"conversion_type_params", SHAPE_MAP, "null"},
    {"cumulative_type_params", SHAPE_MAP, "null", NULL, cumulative_fields},
    {"metric_aggregation_params", SHAPE_MAP, "null"},
    {"fill_nulls_with", SHAPE_ANY},
    {"join_to_timespine", SHAPE_BOOL},
    {"is_private", SHAPE_BOOL},
    {NULL},
};

/* In the newer layout, what was under type_params stands beside the name. */
const Field metric_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},
    {"type", SHAPE_TEXT, "\"simple\""},
    {"label", SHAPE_TEXT},
    {"description", SHAPE_TEXT},
    {"type_params", SHAPE_MAP},
    {"filter", SHAPE_TEXTS},
    {"time_granularity", SHAPE_TEXT, "null"},
    {"config", SHAPE_MAP},
    {ANY_OTHER_KEY, SHAPE_ANY},
    {NULL},
};

/* clang-format off */
#define ELEMENT_FIELDS \
	{"name", SHAPE_TEXT | SHAPE_REQUIRED}, \
	{"description", SHAPE_TEXT, "null"}, \
	{"label", SHAPE_TEXT, "null"}, \
	{"expr", SHAPE_TEXT | SHAPE_BOOL, "null"}, \
	{"config", SHAPE_MAP, "{\"meta\": {}}"}, \
	{ANY_OTHER_KEY, SHAPE_ANY}
/* clang-format on */

static const Field entity_fields[] = {
    ELEMENT_FIELDS,
    {"type", SHAPE_TEXT | SHAPE_REQUIRED},
    {"role", SHAPE_TEXT, "null"},
    {NULL},
};

static const Field time_fields[] = {
    {"time_granularity", SHAPE_TEXT, "null"},
    {"validity_params", SHAPE_MAP, "null"},
    {NULL},
};

static const Field dimension_fields[] = {
    ELEMENT_FIELDS,
    {"type", SHAPE_TEXT | SHAPE_REQUIRED},
    {"is_partition", SHAPE_BOOL, "false"},
    {"type_params", SHAPE_MAP, "null", NULL, time_fields},
    {"metadata", SHAPE_ANY, "null"},
    {NULL},
};

static const Field measure_fields[] = {
    ELEMENT_FIELDS,
    {"agg", SHAPE_TEXT | SHAPE_REQUIRED},
    {"create_metric", SHAPE_BOOL, "false"},
    {"agg_params", SHAPE_MAP, "null"},
    {"non_additive_dimension", SHAPE_MAP, "null"},
    {"agg_time_dimension", SHAPE_TEXT, "null"},
    {NULL},
};

static const Field semantic_model_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},
    {"model", SHAPE_TEXT | SHAPE_REQUIRED},
    {"description", SHAPE_TEXT},
    {"label", SHAPE_TEXT, "null"},
    {"defaults", SHAPE_MAP, "null"},
    {"primary_entity", SHAPE_TEXT, "null"},
    {"entities", SHAPE_LIST, "[]", NULL, entity_fields},
    {"measures", SHAPE_LIST, "[]", NULL, measure_fields},
    {"dimensions", SHAPE_LIST, "[]", NULL, dimension_fields},
    {"config", SHAPE_MAP},
    {NULL},
};

static const Field query_fields[] = {
    {"metrics", SHAPE_TEXTS | SHAPE_REQUIRED},
    {"group_by", SHAPE_TEXTS, "[]"},
    {"where", SHAPE_TEXTS, "null"},
    {"order_by", SHAPE_TEXTS, "[]"},
    {"limit", SHAPE_INT, "null"},
    {NULL},
};

static const Field saved_query_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},
    {"query_params", SHAPE_MAP | SHAPE_REQUIRED, NULL, NULL, query_fields},
    {"description", SHAPE_TEXT},
    {"label", SHAPE_TEXT, "null"},
    {"exports", SHAPE_LIST, "[]"},
    {"config", SHAPE_MAP},
    {"tags", SHAPE_TEXTS},
    {NULL},
};

static Value
dict_with(const char *key, Value value)
{
	Value dict = value_dict();

	dict_set(dict, key, value);
	return dict;
}

/* A list of conditions, in the form of dbt's manifest. */
static Value
where_filters(Value conditions)
{
	Value filters = value_list();

	list_each(condition, conditions)
		list_push(filters, dict_with("where_sql_template", *condition));
	return list_count(filters) > 0 ? dict_with("where_filters", filters) : NONE;
}

/* Turns "30 days", under that key, into a count and a granularity. */
static void
split_window(Value holder, const char *key)
{
	Value text = dict_get(holder, key);
	Value words = text.kind == VALUE_STRING ? string_split(text, NONE, -1) : UNDEFINED;
	Value count = list_count(words) == 2 ? value_try_integer(list_items(words)[0], 10) : UNDEFINED;
	Value window;

	if (count.kind != VALUE_INT)
		return;
	window = dict_with("count", count);
	dict_set(window, "granularity",
	         string_strip(string_lower(list_items(words)[1]), value_string("s"), STRIP_RIGHT));
	dict_set(holder, key, window);
}

/* A measure or metric as another's input, where a bare name will do; none if there is none. */
static Value
read_input(Loader *loader, Entry input, const Field *fields)
{
	if (input.value.kind == VALUE_STRING)
		input.value = dict_with("name", input.value);
	input.value = entry_conform(loader, input, &(Field){"input", SHAPE_MAP, .members = fields});
	if (input.value.kind != VALUE_DICT)
		return NONE;
	dict_set(input.value, "filter", where_filters(dict_get(input.value, "filter")));
	split_window(input.value, "offset_window");
	return input.value;
}

static void
refer_to_metric(Draft *draft, const char *name, Place place)
{
	Dependency *dependency = palloc0(sizeof(Dependency));

	dependency->reference = (Reference){REFERENCE_METRIC, NULL, name, UNDEFINED, place};
	draft->dependencies = lappend(draft->dependencies, dependency);
}

static Value
use_metric(Draft *draft, Entry written)
{
	Value input = read_input(draft->owner->loader, written, metric_input_fields);

	if (input.kind == VALUE_DICT)
		refer_to_metric(draft, dict_get_string(input, "name"), written.place);
	return input;
}

static void
use_measure(Draft *draft, Entry holder, const char *key, Value input_measures)
{
	Parser *parser = draft->owner->parser;
	Entry written = entry_get(holder, key);
	Value input = read_input(&parser->loader, written, measure_input_fields);
	Value position;

	if (input.kind != VALUE_DICT)
		return;
	dict_set(holder.value, key, input);
	list_push(input_measures, input);
	position = dict_get(parser->measures, dict_get_string(input, "name"));
	if (position.kind == VALUE_INT)
		draft->requirements =
		    lappend(draft->requirements, list_nth(parser->drafts, (int) position.integer));
	else if (draft_is_enabled(draft))
		problems_add(parser->loader.problems, written.place, ERRCODE_UNDEFINED_OBJECT, NULL,
		             "no semantic model has the measure \"%s\"", dict_get_string(input, "name"));
}

static Entry
type_params_of(Entry metric)
{
	static const char *const keys[] = {
	    "expr", "numerator", "denominator", "window", "fill_nulls_with", "join_to_timespine", NULL};
	Entry params = entry_get(metric, "type_params");

	if (params.value.kind == VALUE_DICT)
		return params;
	params.value = value_dict();
	entry_copy_keys(params.value, metric, keys);
	entry_put(params.value, "metrics", entry_get(metric, "input_metrics"));
	return params;
}

static void
read_type_params(Draft *draft, Entry metric)
{
	static const char *const own_inputs[] = {"input_metric", "base_metric", "conversion_metric"};
	static const char *const ratio_inputs[] = {"numerator", "denominator"};
	Entry params = type_params_of(metric);
	Entry inputs;
	Value measures;

	entry_check(draft->owner->loader, params, type_params_fields);
	split_window(params.value, "window");
	split_window(dict_get(params.value, "cumulative_type_params"), "window");
	measures = dict_get(params.value, "input_measures");
	use_measure(draft, params, "measure", measures);
	use_measure(draft, entry_get(params, "conversion_type_params"), "base_measure", measures);
	use_measure(draft, entry_get(params, "conversion_type_params"), "conversion_measure", measures);
	for (size_t i = 0; i < lengthof(own_inputs); i++)
		use_metric(draft, entry_get(metric, own_inputs[i]));
	for (size_t i = 0; i < lengthof(ratio_inputs); i++)
		dict_set(params.value, ratio_inputs[i],
		         use_metric(draft, entry_get(params, ratio_inputs[i])));
	inputs = entry_get(params, "metrics");
	for (int i = 0; i < list_count(inputs.value); i++)
		inputs.value.list->items[i] = use_metric(draft, entry_at(inputs, i));
	draft_set(draft, "type_params", params.value);
}

static Draft *
create_metric(const Properties *properties, Entry metric)
{
	static const char *const keys[] = {"type", "time_granularity", NULL};
	Draft *draft = properties_create_draft(properties, RESOURCE_METRIC, metric, UNDEFINED);
	const char *label = entry_text(metric, "label");

	entry_copy_keys(draft->node.properties, metric, keys);
	draft_set(draft, "label", value_string(label != NULL ? label : draft->node.name));
	draft_set(draft, "filter", where_filters(dict_get(metric.value, "filter")));
	properties_add_config(draft, properties, metric, configs_outside);
	draft_configure(draft);
	read_type_params(draft, metric);
	return draft;
}

static void
read_metric(const Properties *properties)
{
	create_metric(properties, properties->entry);
}

static void
create_metric_of_measure(const Properties *properties, Entry measure, bool enabled)
{
	static const char *const keys[] = {"name", "label", "description", NULL};
	Entry metric = {value_dict(), measure.place};

	entry_copy_keys(metric.value, measure, keys);
	if (entry_text(metric, "description") == NULL)
		dict_set(
		    metric.value, "description",
		    value_string(psprintf("Metric created from measure %s", entry_text(measure, "name"))));
	dict_set(metric.value, "type_params", dict_with("measure", dict_get(measure.value, "name")));
	dict_set(metric.value, "config", dict_with("enabled", value_bool(enabled)));
	entry_check(properties->owner->loader, metric, metric_fields);
	create_metric(properties, metric);
}

static Draft *
create_semantic_model(const Properties *properties, Entry entry)
{
	static const char *const keys[] = {"model",    "label",      "defaults",       "entities",
	                                   "measures", "dimensions", "primary_entity", NULL};
	Draft *draft = properties_create_draft(properties, RESOURCE_SEMANTIC_MODEL, entry, UNDEFINED);
	Entry measures = entry_get(entry, "measures");

	entry_copy_keys(draft->node.properties, entry, keys);
	properties_add_config(draft, properties, entry, configs_outside);
	draft_configure(draft);
	draft_refer(draft, entry_get(entry, "model"), "model");
	for (int i = 0; i < list_count(measures.value); i++)
	{
		Entry measure = entry_at(measures, i);

		dict_set(properties->owner->parser->measures, entry_text(measure, "name"),
		         value_int(draft->position));
		if (value_is_true(dict_get(measure.value, "create_metric")))
			create_metric_of_measure(properties, measure, draft_is_enabled(draft));
	}
	return draft;
}

static void
read_semantic_model(const Properties *properties)
{
	create_semantic_model(properties, properties->entry);
}

/* Once a semantic model is linked, it shows the relation of its model. */
void
semantic_note_relation(Draft *draft)
{
	const Resource *model = draft->node.parents != NIL ? linitial(draft->node.parents) : NULL;
	Value relation;

	if (model == NULL)
		return;
	relation = dict_with("alias", value_string(model->alias));
	dict_set(relation, "schema_name", value_string(model->schema));
	dict_set(relation, "database", value_string(model->database));
	dict_set(relation, "relation_name",
	         node_has_relation(model) ? value_string(node_relation_name(model)) : NONE);
	draft_set(draft, "node_relation", relation);
}

/* The entities or dimensions that a model's columns declare, and its derived ones. */
static Value
elements_of_model(Entry model, const char *column_key, const char *derived_key)
{
	Value columns = dict_get(model.value, "columns");
	Value derived = dict_get(dict_get(model.value, "derived_semantics"), derived_key);
	Value elements = value_list();

	list_each(column, columns)
	{
		Value declared = dict_get(*column, column_key);
		Value element;

		if (value_is_absent(declared))
			continue;
		element = dict_with("name", dict_get(*column, "name"));
		dict_update(element, declared.kind == VALUE_DICT ? declared : dict_with("type", declared));
		if (!value_is_absent(dict_get(*column, "granularity")))
			dict_set(element, "type_params",
			         dict_with("time_granularity", dict_get(*column, "granularity")));
		list_push(elements, element);
	}
	list_each(element, derived)
		list_push(elements, *element);
	return elements;
}

/* In the newer layout a model is its own semantic model, and lists its own metrics. */
void
semantic_read_model(const Properties *properties)
{
	static const char *const keys[] = {"name", "description", "primary_entity", NULL};
	static const char *const own_keys[] = {"name", "config", NULL};
	Entry model = properties->entry;
	Entry settings = entry_get(model, "semantic_model");
	Entry metrics = entry_get(model, "metrics");
	Value enabled = dict_get(settings.value, "enabled");
	Entry entry = {UNDEFINED, settings.place};
	Draft *draft;

	if (!value_is_true(value_is_absent(enabled) ? settings.value : enabled))
		return;
	entry.value = dict_with(
	    "model", value_string(psprintf("ref(%s)", value_to_repr(value_string(properties->name)))));
	entry_copy_keys(entry.value, model, keys);
	entry_copy_keys(entry.value, settings, own_keys);
	dict_set(entry.value, "entities", elements_of_model(model, "entity", "entities"));
	dict_set(entry.value, "dimensions", elements_of_model(model, "dimension", "dimensions"));
	if (entry_text(model, "agg_time_dimension") != NULL)
		dict_set(entry.value, "defaults",
		         dict_with("agg_time_dimension", dict_get(model.value, "agg_time_dimension")));
	if (!entry_check(properties->owner->loader, entry, semantic_model_fields))
		return;

	draft = create_semantic_model(properties, entry);
	for (int i = 0; i < list_count(metrics.value); i++)
	{
		Draft *metric = create_metric(properties, entry_at(metrics, i));

		if (metric->dependencies == NIL)
			metric->requirements = lappend(metric->requirements, draft);
	}
}

static void
read_saved_query(const Properties *properties)
{
	static const char *const keys[] = {"query_params", "exports", "label", NULL};
	Entry entry = properties->entry;
	Entry query = entry_get(entry, "query_params");
	Entry metrics = entry_get(query, "metrics");
	Draft *draft = properties_create_draft(properties, RESOURCE_SAVED_QUERY, entry, UNDEFINED);

	dict_set(query.value, "where", where_filters(dict_get(query.value, "where")));
	entry_copy_keys(draft->node.properties, entry, keys);
	properties_add_config(draft, properties, entry, configs_outside);
	for (int i = 0; i < list_count(metrics.value); i++)
		refer_to_metric(draft, entry_at(metrics, i).value.string, entry_at(metrics, i).place);
}

/* Conditions hold the semantic layer's own Jinja, such as Dimension(). */
static const char *const query_late_keys[] = {"description", "where", NULL};

const Section semantic_model_section = {
    "semantic_models", semantic_model_fields, {[PASS_MAIN] = read_semantic_model}};
const Section metric_section = {"metrics", metric_fields, {[PASS_METRICS] = read_metric}};
const Section saved_query_section = {
    "saved_queries", saved_query_fields, {[PASS_MAIN] = read_saved_query}, query_late_keys};
