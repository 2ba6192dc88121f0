/*
 * constraint.h
 *		The DDL of the constraints that a model's contract declares.
 */
#ifndef XFORM_CONSTRAINT_H
#define XFORM_CONSTRAINT_H

#include "value/value.h"

/* Each takes a constraint as the manifest has it, and gives NULL if it has nothing to declare. */
extern const char *constraint_render_column(Value constraint);
extern const char *constraint_render_model(Value constraint);

/* "name type constraints" for each of a dict of columns, as a list. */
extern Value constraint_render_columns(Value columns);

#endif
