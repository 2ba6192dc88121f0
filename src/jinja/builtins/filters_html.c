/*
 * filters_html.c
 *		Filters that write, or remove, HTML.
 */
#include "common/runtime.h"

#include <ctype.h>

#include "jinja/builtins/builtins.h"
#include "jinja/render.h"
#include "value/text.h"

#define REPLACEMENT_CHARACTER 0xFFFD

typedef struct Entity
{
	const char *name;
	uint32 character;
} Entity;

/* Of HTML's two thousand, the common ones. */
static const Entity entities[] = {
    {"amp;", '&'},       {"lt;", '<'},
    {"gt;", '>'},        {"quot;", '"'},
    {"apos;", '\''},     {"nbsp;", 0xA0},
    {"pound;", 0xA3},    {"copy;", 0xA9},
    {"laquo;", 0xAB},    {"reg;", 0xAE},
    {"deg;", 0xB0},      {"raquo;", 0xBB},
    {"ndash;", 0x2013},  {"mdash;", 0x2014},
    {"lsquo;", 0x2018},  {"rsquo;", 0x2019},
    {"ldquo;", 0x201C},  {"rdquo;", 0x201D},
    {"hellip;", 0x2026}, {"euro;", 0x20AC},
    {"trade;", 0x2122},  {NULL},
};

Value
escape_html(Value value)
{
	return string_escape_html(value.kind == VALUE_STRING ? value : value_to_string(value));
}

static Value
filter_safe(Render *render, const Value *args)
{
	return with_marks(value_to_string(args[0]), VALUE_MARKUP);
}

static Value
filter_forceescape(Render *render, const Value *args)
{
	return escape_html(with_marks(value_to_string(args[0]), 0));
}

static Value
filter_escape(Render *render, const Value *args)
{
	return escape_html(args[0]);
}

/* Removes tags and comments, up to one that is not closed. */
static const char *
remove_tags(const char *text)
{
	StringInfoData out;
	const char *start;

	initStringInfo(&out);
	while ((start = strchr(text, '<')) != NULL)
	{
		bool is_comment = strncmp(start, "<!--", 4) == 0;
		const char *end = is_comment ? strstr(start + 4, "-->") : strchr(start, '>');

		if (end == NULL)
			break;
		appendBinaryStringInfo(&out, text, (int) (start - text));
		text = end + strlen(is_comment ? "-->" : ">");
	}
	appendStringInfoString(&out, text);
	return out.data;
}

/* The cursor is just past an "&", which stands for itself if no reference follows. */
static uint32
read_reference(const char **cursor)
{
	const char *text = *cursor;
	bool is_hex = text[0] == '#' && (text[1] == 'x' || text[1] == 'X');

	if (is_hex ? isxdigit((unsigned char) text[2])
	           : *text == '#' && isdigit((unsigned char) text[1]))
	{
		char *end;
		unsigned long code = strtoul(text + 1 + is_hex, &end, is_hex ? 16 : 10);

		*cursor = end + (*end == ';');
		if (code == 0 || code > 0x10FFFF || (code & ~0x7FFUL) == 0xD800)
			return REPLACEMENT_CHARACTER;
		return (uint32) code;
	}
	for (const Entity *entity = entities; entity->name != NULL; entity++)
	{
		if (strncmp(text, entity->name, strlen(entity->name)) == 0)
		{
			*cursor += strlen(entity->name);
			return entity->character;
		}
	}
	return '&';
}

static Value
filter_striptags(Render *render, const Value *args)
{
	const char *text = remove_tags(value_to_cstring(args[0]));
	Output output = output_start();

	text = string_join(value_string(" "), string_split(value_string(text), NONE, -1)).string;
	while (*text != '\0')
	{
		uint32 character = character_read(&text);

		character_append(&output.text, character == '&' ? read_reference(&text) : character);
	}
	return output_finish(&output);
}

static Value
filter_xmlattr(Render *render, const Value *args)
{
	Value pairs = mapping_pairs(render, args[0], "xmlattr");
	Output output = output_start();

	list_each(pair, pairs)
	{
		Value name = list_items(*pair)[0];
		Value value = list_items(*pair)[1];

		if (value_is_absent(value))
			continue;
		if (strpbrk(string_require(name, "xmlattr()").string, " \t\n\r\f\v/>=") != NULL)
			runtime_raise(FAULT_VALUE, "invalid character in attribute name \"%s\"", name.string);
		runtime_check_interrupts();
		if (output.text.len > 0 || value_is_true(args[1]))
			appendStringInfoChar(&output.text, ' ');
		appendStringInfo(&output.text, "%s=\"%s\"", escape_html(name).string,
		                 escape_html(value).string);
	}
	return output_finish(&output);
}

const Builtin html_filters[] = {
    {"escape", "s", filter_escape},
    {"e", "s", filter_escape},
    {"forceescape", "value", filter_forceescape},
    {"safe", "value", filter_safe},
    {"striptags", "value", filter_striptags},
    {"xmlattr", "d, autospace=true", filter_xmlattr},
    {NULL},
};
