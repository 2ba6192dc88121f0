/*
 * draft.h
 *		Strings that grow in place.
 *
 * Templates build SQL with "text = text ~ more", and nothing is freed during a render, so copying
 * the text each time would take memory that is quadratic in its length.  A draft is a string with
 * room after it.  Once a longer one has taken that room it no longer ends in NUL, so whoever holds
 * a draft must finish it before anybody else sees it.  Only its length may be asked meanwhile.
 */
#ifndef XFORM_DRAFT_H
#define XFORM_DRAFT_H

#include "value/value.h"

/* Joins two strings, of which the first may be a draft.  A long result is a draft. */
extern Value draft_append(Value text, Value more);

extern Value draft_to_string(Value draft);

/* A draft as an ordinary string; any other value as it is. */
static inline Value
draft_finish(Value value)
{
	return value.flags & VALUE_DRAFT ? draft_to_string(value) : value;
}

#endif
