/*
 * schema_change.h
 *		Fitting a table that keeps its rows to the columns of the rows being added.
 */
#ifndef XFORM_SCHEMA_CHANGE_H
#define XFORM_SCHEMA_CHANGE_H

#include "execute/stage.h"

/* What becomes of columns that only one side has.  Types widen in all but SCHEMA_CHANGE_FAIL. */
typedef enum SchemaChangeMode
{
	SCHEMA_CHANGE_IGNORE,
	SCHEMA_CHANGE_FAIL,
	SCHEMA_CHANGE_APPEND,
	SCHEMA_CHANGE_SYNC,
	SCHEMA_CHANGE_TYPES_ONLY /* the caller sees to them */
} SchemaChangeMode;

/* The node's on_schema_change; raises if it is none of dbt's. */
extern SchemaChangeMode schema_change_mode(const Resource *node);

/*
 * Alters the node's table so that it can take the staged rows with no value changed, old or new,
 * or raises.  Columns that both have end up with one type in both.  Staged columns named in the
 * list "ignored", which may be undefined, are passed over.
 */
extern void schema_change_apply(Build *build, const StagedTable *rows, SchemaChangeMode mode,
                                Value ignored);

#endif
