/*
 * record.h
 *		The simple objects that many of dbt's names are made of.
 */
#ifndef XFORM_RECORD_H
#define XFORM_RECORD_H

#include "context/context.h"

/*
 * An object whose attributes are the dict's entries, and which has to_dict().  It prints as the
 * text, or as the dict if that is NULL.
 */
extern Value record_create(Value fields, const char *text);

/* A record's dict; any other value gives itself. */
extern Value record_fields(Value value);

/* The method to_dict(omit_none), for any class whose to_plain gives a dict. */
extern Value record_to_dict(Render *render, const Value *args);

/* Functions under one name, such as "exceptions". */
typedef struct FunctionGroup
{
	const char *name;
	const Builtin *functions;
	const Builtin *call; /* what calling the group itself does, or NULL */

	/* For what is not among the functions, or NULL. */
	Value (*get_attribute)(Context *context, const char *name);
} FunctionGroup;

/* The context is only for get_attribute. */
extern Value function_group_value(const FunctionGroup *group, Context *context);

/* A mapping's methods, for any class that has get_item, and a to_list that gives its keys. */
extern Value mapping_get(Render *render, const Value *args);
extern Value mapping_keys(Render *render, const Value *args);
extern Value mapping_values(Render *render, const Value *args);
extern Value mapping_items(Render *render, const Value *args);
extern bool mapping_contains(Object *self, Value key);

#define MAPPING_METHODS                                                                            \
	{"get", "self, key, default=none", mapping_get}, {"keys", "self", mapping_keys},               \
	    {"values", "self", mapping_values},                                                        \
	{                                                                                              \
		"items", "self", mapping_items                                                             \
	}

/* For a class that has a length, but whose objects are true regardless. */
extern bool object_is_always_true(Object *self);

#endif
