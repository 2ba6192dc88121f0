/*
 * gates.h
 *		The tests that a node must pass before it is published.  See also gates_preview().
 */
#ifndef XFORM_GATES_H
#define XFORM_GATES_H

#include "execute/stage.h"

extern List *gates_create(const NodeTask *task);

/*
 * Lets them look at the rows as they are written to an empty table: the node's own, or one for
 * gates_preview().  Nothing else may change those rows before the gates are run.
 */
extern RowWatcher gates_watch(Build *build, Oid table);

/* Makes gates_settle() run them all, whatever a preview showed. */
extern void gates_forget(Build *build);

/* Runs those that have not seen the relation as it is now, and raises if one stops the build. */
extern void gates_settle(Build *build);

/* Whether there are failures to store. */
extern bool gates_have_rows(const Build *build);

/* Stores their failures, once the node's work is committed or rolled back; returns their results.
 */
extern List *gates_finish(Build *build);

#endif
