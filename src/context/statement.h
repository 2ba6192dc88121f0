/*
 * statement.h
 *		SQL that templates run, and the results that they keep by name.
 */
#ifndef XFORM_STATEMENT_H
#define XFORM_STATEMENT_H

#include "base/query.h"
#include "context/context.h"

/* As query_run(), and records the relations that the SQL creates as built by the project. */
extern QueryResult statement_run(Context *context, const SqlText *sql, int64 fetch);

extern bool context_has_run_sql(const Context *context);

/*
 * What was stored under this name, such as "main"; false if nothing was.  The command is the
 * response's whole message: "SELECT 12".
 */
extern bool statement_find_result(Context *context, const char *name, QueryResult *result);

/* What load_agate_table() gives. */
extern void context_set_seed_table(Context *context, Value table);

#endif
