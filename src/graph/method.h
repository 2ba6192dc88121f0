/*
 * method.h
 *		The ways in which a criterion picks nodes: tag:, path:, config.materialized: ...
 */
#ifndef XFORM_METHOD_H
#define XFORM_METHOD_H

#include "graph/selector.h"

typedef struct Method Method;

/* Raises if there is no such method, or xform does not support it. */
extern const Method *method_from_name(const char *name);

/* The method of a criterion that names none. */
extern const Method *method_default(const char *value);

/* True for "selector:", whose nodes are those of other selectors and not for the functions below.
 */
extern bool method_names_selectors(const Method *method);

/* The nodes that match, before graph operators.  Raises on a value that the method cannot take. */
extern Bitmapset *method_search(const Manifest *manifest, const Criterion *criterion);

/* For a criterion that matched nothing, a hint with the nearest value that would have; or NULL. */
extern char *method_suggest(const Manifest *manifest, const Criterion *criterion);

/* Python's fnmatch. */
extern bool wildcard_matches(const char *pattern, const char *text);

#endif
