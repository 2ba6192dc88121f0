/*
 * python.c
 *		What a Python model refers to.
 *
 * dbt allows only literals in calls to dbt.ref(), dbt.source() and dbt.config(), and Python's
 * literals are Jinja's too.  So those calls are picked out, and the rest of the code is dropped.
 */
#include "postgres.h"

#include "parse/parser.h"

#define RECEIVER "dbt."

static const char *const calls[] = {RECEIVER "ref(", RECEIVER "source(", RECEIVER "config("};

static bool
starts_call(const char *code)
{
	for (size_t i = 0; i < lengthof(calls); i++)
		if (strncmp(code, calls[i], strlen(calls[i])) == 0)
			return true;
	return false;
}

static const char *
string_end(const char *start)
{
	int quotes = start[1] == start[0] && start[2] == start[0] ? 3 : 1;
	const char *end = start + quotes;

	while (*end != '\0' && strncmp(end, start, quotes) != 0)
		end += end[0] == '\\' && end[1] != '\0' ? 2 : 1;
	return *end != '\0' ? end + quotes : end;
}

/* A token here is a comment, a string, a dotted name or one character. */
static const char *
token_end(const char *start)
{
	const char *end = start;

	if (*start == '#')
		return start + strcspn(start, "\n");
	if (*start == '"' || *start == '\'')
		return string_end(start);
	while (isalnum((unsigned char) *end) || *end == '_' || *end == '.')
		end++;
	return Max(end, start + 1);
}

/* A template that makes the same calls, on the same lines. */
const char *
python_to_template(const char *code)
{
	StringInfoData template;
	bool in_call = false;
	int depth = 0;

	initStringInfo(&template);
	for (const char *end; *code != '\0'; code = end)
	{
		if (!in_call && starts_call(code))
		{
			appendStringInfoString(&template, "{{ ");
			code += strlen(RECEIVER);
			in_call = true;
		}
		end = token_end(code);
		for (const char *at = code; at < end; at++)
			if (*at == '\n' || (in_call && *code != '#'))
				appendStringInfoChar(&template, *at);
		if (in_call && *code == '(')
			depth++;
		else if (in_call && *code == ')' && --depth == 0)
		{
			appendStringInfoString(&template, " }}");
			in_call = false;
		}
	}
	return template.data;
}
