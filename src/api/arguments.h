/*
 * arguments.h
 *		Between the SQL functions' arguments and rows, and xform's own types.
 */
#ifndef XFORM_ARGUMENTS_H
#define XFORM_ARGUMENTS_H

#include "common/options.h"
#include "fmgr.h"
#include "value/value.h"

/*
 * Sets the option that each argument is named after, from the given one on; NULL sets nothing.  An
 * argument "command_line" is what they are added to, and then the options may be NULL.
 */
extern Options *arguments_set_options(FunctionCallInfo fcinfo, int first, Options *options);

/* Adds a dict by column name to the result of a function that has called InitMaterializedSRF(). */
extern void arguments_return_row(FunctionCallInfo fcinfo, Value row);

#endif
