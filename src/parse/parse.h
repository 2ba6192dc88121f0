/*
 * parse.h
 *		From a project's files to its manifest.
 */
#ifndef XFORM_PARSE_H
#define XFORM_PARSE_H

#include "base/problem.h"
#include "manifest/invocation.h"
#include "manifest/manifest.h"

/*
 * Parses a list of ProjectFile, sorted by path, in the current memory context; the files must
 * live as long.  Runs no SQL and needs no transaction.  Every mistake is added to problems, and
 * the manifest then holds only what could be parsed: fit to be listed, but not to be run.
 */
extern Manifest *parse_project(const List *files, const Invocation *invocation, Problems *problems);

/* Adds the model that --inline stands for.  Raises on a mistake. */
extern Resource *parse_inline_model(Manifest *manifest, const Invocation *invocation,
                                    const char *sql);

#endif
