/*
 * main.c
 *		xform: dbt's command line for the extension.
 *
 * The client holds no build logic.  It sends a project's files, calls the public SQL functions, and
 * shows what they say.
 */
#include "common/runtime.h"

#include "cli/commands.h"
#include "cli/environment.h"

static ExitCode
refuse_serving(const CommandLine *line)
{
	runtime_raise_with_hint(FAULT_UNSUPPORTED,
	                        "The page needs no server: open target/index.html in a browser.",
	                        "command \"docs serve\" is not supported");
}

const ClientCommand client_commands[] = {
    {"build", perform_run, .summary = "Build seeds, models and snapshots, and test them"},
    {"run", perform_run, .summary = "Build models"},
    {"test", perform_run, .summary = "Run data tests and unit tests"},
    {"seed", perform_run, .summary = "Load CSV files into tables"},
    {"snapshot", perform_run, .summary = "Record what changed in the sources"},
    {"source freshness", perform_run, .summary = "Check the age of the sources"},
    {"source snapshot-freshness", perform_run, "source freshness"},
    {"retry", perform_run, .summary = "Run what the last run failed or skipped"},
    {"clone", perform_run, .summary = "Copy relations from another state"},
    {"run-operation", perform_run, NULL, "MACRO", "Call a macro"},
    {"ls", perform_ls, .summary = "List nodes"},
    {"list", perform_ls},
    {"compile", perform_compile, .summary = "Write the SQL of nodes"},
    {"show", perform_show, .summary = "Show the first rows of a node"},
    {"check", perform_check, .summary = "Find the mistakes that a build would meet"},
    {"parse", perform_parse, .summary = "Check the project, and write its manifest"},
    {"docs generate", perform_docs, "compile", NULL,
     "Write the documentation page and the catalog"},
    {"docs serve", refuse_serving, "parse"},
    {"deps", perform_deps, "parse", NULL, "Install packages"},
    {"clean", perform_clean, "parse", NULL, "Remove the project's clean-targets"},
    {"init", perform_init, "parse", "NAME", "Start a project"},
    {"debug", perform_debug, "parse", NULL, "Check the profile, the connection and the server"},
    {"load", perform_load, "parse", "[FOLDER]",
     "Deploy: replace a stored project with these files"},
    {"pack", perform_pack, "parse", "[FOLDER]", "Write these files as a COPY stream for psql"},
    {"export", perform_export, "parse", "FOLDER", "Write a stored project back to files"},
    {"watch", perform_watch, "parse", NULL, "Print alerts as they happen, and post them"},
    {NULL},
};

int
main(int argc, char **argv)
{
	CommandLine line;

	environment_load_file();
	line = arguments_read(argc, argv);
	console.quiet = line.options->quiet;
	console.hides_prints = !line.print;
	console.plain = !line.use_colors || getenv("NO_COLOR") != NULL;
	return (int) line.command->perform(&line);
}
