/*
 * versions.c
 *		A model with "versions": one set of properties, and a file and a node for each version.
 */
#include "postgres.h"

#include "parse/properties.h"
#include "value/number.h"

const Field version_fields[] = {
    {"v", SHAPE_ANY | SHAPE_REQUIRED},
    {"defined_in", SHAPE_TEXT},
    {"description", SHAPE_TEXT},
    {"access", SHAPE_TEXT},
    {"config", SHAPE_MAP},
    {"docs", SHAPE_MAP},
    {"constraints", SHAPE_LIST, NULL, NULL, constraint_fields},
    {"data_tests", SHAPE_LIST},
    {"tests", SHAPE_LIST},
    {"columns", SHAPE_LIST},
    {"deprecation_date", SHAPE_TEXT},
    {NULL},
};

static const Field inheritance_fields[] = {
    {"include", SHAPE_TEXTS},
    {"exclude", SHAPE_TEXTS},
    {NULL},
};

static bool
is_later(Value a, Value b)
{
	Value a_number = value_try_float(value_to_string(a));
	Value b_number = value_try_float(value_to_string(b));

	if (a_number.kind == VALUE_FLOAT && b_number.kind == VALUE_FLOAT)
		return a_number.real > b_number.real;
	return strcmp(value_to_cstring(a), value_to_cstring(b)) > 0;
}

/* Undefined if the versions contradict each other. */
static Value
find_latest(const Properties *properties, Entry versions)
{
	Problems *problems = properties->owner->loader->problems;
	Entry chosen = entry_get(properties->entry, "latest_version");
	Value seen = value_dict();
	Value latest = UNDEFINED;

	for (int i = 0; i < list_count(versions.value); i++)
	{
		Entry v = entry_get(entry_at(versions, i), "v");
		const char *text = value_to_cstring(v.value);

		if (dict_get(seen, text).kind != VALUE_UNDEFINED)
		{
			problems_add(problems, v.place, ERRCODE_DUPLICATE_OBJECT, NULL,
			             "model \"%s\" lists version %s twice", properties->name, text);
			return UNDEFINED;
		}
		dict_set(seen, text, v.value);
		if (i == 0 || is_later(v.value, latest))
			latest = v.value;
	}
	if (value_is_absent(chosen.value))
		return latest;
	latest = dict_get(seen, value_to_cstring(chosen.value));
	if (latest.kind == VALUE_UNDEFINED)
		problems_add(problems, chosen.place, ERRCODE_UNDEFINED_OBJECT, NULL,
		             "model \"%s\" has no version %s", properties->name,
		             value_to_cstring(chosen.value));
	return latest;
}

static bool
is_inherited(Value inheritance, Value name)
{
	Value included = dict_get(inheritance, "include");
	Value excluded = dict_get(inheritance, "exclude");

	if (!value_is_absent(excluded) && value_contains(excluded, name))
		return false;
	return value_is_absent(included) || value_contains(included, name) ||
	       value_contains(included, value_string("all")) ||
	       value_contains(included, value_string("*"));
}

/* The model's columns that the version takes, then its own. */
static List *
columns_of_version(const Properties *properties, Entry version)
{
	Loader *loader = properties->owner->loader;
	Value inheritance = UNDEFINED;
	List *own = NIL;
	List *inherited = NIL;
	ListCell *cell;

	foreach(cell, columns_of(version))
	{
		Entry *column = lfirst(cell);
		bool is_rule = dict_get(column->value, "include").kind != VALUE_UNDEFINED ||
		               dict_get(column->value, "exclude").kind != VALUE_UNDEFINED;
		Field field = {"columns", .members = is_rule ? inheritance_fields : column_fields};

		if (!entry_check_item(loader, *column, &field))
			continue;
		if (!is_rule)
			own = lappend(own, column);
		else if (inheritance.kind == VALUE_UNDEFINED)
			inheritance = column->value;
		else
			problems_add(loader->problems, column->place, ERRCODE_DUPLICATE_OBJECT, NULL,
			             "a version can have only one item with \"include\" or \"exclude\"");
	}
	foreach(cell, columns_of(properties->entry))
		if (is_inherited(inheritance, dict_get(((Entry *) lfirst(cell))->value, "name")))
			inherited = lappend(inherited, lfirst(cell));
	return list_concat(inherited, own);
}

/* The latest version may be in a file with the model's bare name. */
static Draft *
find_file(const Properties *properties, Entry version, Value v, bool is_latest)
{
	const char *name = entry_text(version, "defined_in");
	Draft *draft;

	if (name == NULL)
		name = psprintf("%s_v%s", properties->name, value_to_cstring(v));
	draft = patches_find(properties, name, RESOURCE_MODEL);
	if (draft == NULL && is_latest)
		draft = patches_find(properties, properties->name, RESOURCE_MODEL);
	if (draft == NULL)
		patches_warn_missing(properties, name, RESOURCE_MODEL, version.place);
	return draft;
}

static void
make_version(Draft *draft, const char *name, Value v, Value latest)
{
	Resource *node = &draft->node;
	const char *label = psprintf("v%s", value_to_cstring(v));

	node->name = name;
	node->unique_id = psprintf("model.%s.%s.%s", node->package_name, name, label);
	list_remove_at(node->fqn, list_count(node->fqn) - 1);
	list_push(node->fqn, value_string(name));
	list_push(node->fqn, value_string(label));
	draft_set(draft, "version", v);
	draft_set(draft, "latest_version", latest);
	draft_index(draft);
}

/* The version, if it sets the key, or else the model. */
static Entry
holder_of(const Properties *properties, Entry version, const char *key)
{
	return value_is_absent(dict_get(version.value, key)) ? properties->entry : version;
}

static void
patch_version(const Properties *properties, Entry version, Draft *draft, Value latest)
{
	static const char *const configs_outside[] = {"docs", "access", NULL};
	Value v = dict_get(version.value, "v");
	List *columns = columns_of_version(properties, version);
	TestTarget target = {properties,
	                     {REFERENCE_REF, NULL, properties->name, v},
	                     draft,
	                     UNDEFINED,
	                     value_is_true(dict_get(properties->entry.value, "quote_columns"))};
	const char *tests_key =
	    value_is_absent(dict_get(version.value, "tests")) ? "data_tests" : "tests";

	if (!patches_apply(draft, properties))
		return;
	make_version(draft, properties->name, v, latest);
	properties_copy_description(draft->node.properties, version);
	properties_add_config(draft, properties, version, configs_outside);
	patches_set_deprecation_date(draft, version);
	columns_attach(draft, columns);
	columns_attach_constraints(
	    draft, entry_get(holder_of(properties, version, "constraints"), "constraints"));
	generic_tests_read(&target, holder_of(properties, version, tests_key), columns);
}

void
versions_read(const Properties *properties)
{
	Entry versions = entry_get(properties->entry, "versions");
	Value latest = find_latest(properties, versions);
	List *drafts = NIL;

	if (latest.kind == VALUE_UNDEFINED)
		return;

	/* Find every file first, since each then takes the model's name. */
	for (int i = 0; i < list_count(versions.value); i++)
	{
		Entry version = entry_at(versions, i);
		Value v = dict_get(version.value, "v");

		drafts = lappend(drafts, find_file(properties, version, v, value_equals(v, latest)));
	}
	for (int i = 0; i < list_count(versions.value); i++)
		if (list_nth(drafts, i) != NULL)
			patch_version(properties, entry_at(versions, i), list_nth(drafts, i), latest);
}
