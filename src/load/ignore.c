/*
 * ignore.c
 *		The patterns of .dbtignore, which are those of .gitignore.
 */
#include "postgres.h"

#include <fnmatch.h>

#include "load/ignore.h"
#include "miscadmin.h"
#include "value/text.h"

#define ANY_FOLDERS "**"

typedef struct Pattern
{
	bool negated;
	Value segments;
} Pattern;

/* A pattern is widened until it must match the whole of a file's path. */
static Pattern *
parse_pattern(const char *line)
{
	Pattern *pattern = palloc(sizeof(Pattern));
	Value slash = value_string("/");
	Value text = value_string(line + (line[0] == '!'));
	const char *inner_slash = strchr(string_strip(text, slash, STRIP_RIGHT).string, '/');
	bool folders_only = text.length > 0 && text.string[text.length - 1] == '/';

	pattern->negated = line[0] == '!';
	pattern->segments = string_split(string_strip(text, slash, STRIP_BOTH), slash, -1);
	if (inner_slash == NULL)
		list_insert_at(pattern->segments, 0, value_string(ANY_FOLDERS));
	if (folders_only)
		list_push(pattern->segments, value_string("*"));
	list_push(pattern->segments, value_string(ANY_FOLDERS));
	return pattern;
}

List *
ignore_parse(const char *text)
{
	Value lines = string_split_lines(value_string(text), false);
	List *patterns = NIL;

	list_each(written, lines)
	{
		const char *line = string_strip(*written, NONE, STRIP_BOTH).string;

		if (line[0] != '\0' && line[0] != '#')
			patterns = lappend(patterns, parse_pattern(line));
	}
	return patterns;
}

/* On a mismatch only the latest "**" takes one more name, which keeps this quadratic at worst. */
static bool
segments_match(Value segments, Value names)
{
	const Value *segment = list_items(segments);
	int at = 0;
	int retry_at = -1;
	int retry_name = 0;

	for (int name = 0; name < list_count(names);)
	{
		CHECK_FOR_INTERRUPTS();
		if (at < list_count(segments) && strcmp(segment[at].string, ANY_FOLDERS) == 0)
		{
			retry_at = ++at;
			retry_name = name;
		}
		else if (at < list_count(segments) &&
		         fnmatch(segment[at].string, list_items(names)[name].string, 0) == 0)
		{
			at++;
			name++;
		}
		else if (retry_at >= 0)
		{
			at = retry_at;
			name = ++retry_name;
		}
		else
			return false;
	}
	return at >= list_count(segments) - 1; /* the last is "**" */
}

bool
ignore_matches(const List *patterns, const char *path)
{
	bool ignored = false;
	Value names;
	ListCell *cell;

	if (patterns == NIL)
		return false;
	names = string_split(value_string(path), value_string("/"), -1);
	foreach(cell, patterns)
	{
		const Pattern *pattern = lfirst(cell);

		if (segments_match(pattern->segments, names))
			ignored = !pattern->negated;
	}
	return ignored;
}
