/*
 * housekeeping.c
 *		init, clean and debug.
 */
#include "common/runtime.h"

#include "cli/commands.h"
#include "cli/disk.h"
#include "cli/server.h"
#include "cli/settings.h"
#include "common/version.h"
#include "value/text.h"

/* NAME stands for the project's. */
static const char *const starter_files[][2] = {
    {PROJECT_SETTINGS, "name: NAME\nprofile: NAME\n\nclean-targets: [target, dbt_packages]\n"},
    {".gitignore", "target/\ndbt_packages/\n.env\n"},
    {"models/days.sql",
     "{{ config(materialized='table') }}\n\n"
     "select day::date\n"
     "from generate_series(date '2026-01-01', date '2026-12-31', interval '1 day') as day\n"},
    {"models/weekends.sql",
     "select day from {{ ref('days') }} where extract(isodow from day) > 5\n"},
    {"models/schema.yml",
     "models:\n"
     "  - name: days\n"
     "    description: A row for each day of the year.\n"
     "    columns:\n"
     "      - name: day\n"
     "        data_tests: [unique, not_null]\n"},
    {"profiles.yml",
     "NAME:\n"
     "  target: dev\n"
     "  outputs:\n"
     "    dev:\n"
     "      # Add host, port, user and dbname, or leave them to PGHOST and its kin.\n"
     "      type: postgres\n"
     "      schema: NAME_dev\n"
     "      threads: 4\n"},
};

static const char *const server_facts_sql =
    "SELECT current_user AS role,"
    "       current_setting('server_version') AS \"PostgreSQL\","
    "       (SELECT extversion FROM pg_extension WHERE extname = 'xform') AS extension,"
    "       current_setting('max_worker_processes') AS \"worker slots\"";

ExitCode
perform_init(const CommandLine *line)
{
	const char *name = line->operand;
	const char *root;

	if (name == NULL || !package_name_is_valid(name))
		runtime_raise_with_hint(FAULT_VALUE, "An example is \"xform init shop\".",
		                        "command \"init\" needs a name of letters, digits and underscores");
	root = disk_path(line->project_dir != NULL ? line->project_dir : ".", name);
	if (list_count(disk_list(root)) > 0)
		runtime_raise(FAULT_VALUE, "folder \"%s\" is not empty", root);

	/* The profile is the last. */
	for (Size i = 0; i < lengthof(starter_files) - line->skip_profile_setup; i++)
		disk_write(disk_path(root, starter_files[i][0]),
		           string_replace(value_string(starter_files[i][1]), value_string("NAME"),
		                          value_string(name), -1));
	console_say("Created %s. Go there, and try \"xform debug\" and \"xform build\".", root);
	return EXIT_OK;
}

ExitCode
perform_clean(const CommandLine *line)
{
	Folder folder = folder_find(line, true);
	Value paths = settings_get(folder.settings, "clean-targets", folder.settings_path);

	if (paths.kind != VALUE_LIST)
		paths = value_list_of(1, (Value[]){value_is_absent(paths)
		                                       ? value_string(folder_target_path(&folder, line))
		                                       : paths});
	list_each(path, paths)
		folder_check_removable(&folder, value_to_cstring(*path), !line->clean_project_files_only);
	list_each(path, paths)
	{
		disk_remove(disk_path(realpath(folder.root, NULL), value_to_cstring(*path)));
		console_say("Removed %s.", value_to_cstring(*path));
	}
	return EXIT_OK;
}

static void
say_fact(const char *name, const char *value)
{
	if (value != NULL)
		console_say("%-14s %s", name, value);
}

ExitCode
perform_debug(const CommandLine *line)
{
	Folder folder;
	Profile profile;
	Value facts;

	console.error_code = EXIT_NODES_FAILED;
	folder = folder_find(line, false);
	if (line->config_dir)
	{
		console_print(make_absolute_path(profile_folder(line, &folder)));
		return EXIT_OK;
	}
	say_fact("client", XFORM_VERSION ", following dbt " DBT_VERSION);
	say_fact("project", disk_is_file(folder.settings_path)
	                        ? make_absolute_path(folder.settings_path)
	                        : "none here");

	profile = profile_read(line, &folder);
	say_fact("profile", profile.path
	                        ? psprintf("%s in %s", profile.name, make_absolute_path(profile.path))
	                        : "none; using libpq's settings");
	say_fact("target", profile.target);
	say_fact("schema", profile.schema);
	say_fact("threads", profile.threads);

	server_connect(&profile);
	say_fact("server", psprintf("%s:%s", PQhost(server_connection()), PQport(server_connection())));
	say_fact("database", PQdb(server_connection()));
	facts = server_row(server_facts_sql);
	dict_each(fact, facts)
		say_fact(fact->key.string, fact->value.string);

	/* Trying is the surest way to know that this role may have a working copy. */
	server_query("BEGIN");
	server_query("INSERT INTO xform.targets (project) VALUES ('~debug:' || pg_backend_pid())");
	server_query("ROLLBACK");
	console_say("%s", console_paint(COLOUR_GREEN, "All checks passed!"));
	return EXIT_OK;
}
