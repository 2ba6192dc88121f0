/*
 * yaml_read.c
 *		Building values from libyaml's events.
 *
 * A function that meets a fault records it in the reader and returns undefined or false, so that
 * callers can choose whether to raise it.
 */
#include "common/runtime.h"

#include <yaml.h>

#include "value/datetime.h"
#include "value/number.h"
#include "value/set.h"
#include "value/text.h"
#include "value/yaml.h"
#include "value/yaml_scalar.h"

#define MAX_DEPTH 200
#define MAX_TAG_DIRECTIVES 1000

/* A few lines of aliases can stand for billions of nodes, so what they add is bounded. */
#define MAX_ALIASED_MEGABYTES 64
#define NODE_WEIGHT 64

/* Of a scalar, in a message. */
#define LONGEST_QUOTE 80

#define STANDARD_TAG_PREFIX "tag:yaml.org,2002:"

#define JINJA_HINT "A value that starts with Jinja must be in quotes, as in \"{{ var('name') }}\"."

/* libyaml uses malloc, so this lives where a callback can release it after an error. */
typedef struct YamlReader
{
	yaml_parser_t parser;
	yaml_event_t event;
	const char *text;
	PlaceFrame frame;
	Value anchors; /* name -> (value, weight) */
	int64 weight;  /* about the bytes that the values so far take */
	int64 aliased; /* the part of the weight that aliases added */
	int depth;

	const char *fault;
	const char *hint;
	int fault_line;
} YamlReader;

static Value read_node(YamlReader *reader);

static void
release_reader(void *arg)
{
	YamlReader *reader = arg;

	/* Both zero their struct, so it is safe to come here twice. */
	yaml_event_delete(&reader->event);
	yaml_parser_delete(&reader->parser);
}

static int
event_line(const YamlReader *reader)
{
	return (int) reader->event.start_mark.line + 1;
}

static Value
fail(YamlReader *reader, int line, const char *fault, const char *hint)
{
	reader->fault = fault;
	reader->hint = hint;
	reader->fault_line = line;
	return UNDEFINED;
}

static const char *
line_text(const char *text, int line)
{
	for (; line > 1 && strchr(text, '\n') != NULL; line--)
		text = strchr(text, '\n') + 1;
	return pnstrdup(text, strcspn(text, "\n"));
}

static bool
has_bare_jinja(const char *line)
{
	const char *colon = strstr(line, ": ");
	const char *starts[] = {line + strspn(line, " -["), colon ? colon + strspn(colon, ": [") : ""};

	for (Size i = 0; i < lengthof(starts); i++)
		if (starts[i][0] == '{' &&
		    (starts[i][1] == '{' || starts[i][1] == '%' || starts[i][1] == '#'))
			return true;
	return false;
}

static const char *
syntax_hint(const char *problem, const char *text, int number)
{
	const char *line = line_text(text, number);

	if (line[strspn(line, " ")] == '\t')
		return "Indent with spaces: YAML does not allow tabs there.";
	if (strstr(line, "\u00A0") != NULL || strstr(line_text(text, number - 1), "\u00A0") != NULL)
		return "This line or the one before has a no-break space; type an ordinary one.";
	if (has_bare_jinja(line))
		return JINJA_HINT;
	if (strstr(problem, "mapping values are not allowed") != NULL)
		return "Check this line's indentation, and put a value that contains \": \" in quotes.";
	if (strstr(problem, "did not find expected key") != NULL ||
	    strstr(problem, "'-' indicator") != NULL)
		return "Check this line's indentation and quotes.";
	if (strstr(problem, "unknown escape character") != NULL)
		return "A backslash is special within double quotes; use single quotes.";
	return NULL;
}

static void
fail_syntax(YamlReader *reader)
{
	const yaml_parser_t *parser = &reader->parser;
	const char *problem = parser->problem != NULL ? parser->problem : "out of memory";
	int line = (int) parser->problem_mark.line + 1;
	int context_line = (int) parser->context_mark.line + 1;

	if (parser->error == YAML_READER_ERROR)
		for (Size i = 0; i < parser->problem_offset; i++)
			line += reader->text[i] == '\n';

	/* An open quote or a missing colon is noticed lines after it was made. */
	if (parser->context != NULL &&
	    (strstr(problem, "end of stream") || strstr(problem, "expected ':'")))
		line = context_line;
	if (parser->context != NULL)
		problem = line == context_line ? psprintf("%s %s", problem, parser->context)
		                               : psprintf("%s %s that starts at line %d", problem,
		                                          parser->context, context_line);
	fail(reader, line, problem, syntax_hint(problem, reader->text, line));
}

static bool
advance(YamlReader *reader)
{
	yaml_event_delete(&reader->event);
	if (!yaml_parser_parse(&reader->parser, &reader->event))
	{
		fail_syntax(reader);
		return false;
	}
	reader->frame.place.line = event_line(reader);
	return true;
}

/* Moves to a container's next child; false at its end and after a fault. */
static bool
next_child(YamlReader *reader)
{
	runtime_check_interrupts();
	return reader->fault == NULL && advance(reader) &&
	       reader->event.type != YAML_SEQUENCE_END_EVENT &&
	       reader->event.type != YAML_MAPPING_END_EVENT;
}

static Value
read_scalar(YamlReader *reader)
{
	const yaml_event_t *event = &reader->event;
	Value string = value_string_copy((char *) event->data.scalar.value, event->data.scalar.length);
	Value value = event->data.scalar.plain_implicit ? yaml_resolve_scalar(string) : string;

	reader->weight += string.length;
	if (value.kind == VALUE_UNDEFINED)
		return fail(reader, event_line(reader),
		            psprintf("%s is not a valid date or number",
		                     string_substring(string, 0, LONGEST_QUOTE).string),
		            "If it is meant as text, put it in quotes.");
	return value;
}

static Value
read_sequence(YamlReader *reader)
{
	Value list = value_list();
	int room = 2;
	int *lines = palloc(room * sizeof(int));

	while (next_child(reader))
	{
		int line = event_line(reader);

		list_push(list, read_node(reader));
		if (room < list.list->count)
		{
			room *= 2;
			lines = repalloc(lines, room * sizeof(int));
		}
		lines[list.list->count - 1] = line;
	}
	list.list->lines = lines;
	return list;
}

/* The value of "<<" is a mapping, or a list of them in which the earlier win. */
static void
merge(YamlReader *reader, Value merged, Value source, int line)
{
	Value sources = source.kind == VALUE_LIST ? source : value_list_of(1, &source);

	for (int i = list_count(sources) - 1; i >= 0 && reader->fault == NULL; i--)
	{
		if (sources.list->items[i].kind == VALUE_DICT)
			dict_update(merged, sources.list->items[i]);
		else
			fail(reader, line, "\"<<\" needs a mapping, or a list of mappings, to merge", NULL);
	}
}

/* As in dbt, the last of a repeated key wins, with a warning. */
static void
put_entry(const YamlReader *reader, Value dict, Value key, Value value, int line)
{
	DictEntry *entry = dict_put(dict, key, value);

	if (entry->line != 0 && reader->frame.place.path != NULL)
	{
		PlaceFrame frame;

		place_push(&frame, (Place){reader->frame.place.path, line}, NULL);
		runtime_warn("duplicate key \"%s\" replaces the one at line %d", value_to_cstring(key),
		             entry->line);
		place_pop(&frame);
	}
	entry->line = line;
}

static Value
read_mapping(YamlReader *reader)
{
	Value dict = value_dict();
	Value merged = UNDEFINED;

	while (next_child(reader))
	{
		int line = event_line(reader);
		bool is_plain =
		    reader->event.type == YAML_SCALAR_EVENT && reader->event.data.scalar.plain_implicit;
		Value key = read_node(reader);
		Value value = next_child(reader) ? read_node(reader) : UNDEFINED;

		if (reader->fault != NULL)
			break;
		if (!value_is_hashable(key))
			return fail(reader, line, "a key cannot be a mapping or a list",
			            key.kind == VALUE_DICT ? JINJA_HINT : NULL);
		if (is_plain && key.kind == VALUE_STRING && strcmp(key.string, "<<") == 0)
		{
			merged = value_to_dict(merged);
			merge(reader, merged, value, line);
		}
		else
			put_entry(reader, dict, key, value, line);
	}
	if (merged.kind == VALUE_UNDEFINED)
		return dict;
	dict_update(merged, dict);
	return merged;
}

static Value
read_alias(YamlReader *reader)
{
	const char *name = (char *) reader->event.data.alias.anchor;
	Value anchor = dict_get(reader->anchors, name);

	if (anchor.kind == VALUE_UNDEFINED)
		return fail(reader, event_line(reader),
		            psprintf("alias *%s does not follow a complete anchor &%s", name, name),
		            "If it is meant as text, put it in quotes.");
	reader->weight += anchor.list->items[1].integer;
	reader->aliased += anchor.list->items[1].integer;
	if (reader->aliased > (int64) MAX_ALIASED_MEGABYTES * 1024 * 1024)
		return fail(reader, event_line(reader),
		            psprintf("aliases expand to more than %d MB", MAX_ALIASED_MEGABYTES), NULL);
	return value_copy(anchor.list->items[0]);
}

/* The tags !!omap and !!pairs make a list of pairs from a list of one-entry mappings. */
static Value
to_pairs(Value list)
{
	Value pairs = value_list();

	list_each(item, list)
	{
		if (dict_count(*item) != 1)
			return UNDEFINED;
		list_push_all(pairs, dict_pairs(*item));
	}
	return pairs;
}

/* Undefined if the tag is unknown or does not suit the value.  A tagged scalar is still a string.
 */
static Value
apply_tag(const char *name, Value value)
{
	Value plain = value.kind == VALUE_STRING ? yaml_resolve_scalar(value) : UNDEFINED;
	const struct
	{
		const char *name;
		bool suits;
		Value result;
	} tags[] = {
	    {"str", value.kind == VALUE_STRING, value},
	    {"null", value.kind == VALUE_STRING, NONE},
	    {"bool", plain.kind == VALUE_BOOL, plain},
	    {"int", value_is_integer(plain), plain},
	    {"float", plain.kind != VALUE_BOOL, value_try_float(plain)},
	    {"timestamp", plain.kind == VALUE_OBJECT && !value_is_number(plain), plain},
	    {"seq", value.kind == VALUE_LIST, value},
	    {"omap", value.kind == VALUE_LIST, to_pairs(value)},
	    {"pairs", value.kind == VALUE_LIST, to_pairs(value)},
	    {"map", value.kind == VALUE_DICT, value},
	    {"set", value.kind == VALUE_DICT, value_set(dict_keys(value))},
	};

	for (Size i = 0; i < lengthof(tags); i++)
		if (tags[i].suits && strcmp(tags[i].name, name) == 0)
			return tags[i].result;
	return UNDEFINED;
}

static Value
read_tagged(YamlReader *reader, const char *tag, Value value, int line)
{
	bool is_standard = strncmp(tag, STANDARD_TAG_PREFIX, strlen(STANDARD_TAG_PREFIX)) == 0;
	const char *name = is_standard ? tag + strlen(STANDARD_TAG_PREFIX) : tag;

	value = is_standard ? apply_tag(name, value) : UNDEFINED;
	if (value.kind == VALUE_UNDEFINED)
		return fail(
		    reader, line,
		    psprintf("tag %s%s is not supported for this value", is_standard ? "!!" : "", name),
		    "Put text that starts with \"!\" in quotes.");
	return value;
}

static const char *
keep_name(const yaml_char_t *name)
{
	return name != NULL ? pstrdup((const char *) name) : NULL;
}

/* Reads the node that the current event starts. */
static Value
read_node(YamlReader *reader)
{
	const yaml_event_t *event = &reader->event;
	int64 weight_before = reader->weight;
	int line = event_line(reader);
	const char *anchor;
	const char *tag;
	Value value;

	if (event->type == YAML_ALIAS_EVENT)
		return read_alias(reader);
	if (reader->depth == MAX_DEPTH)
		return fail(reader, line, psprintf("nested more than %d levels deep", MAX_DEPTH), NULL);

	/* The events that start scalars, sequences and mappings have these two members in common. */
	anchor = keep_name(event->data.scalar.anchor);
	tag = keep_name(event->data.scalar.tag);
	reader->weight += NODE_WEIGHT;
	reader->depth++;
	if (event->type == YAML_SCALAR_EVENT)
		value = read_scalar(reader);
	else
		value =
		    event->type == YAML_SEQUENCE_START_EVENT ? read_sequence(reader) : read_mapping(reader);
	reader->depth--;

	if (tag != NULL && strcmp(tag, "!") != 0 && reader->fault == NULL)
		value = read_tagged(reader, tag, value, line);
	if (anchor != NULL)
		dict_set(reader->anchors, anchor,
		         value_pair(value, value_int(reader->weight - weight_before)));
	return reader->fault == NULL ? value : UNDEFINED;
}

/* libyaml compares each with all the others, and cannot be cancelled meanwhile. */
static void
check_tag_directives(YamlReader *reader)
{
	int count = 0;

	for (const char *at = reader->text; (at = strstr(at, "%TAG")) != NULL; at++)
		count += (at[4] == ' ' || at[4] == '\t') && at[4 + strspn(at + 4, " \t")] == '!';
	if (count > MAX_TAG_DIRECTIVES)
		fail(reader, 1, psprintf("more than %d %%TAG directives", MAX_TAG_DIRECTIVES), NULL);
}

static Value
read_stream(YamlReader *reader)
{
	Value value = NONE;
	int documents = 0;

	check_tag_directives(reader);
	place_push(&reader->frame, reader->frame.place, NULL);
	while (reader->fault == NULL && advance(reader) && reader->event.type != YAML_STREAM_END_EVENT)
	{
		if (reader->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		if (++documents > 1)
			fail(reader, event_line(reader), "a second document starts here",
			     "Only one is allowed: remove the \"---\".");
		else if (advance(reader))
			value = read_node(reader);
	}
	place_pop(&reader->frame);
	release_reader(reader);
	return reader->fault == NULL ? value : UNDEFINED;
}

static YamlReader *
open_reader(const char *text, const char *path)
{
	YamlReader *reader = palloc0(sizeof(YamlReader));

	reader->text = text;
	reader->frame.place = (Place){path, 1};
	reader->anchors = value_dict();
	runtime_on_free(release_reader, reader);
	if (!yaml_parser_initialize(&reader->parser))
		runtime_raise(FAULT_LIMIT, "out of memory");
	yaml_parser_set_input_string(&reader->parser, (const unsigned char *) text, strlen(text));
	return reader;
}

Value
value_from_yaml(const char *text, const char *path)
{
	YamlReader *reader = open_reader(text, path);
	Value value = read_stream(reader);
	PlaceFrame frame;

	if (reader->fault == NULL)
		return value;
	if (path == NULL)
		runtime_raise_with_hint(FAULT_SYNTAX, reader->hint, "invalid YAML at line %d: %s",
		                        reader->fault_line, reader->fault);
	place_push(&frame, (Place){path, reader->fault_line}, NULL);
	runtime_raise_with_hint(FAULT_SYNTAX, reader->hint, "invalid YAML: %s", reader->fault);
}

Value
value_try_from_yaml(const char *text)
{
	return read_stream(open_reader(text, NULL));
}
