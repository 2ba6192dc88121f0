/*
 * filters_string.c
 *		Filters that read their input as text.
 */
#include "common/runtime.h"

#include "jinja/builtins/builtins.h"
#include "jinja/render.h"
#include "value/format.h"
#include "value/number.h"
#include "value/text.h"

#define DEFAULT_LEEWAY 5

bool
character_is_word(uint32 character)
{
	return character == '_' || character_is_alphanumeric(character);
}

/* What is made from markup is markup. */
static Value
like_input(Value input, Value result)
{
	return with_marks(result, input.flags & VALUE_MARKUP);
}

static Value
filter_string(Render *render, const Value *args)
{
	return args[0].kind == VALUE_STRING ? args[0] : value_to_string(args[0]);
}

static Value
filter_lower(Render *render, const Value *args)
{
	return like_input(args[0], string_lower(value_to_string(args[0])));
}

static Value
filter_upper(Render *render, const Value *args)
{
	return like_input(args[0], string_upper(value_to_string(args[0])));
}

static Value
filter_capitalize(Render *render, const Value *args)
{
	return like_input(args[0], string_capitalize(value_to_string(args[0])));
}

static bool
starts_new_word(uint32 character)
{
	return character_is_space(character) || character == '-' || character == '(' ||
	       character == '{' || character == '[' || character == '<';
}

/* Not str.title(): an apostrophe or an underscore starts no word. */
static Value
filter_title(Render *render, const Value *args)
{
	Value text = value_to_string(args[0]);
	const char *end = text.string + text.length;
	Output output = output_start();

	for (const char *cursor = text.string; cursor < end;)
	{
		const char *first = cursor;
		uint32 character = character_read(&cursor);
		const char *rest = cursor;

		runtime_check_interrupts();
		while (cursor < end && !starts_new_word(character))
			character = character_read(&cursor);
		output_print(&output, string_upper(value_string_copy(first, rest - first)));
		output_print(&output, string_lower(value_string_copy(rest, cursor - rest)));
	}
	return output_finish(&output);
}

static Value
filter_trim(Render *render, const Value *args)
{
	return like_input(args[0], string_strip(value_to_string(args[0]), args[1], STRIP_BOTH));
}

static Value
filter_replace(Render *render, const Value *args)
{
	int64 count = args[3].kind == VALUE_NONE ? -1 : value_to_index(args[3]);

	return with_marks(string_replace(value_to_string(args[0]), value_to_string(args[1]),
	                                 value_to_string(args[2]), count),
	                  0);
}

static Value
filter_center(Render *render, const Value *args)
{
	return like_input(
	    args[0], string_pad(value_to_string(args[0]), value_to_index(args[1]), ALIGN_CENTER, " "));
}

static Value
filter_format(Render *render, const Value *args)
{
	if (list_count(args[1]) > 0 && dict_count(args[2]) > 0)
		runtime_raise(FAULT_TYPE, "format() takes positional or keyword arguments, but not both");
	return format_percent(value_to_string(args[0]), dict_count(args[2]) > 0 ? args[2] : args[1]);
}

static Value
filter_indent(Render *render, const Value *args)
{
	Value text = string_concat(string_require(args[0], "indent()"), value_string("\n"));
	Value lines = string_split_lines(text, false);
	Value margin = args[1].kind == VALUE_STRING
	                   ? args[1]
	                   : string_repeat(value_string(" "), value_to_index(args[1]));
	Output output = output_start();

	list_each(line, lines)
	{
		bool is_first = line == list_items(lines);

		runtime_check_interrupts();
		if (!is_first)
			appendStringInfoChar(&output.text, '\n');
		if (is_first ? value_is_true(args[2]) : line->length > 0 || value_is_true(args[3]))
			output_print(&output, margin);
		output_print(&output, *line);
	}
	return like_input(args[0], output_finish(&output));
}

static Value
filter_truncate(Render *render, const Value *args)
{
	int64 length = value_to_index(args[1]);
	int64 end_length = value_length(args[3]);
	int64 leeway = args[4].kind == VALUE_NONE ? DEFAULT_LEEWAY : value_to_index(args[4]);
	Value kept;

	if (length < end_length || leeway < 0)
		runtime_raise(FAULT_VALUE,
		              "truncate() needs a length of at least " INT64_FORMAT
		              " and a leeway that is not negative",
		              end_length);
	if (value_length(args[0]) - length <= leeway)
		return args[0];

	kept = string_substring(string_require(args[0], "truncate()"), 0, length - end_length);
	if (!value_is_true(args[2]))
		kept = list_items(string_split_from_right(kept, value_string(" "), 1))[0];
	return value_operate(OPERATOR_ADD, like_input(args[0], kept), args[3]);
}

static Value
filter_wordcount(Render *render, const Value *args)
{
	Value text = value_to_string(args[0]);
	bool in_word = false;
	int64 count = 0;

	for (const char *cursor = text.string; cursor < text.string + text.length;)
	{
		bool was_in_word = in_word;

		in_word = character_is_word(character_read(&cursor));
		count += in_word && !was_in_word;
	}
	return value_int(count);
}

const Builtin string_filters[] = {
    {"trim", "value, chars=none", filter_trim},
    {"lower", "s", filter_lower},
    {"upper", "s", filter_upper},
    {"replace", "s, old, new, count=none", filter_replace},
    {"string", "value", filter_string},
    {"capitalize", "s", filter_capitalize},
    {"title", "s", filter_title},
    {"center", "value, width=80", filter_center},
    {"format", "value, *args, **kwargs", filter_format},
    {"indent", "s, width=4, first=false, blank=false", filter_indent},
    {"truncate", "s, length=255, killwords=false, end='...', leeway=none", filter_truncate},
    {"wordcount", "s", filter_wordcount},
    {NULL},
};
