/*
 * runtime.c
 *		The client as host of the portable code.  An error ends the program, which frees all.
 */
#include "common/runtime.h"

#include <time.h>

#include "cli/console.h"
#include "common/bytes.h"

#define MAX_STACK_BYTES (1024L * 1024)
#define MAX_ALLOCATION_BYTES (1024L * 1024 * 1024)

static PlaceFrame *innermost;

static const char *
with_place(const char *message)
{
	for (const PlaceFrame *frame = innermost; frame != NULL; frame = frame->previous)
		if (frame->place.path != NULL)
			return psprintf("%s:%d: %s", frame->place.path, frame->place.line, message);
	return message;
}

static NO_RETURN void
fail(Fault fault, const char *message, const char *hint)
{
	if (console.conceals_causes && fault != FAULT_RAISED)
		message = "this is not valid; the cause is not shown, as it could quote a password";
	console_fail(with_place(message), NULL, hint);
}

void
runtime_raise(Fault fault, const char *format, ...)
{
	va_list args;
	char *message;

	va_start(args, format);
	message = bytes_format(format, args);
	va_end(args);
	fail(fault, message, NULL);
}

void
runtime_raise_with_hint(Fault fault, const char *hint, const char *format, ...)
{
	va_list args;
	char *message;

	va_start(args, format);
	message = bytes_format(format, args);
	va_end(args);
	fail(fault, message, hint);
}

void
runtime_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	console_warn(with_place(bytes_format(format, args)), NULL, NULL);
	va_end(args);
}

/* A signal simply ends the program. */
void
runtime_check_interrupts(void)
{
}

/* The first call is near enough to the base of the stack. */
void
runtime_check_stack(void)
{
	static intptr_t base;
	intptr_t here = (intptr_t) __builtin_frame_address(0);

	if (base == 0)
		base = here;
	if (labs(base - here) > MAX_STACK_BYTES)
		runtime_raise(FAULT_LIMIT, "nested too deeply");
}

void
runtime_check_allocation(Size count, Size item_size)
{
	if (item_size > 0 && count > MAX_ALLOCATION_BYTES / item_size)
		runtime_raise(FAULT_LIMIT, "a value needs more than 1 GB of memory");
}

void
runtime_on_free(void (*release)(void *), void *arg)
{
}

/* Only the server has zones by name. */
bool
runtime_zone_rule(const char *zone, int64 unix_seconds, ZoneRule *rule)
{
	time_t time = unix_seconds;
	struct tm clock;

	if (zone != NULL || localtime_r(&time, &clock) == NULL)
		return false;
	*rule = (ZoneRule){clock.tm_zone, clock.tm_zone, (int) clock.tm_gmtoff, clock.tm_isdst > 0};
	return true;
}

void
place_push(PlaceFrame *frame, Place place, const char *macro)
{
	*frame = (PlaceFrame){.place = place, .macro = macro, .previous = innermost};
	frame->depth = innermost != NULL ? innermost->depth + 1 : 1;
	innermost = frame;
}

void
place_pop(PlaceFrame *frame)
{
	innermost = frame->previous;
}
