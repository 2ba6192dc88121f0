/*
 * node_value.c
 *		A node as dbt's manifest shows it.
 *
 * Most of dbt's fields have the same value in nearly every node, and few templates ever look at
 * them.  So nodes store only what is particular to them, and the rest is supplied here.
 */
#include "postgres.h"

#include "common/bytes.h"
#include "manifest/node.h"
#include "utils/memutils.h"
#include "value/text.h"
#include "value/yaml.h"

/* dbt identifies a larger seed by its path alone. */
#define MAX_HASHED_SEED_BYTES ((size_t) 1024 * 1024)

#define SEMANTIC_TYPES (TYPE_BIT(METRIC) | TYPE_BIT(SEMANTIC_MODEL) | TYPE_BIT(SAVED_QUERY))

/* Fields that nodes of these types have.  Any that is named in from_config comes from there. */
static const struct
{
	int types;
	const char *yaml;
} default_fields[] = {
    {ALL_TYPES, "{description: '', created_at: 0.0}"},
    {ALL_TYPES & ~TYPE_BIT(UNIT_TEST), "{unrendered_config: {}}"},
    {ALL_TYPES & ~(TYPE_BIT(UNIT_TEST) | TYPE_BIT(SEMANTIC_MODEL)), "{tags: []}"},
    {ALL_TYPES & ~(TYPE_BIT(UNIT_TEST) | TYPE_BIT(SEMANTIC_MODEL) | TYPE_BIT(SAVED_QUERY)),
     "{meta: {}}"},
    {PARSED_TYPES | TYPE_BIT(SOURCE), "{columns: {}, patch_path: ~, doc_blocks: []}"},
    {PARSED_TYPES,
     "{group: ~, docs: {show: true, node_color: ~}, build_path: ~,"
     " config_call_dict: {}, unrendered_config_call_dict: {}}"},
    {CODE_TYPES,
     "{language: sql, refs: [], sources: [], metrics: [], functions: [],"
     " compiled_path: ~, contract: {enforced: false, alias_types: true, checksum: ~}}"},
    {REFABLE_TYPES, "{defer_relation: ~}"},
    {TYPE_BIT(MODEL),
     "{access: protected, constraints: [], version: ~, latest_version: ~,"
     " deprecation_date: ~, primary_key: [], time_spine: ~, batch: ~}"},
    {TYPE_BIT(SEED), "{root_path: ~}"},
    {TYPE_BIT(FUNCTION), "{arguments: [], overloads: [], defer_function: ~}"},
    {TYPE_BIT(SOURCE),
     "{source_description: '', loader: '', source_meta: {}, external: ~,"
     " quoting: {database: ~, schema: ~, identifier: ~, column: ~},"
     " loaded_at_field: ~, loaded_at_query: ~, freshness: ~,"
     " unrendered_database: ~, unrendered_schema: ~}"},
    {TYPE_BIT(EXPOSURE), "{label: ~, maturity: ~, url: ~, refs: [], sources: [], metrics: []}"},
    {TYPE_BIT(UNIT_TEST), "{overrides: ~, versions: ~, version: ~}"},
    {SEMANTIC_TYPES, "{label: ~, group: ~, metadata: ~, refs: []}"},
    {TYPE_BIT(METRIC), "{sources: [], metrics: []}"},
};

static const char *const from_config[] = {
    "tags",
    "meta",
    "group",
    "docs",
    "contract",
    "access",
    "freshness",
    "loaded_at_field",
    "loaded_at_query",
};

static const char column_defaults_yaml[] =
    "{name: ~, description: '', meta: {}, data_type: ~, constraints: [], quote: ~,"
    " config: {meta: {}, tags: []}, tags: [], granularity: ~, dimension: ~, entity: ~,"
    " doc_blocks: []}";

/* The YAML above, read once in a process. */
static Value type_defaults[RESOURCE_TYPE_COUNT];
static Value column_defaults;

static void
read_defaults(void)
{
	MemoryContext previous = MemoryContextSwitchTo(TopMemoryContext);

	for (int type = 0; type < RESOURCE_TYPE_COUNT; type++)
		type_defaults[type] = value_dict();
	for (size_t i = 0; i < lengthof(default_fields); i++)
	{
		Value fields = value_from_yaml(default_fields[i].yaml, NULL);

		for (int type = 0; type < RESOURCE_TYPE_COUNT; type++)
			if (default_fields[i].types & (1 << type))
				dict_update(type_defaults[type], fields);
	}
	column_defaults = value_from_yaml(column_defaults_yaml, NULL);
	MemoryContextSwitchTo(previous);
}

static Value
checksum_of(const char *name, Value checksum)
{
	Value result = value_dict();

	dict_set(result, "name", value_string(name));
	dict_set(result, "checksum", checksum);
	return result;
}

Value
node_checksum(const Resource *node)
{
	const char *text = node->type == RESOURCE_SEED ? node->csv : node->raw_code;
	Value content;

	if (text == NULL || !value_is_absent(dict_get(node->properties, "test_metadata")))
		return checksum_of("none", value_string(""));
	if (node->type != RESOURCE_SEED)
		content = string_join(value_string(" "), string_split(value_string(text), NONE, -1));
	else if (strnlen(text, MAX_HASHED_SEED_BYTES + 1) > MAX_HASHED_SEED_BYTES)
		return checksum_of("path", value_string(node->original_file_path));
	else
		content = string_replace(string_strip(value_string(text), NONE, STRIP_BOTH),
		                         value_string("\r\n"), value_string("\n"), -1);
	return checksum_of("sha256",
	                   value_string(bytes_hash(PG_SHA256, content.string, content.length)));
}

/* Sets a field; a dict keeps the default keys that the new one lacks. */
static void
overlay(Value fields, Value key, Value value)
{
	DictEntry *present = dict_find(fields, key);

	if (present != NULL && dict_count(present->value) > 0 && value.kind == VALUE_DICT)
	{
		present->value = dict_copy(present->value);
		dict_update(present->value, value);
	}
	else
		dict_put(fields, key, value);
}

static void
add_names(Value fields, const Resource *node)
{
	if (node_is_one_of(node, PARSED_TYPES | TYPE_BIT(SOURCE)))
	{
		dict_set(fields, "database", value_string(node->database));
		dict_set(fields, "schema", value_string(node->schema));
		dict_set(fields, node->type == RESOURCE_SOURCE ? "identifier" : "alias",
		         value_string(node->alias));
		dict_set(fields, "relation_name",
		         node_has_relation(node) ? value_string(node_relation_name(node)) : NONE);
	}
	else if (node->type == RESOURCE_UNIT_TEST)
		dict_set(fields, "schema", value_string(node->schema));
	dict_set(fields, "name", value_string(node->name));
	dict_set(fields, "resource_type", value_string(resource_type_name(node->type)));
	dict_set(fields, "package_name", value_string(node->package_name));
	dict_set(fields, "path", value_string(node->path));
	dict_set(fields, "original_file_path", value_string(node->original_file_path));
	dict_set(fields, "unique_id", value_string(node->unique_id));
	dict_set(fields, "fqn", node->fqn);
}

static Value
depends_on(const Resource *node)
{
	Value result = value_dict();
	Value parents = value_list();
	ListCell *cell;

	foreach(cell, node->parents)
		list_push(parents, value_string(((const Resource *) lfirst(cell))->unique_id));
	dict_set(result, "macros", value_list());
	if (node->type != RESOURCE_SEED)
		dict_set(result, "nodes", parents);
	return result;
}

static void
add_config(Value fields, const Resource *node)
{
	dict_set(fields, "config", node->config);
	for (size_t i = 0; i < lengthof(from_config); i++)
	{
		Value key = value_string(from_config[i]);
		Value setting = dict_get(node->config, from_config[i]);

		if (!value_is_absent(setting) && dict_find(fields, key) != NULL)
			overlay(fields, key, setting);
	}
}

static Value
complete_columns(Value declared)
{
	Value columns = dict_copy(declared);

	dict_each(column, columns)
	{
		Value complete = dict_copy(column_defaults);

		dict_update(complete, column->value);
		column->value = complete;
	}
	return columns;
}

static Value
without_fixture_path(Value fixture)
{
	Value copy = dict_copy(fixture);

	dict_remove(copy, value_string("fixture_path"));
	return copy;
}

static void
hide_fixture_paths(Value fields)
{
	Value given = dict_get(fields, "given");
	Value inputs = value_list();

	list_each(input, given)
		list_push(inputs, without_fixture_path(*input));
	dict_set(fields, "given", inputs);
	dict_set(fields, "expect", without_fixture_path(dict_get(fields, "expect")));
}

Value
node_fields(const Resource *node)
{
	Value fields;

	if (column_defaults.kind == VALUE_UNDEFINED)
		read_defaults();
	fields = dict_copy(type_defaults[node->type]);
	add_names(fields, node);
	add_config(fields, node);
	if (node_is_one_of(node, PARSED_TYPES))
	{
		dict_set(fields, "raw_code", value_string(node->raw_code != NULL ? node->raw_code : ""));
		dict_set(fields, "checksum", node_checksum(node));
	}
	if (!value_is_absent(dict_get(node->properties, "test_metadata")))
	{
		dict_set(fields, "column_name", NONE);
		dict_set(fields, "attached_node", NONE);
	}
	if (node->type != RESOURCE_SOURCE)
		dict_set(fields, "depends_on", depends_on(node));
	dict_each(property, node->properties)
	{
		/* A name that starts with an underscore is xform's own. */
		if (value_to_cstring(property->key)[0] != '_')
			overlay(fields, property->key, property->value);
	}
	if (dict_count(dict_get(fields, "columns")) > 0)
		dict_set(fields, "columns", complete_columns(dict_get(fields, "columns")));
	if (node->type == RESOURCE_UNIT_TEST)
		hide_fixture_paths(fields);
	return fields;
}

Value
node_to_value(const Resource *node)
{
	return value_copy(node_fields(node));
}
