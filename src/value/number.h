/*
 * number.h
 *		Python's numbers: bool, int, float and Decimal.
 *
 * An integer that does not fit VALUE_INT is an object of class big_integer_class.
 */
#ifndef XFORM_NUMBER_H
#define XFORM_NUMBER_H

#include "value/object.h"

extern const ObjectClass big_integer_class;

extern bool value_is_integer(Value value); /* of any size; not a bool */
extern bool value_is_whole(Value value);   /* an integer or a bool */
extern bool value_is_number(Value value);  /* a bool is one */

/* A bool or an integer for use as a count or position, clamped to 64 bits; else an error. */
extern int64 value_to_index(Value value);

/* The same, clamped to what an int can hold and negate. */
extern int value_to_int(Value value);

/* Any number as a double; else an error. */
extern double value_to_double(Value value);

/* int(value, base) and float(value), of a number or a string; undefined where Python fails. */
extern Value value_try_integer(Value value, int base);
extern Value value_try_float(Value value);

extern Value number_abs(Value number);

/* round(number, digits); absent digits give an integer. */
extern Value number_round(Value number, Value digits);

/* math.floor() and math.ceil() */
extern Value number_floor(Value number);
extern Value number_ceil(Value number);

extern NO_RETURN void number_raise_division_by_zero(void);

/* repr() of a float. */
extern void float_print(StringInfo out, double real);

#endif
