/*
 * options.c
 *		The commands, the table of their options, and setting one.
 */
#include "common/runtime.h"

#include <limits.h>

#include "common/option_table.h"
#include "common/string.h"

#define FOR(command) (1 << COMMAND_##command)
#define ALL ((1 << COMMAND_COUNT) - 1)
#define BUILDING (FOR(BUILD) | FOR(RUN) | FOR(SEED) | FOR(SNAPSHOT))
#define RENDERING (FOR(COMPILE) | FOR(SHOW))
#define READING (RENDERING | FOR(CHECK) | FOR(LS))
#define SELECTING (BUILDING | READING | FOR(TEST) | FOR(FRESHNESS) | FOR(CLONE))
#define FILTERING (FOR(BUILD) | FOR(TEST) | FOR(CLONE) | FOR(LS))
#define RECORDED (ALL & ~(READING | FOR(PARSE)))
#define BATCHING (FOR(BUILD) | FOR(RUN))

#define NAMED(member, kind) #member, offsetof(Options, member), OPTION_##kind

static const char *const indirect_modes[] = {"eager", "cautious", "buildable", "empty", NULL};
static const char *const run_modes[] = {"workers", "inline", NULL};
static const char *const failure_actions[] = {"raise", "return", NULL};

const Option option_table[] = {
    {NAMED(macro, TEXT), FOR(RUN_OPERATION), {"--macro"}},
    {NAMED(args, TEXT), FOR(RUN_OPERATION), {"--args"}},

    {NAMED(selection, LIST), SELECTING, {"--select", "-s", "--models", "--model", "-m"}},
    {NAMED(exclude, LIST), SELECTING, {"--exclude"}},
    {NAMED(selector, TEXT), SELECTING, {"--selector"}},
    {NAMED(indirect_selection, TEXT), ALL, {"--indirect-selection"}, indirect_modes},
    {NAMED(resource_type, LIST), FILTERING, {"--resource-type", "--resource-types"}},
    {NAMED(exclude_resource_type, LIST),
     FILTERING,
     {"--exclude-resource-type", "--exclude-resource-types"}},

    {NAMED(state, TEXT), ALL, {"--state"}},
    {NAMED(defer, BOOL), ALL, {"--defer"}},
    {NAMED(defer_state, TEXT), ALL, {"--defer-state"}},
    {NAMED(favor_state, BOOL), ALL, {"--favor-state"}},

    {"inline", offsetof(Options, inline_sql), OPTION_TEXT, RENDERING, {"--inline"}},
    {NAMED(row_limit, INT), FOR(SHOW), {"--limit"}, .minimum = INT_MIN},
    {NAMED(event_time_start, TEXT), BATCHING, {"--event-time-start"}},
    {NAMED(event_time_end, TEXT), BATCHING, {"--event-time-end"}},
    {NAMED(sample, TEXT), BATCHING, {"--sample"}},
    {NAMED(empty, BOOL), BUILDING | FOR(COMPILE), {"--empty"}},
    {NAMED(full_refresh, BOOL),
     FOR(BUILD) | FOR(RUN) | FOR(SEED) | FOR(CLONE) | FOR(RETRY) | RENDERING | FOR(CHECK),
     {"--full-refresh", "-f"}},
    {NAMED(store_failures, BOOL), FOR(BUILD) | FOR(TEST), {"--store-failures"}},
    {NAMED(check_freshness, BOOL), BATCHING | FOR(SNAPSHOT), {"--check-freshness"}},
    {NAMED(force, BOOL), BATCHING | FOR(SEED) | FOR(TEST), {"--force"}},
    {NAMED(atomic, BOOL), BATCHING | FOR(SEED) | FOR(RETRY), {"--atomic"}},
    {NAMED(adopt, BOOL), BUILDING | FOR(TEST) | FOR(CLONE) | FOR(RETRY), {"--adopt"}},

    {NAMED(project, TEXT), ALL, {"--project"}},
    {NAMED(target, TEXT), ALL, {"--target", "-t"}},
    {NAMED(vars, TEXT), ALL, {"--vars"}},
    {NAMED(env, TEXT), ALL, {"--env"}, .secret = true},
    {NAMED(strict, BOOL), ALL, {"--strict"}},
    {NAMED(warn_error, BOOL), ALL, {"--warn-error"}},
    {NAMED(warn_error_options, TEXT), ALL, {"--warn-error-options"}},
    {NAMED(threads, INT), ALL, {"--threads"}, .minimum = 1},
    {NAMED(fail_fast, BOOL), ALL, {"--fail-fast", "-x"}},
    {NAMED(quiet, BOOL), ALL, {"--quiet", "-q"}},
    {NAMED(detach, BOOL), RECORDED, {"--detach"}},
    {NAMED(write_json, BOOL), ALL, {"--write-json"}},
    {NAMED(mode, TEXT), ALL, {"--mode"}, run_modes},
    {NAMED(on_failure, TEXT), ALL, {"--on-failure"}, failure_actions},
    {NULL},
};

static const Options defaults = {.row_limit = 5, .on_failure = "raise"};

static const struct
{
	const char *name;
	const char *words; /* if they differ from the name */
} commands[COMMAND_COUNT] = {
    [COMMAND_BUILD] = {"build"},
    [COMMAND_RUN] = {"run"},
    [COMMAND_TEST] = {"test"},
    [COMMAND_SEED] = {"seed"},
    [COMMAND_SNAPSHOT] = {"snapshot"},
    [COMMAND_FRESHNESS] = {"freshness", "source freshness"},
    [COMMAND_CLONE] = {"clone"},
    [COMMAND_RETRY] = {"retry"},
    [COMMAND_RUN_OPERATION] = {"run-operation"},
    [COMMAND_LS] = {"list", "ls"},
    [COMMAND_COMPILE] = {"compile"},
    [COMMAND_SHOW] = {"show"},
    [COMMAND_CHECK] = {"check"},
    [COMMAND_PARSE] = {"parse"},
};

const char *
command_name(Command command)
{
	return commands[command].name;
}

const char *
command_words(Command command)
{
	return commands[command].words != NULL ? commands[command].words : commands[command].name;
}

bool
command_is_run(Command command)
{
	return (RECORDED & (1 << command)) != 0;
}

Options *
options_create(Command command)
{
	Options *options = palloc(sizeof(Options));

	*options = defaults;
	options->command = command;
	return options;
}

void
option_check_command(const Option *option, Command command, const char *spelling)
{
	if ((option->commands & (1 << command)) == 0)
		runtime_raise(FAULT_VALUE, "command \"%s\" does not take the option \"%s\"",
		              command_words(command), spelling);
}

static const char *
read_choice(const char *const *choices, const char *value, const char *spelling)
{
	StringInfo valid = makeStringInfo();

	for (const char *const *choice = choices; *choice != NULL; choice++)
	{
		if (pg_strcasecmp(*choice, value) == 0)
			return *choice;
		appendStringInfo(valid, "%s\"%s\"", choice == choices ? "" : ", ", *choice);
	}
	runtime_raise_with_hint(FAULT_VALUE, psprintf("Valid values are %s.", valid->data),
	                        "invalid value \"%s\" for option \"%s\"", value, spelling);
}

static bool
read_bool(const char *value, const char *spelling)
{
	static const char *const truths[] = {"true", "false", NULL};

	return read_choice(truths, value, spelling) == truths[0];
}

static int
read_int(const char *value, int minimum, const char *spelling)
{
	char *end;
	int number;

	errno = 0;
	number = strtoint(value, &end, 10);
	if (errno != 0 || end == value || *end != '\0')
		runtime_raise(FAULT_VALUE, "option \"%s\" takes an integer, not \"%s\"", spelling, value);
	if (number < minimum)
		runtime_raise(FAULT_VALUE, "option \"%s\" must be at least %d", spelling, minimum);
	return number;
}

void
option_assign(Options *options, const Option *option, const char *value, const char *spelling)
{
	void *member = (char *) options + option->offset;

	if (option->kind == OPTION_BOOL)
		*(bool *) member = read_bool(value, spelling);
	else if (option->kind == OPTION_INT)
		*(int *) member = read_int(value, option->minimum, spelling);
	else if (option->choices != NULL)
		*(const char **) member = read_choice(option->choices, value, spelling);
	else
		*(const char **) member = pstrdup(value);
}

static const char *
member_text(const Options *options, const Option *option)
{
	const void *member = (const char *) options + option->offset;

	if (option->kind == OPTION_BOOL)
		return *(const bool *) member ? "true" : "false";
	if (option->kind == OPTION_INT)
		return psprintf("%d", *(const int *) member);
	return *(const char *const *) member;
}

const char *
option_value(const Options *options, const Option *option)
{
	const char *value = member_text(options, option);
	const char *usual = member_text(&defaults, option);

	return value != NULL && usual != NULL && strcmp(value, usual) == 0 ? NULL : value;
}

void
options_set(Options *options, const char *name, const char *value)
{
	for (const Option *option = option_table; option->name != NULL; option++)
	{
		if (strcmp(option->name, name) != 0)
			continue;
		option_check_command(option, options->command, name);
		option_assign(options, option, value, name);
		return;
	}
	runtime_raise(FAULT_UNDEFINED, "unknown option \"%s\"", name);
}

void
options_overlay(Options *options, const Options *other)
{
	for (const Option *option = option_table; option->name != NULL; option++)
	{
		const char *value = option_value(other, option);

		if (value != NULL && (option->commands & (1 << options->command)) != 0)
			option_assign(options, option, value, option->name);
	}
}

void
options_check(const Options *options)
{
	if (options->inline_sql != NULL && options->selection != NULL)
		runtime_raise(FAULT_VALUE, "options \"inline\" and \"selection\" cannot be used together");
	if ((options->event_time_start == NULL) != (options->event_time_end == NULL))
		runtime_raise(FAULT_VALUE,
		              "options \"event_time_start\" and \"event_time_end\" must be given together");
	if ((options->defer || options->command == COMMAND_CLONE) && options->state == NULL &&
	    options->defer_state == NULL)
		runtime_raise(FAULT_VALUE, "\"%s\" needs the option \"state\"",
		              options->defer ? "defer" : "clone");
	if (options->command == COMMAND_RUN_OPERATION && options->macro == NULL)
		runtime_raise(FAULT_VALUE, "command \"run-operation\" needs the name of a macro");
	if (options->command == COMMAND_SHOW && options->selection == NULL &&
	    options->selector == NULL && options->inline_sql == NULL)
		runtime_raise(FAULT_VALUE, "command \"show\" needs a selection or an inline query");
}
