/*
 * grants.h
 *		The grants and persist_docs configs.
 */
#ifndef XFORM_GRANTS_H
#define XFORM_GRANTS_H

#include "execute/build.h"

/*
 * Revokes what the config used to give, and from anyone it does not list the privileges that it
 * names.  This comes before the post-hooks, whose own grants stand.
 */
extern void grants_withdraw(Build *build);
extern void grants_give(Build *build);

/* Writes descriptions as comments, and removes those that it wrote and that have since gone. */
extern void comments_apply(Build *build);

#endif
