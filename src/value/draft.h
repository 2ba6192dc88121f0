/*
 * draft.h
 *		Long strings that grow in place, and are freed when they are replaced.
 *
 * Templates build SQL with "text = text ~ more" or "text = text | replace(...)", and other values
 * are not freed during a render, so the steps would take memory that is quadratic in the length.
 *
 * A draft is a string whose holders are counted, and that may have room after it.  Once a longer
 * one has taken that room it no longer ends in NUL.  So a holder may read its bytes, but must
 * finish it, or take a view of it, before anybody else sees it.  A holder that never lets go only
 * keeps it from being freed.  Where these functions take a draft, any other value will do.
 */
#ifndef XFORM_DRAFT_H
#define XFORM_DRAFT_H

#include "value/bookmark.h"

/* Shorter strings are simply copied. */
#define SHORTEST_DRAFT 512

/* Joins one or more strings, and lets go of them.  A long result is a draft that the caller holds.
 */
extern Value draft_join(int count, const Value *parts);

/* The same for a string that is a palloc'd chunk, to which nothing else refers. */
extern Value draft_adopt(Value string);

/* An ordinary string that is good until the draft is next joined or let go. */
extern Value draft_view(Value draft);

/* Lets go of a draft, and gives the result of an operation on its view: a part of it, or new. */
extern Value draft_exchange(Value draft, Value view, Value result);

/* One that lives as long as the draft. */
extern Bookmark *draft_bookmark(Value draft);

extern void draft_count_holders(Value draft, int change);
extern Value draft_to_string(Value draft);

static inline Value
draft_hold(Value value)
{
	if (value.flags & VALUE_DRAFT)
		draft_count_holders(value, 1);
	return value;
}

static inline void
draft_let_go(Value value)
{
	if (value.flags & VALUE_DRAFT)
		draft_count_holders(value, -1);
}

/* An ordinary string, for good. */
static inline Value
draft_finish(Value value)
{
	return value.flags & VALUE_DRAFT ? draft_to_string(value) : value;
}

#endif
