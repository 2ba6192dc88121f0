/*
 * draft.c
 *		The buffer that a draft shares with the shorter ones from which it grew.
 */
#include "common/runtime.h"

#include "value/draft.h"
#include "value/text.h"

typedef struct DraftBuffer
{
	Size used;
	Size room;
	int64 holders;
	bool is_kept; /* an ordinary string points into it */
	Bookmark bookmark;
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

/* Its bytes are left for the caller to fill. */
static DraftBuffer *
buffer_create(Size room)
{
	DraftBuffer *buffer;

	runtime_check_allocation(sizeof(DraftBuffer) + room + 1, 1);
	buffer = palloc(sizeof(DraftBuffer) + room + 1);
	*buffer = (DraftBuffer){.room = room};
	return buffer;
}

Value
draft_join(int count, const Value *parts)
{
	Size length = 0;
	DraftBuffer *buffer = NULL;
	Value result = {.kind = VALUE_STRING};
	char *bytes;

	for (int i = 0; i < count; i++)
		length += parts[i].length;
	if (can_grow(parts[0], length))
		buffer = buffer_of(parts[0]);
	else if (length >= SHORTEST_DRAFT)
		buffer = buffer_create(parts[0].flags & VALUE_DRAFT ? length + length / 4 : length);
	result.string = bytes = buffer != NULL ? buffer->bytes : palloc(length + 1);
	if (buffer != NULL)
	{
		buffer->used = length;
		buffer->holders++;
		result.flags = VALUE_DRAFT;
	}

	for (const Value *part = parts; part < parts + count; part++)
	{
		if (part->string != bytes + result.length)
			memcpy(bytes + result.length, part->string, part->length);
		result.length += part->length;
		draft_let_go(*part);
	}
	bytes[length] = '\0';
	return result;
}

Value
draft_adopt(Value string)
{
	Value draft;

	if (string.length < SHORTEST_DRAFT)
		return string;
	draft = draft_join(1, &string);
	pfree(unconstify(char *, string.string));
	return draft;
}

void
draft_count_holders(Value draft, int change)
{
	DraftBuffer *buffer = buffer_of(draft);

	buffer->holders += change;
	if (buffer->holders == 0 && !buffer->is_kept)
		pfree(buffer);
}

Bookmark *
draft_bookmark(Value draft)
{
	return &buffer_of(draft)->bookmark;
}

Value
draft_view(Value draft)
{
	DraftBuffer *buffer;

	if (!(draft.flags & VALUE_DRAFT))
		return draft;
	buffer = buffer_of(draft);
	if (draft.length == buffer->used)
	{
		draft.flags = 0;
		return draft;
	}
	if (buffer->copy.length != draft.length)
		buffer->copy = value_string_copy(draft.string, draft.length);
	return buffer->copy;
}

Value
draft_to_string(Value draft)
{
	DraftBuffer *buffer = buffer_of(draft);

	/* The longest draft does end in NUL, and will for good if the buffer grows no more. */
	if (draft.length == buffer->used)
	{
		buffer->room = buffer->used;
		buffer->is_kept = true;
	}
	return draft_view(draft);
}

Value
draft_exchange(Value draft, Value view, Value result)
{
	if (result.kind == VALUE_STRING)
	{
		/* A part that shares the view's bytes is always its end. */
		if (result.string + result.length != view.string + view.length)
			result = draft_adopt(result);
		else if (result.length == view.length)
			return draft;
		else if (result.length >= SHORTEST_DRAFT)
			return string_cut(draft_finish(draft), (int) (view.length - result.length),
			                  (int) view.length);
		else
			result = value_string_copy(result.string, result.length);
	}
	draft_let_go(draft);
	return result;
}
