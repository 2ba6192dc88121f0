/*
 * calls.h
 *		The macros that a template may call, found without running it.
 */
#ifndef XFORM_CALLS_H
#define XFORM_CALLS_H

#include "manifest/manifest.h"

/*
 * Adds to a list of Macro, each once, those that the text names in any branch, and every
 * implementation of what it dispatches.  The text is from that package, and must be valid Jinja.
 */
extern List *calls_find(const Manifest *manifest, const char *text, const char *package,
                        List *macros);

#endif
