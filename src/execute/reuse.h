/*
 * reuse.h
 *		Leaving a table or seed as it is, when building it again could not change it.
 */
#ifndef XFORM_REUSE_H
#define XFORM_REUSE_H

#include "execute/build.h"

/* These either build it and give the reason in the result, or only set the status to reused. */
extern void reuse_or_build_table(Build *build);
extern void reuse_or_build_seed(Build *build);

#endif
