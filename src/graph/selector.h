/*
 * selector.h
 *		dbt's selection language, parsed: from a command line or from selectors.yml.
 */
#ifndef XFORM_SELECTOR_H
#define XFORM_SELECTOR_H

#include "manifest/manifest.h"
#include "nodes/bitmapset.h"

/* Which of the tests of selected nodes come along with them. */
typedef enum IndirectMode
{
	INDIRECT_EAGER,     /* those with any selected parent */
	INDIRECT_CAUTIOUS,  /* those whose parents are all selected */
	INDIRECT_BUILDABLE, /* those whose parents are all selected, or upstream of what is */
	INDIRECT_EMPTY
} IndirectMode;

/* One "@2+method.argument:value+3". */
typedef struct Criterion
{
	const struct Method *method;
	Value arguments;
	Value value; /* text, unless selectors.yml has it otherwise */
	int parent_depth;
	int child_depth;
	bool parents_of_children;
} Criterion;

typedef enum SelectorKind
{
	SELECTOR_CRITERION,
	SELECTOR_UNION,
	SELECTOR_INTERSECTION,
	SELECTOR_DIFFERENCE /* the first operand less the others */
} SelectorKind;

typedef struct Selector
{
	SelectorKind kind;
	IndirectMode indirect;
	Criterion criterion;
	List *operands;   /* of Selector */
	const char *text; /* set if it deserves a warning when it matches nothing */
	Place place;      /* in selectors.yml, or without a path */
} Selector;

extern IndirectMode indirect_mode_from_name(const char *name);

/* Either list may be NULL.  The mode is for criteria that do not state their own. */
extern Selector *selector_from_lists(const char *selection, const char *exclude, IndirectMode mode);

/* The entry of selectors.yml.  Raises if there is none, or on a mistake in it. */
extern Selector *selector_from_name(const Manifest *manifest, const char *name, IndirectMode mode);

/* The name of the entry that is marked as the default, or NULL. */
extern const char *selector_default_name(const Manifest *manifest);

#endif
