/*
 * command_line.c
 *		Options to and from dbt's command line, quoted as a POSIX shell would read it.
 */
#include "common/runtime.h"

#include <ctype.h>

#include "common/option_table.h"
#include "common/suggest.h"

#define NEGATION "--no-"
#define PLAIN_CHARACTERS "_-+.,:/@=%"

/* What becomes of one of dbt's flags that is not among the options. */
typedef enum Treatment
{
	PASS_SWITCH,   /* concerns only dbt's own logs, caches or files; so does its --no- form */
	PASS_VALUE,    /* likewise, with a value */
	REFUSE,        /* but the --no- form is what xform does anyway */
	REFUSE_NEGATED /* the other way round */
} Treatment;

typedef struct ForeignFlag
{
	const char *flag;
	Treatment treatment;
	const char *hint;
} ForeignFlag;

static const char use_targets[] = "Targets are the rows of xform.targets; --target chooses one.";
static const char use_functions[] = "xform_ls, xform_compile and xform_show return rows.";

static const ForeignFlag foreign_flags[] = {
    {"--cache-selected-only", PASS_SWITCH},
    {"--debug", PASS_SWITCH},
    {"-d", PASS_SWITCH},
    {"--hints-enabled", PASS_SWITCH},
    {"--include-saved-query", PASS_SWITCH},
    {"--log-cache-events", PASS_SWITCH},
    {"--macro-debugging", PASS_SWITCH},
    {"--partial-parse", PASS_SWITCH},
    {"--partial-parse-file-diff", PASS_SWITCH},
    {"--populate-cache", PASS_SWITCH},
    {"--print", PASS_SWITCH},
    {"--send-anonymous-usage-stats", PASS_SWITCH},
    {"--show", PASS_SWITCH},
    {"--show-all-deprecations", PASS_SWITCH},
    {"--static-parser", PASS_SWITCH},
    {"--use-colors", PASS_SWITCH},
    {"--use-colors-file", PASS_SWITCH},
    {"--use-experimental-parser", PASS_SWITCH},
    {"--use-fast-test-edges", PASS_SWITCH},
    {"--use-v2-parser", PASS_SWITCH},

    {"--log-file-max-bytes", PASS_VALUE},
    {"--log-format", PASS_VALUE},
    {"--log-format-file", PASS_VALUE},
    {"--log-level", PASS_VALUE},
    {"--log-level-file", PASS_VALUE},
    {"--log-path", PASS_VALUE},
    {"--maximum-seed-size-mib", PASS_VALUE},
    {"--partial-parse-file-path", PASS_VALUE},
    {"--printer-width", PASS_VALUE},
    {"--record-timing-info", PASS_VALUE},
    {"-r", PASS_VALUE},
    {"--sqlparse", PASS_VALUE},
    {"--target-path", PASS_VALUE},

    {"--export-saved-queries", REFUSE},
    {"--inline-direct", REFUSE, "Use --inline."},
    {"--output", REFUSE, use_functions},
    {"--output-keys", REFUSE, use_functions},
    {"-o", REFUSE},
    {"--profile", REFUSE, use_targets},
    {"--profiles-dir", REFUSE, use_targets},
    {"--project-dir", REFUSE, "Projects are the rows of xform.projects; --project chooses one."},
    {"--single-threaded", REFUSE, "Use --threads 1."},
    {"--sql", REFUSE, "Put the statement in a macro."},
    {"--upload-to-artifacts-ingest-api", REFUSE},

    {"--inject-ephemeral-ctes", REFUSE_NEGATED},
    {"--introspect", REFUSE_NEGATED},
    {"--version-check", REFUSE_NEGATED,
     "Set the flag \"version_check: false\" in dbt_project.yml."},
    {NULL},
};

static const char *const foreign_commands[] = {"clean", "debug", "deps", "docs", "init"};

typedef struct Reader
{
	const char *rest;
	char *word; /* the next one, unquoted; NULL at the end */
	Options *options;
	bool has_command;
	const char **given; /* for each row of option_table, the flag that set it */
} Reader;

static bool
is_space(char c)
{
	return c != '\0' && strchr(" \t\r\n", c) != NULL;
}

static const char *
skip_line_continuations(const char *c)
{
	while (c[0] == '\\' && (c[1] == '\n' || (c[1] == '\r' && c[2] == '\n')))
		c += c[1] == '\n' ? 2 : 3;
	return c;
}

/* Copies what is between the quote at c and its partner, and returns what follows. */
static const char *
read_quoted(StringInfo word, const char *c)
{
	char quote = *c++;

	for (; *c != quote; c++)
	{
		if (*c == '\0')
			runtime_raise(FAULT_SYNTAX, "the command line has no closing %c", quote);
		if (quote == '"' && c[0] == '\\' && c[1] != '\0' && strchr("\"\\$`", c[1]) != NULL)
			c++;
		appendStringInfoChar(word, *c);
	}
	return c + 1;
}

/* Returns the current word, and moves on to the next. */
static char *
take_word(Reader *reader)
{
	char *taken = reader->word;
	const char *c = skip_line_continuations(reader->rest);
	StringInfoData word;

	runtime_check_interrupts();
	while (is_space(*c))
		c = skip_line_continuations(c + 1);
	reader->word = NULL;
	if (*c == '\0')
		return taken;
	initStringInfo(&word);
	for (; *c != '\0' && !is_space(*c); c = skip_line_continuations(c))
	{
		if (*c == '\'' || *c == '"')
			c = read_quoted(&word, c);
		else
		{
			if (c[0] == '\\' && c[1] != '\0')
				c++;
			appendStringInfoChar(&word, *c++);
		}
	}
	reader->rest = c;
	reader->word = pstrdup(word.data);
	pfree(word.data);
	return taken;
}

static bool
at_bare_word(const Reader *reader)
{
	return reader->word != NULL && reader->word[0] != '-';
}

/* The text after "=", if there was one, or else the next word. */
static const char *
take_value(Reader *reader, const char *flag, const char *attached)
{
	if (attached != NULL)
		return attached;
	if (reader->word == NULL || strncmp(reader->word, "--", 2) == 0)
		runtime_raise(FAULT_SYNTAX, "option \"%s\" needs a value", flag);
	return take_word(reader);
}

static const char *
take_list(Reader *reader, const char *earlier, const char *first)
{
	StringInfo list = makeStringInfo();

	if (earlier != NULL)
		appendStringInfo(list, "%s ", earlier);
	appendStringInfoString(list, first);
	while (at_bare_word(reader))
		appendStringInfo(list, " %s", take_word(reader));
	return list->data;
}

static const Option *
find_option(const char *flag)
{
	for (const Option *option = option_table; option->name != NULL; option++)
		for (int i = 0; i < MAX_OPTION_FLAGS && option->flags[i] != NULL; i++)
			if (strcmp(option->flags[i], flag) == 0)
				return option;
	return NULL;
}

static NO_RETURN void
raise_unknown_flag(const char *flag)
{
	Suggestion suggestion = {.wanted = flag};

	for (const Option *option = option_table; option->name != NULL; option++)
		suggestion_offer(&suggestion, option->flags[0]);
	for (const ForeignFlag *foreign = foreign_flags; foreign->flag != NULL; foreign++)
		if (foreign->flag[1] == '-')
			suggestion_offer(&suggestion, foreign->flag);
	runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&suggestion), "unknown option \"%s\"",
	                        flag);
}

static void
read_foreign_flag(Reader *reader, const char *flag, const char *positive, const char *attached)
{
	const ForeignFlag *foreign = foreign_flags;

	while (foreign->flag != NULL && strcmp(foreign->flag, positive) != 0)
		foreign++;
	if (foreign->flag == NULL)
		raise_unknown_flag(flag);
	if (foreign->treatment == (flag == positive ? REFUSE : REFUSE_NEGATED))
		runtime_raise_with_hint(FAULT_UNSUPPORTED, foreign->hint,
		                        "dbt's option \"%s\" is not supported", flag);

	/* A script that asks for JSON logs is going to read them. */
	if (foreign->treatment == PASS_VALUE &&
	    pg_strcasecmp(take_value(reader, flag, attached), "json") == 0 &&
	    strcmp(flag, "--log-format") == 0)
		runtime_raise_with_hint(FAULT_UNSUPPORTED, "Read run_results.json, or xform.results.",
		                        "dbt's option \"--log-format json\" is not supported");
}

static void
read_flag(Reader *reader)
{
	char *flag = take_word(reader);
	char *attached = strchr(flag, '=');
	bool negated = strncmp(flag, NEGATION, strlen(NEGATION)) == 0;
	const char *positive;
	const Option *option;
	const char *value;

	if (attached != NULL)
		*attached++ = '\0';
	positive = negated ? psprintf("--%s", flag + strlen(NEGATION)) : flag;
	option = find_option(positive);
	if (option == NULL)
	{
		read_foreign_flag(reader, flag, positive, attached);
		return;
	}
	if (option->kind == OPTION_BOOL)
	{
		if (attached != NULL)
			runtime_raise(FAULT_SYNTAX, "option \"%s\" takes no value", flag);
		value = negated ? "false" : "true";
	}
	else if (negated)
		raise_unknown_flag(flag);
	else
		value = take_value(reader, flag, attached);
	if (option->kind == OPTION_LIST)
		value = take_list(reader, option_value(reader->options, option), value);
	option_assign(reader->options, option, value, flag);
	reader->given[option - option_table] = flag;
}

static Command
read_command(Reader *reader)
{
	const char *words = take_word(reader);
	Suggestion suggestion;

	if (strcmp(words, "source") == 0 && at_bare_word(reader))
		words = psprintf("source %s", take_word(reader));
	suggestion = (Suggestion){.wanted = words};
	for (int command = 0; command < COMMAND_COUNT; command++)
	{
		if (strcmp(words, command_words(command)) == 0 || strcmp(words, command_name(command)) == 0)
			return command;
		suggestion_offer(&suggestion, command_words(command));
	}
	for (size_t i = 0; i < lengthof(foreign_commands); i++)
		if (strcmp(words, foreign_commands[i]) == 0)
			runtime_raise(FAULT_UNSUPPORTED, "dbt's command \"%s\" is not supported", words);
	runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&suggestion), "unknown command \"%s\"",
	                        words);
}

static void
read_bare_word(Reader *reader)
{
	Options *options = reader->options;

	if (!reader->has_command)
		options->command = read_command(reader);
	else if (options->command == COMMAND_RUN_OPERATION && options->macro == NULL)
		options->macro = take_word(reader);
	else
		runtime_raise_with_hint(FAULT_SYNTAX,
		                        "Nodes are named after --select, and a value with spaces in it "
		                        "needs quotes.",
		                        "unexpected word \"%s\" in the command line", reader->word);
	reader->has_command = true;
}

/* Flags may come before the command, so what depends on the command waits until the end. */
static void
finish_reading(const Reader *reader)
{
	Options *options = reader->options;
	const char *select_flag = reader->given[find_option("--select") - option_table];

	if (!reader->has_command)
		runtime_raise_with_hint(FAULT_SYNTAX, "An example is \"build --select orders+\".",
		                        "the command line names no command");
	for (int i = 0; option_table[i].name != NULL; i++)
		if (reader->given[i] != NULL)
			option_check_command(&option_table[i], options->command, reader->given[i]);

	/* Only for ls is --models more than another spelling of --select. */
	if (options->command == COMMAND_LS && select_flag != NULL && strstr(select_flag, "-m") != NULL)
		options->resource_type = "model";
}

Options *
options_from_command_line(const char *line)
{
	Reader reader = {.rest = line, .options = options_create(COMMAND_BUILD)};
	int option_count = 0;

	while (option_table[option_count].name != NULL)
		option_count++;
	reader.given = (const char **) palloc0(option_count * sizeof(const char *));
	take_word(&reader);

	/* A line pasted from a terminal starts with the program's name. */
	if (at_bare_word(&reader) &&
	    (strcmp(reader.word, "dbt") == 0 || strcmp(reader.word, "xform") == 0))
		take_word(&reader);
	while (reader.word != NULL)
	{
		if (at_bare_word(&reader))
			read_bare_word(&reader);
		else
			read_flag(&reader);
	}
	finish_reading(&reader);
	return reader.options;
}

static void
append_word(StringInfo line, const char *word)
{
	bool plain = *word != '\0';

	for (const char *c = word; *c != '\0'; c++)
		plain &= isalnum((unsigned char) *c) || strchr(PLAIN_CHARACTERS, *c) != NULL;
	if (plain)
	{
		appendStringInfoString(line, word);
		return;
	}
	appendStringInfoChar(line, '\'');
	for (const char *c = word; *c != '\0'; c++)
	{
		if (*c == '\'')
			appendStringInfoString(line, "'\\''");
		else
			appendStringInfoChar(line, *c);
	}
	appendStringInfoChar(line, '\'');
}

char *
options_to_command_line(const Options *options)
{
	StringInfo line = makeStringInfo();

	appendStringInfoString(line, command_words(options->command));
	for (const Option *option = option_table; option->name != NULL; option++)
	{
		const char *value = option_value(options, option);

		if (value == NULL || option->secret)
			continue;
		if (option->offset != offsetof(Options, macro) || value[0] == '-')
			appendStringInfo(line, " %s", option->flags[0]);
		if (option->kind == OPTION_BOOL)
			continue;
		appendStringInfoChar(line, value[0] == '-' ? '=' : ' ');
		append_word(line, value);
	}
	return line->data;
}
