/*
 * loader.h
 *		Reading and rendering a project's text, noting each mistake and carrying on.
 */
#ifndef XFORM_LOADER_H
#define XFORM_LOADER_H

#include "base/problem.h"
#include "common/suggest.h"
#include "context/context.h"

typedef struct Loader
{
	const Invocation *invocation;
	Problems *problems;
	const char *install_path; /* where packages are, with a final slash */
	Value unknown_keys;       /* those that have been warned about */
	MemoryContext scratch;    /* emptied after each render */
} Loader;

/* A value, and where it was written. */
typedef struct Entry
{
	Value value;
	Place place;
} Entry;

typedef enum Rendering
{
	RENDER_TEXT,
	RENDER_NATIVE,     /* as a YAML value */
	RENDER_EXPRESSION, /* the text has no braces around it */
	RENDER_EFFECTS     /* only for what it tells the hooks; gives none */
} Rendering;

/* Whether the place is in somebody else's package, whose loose ends the user cannot tie. */
extern bool loader_is_installed(const Loader *loader, Place place);

/* As invocation_warn(), but a warning that has been made an error becomes a problem. */
extern void loader_warn(Loader *loader, const char *event, Place place, const char *format, ...)
    pg_attribute_printf(4, 5);

/* For the end of a warning: '; perhaps you meant "x"', or nothing. */
extern const char *suggestion_aside(const Suggestion *suggestion);

/* The file's document, which is a mapping or none.  Undefined after a mistake. */
extern Entry loader_read_yaml(Loader *loader, const char *path, const char *text);

/*
 * Calls evaluate() with a new context in scratch memory, and returns a copy of its result:
 * undefined after a mistake, and only then.
 */
extern Value loader_evaluate(Loader *loader, const ContextSpec *spec, Place place,
                             Value (*evaluate)(Context *context, void *arg), void *arg);

/* Likewise, for a string. */
extern Value loader_render(Loader *loader, const ContextSpec *spec, Entry text,
                           Rendering rendering);

/*
 * Renders the strings within a mapping or list in place, except under the keys of the
 * NULL-terminated array, which are for later.  False after a mistake.
 */
extern bool loader_render_tree(Loader *loader, const ContextSpec *spec, Entry tree,
                               const char *const *late_keys);

#endif
