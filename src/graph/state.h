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

/* The state's enabled nodes; and a new dict of one as dbt's manifest has it, or undefined. */
extern Value state_node_ids(State *state);
extern Value state_node(State *state, const char *unique_id);

/* The text of each macro, by unique id. */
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

	bool is_artifacts;
	List *files; /* of ProjectFile, if it is */
	const char *project;
	const char *target;

	const char *old_text; /* of manifest.json */
	const Manifest *old_manifest;
	Value nodes; /* by unique id, where each is in the one or the other */
	Value macros;
	Value results;
	Value old_load_times;
	Value new_load_times;
	Value changed_macros;
	bool contracts_checked;
};

#endif
