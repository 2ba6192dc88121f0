/*
 * problem.h
 *		Errors as users read them: "path:line: cause", then the detail, hint and macro stack.
 */
#ifndef XFORM_PROBLEM_H
#define XFORM_PROBLEM_H

#include "common/runtime.h"
#include "nodes/pg_list.h"

/* How a PlaceFrame appears in an error's context. */
#define PLACE_PREFIX "at "
#define MACRO_INFIX ", in macro "

/* Cites the error's innermost place in a project's file, or else the fallback, if it has a path. */
extern char *problem_describe(const ErrorData *error, Place fallback);

/* Mistakes found so far, to be reported together.  Starts zeroed. */
typedef struct Problems
{
	List *messages;
	int sqlerrcode; /* of the first */
} Problems;

/*
 * Runs work(arg); if it raises over a user's mistake, notes that and returns false.  There is no
 * subtransaction, so work must only compute: it may hold no lock, pin or other resource.
 */
extern bool problems_catch(Problems *problems, void (*work)(void *), void *arg);

extern void problems_add(Problems *problems, Place place, int sqlerrcode, const char *hint,
                         const char *format, ...) pg_attribute_printf(5, 6);

/* Raises one error that lists them all, if there are any. */
extern void problems_raise(const Problems *problems);

#endif
