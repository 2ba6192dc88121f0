/*
 * table.h
 *		The table materialization.  Others come to it by table_build(), in stage.h.
 */
#ifndef XFORM_EXECUTE_TABLE_H
#define XFORM_EXECUTE_TABLE_H

#include "execute/stage.h"

/*
 * Rewrites a new table whose rows were written by SQL, so that they are frozen as staged rows are.
 * An older snapshot, such as pg_dump's, would otherwise miss them.
 */
extern void table_freeze(const Build *build, Oid table);

/* The part of table_build() for a relation that exists.  Returns the row count. */
extern int64 table_rebuild(Build *build, TupleDesc columns, const RowSource *source);

/* Whether the project has its own CREATE TABLE AS, which then sees to the contract too. */
extern bool table_is_created_by_macro(const Build *build);

#endif
