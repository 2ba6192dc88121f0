/*
 * properties.c
 *		Property files: rendering and checking their sections, and handing each item to its reader.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parse/properties.h"

typedef struct SectionItem
{
	const Section *section;
	Properties properties;
} SectionItem;

static const Section *const sections[] = {
    &model_section,     &seed_section,          &snapshot_section, &source_section,
    &macro_section,     &singular_test_section, &analysis_section, &exposure_section,
    &function_section,  &metric_section,        &group_section,    &semantic_model_section,
    &unit_test_section, &saved_query_section,
};

/* These are rendered later, in a richer context. */
static const char *const usual_late_keys[] = {
    "tests",    "data_tests", "description", "loaded_at_query", "pre_hook",
    "pre-hook", "post_hook",  "post-hook",   "filter",          NULL,
};

static void
check_top_level(Loader *loader, Entry document)
{
	Field fields[lengthof(sections) + 3] = {{"version", SHAPE_ANY}, {"anchors", SHAPE_ANY}};

	for (size_t i = 0; i < lengthof(sections); i++)
		fields[i + 2] = (Field){sections[i]->name, SHAPE_LIST};
	entry_check(loader, document, fields);
}

/* States are compared by these, so that a difference of target alone is no change. */
static Value
copy_unrendered(Entry entry)
{
	static const char *const keys[] = {"config", "database", "schema", NULL};
	Value written = value_dict();

	entry_copy_keys(written, entry, keys);
	return dict_count(written) > 0 ? value_copy(written) : UNDEFINED;
}

static List *
load_section(PackageParser *owner, const SourceFile *file, const Section *section, Entry list,
             List *items)
{
	ContextSpec spec = parser_context_spec(owner, PHASE_PROPERTIES);
	Field shape = {section->name, SHAPE_LIST, .members = section->fields};

	for (int i = 0; i < list_count(list.value); i++)
	{
		Entry entry = entry_at(list, i);
		Value unrendered = copy_unrendered(entry);
		SectionItem *item;

		CHECK_FOR_INTERRUPTS();
		loader_render_tree(owner->loader, &spec, entry,
		                   section->late_keys != NULL ? section->late_keys : usual_late_keys);
		if (entry_check_item(owner->loader, entry, &shape))
		{
			item = palloc(sizeof(SectionItem));
			*item = (SectionItem){
			    section,
			    {owner, file, section->name, entry, entry_text(entry, "name"), unrendered}};
			items = lappend(items, item);
		}
	}
	return items;
}

/* Appends the items of all the package's property files to a list for properties_read(). */
List *
properties_load(PackageParser *owner, List *items)
{
	ListCell *cell;

	foreach(cell, owner->loaded->files[FILE_PROPERTIES])
	{
		const SourceFile *file = lfirst(cell);
		Entry document = loader_read_yaml(owner->loader, file->project_path, file->text);

		if (document.value.kind != VALUE_DICT)
			continue;
		check_top_level(owner->loader, document);
		for (size_t i = 0; i < lengthof(sections); i++)
			items = load_section(owner, file, sections[i], entry_get(document, sections[i]->name),
			                     items);
	}
	return items;
}

void
properties_read(const List *items, Pass pass)
{
	ListCell *cell;

	foreach(cell, items)
	{
		const SectionItem *item = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (item->section->read[pass] != NULL)
			item->section->read[pass](&item->properties);
	}
}

/* For tests, dbt takes one folder off the file's path, however deep the resource folder is. */
Value
properties_test_fqn(const Properties *properties, const char *name)
{
	const char *path = properties->file->package_path;
	const char *slash = strchr(path, '/');

	return draft_fqn(properties->owner, slash != NULL ? slash + 1 : path, name);
}

Value
properties_patch_path(const Properties *properties)
{
	return value_string(
	    psprintf("%s://%s", properties->owner->package->name, properties->file->package_path));
}

/* A node that is defined by this entry alone.  An undefined fqn is the usual one. */
Draft *
properties_create_draft(const Properties *properties, ResourceType type, Entry entry, Value fqn)
{
	const char *name = entry_text(entry, "name");
	Draft *draft;

	if (fqn.kind == VALUE_UNDEFINED)
		fqn = draft_fqn(properties->owner, properties->file->path, name);
	draft = draft_create(properties->owner, type, name, properties->file, fqn);
	draft->node.place = entry.place;
	draft->properties_place = entry.place;
	properties_copy_description(draft->node.properties, entry);
	return draft;
}

/*
 * Adds the entry's "config", on top of those of its own keys that are named in the NULL-terminated
 * array: older projects write some configs there.
 */
void
properties_add_config(Draft *draft, const Properties *properties, Entry entry,
                      const char *const *also_outside)
{
	Loader *loader = properties->owner->loader;
	bool is_item = entry.value.dict == properties->entry.value.dict;
	Entry outside = {UNDEFINED, entry.place};

	for (; also_outside != NULL && *also_outside != NULL; also_outside++)
	{
		Entry setting = entry_get(entry, *also_outside);

		if (value_is_absent(setting.value))
			continue;
		if (outside.value.kind == VALUE_UNDEFINED)
			outside.value = value_dict();
		entry_put(outside.value, *also_outside, setting);
	}
	draft->properties_configs =
	    configs_append(draft->properties_configs, loader, draft->node.type, outside, UNDEFINED);
	draft->properties_configs = configs_append(
	    draft->properties_configs, loader, draft->node.type, entry_get(entry, "config"),
	    is_item ? dict_get(properties->unrendered, "config") : UNDEFINED);
}

/* The tags of both lists, sorted and without repeats; undefined if there are none. */
Value
properties_merge_tags(Value first, Value second)
{
	Value tags;

	if (list_count(first) + list_count(second) == 0)
		return UNDEFINED;
	tags = value_dict();
	list_each(tag, first)
		dict_put(tags, *tag, NONE);
	list_each(tag, second)
		dict_put(tags, *tag, NONE);
	tags = dict_keys(tags);
	list_sort_by(tags, UNDEFINED, false);
	return tags;
}

/* It keeps its line, as it is yet to be rendered. */
void
properties_copy_description(Value into, Entry from)
{
	Entry description = entry_get(from, "description");

	if (description.value.kind == VALUE_STRING)
		entry_put(into, "description", description);
}
