/*
 * bookmark.h
 *		Reaching a string's code points by number without counting from its start each time.
 *
 * A bookmark starts zeroed, and follows whichever string it is used with.  It knows a string by its
 * address, so it must not outlive one.
 */
#ifndef XFORM_BOOKMARK_H
#define XFORM_BOOKMARK_H

#include "value/value.h"

/* So many code points take so many bytes. */
typedef struct TextSpan
{
	int length;
	int size;
} TextSpan;

typedef struct Bookmark
{
	const char *string;
	TextSpan measured;
	TextSpan passed; /* what comes before the code point that was last reached */
} Bookmark;

extern int bookmark_length(Bookmark *bookmark, Value string);

/* string[index], which is undefined if out of range, and string[start:stop]. */
extern Value bookmark_item(Bookmark *bookmark, Value string, int64 index);
extern Value bookmark_slice(Bookmark *bookmark, Value string, Value start, Value stop);

#endif
