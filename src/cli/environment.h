/*
 * environment.h
 *		Environment variables: .env, dbt's own, and those that a project's templates read.
 */
#ifndef XFORM_ENVIRONMENT_H
#define XFORM_ENVIRONMENT_H

#include "value/value.h"

/* Sets the variables of the nearest .env, unless they are set already. */
extern void environment_load_file(void);

/* The variable that stands for a flag, as DBT_FULL_REFRESH does for --full-refresh, or NULL. */
extern const char *environment_for_flag(const char *flag);

/* Dicts of names and values. */
extern Value environment_with_prefix(const char *prefix);
extern Value environment_asked_for(Value files, const char *vars);

#endif
