/*
 * project.h
 *		Projects, their owners, and who may use them.
 */
#ifndef XFORM_PROJECT_H
#define XFORM_PROJECT_H

#include "value/value.h"

typedef struct Project
{
	const char *name;
	Oid owner; /* InvalidOid if the role has been dropped */
} Project;

/*
 * Raises unless the project exists and the current user has its owner's privileges.  A NULL name
 * means the current project.
 */
extern Project project_open(const char *name);

/* Keeps a project of that name from being dropped during this transaction, as opening it does. */
extern void project_hold(const char *name);

/* Like project_open(), but a missing project is created for the current user, who must be allowed
 * one. */
extern Project project_open_or_create(const char *name);

/* False if it does not exist, or is not the current user's to see. */
extern bool project_is_visible(const char *name);

/*
 * These store a row of xform.projects, whose owner is given apart.  They check that the current
 * user may act as that owner.
 */
extern void project_create(Value row, Oid owner);
extern void project_update(const Project *project, Value row, Oid owner);

/* Removes its files, targets and history; what it built stays. */
extern void project_drop(const Project *project);

#endif
