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
#include "execute/stage.h"
#include "nodes/bitmapset.h"
#include "utils/snapshot.h"

typedef struct FusedScan FusedScan;

/* Whether a scan for this list of TestShape can be quicker than their SQL. */
extern bool fused_is_worthwhile(const List *shapes);

/* Takes a list of TestShape that can share a scan.  Uses at most maintenance_work_mem. */
extern FusedScan *fused_begin(const List *shapes);

/* The rows come in one of two ways: the scan reads them, or sees them being written. */
extern void fused_read(FusedScan *scan, Snapshot snapshot);
extern RowWatcher fused_watch(FusedScan *scan, TupleDesc layout);

/* Whether the test may be given to a scan that watches, where an error would fail the write. */
extern bool fused_can_watch(const TestShape *shape);

/* The positions in the list of those that find no rows. */
extern Bitmapset *fused_end(FusedScan *scan, Snapshot snapshot);

#endif
