/*
 * publish.h
 *		Changing a relation that others are reading, or have built upon.
 */
#ifndef XFORM_PUBLISH_H
#define XFORM_PUBLISH_H

#include "access/tupdesc.h"
#include "execute/build.h"
#include "storage/lockdefs.h"

/* Waits for any other run that is working on the relation or schema of that name. */
extern void lock_name(const char *name, bool for_session);
extern void lock_name_in_mode(const char *name, LOCKMODE mode, bool for_session);

/*
 * Waits for the builds of tables that foreign keys join to this one.  Each may need the other's
 * lock to publish, or that of a table which both have read.
 */
extern void lock_foreign_keys(const Build *build, bool for_session);

/*
 * Takes AccessExclusiveLock on the relation, and on the views above it if asked, without letting
 * readers queue behind the wait.  Raises, naming who is in the way, if that takes too long.
 */
extern void publish_lock(const Build *build, bool with_views);

/* The same for a list of OIDs, all or none. */
extern void publish_lock_relations(const Build *build, const List *relations);

/* The views above the relation and then itself, in the order to lock them. */
extern List *publish_with_views(Oid relation);

/* The tables at the other end of the relation's foreign keys, in either direction. */
extern List *publish_key_partners(Oid relation);

/* Keeps DDL and VACUUM away from the relation, if there is one, but no reader or writer. */
extern void publish_reserve(Build *build);

/*
 * Takes away the views, policies, indexes and the like that depend on these columns (attribute
 * numbers), so that they can be retyped or dropped.  It locks what it needs.  They are put back
 * before the commit, and one that no longer works fails the build by name.
 */
extern void dependents_detach_columns(Build *build, const Bitmapset *columns);

/*
 * Drops the relation, if there is one, and calls create() to make another of that name, of any
 * kind.  Grants, comments and dependent views carry over.  Requires ownership.
 */
extern void relation_replace(Build *build, void (*create)(Build *build, void *arg), void *arg);

/*
 * Gives a table or materialized view that is changed in place the indexes that its config lists
 * and the constraints of its contract, and drops those that it no longer does.
 */
extern void declarations_apply(Build *build);

/* Whether declarations_apply() has anything to do. */
extern bool declarations_changed(Build *build);

/* If the model has an enforced contract, raises unless these columns meet it. */
extern void contract_check(Build *build, TupleDesc columns);

/*
 * Runs the gates on a relation of the node's schema, as if it had the node's name, and raises if
 * one stops the build.  Readers need not then wait for the tests once the lock is taken.
 */
extern void gates_preview(Build *build, Oid staged);

#endif
