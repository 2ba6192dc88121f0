/*
 * distribution.h
 *		Tables that Citus spreads over several servers: the config distribute_by.
 *
 * Their rows are written by INSERT ... SELECT, so that they can stay on the workers.
 */
#ifndef XFORM_DISTRIBUTION_H
#define XFORM_DISTRIBUTION_H

#include "base/citus.h"
#include "execute/stage.h"

extern bool distribution_is_configured(const Resource *node);

/* Raises if it is. */
extern void distribution_refuse(const Build *build, const char *what);

/* How the node's table is to be spread when it is rebuilt.  Raises if the config cannot be met. */
extern Distribution distribution_wanted(const Build *build);

/* How it is spread after this build.  One that is only added to stays as Citus has it. */
extern Distribution distribution_in_effect(const Build *build, bool is_added_to);

/* Whether a table that Citus manages, or is to manage, cannot take such rows as it is. */
extern bool distribution_needs_new_table(const Build *build, TupleDesc columns);

/* Spreads the node's table, which is new and empty, as wanted: beside "peer", if that is valid. */
extern void distribution_apply(Build *build, Distribution wanted, Oid peer);

/* A table that the rows come from and can be colocated with, or InvalidOid. */
extern Oid distribution_find_peer(Distribution wanted, TupleDesc columns, const RowSource *source);

/* Like stage_fill(), for a table that Citus manages. */
extern int64 distribution_fill(Build *build, Oid table, const RowSource *source);

/* An unlogged table of the rows, spread like that and beside the peer.  The caller drops it. */
extern StagedTable distribution_stage(Build *build, TupleDesc columns, const RowSource *source,
                                      Distribution how, Oid peer);

/* The same, beside the node's table: by the column that it is distributed by, unless one is named.
 */
extern StagedTable distribution_stage_beside(Build *build, TupleDesc columns,
                                             const RowSource *source, const char *column);

/* Which part of the unique_key the distribution column is, or else -1 or an error. */
extern int distribution_find_in_key(Build *build, Distribution how, bool is_required);

/*
 * Comes before rows with these columns are added to the node's table.  Distributes that if it is
 * not yet, and tells the macros how it is spread: xform_distribution has the "column", and its
 * "key_position".
 */
extern void distribution_prepare(Build *build, TupleDesc columns);

#endif
