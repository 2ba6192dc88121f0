/*
 * console.c
 *		Progress, warnings and errors.
 */
#include "common/runtime.h"

#include <unistd.h>

#include "cli/console.h"
#include "cli/environment.h"
#include "common/bytes.h"
#include "value/text.h"

Console console = {.error_code = EXIT_NOT_COMPLETED};

static FILE *
progress_stream(void)
{
	return console.output_is_data ? stderr : stdout;
}

static const char *
paint(FILE *stream, Colour colour, const char *text)
{
	if (console.plain || !isatty(fileno(stream)))
		return text;
	return psprintf("\033[%dm%s\033[0m", colour, text);
}

static void
write_line(FILE *stream, const char *text)
{
	static Value secrets;
	Value line = value_string(text);

	if (secrets.kind == VALUE_UNDEFINED)
		secrets = environment_with_prefix(SECRET_PREFIX);
	dict_each(secret, secrets)
		if (secret->value.length > 0)
			line = string_replace(line, secret->value, value_string("*****"), -1);
	fflush(stdout);
	fprintf(stream, "%s\n", line.string);
	fflush(stream);
}

const char *
console_paint(Colour colour, const char *text)
{
	return paint(progress_stream(), colour, text);
}

void
console_say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!console.quiet)
		write_line(progress_stream(), bytes_format(format, args));
	va_end(args);
}

void
console_print(const char *text)
{
	if (puts(text) == EOF || fflush(stdout) != 0)
		runtime_raise(FAULT_VALUE, "could not write the output: %s", strerror(errno));
}

static void
report(const char *label, const char *message, const char *detail, const char *hint)
{
	write_line(stderr, psprintf("%s %s", label, message));
	if (detail != NULL)
		write_line(stderr, detail);
	if (hint != NULL)
		write_line(stderr, psprintf("hint: %s", hint));
}

void
console_warn(const char *message, const char *detail, const char *hint)
{
	if (!console.quiet)
		report(paint(stderr, COLOUR_YELLOW, "warning:"), message, detail, hint);
}

void
console_error(const char *message, const char *detail, const char *hint)
{
	report(paint(stderr, COLOUR_RED, "error:"), message, detail, hint);
}

void
console_fail(const char *message, const char *detail, const char *hint)
{
	console_error(message, detail, hint);
	exit(console.error_code);
}

const char *
console_paint_status(const char *line)
{
	static const struct
	{
		const char *status;
		Colour colour;
	} statuses[] = {
	    {"success", COLOUR_GREEN}, {"pass", COLOUR_GREEN},        {"reused", COLOUR_GREEN},
	    {"warn", COLOUR_YELLOW},   {"skipped", COLOUR_YELLOW},    {"error", COLOUR_RED},
	    {"fail", COLOUR_RED},      {"runtime error", COLOUR_RED}, {"partial success", COLOUR_RED},
	};
	const char *colon =
	    strncmp(line + strspn(line, "0123456789"), " of ", 4) == 0 ? strstr(line, ": ") : NULL;

	for (Size i = 0; colon != NULL && i < lengthof(statuses); i++)
	{
		Size length = strlen(statuses[i].status);

		if (strncmp(colon + 2, statuses[i].status, length) == 0)
			return psprintf("%.*s: %s%s", (int) (colon - line), line,
			                console_paint(statuses[i].colour, statuses[i].status),
			                colon + 2 + length);
	}
	return line;
}
