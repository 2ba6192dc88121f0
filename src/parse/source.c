/*
 * source.c
 *		Sources: a node for each table, with what it inherits from its source.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parse/properties.h"

static const char *const threshold_keys[] = {"warn_after", "error_after"};
static const char *const quoting_keys[] = {"database", "schema", "identifier", "column"};

/* A table and its source, each with any override from another package applied. */
typedef struct SourceTable
{
	const Properties *properties;
	Entry source;
	Entry table;
} SourceTable;

static const char *
source_key(const char *package, const char *source)
{
	return psprintf("%s.%s", package, source);
}

/* Files the entry as a source of its own package, or as an override of another's. */
static void
note_source(const Properties *properties)
{
	const char *package = entry_text(properties->entry, "overrides");
	const Parser *parser = properties->owner->parser;
	const char *key =
	    source_key(package != NULL ? package : properties->owner->package->name, properties->name);

	if (package != NULL && dict_get(parser->source_overrides, key).kind != VALUE_UNDEFINED)
		problems_add(parser->loader.problems, properties->entry.place, ERRCODE_DUPLICATE_OBJECT,
		             NULL, "source \"%s\" of package \"%s\" is overridden twice", properties->name,
		             package);
	dict_set(package != NULL ? parser->source_overrides : parser->sources, key,
	         properties->entry.value);
}

/* Each key of the override replaces the original's, and is cited at the original's line. */
static Entry
overridden(Entry original, Value override)
{
	if (override.kind != VALUE_DICT)
		return original;
	original.value = dict_copy(original.value);
	dict_each(member, override)
		dict_put(original.value, member->key, member->value);
	return original;
}

static Value
table_named(Value source, const char *name)
{
	Value tables = dict_get(source, "tables");

	CHECK_FOR_INTERRUPTS();
	list_each(table, tables)
		if (strcmp(dict_get_string(*table, "name"), name) == 0)
			return *table;
	return UNDEFINED;
}

/* A setting that may be in the config or, as in older projects, beside it. */
static Entry
setting_of(Entry holder, const char *key)
{
	Entry inside = entry_get(entry_get(holder, "config"), key);

	return inside.value.kind != VALUE_UNDEFINED ? inside : entry_get(holder, key);
}

static bool
threshold_is_set(Value threshold)
{
	return !value_is_absent(dict_get(threshold, "count")) &&
	       !value_is_absent(dict_get(threshold, "period"));
}

/* Thresholds are inherited one by one, and null switches off one or all of them. */
static Value
merge_freshness(Value base, Value nearer)
{
	Value merged;

	if (nearer.kind == VALUE_UNDEFINED)
		return base;
	if (nearer.kind != VALUE_DICT || base.kind != VALUE_DICT)
		return nearer;
	merged = dict_copy(base);
	for (size_t i = 0; i < lengthof(threshold_keys); i++)
	{
		Value threshold = dict_get(nearer, threshold_keys[i]);

		if (threshold.kind == VALUE_NONE || threshold_is_set(threshold))
			dict_set(merged, threshold_keys[i], threshold);
	}
	if (dict_get_string(nearer, "filter") != NULL)
		dict_set(merged, "filter", dict_get(nearer, "filter"));
	return merged;
}

/* The table says how it is dated, if it says anything; else its source does. */
static void
add_loaded_at(const SourceTable *entry, Value config)
{
	bool table_says = setting_of(entry->table, "loaded_at_field").value.kind != VALUE_UNDEFINED ||
	                  !value_is_absent(setting_of(entry->table, "loaded_at_query").value);
	Entry holder = table_says ? entry->table : entry->source;
	Entry field = setting_of(holder, "loaded_at_field");
	Entry query = setting_of(holder, "loaded_at_query");

	if (!value_is_absent(field.value) && !value_is_absent(query.value))
		problems_add(entry->properties->owner->loader->problems, query.place,
		             ERRCODE_INVALID_PARAMETER_VALUE, NULL,
		             "only one of \"loaded_at_field\" and \"loaded_at_query\" can be set");
	if (table_says || !value_is_absent(field.value) || !value_is_absent(query.value))
	{
		entry_put(config, "loaded_at_field", field);
		entry_put(config, "loaded_at_query", query);
	}
}

static Value
merged_meta(Entry holder, Value into)
{
	Value inside = dict_get(dict_get(holder.value, "config"), "meta");

	dict_update(into, dict_get(holder.value, "meta"));
	dict_update(into, inside.kind == VALUE_DICT ? inside : UNDEFINED);
	return into;
}

static Value
merged_tags(Entry holder, Value others)
{
	others = properties_merge_tags(others, dict_get(holder.value, "tags"));
	return properties_merge_tags(others, dict_get(dict_get(holder.value, "config"), "tags"));
}

/* The source's and the table's settings as one config. */
static Entry
table_config(const SourceTable *entry)
{
	Entry config = {value_dict(), entry->table.place};
	const Entry holders[] = {entry->source, entry->table};
	Value freshness = UNDEFINED;
	Value meta = value_dict();
	Value tags = UNDEFINED;

	for (size_t i = 0; i < lengthof(holders); i++)
	{
		Value inside = dict_get(holders[i].value, "config");

		dict_update(config.value, inside);
		freshness = merge_freshness(freshness, dict_get(holders[i].value, "freshness"));
		freshness = merge_freshness(freshness, dict_get(inside, "freshness"));
		merged_meta(holders[i], meta);
		tags = merged_tags(holders[i], tags);
	}
	if (freshness.kind != VALUE_UNDEFINED)
		dict_set(config.value, "freshness", freshness);
	if (tags.kind != VALUE_UNDEFINED)
		dict_set(config.value, "tags", tags);
	dict_set(config.value, "meta", meta);
	add_loaded_at(entry, config.value);
	return config;
}

static Value
table_quoting(const SourceTable *entry)
{
	Value quoting = value_dict();

	for (size_t i = 0; i < lengthof(quoting_keys); i++)
	{
		Value quoted = dict_get(dict_get(entry->table.value, "quoting"), quoting_keys[i]);

		if (value_is_absent(quoted))
			quoted = dict_get(dict_get(entry->source.value, "quoting"), quoting_keys[i]);
		dict_set(quoting, quoting_keys[i], value_is_absent(quoted) ? NONE : quoted);
	}
	return quoting;
}

static const char *
text_or(Entry holder, const char *key, const char *fallback)
{
	const char *text = entry_text(holder, key);

	return text != NULL && text[0] != '\0' ? text : fallback;
}

/* An override's value counts as written, so that editing it changes the source. */
static void
set_unrendered(Draft *draft, const SourceTable *entry, const char *key, const char *property)
{
	Value value = dict_get(entry->source.value, key);

	if (value_is_absent(value))
		return;
	if (value_equals(value, dict_get(entry->properties->entry.value, key)))
		value = dict_get(entry->properties->unrendered, key);
	draft_set(draft, property, value);
}

static void
set_source_properties(Draft *draft, const SourceTable *entry)
{
	static const char *const table_keys[] = {"external", NULL};
	Entry description = entry_get(entry->source, "description");

	if (value_is_absent(description.value))
		description.value = value_string("");
	draft_set(draft, "source_name", value_string(entry->properties->name));
	entry_put(draft->node.properties, "source_description", description);
	draft_set(draft, "source_meta", merged_meta(entry->source, value_dict()));
	draft_set(draft, "loader", value_string(text_or(entry->source, "loader", "")));
	draft_set(draft, "quoting", table_quoting(entry));
	set_unrendered(draft, entry, "database", "unrendered_database");
	set_unrendered(draft, entry, "schema", "unrendered_schema");
	entry_copy_keys(draft->node.properties, entry->table, table_keys);
}

static void
read_table(const SourceTable *entry)
{
	const Properties *properties = entry->properties;
	Loader *loader = properties->owner->loader;
	const char *name = entry_text(entry->table, "name");
	Value fqn = draft_fqn(properties->owner, properties->file->path, properties->name);
	List *columns = columns_of(entry->table);
	TestTarget target = {properties, {REFERENCE_SOURCE, properties->name, name}};
	Draft *draft;
	Resource *node;

	list_push(fqn, value_string(name));
	draft = properties_create_draft(properties, RESOURCE_SOURCE, entry->table, fqn);
	node = &draft->node;
	node->unique_id = psprintf("source.%s.%s.%s", node->package_name, properties->name, name);
	node->path = node->original_file_path;
	node->database = text_or(entry->source, "database", loader->invocation->target.database);
	node->schema = text_or(entry->source, "schema", properties->name);
	node->alias = text_or(entry->table, "identifier", name);
	set_source_properties(draft, entry);
	columns_attach(draft, columns);
	draft->properties_configs =
	    configs_append(NIL, loader, RESOURCE_SOURCE, table_config(entry), UNDEFINED);

	target.tags = properties_merge_tags(dict_get(entry->source.value, "tags"),
	                                    dict_get(entry->table.value, "tags"));
	target.quote_columns = value_is_true(dict_get(dict_get(node->properties, "quoting"), "column"));
	generic_tests_read(&target, entry->table, columns);
}

/* Gives the settings that table_config() merges their shapes, and drops those that have none. */
static void
check_merged_settings(Loader *loader, Entry holder)
{
	static const char *const keys[] = {"freshness", "tags"};
	Entry config = entry_get(holder, "config");

	for (size_t i = 0; i < lengthof(keys); i++)
	{
		Entry setting = entry_get(config, keys[i]);

		if (value_is_absent(setting.value))
			continue;
		setting.value =
		    entry_conform(loader, setting, &config_find_key(RESOURCE_SOURCE, keys[i])->field);
		entry_put(config.value, keys[i], setting);
	}
}

static void
prepare_source(const Properties *properties)
{
	Entry tables = entry_get(properties->entry, "tables");

	check_merged_settings(properties->owner->loader, properties->entry);
	for (int i = 0; i < list_count(tables.value); i++)
		check_merged_settings(properties->owner->loader, entry_at(tables, i));
	note_source(properties);
}

static void
read_source(const Properties *properties)
{
	Entry tables = entry_get(properties->entry, "tables");
	Value override = dict_get(properties->owner->parser->source_overrides,
	                          source_key(properties->owner->package->name, properties->name));
	SourceTable entry = {properties, overridden(properties->entry, override)};

	if (entry_text(properties->entry, "overrides") != NULL)
		return;
	for (int i = 0; i < list_count(tables.value); i++)
	{
		Entry table = entry_at(tables, i);

		entry.table = overridden(table, table_named(override, entry_text(table, "name")));
		read_table(&entry);
	}
}

/* An override of something that is not there would otherwise do nothing, in silence. */
static void
check_override(const Properties *properties)
{
	const char *package = entry_text(properties->entry, "overrides");
	Entry tables = entry_get(properties->entry, "tables");
	Loader *loader = properties->owner->loader;
	Value original;

	if (package == NULL)
		return;
	original = dict_get(properties->owner->parser->sources, source_key(package, properties->name));
	if (original.kind == VALUE_UNDEFINED)
	{
		loader_warn(loader, "UnusedTables", properties->entry.place,
		            "package \"%s\" has no source \"%s\" to override", package, properties->name);
		return;
	}
	for (int i = 0; i < list_count(tables.value); i++)
	{
		Entry table = entry_at(tables, i);

		if (table_named(original, entry_text(table, "name")).kind == VALUE_UNDEFINED)
			loader_warn(loader, "UnusedTables", table.place,
			            "source \"%s\" has no table \"%s\" to override", properties->name,
			            entry_text(table, "name"));
	}
}

/* clang-format off */
#define INHERITED_FIELDS \
	{"name", SHAPE_TEXT | SHAPE_REQUIRED}, \
	{"description", SHAPE_TEXT}, \
	{"config", SHAPE_MAP}, \
	{"meta", SHAPE_MAP}, \
	{"tags", SHAPE_TEXTS}, \
	{"quoting", SHAPE_MAP, NULL, NULL, quoting_fields}, \
	{"freshness", SHAPE_MAP, NULL, NULL, freshness_fields}, \
	{"loaded_at_field", SHAPE_TEXT}, \
	{"loaded_at_query", SHAPE_TEXT}
/* clang-format on */

static const Field table_fields[] = {
    INHERITED_FIELDS,
    {"identifier", SHAPE_TEXT},
    {"columns", SHAPE_LIST, NULL, NULL, column_fields},
    {"data_tests", SHAPE_LIST},
    {"tests", SHAPE_LIST},
    {"external", SHAPE_MAP},
    {"docs", SHAPE_MAP},
    {NULL},
};

static const Field source_fields[] = {
    INHERITED_FIELDS,
    {"database", SHAPE_TEXT},
    {"schema", SHAPE_TEXT},
    {"loader", SHAPE_TEXT},
    {"overrides", SHAPE_TEXT},
    {"tables", SHAPE_LIST, NULL, NULL, table_fields},
    {NULL},
};

static const char *const late_keys[] = {"tests", "data_tests", "description", "loaded_at_query",
                                        NULL};

const Section source_section = {
    "sources",
    source_fields,
    {[PASS_FIRST] = prepare_source, [PASS_MAIN] = read_source, [PASS_LAST] = check_override},
    late_keys};
