/*
 * node.c
 *		What every stage asks about a node: its type, names, tags and version.
 */
#include "postgres.h"

#include "common/suggest.h"
#include "manifest/node.h"
#include "parser/scansup.h"

static const char *const type_names[RESOURCE_TYPE_COUNT] = {
    [RESOURCE_MODEL] = "model",
    [RESOURCE_SEED] = "seed",
    [RESOURCE_SNAPSHOT] = "snapshot",
    [RESOURCE_TEST] = "test",
    [RESOURCE_UNIT_TEST] = "unit_test",
    [RESOURCE_SOURCE] = "source",
    [RESOURCE_EXPOSURE] = "exposure",
    [RESOURCE_ANALYSIS] = "analysis",
    [RESOURCE_OPERATION] = "operation",
    [RESOURCE_FUNCTION] = "function",
    [RESOURCE_METRIC] = "metric",
    [RESOURCE_SEMANTIC_MODEL] = "semantic_model",
    [RESOURCE_SAVED_QUERY] = "saved_query",
};

const char *
resource_type_name(ResourceType type)
{
	return type_names[type];
}

ResourceType
resource_type_from_name(const char *name)
{
	Suggestion suggestion = {.wanted = name};

	for (int type = 0; type < RESOURCE_TYPE_COUNT; type++)
	{
		if (strcmp(type_names[type], name) == 0)
			return type;
		suggestion_offer(&suggestion, type_names[type]);
	}
	runtime_raise_with_hint(FAULT_VALUE, suggestion_hint(&suggestion),
	                        "unknown resource type \"%s\"", name);
}

bool
node_is_one_of(const Resource *node, int types)
{
	return (types & (1 << node->type)) != 0;
}

bool
node_is_materialized(const Resource *node, const char *materialization)
{
	const char *configured = dict_get_string(node->config, "materialized");

	return configured != NULL && strcmp(configured, materialization) == 0;
}

bool
node_is_ephemeral(const Resource *node)
{
	return node->type == RESOURCE_MODEL && node_is_materialized(node, "ephemeral");
}

Value
node_setting(const Resource *node, const char *key)
{
	Value property = dict_get(node->properties, key);

	return property.kind != VALUE_UNDEFINED ? property : dict_get(node->config, key);
}

Value
node_tags(const Resource *node)
{
	return node_setting(node, "tags");
}

Value
node_version(const Resource *node)
{
	return dict_get(node->properties, "version");
}

bool
node_is_latest_version(const Resource *node)
{
	Value version = node_version(node);
	Value latest = dict_get(node->properties, "latest_version");

	/* Version 2 may be written 2 in one place and "2" in another. */
	return !value_is_absent(version) && !value_is_absent(latest) &&
	       strcmp(value_to_cstring(version), value_to_cstring(latest)) == 0;
}

bool
node_has_relation(const Resource *node)
{
	if (node->type == RESOURCE_TEST)
		return value_is_true(dict_get(node->config, "store_failures"));
	return node_is_one_of(node, REFABLE_TYPES | TYPE_BIT(SOURCE) | TYPE_BIT(FUNCTION)) &&
	       !node_is_ephemeral(node);
}

bool
node_quotes(const Resource *node, const char *part)
{
	Value setting = dict_get(dict_get(node->properties, "quoting"), part);

	return value_is_absent(setting) || value_is_true(setting);
}

static void
append_name(StringInfo out, const char *name, bool quoted)
{
	if (name == NULL)
		return;
	if (out->len > 0)
		appendStringInfoChar(out, '.');
	if (!quoted)
	{
		appendStringInfoString(out, name);
		return;
	}
	appendStringInfoChar(out, '"');
	for (const char *c = name; *c != '\0'; c++)
	{
		if (*c == '"')
			appendStringInfoChar(out, '"');
		appendStringInfoChar(out, *c);
	}
	appendStringInfoChar(out, '"');
}

char *
node_relation_name(const Resource *node)
{
	StringInfoData name;
	char *result;

	initStringInfo(&name);
	append_name(&name, node->database, node_quotes(node, "database"));
	append_name(&name, node->schema, node_quotes(node, "schema"));
	append_name(&name, node->alias, node_quotes(node, "identifier"));
	result = pstrdup(name.data);
	pfree(name.data);
	return result;
}

static const char *
stored_name(const char *name, bool quoted)
{
	if (name == NULL || quoted)
		return name;
	return downcase_identifier(name, (int) strlen(name), false, false);
}

const char *
node_schema_name(const Resource *node)
{
	return stored_name(node->schema, node_quotes(node, "schema"));
}

const char *
node_table_name(const Resource *node)
{
	return stored_name(node->alias, node_quotes(node, "identifier"));
}
