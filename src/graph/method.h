/*
 * method.h
 *		The ways in which a criterion picks nodes: tag:, path:, config.materialized: ...
 */
#ifndef XFORM_METHOD_H
#define XFORM_METHOD_H

#include "graph/selector.h"

#define WILDCARDS "*?[]"

/* Holds what the searches of one selection share. */
typedef struct Searcher Searcher;

/* One criterion being tried on nodes. */
typedef struct Search
{
	Searcher *searcher;
	const Manifest *manifest;
	const Criterion *criterion;
	const char *text; /* its value */
} Search;

typedef struct Method
{
	const char *name;
	int types;

	/* NULL for "selector:", whose nodes are those of other selectors. */
	bool (*matches)(const Search *search, const Resource *node);

	/* The values that select the node, for near matches too: a string, a list of them, or absent.
	 */
	Value (*values_of)(const Resource *node);

	/* If set, a criterion's last word must be a word of those values for the node to match. */
	const char *separator;

	const char *const *choices; /* if only some values are valid; ends in NULL */
} Method;

/* Raises if there is no such method. */
extern const Method *method_from_name(const char *name);

/* The method of a criterion that names none. */
extern const Method *method_default(const char *value);

/* Raises on a value that the method cannot take. */
extern void method_check_value(const Method *method, const char *text);

extern Searcher *searcher_create(const Manifest *manifest);

/* The nodes that match, before graph operators. */
extern Bitmapset *searcher_find(Searcher *searcher, const Criterion *criterion);

/* For a criterion that matched nothing, a hint with the nearest value that would have; or NULL. */
extern char *searcher_suggest(Searcher *searcher, const Criterion *criterion);

/* Whether a node of the root project has this among the values of the search's method. */
extern bool search_root_has(const Search *search, Value value);

/* Python's fnmatch. */
extern bool wildcard_matches(const char *pattern, const char *text);

#endif
