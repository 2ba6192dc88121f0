/*
 * methods_string.c
 *		The methods of str.
 */
#include "common/runtime.h"

#include "jinja/builtins/methods.h"
#include "jinja/jinja.h"
#include "value/format.h"
#include "value/number.h"
#include "value/text.h"

/* The part of a string between the start and end that a searching method was given. */
typedef struct Window
{
	Value text; /* undefined if the start is past the end */
	int64 start;
} Window;

/* The arguments are the string, something to look for, a start and an end. */
static Window
search_window(const Value *args)
{
	int64 length;
	int64 start;
	int64 end;

	if (args[2].kind == VALUE_NONE && args[3].kind == VALUE_NONE)
		return (Window){args[0]};
	length = string_length(args[0]);
	start = args[2].kind == VALUE_NONE ? 0 : value_to_index(args[2]);
	end = args[3].kind == VALUE_NONE ? length : value_to_index(args[3]);
	start = start < 0 ? Max(start + length, 0) : start;
	end = end < 0 ? Max(end + length, 0) : Min(end, length);
	return (Window){start <= end ? string_substring(args[0], start, end) : UNDEFINED, start};
}

static int
search_from_side(Value string, Value part, bool from_right)
{
	return from_right ? string_search_last(string, part, (int) string.length)
	                  : string_search(string, part, 0);
}

static Value
find(const Value *args, bool from_right, bool must_exist)
{
	Value part = string_require(args[1], "the substring");
	Window window = search_window(args);
	int offset =
	    window.text.kind == VALUE_STRING ? search_from_side(window.text, part, from_right) : -1;

	if (offset < 0 && must_exist)
		runtime_raise(FAULT_VALUE, "substring %s was not found", value_to_repr(part));
	return value_int(offset < 0 ? -1 : window.start + string_position(window.text, offset));
}

static Value
method_find(Render *render, const Value *args)
{
	return find(args, false, false);
}

static Value
method_rfind(Render *render, const Value *args)
{
	return find(args, true, false);
}

static Value
method_index(Render *render, const Value *args)
{
	return find(args, false, true);
}

static Value
method_rindex(Render *render, const Value *args)
{
	return find(args, true, true);
}

static Value
method_count(Render *render, const Value *args)
{
	Value part = string_require(args[1], "the substring");
	Value text = search_window(args).text;
	int count = 0;

	if (text.kind == VALUE_UNDEFINED)
		return value_int(0);
	if (part.length == 0)
		return value_int(string_length(text) + 1);
	for (int at = string_search(text, part, 0); at >= 0;
	     at = string_search(text, part, at + (int) part.length))
		count++;
	return value_int(count);
}

static bool
has_affix(Value string, Value affix, bool at_end)
{
	return string_require(affix, "the prefix or suffix").length <= string.length &&
	       memcmp(string.string + (at_end ? string.length - affix.length : 0), affix.string,
	              affix.length) == 0;
}

static Value
has_any_affix(const Value *args, bool at_end)
{
	Value text = search_window(args).text;

	if (text.kind == VALUE_UNDEFINED)
		return value_bool(false);
	if (args[1].kind != VALUE_TUPLE)
		return value_bool(has_affix(text, args[1], at_end));
	list_each(affix, args[1])
		if (has_affix(text, *affix, at_end))
			return value_bool(true);
	return value_bool(false);
}

static Value
method_startswith(Render *render, const Value *args)
{
	return has_any_affix(args, false);
}

static Value
method_endswith(Render *render, const Value *args)
{
	return has_any_affix(args, true);
}

static Value
method_removeprefix(Render *render, const Value *args)
{
	return has_affix(args[0], args[1], false)
	           ? string_cut(args[0], (int) args[1].length, (int) args[0].length)
	           : args[0];
}

static Value
method_removesuffix(Render *render, const Value *args)
{
	return has_affix(args[0], args[1], true)
	           ? string_cut(args[0], 0, (int) (args[0].length - args[1].length))
	           : args[0];
}

static Value
method_strip(Render *render, const Value *args)
{
	return string_strip(args[0], args[1], STRIP_BOTH);
}

static Value
method_lstrip(Render *render, const Value *args)
{
	return string_strip(args[0], args[1], STRIP_LEFT);
}

static Value
method_rstrip(Render *render, const Value *args)
{
	return string_strip(args[0], args[1], STRIP_RIGHT);
}

static Value
method_split(Render *render, const Value *args)
{
	return string_split(args[0], args[1], value_to_index(args[2]));
}

static Value
method_rsplit(Render *render, const Value *args)
{
	return string_split_from_right(args[0], args[1], value_to_index(args[2]));
}

static Value
method_splitlines(Render *render, const Value *args)
{
	return string_split_lines(args[0], value_is_true(args[1]));
}

static Value
partition(const Value *args, bool from_right)
{
	Value separator = string_require(args[1], "the separator");
	Value parts = from_right ? string_split_from_right(args[0], separator, 1)
	                         : string_split(args[0], separator, 1);

	if (list_count(parts) == 1)
	{
		separator = value_string("");
		list_insert_at(parts, !from_right, separator);
	}
	list_insert_at(parts, 1, separator);
	return value_tuple(3, list_items(parts));
}

static Value
method_partition(Render *render, const Value *args)
{
	return partition(args, false);
}

static Value
method_rpartition(Render *render, const Value *args)
{
	return partition(args, true);
}

static Value
method_join(Render *render, const Value *args)
{
	Value items = value_to_list(args[1]);

	list_each(item, items)
		string_require(*item, "each item of join()");
	return string_join(args[0], items);
}

static Value
method_replace(Render *render, const Value *args)
{
	return string_replace(args[0], args[1], args[2], value_to_index(args[3]));
}

static Value
pad(const Value *args, Alignment alignment)
{
	if (string_length(string_require(args[2], "the fill character")) != 1)
		runtime_raise(FAULT_TYPE, "the fill character must be exactly one character long");
	return string_pad(args[0], value_to_index(args[1]), alignment, args[2].string);
}

static Value
method_ljust(Render *render, const Value *args)
{
	return pad(args, ALIGN_LEFT);
}

static Value
method_rjust(Render *render, const Value *args)
{
	return pad(args, ALIGN_RIGHT);
}

static Value
method_center(Render *render, const Value *args)
{
	return pad(args, ALIGN_CENTER);
}

static Value
method_zfill(Render *render, const Value *args)
{
	int sign = args[0].string[0] == '+' || args[0].string[0] == '-';
	Value digits = string_cut(args[0], sign, (int) args[0].length);

	return string_concat(
	    string_cut(args[0], 0, sign),
	    string_pad(digits, Max(value_to_index(args[1]), 0) - sign, ALIGN_RIGHT, "0"));
}

static Value
method_expandtabs(Render *render, const Value *args)
{
	const char *end = args[0].string + args[0].length;
	int64 tab_size = value_to_index(args[1]);
	int64 column = 0;
	StringInfoData out;

	initStringInfo(&out);
	for (const char *next = args[0].string; next < end;)
	{
		uint32 character = character_read(&next);

		if (character != '\t')
			character_append(&out, character);
		else if (tab_size > 0)
			value_print(&out, string_repeat(value_string(" "), tab_size - column % tab_size));
		column = character == '\t' || character == '\n' || character == '\r' ? 0 : column + 1;
	}
	return string_finish(&out);
}

static Value
read_attribute(void *render, Value value, const char *name)
{
	return render_get_attribute(render, value, name);
}

static Value
method_format(Render *render, const Value *args)
{
	return format_braces(args[0], args[1], args[2], (AttributeReader){read_attribute, render});
}

static Value
method_format_map(Render *render, const Value *args)
{
	return method_format(render, (Value[]){args[0], UNDEFINED, args[1]});
}

static Value
code_point(Value key)
{
	const char *text = key.string;

	if (key.kind != VALUE_STRING)
		return value_int(value_to_index(key));
	if (string_length(key) != 1)
		runtime_raise(FAULT_VALUE, "the keys of a translation table must be single characters");
	return value_int(character_read(&text));
}

static Value
method_maketrans(Render *render, const Value *args)
{
	Value table = value_dict();
	Value from = value_to_list(args[1]);
	Value to = args[1].kind == VALUE_DICT ? dict_values(args[1]) : value_to_list(args[2]);
	Value deleted = value_to_list(args[3]);

	if (list_count(from) != list_count(to))
		runtime_raise(FAULT_VALUE,
		              "the first two arguments of maketrans() must have equal lengths");
	for (int i = 0; i < list_count(from); i++)
		dict_put(table, code_point(from.list->items[i]),
		         args[1].kind == VALUE_DICT ? to.list->items[i] : code_point(to.list->items[i]));
	list_each(character, deleted)
		dict_put(table, code_point(*character), NONE);
	return table;
}

static Value
method_translate(Render *render, const Value *args)
{
	const char *end = args[0].string + args[0].length;
	StringInfoData out;

	initStringInfo(&out);
	for (const char *next = args[0].string; next < end;)
	{
		uint32 character = character_read(&next);
		Value replacement = value_get_item(args[1], value_int(character));

		runtime_check_interrupts();
		if (replacement.kind == VALUE_UNDEFINED)
			character_append(&out, character);
		else if (replacement.kind == VALUE_INT)
			format_value(&out, replacement, "c");
		else if (replacement.kind != VALUE_NONE)
			value_print(&out, string_require(replacement, "a translation"));
	}
	return string_finish(&out);
}

static Value
method_encode(Render *render, const Value *args)
{
	return bytes_encode(args[0], args[1], args[2]);
}

static Value
method_lower(Render *render, const Value *args)
{
	return string_lower(args[0]);
}

static Value
method_upper(Render *render, const Value *args)
{
	return string_upper(args[0]);
}

static Value
method_capitalize(Render *render, const Value *args)
{
	return string_capitalize(args[0]);
}

static Value
method_title(Render *render, const Value *args)
{
	return string_title(args[0]);
}

static Value
method_swapcase(Render *render, const Value *args)
{
	return string_swap_case(args[0]);
}

static Value
method_casefold(Render *render, const Value *args)
{
	return string_fold_case(args[0]);
}

static Value
method_islower(Render *render, const Value *args)
{
	return value_bool(string_is_lower(args[0]));
}

static Value
method_isupper(Render *render, const Value *args)
{
	return value_bool(string_is_upper(args[0]));
}

static Value
method_istitle(Render *render, const Value *args)
{
	return value_bool(string_is_title(args[0]));
}

static Value
all_characters(Value string, bool (*test)(uint32), bool if_empty)
{
	for (const char *next = string.string; next < string.string + string.length;)
		if (!test(character_read(&next)))
			return value_bool(false);
	return value_bool(string.length > 0 || if_empty);
}

static Value
method_isalnum(Render *render, const Value *args)
{
	return all_characters(args[0], character_is_alphanumeric, false);
}

static Value
method_isalpha(Render *render, const Value *args)
{
	return all_characters(args[0], character_is_letter, false);
}

static Value
method_isdecimal(Render *render, const Value *args)
{
	return all_characters(args[0], character_is_decimal, false);
}

static Value
method_isdigit(Render *render, const Value *args)
{
	return all_characters(args[0], character_is_digit, false);
}

static Value
method_isnumeric(Render *render, const Value *args)
{
	return all_characters(args[0], character_is_numeric, false);
}

static Value
method_isspace(Render *render, const Value *args)
{
	return all_characters(args[0], character_is_space, false);
}

static Value
method_isprintable(Render *render, const Value *args)
{
	return all_characters(args[0], character_is_printable, true);
}

static Value
method_isascii(Render *render, const Value *args)
{
	return value_bool(string_length(args[0]) == (int) args[0].length);
}

static bool
continues_identifier(uint32 character)
{
	return character == '_' || character_is_letter(character) || character_is_decimal(character);
}

static Value
method_isidentifier(Render *render, const Value *args)
{
	const char *first = args[0].string;

	if (character_is_decimal(character_read(&first)))
		return value_bool(false);
	return all_characters(args[0], continues_identifier, false);
}

const Builtin string_methods[] = {
    {"capitalize", "self", method_capitalize},
    {"casefold", "self", method_casefold},
    {"center", "self, width, fillchar=' '", method_center},
    {"count", "self, sub, start=none, end=none", method_count},
    {"encode", "self, encoding='utf-8', errors='strict'", method_encode},
    {"endswith", "self, suffix, start=none, end=none", method_endswith},
    {"expandtabs", "self, tabsize=8", method_expandtabs},
    {"find", "self, sub, start=none, end=none", method_find},
    {"format", "self, *args, **kwargs", method_format},
    {"format_map", "self, mapping", method_format_map},
    {"index", "self, sub, start=none, end=none", method_index},
    {"isalnum", "self", method_isalnum},
    {"isalpha", "self", method_isalpha},
    {"isascii", "self", method_isascii},
    {"isdecimal", "self", method_isdecimal},
    {"isdigit", "self", method_isdigit},
    {"isidentifier", "self", method_isidentifier},
    {"islower", "self", method_islower},
    {"isnumeric", "self", method_isnumeric},
    {"isprintable", "self", method_isprintable},
    {"isspace", "self", method_isspace},
    {"istitle", "self", method_istitle},
    {"isupper", "self", method_isupper},
    {"join", "self, iterable", method_join},
    {"ljust", "self, width, fillchar=' '", method_ljust},
    {"lower", "self", method_lower},
    {"lstrip", "self, chars=none", method_lstrip},
    {"maketrans", "self, x, y=undefined, z=undefined", method_maketrans},
    {"partition", "self, sep", method_partition},
    {"removeprefix", "self, prefix", method_removeprefix},
    {"removesuffix", "self, suffix", method_removesuffix},
    {"replace", "self, old, new, count=-1", method_replace},
    {"rfind", "self, sub, start=none, end=none", method_rfind},
    {"rindex", "self, sub, start=none, end=none", method_rindex},
    {"rjust", "self, width, fillchar=' '", method_rjust},
    {"rpartition", "self, sep", method_rpartition},
    {"rsplit", "self, sep=none, maxsplit=-1", method_rsplit},
    {"rstrip", "self, chars=none", method_rstrip},
    {"split", "self, sep=none, maxsplit=-1", method_split},
    {"splitlines", "self, keepends=false", method_splitlines},
    {"startswith", "self, prefix, start=none, end=none", method_startswith},
    {"strip", "self, chars=none", method_strip},
    {"swapcase", "self", method_swapcase},
    {"title", "self", method_title},
    {"translate", "self, table", method_translate},
    {"upper", "self", method_upper},
    {"zfill", "self, width", method_zfill},
    {NULL},
};
