/*
 * config.c
 *		The config keys: their types and defaults, and how a nearer value meets a farther one.
 */
#include "postgres.h"

#include "common/suggest.h"
#include "manifest/config.h"
#include "value/json.h"

#define MODEL TYPE_BIT(MODEL)
#define SEED TYPE_BIT(SEED)
#define SNAPSHOT TYPE_BIT(SNAPSHOT)
#define TEST TYPE_BIT(TEST)
#define SOURCE TYPE_BIT(SOURCE)
#define FUNCTION TYPE_BIT(FUNCTION)
#define SAVED_QUERY TYPE_BIT(SAVED_QUERY)
#define SEMANTIC (SAVED_QUERY | TYPE_BIT(METRIC) | TYPE_BIT(SEMANTIC_MODEL))
#define MODEL_LIKE (MODEL | TYPE_BIT(ANALYSIS) | TYPE_BIT(OPERATION))
#define BUILT (MODEL_LIKE | SEED | SNAPSHOT | FUNCTION)
#define EVERY (~0)

/* A key this long is a near miss with two letters wrong; a shorter one, only with one. */
#define LONG_KEY_LENGTH 7

static const Field docs_fields[] = {
    {"show", SHAPE_BOOL},
    {"node_color", SHAPE_TEXT},
    {NULL},
};

static const Field persist_docs_fields[] = {
    {"relation", SHAPE_BOOL},
    {"columns", SHAPE_BOOL},
    {NULL},
};

static const Field contract_fields[] = {
    {"enforced", SHAPE_BOOL},
    {"alias_types", SHAPE_BOOL},
    {NULL},
};

static const Field meta_column_fields[] = {
    {"dbt_valid_to", SHAPE_TEXT},   {"dbt_valid_from", SHAPE_TEXT}, {"dbt_scd_id", SHAPE_TEXT},
    {"dbt_updated_at", SHAPE_TEXT}, {"dbt_is_deleted", SHAPE_TEXT}, {NULL},
};

const Field quoting_fields[] = {
    {"database", SHAPE_BOOL},
    {"schema", SHAPE_BOOL},
    {"identifier", SHAPE_BOOL},
    {"column", SHAPE_BOOL},
    {"project", SHAPE_BOOL},
    {"snowflake_ignore_case", SHAPE_BOOL},
    {NULL},
};

static const Field threshold_fields[] = {
    {"count", SHAPE_INT, "null"},
    {"period", SHAPE_TEXT, "null", "minute, hour, day"},
    {NULL},
};

#define NO_THRESHOLD "{\"count\": null, \"period\": null}"

const Field freshness_fields[] = {
    {"warn_after", SHAPE_MAP, NO_THRESHOLD, NULL, threshold_fields},
    {"error_after", SHAPE_MAP, NO_THRESHOLD, NULL, threshold_fields},
    {"filter", SHAPE_TEXT, "null"},
    {NULL},
};

/* Keys with a default are in the order of dbt's manifest. */
static const ConfigKey config_keys[] = {
    {{"enabled", SHAPE_BOOL | SHAPE_REQUIRED, "true"}, EVERY},
    {{"alias", SHAPE_TEXT, "null"}, BUILT | TEST},
    {{"schema", SHAPE_TEXT, "null"}, BUILT | SAVED_QUERY},
    {{"schema", SHAPE_TEXT, "\"dbt_test__audit\""}, TEST},
    {{"database", SHAPE_TEXT, "null"}, BUILT | TEST},
    {{"tags", SHAPE_TEXTS, "[]"}, EVERY & ~SEMANTIC, COMBINE_APPEND},
    {{"tags", SHAPE_TEXTS}, SEMANTIC, COMBINE_APPEND},
    {{"meta", SHAPE_MAP, "{}"}, EVERY, COMBINE_UPDATE},
    {{"group", SHAPE_TEXT, "null"}, BUILT | TEST | SEMANTIC},
    {{"static_analysis", SHAPE_ANY, "null"}, BUILT | TEST_TYPES | SOURCE},

    {{"materialized", SHAPE_TEXT, "\"view\""}, MODEL_LIKE, COMBINE_IF_SET},
    {{"materialized", SHAPE_TEXT, "\"seed\"", "seed"}, SEED, COMBINE_IF_SET},
    {{"materialized", SHAPE_TEXT, "\"snapshot\"", "snapshot"}, SNAPSHOT, COMBINE_IF_SET},
    {{"materialized", SHAPE_TEXT, "\"test\"", "test"}, TEST, COMBINE_IF_SET},
    {{"materialized", SHAPE_TEXT, "\"function\""}, FUNCTION, COMBINE_IF_SET},
    {{"incremental_strategy", SHAPE_TEXT, "null"}, BUILT},
    {{"batch_size", SHAPE_ANY, "null"}, BUILT},
    {{"lookback", SHAPE_ANY, "1"}, BUILT},
    {{"begin", SHAPE_ANY, "null"}, BUILT},
    {{"persist_docs", SHAPE_MAP, "{}", NULL, persist_docs_fields}, BUILT},
    {{"post-hook", SHAPE_ANY, "[]"}, BUILT, COMBINE_HOOKS},
    {{"pre-hook", SHAPE_ANY, "[]"}, BUILT, COMBINE_HOOKS},
    {{"quoting", SHAPE_MAP, "{}"}, BUILT, COMBINE_UPDATE},
    {{"column_types", SHAPE_MAP, "{}"}, BUILT, COMBINE_UPDATE},
    {{"full_refresh", SHAPE_BOOL, "null"}, BUILT},
    {{"unique_key", SHAPE_TEXT | SHAPE_TEXTS, "null"}, BUILT},
    {{"on_schema_change", SHAPE_TEXT, "\"ignore\""}, BUILT},
    {{"on_configuration_change", SHAPE_TEXT, "\"apply\"", "apply, continue, fail"}, BUILT},
    {{"grants", SHAPE_MAP, "{}"}, BUILT, COMBINE_GRANTS},
    {{"packages", SHAPE_TEXTS, "[]"}, BUILT, COMBINE_APPEND},
    {{"docs", SHAPE_MAP, "{\"show\": true, \"node_color\": null}", NULL, docs_fields},
     BUILT,
     COMBINE_UPDATE},
    {{"contract", SHAPE_MAP, "{\"enforced\": false, \"alias_types\": true}", NULL, contract_fields},
     BUILT,
     COMBINE_UPDATE},
    {{"event_time", SHAPE_TEXT, "null"}, BUILT | SOURCE},
    {{"concurrent_batches", SHAPE_BOOL, "null"}, BUILT},
    {{"sql_header", SHAPE_TEXT}, BUILT},
    {{"indexes", SHAPE_LIST}, BUILT},
    {{"unlogged", SHAPE_BOOL}, BUILT},
    {{"publish", SHAPE_TEXT, NULL, "after_tests, before_tests"}, BUILT},
    {{"keep_builds", SHAPE_INT}, BUILT},
    {{"distribute_by", SHAPE_TEXT}, BUILT},

    {{"access", SHAPE_TEXT, "\"protected\"", "private, protected, public"}, MODEL},
    {{"freshness", SHAPE_MAP, "null"}, MODEL},
    {{"on_error", SHAPE_TEXT, "null", "skip_children, continue"}, MODEL},
    {{"latest_version_pointer", SHAPE_MAP | SHAPE_BOOL, "{\"enabled\": null, \"alias\": null}"},
     MODEL,
     COMBINE_UPDATE},
    {{"merge_update_columns", SHAPE_ANY}, MODEL},
    {{"merge_exclude_columns", SHAPE_ANY}, MODEL},
    {{"incremental_predicates", SHAPE_ANY}, MODEL},
    {{"predicates", SHAPE_ANY}, MODEL},
    {{"partition_by", SHAPE_ANY}, MODEL},
    {{"partitions", SHAPE_ANY}, MODEL},

    {{"delimiter", SHAPE_TEXT, "\",\""}, SEED, COMBINE_IF_SET},
    {{"quote_columns", SHAPE_BOOL, "null"}, SEED},

    {{"strategy", SHAPE_TEXT, "null"}, SNAPSHOT},
    {{"target_schema", SHAPE_TEXT, "null"}, SNAPSHOT},
    {{"target_database", SHAPE_TEXT, "null"}, SNAPSHOT},
    {{"updated_at", SHAPE_TEXT, "null"}, SNAPSHOT},
    {{"check_cols", SHAPE_TEXT | SHAPE_TEXTS, "null"}, SNAPSHOT},
    {{"snapshot_meta_column_names", SHAPE_MAP,
      "{\"dbt_valid_to\": null, \"dbt_valid_from\": null, \"dbt_scd_id\": null,"
      " \"dbt_updated_at\": null, \"dbt_is_deleted\": null}",
      NULL, meta_column_fields},
     SNAPSHOT,
     COMBINE_UPDATE},
    {{"dbt_valid_to_current", SHAPE_TEXT, "null"}, SNAPSHOT},
    {{"capture", SHAPE_TEXT, NULL, "every_change"}, SNAPSHOT},
    {{"hard_deletes", SHAPE_TEXT, NULL, "ignore, invalidate, new_record"}, SNAPSHOT},
    {{"invalidate_hard_deletes", SHAPE_BOOL}, SNAPSHOT},

    {{"severity", SHAPE_TEXT | SHAPE_ANY_CASE, "\"ERROR\"", "warn, error"}, TEST, COMBINE_IF_SET},
    {{"store_failures", SHAPE_BOOL, "null"}, TEST},
    {{"store_failures_as", SHAPE_TEXT, "null", "table, view, ephemeral"}, TEST},
    {{"sql_header", SHAPE_TEXT, "null"}, TEST},
    {{"where", SHAPE_TEXT, "null"}, TEST},
    {{"limit", SHAPE_INT, "null"}, TEST},
    {{"fail_calc", SHAPE_TEXT, "\"count(*)\""}, TEST, COMBINE_IF_SET},
    {{"warn_if", SHAPE_TEXT, "\"!= 0\""}, TEST, COMBINE_IF_SET},
    {{"error_if", SHAPE_TEXT, "\"!= 0\""}, TEST, COMBINE_IF_SET},

    {{"freshness", SHAPE_MAP,
      "{\"warn_after\": " NO_THRESHOLD ", \"error_after\": " NO_THRESHOLD ", \"filter\": null}",
      NULL, freshness_fields},
     SOURCE},
    {{"loaded_at_field", SHAPE_TEXT, "null"}, SOURCE},
    {{"loaded_at_query", SHAPE_TEXT, "null"}, SOURCE},

    {{"type", SHAPE_TEXT, "\"scalar\"", "scalar, aggregate, table"}, FUNCTION},
    {{"volatility", SHAPE_TEXT, "null", "deterministic, stable, non-deterministic"}, FUNCTION},
    {{"runtime_version", SHAPE_ANY, "null"}, FUNCTION},
    {{"entry_point", SHAPE_TEXT, "null"}, FUNCTION},
    {{"snowflake", SHAPE_MAP, "{\"quote_args\": true}"}, FUNCTION, COMBINE_UPDATE},

    {{"export_as", SHAPE_TEXT, "null", "table, view"}, SAVED_QUERY},
    {{"cache", SHAPE_MAP, "{\"enabled\": false}"}, SAVED_QUERY, COMBINE_UPDATE},
};

/* Keys of other warehouses that are as close to one of ours as a slip would be. */
static const char *const foreign_keys[] = {
    "partitioned_by", "target_alias", "table_tag",      "tag_name",
    "group_by",       "indices",      "distributed_by",
};

static bool
key_applies(const ConfigKey *key, ResourceType type)
{
	return (key->resource_types & (1 << type)) != 0;
}

static bool
is_among(const char *name, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

const ConfigKey *
config_find_key(ResourceType type, const char *name)
{
	for (const ConfigKey *key = config_keys; key < config_keys + lengthof(config_keys); key++)
		if (key_applies(key, type) && strcmp(key->field.name, name) == 0)
			return key;
	return NULL;
}

const char *
config_near_miss(ResourceType type, const char *name)
{
	Suggestion suggestion = {.wanted = name};

	if (is_among(name, foreign_keys, lengthof(foreign_keys)))
		return NULL;
	for (const ConfigKey *key = config_keys; key < config_keys + lengthof(config_keys); key++)
	{
		if (strcmp(key->field.name, name) == 0)
			return NULL; /* spelt right, for another type */
		if (key_applies(key, type))
			suggestion_offer(&suggestion, key->field.name);
	}
	if (suggestion.closest == NULL ||
	    suggestion.distance > (strlen(suggestion.closest) >= LONG_KEY_LENGTH ? 2 : 1))
		return NULL;
	return suggestion.closest;
}

bool
config_is_unsupported(ResourceType type, const char *name, Value value)
{
	return strcmp(name, "partition_by") == 0 && type != RESOURCE_MODEL &&
	       !value_is_absent(dict_get(value, "method"));
}

Config
config_defaults(ResourceType type)
{
	Config config = {.values = value_dict()};

	for (const ConfigKey *key = config_keys; key < config_keys + lengthof(config_keys); key++)
		if (key_applies(key, type) && key->field.fallback != NULL)
			dict_set(config.values, key->field.name, value_from_json(key->field.fallback));
	return config;
}

/* A new dict with the keys of both. */
static Value
overlay(Value base, Value nearer)
{
	Value merged = base.kind == VALUE_DICT ? dict_copy(base) : value_dict();

	dict_update(merged, nearer);
	return merged;
}

static Value
concatenate(Value first, Value second)
{
	return list_count(first) > 0 ? value_operate(OPERATOR_ADD, first, second) : second;
}

static Value
merge_grants(Value base, Value nearer)
{
	Value merged = overlay(base, UNDEFINED);

	dict_each(entry, nearer)
	{
		const char *written = value_to_cstring(entry->key);
		const char *privilege = written + strspn(written, "+");
		Value grantees = entry->value;

		if (grantees.kind != VALUE_LIST)
		{
			grantees = value_list();
			if (!value_is_absent(entry->value))
				list_push(grantees, entry->value);
		}
		if (privilege != written)
			grantees = concatenate(dict_get(merged, privilege), grantees);
		dict_set(merged, privilege, grantees);
	}
	return merged;
}

static Value
merge_value(MergeRule rule, Value base, Value nearer)
{
	switch (rule)
	{
		case COMBINE_APPEND:
		case COMBINE_HOOKS:
			return concatenate(base, nearer);
		case COMBINE_UPDATE:
			return overlay(base, nearer);
		case COMBINE_GRANTS:
			return merge_grants(base, nearer);
		case COMBINE_REPLACE:
		case COMBINE_IF_SET:
			break;
	}
	return nearer;
}

Config
config_merge(ResourceType type, Config base, Config nearer)
{
	Config merged;

	if (dict_count(nearer.values) == 0)
		return base;
	merged.values = overlay(base.values, UNDEFINED);
	merged.unrendered = overlay(base.unrendered, nearer.unrendered);
	merged.places = overlay(base.places, nearer.places);
	dict_each(entry, nearer.values)
	{
		const char *name = entry->key.string;
		const ConfigKey *key = config_find_key(type, name);
		MergeRule rule = key != NULL ? key->merge : COMBINE_REPLACE;

		dict_set(merged.values, name, merge_value(rule, dict_get(base.values, name), entry->value));
		if (rule == COMBINE_HOOKS)
			dict_set(merged.places, name,
			         concatenate(dict_get(base.places, name), dict_get(nearer.places, name)));
	}
	return merged;
}

Value
config_hooks(const Resource *node, const char *key)
{
	return (BUILT & (1 << node->type)) != 0 ? dict_get(node->config, key) : UNDEFINED;
}

Value
config_place_to_value(Place place)
{
	return value_pair(value_string(place.path), value_int(place.line));
}

static Place
place_from_value(const Resource *node, Value value)
{
	const Value *parts = list_items(value);

	if (value.kind != VALUE_TUPLE || parts[0].kind != VALUE_STRING)
		return node->place;
	return (Place){parts[0].string, (int) parts[1].integer};
}

Place
config_place(const Resource *node, const char *key)
{
	return place_from_value(node,
	                        dict_get(dict_get(node->properties, CONFIG_PLACES_PROPERTY), key));
}

Place
config_hook_place(const Resource *node, const char *key, int index)
{
	Value places = dict_get(dict_get(node->properties, CONFIG_PLACES_PROPERTY), key);

	return index < list_count(places) ? place_from_value(node, list_items(places)[index])
	                                  : node->place;
}
