/*
 * state_changes.c
 *		What "state:modified" and its kin mean: how a node differs from the state's.
 *
 * Both sides are dicts with the fields of dbt's manifest, so a state that dbt wrote will do.
 */
#include "postgres.h"

#include "context/context.h"
#include "graph/calls.h"
#include "graph/contract_changes.h"
#include "graph/state.h"
#include "manifest/config.h"
#include "value/json.h"
#include "value/text.h"

typedef struct Versions
{
	State *state;
	const Resource *node;
	Value old;
	Value new;
} Versions;

/* One way to be modified. */
typedef struct Aspect
{
	const char *criterion; /* NULL if only "modified" looks at it */
	int types;
	bool (*differs)(const Versions *versions);
	const char *fields; /* if there is no function: those to compare, separated by spaces */
} Aspect;

const char *const state_criteria[] = {
    "new",
    "old",
    "modified",
    "unmodified",
    "modified.body",
    "modified.configs",
    "modified.persisted_descriptions",
    "modified.relation",
    "modified.macros",
    "modified.contract",
    NULL,
};

static bool
is_blank(Value value)
{
	return value_is_absent(value) || (value.kind == VALUE_STRING && value.length == 0) ||
	       ((value.kind == VALUE_DICT || value_is_sequence(value)) && value_length(value) == 0);
}

/* The old value may have been through JSON, which has no dates or tuples. */
static bool
values_differ(Value old, Value new)
{
	if (is_blank(old) || is_blank(new))
		return is_blank(old) != is_blank(new);
	return !value_equals(old, new) &&
	       !value_equals(old, value_from_json(value_to_json(new, (JsonStyle){0})));
}

static Value
words(const char *text)
{
	return string_split(value_string(text), NONE, -1);
}

static bool
fields_differ(Value old, Value new, const char *fields)
{
	Value keys = words(fields);

	list_each(key, keys)
		if (values_differ(dict_get(old, key->string), dict_get(new, key->string)))
			return true;
	return false;
}

static bool
is_generic_test(const Resource *node)
{
	return !value_is_absent(dict_get(node->properties, "test_metadata"));
}

static bool
body_differs(const Versions *versions)
{
	const Resource *node = versions->node;
	Value checksum = dict_get(versions->new, "checksum");
	const char *old_csv = dict_get_string(versions->old, "csv");

	/* A generic test's arguments are part of its unique id. */
	if (node->type != RESOURCE_SEED)
		return !is_generic_test(node) && fields_differ(versions->old, versions->new, "raw_code");
	if (values_differ(dict_get(versions->old, "checksum"), checksum))
		return true;

	/* dbt takes a seed that is too large for a checksum to be unchanged, and so misses changes. */
	return strcmp(dict_get_string(checksum, "name"), "path") == 0 &&
	       (old_csv == NULL || strcmp(old_csv, node->csv) != 0);
}

/*
 * What a call of config() sets may depend on the target, and the call is part of the body or
 * of a macro, which are compared anyway.
 */
static bool
is_set_by_same_code(const Versions *versions, const char *key)
{
	const Resource *node = versions->node;
	Value setting = dict_get(node->config, key);
	Place place = strstr(key, "-hook") != NULL && list_count(setting) > 0
	                  ? config_hook_place(node, key, list_count(setting) - 1)
	                  : config_place(node, key);
	const char *suffix = place.path != NULL ? strrchr(place.path, '.') : NULL;

	return dict_get(dict_get(versions->new, "unrendered_config"), key).kind != VALUE_UNDEFINED &&
	       suffix != NULL && pg_strcasecmp(suffix, ".sql") == 0 &&
	       !fields_differ(versions->old, versions->new, "raw_code");
}

static bool
settings_differ(const Versions *versions, Value keys)
{
	Value old = dict_get(versions->old, "unrendered_config");
	Value new = dict_get(versions->new, "unrendered_config");

	list_each(key, keys)
	{
		const char *name = value_to_cstring(*key);

		if (values_differ(dict_get(old, name), dict_get(new, name)) &&
		    !is_set_by_same_code(versions, name))
			return true;
	}
	return false;
}

static bool
configs_differ(const Versions *versions)
{
	/* dbt keeps the last two as config() spells them; they are compared under their proper names.
	 */
	Value ignored = words("database schema alias tags group pre_hook post_hook");
	Value settings = value_dict();

	if (versions->node->type == RESOURCE_TEST)
		return settings_differ(versions, words("severity where limit fail_calc warn_if error_if "
		                                       "store_failures store_failures_as sql_header"));
	dict_each(setting, dict_get(versions->old, "unrendered_config"))
		dict_put(settings, setting->key, NONE);
	dict_update(settings, dict_get(versions->new, "unrendered_config"));
	list_each(key, ignored)
		dict_remove(settings, *key);
	return settings_differ(versions, dict_keys(settings));
}

static bool
relation_differs(const Versions *versions)
{
	if (versions->node->type == RESOURCE_SOURCE)
		return fields_differ(versions->old, versions->new,
		                     "unrendered_database unrendered_schema identifier");
	return !is_generic_test(versions->node) &&
	       settings_differ(versions, words("database schema alias"));
}

static Value
column_descriptions(Value fields)
{
	Value descriptions = value_dict();

	dict_each(column, dict_get(fields, "columns"))
		dict_put(descriptions, column->key, dict_get(column->value, "description"));
	return descriptions;
}

static bool
descriptions_differ(const Versions *versions)
{
	Value persisted = dict_get(versions->node->config, "persist_docs");

	return (value_is_true(dict_get(persisted, "relation")) &&
	        fields_differ(versions->old, versions->new, "description")) ||
	       (value_is_true(dict_get(persisted, "columns")) &&
	        values_differ(column_descriptions(versions->old), column_descriptions(versions->new)));
}

static bool
contract_differs(const Versions *versions)
{
	return values_differ(contract_terms(versions->old), contract_terms(versions->new));
}

static bool
parents_differ(const Versions *versions)
{
	Value old = dict_get(dict_get(versions->old, "depends_on"), "nodes");
	Value new = dict_get(dict_get(versions->new, "depends_on"), "nodes");

	list_each(parent, old)
		if (!value_contains(new, *parent))
			return true;
	return list_count(old) != list_count(new);
}

/* dbt keeps with a macro the white space that its tags strip. */
static Value
trimmed(Value text)
{
	return text.kind == VALUE_STRING ? string_strip(text, NONE, STRIP_BOTH) : text;
}

/* The macros, not bundled, that are new or edited, or that stand in for one that is gone. */
static List *
edited_macros(State *state)
{
	Value unmatched = dict_copy(state_macros(state));
	List *edited = NIL;
	ListCell *cell;

	foreach(cell, state->manifest->macros)
	{
		Macro *macro = lfirst(cell);

		if (!macro_is_bundled(macro) &&
		    !value_equals(trimmed(dict_get(unmatched, macro->unique_id)),
		                  trimmed(value_string(macro->text))))
			edited = lappend(edited, macro);
		dict_set(unmatched, macro->unique_id, NONE);
	}
	dict_each(old, unmatched)
	{
		const char *unique_id = old->key.string;
		const char *dot = strrchr(unique_id, '.');

		if (!value_is_absent(old->value) && dot != NULL &&
		    strstr(unique_id, "macro.dbt.") == NULL &&
		    strstr(unique_id, "macro.dbt_postgres.") == NULL)
			edited = list_concat(edited, manifest_macros_named(state->manifest, dot + 1));
	}
	return edited;
}

/* As keys, the unique ids of the edited macros and of all that lead to them. */
static Value
find_changed_macros(State *state)
{
	List *pending = edited_macros(state);
	Value changed = value_dict();
	Value callers = value_dict();
	ListCell *cell;

	foreach(cell, pending != NIL ? state->manifest->macros : NIL)
	{
		const Macro *macro = lfirst(cell);
		ListCell *call;

		foreach(call, calls_find(state->manifest, macro->text, macro->package->name, NIL))
		{
			const char *called = ((const Macro *) lfirst(call))->unique_id;

			if (dict_get(callers, called).kind == VALUE_UNDEFINED)
				dict_set(callers, called, value_list());
			list_push(dict_get(callers, called), value_int(foreach_current_index(cell)));
		}
	}
	for (int i = 0; i < list_length(pending); i++)
	{
		const char *unique_id = ((const Macro *) list_nth(pending, i))->unique_id;
		Value positions = dict_get(callers, unique_id);

		if (dict_get(changed, unique_id).kind != VALUE_UNDEFINED)
			continue;
		dict_set(changed, unique_id, NONE);
		list_each(position, positions)
			pending = lappend(pending, list_nth(state->manifest->macros, (int) position->integer));
	}
	return changed;
}

/* Parsing records only the calls that it makes, and it runs no hook and no "if execute". */
static List *
calls_of_node(const Manifest *manifest, const Resource *node)
{
	Value hooks = value_list();
	List *macros = NIL;

	if (node->raw_code != NULL && value_is_absent(dict_get(node->properties, "language")))
		macros = calls_find(manifest, node->raw_code, node->package_name, macros);
	if (node_is_one_of(node, REFABLE_TYPES))
	{
		list_push_all(hooks, dict_get(node->config, "pre-hook"));
		list_push_all(hooks, dict_get(node->config, "post-hook"));
	}
	list_each(hook, hooks)
		macros = calls_find(manifest, dict_get_string(*hook, "sql"), node->package_name, macros);
	return macros;
}

static bool
macros_differ(const Versions *versions)
{
	State *state = versions->state;
	Value recorded = dict_get(dict_get(versions->new, "depends_on"), "macros");
	ListCell *cell;

	if (state->changed_macros.kind == VALUE_UNDEFINED)
	{
		MemoryContext previous = MemoryContextSwitchTo(state->manifest->memory);

		state->changed_macros = find_changed_macros(state);
		MemoryContextSwitchTo(previous);
	}
	if (dict_count(state->changed_macros) == 0)
		return false;
	list_each(unique_id, recorded)
		if (dict_find(state->changed_macros, *unique_id) != NULL)
			return true;
	foreach(cell, calls_of_node(state->manifest, versions->node))
		if (dict_find(state->changed_macros, value_string(((Macro *) lfirst(cell))->unique_id)))
			return true;
	return false;
}

static const Aspect aspects[] = {
    {"modified.body", PARSED_TYPES, body_differs},
    {"modified.configs", ALL_TYPES & ~TYPE_BIT(UNIT_TEST), configs_differ},
    {"modified.persisted_descriptions", PARSED_TYPES, descriptions_differ},
    {"modified.relation", PARSED_TYPES | TYPE_BIT(SOURCE), relation_differs},
    {"modified.contract", PARSED_TYPES, contract_differs},
    {"modified.macros", ALL_TYPES, macros_differ},
    {NULL, ALL_TYPES, NULL, "fqn"},
    {NULL, TYPE_BIT(MODEL), NULL, "latest_version access deprecation_date"},
    {NULL, TYPE_BIT(SOURCE), NULL, "quoting freshness loaded_at_field external"},
    {NULL, TYPE_BIT(FUNCTION), NULL, "arguments returns overloads"},
    {NULL, TYPE_BIT(UNIT_TEST), NULL, "model versions given expect overrides"},
    {NULL, TYPE_BIT(EXPOSURE), NULL, "type owner maturity url description label"},
    {NULL, TYPE_BIT(EXPOSURE) | TYPE_BIT(SAVED_QUERY), parents_differ},
    {NULL, TYPE_BIT(METRIC), NULL, "type description label"},
    {NULL, TYPE_BIT(SEMANTIC_MODEL), NULL,
     "model description defaults entities dimensions measures primary_entity group"},
    {NULL, TYPE_BIT(SAVED_QUERY), NULL, "query_params description label group tags"},
};

/* In that aspect, or with NULL in any.  A new node differs in all but its macros. */
static bool
is_modified(const Versions *versions, const char *criterion)
{
	for (const Aspect *aspect = aspects; aspect < aspects + lengthof(aspects); aspect++)
	{
		if (!node_is_one_of(versions->node, aspect->types) ||
		    (criterion != NULL &&
		     (aspect->criterion == NULL || strcmp(aspect->criterion, criterion) != 0)))
			continue;
		if (value_is_absent(versions->old) && aspect->differs != macros_differ)
			return true;
		if (aspect->differs != NULL ? aspect->differs(versions)
		                            : fields_differ(versions->old, versions->new, aspect->fields))
			return true;
	}
	return false;
}

bool
state_holds(State *state, const char *criterion, const Resource *node)
{
	Versions versions = {state, node, state_node(state, node->unique_id)};
	const char *aspect = strchr(criterion, '.') != NULL ? criterion : NULL;

	if (strcmp(criterion, "new") == 0 || strcmp(criterion, "old") == 0)
		return value_is_absent(versions.old) == (strcmp(criterion, "new") == 0);
	if (!state->contracts_checked && (aspect == NULL || strcmp(aspect, "modified.contract") == 0))
	{
		state->contracts_checked = true;
		contracts_report_breaks(state);
	}
	versions.new = node_fields(node);
	return is_modified(&versions, aspect) != (strcmp(criterion, "unmodified") == 0);
}
