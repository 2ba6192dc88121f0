/*
 * long_text.c
 *		Indexing, measuring and rewriting long strings.
 */
#include "common/runtime.h"

#include "jinja/long_text.h"

/* These keep nothing of their subject, and any string that they give is new or made by
 * string_cut(). */
static const char *const transient_builtins[] = {
    "count", "defined", "endswith",     "find",         "lower", "lstrip", "none",       "replace",
    "rfind", "rstrip",  "removeprefix", "removesuffix", "strip", "trim",   "startswith", "upper",
};

static bool
is_transient(const Builtin *builtin)
{
	for (Size i = 0; i < lengthof(transient_builtins); i++)
		if (strcmp(builtin->name, transient_builtins[i]) == 0)
			return true;
	return false;
}

/* A draft may be freed before the frame is, so it has its own. */
static Bookmark *
bookmark_for(Frame *frame, Value text)
{
	return text.flags & VALUE_DRAFT ? draft_bookmark(text) : &frame->bookmark;
}

Value
long_text_item(Frame *frame, Value text, int64 index)
{
	Value view = draft_view(text);

	return draft_exchange(text, view, bookmark_item(bookmark_for(frame, text), view, index));
}

Value
long_text_slice(Frame *frame, Value text, Value start, Value stop)
{
	Value view = draft_view(text);

	return draft_exchange(text, view, bookmark_slice(bookmark_for(frame, text), view, start, stop));
}

Value
long_text_apply(Frame *frame, const Builtin *builtin, Value *text, const Arguments *arguments)
{
	Value held = *text;

	if (strcmp(builtin->name, "length") == 0 && arguments->count == 1 &&
	    dict_count(arguments->keywords) == 0)
		return draft_exchange(held, held,
		                      value_int(bookmark_length(bookmark_for(frame, held), held)));
	if (!is_transient(builtin))
	{
		*text = draft_finish(held);
		return builtin_apply(frame->render, builtin, arguments, true);
	}
	*text = draft_view(held);
	return draft_exchange(held, *text, builtin_apply(frame->render, builtin, arguments, true));
}
