/*
 * registry.h
 *		The relations that xform built, and so may replace.
 */
#ifndef XFORM_REGISTRY_H
#define XFORM_REGISTRY_H

#include "value/value.h"

typedef struct BuiltRelation
{
	const char *project;
	const char *unique_id;
	Value notes; /* a dict of JSON values that one build leaves for the next */
} BuiltRelation;

/* NULL unless xform built this relation and it still has the name it was saved under. */
extern BuiltRelation *registry_find(Oid relation);

/* Records the relation under its present name, in place of any other of that name. */
extern void registry_save(Oid relation, const BuiltRelation *built);

#endif
