/*
 * fused_lookup.h
 *		Trying a condition with a subquery once for each distinct value, not once for each row.
 */
#ifndef XFORM_FUSED_LOOKUP_H
#define XFORM_FUSED_LOOKUP_H

#include "execute/fused_shape.h"
#include "utils/snapshot.h"

typedef struct Lookup Lookup;

extern Lookup *lookup_create(const TestShape *shape, Size memory_limit);

/* Takes a value of the shape's looked-up column.  False if there are too many to keep. */
extern bool lookup_add(Lookup *lookup, Datum value, bool is_null);

/* Whether any of the values meets the shape's lookups. */
extern bool lookup_finds_any(Lookup *lookup, Snapshot snapshot);

#endif
