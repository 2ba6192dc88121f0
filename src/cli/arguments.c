/*
 * arguments.c
 *		Takes the client's own flags from the command line; the rest is read as in the server.
 */
#include "common/runtime.h"

#include "cli/arguments.h"
#include "cli/environment.h"
#include "common/option_table.h"
#include "common/string.h"
#include "common/suggest.h"
#include "common/version.h"
#include "value/text.h"

#define AT(member) offsetof(CommandLine, member)

const ClientFlag client_flags[] = {
    {"--project-dir", AT(project_dir), "FOLDER", NULL, "Where dbt_project.yml is"},
    {"--profiles-dir", AT(profiles_dir), "FOLDER", NULL, "Where profiles.yml is"},
    {"--profile", AT(profile), "NAME", NULL, "Instead of the profile in dbt_project.yml"},
    {"--dbname", AT(dbname), "DATABASE", NULL, "A name, connection string or URI to use instead"},
    {"--schema", AT(schema), "NAME", NULL, "Instead of the target's schema"},
    {"--target-path", AT(target_path), "FOLDER", NULL, "Where artifacts go"},
    {"--write-json", AT(write_json), NULL, NULL, "With --no-, write no artifacts"},
    {"--use-colors", AT(use_colors), NULL, NULL, "With --no-, use no colour on a terminal"},
    {"--print", AT(print), NULL, NULL, "With --no-, hide what templates print()"},
    {"--output", AT(output), "FORM", " ls list ", "selector, name, path or json"},
    {"--output", AT(output), "FORM", " compile show ", "text or json"},
    {"--output", AT(output), "FILE", " source ", "Instead of sources.json in the target path"},
    {"-o", AT(output), "FILE", " source "},
    {"--output-keys", AT(output_keys), "KEY...", " ls list ", "The keys of each JSON object"},
    {"--add-package", AT(add_package), "NAME@VERSION", " deps ", "First add it to packages.yml"},
    {"--source", AT(source), "KIND", " deps ", "Of the added package: hub, git or local"},
    {"--lock", AT(lock), NULL, " deps ", "Update package-lock.yml, and install nothing"},
    {"--upgrade", AT(upgrade), NULL, " deps ", "Take the newest versions that are allowed"},
    {"--version-check", AT(version_check), NULL, " deps ",
     "With --no-, ignore which dbt they need"},
    {"--format", AT(format), "FORM", " pack ", "sql for a script, or csv for the rows alone"},
    {"--run-id", AT(run_id), "ID", " export ", "The files that this run used"},
    {"--webhook", AT(webhook), "URL", " watch ", "Post to it too; or set XFORM_WEBHOOK_URL"},
    {"--state-file", AT(state_file), "FILE", " watch ", "Where to note what has been told"},
    {"--once", AT(once), NULL, " watch ", "Tell what is new, and stop"},
    {"--clean-project-files-only", AT(clean_project_files_only), NULL, " clean ",
     "With --no-, also remove what is outside the project"},
    {"--config-dir", AT(config_dir), NULL, " debug ", "Only print where profiles.yml is"},
    {"--connection", AT(unused), NULL, " debug "},
    {"--empty-catalog", AT(empty_catalog), NULL, " docs ", "Write no catalog.json"},
    {"--compile", AT(compile), NULL, " docs ", "With --no-, put no compiled SQL in the artifacts"},
    {"--static", AT(is_static), NULL, " docs ", "Write the page as static_index.html too"},
    {"--skip-profile-setup", AT(skip_profile_setup), NULL, " init ", "Write no profiles.yml"},
    {"-s", AT(skip_profile_setup), NULL, " init "},
    {"--skip-debug", AT(unused), NULL, " init "},
    {NULL},
};

/* The flags for which dbt reads a variable. */
static const char *const flags_with_variables[] = {
    "--clean-project-files-only",
    "--defer",
    "--defer-state",
    "--empty",
    "--event-time-end",
    "--event-time-start",
    "--exclude-resource-types",
    "--fail-fast",
    "--favor-state",
    "--full-refresh",
    "--indirect-selection",
    "--print",
    "--profile",
    "--profiles-dir",
    "--project-dir",
    "--quiet",
    "--resource-types",
    "--sample",
    "--state",
    "--store-failures",
    "--target",
    "--target-path",
    "--use-colors",
    "--warn-error",
    "--warn-error-options",
    "--write-json",
};

const char *
command_like(const ClientCommand *command)
{
	return command->like != NULL ? command->like : command->words;
}

bool
flag_suits(const ClientFlag *flag, const ClientCommand *command)
{
	return flag->commands == NULL ||
	       strstr(flag->commands,
	              psprintf(" %.*s ", (int) strcspn(command->words, " "), command->words));
}

/* With no command, any flag of that name. */
static const ClientFlag *
find_flag(const char *name, const ClientCommand *command)
{
	for (const ClientFlag *flag = client_flags; flag->flag != NULL; flag++)
		if (strcmp(flag->flag, name) == 0 && (command == NULL || flag_suits(flag, command)))
			return flag;
	return NULL;
}

static const Option *
find_option(const char *name)
{
	for (const Option *option = option_table; option->name != NULL; option++)
		for (int i = 0; i < MAX_OPTION_FLAGS && option->flags[i] != NULL; i++)
			if (strcmp(option->flags[i], name) == 0)
				return option;
	return NULL;
}

static bool
takes_value(const char *word)
{
	const ClientFlag *flag = find_flag(word, NULL);
	const Option *option = find_option(word);

	return option != NULL ? option->kind != OPTION_BOOL : flag != NULL && flag->value != NULL;
}

/* Flags may come first, so this looks for the first word that names a command, and removes it. */
static const ClientCommand *
take_command(Value words)
{
	Suggestion suggestion = {0};

	for (int i = 0; i < list_count(words); i += 1 + takes_value(list_items(words)[i].string))
	{
		const char *word = list_items(words)[i].string;
		const char *pair = psprintf(
		    "%s %s", word, i + 1 < list_count(words) ? list_items(words)[i + 1].string : "");

		for (const ClientCommand *command = client_commands; command->words != NULL; command++)
		{
			if (strcmp(command->words, pair) == 0)
				list_remove_at(words, i);
			else if (strcmp(command->words, word) != 0)
				continue;
			list_remove_at(words, i);
			return command;
		}
		if (suggestion.wanted == NULL && word[0] != '-')
			suggestion.wanted = word;
	}
	if (suggestion.wanted == NULL)
		return NULL;
	for (const ClientCommand *command = client_commands; command->words != NULL; command++)
		suggestion_offer(&suggestion, command->words);
	runtime_raise_with_hint(FAULT_UNDEFINED,
	                        suggestion.closest ? suggestion_hint(&suggestion)
	                                           : "\"xform --help\" lists the commands.",
	                        "unknown command \"%s\"", suggestion.wanted);
}

/* Reads the flag at the head of the words if it is the client's, and removes what it took. */
static bool
take_flag(CommandLine *line, Value words)
{
	const char *word = list_items(words)[0].string;
	const char *equals = strchr(word, '=');
	bool negated = strncmp(word, "--no-", strlen("--no-")) == 0;
	const char *name =
	    negated ? psprintf("-%s", word + strlen("--no")) : pnstrdup(word, strcspn(word, "="));
	const ClientFlag *flag = find_flag(name, line->command);
	const char **text;

	if (flag == NULL || (flag->value == NULL ? equals != NULL : negated))
		return false;
	list_remove_at(words, 0);
	if (flag->value == NULL)
	{
		*(bool *) ((char *) line + flag->offset) = !negated;
		return true;
	}
	if (equals == NULL && list_count(words) == 0)
		runtime_raise(FAULT_SYNTAX, "option \"%s\" needs a value", name);
	text = (const char **) ((char *) line + flag->offset);
	word = equals != NULL ? equals + 1 : list_remove_at(words, 0).string;
	*text = *text != NULL && pg_str_endswith(flag->value, "...") ? psprintf("%s %s", *text, word)
	                                                             : word;
	while (pg_str_endswith(flag->value, "...") && list_count(words) > 0 &&
	       list_items(words)[0].string[0] != '-')
		*text = psprintf("%s %s", *text, list_remove_at(words, 0).string);
	return true;
}

static void
append_quoted(StringInfo rest, Value word)
{
	appendStringInfo(rest, " '%s'",
	                 string_replace(word, value_string("'"), value_string("'\\''"), -1).string);
}

static void
read_words(CommandLine *line, Value words)
{
	bool takes_operand = line->command->operand != NULL && line->command->like != NULL;
	StringInfoData rest;

	initStringInfo(&rest);
	appendStringInfoString(&rest, command_like(line->command));
	while (list_count(words) > 0)
	{
		Value word;

		if (take_flag(line, words))
			continue;
		word = list_remove_at(words, 0);
		if (takes_operand && line->operand == NULL && word.string[0] != '-')
			line->operand = word.string;
		else
			append_quoted(&rest, word);
		if (takes_value(word.string) && list_count(words) > 0)
			append_quoted(&rest, list_remove_at(words, 0));
	}
	line->options = options_from_command_line(rest.data);
}

static bool
read_truth(const char *value, const char *flag)
{
	const char *word = psprintf(" %s ", string_lower(value_string(value)).string);

	if (strstr(" 1 true t yes y on ", word) == NULL && strstr(" 0 false f no n off ", word) == NULL)
		runtime_raise(FAULT_VALUE,
		              "the variable for option \"%s\" must be true or false, not \"%s\"", flag,
		              value);
	return strstr(" 1 true t yes y on ", word) != NULL;
}

/* A variable counts only if the command takes its flag, and was not given it. */
static void
read_variable(CommandLine *line, const char *name, Value words)
{
	const char *value = environment_for_flag(name);
	const ClientFlag *flag = find_flag(name, line->command);
	const Option *option = find_option(name);

	if (value == NULL || value_contains(words, value_string(name)) ||
	    value_contains(words, value_string(psprintf("--no%s", name + 1))))
		return;
	if (flag != NULL && flag->value == NULL)
		*(bool *) ((char *) line + flag->offset) = read_truth(value, name);
	else if (flag != NULL && *(const char **) ((char *) line + flag->offset) == NULL)
		*(const char **) ((char *) line + flag->offset) = value;
	else if (option != NULL && (option->commands & (1 << line->options->command)) &&
	         option_value(line->options, option) == NULL)
		option_assign(line->options, option,
		              option->kind != OPTION_BOOL ? value
		              : read_truth(value, name)   ? "true"
		                                          : "false",
		              name);
}

static bool
has_word(Value words, const char *word)
{
	return value_contains(words, value_string(word));
}

CommandLine
arguments_read(int argc, char **argv)
{
	CommandLine line = {.use_colors = true,
	                    .write_json = true,
	                    .print = true,
	                    .compile = true,
	                    .version_check = true,
	                    .clean_project_files_only = true};
	Value words = value_list();

	for (int i = 1; i < argc; i++)
		list_push(words, value_string(argv[i]));
	if (has_word(words, "--version") || has_word(words, "-V") || has_word(words, "-v"))
	{
		console_print("xform " XFORM_VERSION ", which follows dbt " DBT_VERSION);
		exit(EXIT_OK);
	}
	line.command = take_command(words);
	if (line.command == NULL || has_word(words, "--help") || has_word(words, "-h"))
	{
		help_print(line.command);
		exit(EXIT_OK);
	}

	read_words(&line, value_list_of(list_count(words), list_items(words)));
	for (Size i = 0; i < lengthof(flags_with_variables); i++)
		read_variable(&line, flags_with_variables[i], words);
	options_check(line.options);
	return line;
}
