/*
 * context.h
 *		The names that dbt gives to templates: ref, var, config, adapter, macros and the rest.
 */
#ifndef XFORM_CONTEXT_H
#define XFORM_CONTEXT_H

#include "base/query.h"
#include "common/version.h"
#include "manifest/invocation.h"
#include "manifest/manifest.h"
#include "nodes/bitmapset.h"

/* Each name exists in some of these. */
typedef enum Phase
{
	PHASE_PROJECT = 1 << 0,     /* dbt_project.yml, packages.yml, selectors.yml */
	PHASE_PROPERTIES = 1 << 1,  /* property files */
	PHASE_DESCRIPTION = 1 << 2, /* descriptions, which add doc() */
	PHASE_NAMING = 1 << 3,      /* generate_schema_name and its kin */
	PHASE_PARSE = 1 << 4,       /* a node's code, with execute false; runs no SQL */
	PHASE_EXECUTE = 1 << 5
} Phase;

/* The only way back up to the stage that is rendering.  Members may be NULL. */
typedef struct StageHooks
{
	void *stage;

	/* PHASE_DESCRIPTION */
	void (*record_doc)(void *stage, const char *unique_id);

	/* PHASE_PARSE */
	void (*record_reference)(void *stage, const Reference *reference);
	void (*record_config)(void *stage, Value config, Place place);
	void (*record_macro)(void *stage, const Macro *macro);

	/* PHASE_EXECUTE: what ref(), source() or function() gives for the node. */
	Value (*resolve_relation)(void *stage, const Resource *node);

	/* PHASE_EXECUTE: the columns that the adapter is to report of a relation, built or not; or
	 * NULL. */
	TupleDesc (*expected_columns)(void *stage, const char *schema, const char *name);
} StageHooks;

typedef struct ContextSpec
{
	Phase phase;
	const Invocation *invocation;
	const Manifest *manifest;  /* NULL in PHASE_PROJECT */
	const Package *package;    /* whose vars and macros come first; may be NULL there too */
	const Resource *node;      /* or NULL */
	const Bitmapset *selected; /* for selected_resources */
	Value batch;               /* model.batch, or undefined */
	StageHooks hooks;
} ContextSpec;

typedef struct Context Context;

/*
 * Cheap: names are made when first used.  It all lives in the current memory context, and whatever
 * is rendered with it must be allocated there too.
 */
extern Context *context_create(const ContextSpec *spec);
extern Render *context_render(Context *context);

/* Adds a name, such as sql or results, or overrides one. */
extern void context_set(Context *context, const char *name, Value value);
extern Value context_get(Context *context, const char *name);

/* Sets sql, compiled_code and the fields of model that hold it. */
extern void context_set_compiled_code(Context *context, const SqlText *sql);

/* Makes the macro, with or without "package.", return this value; or sets any other name to it. */
extern void context_override(Context *context, const char *name, Value value);

/* The macro that this name, with or without "package.", means here; or NULL. */
extern const Macro *context_find_macro(Context *context, const char *name);
extern Value context_call_macro(Context *context, const char *name, const Arguments *arguments);

/*
 * The project's or a package's macro that takes the place of this bundled one, by its name or
 * through dispatch; or NULL, in which case a native shortcut may stand in for it.
 */
extern const Macro *context_find_override(Context *context, const char *name);

/* The macro of a materialization, by dbt's order of preference; or NULL. */
extern const Macro *context_find_materialization(Context *context, const char *name);

/* Calls a macro that has been found.  Arguments may be NULL, here and above. */
extern Value context_run_macro(Context *context, const Macro *macro, const Arguments *arguments);

extern bool macro_is_bundled(const Macro *macro);

#endif
