/*
 * profile.c
 *		Reading profiles.yml.  As in dbt, only the chosen target is rendered.
 */
#include "common/runtime.h"

#include "libpq-fe.h"

#include "cli/disk.h"
#include "cli/profile.h"
#include "cli/settings.h"
#include "common/suggest.h"

#define PROFILES_FILE "profiles.yml"
#define DEFAULT_TARGET "default"
#define DEFAULT_THREADS "1"
#define DEFAULT_CONNECT_TIMEOUT "10"

/* A target's keys, and libpq's keywords for them. */
static const char *const connection_keys[][2] = {
    {"host", "host"},
    {"port", "port"},
    {"user", "user"},
    {"password", "password"},
    {"pass", "password"},
    {"dbname", "dbname"},
    {"database", "dbname"},
    {"connect_timeout", "connect_timeout"},
    {"keepalives_idle", "keepalives_idle"},
    {"sslmode", "sslmode"},
    {"sslcert", "sslcert"},
    {"sslkey", "sslkey"},
    {"sslrootcert", "sslrootcert"},
    {"application_name", "application_name"},
};

const char *
profile_folder(const CommandLine *line, const Folder *folder)
{
	char home[MAXPGPATH];

	if (line->profiles_dir != NULL)
		return line->profiles_dir;
	if (disk_is_file(disk_find(".", PROFILES_FILE)))
		return ".";
	if (disk_is_file(disk_find(folder->root, PROFILES_FILE)) || !get_home_path(home))
		return folder->root;
	return disk_path(home, ".dbt");
}

static Value
choose(Value choices, const char *noun, const char *name, const char *path)
{
	Suggestion suggestion = {.wanted = name};

	if (dict_get(choices, name).kind == VALUE_DICT)
		return dict_get(choices, name);
	dict_each(choice, choices)
		suggestion_offer(&suggestion, value_to_cstring(choice->key));
	if (dict_count(choices) == 0)
		runtime_raise(FAULT_UNDEFINED, "%s has no %s \"%s\", nor any other", path, noun, name);
	runtime_raise_with_hint(FAULT_UNDEFINED,
	                        suggestion.closest
	                            ? suggestion_hint(&suggestion)
	                            : psprintf("It has %s.", value_to_repr(dict_keys(choices))),
	                        "%s has no %s \"%s\"", path, noun, name);
}

static void
read_target(Profile *profile, Value target)
{
	const char *type = settings_text(target, "type", profile->path);
	const char *search_path = settings_text(target, "search_path", profile->path);
	const char *threads = settings_text(target, "threads", profile->path);

	if (type == NULL || strcmp(type, "postgres") != 0)
		runtime_raise(FAULT_UNSUPPORTED, "%s: target \"%s\" must have the type \"postgres\"",
		              profile->path, profile->target);
	profile->search_path = search_path != NULL && *search_path != '\0' ? search_path : NULL;
	profile->threads = threads != NULL ? threads : DEFAULT_THREADS;
	profile->role = settings_text(target, "role", profile->path);
	if (profile->schema == NULL &&
	    (profile->schema = settings_text(target, "schema", profile->path)) == NULL)
		runtime_raise(FAULT_UNDEFINED, "%s: target \"%s\" has no \"schema\"", profile->path,
		              profile->target);
}

static void
read_connection(Profile *profile, Value target)
{
	dict_set(profile->parameters, "connect_timeout", value_string(DEFAULT_CONNECT_TIMEOUT));
	for (Size i = 0; i < lengthof(connection_keys); i++)
	{
		const char *value;

		console.conceals_causes = strcmp(connection_keys[i][1], "password") == 0;
		value = settings_text(target, connection_keys[i][0], profile->path);
		console.conceals_causes = false;
		if (value != NULL)
			dict_set(profile->parameters, connection_keys[i][1], value_string(value));
	}
}

/* libpq's complaint about a URI would quote it, password and all. */
static void
read_dbname(Profile *profile, const char *dbname)
{
	PQconninfoOption *options;

	if (strchr(dbname, '=') == NULL && strstr(dbname, "://") == NULL)
	{
		dict_set(profile->parameters, "dbname", value_string(dbname));
		return;
	}
	options = PQconninfoParse(dbname, NULL);
	if (options == NULL)
		runtime_raise(FAULT_SYNTAX, "option \"--dbname\" is not a valid connection string or URI");
	for (; options->keyword != NULL; options++)
		if (options->val != NULL)
			dict_set(profile->parameters, options->keyword, value_string(options->val));
}

static void
read_file(Profile *profile, const CommandLine *line, const char *path)
{
	Value profiles;
	Value chosen;
	Value target;

	console.conceals_causes = true;
	profiles = settings_read(path);
	console.conceals_causes = false;

	if (line->dbname != NULL && line->profile == NULL &&
	    dict_get(profiles, profile->name).kind == VALUE_UNDEFINED)
		return;
	profile->path = path;
	chosen = choose(profiles, "profile", profile->name, path);
	if (line->options->target == NULL && settings_text(chosen, "target", path) != NULL)
		profile->target = settings_text(chosen, "target", path);
	target = choose(dict_get(chosen, "outputs"), "target", profile->target, path);
	read_target(profile, target);
	if (line->dbname == NULL)
		read_connection(profile, target);
}

Profile
profile_read(const CommandLine *line, const Folder *folder)
{
	const char *path = disk_find(profile_folder(line, folder), PROFILES_FILE);
	Profile profile = {
	    .name = line->profile != NULL ? line->profile : folder_setting(folder, "profile", NULL),
	    .target = line->options->target != NULL ? line->options->target : DEFAULT_TARGET,
	    .schema = line->schema,
	    .parameters = value_dict(),
	};
	bool is_asked_for = line->profiles_dir != NULL || line->profile != NULL;

	/* A stored project has targets of its own, so libpq's defaults are enough to reach it. */
	bool has_alternative = line->options->project != NULL ||
	                       strcmp(line->command->words, "load") == 0 || line->dbname != NULL ||
	                       getenv("PGDATABASE") || getenv("PGHOST") || getenv("PGSERVICE");

	if (profile.name != NULL && disk_is_file(path))
		read_file(&profile, line, path);
	else if (profile.name != NULL && (is_asked_for || !has_alternative))
		runtime_raise_with_hint(FAULT_UNDEFINED,
		                        "Give --profiles-dir, or connect by --dbname or PGDATABASE.",
		                        "there is no %s, for the profile \"%s\"", path, profile.name);
	if (line->dbname != NULL)
		read_dbname(&profile, line->dbname);
	return profile;
}
