/*
 * runtime.h
 *		All that the portable code (common/, value/, jinja/) asks of its host.
 *
 * The server's implementation is base/runtime.c.  Compiled with FRONTEND, palloc and StringInfo
 * come from libpgcommon and the program supplies the rest.  Portable files include this header
 * first, in place of postgres.h.
 */
#ifndef XFORM_RUNTIME_H
#define XFORM_RUNTIME_H

#ifdef FRONTEND
#include "postgres_fe.h"
#else
#include "postgres.h"
#endif

#include "lib/stringinfo.h"

#define NO_RETURN __attribute__((noreturn))

/* What the user got wrong; the server turns it into a SQLSTATE. */
typedef enum Fault
{
	FAULT_SYNTAX,
	FAULT_UNDEFINED,
	FAULT_TYPE,
	FAULT_VALUE,
	FAULT_LIMIT,
	FAULT_UNSUPPORTED,
	FAULT_RAISED /* by the template itself */
} Fault;

extern NO_RETURN void runtime_raise(Fault fault, const char *format, ...) pg_attribute_printf(2, 3);

/* The hint is a full sentence, or NULL. */
extern NO_RETURN void runtime_raise_with_hint(Fault fault, const char *hint, const char *format,
                                              ...) pg_attribute_printf(3, 4);

/* Reports a doubt and carries on.  Like an error, it cites the current place. */
extern void runtime_warn(const char *format, ...) pg_attribute_printf(1, 2);

/* For loops whose length a user controls: honours a cancel and the memory limit. */
extern void runtime_check_interrupts(void);

/* For recursion. */
extern void runtime_check_stack(void);

/* Refuses, before it is made, an allocation that would pass the memory limit. */
extern void runtime_check_allocation(Size count, Size item_size);

/* Calls release(arg) when the current memory is freed, which may be after an error. */
extern void runtime_on_free(void (*release)(void *), void *arg);

/* How a time zone's clocks are set at some instant. */
typedef struct ZoneRule
{
	const char *zone; /* its name, properly capitalized */
	const char *abbreviation;
	int offset; /* seconds east of Greenwich */
	bool is_dst;
} ZoneRule;

/* A NULL zone is the local one.  False if there is no such zone. */
extern bool runtime_zone_rule(const char *zone, int64 unix_seconds, ZoneRule *rule);

/* A line of a project's file.  The path is from the project's root; NULL for bundled code. */
typedef struct Place
{
	const char *path;
	int line;
} Place;

/*
 * While a frame is pushed, errors cite its place, so messages need not.  Frames live on the C
 * stack, their fields may change at any time, and an error pops them.
 */
typedef struct PlaceFrame
{
	Place place;
	const char *macro; /* the macro being run there, or NULL */
	int depth;         /* how many frames are pushed, with this one */
#ifdef FRONTEND
	struct PlaceFrame *previous;
#else
	ErrorContextCallback callback;
#endif
} PlaceFrame;

extern void place_push(PlaceFrame *frame, Place place, const char *macro);
extern void place_pop(PlaceFrame *frame);

#endif
