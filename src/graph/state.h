/*
 * state.h
 *		The other environment that "state:", "result:", deferral and cloning refer to.
 *
 * It is an earlier run in this database, or dbt's artifacts stored as the files of a project.  Each
 * part is read when first needed, as the current user, and raises if it is not there.
 */
#ifndef XFORM_STATE_H
#define XFORM_STATE_H

#include "manifest/invocation.h"
#include "manifest/manifest.h"

typedef struct State State;

/* Call it after parsing.  Finds the options' state and, to defer or clone, sets defer_relation. */
extern void state_attach(Manifest *manifest, const Invocation *invocation);

/* What state_attach() found.  Raises if no state was given to the selection method that asks. */
extern State *state_require(const Manifest *manifest, const char *method);

/* By unique id: each enabled node as dbt's manifest has it, and the text of each macro. */
extern Value state_nodes(State *state);
extern Value state_macros(State *state);

/* The node's status in the state's last run, or NULL. */
extern const char *state_result(State *state, const Resource *node);

/* Whether this environment's last check found the source loaded later than the state's did. */
extern bool state_source_is_fresher(State *state, const Resource *source);

/* The values of "state:", ending in NULL, and whether one holds for the node. */
extern const char *const state_criteria[];
extern bool state_holds(State *state, const char *criterion, const Resource *node);

/* For state.c and state_changes.c.  Members are undefined or NULL until they have been found. */
struct State
{
	const Manifest *manifest;
	const Invocation *invocation;
	const char *name;

	Value artifacts; /* their text by file name, if the state is artifacts */
	const char *project;
	const char *target;

	Value nodes;
	Value macros;
	Value results;
	Value old_load_times;
	Value new_load_times;
	Value changed_macros;
	bool contracts_checked;
};

#endif
