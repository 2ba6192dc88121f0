/*
 * history.h
 *		Runs and their results.
 */
#ifndef XFORM_HISTORY_H
#define XFORM_HISTORY_H

#include "manifest/invocation.h"
#include "manifest/result.h"

/* Adds a list of NodeResult to the invocation's run, in the current transaction. */
extern void history_save_results(const Invocation *invocation, const List *results);

#endif
