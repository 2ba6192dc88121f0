/*
 * manifest.h
 *		A parsed project and its packages.  Read-only once parse/ has returned it.
 */
#ifndef XFORM_MANIFEST_H
#define XFORM_MANIFEST_H

#include "jinja/jinja.h"
#include "manifest/node.h"

typedef struct Package
{
	const char *name; /* the bundled macros are in "dbt" and "dbt_postgres" */
	const char *root; /* "" or "dbt_packages/x/"; NULL if bundled */
	Value settings;   /* dbt_project.yml, rendered as dbt renders it */
	Value vars;       /* what var() sees in this package, less the command's own */
	bool has_macros;  /* manifest_add_macro() sets it */
} Package;

typedef struct Macro
{
	const char *unique_id;
	const char *name;
	const Package *package;
	const char *original_file_path;
	Place place;
	const char *text;
	Value properties;           /* description, arguments, meta */
	const TemplateBlock *block; /* use macro_block() */
} Macro;

typedef struct Manifest
{
	MemoryContext memory;
	List *packages; /* of Package, the root project first */
	List *macros;
	List *nodes;         /* of Resource, enabled */
	List *disabled;      /* of Resource */
	Value docs;          /* dicts by unique id, with dbt's fields */
	Value groups;        /* likewise */
	Value selectors;     /* the entries of selectors.yml by name */
	struct State *state; /* see graph/state.h; NULL in workers */
	struct ManifestIndex *index;
} Manifest;

/* In the current memory context, which becomes the manifest's. */
extern Manifest *manifest_create(void);
extern void manifest_add_macro(Manifest *manifest, Macro *macro);

/* Numbers the node and makes it known to the lookups, so add it once its names are final. */
extern void manifest_add_node(Manifest *manifest, Resource *node);
extern void manifest_add_disabled(Manifest *manifest, Resource *node);

/* Does nothing if the edge is there already. */
extern void manifest_add_edge(Resource *parent, Resource *child);

extern const Package *manifest_root(const Manifest *manifest);

/* These return NULL if there is no such thing. */
extern const Package *manifest_find_package(const Manifest *manifest, const char *name);
extern const Macro *manifest_find_macro(const Manifest *manifest, const char *package,
                                        const char *name);
extern Resource *manifest_find_node(const Manifest *manifest, const char *unique_id);

extern Resource *manifest_node(const Manifest *manifest, int index);

/* An entry of "flags" in the root's dbt_project.yml, or undefined. */
extern Value manifest_flag(const Manifest *manifest, const char *name);

/* The macros of that name, in any package. */
extern const List *manifest_macros_named(const Manifest *manifest, const char *name);

typedef enum ReferenceKind
{
	REFERENCE_REF,
	REFERENCE_SOURCE,
	REFERENCE_METRIC,
	REFERENCE_FUNCTION
} ReferenceKind;

/* One call of ref(), source(), metric() or function(). */
typedef struct Reference
{
	ReferenceKind kind;
	const char *qualifier; /* the package, or NULL; for a source, the source's name */
	const char *name;
	Value version;
	Place place;
} Reference;

/*
 * What the reference means to code in that package, by dbt's search order; or NULL.  Raises if it
 * could mean nodes of several other packages.
 */
extern Resource *manifest_resolve(const Manifest *manifest, const Reference *reference,
                                  const char *from_package);

/* A disabled node that the reference would mean, or NULL. */
extern Resource *manifest_resolve_disabled(const Manifest *manifest, const Reference *reference);

/* Raises why it did not resolve: missing, with the nearest name, or disabled. */
extern NO_RETURN void manifest_raise_unresolved(const Manifest *manifest,
                                                const Reference *reference, const Resource *from);

/* Parsed on first use, in the manifest's memory. */
extern const TemplateBlock *macro_block(const Manifest *manifest, const Macro *macro);

/* For workers.  Seeds' files are left out.  The result points into the bytes. */
extern void manifest_pack(StringInfo out, const Manifest *manifest);
extern Manifest *manifest_unpack(StringInfo in);

#endif
