/*
 * bookmark.c
 *		Indexing and slicing strings.
 */
#include "common/runtime.h"

#include "value/bookmark.h"
#include "value/number.h"
#include "value/text.h"

/* A longer string at the same address is a draft that has grown, so what is known still holds. */
static void
follow(Bookmark *bookmark, Value string)
{
	if (bookmark->string != string.string ||
	    Max(bookmark->measured.size, bookmark->passed.size) > (int) string.length)
		*bookmark = (Bookmark){string.string};
}

static Value
rest_after(Value string, TextSpan span)
{
	return string_cut(string, span.size, (int) string.length);
}

int
bookmark_length(Bookmark *bookmark, Value string)
{
	follow(bookmark, string);
	bookmark->measured.length += string_length(rest_after(string, bookmark->measured));
	bookmark->measured.size = (int) string.length;
	return bookmark->measured.length;
}

/* The byte at which a code point starts; past the end, the string's size. */
static int
locate(Bookmark *bookmark, Value string, int64 position)
{
	TextSpan *passed = &bookmark->passed;
	int offset;

	follow(bookmark, string);
	if (position >= string.length)
		return (int) string.length;
	if (bookmark->measured.length == bookmark->measured.size && position < bookmark->measured.size)
		return (int) position;

	if (position < passed->length / 2)
		*passed = (TextSpan){0};
	for (; passed->length > position && passed->size > 0; passed->length--)
		passed->size = string_previous_offset(string, passed->size);
	offset = passed->size + string_offset(rest_after(string, *passed), position - passed->length);
	if (offset < (int) string.length)
		*passed = (TextSpan){(int) position, offset};
	return offset;
}

Value
bookmark_item(Bookmark *bookmark, Value string, int64 index)
{
	int offset;

	if (index < 0)
		index += bookmark_length(bookmark, string);
	if (index < 0 || (offset = locate(bookmark, string, index)) == (int) string.length)
		return UNDEFINED;
	return string_substring(string_cut(string, offset, (int) string.length), 0, 1);
}

static int
locate_bound(Bookmark *bookmark, Value string, Value bound, int if_none)
{
	int64 position;

	if (bound.kind == VALUE_NONE || !value_is_given(bound))
		return if_none;
	position = value_to_index(bound);
	if (position < 0)
		position += bookmark_length(bookmark, string);
	return position <= 0 ? 0 : locate(bookmark, string, position);
}

Value
bookmark_slice(Bookmark *bookmark, Value string, Value start, Value stop)
{
	int first = locate_bound(bookmark, string, start, 0);
	int end = locate_bound(bookmark, string, stop, (int) string.length);

	return string_cut(string, first, Max(first, end));
}
