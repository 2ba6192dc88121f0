/*
 * access.h
 *		The one way into xform's private tables.  Callers have already checked the user's rights.
 */
#ifndef XFORM_ACCESS_H
#define XFORM_ACCESS_H

#include "utils/portal.h"

#include "value/value.h"

/*
 * Runs a statement as the tables' owner and returns its rows, as a list of dicts (datum.h).  The
 * text must be static, since its plan is kept.
 */
#define catalog_query(sql, ...) catalog_query_with(sql, (const Value[]){__VA_ARGS__})

/* Its first row, or undefined. */
#define catalog_row(sql, ...) catalog_first(catalog_query(sql, __VA_ARGS__))

extern Value catalog_query_with(const char *sql, const Value *parameters);
extern Value catalog_first(Value rows);

/* The tables are opened as their owner, but the query runs as whoever fetches its rows. */
extern Portal catalog_open_cursor(const char *sql);

#endif
