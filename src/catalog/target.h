/*
 * target.h
 *		Targets: where a project builds, and with what vars and environment.
 */
#ifndef XFORM_TARGET_H
#define XFORM_TARGET_H

#include "catalog/project.h"
#include "manifest/invocation.h"

#define DEFAULT_TARGET_NAME "default"
#define DEFAULT_TARGET_SCHEMA "analytics"
#define DEFAULT_TARGET_THREADS 4

/* Sets the target, vars and env from the named target, or with NULL from the default one. */
extern void target_apply(const Project *project, const char *name, Invocation *invocation);

/* Adds a row of xform.targets, and returns it with its defaults filled in. */
extern Value target_insert(const Project *project, Value row);
extern void target_delete(const Project *project, const char *name);

#endif
