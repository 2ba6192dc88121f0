/*
 * fused_shape.h
 *		Recognising a test that a pass over one relation's rows can show to find nothing.
 *
 * This goes by the analysed query and not by the test's name, so it serves any test of these
 * shapes, however its macro is written or overridden.
 */
#ifndef XFORM_FUSED_SHAPE_H
#define XFORM_FUSED_SHAPE_H

#include "nodes/parsenodes.h"

/*
 * The test finds nothing if no row meets all the conditions and lookups; or, if it has keys, if no
 * two rows that meet the conditions have the same ones.  Expressions read range table entry 1.
 */
typedef struct TestShape
{
	const Query *reader; /* the query whose FROM is the relation */
	const RangeTblEntry *relation;
	List *conditions;
	List *lookups;  /* conditions with subqueries */
	Var *looked_up; /* the one column that those read */
	List *keys;
} TestShape;

/* NULL if the query has none of these shapes. */
extern TestShape *shape_of_test(const Query *query);

#endif
