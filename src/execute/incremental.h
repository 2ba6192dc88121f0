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

/* Warns if the model has been edited since its table was last made anew. */
extern void incremental_warn_if_edited(const Build *build);

#endif
