/*
 * filters_layout.c
 *		Filters that fit text to a width, as Python's textwrap and pprint do.
 */
#include "common/runtime.h"

#include "jinja/builtins/builtins.h"
#include "jinja/lexer.h"
#include "jinja/render.h"
#include "value/number.h"
#include "value/text.h"

#define PPRINT_WIDTH 80

/* One paragraph, as code points.  A few zeros on either side spare the tests for its ends. */
typedef struct Wrapper
{
	const uint32 *text;
	int length;
	int64 width;
	bool breaks_long_words;
	bool breaks_on_hyphens;
} Wrapper;

#define WRAPPER_PADDING 4

static bool
is_blank(uint32 character)
{
	return character == ' ' || (character >= '\t' && character <= '\r');
}

static bool
is_letter(uint32 character)
{
	return character_is_word(character) && !character_is_decimal(character);
}

/* The length of the run of hyphens at c if it is a dash between words, else 0. */
static int
dash_length(const uint32 *c)
{
	int length = 0;

	if (c[0] != '-' || c[-1] == 0 ||
	    !(character_is_word(c[-1]) || (c[-1] < 128 && strchr("!\"'&.,?", (int) c[-1]))))
		return 0;
	while (c[length] == '-')
		length++;
	return length >= 2 && character_is_word(c[length]) ? length : 0;
}

/* Whether c follows the hyphen of a compound word. */
static bool
follows_hyphen(const uint32 *c)
{
	return c[-1] == '-' && is_letter(c[-2]) && is_letter(c[c[-3] == '-' ? -4 : -3]) &&
	       is_letter(c[0]) && is_letter(c[c[1] == '-' ? 2 : 1]);
}

/* A chunk is a run of blanks, a dash, or a word up to where it may break. */
static int
find_chunk_end(const Wrapper *wrapper, int start)
{
	const uint32 *text = wrapper->text;
	bool blank = is_blank(text[start]);
	bool breaks = !blank && wrapper->breaks_on_hyphens;
	int end = start + 1;

	if (breaks && dash_length(&text[start]) > 0)
		return start + dash_length(&text[start]);
	while (end < wrapper->length && is_blank(text[end]) == blank &&
	       !(breaks && (follows_hyphen(&text[end]) || dash_length(&text[end]) > 0)))
		end++;
	return end;
}

/* Where to cut a chunk that is longer than a line, when only so much of it fits. */
static int
cut_long_chunk(const Wrapper *wrapper, int start, int limit)
{
	int first_other = start;

	while (first_other < limit && wrapper->text[first_other] == '-')
		first_other++;
	for (int end = limit; wrapper->breaks_on_hyphens && end > first_other; end--)
	{
		if (wrapper->text[end - 1] == '-')
			return end;
	}
	return limit;
}

static void
add_line(Value lines, const Wrapper *wrapper, int start, int end)
{
	Output output = output_start();

	for (int i = start; i < end; i++)
		character_append(&output.text, wrapper->text[i]);
	list_push(lines, output_finish(&output));
}

static Value
wrap_paragraph(const Wrapper *wrapper)
{
	Value lines = value_list();
	int end = 0;
	int chunk_end = 0; /* of the chunk, or what is left of it, that starts at the end */

	while (end < wrapper->length)
	{
		int start;
		int last; /* where the line's last chunk starts */

		runtime_check_interrupts();
		while (list_count(lines) > 0 && is_blank(wrapper->text[end]))
			end++;
		for (start = last = end; end < wrapper->length; end = chunk_end)
		{
			if (chunk_end <= end)
				chunk_end = find_chunk_end(wrapper, end);
			if (chunk_end - start > wrapper->width)
				break;
			last = end;
		}
		if (chunk_end - end > wrapper->width && (wrapper->breaks_long_words || end == start))
		{
			last = end;
			end = wrapper->breaks_long_words
			          ? cut_long_chunk(wrapper, end, start + (int) wrapper->width)
			          : chunk_end;
		}
		if (!is_blank(wrapper->text[last]))
			last = end;
		if (last > start)
			add_line(lines, wrapper, start, last);
	}
	return lines;
}

static Value
filter_wordwrap(Render *render, const Value *args)
{
	Value paragraphs = string_split_lines(string_require(args[0], "wordwrap()"), false);
	Value newline =
	    args[3].kind == VALUE_NONE ? value_string("\n") : string_require(args[3], "wordwrap()");
	Wrapper wrapper = {.width = value_to_index(args[1]),
	                   .breaks_long_words = value_is_true(args[2]),
	                   .breaks_on_hyphens = value_is_true(args[4])};
	Value wrapped = value_list();

	list_each(paragraph, paragraphs)
	{
		Size size = paragraph->length + 2 * (Size) WRAPPER_PADDING;
		const char *cursor = paragraph->string;
		uint32 *characters;

		if (wrapper.width <= 0)
			runtime_raise(FAULT_VALUE, "the width of wordwrap() must be positive");
		runtime_check_allocation(size, sizeof(uint32));
		characters = palloc0(size * sizeof(uint32));
		for (wrapper.length = 0; cursor < paragraph->string + paragraph->length; wrapper.length++)
			characters[WRAPPER_PADDING + wrapper.length] = character_read(&cursor);
		wrapper.text = characters + WRAPPER_PADDING;
		list_push(wrapped, string_join(newline, wrap_paragraph(&wrapper)));
		pfree(characters);
	}
	return string_join(newline, wrapped);
}

/* Where a value is printed: its column, and the room to leave after its last line. */
typedef struct Margins
{
	int indent;
	int allowance;
} Margins;

/* A copy in which every dict has its keys in order.  Keys of different types sort by type. */
static Value
with_sorted_keys(Value value)
{
	Value copy;
	Value items;
	Value order = value_list();

	runtime_check_stack();
	runtime_check_interrupts();
	if (value_is_sequence(value))
	{
		list_each(item, value)
			list_push(order, with_sorted_keys(*item));
		return value.kind == VALUE_LIST ? order : value_tuple(list_count(order), list_items(order));
	}
	if (value.kind != VALUE_DICT)
		return value;

	items = dict_keys(value);
	list_each(key, items)
	{
		list_push(
		    order,
		    value_pair(value_string(value_is_number(*key) ? "int" : value_type_name(*key)), *key));
	}
	list_sort_by(items, order, false);
	copy = value_dict();
	list_each(key, items)
		dict_put(copy, *key, with_sorted_keys(dict_find(value, *key)->value));
	return copy;
}

static int
repr_width(Value value)
{
	return string_length(value_string(value_to_repr(value)));
}

static void
start_line(StringInfo out, const char *after, int indent)
{
	runtime_check_interrupts();
	appendStringInfo(out, "%s\n%*s", after, indent, "");
}

/* Adds the pieces of one line of a string, each as long as fits and ending after white space. */
static void
add_string_pieces(Value pieces, Value line, int width, int allowance)
{
	const char *end = line.string + line.length;
	const char *start = line.string;

	for (const char *word = start; word < end;)
	{
		const char *next = word;

		runtime_check_interrupts();
		while (next < end && skip_spaces(next) == next)
			character_read(&next);
		next = skip_spaces(next);
		if (word > start && repr_width(value_string_copy(start, next - start)) >
		                        width - (next == end ? allowance : 0))
		{
			list_push(pieces, value_string_copy(start, word - start));
			start = word;
		}
		word = next;
	}
	list_push(pieces, value_string_copy(start, end - start));
}

static void
print_string(StringInfo out, Value string, Margins margins)
{
	bool is_whole = margins.indent == 0;
	int indent = margins.indent + is_whole;
	Value lines = string_split_lines(string, true);
	Value pieces = value_list();

	list_each(line, lines)
	{
		add_string_pieces(pieces, *line, PPRINT_WIDTH - indent,
		                  line + 1 == line_end ? margins.allowance + is_whole : 0);
	}
	if (list_count(pieces) <= 1)
	{
		value_repr(out, string);
		return;
	}
	appendStringInfoString(out, is_whole ? "(" : "");
	list_each(piece, pieces)
	{
		if (piece != list_items(pieces))
			start_line(out, "", indent);
		value_repr(out, *piece);
	}
	appendStringInfoString(out, is_whole ? ")" : "");
}

static void print_pretty(StringInfo out, Value value, Margins margins);

/* One item, or one entry, to a line. */
static void
print_container(StringInfo out, Value container, Margins margins)
{
	int count = (int) value_length(container);
	const char *brackets = container.kind == VALUE_DICT   ? "{}"
	                       : container.kind == VALUE_LIST ? "[]"
	                       : count == 1                   ? "(,)"
	                                                      : "()";

	appendStringInfoChar(out, brackets[0]);
	for (int i = 0; i < count; i++)
	{
		Margins inner = {margins.indent + 1,
		                 i + 1 == count ? margins.allowance + (int) strlen(brackets + 1) : 1};

		if (i > 0)
			start_line(out, ",", inner.indent);
		if (container.kind == VALUE_DICT)
		{
			const DictEntry *entry = &dict_entries(container)[i];

			appendStringInfo(out, "%s: ", value_to_repr(entry->key));
			inner.indent += repr_width(entry->key) + 2;
			print_pretty(out, entry->value, inner);
		}
		else
			print_pretty(out, list_items(container)[i], inner);
	}
	appendStringInfoString(out, brackets + 1);
}

static void
print_pretty(StringInfo out, Value value, Margins margins)
{
	bool fits = repr_width(value) <= PPRINT_WIDTH - margins.indent - margins.allowance;

	runtime_check_stack();
	if (!fits && value.kind == VALUE_STRING && !(value.flags & VALUE_MARKUP))
		print_string(out, value, margins);
	else if (!fits && (value.kind == VALUE_DICT || value_is_sequence(value)))
		print_container(out, value, margins);
	else
		value_repr(out, value);
}

static Value
filter_pprint(Render *render, const Value *args)
{
	Output output = output_start();

	print_pretty(&output.text, with_sorted_keys(args[0]), (Margins){0});
	return output_finish(&output);
}

const Builtin layout_filters[] = {
    {"wordwrap", "s, width=79, break_long_words=true, wrapstring=none, break_on_hyphens=true",
     filter_wordwrap},
    {"pprint", "value", filter_pprint},
    {NULL},
};
