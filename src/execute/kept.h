/*
 * kept.h
 *		Earlier builds of a table: keeping them, pinning them and going back to one.
 */
#ifndef XFORM_KEPT_H
#define XFORM_KEPT_H

#include "execute/build.h"

/* Builds and pins of a project wait for each other; builds do not wait for builds. */
extern void kept_lock_pins(const char *project, bool for_session);

/*
 * Keeps the live build, if it is pinned or keep_builds is set, before its rows are replaced.  If
 * the caller holds the lock and has no more use for the storage, that is taken; else it is copied.
 */
extern void kept_save(const Build *build, bool take_storage);

/* The same for rows that will be changed in place, which are copied only for a pin. */
extern void kept_save_if_pinned(const Build *build);

/* Notes that the relation has a new build, and drops the kept ones that are no longer wanted. */
extern void kept_note_build(Build *build);

/* Where the rows of a build (catalog/builds.h) are: the table itself, a kept one or InvalidOid. */
extern Oid kept_find_rows(Value build);

/* Returns how many tables are held, and warns of each that has moved on. */
extern int kept_pin(const char *project, int64 run_id, const char *label);
extern void kept_unpin(const char *project, int64 run_id);

/* Publishes the build of that run, or if absent the one before, and returns the build's run. */
extern int64 kept_roll_back(const Invocation *invocation, const char *model, Value run_id);

extern void kept_drop_project(const char *project);

#endif
