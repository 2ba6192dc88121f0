/*
 * draft.c
 *		A node in the making: what rendering its code reveals, and settling its config.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parse/parser.h"
#include "value/text.h"

/* The types that have code, and a place in the database even if nothing is built there. */
#define NAMED_TYPES (NODE_SECTION_TYPES | TYPE_BIT(FUNCTION))

/* Each search for a near match reads every name, and nobody reads this many errors. */
#define MAX_SUGGESTIONS 200

#define USUAL_PROPERTY_COUNT 6

static const char *const hook_keys[] = {"pre-hook", "post-hook"};

static const char *const reference_properties[] = {
    [REFERENCE_REF] = "refs",
    [REFERENCE_SOURCE] = "sources",
    [REFERENCE_METRIC] = "metrics",
    [REFERENCE_FUNCTION] = "functions",
};

ContextSpec
parser_context_spec(const PackageParser *owner, Phase phase)
{
	return (ContextSpec){phase, owner->loader->invocation, owner->parser->manifest, owner->package};
}

/* The drafts of those types that now have this name, in any package. */
List *
parser_find_drafts(const Parser *parser, const char *name, int types)
{
	Value positions = dict_get(parser->drafts_by_name, name);
	List *found = NIL;

	list_each(position, positions)
	{
		Draft *draft = list_nth(parser->drafts, (int) position->integer);

		if (node_is_one_of(&draft->node, types) && strcmp(draft->node.name, name) == 0)
			found = list_append_unique_ptr(found, draft);
	}
	return found;
}

bool
parser_flag(const Parser *parser, const char *name, bool fallback)
{
	Value flag = manifest_flag(parser->manifest, name);

	return value_is_absent(flag) ? fallback : value_is_true(flag);
}

bool
parser_may_suggest(Parser *parser)
{
	return parser->suggestions++ < MAX_SUGGESTIONS;
}

/* The package, the folders of the path, and the name. */
Value
draft_fqn(const PackageParser *owner, const char *path, const char *name)
{
	Value fqn = value_list();

	list_push(fqn, value_string(owner->package->name));
	for (const char *slash; (slash = strchr(path, '/')) != NULL; path = slash + 1)
		list_push(fqn, value_string_copy(path, slash - path));
	list_push(fqn, value_string(name));
	return fqn;
}

/* Until it is finished, the node has the folder's config and the target's schema, as in dbt. */
Draft *
draft_create(PackageParser *owner, ResourceType type, const char *name, const SourceFile *file,
             Value fqn)
{
	Parser *parser = owner->parser;
	Draft *draft = palloc0(sizeof(Draft));
	Resource *node = &draft->node;
	Value quoting = dict_get(manifest_root(parser->manifest)->settings, "quoting");

	CHECK_FOR_INTERRUPTS();
	node->type = type;
	node->name = name;
	node->package_name = owner->package->name;
	node->unique_id = psprintf("%s.%s.%s", resource_type_name(type), node->package_name, name);
	node->path = file->path;
	node->original_file_path = file->package_path;
	node->place = (Place){file->project_path, 1};
	node->fqn = fqn;
	node->config = configs_of_project(owner, type, fqn).values;
	node->properties = value_dict_with_room(USUAL_PROPERTY_COUNT);
	if (node_is_one_of(node, NAMED_TYPES))
	{
		node->database = owner->loader->invocation->target.database;
		node->schema = owner->loader->invocation->target.schema;
		node->alias = name;
		if (dict_count(quoting) > 0)
			draft_set(draft, "quoting", quoting);
	}
	draft->owner = owner;
	draft->position = list_length(parser->drafts);
	parser->drafts = lappend(parser->drafts, draft);
	return draft;
}

/* The list under that key, made if need be. */
static Value
list_under(Value dict, const char *key)
{
	Value list = dict_get(dict, key);

	if (list.kind != VALUE_LIST)
		dict_set(dict, key, list = value_list());
	return list;
}

/* Lets parser_find_drafts() find the draft by its present name. */
void
draft_index(Draft *draft)
{
	list_push(list_under(draft->owner->parser->drafts_by_name, draft->node.name),
	          value_int(draft->position));
}

void
draft_set(Draft *draft, const char *key, Value value)
{
	dict_set(draft->node.properties, key, value);
}

static Value
reference_to_value(const Reference *reference)
{
	Value value;

	if (reference->kind == REFERENCE_REF)
	{
		value = value_dict_with_room(3);
		dict_set(value, "name", value_string(reference->name));
		dict_set(value, "package", value_string(reference->qualifier));
		dict_set(value, "version", value_is_absent(reference->version) ? NONE : reference->version);
		return value;
	}
	value = value_list();
	if (reference->qualifier != NULL)
		list_push(value, value_string(reference->qualifier));
	list_push(value, value_string(reference->name));
	return value;
}

/* The reference's strings must live as long as the manifest. */
void
draft_add_reference(Draft *draft, const Reference *reference)
{
	Dependency *dependency = palloc0(sizeof(Dependency));

	dependency->reference = *reference;
	draft->dependencies = lappend(draft->dependencies, dependency);
	list_push(list_under(draft->node.properties, reference_properties[reference->kind]),
	          reference_to_value(reference));
}

void
draft_add_macro(Draft *draft, const Macro *macro)
{
	Value depends_on = dict_get(draft->node.properties, "depends_on");
	Value macros;

	if (depends_on.kind != VALUE_DICT)
		draft_set(draft, "depends_on", depends_on = value_dict_with_room(1));
	macros = list_under(depends_on, "macros");
	if (!value_contains(macros, value_string(macro->unique_id)))
		list_push(macros, value_string(macro->unique_id));
}

/* The three hooks are called in a render's memory, and keep what they get in the manifest's. */
static void
record_reference(void *stage, const Reference *reference)
{
	Draft *draft = stage;
	MemoryContext caller = MemoryContextSwitchTo(draft->owner->parser->manifest->memory);
	Reference kept = *reference;

	kept.qualifier = reference->qualifier != NULL ? pstrdup(reference->qualifier) : NULL;
	kept.name = pstrdup(reference->name);
	kept.version = value_copy(reference->version);
	draft_add_reference(draft, &kept);
	MemoryContextSwitchTo(caller);
}

static void
record_config(void *stage, Value config, Place place)
{
	Draft *draft = stage;
	MemoryContext caller = MemoryContextSwitchTo(draft->owner->parser->manifest->memory);
	Entry given = {value_copy(config), place};

	/* Any lines are those of the YAML that a var came from, not of this file. */
	dict_each(member, given.value)
		member->line = 0;
	draft->code_configs = configs_append(draft->code_configs, draft->owner->loader,
	                                     draft->node.type, given, UNDEFINED);
	MemoryContextSwitchTo(caller);
}

static void
record_macro(void *stage, const Macro *macro)
{
	Draft *draft = stage;
	MemoryContext caller = MemoryContextSwitchTo(draft->owner->parser->manifest->memory);

	draft_add_macro(draft, macro);
	MemoryContextSwitchTo(caller);
}

/* Renders text as part of the node, with execute false, to learn its refs and config. */
void
draft_render(Draft *draft, Entry text, Rendering rendering)
{
	ContextSpec spec = parser_context_spec(draft->owner, PHASE_PARSE);

	spec.node = &draft->node;
	spec.hooks = (StageHooks){.stage = draft,
	                          .record_reference = record_reference,
	                          .record_config = record_config,
	                          .record_macro = record_macro};
	loader_render(draft->owner->loader, &spec, text, rendering);
}

/* Makes the node depend on what a call written in YAML, under that key, refers to. */
void
draft_refer(Draft *draft, Entry call, const char *key)
{
	Problems *problems = draft->owner->loader->problems;
	int count = list_length(draft->dependencies) + list_length(problems->messages);

	draft_render(draft, call, RENDER_EXPRESSION);
	if (list_length(draft->dependencies) + list_length(problems->messages) == count)
		problems_add(problems, call.place, ERRCODE_INVALID_PARAMETER_VALUE, NULL,
		             "\"%s\" must be a call such as ref('orders'), not %s", key, call.value.string);
}

/* Of the two ways to ask for stored failures, store_failures_as has the last word. */
static Value
reconcile_stored_failures(Value config)
{
	const char *stored_as = dict_get_string(config, "store_failures_as");
	Value stored = dict_get(config, "store_failures");

	if (stored_as == NULL && value_is_absent(stored))
		return config;
	if (stored_as == NULL)
		stored_as = value_is_true(stored) ? "table" : "ephemeral";
	config = dict_copy(config);
	dict_set(config, "store_failures_as", value_string(stored_as));
	dict_set(config, "store_failures", value_bool(strcmp(stored_as, "ephemeral") != 0));
	return config;
}

/* Settles the config from what is known so far.  A node that sets nothing shares its folder's. */
void
draft_configure(Draft *draft)
{
	Resource *node = &draft->node;
	Config config = configs_of_project(draft->owner, node->type, node->fqn);
	ListCell *cell;

	foreach(cell, draft->properties_configs)
		config = config_merge(node->type, config, *(Config *) lfirst(cell));
	foreach(cell, draft->code_configs)
		config = config_merge(node->type, config, *(Config *) lfirst(cell));
	config = configs_with_overrides(draft->owner, node->type, node->fqn, config);

	node->config = reconcile_stored_failures(config.values);
	if (draft->forced_off)
	{
		node->config = dict_copy(node->config);
		dict_set(node->config, "enabled", value_bool(false));
	}
	if (config.places.kind == VALUE_DICT)
	{
		draft_set(draft, "unrendered_config", config.unrendered);
		draft_set(draft, CONFIG_PLACES_PROPERTY, config.places);
	}
}

void
draft_disable(Draft *draft)
{
	draft->forced_off = true;
	draft_configure(draft);
}

/* As of the last draft_configure(). */
bool
draft_is_enabled(const Draft *draft)
{
	return value_is_true(dict_get(draft->node.config, "enabled"));
}

static void
settle_tags(Draft *draft)
{
	Value configured = dict_get(draft->node.config, "tags");
	Value tags;

	if (list_count(draft->own_tags) == 0 && list_count(configured) <= 1)
		return;
	tags = value_dict();
	list_each(tag, draft->own_tags)
		dict_put(tags, *tag, NONE);
	list_each(tag, configured)
		dict_put(tags, *tag, NONE);
	draft_set(draft, "tags", dict_keys(tags));
}

static void
render_hooks(Draft *draft)
{
	for (size_t k = 0; k < lengthof(hook_keys); k++)
	{
		Value hooks = config_hooks(&draft->node, hook_keys[k]);

		for (int i = 0; i < list_count(hooks); i++)
			draft_render(draft,
			             (Entry){dict_get(list_items(hooks)[i], "sql"),
			                     config_hook_place(&draft->node, hook_keys[k], i)},
			             RENDER_EFFECTS);
	}
}

static void
render_descriptions(Draft *draft)
{
	Entry properties = {draft->node.properties, draft->properties_place};
	Value columns = dict_get(properties.value, "columns");

	definitions_describe(draft->owner, properties, "description");
	definitions_describe(draft->owner, properties, "source_description");
	dict_each(column, columns)
		definitions_describe(draft->owner, (Entry){column->value, properties.place}, "description");
}

void
draft_finish(Draft *draft)
{
	draft_configure(draft);
	settle_tags(draft);
	if (draft->attached != NULL)
	{
		Value group = node_setting(&draft->attached->node, "group");

		draft_set(draft, "attached_node", value_string(draft->attached->node.unique_id));
		if (!value_is_absent(group))
			draft_set(draft, "group", group);
	}
	if (draft->properties_place.path != NULL && draft_is_enabled(draft))
		render_descriptions(draft);
	if (node_is_one_of(&draft->node, NAMED_TYPES))
	{
		naming_apply(draft);
		render_hooks(draft);
	}
}
