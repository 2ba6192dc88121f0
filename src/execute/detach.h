/*
 * detach.h
 *		Taking a relation's dependents out of the way of a change, and putting them back.
 */
#ifndef XFORM_DETACH_H
#define XFORM_DETACH_H

#include "execute/build.h"
#include "execute/dependents.h"

typedef enum Fate
{
	FATE_KEEP,
	FATE_DETACH,      /* counts as late for views and foreign keys */
	FATE_DETACH_LATE, /* until the post-hooks have run, which may make the same thing */
	FATE_DISCARD
} Fate;

typedef Fate (*FateChooser)(const Build *build, const Dependent *dependent, const void *arg);

/*
 * Takes away the dependents that are not to be kept, and the foreign keys that rest on those,
 * under the locks that this needs.  Raises, by name, if one could not be put back.
 */
extern void detach_dependents(Build *build, Oid relation, FateChooser choose, const void *arg);

/* Whether a dependent of that name is waiting to be put back. */
extern bool detached_includes(const Build *build, const char *name);

/* Put back what FATE_DETACH took, and everything.  They raise, by name, if one no longer works. */
extern void detached_restore_early(Build *build);
extern void detached_restore_all(Build *build);

/* Checks the foreign keys from and to the relation, after its storage was swapped. */
extern void foreign_keys_check(Build *build);

#endif
