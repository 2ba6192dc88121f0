/*
 * snapshot.h
 *		Tables that keep every version of their source's rows.
 */
#ifndef XFORM_SNAPSHOT_H
#define XFORM_SNAPSHOT_H

#include "execute/build.h"

extern void snapshot_materialize(Build *build);

#endif
