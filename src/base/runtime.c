/*
 * runtime.c
 *		The server as host of the portable code.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "pgtime.h"
#include "utils/memutils.h"

#include "base/memory.h"
#include "base/problem.h"
#include "base/settings.h"
#include "common/bytes.h"

static const int fault_sqlstates[] = {
    [FAULT_SYNTAX] = ERRCODE_SYNTAX_ERROR,
    [FAULT_UNDEFINED] = ERRCODE_UNDEFINED_OBJECT,
    [FAULT_TYPE] = ERRCODE_DATATYPE_MISMATCH,
    [FAULT_VALUE] = ERRCODE_INVALID_PARAMETER_VALUE,
    [FAULT_LIMIT] = ERRCODE_PROGRAM_LIMIT_EXCEEDED,
    [FAULT_UNSUPPORTED] = ERRCODE_FEATURE_NOT_SUPPORTED,
    [FAULT_RAISED] = ERRCODE_RAISE_EXCEPTION,
};

static NO_RETURN void
raise_fault(Fault fault, const char *message, const char *hint)
{
	ereport(ERROR, errcode(fault_sqlstates[fault]), errmsg_internal("%s", message),
	        hint ? errhint("%s", hint) : 0);
	pg_unreachable();
}

void
runtime_raise(Fault fault, const char *format, ...)
{
	va_list args;
	char *message;

	va_start(args, format);
	message = bytes_format(format, args);
	va_end(args);
	raise_fault(fault, message, NULL);
}

void
runtime_raise_with_hint(Fault fault, const char *hint, const char *format, ...)
{
	va_list args;
	char *message;

	va_start(args, format);
	message = bytes_format(format, args);
	va_end(args);
	raise_fault(fault, message, hint);
}

void
runtime_check_allocation(Size count, Size item_size)
{
	if (memory_would_overflow(CurrentMemoryContext, count, item_size))
		ereport(
		    ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		    errmsg("more than %d MB of memory is needed", setting_template_memory_limit / 1024),
		    errhint(
		        "The setting xform.template_memory_limit bounds the rendering of each node, and the parsed project."));
}

void
runtime_check_interrupts(void)
{
	CHECK_FOR_INTERRUPTS();
	runtime_check_allocation(0, 0);
}

void
runtime_check_stack(void)
{
	check_stack_depth();
}

void
runtime_on_free(void (*release)(void *), void *arg)
{
	MemoryContextCallback *callback = palloc(sizeof(MemoryContextCallback));

	callback->func = release;
	callback->arg = arg;
	MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
}

bool
runtime_zone_rule(const char *zone, int64 unix_seconds, ZoneRule *rule)
{
	pg_tz *tz = zone ? pg_tzset(zone) : session_timezone;
	pg_time_t time = unix_seconds;
	const struct pg_tm *clock = tz ? pg_localtime(&time, tz) : NULL;

	if (clock == NULL)
		return false;
	*rule = (ZoneRule){.zone = pg_get_timezone_name(tz),
	                   .abbreviation = clock->tm_zone,
	                   .offset = (int) clock->tm_gmtoff,
	                   .is_dst = clock->tm_isdst > 0};
	return true;
}

/* problem_describe() reads these lines back. */
static void
cite_place(void *arg)
{
	const PlaceFrame *frame = arg;

	if (frame->place.path && frame->macro)
		errcontext(PLACE_PREFIX "%s:%d" MACRO_INFIX "%s", frame->place.path, frame->place.line,
		           frame->macro);
	else if (frame->place.path)
		errcontext(PLACE_PREFIX "%s:%d", frame->place.path, frame->place.line);
	else if (frame->macro)
		errcontext("in bundled macro %s", frame->macro);
}

/* The innermost frame at or outside this entry of the error context stack, or NULL. */
static const PlaceFrame *
find_frame(const ErrorContextCallback *entry)
{
	while (entry && entry->callback != cite_place)
		entry = entry->previous;
	return entry ? entry->arg : NULL;
}

void
place_push(PlaceFrame *frame, Place place, const char *macro)
{
	const PlaceFrame *outer = find_frame(error_context_stack);

	frame->depth = outer ? outer->depth + 1 : 1;
	frame->place = place;
	frame->macro = macro;
	frame->callback.callback = cite_place;
	frame->callback.arg = frame;
	frame->callback.previous = error_context_stack;
	error_context_stack = &frame->callback;
}

void
place_pop(PlaceFrame *frame)
{
	error_context_stack = frame->callback.previous;
}

/* Clients show no context for a warning, so the place goes into its text. */
void
runtime_warn(const char *format, ...)
{
	const PlaceFrame *frame = find_frame(error_context_stack);
	ErrorData warning = {0};
	va_list args;

	while (frame && frame->place.path == NULL)
		frame = find_frame(frame->callback.previous);
	va_start(args, format);
	warning.message = bytes_format(format, args);
	va_end(args);
	ereport(WARNING,
	        errmsg_internal("%s", problem_describe(&warning, frame ? frame->place : (Place){0})));
}
