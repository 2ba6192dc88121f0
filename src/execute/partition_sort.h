/*
 * partition_sort.h
 *		Sending rows to a partitioned table's leaves while the query that gives them runs.
 */
#ifndef XFORM_PARTITION_SORT_H
#define XFORM_PARTITION_SORT_H

#include "execute/partition_scheme.h"

/*
 * Writes each row whose leaf is evident to the table that is at the same place in "twins" as that
 * leaf is in "leaves".  Returns the others, staged, with the count of all.
 */
extern StagedTable partition_sort_into(Build *build, const RowSource *source, const List *leaves,
                                       const List *twins);

/*
 * Fills a table that is new, and so unseen, making its partitions.  Returns the row count, and
 * sets a list of those Partition.
 */
extern int64 partition_sort_anew(Build *build, Oid table, const Scheme *scheme,
                                 const RowSource *source, List **partitions);

#endif
