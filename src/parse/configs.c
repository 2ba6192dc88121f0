/*
 * configs.c
 *		Reading configs wherever they are written, and the trees of them in dbt_project.yml.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parse/parser.h"
#include "value/json.h"
#include "value/text.h"

/* One level of a section such as "models".  Each is read once, when a node first needs it. */
typedef struct ConfigFolder
{
	Entry settings;
	Value unrendered;
	Config own;
	Config inherited[RESOURCE_TYPE_COUNT]; /* with the defaults and the levels above */
	struct ConfigFolder **children;        /* by position in settings; NULL until needed */
} ConfigFolder;

/* Analyses and operations take their configs from "models". */
static const char *const section_names[RESOURCE_TYPE_COUNT] = {
    [RESOURCE_MODEL] = "models",
    [RESOURCE_SEED] = "seeds",
    [RESOURCE_SNAPSHOT] = "snapshots",
    [RESOURCE_TEST] = "data_tests",
    [RESOURCE_UNIT_TEST] = "unit_tests",
    [RESOURCE_SOURCE] = "sources",
    [RESOURCE_EXPOSURE] = "exposures",
    [RESOURCE_ANALYSIS] = "analyses",
    [RESOURCE_FUNCTION] = "functions",
    [RESOURCE_METRIC] = "metrics",
    [RESOURCE_SEMANTIC_MODEL] = "semantic-models",
    [RESOURCE_SAVED_QUERY] = "saved-queries",
};

static const Field hook_fields[] = {
    {"sql", SHAPE_TEXT | SHAPE_REQUIRED},
    {"transaction", SHAPE_BOOL, "true"},
    {"index", SHAPE_INT, "null"},
    {NULL},
};

static const struct
{
	const char *alias;
	const char *name;
} key_aliases[] = {
    {"pre_hook", "pre-hook"},
    {"post_hook", "post-hook"},
    {"dbname", "database"},
};

static const char *
canonical_key(const char *name)
{
	for (size_t i = 0; i < lengthof(key_aliases); i++)
		if (strcmp(name, key_aliases[i].alias) == 0)
			return key_aliases[i].name;
	return name;
}

/* A hook is SQL, a mapping, or that mapping as JSON, which is what after_commit() gives. */
static Value
read_hook(Loader *loader, Entry hook, const char *key)
{
	Value mapping = hook.value;

	if (hook.value.kind == VALUE_STRING)
	{
		mapping = value_from_json(hook.value.string);
		if (mapping.kind != VALUE_DICT)
		{
			mapping = value_dict();
			dict_set(mapping, "sql", hook.value);
		}
	}
	else if (hook.value.kind == VALUE_DICT)
		mapping = dict_copy(hook.value);
	return entry_conform(loader, (Entry){mapping, hook.place},
	                     &(Field){key, SHAPE_TEXT | SHAPE_MAP, .members = hook_fields});
}

static void
read_hooks(Loader *loader, Config *config, const char *key, Entry given)
{
	Value hooks = value_list();
	Value places = value_list();

	if (!value_is_sequence(given.value))
		given.value = value_tuple(1, &given.value);
	for (int i = 0; i < list_count(given.value); i++)
	{
		Entry written = entry_at(given, i);
		Value hook = read_hook(loader, written, key);

		if (hook.kind != VALUE_DICT)
			continue;
		list_push(hooks, hook);
		list_push(places, config_place_to_value(written.place));
	}
	dict_set(config->values, key, hooks);
	dict_set(config->places, key, places);
}

/* A key that is not ours passes, for templates to read, unless it looks like a slip. */
static void
check_custom_key(Loader *loader, ResourceType type, const char *name, Place place)
{
	const char *meant = config_near_miss(type, name);

	if (loader_is_installed(loader, place))
	{
		if (meant != NULL)
			loader_warn(loader, "CustomKeyInConfigDeprecation", place,
			            "unknown config \"%s\" is ignored; perhaps \"%s\" was meant", name, meant);
	}
	else if (meant != NULL || loader->invocation->options->strict)
		problems_add(loader->problems, place, ERRCODE_UNDEFINED_PARAMETER,
		             meant != NULL ? psprintf("Perhaps you meant \"%s\".", meant)
		                           : "Put settings of your own under \"meta\".",
		             "unknown config \"%s\"", name);
}

static void
read_setting(Loader *loader, ResourceType type, Config *config, const char *name, Entry given)
{
	const ConfigKey *key = config_find_key(type, name);
	Value value = given.value;

	if (config_is_unsupported(type, name, value))
	{
		problems_add(loader->problems, given.place, ERRCODE_FEATURE_NOT_SUPPORTED, NULL,
		             "config \"%s\"%s is not supported", name,
		             value.kind == VALUE_DICT && dict_get_string(value, "method") ? " with a method"
		                                                                          : "");
		return;
	}
	if (key == NULL)
	{
		if (value.kind != VALUE_NONE)
			check_custom_key(loader, type, name, given.place);
	}
	else if (key->merge == COMBINE_HOOKS)
	{
		read_hooks(loader, config, name, given);
		return;
	}
	else
	{
		value = entry_conform(loader, given, &key->field);
		if (value.kind == VALUE_UNDEFINED ||
		    (value.kind == VALUE_NONE && key->merge != COMBINE_REPLACE))
			return;
		if (key->merge == COMBINE_UPDATE && value.kind == VALUE_BOOL)
		{
			Value enabled = value;

			dict_set(value = value_dict(), "enabled", enabled);
		}
	}
	dict_set(config->values, name, value);
	dict_set(config->places, name, config_place_to_value(given.place));
}

static bool
is_subfolder(const DictEntry *member)
{
	return member->value.kind == VALUE_DICT && value_to_cstring(member->key)[0] != '+';
}

static Config
read_config(Loader *loader, ResourceType type, Entry given, Value unrendered, bool has_folders)
{
	Config config = {value_dict(), value_dict(), value_dict()};

	dict_each(member, given.value)
	{
		const char *written = value_to_cstring(member->key);
		const char *name = written + strspn(written, "+ ");
		Value as_written = dict_get(unrendered, written);

		if (has_folders && is_subfolder(member))
			continue;
		if (member->value.kind == VALUE_UNDEFINED)
		{
			problems_add(loader->problems, given.place, ERRCODE_UNDEFINED_OBJECT,
			             "If the value is meant as text, put it in quotes.",
			             "the value of config \"%s\" is undefined", name);
			continue;
		}
		dict_set(config.unrendered, name,
		         as_written.kind != VALUE_UNDEFINED ? as_written : member->value);
		read_setting(loader, type, &config, canonical_key(name), entry_member(given, member));
	}
	return config;
}

/*
 * Checks a mapping of settings and, unless it is empty, adds it to a list of Config.  Unrendered
 * is the same mapping before Jinja, or undefined.
 */
List *
configs_append(List *configs, Loader *loader, ResourceType type, Entry given, Value unrendered)
{
	Config *config;

	if (dict_count(given.value) == 0)
		return configs;
	config = palloc(sizeof(Config));
	*config = read_config(loader, type, given, unrendered, false);
	return lappend(configs, config);
}

static ConfigFolder *
read_folder(Loader *loader, ResourceType type, Entry settings, Value unrendered)
{
	ConfigFolder *folder = palloc0(sizeof(ConfigFolder));

	folder->settings = settings;
	folder->unrendered = unrendered;
	folder->own = read_config(loader, type, settings, unrendered, true);
	folder->children = palloc0(sizeof(ConfigFolder *) * dict_count(settings.value));
	return folder;
}

static ResourceType
section_type(const PackageParser *owner, ResourceType type)
{
	if (type == RESOURCE_OPERATION ||
	    (type == RESOURCE_ANALYSIS &&
	     !parser_flag(owner->parser, "require_corrected_analysis_fqns", false)))
		return RESOURCE_MODEL;
	return type;
}

static ConfigFolder *
top_folder(PackageParser *owner, ResourceType section)
{
	const LoadedPackage *loaded = owner->loaded;
	Entry settings = {loaded->package.settings, loaded->settings_place};

	if (owner->config_trees[section] == NULL)
		owner->config_trees[section] =
		    read_folder(owner->loader, section, entry_get(settings, section_names[section]),
		                dict_get(loaded->unrendered_settings, section_names[section]));
	return owner->config_trees[section];
}

/* The level for fqn[depth] within the folder, or NULL. */
static ConfigFolder *
subfolder(Loader *loader, ResourceType section, ConfigFolder *folder, Value fqn, int depth)
{
	Value settings = folder->settings.value;
	const DictEntry *member;
	ConfigFolder **child;

	if (depth >= list_count(fqn) || dict_count(settings) == 0)
		return NULL;
	member = dict_find(settings, list_items(fqn)[depth]);
	if (member == NULL || !is_subfolder(member))
		return NULL;
	child = &folder->children[member - dict_entries(settings)];
	if (*child == NULL)
		*child = read_folder(loader, section, entry_member(folder->settings, member),
		                     dict_get(folder->unrendered, member->key.string));
	return *child;
}

/* The defaults, and on top what the package's own dbt_project.yml says of the node. */
Config
configs_of_project(PackageParser *owner, ResourceType type, Value fqn)
{
	ResourceType section = section_type(owner, type);
	ConfigFolder *folder = top_folder(owner, section);
	Config config = {0};

	for (int depth = 0; folder != NULL; depth++)
	{
		if (folder->inherited[type].values.kind == VALUE_UNDEFINED)
			folder->inherited[type] =
			    config_merge(type, depth == 0 ? config_defaults(type) : config, folder->own);
		config = folder->inherited[type];
		folder = subfolder(owner->loader, section, folder, fqn, depth);
	}
	return config;
}

/* The root project has the last word on the nodes of its packages. */
Config
configs_with_overrides(PackageParser *owner, ResourceType type, Value fqn, Config config)
{
	PackageParser *root = linitial(owner->parser->packages);
	ResourceType section = section_type(owner, type);
	ConfigFolder *folder = owner != root ? top_folder(root, section) : NULL;

	for (int depth = 0; folder != NULL; depth++)
	{
		config = config_merge(type, config, folder->own);
		folder = subfolder(root->loader, section, folder, fqn, depth);
	}
	return config;
}

static void
warn_unused_folders(Loader *loader, ResourceType section, const ConfigFolder *folder,
                    const char *path)
{
	check_stack_depth();
	for (int i = 0; i < dict_count(folder->settings.value); i++)
	{
		const DictEntry *member = &dict_entries(folder->settings.value)[i];
		const char *name = value_to_cstring(member->key);

		if (folder->children[i] != NULL)
			warn_unused_folders(loader, section, folder->children[i],
			                    psprintf("%s.%s", path, name));
		else if (is_subfolder(member) && dict_count(member->value) > 0)
			loader_warn(loader, "UnusedResourceConfigPath",
			            entry_member(folder->settings, member).place,
			            "the configs under %s.%s apply to nothing%s", path, name,
			            config_find_key(section, canonical_key(name)) != NULL
			                ? psprintf("; to make it a config, write \"+%s\"", name)
			                : "");
	}
}

void
configs_warn_unused(PackageParser *root)
{
	for (ResourceType type = 0; type < RESOURCE_TYPE_COUNT; type++)
		if (section_names[type] != NULL)
			warn_unused_folders(root->loader, type, top_folder(root, type), section_names[type]);
}
