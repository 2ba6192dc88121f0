/*
 * settings.c
 *		The YAML files at the top of a package: dbt_project.yml and its companions.
 */
#include "postgres.h"

#include "common/version.h"
#include "load/entry.h"
#include "load/settings.h"
#include "value/text.h"

static const Field dispatch_fields[] = {
    {"macro_namespace", SHAPE_TEXT | SHAPE_REQUIRED},
    {"search_order", SHAPE_TEXTS | SHAPE_REQUIRED},
    {NULL},
};

static const Field project_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},
    {"version", SHAPE_ANY},
    {"config-version", SHAPE_INT},
    {"profile", SHAPE_TEXT},
    {"require-dbt-version", SHAPE_TEXTS},
    {"model-paths", SHAPE_TEXTS, "[\"models\"]"},
    {"macro-paths", SHAPE_TEXTS, "[\"macros\"]"},
    {"seed-paths", SHAPE_TEXTS, "[\"seeds\"]"},
    {"test-paths", SHAPE_TEXTS, "[\"tests\"]"},
    {"analysis-paths", SHAPE_TEXTS, "[\"analyses\"]"},
    {"snapshot-paths", SHAPE_TEXTS, "[\"snapshots\"]"},
    {"function-paths", SHAPE_TEXTS, "[\"functions\"]"},
    {"docs-paths", SHAPE_TEXTS},
    {"packages-install-path", SHAPE_TEXT},
    {"quoting", SHAPE_MAP, NULL, NULL, quoting_fields},
    {"dispatch", SHAPE_LIST, NULL, NULL, dispatch_fields},
    {"on-run-start", SHAPE_TEXTS},
    {"on-run-end", SHAPE_TEXTS},
    {"restrict-access", SHAPE_BOOL},
    {"vars", SHAPE_MAP},
    {"flags", SHAPE_MAP},
    {"models", SHAPE_MAP},
    {"seeds", SHAPE_MAP},
    {"snapshots", SHAPE_MAP},
    {"analyses", SHAPE_MAP},
    {"sources", SHAPE_MAP},
    {"data_tests", SHAPE_MAP},
    {"unit_tests", SHAPE_MAP},
    {"exposures", SHAPE_MAP},
    {"functions", SHAPE_MAP},
    {"metrics", SHAPE_MAP},
    {"semantic-models", SHAPE_MAP},
    {"saved-queries", SHAPE_MAP},

    /* These concern only dbt's own files and connections. */
    {"asset-paths", SHAPE_ANY},
    {"osi-paths", SHAPE_ANY},
    {"target-path", SHAPE_ANY},
    {"log-path", SHAPE_ANY},
    {"clean-targets", SHAPE_ANY},
    {"query-comment", SHAPE_ANY},
    {"dbt-cloud", SHAPE_ANY},
    {NULL},
};

static const struct
{
	const char *old;
	const char *current;
} renamed_keys[] = {
    {"source-paths", "model-paths"},
    {"data-paths", "seed-paths"},
    {"tests", "data_tests"},
};

static const Field selector_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},
    {"description", SHAPE_TEXT},
    {"default", SHAPE_BOOL},
    {"definition", SHAPE_ANY | SHAPE_REQUIRED},
    {NULL},
};

static const Field selectors_file_fields[] = {
    {"version", SHAPE_ANY},
    {"selectors", SHAPE_LIST, NULL, NULL, selector_fields},
    {NULL},
};

static const char *const late_keys[] = {
    "vars",     "on-run-start", "on-run-end", "query-comment",   "pre-hook",
    "pre_hook", "post-hook",    "post_hook",  "loaded_at_query", NULL,
};

static void
rename_old_keys(Loader *loader, Entry settings)
{
	for (size_t i = 0; i < lengthof(renamed_keys); i++)
	{
		Entry old = entry_get(settings, renamed_keys[i].old);
		const char *current = renamed_keys[i].current;

		dict_remove(settings.value, value_string(renamed_keys[i].old));
		if (!value_is_true(old.value))
			continue;
		if (value_is_true(dict_get(settings.value, current)))
			problems_add(loader->problems, old.place, ERRCODE_DUPLICATE_OBJECT, NULL,
			             "\"%s\" is the old name of \"%s\", and only one can be set",
			             renamed_keys[i].old, current);
		else
			entry_put(settings.value, current, old);
	}
}

/* The entry is one bound, such as ">=1.3.0". */
static void
check_version_bound(void *arg)
{
	const Entry *bound = arg;
	PlaceFrame frame;

	place_push(&frame, bound->place, NULL);
	if (!version_satisfies(DBT_VERSION, bound->value.string))
		ereport(
		    ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		    errmsg("the project requires dbt %s, and xform follows dbt %s", bound->value.string,
		           DBT_VERSION),
		    errhint("The flag \"version_check: false\" in dbt_project.yml turns this check off."));
	place_pop(&frame);
}

void
settings_check_version(Loader *loader, const LoadedPackage *loaded)
{
	Entry settings = {loaded->package.settings, loaded->settings_place};
	Entry required = entry_get(settings, "require-dbt-version");

	list_each(item, required.value)
	{
		Value bounds = string_split(*item, value_string(","), -1);

		list_each(bound, bounds)
			problems_catch(loader->problems, check_version_bound,
			               &(Entry){string_strip(*bound, NONE, STRIP_BOTH), required.place});
	}
}

const char *
settings_folder_prefix(const char *folder)
{
	char *path = pstrdup(folder);

	canonicalize_path(path);
	if (path[0] == '/' || path_contains_parent_reference(path))
		return NULL;
	return path[0] == '\0' || strcmp(path, ".") == 0 ? "" : psprintf("%s/", path);
}

Value
settings_folders(const LoadedPackage *loaded, const char *key)
{
	Value folders = value_list();

	list_each(folder, dict_get(loaded->package.settings, key))
	{
		const char *prefix = settings_folder_prefix(folder->string);

		if (prefix != NULL)
			list_push(folders, value_string(prefix));
	}
	return folders;
}

/* Only the files under a project's folder are stored, so any others would silently be missed. */
static void
check_folders(Loader *loader, Entry settings)
{
	for (const Field *field = project_fields; field->name != NULL; field++)
	{
		Entry folders = entry_get(settings, field->name);

		if (field->shapes != SHAPE_TEXTS || strstr(field->name, "-paths") == NULL)
			continue;
		list_each(folder, folders.value)
			if (settings_folder_prefix(folder->string) == NULL)
				problems_add(loader->problems, folders.place, ERRCODE_FEATURE_NOT_SUPPORTED,
				             "Move the folder into the project, or make it a package.",
				             "folder \"%s\" of \"%s\" is outside the project", folder->string,
				             field->name);
	}
}

static bool
check_name(Loader *loader, Entry name)
{
	const char *cursor = name.value.string;
	bool valid = *cursor != '\0' && !isdigit((unsigned char) *cursor);

	while (valid && *cursor != '\0')
	{
		uint32 character = character_read(&cursor);

		valid = character == '_' || character_is_alphanumeric(character);
	}
	if (!valid)
		problems_add(loader->problems, name.place, ERRCODE_INVALID_NAME,
		             "Use letters, digits and underscores, and do not start with a digit.",
		             "\"%s\" cannot be the name of a project", name.value.string);
	return valid;
}

bool
settings_read(Loader *loader, LoadedPackage *loaded, Entry document)
{
	ContextSpec spec = {PHASE_PROJECT, loader->invocation, NULL, &loaded->package};
	bool is_written = document.place.path != NULL;

	loaded->package.name = loader->invocation->project;
	loaded->settings_place = document.place;
	if (document.value.kind == VALUE_UNDEFINED)
		return false;
	if (document.value.kind == VALUE_NONE)
		document.value = value_dict();
	if (!is_written)
		dict_set(document.value, "name", value_string(loaded->package.name));

	rename_old_keys(loader, document);
	loaded->unrendered_settings = value_copy(document.value);
	if (!loader_render_tree(loader, &spec, document, late_keys) ||
	    !entry_check(loader, document, project_fields) ||
	    (is_written && !check_name(loader, entry_get(document, "name"))))
		return false;
	check_folders(loader, document);
	loaded->package.name = entry_text(document, "name");
	loaded->package.settings = document.value;
	return true;
}

Value
settings_vars(const Package *package, Value root_vars)
{
	Value scopes[] = {dict_get(package->settings, "vars"), root_vars};
	Value vars = value_dict();

	for (size_t i = 0; i < lengthof(scopes); i++)
	{
		Value scoped = dict_get(scopes[i], package->name);

		dict_update(vars, scopes[i]);
		if (scoped.kind == VALUE_DICT)
			dict_update(vars, scoped);
	}
	return vars;
}

Value
settings_read_selectors(Loader *loader, const Package *root, Entry document)
{
	ContextSpec spec = {PHASE_PROJECT, loader->invocation, NULL, root};
	Value selectors = value_dict();
	const char *default_name = NULL;
	Entry entries;

	if (document.value.kind != VALUE_DICT || !loader_render_tree(loader, &spec, document, NULL))
		return selectors;
	entry_check(loader, document, selectors_file_fields);
	entries = entry_get(document, "selectors");
	for (int i = 0; i < list_count(entries.value); i++)
	{
		Entry selector = entry_at(entries, i);
		const char *name = entry_text(selector, "name");
		bool is_default = value_is_true(dict_get(selector.value, "default"));

		if (dict_get(selectors, name).kind != VALUE_UNDEFINED)
			problems_add(loader->problems, selector.place, ERRCODE_DUPLICATE_OBJECT, NULL,
			             "selector \"%s\" is defined twice", name);
		else if (is_default && default_name != NULL)
			problems_add(loader->problems, selector.place, ERRCODE_DUPLICATE_OBJECT, NULL,
			             "selectors \"%s\" and \"%s\" are both the default", default_name, name);
		else if (is_default)
			default_name = name;
		entry_put(selectors, name, selector);
	}
	return selectors;
}
