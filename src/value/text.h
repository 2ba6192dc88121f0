/*
 * text.h
 *		Python's operations on strings.
 *
 * A Value named "string" must be one; other arguments are checked, as a user may have given them.
 * Positions and widths count code points.  A result may share an argument's bytes.
 */
#ifndef XFORM_TEXT_H
#define XFORM_TEXT_H

#include "value/value.h"

/* The value, if it is a string; else an error that says what needed one. */
extern Value string_require(Value value, const char *what);

/* The buffer's text, without its spare room.  The buffer may not be used again. */
extern Value string_finish(StringInfo buffer);

extern int string_length(Value string);

/* The byte at which a code point starts; past the end, the string's size. */
extern int string_offset(Value string, int64 position);
extern int string_position(Value string, int offset); /* the reverse */
extern int string_previous_offset(Value string, int offset);
extern Value string_cut(Value string, int start_offset, int stop_offset);
extern Value string_substring(Value string, int64 start, int64 stop);

/* The byte at which the part first occurs from that byte on, or last occurs; else -1. */
extern int string_search(Value string, Value part, int from);
extern int string_search_last(Value string, Value part, int before);

extern Value string_concat(Value a, Value b);
extern Value string_repeat(Value string, int64 count);

/* markupsafe.escape(): markup is left as it is. */
extern Value string_escape_html(Value string);

/* Joins str() of each item. */
extern Value string_join(Value separator, Value iterable);

/* A negative count replaces all. */
extern Value string_replace(Value string, Value old, Value new, int64 count);

typedef enum StripSide
{
	STRIP_LEFT = 1,
	STRIP_RIGHT = 2,
	STRIP_BOTH = STRIP_LEFT | STRIP_RIGHT
} StripSide;

/* Absent characters, and an absent separator, mean white space.  A negative limit is no limit. */
extern Value string_strip(Value string, Value characters, StripSide side);
extern Value string_split(Value string, Value separator, int64 limit);
extern Value string_split_from_right(Value string, Value separator, int64 limit);
extern Value string_split_lines(Value string, bool keep_ends);

typedef enum Alignment
{
	ALIGN_LEFT,
	ALIGN_RIGHT,
	ALIGN_CENTER
} Alignment;

/* ljust(), rjust() and center(); fill is one character. */
extern Value string_pad(Value string, int64 width, Alignment alignment, const char *fill);

/* Case follows Unicode, whatever the locale. */
extern Value string_lower(Value string);
extern Value string_upper(Value string);
extern Value string_capitalize(Value string);
extern Value string_title(Value string);
extern Value string_swap_case(Value string);
extern Value string_fold_case(Value string);
extern bool string_is_lower(Value string);
extern bool string_is_upper(Value string);
extern bool string_is_title(Value string);

/* Code points.  Reading moves the cursor on; a byte that is not UTF-8 reads as itself. */
extern uint32 character_read(const char **cursor);
extern void character_append(StringInfo out, uint32 character);
extern int character_decimal_value(uint32 character); /* -1 if it is no digit */
extern bool character_is_space(uint32 character);
extern bool character_is_letter(uint32 character);
extern bool character_is_decimal(uint32 character);
extern bool character_is_digit(uint32 character);
extern bool character_is_numeric(uint32 character);
extern bool character_is_alphanumeric(uint32 character);
extern bool character_is_printable(uint32 character);

/* How repr() writes a string. */
extern char string_choose_quote(Value string);
extern void character_append_escape(StringInfo out, uint32 character);

#endif
