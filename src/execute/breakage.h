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

/* Drops or redefines a view of either kind if this run will rebuild it, and otherwise refuses. */
extern void breakage_resolve_view(Build *build, const Dependent *view, const char *cause);

/* Whether this run will rebuild the table that the foreign key is on, and add the key again. */
extern bool breakage_key_returns(const Build *build, const Dependent *key);

#endif
