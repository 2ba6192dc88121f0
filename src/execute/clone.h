/*
 * clone.h
 *		dbt clone: a node's relation as a view of the state's.
 */
#ifndef XFORM_CLONE_H
#define XFORM_CLONE_H

#include "execute/build.h"

/* Returns what execute_node() does. */
extern List *clone_run(const NodeTask *task);

/* How build_run() makes the node that clone_run() hands it. */
extern const Materialization clone_materialization;

#endif
