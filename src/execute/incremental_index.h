/*
 * incremental_index.h
 *		The index by which a small batch finds its rows in a large table.
 */
#ifndef XFORM_INCREMENTAL_INDEX_H
#define XFORM_INCREMENTAL_INDEX_H

#include "execute/stage.h"

/*
 * Indexes the node's table on the key, a config's name or list of names, if that will pay for
 * batches like this one and no index serves already.  A key of expressions is left alone.
 */
extern void incremental_index_offer(Build *build, Value key, const StagedTable *batch);

#endif
