/*
 * hooks.h
 *		A node's pre- and post-hooks.
 */
#ifndef XFORM_HOOKS_H
#define XFORM_HOOKS_H

#include "execute/build.h"

typedef enum HookTime
{
	HOOKS_BEFORE_BEGIN, /* pre-hooks with transaction: false */
	HOOKS_PRE,
	HOOKS_POST,
	HOOKS_AFTER_COMMIT
} HookTime;

extern bool hooks_exist(const Build *build, HookTime time);

/* Whether the node has post-hooks of either kind. */
extern bool hooks_follow(const Build *build);

/* Whether the post-hooks that have run may have changed the rows. */
extern bool hooks_changed_rows(const Build *build);

/* A hook outside the node's transaction is committed as soon as it has run. */
extern void hooks_run(Build *build, HookTime time);

#endif
