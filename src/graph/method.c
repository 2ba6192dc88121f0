/*
 * method.c
 *		The ways in which a criterion picks nodes.
 */
#include "postgres.h"

#include <fnmatch.h>

#include "common/string.h"
#include "common/suggest.h"
#include "graph/method.h"
#include "graph/state.h"
#include "value/number.h"
#include "value/text.h"

bool
wildcard_matches(const char *pattern, const char *text)
{
	if (strpbrk(pattern, WILDCARDS) == NULL)
		return strcmp(pattern, text) == 0;
	return fnmatch(pattern, text, FNM_NOESCAPE) == 0;
}

static bool
match_values(const Search *search, const Resource *node)
{
	Value values = search->criterion->method->values_of(node);

	list_each(value, values)
		if (wildcard_matches(search->text, value_to_cstring(*value)))
			return true;
	return values.kind == VALUE_STRING && wildcard_matches(search->text, values.string);
}

static Value
name_of(const Resource *node)
{
	return value_string(node->name);
}

static Value
package_of(const Resource *node)
{
	return value_string(node->package_name);
}

static Value
group_of(const Resource *node)
{
	return dict_get(node->config, "group");
}

static Value
access_of(const Resource *node)
{
	Value access = node_setting(node, "access");

	return value_is_absent(access) ? value_string("protected") : access;
}

static Value
type_of(const Resource *node)
{
	return value_string(resource_type_name(node->type));
}

static Value
test_name_of(const Resource *node)
{
	if (node->type == RESOURCE_UNIT_TEST)
		return name_of(node);
	return dict_get(dict_get(node->properties, "test_metadata"), "name");
}

static bool
is_versioned_model(const Resource *node)
{
	return node->type == RESOURCE_MODEL && !value_is_absent(node_version(node));
}

/* The parts of the fqn, and "orders_v2" for a version. */
static Value
fqn_of(const Resource *node)
{
	Value names = value_list_of(list_count(node->fqn), list_items(node->fqn));

	if (is_versioned_model(node))
		list_push(names, value_string(
		                     psprintf("%s_v%s", node->name, value_to_cstring(node_version(node)))));
	return names;
}

static Value
source_names_of(const Resource *node)
{
	const char *source = dict_get_string(node->properties, "source_name");

	return value_pair(value_string(source), value_string(psprintf("%s.%s", source, node->name)));
}

/* The file's name, with and without its suffix. */
static Value
file_names_of(const Resource *node)
{
	const char *slash = strrchr(node->original_file_path, '/');
	const char *name = slash != NULL ? slash + 1 : node->original_file_path;
	const char *dot = strrchr(name, '.');

	return value_pair(value_string(name),
	                  dot != NULL ? value_string_copy(name, dot - name) : value_string(name));
}

/* The node's file, each folder above it, and the property file that describes it. */
static Value
paths_of(const Resource *node)
{
	const char *path = node->original_file_path;
	const char *patch = dict_get_string(node->properties, "patch_path");
	Value paths = value_list();

	if (patch != NULL && strstr(patch, "://") != NULL)
		list_push(paths, value_string(strstr(patch, "://") + strlen("://")));
	for (size_t length = strlen(path); length > 0; length--)
		if (path[length] == '\0' || path[length] == '/')
			list_push(paths, value_string_copy(path, length));
	return paths;
}

/* Whether the dotted pattern is the start of the dotted name, or with a wildcard all of it. */
static bool
dotted_name_matches(const char *pattern, const Value *parts, int count)
{
	for (int i = 0; i < count; i++)
	{
		const char *part = parts[i].string;

		/* A dot in a name separates parts too. */
		for (bool more = true; more;)
		{
			size_t length = strcspn(pattern, ".");

			if (strcspn(pattern, WILDCARDS) < length)
			{
				Value rest = value_list_of(count - i, parts + i);

				rest.list->items[0] = value_string(part);
				return wildcard_matches(pattern, string_join(value_string("."), rest).string);
			}
			if (strcspn(part, ".") != length || strncmp(pattern, part, length) != 0)
				return false;
			if (pattern[length] == '\0')
				return true;
			more = part[length] == '.';
			pattern += length + 1;
			part += length + 1;
		}
	}
	return false;
}

/* Whether the text is "orders_v2", or ends in "orders.v2". */
static bool
names_version(const char *text, const char *name, const char *version)
{
	const char *dotted = psprintf("%s.%s", name, version);

	return strcmp(text, psprintf("%s_%s", name, version)) == 0 || strcmp(text, dotted) == 0 ||
	       pg_str_endswith(text, psprintf(".%s", dotted));
}

static bool
match_fqn(const Search *search, const Resource *node)
{
	const char *text = search->text;
	const Value *parts = list_items(node->fqn);
	int count = list_count(node->fqn);
	bool versioned = is_versioned_model(node);
	const char *leaf = parts[count - (versioned ? 2 : 1)].string;

	if (strcmp(text, leaf) == 0)
		return true;
	if (versioned && names_version(text, leaf, parts[count - 1].string))
		return true;

	/* The package may be left out. */
	return dotted_name_matches(text, parts, count) ||
	       dotted_name_matches(text, parts + 1, count - 1);
}

/* [package.]name; for a source, source, source.table or package.source.table. */
static bool
match_qualified_name(const Search *search, const Resource *node)
{
	bool is_source = node->type == RESOURCE_SOURCE;
	const char *source = dict_get_string(node->properties, "source_name");
	const char *const names[] = {node->name, is_source ? source : node->package_name,
	                             node->package_name};
	Value patterns = string_split(value_string(search->text), value_string("."), -1);
	int count = list_count(patterns);

	if (count > (is_source ? 3 : 2))
		runtime_raise_with_hint(FAULT_SYNTAX,
		                        is_source ? "Write source, source.table or package.source.table."
		                                  : "Write name or package.name.",
		                        "\"%s\" has too many parts for the selection method \"%s\"",
		                        search->text, search->criterion->method->name);
	if (is_source && count == 1)
		return wildcard_matches(search->text, source);
	for (int i = 0; i < count; i++)
		if (!wildcard_matches(list_items(patterns)[count - 1 - i].string, names[i]))
			return false;
	return true;
}

static bool
is_in_root(const Search *search, const Resource *node)
{
	return strcmp(node->package_name, manifest_root(search->manifest)->name) == 0;
}

static Value
path_segments(const char *path)
{
	Value pieces = string_split(value_string(path), value_string("/"), -1);
	Value segments = value_list();

	list_each(piece, pieces)
		if (piece->length > 0 && strcmp(piece->string, ".") != 0)
			list_push(segments, *piece);
	return segments;
}

/* Path.glob(), where a segment "**" stands for any number of them. */
static bool
glob_matches(Value pattern, Value path)
{
	int next = 0;
	int after_star = -1;
	int star_end = 0;

	for (int at = 0; at < list_count(path);)
	{
		const char *wanted = next < list_count(pattern) ? list_items(pattern)[next].string : NULL;

		if (wanted != NULL && strcmp(wanted, "**") == 0)
		{
			after_star = ++next;
			star_end = at;
		}
		else if (wanted != NULL && wildcard_matches(wanted, list_items(path)[at].string))
		{
			next++;
			at++;
		}
		else if (after_star >= 0)
		{
			next = after_star;
			at = ++star_end;
		}
		else
			return false;
	}
	return next == list_count(pattern);
}

/*
 * dbt expands the pattern in the root project's folder, but compares each node's path from its own
 * package.  So a package's node is selected only by a path that the root has too.
 */
static bool
match_path(const Search *search, const Resource *node)
{
	Value pattern = path_segments(search->text);
	Value paths = paths_of(node);

	list_each(path, paths)
		if (glob_matches(pattern, path_segments(path->string)) &&
		    (is_in_root(search, node) || search_root_has(search, *path)))
			return true;
	return false;
}

static bool
match_package(const Search *search, const Resource *node)
{
	if (strcmp(search->text, "this") == 0)
		return is_in_root(search, node);
	return wildcard_matches(search->text, node->package_name);
}

static bool
setting_matches(const Search *search, Value setting, bool ignore_case)
{
	if (setting.kind == VALUE_BOOL || ignore_case)
		return pg_strcasecmp(search->text, value_to_cstring(setting)) == 0;
	return value_equals(search->criterion->value, setting);
}

static bool
match_config(const Search *search, const Resource *node)
{
	Value keys = search->criterion->arguments;
	Value setting = node->config;

	list_each(key, keys)
		setting = dict_get(setting, key->string);
	list_each(item, setting)
		if (setting_matches(search, *item, false))
			return true;
	return setting.kind != VALUE_UNDEFINED &&
	       setting_matches(search, setting,
	                       list_count(keys) == 1 &&
	                           strcmp(list_items(keys)->string, "severity") == 0);
}

static Value
test_types_of(const Resource *node)
{
	Value data = value_string("data");

	if (node->type == RESOURCE_UNIT_TEST)
		return value_string("unit");
	if (value_is_absent(test_name_of(node)))
		return value_pair(data, value_string("singular"));
	return value_tuple(3, (Value[]){data, value_string("generic"), value_string("schema")});
}

/* Versions compare as numbers if both are, and else as text. */
static Value
version_age_of(const Resource *node)
{
	Value version = node_version(node);
	Value latest = dict_get(node->properties, "latest_version");
	bool older;

	if (value_is_absent(version))
		return value_string("none");
	if (node_is_latest_version(node))
		return value_string("latest");
	if (value_is_absent(value_try_float(version)) || value_is_absent(value_try_float(latest)))
		older = strcmp(value_to_cstring(version), value_to_cstring(latest)) < 0;
	else
		older = value_try_float(version).real < value_try_float(latest).real;
	return value_string(older ? "old" : "prerelease");
}

static bool
match_state(const Search *search, const Resource *node)
{
	return state_holds(state_require(search->manifest, "state"), search->text, node);
}

static bool
match_result(const Search *search, const Resource *node)
{
	const char *status = state_result(state_require(search->manifest, "result"), node);

	return status != NULL &&
	       (strcmp(status, search->text) == 0 ||
	        (strcmp(status, "reused") == 0 && strcmp(search->text, "success") == 0));
}

static bool
match_source_status(const Search *search, const Resource *node)
{
	return state_source_is_fresher(state_require(search->manifest, "source_status"), node);
}

static const char *const statuses[] = {
    "success", "error",           "fail", "warn", "pass", "skipped", "reused",
    "no-op",   "partial success", NULL};
static const char *const source_statuses[] = {"fresher", NULL};
static const char *const access_levels[] = {"private", "protected", "public", NULL};
static const char *const test_types[] = {"generic", "singular", "unit", "data", "schema", NULL};
static const char *const version_ages[] = {"latest", "prerelease", "old", "none", NULL};

static const Method methods[] = {
    {"fqn", ALL_TYPES & ~TYPE_BIT(SOURCE), match_fqn, fqn_of, "."},
    {"tag", ALL_TYPES, match_values, node_tags, "/"},
    {"path", ALL_TYPES, match_path, paths_of, "/"},
    {"file", ALL_TYPES, match_values, file_names_of, "/"},
    {"package", ALL_TYPES, match_package, package_of},
    {"config", NODE_SECTION_TYPES | TYPE_BIT(SOURCE), match_config},
    {"resource_type", ALL_TYPES, match_values, type_of},
    {"group", NODE_SECTION_TYPES | TYPE_BIT(METRIC), match_values, group_of},
    {"access", TYPE_BIT(MODEL), match_values, access_of, .choices = access_levels},
    {"version", TYPE_BIT(MODEL), match_values, version_age_of, .choices = version_ages},
    {"test_name", TEST_TYPES, match_values, test_name_of},
    {"test_type", TEST_TYPES, match_values, test_types_of, .choices = test_types},
    {"source", TYPE_BIT(SOURCE), match_qualified_name, source_names_of, "."},
    {"exposure", TYPE_BIT(EXPOSURE), match_qualified_name, name_of},
    {"metric", TYPE_BIT(METRIC), match_qualified_name, name_of},
    {"semantic_model", TYPE_BIT(SEMANTIC_MODEL), match_qualified_name, name_of},
    {"saved_query", TYPE_BIT(SAVED_QUERY), match_qualified_name, name_of},
    {"unit_test", TYPE_BIT(UNIT_TEST), match_qualified_name, name_of},
    {"selector"},
    {"state", ALL_TYPES, match_state, .choices = state_criteria},
    {"result", ALL_TYPES, match_result, .choices = statuses},
    {"source_status", TYPE_BIT(SOURCE), match_source_status, .choices = source_statuses},
};

const Method *
method_from_name(const char *name)
{
	Suggestion suggestion = {.wanted = name};

	for (size_t i = 0; i < lengthof(methods); i++)
	{
		if (strcmp(methods[i].name, name) == 0)
			return &methods[i];
		suggestion_offer(&suggestion, methods[i].name);
	}
	runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&suggestion),
	                        "unknown selection method \"%s\"", name);
}

const Method *
method_default(const char *value)
{
	const char *suffix = strrchr(value, '.');

	if (strchr(value, '/') != NULL)
		return method_from_name("path");
	if (suffix != NULL && (pg_strcasecmp(suffix, ".sql") == 0 ||
	                       pg_strcasecmp(suffix, ".py") == 0 || pg_strcasecmp(suffix, ".csv") == 0))
		return method_from_name("file");
	return method_from_name("fqn");
}

void
method_check_value(const Method *method, const char *text)
{
	Suggestion suggestion = {.wanted = text};

	if (method->values_of == type_of)
		resource_type_from_name(text);
	if (method->choices == NULL)
		return;
	for (const char *const *choice = method->choices; *choice != NULL; choice++)
	{
		if (strcmp(*choice, text) == 0)
			return;
		suggestion_offer(&suggestion, *choice);
	}
	runtime_raise_with_hint(FAULT_VALUE, suggestion_hint(&suggestion),
	                        "invalid value \"%s\" for the selection method \"%s\"", text,
	                        method->name);
}
