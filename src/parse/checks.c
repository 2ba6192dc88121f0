/*
 * checks.c
 *		What must hold of the finished nodes, alone and together.
 */
#include "postgres.h"

#include "common/suggest.h"
#include "miscadmin.h"
#include "parse/properties.h"
#include "value/datetime.h"

typedef struct Checker
{
	Parser *parser;
	Problems *problems;
	Value relations; /* the index of the node that builds each */
	Value names;     /* likewise, by package and name */
	Value groups;    /* their names */
} Checker;

static void
refuse_config(const Checker *checker, const Resource *node, const char *key, const char *complaint)
{
	problems_add(checker->problems, config_place(node, key), ERRCODE_INVALID_PARAMETER_VALUE, NULL,
	             "%s \"%s\" %s", resource_type_name(node->type), node->name, complaint);
}

static bool
config_is(const Resource *node, const char *key, const char *text)
{
	return value_equals(dict_get(node->config, key), value_string(text));
}

static void
require_config(const Checker *checker, const Resource *node, const char *key, const char *reason)
{
	if (!value_is_true(dict_get(node->config, key)))
		refuse_config(checker, node, reason != NULL ? reason : key,
		              psprintf("needs the config \"%s\"", key));
}

/* The node that has already claimed this key, or NULL if it is now this one's. */
static const Resource *
claim(const Checker *checker, Value claims, const char *first, const char *second,
      const Resource *node)
{
	Value key = value_pair(value_string(first), value_string(second));
	const DictEntry *entry = dict_find(claims, key);

	if (entry != NULL)
		return manifest_node(checker->parser->manifest, (int) entry->value.integer);
	dict_put(claims, key, value_int(node->index));
	return NULL;
}

/* The server would cut a long name short, and two that differ only at the end would collide. */
static bool
check_identifier(const Checker *checker, const Resource *node, const char *key, const char *name)
{
	const char *what = strcmp(key, "alias") == 0 ? "name" : key;

	if (name[0] == '\0')
		problems_add(checker->problems, config_place(node, key), ERRCODE_INVALID_NAME,
		             psprintf("Check what generate_%s_name returns.", key),
		             "%s \"%s\" has an empty %s", resource_type_name(node->type), node->name, what);
	else if (strlen(name) >= NAMEDATALEN)
		problems_add(checker->problems, config_place(node, key), ERRCODE_NAME_TOO_LONG,
		             psprintf("Set a shorter \"%s\" in the %s's config.", key,
		                      resource_type_name(node->type)),
		             "%s \"%s\" is %zu bytes long, and PostgreSQL allows %d", what, name,
		             strlen(name), NAMEDATALEN - 1);
	else
		return true;
	return false;
}

static void
check_relation(const Checker *checker, const Resource *node)
{
	const Resource *other;

	if (!check_identifier(checker, node, "schema", node->schema) ||
	    !check_identifier(checker, node, "alias", node->alias) || node->type == RESOURCE_FUNCTION)
		return;
	other = claim(checker, checker->relations, node_schema_name(node), node_table_name(node), node);
	if (other != NULL)
		problems_add(checker->problems, config_place(node, "alias"), ERRCODE_DUPLICATE_TABLE,
		             "Give one of them another alias or schema.",
		             "%s \"%s\" would be built as %s.%s, and so would %s \"%s\" at %s:%d",
		             resource_type_name(node->type), node->name, node_schema_name(node),
		             node_table_name(node), resource_type_name(other->type), other->name,
		             other->place.path, other->place.line);
}

static void
check_name(const Checker *checker, const Resource *node)
{
	const Resource *other = claim(checker, checker->names, node->package_name, node->name, node);
	bool versioned = !value_is_absent(node_version(node));
	bool other_versioned = other != NULL && !value_is_absent(node_version(other));
	const char *message;

	if (other == NULL || (versioned && other_versioned))
		return;
	message =
	    psprintf("%s \"%s\" has the name of the %s%s at %s:%d", resource_type_name(node->type),
	             node->name, other_versioned ? "versioned " : "", resource_type_name(other->type),
	             other->place.path, other->place.line);
	if (versioned || other_versioned ||
	    parser_flag(checker->parser, "require_unique_project_resource_names", false))
		problems_add(checker->problems, node->place, ERRCODE_DUPLICATE_OBJECT, NULL, "%s", message);
	else
		loader_warn(&checker->parser->loader, "DuplicateNameDistinctNodeTypesDeprecation",
		            node->place, "%s", message);
}

static void
check_group(const Checker *checker, const Resource *node)
{
	Suggestion suggestion = {dict_get_string(node->config, "group")};

	if (suggestion.wanted == NULL ||
	    dict_get(checker->groups, suggestion.wanted).kind != VALUE_UNDEFINED)
		return;
	dict_each(group, checker->groups)
		suggestion_offer(&suggestion, group->key.string);
	problems_add(checker->problems, config_place(node, "group"), ERRCODE_UNDEFINED_OBJECT,
	             suggestion_hint(&suggestion), "%s \"%s\" is in group \"%s\", which does not exist",
	             resource_type_name(node->type), node->name, suggestion.wanted);
}

static void
check_snapshot(const Checker *checker, const Resource *node)
{
	Value check_cols = dict_get(node->config, "check_cols");

	require_config(checker, node, "strategy", NULL);
	require_config(checker, node, "unique_key", NULL);
	if (config_is(node, "strategy", "check"))
	{
		require_config(checker, node, "check_cols", "strategy");
		if (check_cols.kind == VALUE_STRING && !config_is(node, "check_cols", "all"))
			refuse_config(checker, node, "check_cols",
			              "must have \"all\" or a list of columns as its \"check_cols\"");
	}
	else if (config_is(node, "strategy", "timestamp"))
	{
		require_config(checker, node, "updated_at", "strategy");
		if (value_is_true(check_cols))
			refuse_config(checker, node, "check_cols",
			              "has the timestamp strategy, which takes no \"check_cols\"");
	}
}

static void
check_microbatch(const Checker *checker, const Resource *node)
{
	static const Field fields[] = {
	    {"batch_size", SHAPE_TEXT, NULL, "hour, day, month, year"},
	    {"lookback", SHAPE_INT},
	};

	require_config(checker, node, "event_time", "incremental_strategy");
	require_config(checker, node, "begin", "incremental_strategy");
	require_config(checker, node, "batch_size", "incremental_strategy");
	for (const Field *field = fields; field < fields + lengthof(fields); field++)
		entry_conform(&checker->parser->loader,
		              (Entry){dict_get(node->config, field->name), config_place(node, field->name)},
		              field);
}

static void
check_contract(const Checker *checker, const Resource *node)
{
	if (node_is_materialized(node, "incremental") &&
	    !config_is(node, "on_schema_change", "append_new_columns") &&
	    !config_is(node, "on_schema_change", "fail"))
		refuse_config(checker, node, "contract",
		              "is incremental and has a contract, so \"on_schema_change\" must be "
		              "append_new_columns or fail");
	if (draft_of(node)->properties_place.path != NULL &&
	    dict_count(dict_get(node->properties, "columns")) == 0)
		refuse_config(checker, node, "contract", "has a contract but lists no columns");
}

static void
warn_deprecated(const Checker *checker, const Resource *node, const char *date)
{
	Loader *loader = &checker->parser->loader;
	Value version = node_version(node);
	const char *name = value_is_absent(version)
	                       ? node->name
	                       : psprintf("%s.v%s", node->name, value_to_cstring(version));
	int64 instant = 0;
	bool is_past = datetime_to_microseconds(datetime_from_iso(date), &instant) &&
	               instant < loader->invocation->started_at;
	ListCell *cell;

	if (is_past)
		loader_warn(loader, "DeprecatedModel", draft_of(node)->properties_place,
		            "model \"%s\" passed its deprecation date on %s", name, date);
	foreach(cell, node->children)
	{
		const Resource *child = lfirst(cell);

		if (child->type == RESOURCE_MODEL)
			loader_warn(loader, is_past ? "DeprecatedReference" : "UpcomingReferenceDeprecation",
			            child->place, "model \"%s\" refers to \"%s\", whose deprecation date is %s",
			            child->name, name, date);
	}
}

static void
check_model(const Checker *checker, const Resource *node)
{
	const char *deprecation_date = dict_get_string(node->properties, "deprecation_date");

	if (node_is_materialized(node, "incremental") &&
	    config_is(node, "incremental_strategy", "microbatch"))
		check_microbatch(checker, node);
	if (value_is_true(dict_get(dict_get(node->config, "contract"), "enforced")))
		check_contract(checker, node);
	if (node_is_ephemeral(node) && config_is(node, "access", "public"))
		refuse_config(checker, node, "access", "is ephemeral, so it cannot be public");
	if (deprecation_date != NULL)
		warn_deprecated(checker, node, deprecation_date);
}

static void
check_function(const Checker *checker, const Resource *node)
{
	Value arguments = dict_get(node->properties, "arguments");
	bool has_default = false;

	if (value_is_absent(dict_get(node->properties, "returns")))
		problems_add(checker->problems, node->place, ERRCODE_INVALID_FUNCTION_DEFINITION,
		             "List it under \"functions\" in a property file, with \"returns\".",
		             "function \"%s\" has no return type", node->name);
	list_each(argument, arguments)
	{
		if (!value_is_absent(dict_get(*argument, "default_value")))
			has_default = true;
		else if (has_default)
			problems_add(checker->problems, draft_of(node)->properties_place,
			             ERRCODE_INVALID_FUNCTION_DEFINITION, NULL,
			             "argument \"%s\" of function \"%s\" needs a default, as one before it has",
			             dict_get_string(*argument, "name"), node->name);
	}
}

static void
check_node(const Checker *checker, const Resource *node)
{
	if (node_has_relation(node) && node->type != RESOURCE_SOURCE)
		check_relation(checker, node);
	if (node_is_one_of(node, REFABLE_TYPES))
		check_name(checker, node);
	if (node_is_one_of(node, NODE_SECTION_TYPES) && strchr(node->name, ' ') != NULL &&
	    parser_flag(checker->parser, "require_resource_names_without_spaces", true))
		problems_add(checker->problems, node->place, ERRCODE_INVALID_NAME, NULL,
		             "the name of %s \"%s\" cannot contain a space", resource_type_name(node->type),
		             node->name);
	check_group(checker, node);
	if (node->type == RESOURCE_MODEL)
		check_model(checker, node);
	else if (node->type == RESOURCE_SNAPSHOT)
		check_snapshot(checker, node);
	else if (node->type == RESOURCE_FUNCTION)
		check_function(checker, node);
}

void
checks_run(Parser *parser)
{
	Checker checker = {parser, parser->loader.problems, value_dict(), value_dict(), value_dict()};
	ListCell *cell;

	dict_each(group, parser->manifest->groups)
		dict_put(checker.groups, dict_get(group->value, "name"), NONE);
	foreach(cell, parser->manifest->nodes)
	{
		CHECK_FOR_INTERRUPTS();
		check_node(&checker, lfirst(cell));
	}
}
