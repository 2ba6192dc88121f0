/*
 * options.h
 *		dbt's commands and flags.  One table serves the SQL functions, schedules and the client.
 */
#ifndef XFORM_OPTIONS_H
#define XFORM_OPTIONS_H

#include "common/runtime.h"

typedef enum Command
{
	COMMAND_BUILD,
	COMMAND_RUN,
	COMMAND_TEST,
	COMMAND_SEED,
	COMMAND_SNAPSHOT,
	COMMAND_FRESHNESS,
	COMMAND_CLONE,
	COMMAND_RETRY,
	COMMAND_RUN_OPERATION,
	COMMAND_LS,
	COMMAND_COMPILE,
	COMMAND_SHOW,
	COMMAND_CHECK,
	COMMAND_PARSE
} Command;

/* Text is NULL, and a number 0, when the option was not given and has no default. */
typedef struct Options
{
	Command command;
	const char *project;
	const char *target;

	/* Lists are separated by spaces. */
	const char *selection;
	const char *exclude;
	const char *selector;
	const char *indirect_selection;
	const char *resource_type;
	const char *exclude_resource_type;

	/* Another environment; see graph/state.h. */
	const char *state;
	const char *defer_state;
	bool defer;
	bool favor_state;

	/* YAML, and so JSON too. */
	const char *vars;
	const char *env;
	const char *args;

	const char *macro;
	const char *inline_sql; /* --inline */
	int row_limit;          /* negative for all rows */
	const char *event_time_start;
	const char *event_time_end;
	const char *sample;
	bool empty;
	bool full_refresh;
	bool store_failures;
	bool check_freshness;
	bool adopt;
	bool force;
	bool atomic;
	bool strict;
	bool warn_error;
	const char *warn_error_options;

	int threads;
	bool fail_fast;
	bool quiet;
	bool detach;
	bool write_json;        /* the caller will ask for the run's artifacts */
	const char *mode;       /* "workers" or "inline" */
	const char *on_failure; /* "raise" or "return" */
} Options;

/* dbt's name for it, as flags.WHICH has it. */
extern const char *command_name(Command command);

/* False for the commands that change nothing and leave no history. */
extern bool command_is_run(Command command);

extern Options *options_create(Command command);

/* Sets an option by its SQL name.  Raises if the command has no such option, or on a bad value. */
extern void options_set(Options *options, const char *name, const char *value);

/* Sets each option that this command takes, and in which the other differs from the default. */
extern void options_overlay(Options *options, const Options *other);

/* Raises if options contradict each other. */
extern void options_check(const Options *options);

/*
 * To and from dbt's command line, less the program's name: "build -s orders+".  Reading what was
 * written gives the same options, but for env: it may hold secrets, and is never written.
 */
extern Options *options_from_command_line(const char *line);
extern char *options_to_command_line(const Options *options);

#endif
