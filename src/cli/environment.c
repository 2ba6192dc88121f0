/*
 * environment.c
 *		Reading .env, and choosing the variables to send.
 */
#include "common/runtime.h"

#include "cli/console.h"
#include "cli/disk.h"
#include "cli/environment.h"
#include "common/project_file.h"
#include "common/string.h"
#include "value/text.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define METADATA_PREFIX "DBT_ENV_CUSTOM_ENV_"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define BLANKS " \t"
#define SPACES " \t\r\n"

/* Around a name in a template, which may itself be a quoted string of YAML. */
#define QUOTING "'\"\\"

extern char **environ;

static bool
skip(const char **cursor, const char *text)
{
	if (strncmp(*cursor, text, strlen(text)) != 0)
		return false;
	*cursor += strlen(text);
	return true;
}

/* Replaces ${NAME} and ${NAME:-default}. */
static const char *
expand(const char *text)
{
	StringInfoData out;

	initStringInfo(&out);
	while (*text != '\0')
	{
		const char *end = strncmp(text, "${", 2) == 0 ? strchr(text, '}') : NULL;
		Value parts;
		const char *value;

		if (end == NULL)
		{
			appendStringInfoChar(&out, *text++);
			continue;
		}
		parts = string_split(value_string_copy(text + 2, end - text - 2), value_string(":-"), 1);
		value = getenv(list_items(parts)[0].string);
		value_print(&out,
		            value != NULL ? value_string(value) : value_get_item(parts, value_int(1)));
		text = end + 1;
	}
	return out.data;
}

/* NULL if the quote is not closed.  Within single quotes, \n and its kin are no escapes. */
static const char *
read_quoted(const char **cursor)
{
	static const char letters[] = "\\'\"nrt";
	static const char meanings[] = "\\'\"\n\r\t";
	char quote = *(*cursor)++;
	StringInfoData value;

	initStringInfo(&value);
	for (const char *next = *cursor; *next != '\0'; next++)
	{
		const char *escape = *next == '\\' && next[1] != '\0'
		                         ? memchr(letters, next[1], quote == '"' ? sizeof(letters) : 2)
		                         : NULL;

		if (*next == quote)
		{
			*cursor = next + 1;
			return value.data;
		}
		appendStringInfoChar(&value, *(escape != NULL ? &meanings[escape - letters] : next));
		next += escape != NULL;
	}
	return NULL;
}

static const char *
read_unquoted(const char *start)
{
	const char *end = start;

	while (*end != '\0' && *end != '\n' && !(*end == '#' && end > start && strchr(BLANKS, end[-1])))
		end++;
	return string_strip(value_string_copy(start, end - start), NONE, STRIP_RIGHT).string;
}

/* [export] NAME=value; false if the text is not that. */
static bool
read_assignment(const char **cursor)
{
	const char *name;
	const char *value;

	if (skip(cursor, "export "))
		*cursor += strspn(*cursor, BLANKS);
	name = pnstrdup(*cursor, strcspn(*cursor, "=#" SPACES));
	*cursor += strlen(name);
	*cursor += strspn(*cursor, BLANKS);
	if (!skip(cursor, "="))
		return false;
	*cursor += strspn(*cursor, BLANKS);
	value = **cursor == '"' || **cursor == '\'' ? read_quoted(cursor) : read_unquoted(*cursor);
	return value != NULL && setenv(name, expand(value), false) == 0;
}

/* With every line end made a newline. */
static const char *
read_lines(const char *path)
{
	Value text = disk_read(path);

	project_file_check_content(path, text.string, text.length);
	text = string_replace(text, value_string("\r\n"), value_string("\n"), -1);
	return string_replace(text, value_string("\r"), value_string("\n"), -1).string;
}

void
environment_load_file(void)
{
	const char *folder = disk_find_upwards(".env");
	const char *path = folder != NULL ? disk_path(folder, ".env") : NULL;
	const char *start = path != NULL ? read_lines(path) : "";
	const char *cursor = start;
	Value unread = value_list();

	skip(&cursor, BYTE_ORDER_MARK);
	while (*(cursor += strspn(cursor, SPACES)) != '\0')
	{
		if (*cursor != '#' && !read_assignment(&cursor))
			list_push(unread,
			          value_int(list_count(string_split(value_string_copy(start, cursor - start),
			                                            value_string("\n"), -1))));
		cursor += strcspn(cursor, "\n");
	}

	/* The console learns the secrets when it first prints, so they must all be set by then. */
	list_each(line, unread)
		runtime_warn("%s:%d: line is not of the form NAME=value", path, (int) line->integer);
}

const char *
environment_for_flag(const char *flag)
{
	const char *name = string_upper(string_replace(value_string(flag + 2), value_string("-"),
	                                               value_string("_"), -1))
	                       .string;
	const char *value = getenv(psprintf("DBT_ENGINE_%s", name));

	if (value == NULL || *value == '\0')
		value = getenv(psprintf("DBT_%s", name));
	return value != NULL && *value != '\0' ? value : NULL;
}

Value
environment_with_prefix(const char *prefix)
{
	Value variables = value_dict();

	for (char **entry = environ; *entry != NULL; entry++)
	{
		const char *equals = strchr(*entry, '=');

		if (equals != NULL && strncmp(*entry, prefix, strlen(prefix)) == 0)
			dict_put(variables, value_string_copy(*entry, equals - *entry),
			         value_string(equals + 1));
	}
	return variables;
}

/*
 * Adds the variables that the text's calls of env_var() name, or that begin as in
 * env_var('SCHEMA_' ~ name).  Returns whether any call's argument does not start with a string.
 */
static bool
add_named(Value wanted, const char *text)
{
	bool any_computed = false;

	while ((text = strstr(text, "env_var")) != NULL)
	{
		const char *name;

		text += strlen("env_var");
		text += strspn(text, SPACES);
		if (!skip(&text, "("))
			continue;
		text += strspn(text, SPACES);
		skip(&text, "var=");
		any_computed |= strspn(text, QUOTING) == 0;
		if (strspn(text, QUOTING) == 0)
			continue;

		text += strspn(text, QUOTING);
		name = pnstrdup(text, strcspn(text, QUOTING "{%"));
		text += strlen(name);
		text += strspn(text, QUOTING SPACES);
		if (*text != ',' && *text != ')' && *name != '\0')
			dict_update(wanted, environment_with_prefix(name));
		else if (getenv(name) != NULL)
			dict_set(wanted, name, value_string(getenv(name)));
		any_computed |= *name == '\0';
	}
	return any_computed;
}

static bool
has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strstr(at, word)) != NULL; at++)
		if (strspn(at, NAME_CHARACTERS) == strlen(word) &&
		    (at == text || strchr(NAME_CHARACTERS, at[-1]) == NULL))
			return true;
	return false;
}

/* A name that reaches env_var() in a variable is a string in a template, or a var's value. */
static bool
is_mentioned(const char *name, Value files, const char *vars)
{
	const char *single = psprintf("'%s'", name);
	const char *twin = psprintf("\"%s\"", name);

	dict_each(file, files)
	{
		const char *path = string_lower(file->key).string;
		const char *text = file->value.string;

		if (pg_str_endswith(path, ".sql") && (strstr(text, single) || strstr(text, twin)))
			return true;
		if ((pg_str_endswith(path, ".yml") || pg_str_endswith(path, ".yaml")) &&
		    has_word(text, name))
			return true;
	}
	return vars != NULL && has_word(vars, name);
}

Value
environment_asked_for(Value files, const char *vars)
{
	Value wanted = environment_with_prefix(METADATA_PREFIX);
	Value all = environment_with_prefix("");
	Value secrets = environment_with_prefix(SECRET_PREFIX);
	bool any_computed = vars != NULL && add_named(wanted, vars);

	dict_each(file, files)
		any_computed |= add_named(wanted, file->value.string);
	dict_each(variable, all)
		if (any_computed && variable->key.length > 1 &&
		    is_mentioned(variable->key.string, files, vars))
			dict_put(wanted, variable->key, variable->value);

	dict_each(secret, secrets)
		dict_remove(wanted, secret->key);
	dict_remove(wanted, value_string("PGPASSWORD"));
	return wanted;
}
