/*
 * deploy.c
 *		Moving a whole project: load, pack and export.
 */
#include "common/runtime.h"

#include "cli/commands.h"
#include "cli/disk.h"
#include "cli/server.h"
#include "cli/workspace.h"
#include "common/project_file.h"
#include "value/json.h"
#include "value/text.h"

/* Two deployments at once would leave a mixture of their files. */
static const char *const lock_sql = "SELECT pg_advisory_xact_lock(hashtextextended($1, -1))";

static const char *const parse_sql =
    "SELECT count(*) FROM xform_ls(command_line => $1, env => $2::jsonb)";

static const char *const commit_sql =
    "UPDATE xform.projects"
    "   SET git_commit = $2"
    " WHERE name = $1 AND git_commit IS DISTINCT FROM $2";

static const char *const unstored_sql =
    "SELECT string_agg(variable, ', ' ORDER BY variable) AS names"
    "  FROM jsonb_object_keys($2::jsonb) AS variable"
    " WHERE NOT EXISTS (SELECT FROM xform.targets WHERE project = $1 AND env ? variable)";

static const char *
project_name(const CommandLine *line)
{
	if (line->options->project != NULL)
		return line->options->project;
	return dict_get_string(server_row("SELECT xform.current_project() AS name"), "name");
}

/* The folder may be the operand.  With no dbt_project.yml it has dbt's default paths. */
static Value
read_files(const CommandLine *line, Folder *folder)
{
	CommandLine located = *line;
	Value files;

	if (line->operand != NULL)
		located.project_dir = line->operand;
	*folder = folder_find(&located, false);
	files = folder_files(folder);

	/* More likely the wrong folder than a wish to empty the project. */
	if (dict_count(files) == 0)
		runtime_raise(FAULT_UNDEFINED, "folder \"%s\" holds no files of a project",
		              make_absolute_path(folder->root));
	return files;
}

/* NULL outside a repository.  A commit with changes on top of it is marked, as git describe does.
 */
static const char *
git_commit(const Folder *folder)
{
	const char *commit;
	const char *changes;

	if (!git_run(&commit, folder->root, "rev-parse", "--verify", "HEAD"))
		return NULL;
	if (git_run(&changes, folder->root, "status", "--porcelain", "--", ".") && *changes == '\0')
		return commit;
	return psprintf("%s-dirty", commit);
}

ExitCode
perform_load(const CommandLine *line)
{
	Folder folder;
	Value files = read_files(line, &folder);
	Profile profile = profile_read(line, &folder);
	const char *env = value_to_json(workspace_environment(files, line->options), (JsonStyle){0});
	const char *commit = git_commit(&folder);
	Options options = *line->options;
	const char *unstored;
	int changed;

	server_connect(&profile);
	server_on_notice(workspace_show_notice);
	options.command = COMMAND_LS;
	options.project = project_name(line);
	if (options.project[0] == WORKING_COPY_MARK)
		runtime_raise(FAULT_VALUE, "names that start with \"%c\" are for working copies",
		              WORKING_COPY_MARK);

	server_query("BEGIN");
	server_query(lock_sql, options.project);
	changed = files_send(options.project, files);

	/* A profile's default target is a developer's, so a target is stored only when it is named. */
	if (options.target != NULL || line->schema != NULL)
	{
		options.target = profile.target;
		if (profile.schema != NULL)
			files_send_target(options.project, &profile);
	}
	server_query(parse_sql, options_to_command_line(&options), env);
	server_query(commit_sql, options.project, commit);
	unstored = dict_get_string(server_row(unstored_sql, options.project, env), "names");
	server_query("COMMIT");

	console_say("Loaded %d files (%d changed) into project \"%s\"%s.", dict_count(files), changed,
	            options.project, commit ? psprintf(" at commit %s", commit) : "");
	if (unstored != NULL)
		console_warn(psprintf("the project reads variables that no target stores: %s", unstored),
		             NULL, "Runs in the server take them from xform.targets.env.");
	return EXIT_OK;
}

static const char *
csv_field(Value text)
{
	return string_replace(text, value_string("\""), value_string("\"\""), -1).string;
}

ExitCode
perform_pack(const CommandLine *line)
{
	const char *project = line->options->project;
	bool as_csv = line->format != NULL && strcmp(line->format, "csv") == 0;
	Folder folder;
	Value files = read_files(line, &folder);
	StringInfoData rows;

	if (!as_csv && line->format != NULL && strcmp(line->format, "sql") != 0)
		runtime_raise(FAULT_VALUE, "option \"--format\" takes \"sql\" or \"csv\"");
	if (as_csv)
	{
		dict_each(file, files)
			console_print(psprintf("\"%s\",\"%s\"", csv_field(file->key), csv_field(file->value)));
		return EXIT_OK;
	}

	console_print("\\set ON_ERROR_STOP on\nSET client_encoding = 'UTF8';\nBEGIN;");
	if (project != NULL)
		console_print(
		    psprintf("SET LOCAL xform.project = E'%s';", escape_single_quotes_ascii(project)));
	initStringInfo(&rows);
	dict_each(file, files)
		files_append_row(&rows, file);
	console_print(
	    psprintf("DELETE FROM xform.files;\n" COPY_FILES_SQL ";\n%s\\.\nCOMMIT;", rows.data));
	return EXIT_OK;
}

ExitCode
perform_export(const CommandLine *line)
{
	Folder folder = folder_find(line, false);
	Profile profile = profile_read(line, &folder);
	const char *source;
	Value files;

	if (line->operand == NULL)
		runtime_raise(FAULT_SYNTAX, "command \"export\" needs the name of a folder");
	if (list_count(disk_list(line->operand)) > 0)
		runtime_raise(FAULT_VALUE, "folder \"%s\" is not empty", line->operand);
	server_connect(&profile);
	server_query("SELECT set_config('xform.project', $1, false)", project_name(line));
	files = line->run_id != NULL
	            ? server_query("SELECT path, content FROM xform_code($1::bigint)", line->run_id)
	            : server_query("SELECT path, content FROM xform.files");
	source = line->run_id != NULL ? psprintf("run %s", line->run_id)
	                              : psprintf("project \"%s\"", project_name(line));
	if (list_count(files) == 0)
		runtime_raise(FAULT_UNDEFINED, "%s has no files that this role may see", source);

	list_each(file, files)
		disk_write(
		    disk_path(line->operand, project_file_normalize_path(dict_get_string(*file, "path"))),
		    dict_get(*file, "content"));
	console_say("Wrote the %d files of %s to %s.", list_count(files), source, line->operand);
	return EXIT_OK;
}
