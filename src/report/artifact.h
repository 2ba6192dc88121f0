/*
 * artifact.h
 *		dbt's artifacts, as JSON text: manifest v12, run_results v6, sources v3 and catalog v1.
 */
#ifndef XFORM_ARTIFACT_H
#define XFORM_ARTIFACT_H

#include "manifest/invocation.h"
#include "manifest/manifest.h"

/* manifest.json, less the compiled SQL. */
typedef struct ManifestDraft ManifestDraft;

/* What the artifacts describe. */
typedef struct Subject
{
	const Manifest *manifest;
	const Invocation *invocation;
	Value run;      /* as catalog/past.h has it, or undefined */
	Value results;  /* likewise */
	Value compiled; /* SQL by unique id */

	ManifestDraft *draft; /* if it was made beforehand; artifact_manifest() uses it up */
} Subject;

extern ManifestDraft *artifact_draft_manifest(const Subject *subject);
extern char *artifact_manifest(const Subject *subject);
extern char *artifact_catalog(const Subject *subject);

/* These need a run. */
extern char *artifact_run_results(const Subject *subject);
extern char *artifact_sources(const Subject *subject);

/* Where dbt puts the node's compiled SQL, from its target folder. */
extern char *artifact_compiled_path(const Resource *node);

/* A new dict that holds only "metadata".  The schema is such as "manifest/v12". */
extern Value artifact_begin(const Subject *subject, const char *schema);

#endif
