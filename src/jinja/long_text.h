/*
 * long_text.h
 *		Operations on long strings, which loops repeat too often for each to be copied or counted.
 *
 * The text may be a draft, of which they let go, and so may the result.
 */
#ifndef XFORM_JINJA_LONG_TEXT_H
#define XFORM_JINJA_LONG_TEXT_H

#include "jinja/render.h"
#include "value/draft.h"

static inline bool
is_plain_text(Value value)
{
	return value.kind == VALUE_STRING && !(value.flags & VALUE_MARKUP);
}

/* True of every draft. */
static inline bool
is_long_text(Value value)
{
	return value.kind == VALUE_STRING && value.length >= SHORTEST_DRAFT &&
	       (value.flags & ~VALUE_DRAFT) == 0;
}

extern Value long_text_item(Frame *frame, Value text, int64 index);
extern Value long_text_slice(Frame *frame, Value text, Value start, Value stop);

/* Calls a method, filter or test.  The text points at the first of the arguments. */
extern Value long_text_apply(Frame *frame, const Builtin *builtin, Value *text,
                             const Arguments *arguments);

#endif
