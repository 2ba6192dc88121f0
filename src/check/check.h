/*
 * check.h
 *		What the analyser makes of a project that need not have been built.
 */
#ifndef XFORM_CHECK_H
#define XFORM_CHECK_H

#include "access/tupdesc.h"
#include "execute/execute.h"

typedef enum Severity
{
	SEVERITY_ERROR,
	SEVERITY_WARNING,
	SEVERITY_NOT_CHECKED
} Severity;

typedef struct Finding
{
	Severity severity;
	const char *event; /* a warning's name in warn_error_options; else NULL */
	const Resource *node;
	Place place;
	int column; /* from 1; 0 if it is not known */
	const char *message;
	const char *hint; /* or NULL */
} Finding;

typedef enum EdgeKind
{
	EDGE_COPIED,    /* the value is the upstream column's, unchanged */
	EDGE_DERIVED,   /* it is computed from it */
	EDGE_INLINED,   /* from an ephemeral model's column; other edges lead on to its own inputs */
	EDGE_CONDITION, /* the upstream column chooses, joins, groups or orders the node's rows */
} EdgeKind;

typedef struct ColumnEdge
{
	EdgeKind kind;
	const Resource *node;
	const char *column;        /* NULL for a condition, which is all that a test has */
	const Resource *upstream;  /* NULL for a table that the project does not declare */
	const char *upstream_name; /* "orders", "raw.orders" for a source, or "schema.table" */
	const char *upstream_column;
} ColumnEdge;

typedef struct Inspection
{
	List *findings;
	List *edges;               /* of ColumnEdge, likewise; NIL unless lineage was asked for */
	TupleDesc *columns;        /* that each node would have, by its index; NULL where unknown */
	const char **compiled_sql; /* likewise, but only with lineage */
} Inspection;

/*
 * Analyses the task's selected nodes; only its manifest, invocation and selection are used.  Needs
 * a transaction, and changes nothing.  Mistakes in the project become findings, and do not raise.
 */
extern Inspection check_project(const NodeTask *task, bool with_lineage);

/* "orders", "orders.v2", or "raw.orders" for a source. */
extern const char *lineage_name_of(const Resource *node);

typedef struct ColumnUse
{
	const Resource *node;
	const char *column; /* NULL if it is the node's choice of rows, or a test or an exposure */
} ColumnUse;

/* All that depends on the column, as a list of ColumnUse in graph order. */
extern List *lineage_downstream(const Inspection *inspection, const Resource *node,
                                const char *column);

#endif
