/*
 * builds.h
 *		Which builds of each table are kept, and the pins that hold them.
 *
 * A build is a dict with the columns of xform.known_builds.  Lookups give undefined for none.
 */
#ifndef XFORM_BUILDS_H
#define XFORM_BUILDS_H

#include "datatype/timestamp.h"
#include "value/value.h"

extern Value builds_find_live(const char *schema, const char *name);

/* The build that a run made or left in place, or else the one that was live at the moment. */
extern Value builds_find_as_of(const char *schema, const char *name, Value run_id, Value moment);

/* The latest kept build of a run before the live one's. */
extern Value builds_find_previous(Value live);

/* The live builds of the target's tables that answer to a model's name, unique id or relation. */
extern Value builds_find_model(const char *project, const char *target, const char *model);

/* The live builds of the tables that the run built or reused. */
extern Value builds_of_run(int64 run_id);

/* Gives the build a row of its own, if it has none, and returns that row's id. */
extern int64 builds_remember(Value build);
extern void builds_set_kept(int64 build_id, const char *kept_as);

/* Notes that the table has a new build.  False if it has no remembered ones. */
extern bool builds_supersede(const char *schema, const char *name, TimestampTz moment);

/* The builds that are not pinned, nor among the latest so many to be replaced. */
extern Value builds_expired(const char *schema, const char *name, int64 keep);
extern Value builds_of_project(const char *project);
extern void builds_forget(Value build);

/* Raises if the label is another run's. */
extern void pins_add(const char *project, int64 run_id, const char *label);
extern void pins_hold(int64 run_id, int64 build_id);

/* The id of the run with that label, or undefined. */
extern Value pins_find_label(const char *project, const char *label);

/* Returns the tables that the pin held, as dicts of schema, name and keep.  Raises if no pin. */
extern Value pins_remove(int64 run_id);

#endif
