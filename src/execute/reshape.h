/*
 * reshape.h
 *		Giving a table other columns in place, so that it keeps its OID and all that hangs on it.
 */
#ifndef XFORM_RESHAPE_H
#define XFORM_RESHAPE_H

#include "execute/build.h"

typedef struct Reshape
{
	TupleDesc layout; /* that the table will have, with its dropped columns */
	bool is_needed;

	/* Attribute numbers of the table as it is.  A column that moves is dropped and added. */
	Bitmapset *dropped;
	Bitmapset *retyped;
	int first_added; /* index in the layout */
	bool truncates;  /* the attributes from there on are removed, not just marked as dropped */
} Reshape;

/* Attributes can be removed only if the table is going to get new storage. */
extern Reshape reshape_plan(Oid table, TupleDesc columns, bool new_storage);

/* The table must have no rows.  Views stay detached. */
extern void reshape_apply(Build *build, const Reshape *reshape);

#endif
