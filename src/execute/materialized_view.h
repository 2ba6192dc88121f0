/*
 * materialized_view.h
 *		Models that are materialized views.
 */
#ifndef XFORM_MATERIALIZED_VIEW_H
#define XFORM_MATERIALIZED_VIEW_H

#include "execute/build.h"

extern void materialized_view_materialize(Build *build);

#endif
