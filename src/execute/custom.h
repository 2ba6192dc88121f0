/*
 * custom.h
 *		Relations that a project's own macros create.
 */
#ifndef XFORM_CUSTOM_H
#define XFORM_CUSTOM_H

#include "execute/build.h"

/* Runs the macro that the node's "materialized" names. */
extern void custom_materialize(Build *build);

/*
 * Makes the node's relation by the project's create_table_as or create_view_as; the type is
 * "table" or "view".  Returns the row count, or -1.
 */
extern int64 custom_create_relation(Build *build, const char *type, const SqlText *sql);

/* Creates or replaces a SQL function and its overloads. */
extern void custom_create_function(const NodeTask *task, NodeResult *result);

#endif
