/*
 * preview.h
 *		Looking at a project without changing anything: ls, compile and show.
 *
 * These work in the caller's session, as the owner, and roll back whatever a template does.
 */
#ifndef XFORM_PREVIEW_H
#define XFORM_PREVIEW_H

#include "execute/execute.h"
#include "run/request.h"

typedef struct CompiledNode
{
	const Manifest *manifest;
	const Resource *node;
	const char *sql;
} CompiledNode;

/* As much of the project as parses, with no word of the rest. */
extern Manifest *preview_manifest(const Request *request);

/* Lists of the selected Resource, of CompiledNode, and of rows as JSON text. */
extern List *preview_list(const Request *request);
extern List *preview_compile(const Request *request);
extern List *preview_show(const Request *request);

/* preview_list(), which also gives the manifest. */
extern List *preview_select(const Request *request, const Manifest **manifest);

/* Calls inspect() with the parsed project and its selection.  What that allocates outlives it. */
extern void preview_inspect(const Request *request,
                            void (*inspect)(const NodeTask *task, void *arg), void *arg);

#endif
