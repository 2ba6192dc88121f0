/*
 * view.h
 *		The view materialization, and redefining any view.
 */
#ifndef XFORM_VIEW_H
#define XFORM_VIEW_H

#include "execute/build.h"

/* Makes the node's relation a view of build->sql. */
extern void view_materialize(Build *build);

extern bool view_is_created_by_macro(const Build *build);

/* Gives a view another query.  If its columns change it is replaced, and loses only its OID. */
extern void view_redefine(Build *build, Oid view, const SqlText *sql);

/* Makes the view select NULLs, so that it depends on nothing. */
extern void view_make_stub(Oid view);

/* dbt's latest_version_pointer: a view of a model's latest version, under the model's name. */
extern void view_point_to_latest_version(Build *build);

#endif
