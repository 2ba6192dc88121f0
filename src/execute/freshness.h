/*
 * freshness.h
 *		How long ago a source was last loaded.
 */
#ifndef XFORM_FRESHNESS_H
#define XFORM_FRESHNESS_H

#include "execute/execute.h"

/*
 * Sets the result's status and message, and as its details max_loaded_at and snapshotted_at (ISO
 * text, in UTC) and age (seconds).  Raises if the age cannot be found.
 */
extern void freshness_check(const NodeTask *task, NodeResult *result);

#endif
