/*
 * incremental_index.h
 *		The index by which a small batch finds its rows in a large table.
 */
#ifndef XFORM_INCREMENTAL_INDEX_H
#define XFORM_INCREMENTAL_INDEX_H

#include "execute/stage.h"

/*
 * These index the node's table on its unique_key, or its event_time, if that will pay for batches
 * like this one and no index serves already.  A config that is an expression is left alone.
 */
extern void incremental_index_key(Build *build, const StagedTable *batch);
extern void incremental_index_period(Build *build, const StagedTable *batch);

#endif
