/*
 * arguments.h
 *		The client's commands, and its command line.
 */
#ifndef XFORM_CLI_ARGUMENTS_H
#define XFORM_CLI_ARGUMENTS_H

#include "cli/console.h"
#include "common/options.h"

typedef struct CommandLine CommandLine;

typedef struct ClientCommand
{
	const char *words;
	ExitCode (*perform)(const CommandLine *line);
	const char *like;    /* the server's command whose options it takes, if not its own */
	const char *operand; /* what a bare word is, for the help; NULL if it takes none */
	const char *summary;
} ClientCommand;

/* The flags that only the client has.  Text is NULL if it was not given. */
struct CommandLine
{
	const ClientCommand *command;
	const char *operand;
	Options *options; /* the rest, which the server knows too */

	const char *project_dir;
	const char *profiles_dir;
	const char *profile;
	const char *dbname;
	const char *schema;
	const char *target_path;
	const char *output;
	const char *output_keys; /* separated by spaces */
	bool use_colors;
	bool write_json;
	bool print;
	bool version_check;

	const char *add_package;
	const char *source;
	bool lock;
	bool upgrade;

	const char *format;
	const char *run_id;
	const char *webhook;
	const char *state_file;
	bool once;
	bool clean_project_files_only;
	bool config_dir;
	bool compile;
	bool is_static;
	bool empty_catalog;
	bool skip_profile_setup;
	bool unused; /* for dbt's flags that ask for what xform does anyway */
};

typedef struct ClientFlag
{
	const char *flag;
	size_t offset;
	const char *value;    /* its name in the help: NULL for a switch, ending in "..." for a list */
	const char *commands; /* their first words, each between spaces; NULL for all */
	const char *help;     /* NULL to leave it out */
} ClientFlag;

extern const ClientCommand client_commands[];
extern const ClientFlag client_flags[];

/* Ends the program after --help and --version. */
extern CommandLine arguments_read(int argc, char **argv);

extern bool flag_suits(const ClientFlag *flag, const ClientCommand *command);

/* The server's name for the command whose options this one takes. */
extern const char *command_like(const ClientCommand *command);

/* The command may be NULL. */
extern void help_print(const ClientCommand *command);

#endif
