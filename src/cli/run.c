/*
 * run.c
 *		The commands that are runs: build, test, retry and their kin.
 */
#include "common/runtime.h"

#include "cli/commands.h"
#include "cli/server.h"
#include "cli/workspace.h"

static const char *const execute_sql =
    "SELECT run_id, status, passed, warned, errored, skipped, reused,"
    "       round(extract(epoch FROM duration), 2) AS seconds"
    "  FROM xform_execute($1, env => $2::jsonb, on_failure => 'return')";

static const char *const troubles_sql =
    "SELECT resource_type, name, status, coalesce(message, status) AS message"
    "  FROM xform.results"
    " WHERE run_id = $1::bigint AND (status = 'warn' OR xform.is_failure(status))"
    " ORDER BY status <> 'warn', finished_at";

static const char *const artifacts_sql =
    "SELECT path, content"
    "  FROM xform_artifacts(run_id => $1::bigint, env => $2::jsonb)";

static int
count_of(Value summary, const char *column)
{
	return (int) strtol(dict_get_string(summary, column), NULL, 10);
}

static void
print_summary(Value summary, bool succeeded)
{
	Value troubles = server_query(troubles_sql, dict_get_string(summary, "run_id"));
	int passed = count_of(summary, "passed");
	int warned = count_of(summary, "warned");
	int errored = count_of(summary, "errored");
	int skipped = count_of(summary, "skipped");
	int reused = count_of(summary, "reused");

	console_say("%s", "");
	list_each(row, troubles)
	{
		const char *text =
		    psprintf("%s %s: %s", dict_get_string(*row, "resource_type"),
		             dict_get_string(*row, "name"), dict_get_string(*row, "message"));

		(strcmp(dict_get_string(*row, "status"), "warn") == 0 ? console_warn
		                                                      : console_error)(text, NULL, NULL);
	}
	console_say("Run %s %s in %s s.", dict_get_string(summary, "run_id"),
	            succeeded ? console_paint(COLOUR_GREEN, "succeeded")
	                      : console_paint(COLOUR_RED, "failed"),
	            dict_get_string(summary, "seconds"));
	console_say("Done. PASS=%d WARN=%d ERROR=%d SKIP=%d REUSED=%d TOTAL=%d", passed, warned,
	            errored, skipped, reused, passed + warned + errored + skipped + reused);
}

ExitCode
perform_run(const CommandLine *line)
{
	Workspace workspace = workspace_open(line);
	Value summary = server_row(execute_sql, workspace.command_line, workspace.env);
	const char *run_id = dict_get_string(summary, "run_id");
	bool succeeded = strcmp(dict_get_string(summary, "status"), "success") == 0;

	if (line->options->detach)
	{
		console_print(run_id);
		return EXIT_OK;
	}

	/* The run as a whole went wrong, not any node of it. */
	if (!succeeded && count_of(summary, "errored") == 0)
		console_fail(
		    dict_get_string(
		        server_row(
		            "SELECT coalesce(message, status) AS cause FROM xform.runs WHERE run_id = $1::bigint",
		            run_id),
		        "cause"),
		    NULL, NULL);

	print_summary(summary, succeeded);
	server_on_notice(NULL);
	if (line->write_json)
		workspace_write(&workspace, server_query(artifacts_sql, run_id, workspace.env));
	return succeeded ? EXIT_OK : EXIT_NODES_FAILED;
}
