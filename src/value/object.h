/*
 * object.h
 *		Values whose behaviour is written in C: relations, dates, macros, modules.
 */
#ifndef XFORM_OBJECT_H
#define XFORM_OBJECT_H

#include "value/value.h"

typedef struct Render Render;

typedef struct Arguments
{
	int count;
	const Value *positional;
	Value keywords; /* a dict, or undefined */
} Arguments;

/*
 * A row in a table of functions; a row with a NULL name ends the table.  The signature is
 * Python's, with literal defaults: "value, width=4, *rest, **options".  The function receives one
 * value per parameter, a tuple for *rest and a dict for **options.  A method's first parameter
 * is its object.
 */
typedef struct Builtin
{
	const char *name;
	const char *signature;
	Value (*function)(Render *render, const Value *args);
} Builtin;

/* Every member but the name may be NULL.  Lookups return undefined for what is missing. */
typedef struct ObjectClass
{
	const char *name; /* as Python would call the type */
	const Builtin *methods;
	Value (*get_attribute)(Object *self, const char *name);
	Value (*get_item)(Object *self, Value key);
	Value (*call)(Render *render, Object *self, const Arguments *arguments);
	Value (*to_list)(Object *self); /* iteration, length and "in" */
	bool (*is_true)(Object *self);
	void (*print)(StringInfo out, Object *self);
	void (*repr)(StringInfo out, Object *self);
	bool (*equals)(Object *self, Value other);
	int (*compare)(Object *self, Value other);
	uint32 (*hash)(Object *self);
	Value (*operate)(Operator op, Value a, Value b); /* undefined if it does not apply */
	Value (*to_plain)(Object *self); /* stands in for the object in JSON, copies and packs */
	bool is_mapping;
} ObjectClass;

/* The first member of every object's struct. */
struct Object
{
	const ObjectClass *class;
};

/* The value's object if it is of this class, else NULL. */
extern void *value_as_object(Value value, const ObjectClass *class);

#endif
