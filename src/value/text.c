/*
 * text.c
 *		Measuring, searching, cutting and joining strings.
 */
#include "common/runtime.h"

#include "value/text.h"

/* ASCII is counted so many bytes at a time. */
#define BLOCK_SIZE 64

#define IS_CONTINUATION(byte) (((unsigned char) (byte) &0xC0) == 0x80)

/* A string whose bytes the caller fills in. */
static Value
allocate_string(Size length, char **bytes)
{
	if (length > BLCKSZ)
		runtime_check_allocation(length + 1, 1);
	*bytes = palloc(length + 1);
	(*bytes)[length] = '\0';
	return (Value){.kind = VALUE_STRING, .length = (uint32) length, .string = *bytes};
}

Value
value_string_copy(const char *bytes, size_t length)
{
	char *copy;
	Value string = allocate_string(length, &copy);

	if (length > 0)
		memcpy(copy, bytes, length);
	return string;
}

Value
string_finish(StringInfo buffer)
{
	Value string;

	if (buffer->len > buffer->maxlen / 2)
		return value_from_buffer(buffer);
	string = value_string_copy(buffer->data, buffer->len);
	pfree(buffer->data);
	return string;
}

Value
string_cut(Value string, int start, int stop)
{
	if (stop == (int) string.length)
		return (Value){
		    .kind = VALUE_STRING, .length = stop - start, .string = string.string + start};
	return value_string_copy(string.string + start, stop - start);
}

Value
string_require(Value value, const char *what)
{
	if (value.kind != VALUE_STRING)
		value_raise_expected(value, psprintf("a string for %s", what));
	return value;
}

/* The compiler turns this into a few vector instructions. */
static inline bool
is_ascii_block(const char *bytes)
{
	unsigned char bits = 0;

	for (int i = 0; i < BLOCK_SIZE; i++)
		bits |= bytes[i];
	return !IS_HIGHBIT_SET(bits);
}

/* Passes over at most so many code points, and returns how many they were. */
static int
advance(Value string, int64 limit, uint32 *offset)
{
	int count = 0;

	while (count < limit && *offset < string.length)
	{
		const char *next = string.string + *offset;
		int64 block = Min(limit - count, string.length - *offset);
		const char *block_end = next + Min(block, BLOCK_SIZE);

		if (block >= BLOCK_SIZE && is_ascii_block(next))
		{
			*offset += BLOCK_SIZE;
			count += BLOCK_SIZE;
			continue;
		}
		for (; next < block_end; count++)
			character_read(&next);
		*offset = next - string.string;
	}
	return count;
}

int
string_position(Value string, int offset)
{
	uint32 start = 0;

	string.length = offset;
	return advance(string, PG_INT32_MAX, &start);
}

int
string_length(Value string)
{
	return string_position(string, (int) string.length);
}

int
string_offset(Value string, int64 position)
{
	uint32 offset = 0;

	advance(string, position, &offset);
	return (int) offset;
}

int
string_previous_offset(Value string, int offset)
{
	do
		offset--;
	while (offset > 0 && IS_CONTINUATION(string.string[offset]));
	return offset;
}

Value
string_substring(Value string, int64 start, int64 stop)
{
	uint32 first = string_offset(string, start);
	uint32 end = first;

	advance(string, stop - Max(start, 0), &end);
	return string_cut(string, (int) first, (int) end);
}

int
string_search(Value string, Value part, int from)
{
	const char *found =
	    memmem(string.string + from, string.length - from, part.string, part.length);

	return found != NULL ? (int) (found - string.string) : -1;
}

int
string_search_last(Value string, Value part, int before)
{
	for (int offset = before - (int) part.length; offset >= 0; offset--)
	{
		if (offset % BLCKSZ == 0)
			runtime_check_interrupts();
		if (memcmp(string.string + offset, part.string, part.length) == 0)
			return offset;
	}
	return -1;
}

Value
string_concat(Value a, Value b)
{
	char *bytes;
	Value result = allocate_string((Size) a.length + b.length, &bytes);

	memcpy(bytes, a.string, a.length);
	memcpy(bytes + a.length, b.string, b.length);
	return result;
}

Value
string_repeat(Value string, int64 count)
{
	char *bytes;
	Value result;

	if (count <= 0 || string.length == 0)
		return value_string("");
	runtime_check_allocation(count, string.length);
	result = allocate_string(count * string.length, &bytes);
	for (int64 i = 0; i < count; i++)
		memcpy(bytes + i * string.length, string.string, string.length);
	return result;
}

Value
string_escape_html(Value string)
{
	static const char *const entities[][2] = {
	    {"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&#34;"}, {"'", "&#39;"},
	};

	if (string.flags & VALUE_MARKUP)
		return string;
	for (Size i = 0; i < lengthof(entities); i++)
		string =
		    string_replace(string, value_string(entities[i][0]), value_string(entities[i][1]), -1);
	string.flags = VALUE_MARKUP;
	return string;
}

Value
string_join(Value separator, Value iterable)
{
	Value items = value_to_list(iterable);
	StringInfoData out;

	initStringInfo(&out);
	for (int i = 0; i < list_count(items); i++)
	{
		runtime_check_interrupts();
		if (i > 0)
			value_print(&out, separator);
		value_print(&out, items.list->items[i]);
	}
	return string_finish(&out);
}

Value
string_replace(Value string, Value old, Value new, int64 count)
{
	StringInfoData out;
	int copied = 0;
	int found = string_search(string, string_require(old, "replace()"), 0);

	string_require(new, "replace()");
	if (found < 0)
		return string_cut(string, 0, (int) string.length);
	initStringInfo(&out);
	for (int64 done = 0; found >= 0 && done != count; done++)
	{
		uint32 next = found + old.length;

		runtime_check_interrupts();
		appendBinaryStringInfo(&out, string.string + copied, found - copied);
		value_print(&out, new);
		copied = (int) next;

		/* The empty string is found before each character, and at the end. */
		if (old.length == 0 && advance(string, 1, &next) == 0)
			break;
		found = string_search(string, old, (int) next);
	}
	appendBinaryStringInfo(&out, string.string + copied, (int) string.length - copied);
	return string_finish(&out);
}

/* Whether the code point at the offset is one of the characters, or else white space. */
static bool
is_among(Value string, int offset, Value characters, int *size)
{
	const char *start = string.string + offset;
	const char *next = start;
	uint32 character = character_read(&next);

	*size = (int) (next - start);
	if (characters.kind != VALUE_STRING)
		return character_is_space(character);
	runtime_check_interrupts();
	return memmem(characters.string, characters.length, start, *size) != NULL;
}

/* These move an offset, up to the end or down to the floor, over characters among or not among
 * some. */
static int
skip_forward(Value string, int offset, Value characters, bool among)
{
	int size;

	while (offset < (int) string.length && is_among(string, offset, characters, &size) == among)
		offset += size;
	return offset;
}

static int
skip_backward(Value string, int offset, int floor, Value characters, bool among)
{
	while (offset > floor)
	{
		int previous = string_previous_offset(string, offset);
		int size;

		previous = Max(previous, floor);
		if (is_among(string, previous, characters, &size) != among)
			break;
		offset = previous;
	}
	return offset;
}

Value
string_strip(Value string, Value characters, StripSide side)
{
	int start = 0;
	int stop = (int) string.length;

	if (!value_is_absent(characters))
		string_require(characters, "the characters to strip");
	if (side & STRIP_LEFT)
		start = skip_forward(string, start, characters, true);
	if (side & STRIP_RIGHT)
		stop = skip_backward(string, stop, start, characters, true);
	return string_cut(string, start, stop);
}

static bool
has_separator(Value separator)
{
	if (value_is_absent(separator))
		return false;
	if (string_require(separator, "the separator").length == 0)
		runtime_raise(FAULT_VALUE, "the separator must not be empty");
	return true;
}

Value
string_split(Value string, Value separator, int64 limit)
{
	Value parts = value_list();
	int end = (int) string.length;
	int start = 0;
	int stop;

	if (has_separator(separator))
	{
		while (list_count(parts) != limit && (stop = string_search(string, separator, start)) >= 0)
		{
			list_push(parts, string_cut(string, start, stop));
			start = stop + (int) separator.length;
		}
		list_push(parts, string_cut(string, start, end));
		return parts;
	}
	for (; (start = skip_forward(string, start, NONE, true)) < end; start = stop)
	{
		stop = list_count(parts) == limit ? end : skip_forward(string, start, NONE, false);
		list_push(parts, string_cut(string, start, stop));
	}
	return parts;
}

Value
string_split_from_right(Value string, Value separator, int64 limit)
{
	Value parts = value_list();
	int stop = (int) string.length;
	int start;

	if (has_separator(separator))
	{
		while (list_count(parts) != limit &&
		       (start = string_search_last(string, separator, stop)) >= 0)
		{
			list_push(parts, string_cut(string, start + (int) separator.length, stop));
			stop = start;
		}
		list_push(parts, string_cut(string, 0, stop));
	}
	else
		for (; (stop = skip_backward(string, stop, 0, NONE, true)) > 0; stop = start)
		{
			start = list_count(parts) == limit ? 0 : skip_backward(string, stop, 0, NONE, false);
			list_push(parts, string_cut(string, start, stop));
		}
	list_reverse(parts);
	return parts;
}

static bool
ends_line(uint32 character)
{
	return (character >= '\n' && character <= '\r') || (character >= 0x1C && character <= 0x1E) ||
	       character == 0x85 || character == 0x2028 || character == 0x2029;
}

Value
string_split_lines(Value string, bool keep_ends)
{
	const char *end = string.string + string.length;
	const char *line = string.string;
	Value lines = value_list();

	for (const char *next = line; next < end;)
	{
		const char *here = next;

		if (!ends_line(character_read(&next)))
			continue;
		next += *here == '\r' && *next == '\n';
		list_push(lines, value_string_copy(line, (keep_ends ? next : here) - line));
		line = next;
	}
	if (line < end)
		list_push(lines, value_string_copy(line, end - line));
	return lines;
}

Value
string_pad(Value string, int64 width, Alignment alignment, const char *fill)
{
	int64 missing = Max(width, 0) - string_length(string);
	int64 before = alignment == ALIGN_RIGHT ? missing : 0;

	if (missing <= 0)
		return string_cut(string, 0, (int) string.length);

	/* Which side gets the odd one is a quirk of Python's center(). */
	if (alignment == ALIGN_CENTER)
		before = missing / 2 + (missing % 2 != 0 && width % 2 != 0);
	return string_concat(string_concat(string_repeat(value_string(fill), before), string),
	                     string_repeat(value_string(fill), missing - before));
}
