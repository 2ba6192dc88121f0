/*
 * methods.h
 *		The methods of Python's built-in types.
 */
#ifndef XFORM_METHODS_H
#define XFORM_METHODS_H

#include "value/object.h"

/* The methods of a string, list, tuple, dict or number; NULL for other values. */
extern const Builtin *methods_of(Value value);

extern const Builtin string_methods[];
extern const Builtin list_methods[];
extern const Builtin tuple_methods[];
extern const Builtin dict_methods[];

/* string.encode(encoding, errors) */
extern Value bytes_encode(Value string, Value encoding, Value errors);

#endif
