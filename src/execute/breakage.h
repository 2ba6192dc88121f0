/*
 * breakage.h
 *		What becomes of a dependent that a change breaks.
 */
#ifndef XFORM_BREAKAGE_H
#define XFORM_BREAKAGE_H

#include "execute/build.h"
#include "execute/dependents.h"

/* Fails the build, naming the dependent.  The cause is a message, or NULL. */
extern NO_RETURN void breakage_refuse(const Build *build, const Dependent *dependent,
                                      const char *cause);

/* The error as a cause. */
extern const char *breakage_cause(const ErrorData *error);

/* Notes whether the node's view may read another environment's tables, by defer or clone. */
extern void breakage_note_borrowing(Build *build);

/* Whether it is such a view of another environment, which must not stand in this one's way. */
extern bool breakage_is_borrower(const Build *build, const Dependent *dependent);

/* Drops or redefines a view of either kind if it is expendable, and otherwise refuses. */
extern void breakage_resolve_view(Build *build, const Dependent *view, const char *cause);

/* Whether this run will rebuild the table that the foreign key is on, and add the key again. */
extern bool breakage_key_returns(const Build *build, const Dependent *key);

#endif
