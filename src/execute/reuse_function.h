/*
 * reuse_function.h
 *		Which of the server's own functions give the same result from one run to the next.
 */
#ifndef XFORM_REUSE_FUNCTION_H
#define XFORM_REUSE_FUNCTION_H

#include "catalog/pg_proc.h"

/* Given the same arguments, and the same settings_that_change_results. */
extern bool builtin_is_repeatable(Form_pg_proc function);

/* Whether it may read a date or time from text, and so take "today" for one. */
extern bool builtin_parses_dates(Oid function);

#endif
