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
	Value (*to_list)(Object *self);             /* iteration, length and "in" */
	int64 (*length)(Object *self);              /* if quicker than to_list */
	bool (*contains)(Object *self, Value item); /* likewise */
	bool (*next)(Object *self, Value *item);    /* for one-pass iterators, in place of to_list */
	bool (*is_true)(Object *self);
	void (*print)(StringInfo out, Object *self);
	void (*repr)(StringInfo out, Object *self);
	void (*format)(StringInfo out, Object *self, const char *spec); /* "{:spec}".format() */
	bool (*equals)(Object *self, Value other);
	int (*compare)(Object *self, Value other);
	uint32 (*hash)(Object *self);
	Value (*operate)(Operator op, Value a, Value b); /* undefined if it does not apply */
	Value (*negate)(Object *self);
	Value (*to_plain)(Object *self); /* stands in for the object in JSON, copies and packs */
	Value (*to_parts)(Object *self); /* plain values from which from_parts makes an equal object */
	Value (*from_parts)(Value parts);
	bool is_mapping;
} ObjectClass;

/* The first member of every object's struct. */
struct Object
{
	const ObjectClass *class;
};

/* The value's object if it is of this class, else NULL. */
static inline void *
value_as_object(Value value, const ObjectClass *class)
{
	return value.kind == VALUE_OBJECT && value.object->class == class ? value.object : NULL;
}

/* A zeroed object, whose struct has this size. */
static inline void *
object_create(const ObjectClass *class, Size size)
{
	Object *object = palloc0(size);

	object->class = class;
	return object;
}

/* A tuple whose items are also attributes.  Spaces divide the fields' names. */
extern Value value_named_tuple(const char *name, const char *fields, const Value *items);

#endif
