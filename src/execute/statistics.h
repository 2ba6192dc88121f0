/*
 * statistics.h
 *		ANALYZE, with a sample that suits the table, so that the next query is planned well.
 */
#ifndef XFORM_STATISTICS_H
#define XFORM_STATISTICS_H

#include "nodes/pg_list.h"

/* With its partitions.  A table that Citus manages is analysed only just after a commit. */
extern void statistics_gather(Oid table);

/* Enough to choose a join, for a table that is about to be merged into another. */
extern void statistics_gather_roughly(Oid table);

/* The more there are in the list, the smaller the sample of each. */
extern void statistics_gather_parts(const List *tables);

/* Unless the statistics still serve after that many rows have been added. */
extern void statistics_refresh(Oid table, int64 new_rows);

#endif
