/*
 * naming.c
 *		The database, schema and alias of a node, by dbt's rules or by the project's macros.
 */
#include "postgres.h"

#include "parse/parser.h"
#include "value/text.h"

typedef struct NamingRule
{
	const char *config_key;
	const char *macro;
	const char *snapshot_key; /* the older way for a snapshot to say it, which no macro sees */
} NamingRule;

typedef struct NamingCall
{
	const Resource *node;
	const NamingRule *rule;
} NamingCall;

static const NamingRule naming_rules[NAMING_PART_COUNT] = {
    [NAMING_DATABASE] = {"database", "generate_database_name", "target_database"},
    [NAMING_SCHEMA] = {"schema", "generate_schema_name", "target_schema"},
    [NAMING_ALIAS] = {"alias", "generate_alias_name"},
};

/* A package's own naming macros apply to its nodes alone; the root's apply to all the others. */
void
naming_find_macros(PackageParser *owner)
{
	const PackageParser *root = linitial(owner->parser->packages);
	ContextSpec spec = parser_context_spec(owner, PHASE_NAMING);
	Context *context = owner == root ? context_create(&spec) : NULL;

	for (NamingPart part = 0; part < NAMING_PART_COUNT; part++)
	{
		const char *name = naming_rules[part].macro;

		if (context != NULL ? context_find_override(context, name) != NULL
		                    : manifest_find_macro(spec.manifest, spec.package->name, name) != NULL)
			owner->naming[part] = owner->package;
		else
			owner->naming[part] = root->naming[part];
	}
}

static const char *
trimmed(const char *text)
{
	return string_strip(value_string(text), NONE, STRIP_BOTH).string;
}

/* What the bundled macros would say, without the cost of rendering them for every node. */
static const char *
stock_name(const Resource *node, NamingPart part, const Target *target)
{
	const char *custom = dict_get_string(node->config, naming_rules[part].config_key);
	Value version = node_version(node);

	if (part == NAMING_DATABASE)
		return custom != NULL ? trimmed(custom) : target->database;
	if (part == NAMING_SCHEMA)
		return custom != NULL ? psprintf("%s_%s", target->schema, trimmed(custom)) : target->schema;
	if (custom != NULL && custom[0] != '\0')
		return trimmed(custom);
	if (!value_is_true(version))
		return node->name;
	version = string_replace(value_to_string(version), value_string("."), value_string("_"), -1);
	return psprintf("%s_v%s", node->name, version.string);
}

static Value
call_naming_macro(Context *context, void *arg)
{
	const NamingCall *call = arg;
	Value positional[] = {dict_get(call->node->config, call->rule->config_key),
	                      node_to_value(call->node)};
	Value name = context_call_macro(context, call->rule->macro,
	                                &(Arguments){lengthof(positional), positional});

	return value_is_absent(name) ? NONE : string_strip(value_to_string(name), NONE, STRIP_BOTH);
}

static const char *
name_part(const Draft *draft, NamingPart part)
{
	PackageParser *owner = draft->owner;
	NamingCall call = {&draft->node, &naming_rules[part]};

	if (draft->node.type == RESOURCE_SNAPSHOT && call.rule->snapshot_key != NULL &&
	    value_is_true(dict_get(draft->node.config, call.rule->snapshot_key)))
		return dict_get_string(draft->node.config, call.rule->snapshot_key);
	if (owner->naming[part] != NULL)
	{
		ContextSpec spec = parser_context_spec(owner, PHASE_NAMING);
		Value name;

		spec.package = owner->naming[part];
		name = loader_evaluate(owner->loader, &spec, draft->node.place, call_naming_macro, &call);
		if (name.kind == VALUE_STRING)
			return name.string;
		if (name.kind == VALUE_NONE && part != NAMING_DATABASE)
			return "";
		if (name.kind == VALUE_UNDEFINED)
			owner->naming[part] = NULL; /* once is enough to hear that it is broken */
	}
	return stock_name(&draft->node, part, &owner->loader->invocation->target);
}

void
naming_apply(Draft *draft)
{
	draft->node.database = name_part(draft, NAMING_DATABASE);
	draft->node.schema = name_part(draft, NAMING_SCHEMA);
	draft->node.alias = name_part(draft, NAMING_ALIAS);
}
