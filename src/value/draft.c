/*
 * draft.c
 *		The buffer that a draft shares with the shorter ones from which it grew.
 */
#include "common/runtime.h"

#include "value/draft.h"
#include "value/text.h"

/* Shorter strings are simply copied. */
#define SHORTEST_DRAFT 512

typedef struct DraftBuffer
{
	Size used;
	Size room;
	Value copy; /* the latest that was made of a shorter draft, which may be read many times */
	char bytes[FLEXIBLE_ARRAY_MEMBER];
} DraftBuffer;

static DraftBuffer *
buffer_of(Value draft)
{
	return (DraftBuffer *) (draft.string - offsetof(DraftBuffer, bytes));
}

static bool
can_grow(Value text, Size length)
{
	return (text.flags & VALUE_DRAFT) && buffer_of(text)->used == text.length &&
	       buffer_of(text)->room >= length;
}

static DraftBuffer *
buffer_create(Value text, Size room)
{
	DraftBuffer *buffer;

	runtime_check_allocation(sizeof(DraftBuffer) + room + 1, 1);
	buffer = palloc(sizeof(DraftBuffer) + room + 1);
	*buffer = (DraftBuffer){.room = room};
	memcpy(buffer->bytes, text.string, text.length);
	return buffer;
}

Value
draft_append(Value text, Value more)
{
	Size length = (Size) text.length + more.length;
	DraftBuffer *buffer;

	if (length < SHORTEST_DRAFT)
		return string_concat(text, more);
	buffer = can_grow(text, length) ? buffer_of(text) : buffer_create(text, length + length / 4);
	memcpy(buffer->bytes + text.length, more.string, more.length);
	buffer->bytes[length] = '\0';
	buffer->used = length;
	return (Value){.kind = VALUE_STRING,
	               .flags = VALUE_DRAFT,
	               .length = (uint32) length,
	               .string = buffer->bytes};
}

Value
draft_to_string(Value draft)
{
	DraftBuffer *buffer = buffer_of(draft);

	if (draft.length < buffer->used)
	{
		if (buffer->copy.length != draft.length)
			buffer->copy = value_string_copy(draft.string, draft.length);
		return buffer->copy;
	}

	/* The longest draft does end in NUL, and will for good if the buffer grows no more. */
	buffer->room = buffer->used;
	draft.flags = 0;
	return draft;
}
