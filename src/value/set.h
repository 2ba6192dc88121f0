/*
 * set.h
 *		Python's set.  Members keep the order in which they were added, unless all are integers.
 */
#ifndef XFORM_SET_H
#define XFORM_SET_H

#include "value/object.h"

extern const ObjectClass set_class;

/* set(iterable); undefined gives an empty set. */
extern Value value_set(Value iterable);

/* False if the member was there already. */
extern bool set_add(Value set, Value member);

/* The operands may be any iterables. */
extern Value set_difference(Value a, Value b);
extern bool set_is_subset(Value a, Value b);
extern bool set_is_disjoint(Value a, Value b);

/* Whether the value may be a set's member or a dict's key. */
extern bool value_is_hashable(Value value);

#endif
