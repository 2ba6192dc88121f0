/*
 * snapshot_capture.h
 *		"capture: every_change": the trigger on a snapshot's source, and reading what it queued.
 */
#ifndef XFORM_SNAPSHOT_CAPTURE_H
#define XFORM_SNAPSHOT_CAPTURE_H

#include "execute/build.h"

typedef struct CaptureSource
{
	Oid table;
	const char *columns; /* a select list that makes a row of it from column_names and image */
	const char *query;   /* the snapshot's query, reading the CTE xform_row in its place */
} CaptureSource;

/* Raises unless each row of the node's query comes from one row of one local table. */
extern CaptureSource capture_analyze(const Build *build);

/* Leaves the snapshot with a trigger on this table, and none elsewhere; on none for InvalidOid. */
extern void capture_attach(Oid snapshot, Oid table);

/* Deletes what was queued for snapshots that have been dropped. */
extern void capture_forget_dropped(void);

#endif
