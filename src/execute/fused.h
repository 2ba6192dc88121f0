/*
 * fused.h
 *		Many tests of a relation in one scan.
 *
 * The scan only tells whether a test finds any rows.  One that may is left to its own SQL, which
 * gives the count.
 */
#ifndef XFORM_FUSED_H
#define XFORM_FUSED_H

#include "execute/fused_shape.h"
#include "nodes/bitmapset.h"
#include "utils/snapshot.h"

extern bool fused_can_share_scan(const TestShape *a, const TestShape *b);

/* Whether a scan for this list of TestShape can be quicker than their SQL. */
extern bool fused_is_worthwhile(const List *shapes);

/* The positions in the list of those that find no rows.  Uses at most maintenance_work_mem. */
extern Bitmapset *fused_scan(const List *shapes, Snapshot snapshot);

#endif
