/*
 * partition_route.h
 *		Sorting staged rows into a partitioned table's leaves, by the server's own rules.
 */
#ifndef XFORM_PARTITION_ROUTE_H
#define XFORM_PARTITION_ROUTE_H

#include "execute/stage.h"

/* The OIDs of the leaves that the rows belong in.  Raises if a row has none. */
extern List *partition_route_leaves(Oid table, const StagedTable *rows);

/*
 * Writes each row, frozen, to the table that is at the same place in "destinations" as its leaf is
 * in "leaves".  The rows have the table's columns and types, in any order, and may have others.
 */
extern void partition_route_rows(Oid table, const StagedTable *rows, const List *leaves,
                                 const List *destinations);

#endif
