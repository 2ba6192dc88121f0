/*
 * patches.c
 *		Properties of nodes that have a file of their own: models, seeds, snapshots and the like.
 */
#include "postgres.h"

#include "common/suggest.h"
#include "parse/properties.h"
#include "value/datetime.h"

static const char *const configs_outside[] = {"meta", "docs", "group", "contract", "access", NULL};

/* Higher is better. */
static int
rank_namesake(const Properties *properties, Draft *draft)
{
	bool is_own = draft->owner == properties->owner;

	draft_configure(draft);
	if (is_own)
		return draft_is_enabled(draft) ? 4 : 2;
	if (!draft_is_enabled(draft))
		return 0;
	return draft->owner == linitial(draft->owner->parser->packages) &&
	               draft->properties_place.path == NULL
	           ? 3
	           : 1;
}

/*
 * The node that properties of this name describe, or NULL.  That is the package's own, unless the
 * root project has disabled it for one of its own, and has not described that.
 */
Draft *
patches_find(const Properties *properties, const char *name, ResourceType type)
{
	List *named = parser_find_drafts(properties->owner->parser, name, 1 << type);
	Draft *best = NULL;
	int best_rank = -1;
	ListCell *cell;

	foreach(cell, named)
	{
		int rank = list_length(named) > 1 ? rank_namesake(properties, lfirst(cell)) : 0;

		if (rank > best_rank)
		{
			best = lfirst(cell);
			best_rank = rank;
		}
	}
	return best;
}

void
patches_warn_missing(const Properties *properties, const char *name, ResourceType type, Place place)
{
	Parser *parser = properties->owner->parser;
	List *others = parser_find_drafts(parser, name, REFABLE_TYPES);
	Suggestion suggestion = {.wanted = name};

	if (others != NIL)
	{
		loader_warn(&parser->loader, "WrongResourceSchemaFile", place,
		            "\"%s\" is a %s, so its properties under \"%s\" are ignored", name,
		            resource_type_name(((Draft *) linitial(others))->node.type),
		            properties->section);
		return;
	}
	if (parser_may_suggest(parser))
		dict_each(named, parser->drafts_by_name)
			suggestion_offer(&suggestion, named->key.string);
	loader_warn(&parser->loader, "NoNodeForYamlKey", place,
	            "%s \"%s\" is described here but does not exist%s", resource_type_name(type), name,
	            suggestion_aside(&suggestion));
}

/* Gives the node the item's description and config.  False if it has properties already. */
bool
patches_apply(Draft *draft, const Properties *properties)
{
	Place other = draft->properties_place;

	if (other.path != NULL)
	{
		problems_add(properties->owner->loader->problems, properties->entry.place,
		             ERRCODE_DUPLICATE_OBJECT, NULL, "%s \"%s\" is already described at %s:%d",
		             resource_type_name(draft->node.type), properties->name, other.path,
		             other.line);
		return false;
	}
	draft->properties_place = properties->entry.place;
	draft_set(draft, "patch_path", properties_patch_path(properties));
	properties_copy_description(draft->node.properties, properties->entry);
	properties_add_config(draft, properties, properties->entry, configs_outside);
	return true;
}

/* As in dbt, a date without a zone is in UTC. */
void
patches_set_deprecation_date(Draft *draft, Entry holder)
{
	Entry written = entry_get(holder, "deprecation_date");
	int64 instant;

	if (value_is_absent(written.value))
		return;
	if (datetime_to_microseconds(datetime_from_iso(written.value.string), &instant))
		draft_set(draft, "deprecation_date",
		          value_string(datetime_to_iso(value_datetime(instant, zone_utc()))));
	else
		problems_add(draft->owner->loader->problems, written.place, ERRCODE_INVALID_DATETIME_FORMAT,
		             "Write it as 2030-01-31.", "\"%s\" is not a date", written.value.string);
}

/* Applies the item, with its columns and tests.  Returns the node, or NULL. */
static Draft *
patch_node(const Properties *properties, ResourceType type)
{
	Entry entry = properties->entry;
	Draft *draft = patches_find(properties, properties->name, type);
	List *columns = columns_of(entry);
	TestTarget target = {properties,
	                     {REFERENCE_REF, NULL, properties->name},
	                     draft,
	                     UNDEFINED,
	                     value_is_true(dict_get(entry.value, "quote_columns"))};

	if (draft == NULL)
		patches_warn_missing(properties, properties->name, type, entry.place);
	else if (patches_apply(draft, properties))
		columns_attach(draft, columns);
	else
		return NULL;
	if ((1 << type) & REFABLE_TYPES)
		generic_tests_read(&target, entry, columns);
	return draft;
}

static void
read_model(const Properties *properties)
{
	static const char *const keys[] = {"time_spine", NULL};
	Entry entry = properties->entry;
	Draft *draft;

	if (list_count(dict_get(entry.value, "versions")) > 0)
		versions_read(properties);
	else if ((draft = patch_node(properties, RESOURCE_MODEL)) != NULL)
	{
		columns_attach_constraints(draft, entry_get(entry, "constraints"));
		patches_set_deprecation_date(draft, entry);
		entry_copy_keys(draft->node.properties, entry, keys);
	}
	semantic_read_model(properties);
}

static void
read_seed(const Properties *properties)
{
	patch_node(properties, RESOURCE_SEED);
}

/* A snapshot with a "relation" has no file of its own. */
static void
define_snapshot(const Properties *properties)
{
	Entry relation = entry_get(properties->entry, "relation");
	PackageParser *owner = properties->owner;
	Resource whole_file = {.raw_code = properties->file->text};
	Draft *draft;

	if (value_is_absent(relation.value))
		return;
	draft = draft_create(owner, RESOURCE_SNAPSHOT, properties->name, properties->file,
	                     draft_fqn(owner, properties->file->path, properties->name));
	draft->node.path = psprintf("%s.sql", properties->name);
	draft->node.place = relation.place;
	draft->node.raw_code = psprintf("select * from {{ %s }}", relation.value.string);
	draft_set(draft, "checksum", node_checksum(&whole_file));
	draft_index(draft);
	draft_refer(draft, relation, "relation");
}

static void
read_snapshot(const Properties *properties)
{
	patch_node(properties, RESOURCE_SNAPSHOT);
}

static void
read_analysis(const Properties *properties)
{
	patch_node(properties, RESOURCE_ANALYSIS);
}

static void
read_singular_test(const Properties *properties)
{
	patch_node(properties, RESOURCE_TEST);
}

/* An overload's file becomes part of the function that lists it. */
static void
absorb_overload(Draft *function, const Properties *properties, Entry overload)
{
	const char *name = entry_text(overload, "defined_in");
	Draft *body = patches_find(properties, name, RESOURCE_FUNCTION);
	ListCell *cell;

	if (body == NULL || body == function || body->absorbed)
	{
		problems_add(properties->owner->loader->problems, overload.place, ERRCODE_UNDEFINED_FILE,
		             NULL, "overload \"%s\" of function \"%s\" needs a file of its own", name,
		             properties->name);
		return;
	}
	body->absorbed = true;
	dict_set(overload.value, "raw_body", value_string(body->node.raw_code));
	foreach(cell, body->dependencies)
		draft_add_reference(function, &((Dependency *) lfirst(cell))->reference);
}

static void
read_function(const Properties *properties)
{
	static const char *const keys[] = {"arguments", "returns", "overloads", NULL};
	Entry overloads = entry_get(properties->entry, "overloads");
	Draft *draft = patch_node(properties, RESOURCE_FUNCTION);

	if (draft == NULL)
		return;
	for (int i = 0; i < list_count(overloads.value); i++)
		absorb_overload(draft, properties, entry_at(overloads, i));
	entry_copy_keys(draft->node.properties, properties->entry, keys);
}

/* clang-format off */
#define DESCRIBED_FIELDS \
	{"name", SHAPE_TEXT | SHAPE_REQUIRED}, \
	{"description", SHAPE_TEXT}, \
	{"config", SHAPE_MAP}, \
	{"meta", SHAPE_MAP}, \
	{"docs", SHAPE_MAP}, \
	{"group", SHAPE_TEXT}, \
	{"columns", SHAPE_LIST, NULL, NULL, column_fields}

#define TESTED_FIELDS \
	DESCRIBED_FIELDS, \
	{"data_tests", SHAPE_LIST}, \
	{"tests", SHAPE_LIST}, \
	{"quote_columns", SHAPE_BOOL}
/* clang-format on */

static const Field time_spine_fields[] = {
    {"standard_granularity_column", SHAPE_TEXT | SHAPE_REQUIRED},
    {"custom_granularities", SHAPE_LIST, "[]"},
    {NULL},
};

static const Field model_fields[] = {
    TESTED_FIELDS,
    {"access", SHAPE_TEXT},
    {"contract", SHAPE_MAP},
    {"constraints", SHAPE_LIST, NULL, NULL, constraint_fields},
    {"deprecation_date", SHAPE_TEXT},
    {"latest_version", SHAPE_ANY},
    {"versions", SHAPE_LIST, NULL, NULL, version_fields},
    {"time_spine", SHAPE_MAP, NULL, NULL, time_spine_fields},
    {"semantic_model", SHAPE_MAP | SHAPE_BOOL},
    {"agg_time_dimension", SHAPE_TEXT},
    {"primary_entity", SHAPE_TEXT},
    {"derived_semantics", SHAPE_MAP},
    {"metrics", SHAPE_LIST, NULL, NULL, metric_fields},
    {NULL},
};

static const Field argument_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},
    {"data_type", SHAPE_TEXT | SHAPE_REQUIRED},
    {"description", SHAPE_TEXT, "null"},
    {"default_value", SHAPE_ANY, "null"},
    {NULL},
};

static const Field returns_fields[] = {
    {"data_type", SHAPE_TEXT | SHAPE_REQUIRED},
    {"description", SHAPE_TEXT, "null"},
    {NULL},
};

static const Field overload_fields[] = {
    {"defined_in", SHAPE_TEXT | SHAPE_REQUIRED},
    {"arguments", SHAPE_LIST, "[]", NULL, argument_fields},
    {"returns", SHAPE_MAP, "null", NULL, returns_fields},
    {"description", SHAPE_TEXT, "null"},
    {NULL},
};

static const Field function_fields[] = {
    DESCRIBED_FIELDS,
    {"arguments", SHAPE_LIST, "[]", NULL, argument_fields},
    {"returns", SHAPE_MAP | SHAPE_REQUIRED, NULL, NULL, returns_fields},
    {"overloads", SHAPE_LIST, "[]", NULL, overload_fields},
    {NULL},
};

static const Field seed_fields[] = {TESTED_FIELDS, {NULL}};
static const Field snapshot_fields[] = {TESTED_FIELDS, {"relation", SHAPE_TEXT}, {NULL}};
static const Field described_fields[] = {DESCRIBED_FIELDS, {NULL}};

const Section model_section = {"models", model_fields, {[PASS_MAIN] = read_model}};
const Section seed_section = {"seeds", seed_fields, {[PASS_MAIN] = read_seed}};
const Section snapshot_section = {
    "snapshots", snapshot_fields, {[PASS_FIRST] = define_snapshot, [PASS_MAIN] = read_snapshot}};
const Section analysis_section = {"analyses", described_fields, {[PASS_MAIN] = read_analysis}};
const Section singular_test_section = {
    "data_tests", described_fields, {[PASS_MAIN] = read_singular_test}};
const Section function_section = {"functions", function_fields, {[PASS_MAIN] = read_function}};
