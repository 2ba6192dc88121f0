/*
 * module_re_match.c
 *		The Match objects of modules.re, and the templates that refer to their groups.
 */
#include "postgres.h"

#include <ctype.h>

#include "context/module.h"
#include "value/number.h"
#include "value/text.h"

/* Of the matched text, in a match's repr. */
#define LONGEST_REPR 50

typedef struct Match
{
	Object object;
	Value pattern;
	RegexScan scan;
	const RegexSpan *spans;
} Match;

#define SELF ((const Match *) args[0].object)

/* The number of a group given by name or number, or -1. */
static int
find_group(Regex regex, Value group)
{
	Value number =
	    group.kind == VALUE_STRING ? value_get_item(regex_group_names(regex), group) : group;

	if (!value_is_whole(number) || value_to_index(number) < 0 ||
	    value_to_index(number) > regex.group_count)
		return -1;
	return value_to_int(number);
}

static int
group_number(Regex regex, Value group)
{
	int number = find_group(regex, group);

	if (number < 0)
		runtime_raise(FAULT_VALUE, "regular expression %s has no group %s",
		              value_to_repr(regex.pattern), value_to_repr(group));
	return number;
}

/* After \g: <name> or <number>. */
static Value
read_named_group(const char **cursor)
{
	const char *start = *cursor + 1;
	const char *end = **cursor == '<' ? strchr(start, '>') : NULL;
	Value name;

	if (end == NULL)
		runtime_raise(FAULT_SYNTAX, "\\g must be followed by <group> in a replacement");
	*cursor = end + 1;
	name = value_string_copy(start, end - start);
	return value_try_integer(name, 10).kind == VALUE_INT ? value_try_integer(name, 10) : name;
}

/* Reads what follows a backslash: text is appended, and a group is returned. */
static Value
read_escape(const char **cursor, StringInfo text)
{
	static const char letters[] = "abfnrtv\\";
	static const char meanings[] = "\a\b\f\n\r\t\v\\";
	const char *start = (*cursor)++;
	Size octal_digits = Min(strspn(start, "01234567"), 3);

	if (*start == 'g')
		return read_named_group(cursor);
	if (*start == '0' || octal_digits == 3)
	{
		character_append(text, strtoul(pnstrdup(start, octal_digits), NULL, 8));
		*cursor = start + octal_digits;
	}
	else if (isdigit((unsigned char) *start))
	{
		*cursor += isdigit((unsigned char) start[1]) != 0;
		return value_try_integer(value_string_copy(start, *cursor - start), 10);
	}
	else if (*start != '\0' && strchr(letters, *start) != NULL)
		appendStringInfoChar(text, meanings[strchr(letters, *start) - letters]);
	else if (*start == '\0' || (!IS_HIGHBIT_SET(*start) && isalpha((unsigned char) *start)))
		runtime_raise(FAULT_SYNTAX, "bad escape \\%.1s in a replacement", start);
	else
		appendStringInfo(text, "\\%c", *start);
	return UNDEFINED;
}

Value
match_parse_template(Regex regex, Value template)
{
	const char *cursor = string_require(template, "the replacement").string;
	Value parts = value_list();
	StringInfoData text;

	initStringInfo(&text);
	while (cursor < template.string + template.length)
	{
		char character = *cursor++;
		Value group = character == '\\' ? read_escape(&cursor, &text) : UNDEFINED;

		if (character != '\\')
			appendStringInfoChar(&text, character);
		if (group.kind == VALUE_UNDEFINED)
			continue;
		list_push(parts, value_string_copy(text.data, text.len));
		list_push(parts, value_int(group_number(regex, group)));
		resetStringInfo(&text);
	}
	list_push(parts, string_finish(&text));
	return parts;
}

void
match_expand(StringInfo out, Value parts, Value subject, const RegexSpan *spans)
{
	list_each(part, parts)
	{
		if (part->kind == VALUE_STRING)
			value_print(out, *part);
		else if (spans[part->integer].start >= 0)
			appendBinaryStringInfo(out, subject.string + spans[part->integer].start,
			                       spans[part->integer].end - spans[part->integer].start);
	}
}

static Value
group_text(const Match *match, Value group, Value fallback)
{
	RegexSpan span = match->spans[group_number(match->scan.regex, group)];

	return span.start < 0 ? fallback : regex_span_text(match->scan.subject, span);
}

static Value
position_at(const Match *match, int offset)
{
	return value_int(offset < 0 ? -1 : string_position(match->scan.subject, offset));
}

static Value
group_span(const Match *match, Value group)
{
	RegexSpan span = match->spans[group_number(match->scan.regex, group)];

	return value_pair(position_at(match, span.start), position_at(match, span.end));
}

static Value
method_group(Render *render, const Value *args)
{
	Value texts = value_tuple(0, NULL);

	if (list_count(args[1]) == 0)
		return group_text(SELF, value_int(0), NONE);
	list_each(group, args[1])
		list_push(texts, group_text(SELF, *group, NONE));
	return list_count(texts) == 1 ? texts.list->items[0] : texts;
}

static Value
method_groups(Render *render, const Value *args)
{
	Value texts = value_tuple(0, NULL);

	for (int group = 1; group <= SELF->scan.regex.group_count; group++)
		list_push(texts, group_text(SELF, value_int(group), args[1]));
	return texts;
}

static Value
method_groupdict(Render *render, const Value *args)
{
	Value groups = regex_group_names(SELF->scan.regex);

	dict_each(group, groups)
		group->value = group_text(SELF, group->value, args[1]);
	return groups;
}

static Value
method_span(Render *render, const Value *args)
{
	return group_span(SELF, args[1]);
}

static Value
method_start(Render *render, const Value *args)
{
	return group_span(SELF, args[1]).list->items[0];
}

static Value
method_end(Render *render, const Value *args)
{
	return group_span(SELF, args[1]).list->items[1];
}

static Value
method_expand(Render *render, const Value *args)
{
	StringInfoData out;

	initStringInfo(&out);
	match_expand(&out, match_parse_template(SELF->scan.regex, args[1]), SELF->scan.subject,
	             SELF->spans);
	return string_finish(&out);
}

static const Builtin match_methods[] = {
    {"end", "self, group=0", method_end},
    {"expand", "self, template", method_expand},
    {"group", "self, *groups", method_group},
    {"groupdict", "self, default=none", method_groupdict},
    {"groups", "self, default=none", method_groups},
    {"span", "self, group=0", method_span},
    {"start", "self, group=0", method_start},
    {NULL},
};

/* The group that closed last: a later one has not, if it lies within an earlier. */
static Value
last_index(const Match *match)
{
	Value last = NONE;
	int end = 0;

	for (int group = 1; group <= match->scan.regex.group_count; group++)
		if (match->spans[group].start >= end || match->spans[group].end > end)
		{
			last = value_int(group);
			end = match->spans[group].end;
		}
	return last;
}

static Value
last_group(const Match *match)
{
	Value groups = regex_group_names(match->scan.regex);

	dict_each(group, groups)
		if (value_equals(group->value, last_index(match)))
			return group->key;
	return NONE;
}

static Value
match_get_attribute(Object *self, const char *name)
{
	const Match *match = (Match *) self;
	const ModuleMember attributes[] = {
	    {"string", match->scan.subject},
	    {"re", match->pattern},
	    {"pos", position_at(match, match->scan.offset)},
	    {"endpos", position_at(match, match->scan.limit)},
	    {"lastindex", last_index(match)},
	    {"lastgroup", last_group(match)},
	    {NULL},
	};

	return module_member(attributes, name);
}

/* Jinja takes a failed lookup for undefined. */
static Value
match_get_item(Object *self, Value group)
{
	const Match *match = (Match *) self;

	return find_group(match->scan.regex, group) < 0 ? UNDEFINED : group_text(match, group, NONE);
}

static void
match_repr(StringInfo out, Object *self)
{
	const Match *match = (Match *) self;
	Value text = value_string(value_to_repr(group_text(match, value_int(0), NONE)));

	appendStringInfo(out, "<re.Match object; span=%s, match=%s>",
	                 value_to_repr(group_span(match, value_int(0))),
	                 string_substring(text, 0, LONGEST_REPR).string);
}

static const ObjectClass match_class = {
    .name = "Match",
    .methods = match_methods,
    .get_attribute = match_get_attribute,
    .get_item = match_get_item,
    .repr = match_repr,
};

Value
match_create(Value pattern, const RegexScan *scan, const RegexSpan *spans)
{
	Match *match = object_create(&match_class, sizeof(Match));

	match->pattern = pattern;
	match->scan = *scan;
	match->spans = spans;
	return value_object(&match->object);
}
