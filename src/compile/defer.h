/*
 * defer.h
 *		Reading a parent from the state's environment when this one has not built it.
 */
#ifndef XFORM_DEFER_H
#define XFORM_DEFER_H

#include "compile/compile.h"
#include "context/relation.h"

/* What a reference to the parent means in that compilation: its own relation, or the state's. */
extern RelationName defer_resolve(const CompileSpec *spec, const Resource *parent);

#endif
