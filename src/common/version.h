/*
 * version.h
 *		Semantic versions, and dbt's bounds on them.
 */
#ifndef XFORM_VERSION_H
#define XFORM_VERSION_H

#include "common/runtime.h"

#define XFORM_VERSION "1.0"

/* The version of dbt that xform stands in for. */
#define DBT_VERSION "1.12.8"

/* These raise if a version is not such as "1.2.3" or "1.2.3-rc1". */
extern int version_compare(const char *a, const char *b);
extern bool version_is_prerelease(const char *version_or_bound);

/* A bound is a version, after =, <, <=, > or >= if need be. */
extern bool version_satisfies(const char *version, const char *bound);

#endif
