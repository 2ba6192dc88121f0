/*
 * module_re.c
 *		modules.re and its Pattern objects.
 *
 * Each function of the module compiles its pattern and calls the method of the same name.
 */
#include "postgres.h"

#include "context/module.h"
#include "jinja/jinja.h"
#include "value/number.h"
#include "value/text.h"

typedef struct Pattern
{
	Object object;
	Regex regex;
} Pattern;

/* What finditer() gives. */
typedef struct MatchIterator
{
	Object object;
	Value pattern;
	RegexScan start;
	RegexScan scan;
} MatchIterator;

#define REGEX_OF(value) (((Pattern *) (value).object)->regex)
#define FLAG(number)                                                                               \
	{                                                                                              \
		.kind = VALUE_INT, .integer = (number)                                                     \
	}

/* The long names are first, for printing. */
static const ModuleMember flag_members[] = {
    {"IGNORECASE", FLAG(REGEX_IGNORE_CASE)},
    {"LOCALE", FLAG(REGEX_LOCALE)},
    {"MULTILINE", FLAG(REGEX_MULTILINE)},
    {"DOTALL", FLAG(REGEX_DOT_ALL)},
    {"UNICODE", FLAG(REGEX_UNICODE)},
    {"VERBOSE", FLAG(REGEX_VERBOSE)},
    {"ASCII", FLAG(REGEX_ASCII)},
    {"NOFLAG", FLAG(0)},
    {"I", FLAG(REGEX_IGNORE_CASE)},
    {"L", FLAG(REGEX_LOCALE)},
    {"M", FLAG(REGEX_MULTILINE)},
    {"S", FLAG(REGEX_DOT_ALL)},
    {"U", FLAG(REGEX_UNICODE)},
    {"X", FLAG(REGEX_VERBOSE)},
    {"A", FLAG(REGEX_ASCII)},
    {NULL},
};

/* The arguments are a pattern, a string, pos and endpos. */
static RegexScan
begin_scan(const Value *args, RegexAnchor anchor)
{
	RegexScan scan = regex_scan(REGEX_OF(args[0]), args[1], anchor);

	if (value_is_given(args[2]))
		scan.offset = string_offset(args[1], value_to_index(args[2]));
	if (value_is_given(args[3]))
		scan.limit = string_offset(args[1], value_to_index(args[3]));
	return scan;
}

static Value
first_match(const Value *args, RegexAnchor anchor)
{
	RegexScan start = begin_scan(args, anchor);
	RegexScan scan = start;
	const RegexSpan *spans = regex_next(&scan);

	return spans != NULL ? match_create(args[0], &start, spans) : NONE;
}

static Value
method_search(Render *render, const Value *args)
{
	return first_match(args, REGEX_ANYWHERE);
}

static Value
method_match(Render *render, const Value *args)
{
	return first_match(args, REGEX_AT_START);
}

static Value
method_fullmatch(Render *render, const Value *args)
{
	return first_match(args, REGEX_WHOLE);
}

static Value
method_findall(Render *render, const Value *args)
{
	RegexScan scan = begin_scan(args, REGEX_ANYWHERE);
	int count = scan.regex.group_count;
	Value found = value_list();
	const RegexSpan *spans;

	while ((spans = regex_next(&scan)) != NULL)
	{
		Value groups = count > 1 ? value_tuple(0, NULL) : found;

		for (int group = Min(count, 1); group <= count; group++)
			list_push(groups, spans[group].start < 0 ? value_string("")
			                                         : regex_span_text(args[1], spans[group]));
		if (count > 1)
			list_push(found, groups);
	}
	return found;
}

static bool
iterator_next(Object *self, Value *item)
{
	MatchIterator *iterator = (MatchIterator *) self;
	const RegexSpan *spans = regex_next(&iterator->scan);

	if (spans != NULL)
		*item = match_create(iterator->pattern, &iterator->start, spans);
	return spans != NULL;
}

static Value
method_finditer(Render *render, const Value *args)
{
	static const ObjectClass iterator_class = {.name = "callable_iterator", .next = iterator_next};
	MatchIterator *iterator = object_create(&iterator_class, sizeof(MatchIterator));

	iterator->pattern = args[0];
	iterator->start = iterator->scan = begin_scan(args, REGEX_ANYWHERE);
	return value_object(&iterator->object);
}

static Value
method_split(Render *render, const Value *args)
{
	RegexScan scan = regex_scan(REGEX_OF(args[0]), args[1], REGEX_ANYWHERE);
	int64 limit = value_to_index(args[2]);
	Value parts = value_list();
	const RegexSpan *spans;
	int copied = 0;

	for (int64 done = 0; (limit == 0 || done < limit) && (spans = regex_next(&scan)) != NULL;
	     done++)
	{
		list_push(parts, string_cut(args[1], copied, spans[0].start));
		for (int group = 1; group <= scan.regex.group_count; group++)
			list_push(parts, regex_span_text(args[1], spans[group]));
		copied = spans[0].end;
	}
	list_push(parts, string_cut(args[1], copied, scan.limit));
	return parts;
}

static void
append_computed(Render *render, StringInfo out, Value function, Value match)
{
	Value text = render_call(render, function, &(Arguments){.count = 1, .positional = &match});

	if (text.kind != VALUE_NONE)
		value_print(out, string_require(text, "a replacement"));
}

static Value
method_subn(Render *render, const Value *args)
{
	RegexScan start = regex_scan(REGEX_OF(args[0]), args[2], REGEX_ANYWHERE);
	RegexScan scan = start;
	Value template =
	    value_is_callable(args[1]) ? UNDEFINED : match_parse_template(scan.regex, args[1]);
	int64 limit = value_to_index(args[3]);
	const RegexSpan *spans;
	StringInfoData out;
	int64 done = 0;
	int copied = 0;

	initStringInfo(&out);
	for (; (limit == 0 || done < limit) && (spans = regex_next(&scan)) != NULL; done++)
	{
		appendBinaryStringInfo(&out, args[2].string + copied, spans[0].start - copied);
		if (template.kind == VALUE_UNDEFINED)
			append_computed(render, &out, args[1], match_create(args[0], &start, spans));
		else
			match_expand(&out, template, args[2], spans);
		copied = spans[0].end;
	}
	appendBinaryStringInfo(&out, args[2].string + copied, scan.limit - copied);
	return value_pair(string_finish(&out), value_int(done));
}

static Value
method_sub(Render *render, const Value *args)
{
	return method_subn(render, args).list->items[0];
}

#define SCAN_PARAMETERS "self, string, pos=undefined, endpos=undefined"

static const Builtin pattern_methods[] = {
    {"findall", SCAN_PARAMETERS, method_findall},
    {"finditer", SCAN_PARAMETERS, method_finditer},
    {"fullmatch", SCAN_PARAMETERS, method_fullmatch},
    {"match", SCAN_PARAMETERS, method_match},
    {"search", SCAN_PARAMETERS, method_search},
    {"split", "self, string, maxsplit=0", method_split},
    {"sub", "self, repl, string, count=0", method_sub},
    {"subn", "self, repl, string, count=0", method_subn},
    {NULL},
};

static Value
pattern_get_attribute(Object *self, const char *name)
{
	Regex regex = ((Pattern *) self)->regex;

	if (strcmp(name, "pattern") == 0)
		return regex.pattern;
	if (strcmp(name, "flags") == 0)
		return value_int(regex.flags);
	if (strcmp(name, "groups") == 0)
		return value_int(regex.group_count);
	return strcmp(name, "groupindex") == 0 ? regex_group_names(regex) : UNDEFINED;
}

static void
pattern_repr(StringInfo out, Object *self)
{
	Regex regex = ((Pattern *) self)->regex;
	const char *separator = ", ";

	appendStringInfo(out, "re.compile(%s", value_to_repr(regex.pattern));
	for (const ModuleMember *flag = flag_members; flag->value.integer != 0; flag++)
		if (regex.flags & flag->value.integer & ~REGEX_UNICODE)
		{
			appendStringInfo(out, "%sre.%s", separator, flag->name);
			separator = "|";
		}
	appendStringInfoChar(out, ')');
}

static Value
pattern_to_parts(Object *self)
{
	return value_pair(((Pattern *) self)->regex.pattern,
	                  value_int(((Pattern *) self)->regex.flags));
}

static bool
pattern_equals(Object *self, Value other)
{
	return value_as_object(other, self->class) &&
	       value_equals(pattern_to_parts(self), pattern_to_parts(other.object));
}

static uint32
pattern_hash(Object *self)
{
	return value_hash(pattern_to_parts(self));
}

static Value compile(Value source, Value flags);

static Value
pattern_from_parts(Value parts)
{
	return compile(parts.list->items[0], parts.list->items[1]);
}

static const ObjectClass pattern_class = {
    .name = "Pattern",
    .methods = pattern_methods,
    .get_attribute = pattern_get_attribute,
    .repr = pattern_repr,
    .equals = pattern_equals,
    .hash = pattern_hash,
    .to_parts = pattern_to_parts,
    .from_parts = pattern_from_parts,
};

static Value
compile(Value source, Value flags)
{
	Pattern *pattern;

	if (value_as_object(source, &pattern_class))
	{
		if (value_is_true(flags))
			runtime_raise(FAULT_VALUE,
			              "flags cannot be given with a pattern that is already compiled");
		return source;
	}
	pattern = object_create(&pattern_class, sizeof(Pattern));
	pattern->regex = regex_compile(source, value_to_int(flags));
	return value_object(&pattern->object);
}

/* The arguments of a scanning method, from a pattern, a string and flags. */
#define SCAN_ARGUMENTS(args)                                                                       \
	((Value[]){compile((args)[0], (args)[2]), (args)[1], UNDEFINED, UNDEFINED})

static Value
re_compile(Render *render, const Value *args)
{
	return compile(args[0], args[1]);
}

static Value
re_search(Render *render, const Value *args)
{
	return method_search(render, SCAN_ARGUMENTS(args));
}

static Value
re_match(Render *render, const Value *args)
{
	return method_match(render, SCAN_ARGUMENTS(args));
}

static Value
re_fullmatch(Render *render, const Value *args)
{
	return method_fullmatch(render, SCAN_ARGUMENTS(args));
}

static Value
re_findall(Render *render, const Value *args)
{
	return method_findall(render, SCAN_ARGUMENTS(args));
}

static Value
re_finditer(Render *render, const Value *args)
{
	return method_finditer(render, SCAN_ARGUMENTS(args));
}

static Value
re_split(Render *render, const Value *args)
{
	return method_split(render, (Value[]){compile(args[0], args[3]), args[1], args[2]});
}

static Value
re_subn(Render *render, const Value *args)
{
	return method_subn(render, (Value[]){compile(args[0], args[4]), args[1], args[2], args[3]});
}

static Value
re_sub(Render *render, const Value *args)
{
	return re_subn(render, args).list->items[0];
}

static Value
re_escape(Render *render, const Value *args)
{
	return regex_escape(string_require(args[0], "escape()"));
}

/* The cache of patterns is small and cannot be observed, so it is never emptied. */
static Value
re_purge(Render *render, const Value *args)
{
	return NONE;
}

static const Builtin re_functions[] = {
    {"compile", "pattern, flags=0", re_compile},
    {"escape", "pattern", re_escape},
    {"findall", "pattern, string, flags=0", re_findall},
    {"finditer", "pattern, string, flags=0", re_finditer},
    {"fullmatch", "pattern, string, flags=0", re_fullmatch},
    {"match", "pattern, string, flags=0", re_match},
    {"purge", "", re_purge},
    {"search", "pattern, string, flags=0", re_search},
    {"split", "pattern, string, maxsplit=0, flags=0", re_split},
    {"sub", "pattern, repl, string, count=0, flags=0", re_sub},
    {"subn", "pattern, repl, string, count=0, flags=0", re_subn},
    {NULL},
};

Module re_module = {{&module_class}, .functions = re_functions, .members = flag_members};
