/*
 * incremental.h
 *		Models that add to their table rather than rebuild it.
 */
#ifndef XFORM_INCREMENTAL_H
#define XFORM_INCREMENTAL_H

#include "execute/stage.h"

extern void incremental_materialize(Build *build);

/* Raises if the model's config could not serve a later run, so that the first already fails. */
extern void incremental_check_config(Build *build);

/* Whether there is a table to add to, and no full refresh was asked for. */
extern bool incremental_can_extend(const Build *build);

/* Makes the table anew from these rows. */
extern void incremental_rebuild(Build *build, const RowSource *source);

/* Brings these rows into the table by the model's strategy, and sets the result's row count. */
extern void incremental_extend(Build *build, const StagedTable *rows);

/* Renews the statistics if that many new rows are enough to mislead the planner. */
extern void incremental_analyze_if_grown(Oid relid, int64 new_rows);

/* Warns if the model has been edited since its table was last made anew. */
extern void incremental_warn_if_edited(const Build *build);

#endif
