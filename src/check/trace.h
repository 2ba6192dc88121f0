/*
 * trace.h
 *		Following a value of an analysed query back to the columns of relations.
 */
#ifndef XFORM_TRACE_H
#define XFORM_TRACE_H

#include "nodes/parsenodes.h"

/* One level of the query: itself, a subquery or a CTE. */
typedef struct Level Level;

/* What chooses, joins, groups or orders a level's rows.  A top-level AND or OR is taken apart. */
typedef struct Condition
{
	Level *level;
	Node *expression;
} Condition;

/* A column of a relation, of a stand-in for one, or of a CTE on the way there. */
typedef struct Origin
{
	const RangeTblEntry *entry;
	int number;
	const char *cte_column; /* its name, if it is a CTE's */
} Origin;

typedef struct Trace
{
	List *origins;    /* may repeat */
	List *operations; /* every expression met, other than a plain column */
} Trace;

typedef struct Tracer
{
	Level *top;
	List *conditions; /* of all levels */
	struct HTAB *levels;
	int pass;
} Tracer;

extern Tracer *tracer_create(Query *query);

/* The query's output column of that number, from 1. */
extern Trace trace_output(Tracer *tracer, int number);
extern Trace trace_expression(Tracer *tracer, Level *level, Node *expression);

#endif
