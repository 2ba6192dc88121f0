/*
 * literal.h
 *		Python's notation for constants.
 */
#ifndef XFORM_JINJA_LITERAL_H
#define XFORM_JINJA_LITERAL_H

#include "value/value.h"

/* What follows the quoted string that starts here, or NULL if it is not closed. */
extern const char *literal_skip_string(const char *text);

/* The string that the text between two quotes stands for; undefined if an escape is wrong. */
extern Value literal_unescape(const char *from, const char *to);

/* Reads the unsigned number whose first digit is at the cursor. */
extern Value literal_read_number(const char **cursor, bool allow_float);

/* ast.literal_eval(); undefined if the text is not a literal. */
extern Value literal_evaluate(const char *text);

#endif
