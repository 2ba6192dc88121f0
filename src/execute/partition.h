/*
 * partition.h
 *		Building partitioned tables, and replacing their partitions whole.
 */
#ifndef XFORM_PARTITION_H
#define XFORM_PARTITION_H

#include "execute/stage.h"

/* Whether table_build() must leave the node to partition_build(). */
extern bool partition_is_wanted(const Build *build);

/* Returns the row count. */
extern int64 partition_build(Build *build, TupleDesc columns, const RowSource *source);

/* Gives the node's table, which is being added to, any partitions that the rows need. */
extern void partition_prepare(Build *build, const StagedTable *rows);

/* A condition on all rows of the partitions that these touch; NULL if partition_by has no method.
 */
extern const char *partition_condition(const Build *build, const StagedTable *rows);

/*
 * The leaves to swap in order to replace the stored rows that meet the condition with the staged
 * ones.  NIL if that would take part of a leaf, or a trigger, key or subscriber has to hear of it.
 */
extern List *partition_find_replaceable(Build *build, const StagedTable *rows,
                                        const char *condition);

/* Stages, tests and swaps those leaves. */
extern void partition_replace(Build *build, const StagedTable *rows, const List *leaves);

/* Its partitions, of any depth, that hold rows. */
extern List *partition_leaves(Oid table);

#endif
