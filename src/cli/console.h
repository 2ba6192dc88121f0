/*
 * console.h
 *		What the client prints, and how it ends.  Secrets are masked in all but plain output.
 */
#ifndef XFORM_CONSOLE_H
#define XFORM_CONSOLE_H

#include "common/runtime.h"

#define SECRET_PREFIX "DBT_ENV_SECRET"

/* dbt's. */
typedef enum ExitCode
{
	EXIT_OK,
	EXIT_NODES_FAILED,
	EXIT_NOT_COMPLETED
} ExitCode;

typedef enum Colour
{
	COLOUR_RED = 31,
	COLOUR_GREEN,
	COLOUR_YELLOW
} Colour;

typedef struct Console
{
	bool quiet;
	bool hides_prints;
	bool plain;           /* no colour, even on a terminal */
	bool output_is_data;  /* so progress goes to standard error */
	bool conceals_causes; /* while an error could quote a password */
	ExitCode error_code;  /* with which an error ends the program */
} Console;

extern Console console;

/* A line of progress, unless quiet. */
extern void console_say(const char *format, ...) pg_attribute_printf(1, 2);

/* A line of the command's result. */
extern void console_print(const char *text);

/* The detail and the hint may be NULL. */
extern void console_warn(const char *message, const char *detail, const char *hint);
extern void console_error(const char *message, const char *detail, const char *hint);
extern NO_RETURN void console_fail(const char *message, const char *detail, const char *hint);

/* For a line of progress. */
extern const char *console_paint(Colour colour, const char *text);
extern const char *console_paint_status(const char *line); /* "3 of 9 model a: success" */

#endif
