/*
 * ownership.h
 *		Which relations a template may drop or rename: those that its project built.
 */
#ifndef XFORM_OWNERSHIP_H
#define XFORM_OWNERSHIP_H

#include "context/context.h"

/* Raises unless the relation is temporary, the project's, or to be adopted.  Verb is for the error.
 */
extern void ownership_require(Context *context, Oid relid, const char *verb);

#endif
