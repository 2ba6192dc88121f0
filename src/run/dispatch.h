/*
 * dispatch.h
 *		Walking a plan: what runs next, where, and what is skipped.
 */
#ifndef XFORM_DISPATCH_H
#define XFORM_DISPATCH_H

#include "run/run.h"

/* Gives every node of the run's plan a result.  Unless it may start, they are all skipped. */
extern void dispatch_plan(Run *run, bool may_start);

#endif
