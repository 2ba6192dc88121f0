/*
 * option_table.h
 *		The tables behind options.h, for the code that reads and writes command lines.
 */
#ifndef XFORM_OPTION_TABLE_H
#define XFORM_OPTION_TABLE_H

#include "common/options.h"

#define COMMAND_COUNT (COMMAND_PARSE + 1)
#define MAX_OPTION_FLAGS 5

typedef enum OptionKind
{
	OPTION_TEXT,
	OPTION_LIST, /* text; on a command line, any number of words, and the flag may be repeated */
	OPTION_BOOL, /* on a command line, --flag or --no-flag */
	OPTION_INT
} OptionKind;

typedef struct Option
{
	const char *name; /* in SQL; NULL ends the table */
	size_t offset;    /* in Options */
	OptionKind kind;
	int commands;                        /* a bit for each Command that takes it */
	const char *flags[MAX_OPTION_FLAGS]; /* the first is the one to write */
	const char *const *choices;          /* if only some text is valid; ends in NULL */
	int minimum;                         /* of a number */
	bool secret;
} Option;

extern const Option option_table[];

/* The words that start a command line. */
extern const char *command_words(Command command);

/* Raises unless the command takes the option.  Messages call it by the given spelling. */
extern void option_check_command(const Option *option, Command command, const char *spelling);
extern void option_assign(Options *options, const Option *option, const char *value,
                          const char *spelling);

/* The value as text, or NULL if it is the default. */
extern const char *option_value(const Options *options, const Option *option);

#endif
