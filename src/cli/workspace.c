/*
 * workspace.c
 *		Working copies.
 *
 * A command on files from disk runs in a project of its own for that role, dbt project and target,
 * so that it can never change a deployed one.
 */
#include "common/runtime.h"

#include "cli/disk.h"
#include "cli/environment.h"
#include "cli/server.h"
#include "cli/settings.h"
#include "cli/workspace.h"
#include "common/bytes.h"
#include "common/project_file.h"
#include "value/json.h"
#include "value/yaml.h"

#define TURN_WAIT_MICROSECONDS 20000
#define TRIES_BEFORE_TELLING 100

static const char *const state_files[] = {"manifest.json", "run_results.json", "sources.json"};

static const char *const user_sql =
    "SELECT concat_ws(' as ', session_user, nullif(current_user, session_user)) AS name";

static const char *const squatter_sql =
    "SELECT owner"
    "  FROM xform.projects"
    " WHERE name = $1 AND owner <> quote_ident(current_user)::regrole";

static const char *const latest_run_sql =
    "SELECT coalesce(max(run_id), 0) AS run_id"
    "  FROM xform.runs"
    " WHERE project = $1 AND code_hash IS NOT NULL";

static const char *const lock_sql =
    "SELECT WHERE pg_try_advisory_lock(hashtextextended($1, $2::bigint))";

static const char *const unlock_sql = "SELECT pg_advisory_unlock_all()";

static const char *const delete_files_sql =
    "DELETE FROM xform.files"
    " WHERE path IN (SELECT json_array_elements_text($1::json))";

static const char *const update_target_sql =
    "UPDATE xform.targets"
    "   SET schema = $3, threads = $4::integer, search_path = $5"
    " WHERE project = $1 AND name = $2"
    "   AND (schema, threads, search_path) IS DISTINCT FROM ($3, $4::integer, $5)";

static const char *const insert_target_sql =
    "INSERT INTO xform.targets (project, name, schema, threads, search_path)"
    " SELECT $1, $2, $3, $4::integer, $5"
    "  WHERE NOT EXISTS (SELECT FROM xform.targets WHERE project = $1 AND name = $2)";

static void
append_field(StringInfo rows, Value text, char terminator)
{
	static const char specials[] = "\\\n\r\t";
	static const char letters[] = "\\nrt";

	for (const char *next = text.string;; next++)
	{
		Size plain = strcspn(next, specials);

		appendBinaryStringInfo(rows, next, (int) plain);
		next += plain;
		if (*next == '\0')
			break;
		appendStringInfoChar(rows, '\\');
		appendStringInfoChar(rows, letters[strchr(specials, *next) - specials]);
	}
	appendStringInfoChar(rows, terminator);
}

void
files_append_row(StringInfo rows, const DictEntry *file)
{
	append_field(rows, file->key, '\t');
	append_field(rows, file->value, '\n');
}

int
files_send(const char *project, Value files)
{
	Value hashes = value_dict();
	Value gone = value_list();
	StringInfoData rows;
	Value stored;
	int changed = 0;

	server_query("SELECT set_config('xform.project', $1, false)", project);
	stored = server_query("SELECT path, encode(hash, 'hex') AS hash FROM xform.file_hashes");
	list_each(row, stored)
	{
		dict_put(hashes, dict_get(*row, "path"), dict_get(*row, "hash"));
		if (!value_contains(files, dict_get(*row, "path")))
			list_push(gone, dict_get(*row, "path"));
	}

	initStringInfo(&rows);
	dict_each(file, files)
		if (!value_equals(
		        value_get_item(hashes, file->key),
		        value_string(bytes_hash(PG_SHA256, file->value.string, file->value.length))))
		{
			files_append_row(&rows, file);
			changed++;
		}
	if (list_count(gone) > 0)
		server_query(delete_files_sql, value_to_json(gone, (JsonStyle){0}));
	if (changed > 0)
		server_copy(COPY_FILES_SQL, &rows);
	return changed + list_count(gone);
}

void
files_send_target(const char *project, const Profile *profile)
{
	server_query(update_target_sql, project, profile->target, profile->schema, profile->threads,
	             profile->search_path);
	server_query(insert_target_sql, project, profile->target, profile->schema, profile->threads,
	             profile->search_path);
}

/*
 * Another client may share this working copy, and must not change it between our sending the files
 * and our run reading them; nor should it have to wait until that run ends.  So the lock's key
 * includes the latest run, and the start of ours moves the others on to a new key.
 */
static void
wait_for_turn(const char *project)
{
	for (int tries = 0;; tries++, pg_usleep(TURN_WAIT_MICROSECONDS))
	{
		Value latest = server_row(latest_run_sql, project);

		if (tries == TRIES_BEFORE_TELLING)
			console_say("Waiting for another command that uses the working copy \"%s\".", project);

		if (list_count(server_query(lock_sql, project, dict_get_string(latest, "run_id"))) == 0)
			continue;
		if (value_equals(latest, server_row(latest_run_sql, project)))
			return;
		server_query(unlock_sql);
	}
}

/* Anybody could have made a project of that name, and it would then run as them. */
static const char *
private_project(const char *name)
{
	const char *owner = dict_get_string(server_row(squatter_sql, name), "owner");

	if (owner != NULL)
		runtime_raise_with_hint(FAULT_VALUE, "Remove it with xform_drop_project().",
		                        "working copy \"%s\" belongs to role %s", name, owner);
	return name;
}

/* A folder of artifacts is sent as a project.  Any other state is the server's to find. */
static const char *
send_state(const Workspace *workspace, const char *state, const char *project)
{
	const char *folder = state != NULL ? disk_path(workspace->folder.root, state) : NULL;
	Value files = value_dict();

	if (state != NULL && !disk_is_folder(folder))
		folder = state;
	for (Size i = 0; state != NULL && i < lengthof(state_files); i++)
		if (disk_is_file(disk_path(folder, state_files[i])))
			dict_set(files, state_files[i], disk_read(disk_path(folder, state_files[i])));
	if (dict_count(files) == 0)
		return state;
	files_send(private_project(project), files);
	return project;
}

Value
workspace_environment(Value files, const Options *options)
{
	Value env = environment_asked_for(files, options->vars);
	Value given = options->env != NULL ? value_from_yaml(options->env, "--env") : NONE;

	if (!value_is_absent(given) && given.kind != VALUE_DICT)
		value_raise_expected(given, "names and values for option \"--env\"");
	dict_each(variable, given)
		if (strncmp(value_to_cstring(variable->key), SECRET_PREFIX, strlen(SECRET_PREFIX)) != 0)
			dict_put(env, variable->key, variable->value);
	return env;
}

static void
send_all(Workspace *workspace, const Profile *profile, Value files)
{
	Options *options = &workspace->options;
	const char *user = dict_get_string(server_row(user_sql), "name");
	const char *name = folder_setting(&workspace->folder, "name", "");
	const char *copy = psprintf("%c%s:%s:%s", WORKING_COPY_MARK, user, name, profile->target);

	if (options->project == NULL)
		wait_for_turn(copy);

	/* What is lost in a crash is simply sent again. */
	server_query("BEGIN");
	server_query("SET LOCAL synchronous_commit = off");
	options->state = send_state(workspace, options->state, psprintf("%s:state", copy));
	options->defer_state = send_state(workspace, options->defer_state, psprintf("%s:defer", copy));
	if (options->project == NULL)
	{
		options->project = private_project(copy);
		options->target = profile->target;
		files_send_target(copy, profile);
		files_send(copy, files);
	}
	server_query("COMMIT");
}

void
workspace_show_notice(const PGresult *notice)
{
	const char *severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
	const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);

	if (severity != NULL && strcmp(severity, "WARNING") == 0)
		console_warn(message, PQresultErrorField(notice, PG_DIAG_MESSAGE_DETAIL),
		             PQresultErrorField(notice, PG_DIAG_MESSAGE_HINT));
	else if (severity == NULL || strcmp(severity, "INFO") != 0)
		console_say("%s", console_paint_status(message));
	else if (!console.hides_prints)
		console_print(message);
}

Workspace
workspace_open(const CommandLine *line)
{
	bool is_copy = line->options->project == NULL;
	Workspace workspace = {line, folder_find(line, is_copy), *line->options};
	Profile profile = profile_read(line, &workspace.folder);
	Value files = is_copy ? folder_files(&workspace.folder) : UNDEFINED;

	if (!is_copy && line->schema != NULL)
		runtime_raise_with_hint(FAULT_VALUE,
		                        "A stored project builds where its row of xform.targets says.",
		                        "options \"--schema\" and \"--project\" cannot be used together");
	server_connect(&profile);
	send_all(&workspace, &profile, files);
	server_on_notice(workspace_show_notice);

	/* What templates print is wanted even then, so the client does the silencing. */
	workspace.options.quiet = false;
	workspace.options.write_json =
	    line->write_json && command_is_run(line->options->command) && !line->options->detach;
	workspace.options.on_failure = options_create(line->options->command)->on_failure;
	workspace.command_line = options_to_command_line(&workspace.options);
	workspace.env = value_to_json(workspace_environment(files, line->options), (JsonStyle){0});
	return workspace;
}

const char *
workspace_artifact_path(const Workspace *workspace, const char *name)
{
	return disk_path(
	    disk_path(workspace->folder.root, folder_target_path(&workspace->folder, workspace->line)),
	    project_file_normalize_path(name));
}

void
workspace_write(const Workspace *workspace, Value rows)
{
	const CommandLine *line = workspace->line;

	list_each(row, rows)
	{
		const char *name = dict_get_string(*row, "path");
		const char *path = workspace_artifact_path(workspace, name);

		if (line->output != NULL && strcmp(name, "sources.json") == 0)
			path = line->output;
		(strchr(name, '/') != NULL ? disk_write : disk_replace)(path, dict_get(*row, "content"));
	}
}
