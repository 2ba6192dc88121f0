/*
 * sql.h
 *		Small helpers for naming relations in SQL and reading their catalog rows.
 */
#ifndef XFORM_EXECUTE_SQL_H
#define XFORM_EXECUTE_SQL_H

#include "access/htup.h"
#include "catalog/pg_class.h"

#include "base/query.h"

/* Runs SQL that xform wrote; errors cite the node. */
extern QueryResult run_sql(const char *format, ...) pg_attribute_printf(1, 2);

/* SQL made from a config, for which errors cite that place. */
extern SqlText sql_at(Place place, const char *text);

/* Changes a setting until AtEOXact_GUC() is given the result, or an error is raised. */
extern int setting_override(const char *name, const char *value);

/* Schema and name, quoted. */
extern char *qualified_name(Oid relation);
extern RangeVar *relation_range_var(Oid relation);

/* "TABLE", "VIEW" ... as DROP wants it. */
extern const char *relation_keyword(Oid relation);

/* Copies from pg_class. */
extern HeapTuple relation_class_row(Oid relation);
extern Form_pg_class relation_class(Oid relation);

/* Its reloptions; 0 if it has none, or for InvalidOid. */
extern Datum relation_options(Oid relation);

/* A copy of its tuple descriptor, with dropped columns.  The caller holds a lock. */
extern TupleDesc relation_layout(Oid relation);

/* Whether this transaction has run INSERT, UPDATE, DELETE or MERGE on it. */
extern bool relation_was_written(Oid relation);

/* Whether it is a table whose rows are all in its own storage, which can therefore be swapped. */
extern bool relation_is_plain_heap(Oid relation);

/* Whether Citus may have copies of it, which only a statement in SQL would change too. */
extern bool relation_is_on_other_nodes(Oid relation);

/*
 * Visits every row, in relation_layout().  The caller has a lock.  No privilege or policy is
 * heeded, unless Citus holds the rows.
 */
extern void relation_scan(Oid relation, Snapshot snapshot,
                          bool (*visit)(void *arg, TupleTableSlot *row), void *arg);

/* Whether two columns have one type, modifier and collation. */
extern bool column_types_equal(const FormData_pg_attribute *a, const FormData_pg_attribute *b);

/* The column of that name, or NULL; and for that case a hint that names the nearest, or NULL. */
extern Form_pg_attribute columns_find(TupleDesc columns, const char *name);
extern const char *columns_suggest(TupleDesc columns, const char *name);

/* Its columns, less the dropped ones. */
extern TupleDesc relation_live_columns(Oid relation);

/* Whether the columns begin with all of the prefix's, by name and type. */
extern bool columns_begin_with(TupleDesc columns, TupleDesc prefix);

/* Their names, quoted, with commas between. */
extern const char *column_list(TupleDesc columns);

/* The type as DDL has it, with any COLLATE. */
extern char *column_type_sql(const FormData_pg_attribute *column);

#endif
