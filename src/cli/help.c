/*
 * help.c
 *		--help, from the tables of commands and flags.
 */
#include "common/runtime.h"

#include "cli/arguments.h"
#include "common/option_table.h"

#define FIRST_COLUMN 36

/* The server's options.  One that is not here is taken, but is of no use on a command line. */
static const struct
{
	const char *name;
	const char *value;
	const char *help;
	bool is_general; /* worth showing for a command that runs nothing */
} option_help[] = {
    {"args", "YAML", "The macro's arguments"},
    {"selection", "NODE...", "The nodes to take"},
    {"exclude", "NODE...", "The nodes to leave out"},
    {"selector", "NAME", "A selector of selectors.yml"},
    {"indirect_selection", "MODE", "eager, cautious, buildable or empty"},
    {"resource_type", "TYPE...", "Only nodes of these types"},
    {"exclude_resource_type", "TYPE...", "No nodes of these types"},
    {"state", "STATE", "A folder of artifacts, or a project, to compare with"},
    {"defer", NULL, "Take unselected parents from the state"},
    {"defer_state", "STATE", "Another state to take them from"},
    {"favor_state", NULL, "Take them even if they exist in this target"},
    {"inline", "SQL", "A template, instead of a node"},
    {"row_limit", "N", "The rows to show; -1 for all"},
    {"event_time_start", "TIME", "Where microbatch models start"},
    {"event_time_end", "TIME", "Where they end"},
    {"sample", "PERIOD", "Read only that period of each input"},
    {"empty", NULL, "Read no rows of the inputs"},
    {"full_refresh", NULL, "Rebuild incremental models and seeds"},
    {"store_failures", NULL, "Keep the rows that fail tests"},
    {"check_freshness", NULL, "Skip what depends on a stale source"},
    {"force", NULL, "Rebuild even what could be reused"},
    {"atomic", NULL, "Publish all the models together"},
    {"adopt", NULL, "Take over relations that xform did not build"},
    {"threads", "N", "The most nodes to run at once"},
    {"fail_fast", NULL, "Stop at the first failure"},
    {"strict", NULL, "Refuse every unknown config and YAML key"},
    {"warn_error", NULL, "Make warnings errors"},
    {"warn_error_options", "YAML", "Which warnings are errors, or silenced"},
    {"detach", NULL, "Start the run, and return"},
    {"env", "YAML", "More variables for env_var()"},
    {"project", "NAME", "A project stored in the database", true},
    {"target", "NAME", "The profile's target", true},
    {"vars", "YAML", "Values for var()", true},
    {"quiet", NULL, "Print only results and errors", true},
};

static void
print_row(const char *term, const char *value, const char *help)
{
	printf("  %-*s %s\n", FIRST_COLUMN, psprintf("%s %s", term, value != NULL ? value : ""), help);
}

static void
print_options(const ClientCommand *command)
{
	const char *like = command_like(command);
	Command server_command = options_from_command_line(like)->command;
	bool runs_nothing = command->like != NULL && server_command == COMMAND_PARSE;

	for (Size i = 0; i < lengthof(option_help); i++)
		for (const Option *option = option_table; option->name != NULL; option++)
		{
			const char *letter =
			    option->flags[1] && option->flags[1][1] != '-' ? option->flags[1] : NULL;

			if (strcmp(option->name, option_help[i].name) == 0 &&
			    (option->commands & (1 << server_command)) &&
			    (option_help[i].is_general || !runs_nothing))
				print_row(letter ? psprintf("%s, %s", letter, option->flags[0]) : option->flags[0],
				          option_help[i].value, option_help[i].help);
		}
}

void
help_print(const ClientCommand *command)
{
	if (command == NULL)
	{
		printf(
		    "xform runs dbt projects inside PostgreSQL.\n\nUsage: xform COMMAND [OPTION]...\n\nCommands:\n");
		for (command = client_commands; command->words != NULL; command++)
			if (command->summary != NULL)
				printf("  %-18s %s\n", command->words, command->summary);
		printf("\n\"xform COMMAND --help\" lists a command's options.\n");
		return;
	}

	/* A command with no summary is another name for the one before. */
	while (command->summary == NULL)
		command--;
	printf("%s.\n\nUsage: xform %s%s [OPTION]...\n\nOptions:\n", command->summary, command->words,
	       command->operand ? psprintf(" %s", command->operand) : "");
	for (const ClientFlag *flag = client_flags; flag->flag != NULL; flag++)
		if (flag->help != NULL && flag->commands != NULL && flag_suits(flag, command))
			print_row(flag->flag, flag->value, flag->help);
	print_options(command);
	for (const ClientFlag *flag = client_flags; flag->commands == NULL; flag++)
		print_row(flag->flag, flag->value, flag->help);
}
