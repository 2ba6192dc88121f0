/*
 * replace.h
 *		What a relation hands on to the one that takes its name.
 */
#ifndef XFORM_REPLACE_H
#define XFORM_REPLACE_H

#include "execute/build.h"

/* Owner, grants, comments and row security, of a relation and its columns. */
typedef struct Legacy Legacy;

extern Legacy *legacy_read(Oid relation);

/* That, and detaches all that depends on the relation, so that it can be dropped. */
extern Legacy *legacy_take(Build *build, Oid relation);

/* Columns are matched by name.  Unless merging, the heir loses the grants that it has. */
extern void legacy_give(const Legacy *legacy, Oid heir, bool merge);
extern void legacy_give_columns(const Legacy *legacy, Oid heir, bool merge);

extern bool relation_has_grants(Oid relation);
extern void relation_revoke_all(Oid relation);

#endif
