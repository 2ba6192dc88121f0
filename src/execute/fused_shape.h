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
	const Query *reader; /* of the relation's rows, and of no columns yet */
	List *conditions;
	List *lookups;  /* conditions with subqueries */
	Var *looked_up; /* the one column that those read */
	List *keys;
} TestShape;

/* NULL if the query has none of these shapes. */
extern TestShape *shape_of_test(const Query *query);

static inline const RangeTblEntry *
shape_relation(const TestShape *shape)
{
	return linitial(shape->reader->rtable);
}

/* A reader names all of its relation's columns, so the copy shares that of another if it can. */
extern TestShape *shape_copy(const TestShape *shape, const TestShape *other);

extern bool shapes_read_alike(const TestShape *a, const TestShape *b);

#endif
