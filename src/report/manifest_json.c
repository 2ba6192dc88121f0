/*
 * manifest_json.c
 *		dbt's manifest.json.
 */
#include "postgres.h"

#include "common/md5.h"
#include "graph/calls.h"
#include "report/artifact.h"
#include "report/json_stream.h"
#include "value/json.h"
#include "value/text.h"

#define MD5_HEX_SIZE 33

/* Where a node's compiled fields belong: before its closing brace. */
typedef struct Gap
{
	const Resource *node;
	int offset;
} Gap;

struct ManifestDraft
{
	JsonStream stream;
	int gap_count;
	Gap gaps[FLEXIBLE_ARRAY_MEMBER];
};

static const struct
{
	const char *name;
	int types;
} node_sections[] = {
    {"nodes", NODE_SECTION_TYPES},
    {"sources", TYPE_BIT(SOURCE)},
    {"exposures", TYPE_BIT(EXPOSURE)},
    {"metrics", TYPE_BIT(METRIC)},
    {"saved_queries", TYPE_BIT(SAVED_QUERY)},
    {"semantic_models", TYPE_BIT(SEMANTIC_MODEL)},
    {"unit_tests", TYPE_BIT(UNIT_TEST)},
    {"functions", TYPE_BIT(FUNCTION)},
};

/* Templates see these, but dbt does not write them; compiled_path is added to the draft later. */
static const char *const unwritten_fields[] = {"batch",
                                               "compiled_path",
                                               "defer_function",
                                               "defer_relation",
                                               "unrendered_config_call_dict",
                                               "config_call_dict"};

char *
artifact_compiled_path(const Resource *node)
{
	const char *file = node->original_file_path;
	char *name = pstrdup(node->type == RESOURCE_TEST ? node->alias : node->name);
	char *path = psprintf("compiled/%s/%s", node->package_name, file);

	/* A file that can hold several nodes becomes a folder. */
	if (node->type == RESOURCE_SNAPSHOT || pg_strcasecmp(strrchr(file, '.'), ".sql") != 0)
	{
		for (char *slash = strpbrk(name, "/\\"); slash != NULL; slash = strpbrk(slash, "/\\"))
			*slash = '_';
		if (!value_is_absent(node_version(node)))
			name = psprintf("%s_v%s", name, value_to_cstring(node_version(node)));
		path = psprintf("%s/%s.sql", path, name);
	}
	canonicalize_path(path);
	return path;
}

static Value
describe_node(const Resource *node)
{
	Value fields = node_fields(node);

	for (size_t i = 0; i < lengthof(unwritten_fields); i++)
		dict_remove(fields, value_string(unwritten_fields[i]));
	if (!node_is_one_of(node, PARSED_TYPES | TYPE_BIT(SOURCE)))
		dict_remove(fields, value_string("doc_blocks"));
	return fields;
}

static Value
unique_ids(const List *nodes)
{
	Value ids = value_list();
	ListCell *cell;

	foreach(cell, nodes)
		list_push(ids, value_string(((const Resource *) lfirst(cell))->unique_id));
	list_sort_by(ids, UNDEFINED, false);
	return ids;
}

static Value
describe_macro(const Subject *subject, const Macro *macro)
{
	Value fields = value_from_json(
	    "{\"resource_type\": \"macro\", \"description\": \"\", \"meta\": {}, \"patch_path\": null,"
	    " \"docs\": {\"show\": true, \"node_color\": null}, \"arguments\": [], \"created_at\": 0.0,"
	    " \"supported_languages\": null, \"depends_on\": {\"macros\": []}}");
	Value calls = dict_get(dict_get(fields, "depends_on"), "macros");
	ListCell *cell;

	dict_each(property, macro->properties)
		if (dict_find(fields, property->key) != NULL)
			dict_put(fields, property->key, property->value);
	dict_set(fields, "name", value_string(macro->name));
	dict_set(fields, "package_name", value_string(macro->package->name));
	dict_set(fields, "path", value_string(macro->original_file_path));
	dict_set(fields, "original_file_path", value_string(macro->original_file_path));
	dict_set(fields, "unique_id", value_string(macro->unique_id));
	dict_set(fields, "macro_sql", value_string(macro->text));
	foreach(cell, calls_find(subject->manifest, macro->text, macro->package->name, NIL))
		list_push(calls, value_string(((const Macro *) lfirst(cell))->unique_id));
	return fields;
}

static void
write_section(ManifestDraft *draft, const Manifest *manifest, const char *section, int types)
{
	ListCell *cell;

	json_stream_open(&draft->stream, section, '{');
	foreach(cell, manifest->nodes)
	{
		const Resource *node = lfirst(cell);

		if (!node_is_one_of(node, types))
			continue;
		json_stream_put(&draft->stream, node->unique_id, describe_node(node));
		if (node_is_one_of(node, CODE_TYPES))
			draft->gaps[draft->gap_count++] = (Gap){node, draft->stream.text.len - 1};
	}
	json_stream_close(&draft->stream, '}');
}

static void
write_map(JsonStream *stream, const Manifest *manifest, const char *name, bool of_parents)
{
	ListCell *cell;

	json_stream_open(stream, name, '{');
	foreach(cell, manifest->nodes)
	{
		const Resource *node = lfirst(cell);

		json_stream_put(stream, node->unique_id,
		                unique_ids(of_parents ? node->parents : node->children));
	}
	json_stream_close(stream, '}');
}

static void
write_macros(JsonStream *stream, const Subject *subject)
{
	ListCell *cell;

	json_stream_open(stream, "macros", '{');
	foreach(cell, subject->manifest->macros)
	{
		const Macro *macro = lfirst(cell);

		json_stream_put(stream, macro->unique_id, describe_macro(subject, macro));
	}
	json_stream_close(stream, '}');
}

static void
add_to_group(Value groups, const char *key, Value item)
{
	if (dict_get(groups, key).kind == VALUE_UNDEFINED)
		dict_set(groups, key, value_list());
	list_push(dict_get(groups, key), item);
}

static Value
describe_disabled(const Subject *subject)
{
	Value disabled = value_dict();
	ListCell *cell;

	foreach(cell, subject->manifest->disabled)
	{
		const Resource *node = lfirst(cell);

		add_to_group(disabled, node->unique_id, describe_node(node));
	}
	return disabled;
}

static Value
describe_group_members(const Manifest *manifest)
{
	Value members = value_dict();
	ListCell *cell;

	dict_each(group, manifest->groups)
		dict_put(members, dict_get(group->value, "name"), value_list());
	foreach(cell, manifest->nodes)
	{
		const Resource *node = lfirst(cell);
		Value group = node_setting(node, "group");

		if (group.kind == VALUE_STRING)
			add_to_group(members, group.string, value_string(node->unique_id));
	}
	return members;
}

static Value
describe_metadata(const Subject *subject)
{
	Value metadata = dict_get(artifact_begin(subject, "manifest/v12"), "metadata");
	const char *project = manifest_root(subject->manifest)->name;
	char *digest = palloc(MD5_HEX_SIZE);
	const char *problem;

	dict_set(metadata, "project_name", value_string(project));
	dict_set(metadata, "project_id",
	         value_string(pg_md5_hash(project, strlen(project), digest, &problem) ? digest : NULL));
	dict_set(metadata, "user_id", NONE);
	dict_set(metadata, "send_anonymous_usage_stats", value_bool(false));
	dict_set(metadata, "adapter_type", value_string("postgres"));
	return metadata;
}

ManifestDraft *
artifact_draft_manifest(const Subject *subject)
{
	const Manifest *manifest = subject->manifest;
	ManifestDraft *draft =
	    palloc(offsetof(ManifestDraft, gaps) + list_length(manifest->nodes) * sizeof(Gap));
	JsonStream *stream = &draft->stream;

	*draft = (ManifestDraft){json_stream_begin(UNDEFINED)};
	json_stream_put(stream, "metadata", describe_metadata(subject));
	for (size_t i = 0; i < lengthof(node_sections); i++)
		write_section(draft, manifest, node_sections[i].name, node_sections[i].types);
	write_macros(stream, subject);
	json_stream_put(stream, "docs", manifest->docs);
	json_stream_put(stream, "groups", manifest->groups);
	json_stream_put(stream, "selectors", manifest->selectors);
	json_stream_put(stream, "disabled", describe_disabled(subject));
	write_map(stream, manifest, "parent_map", true);
	write_map(stream, manifest, "child_map", false);
	json_stream_put(stream, "group_map", describe_group_members(manifest));
	json_stream_end(stream);
	return draft;
}

static void
append_compiled_fields(StringInfo out, const Resource *node, Value sql)
{
	appendStringInfoString(out, ", \"compiled_path\": ");
	if (value_is_absent(sql))
	{
		value_append_json(out, NONE);
		return;
	}
	value_append_json(
	    out, string_concat(value_string("target/"), value_string(artifact_compiled_path(node))));
	appendStringInfoString(out, ", \"compiled\": true, \"compiled_code\": ");
	value_append_json(out, sql);
	appendStringInfoString(out, ", \"extra_ctes_injected\": true, \"extra_ctes\": []");
}

/* The text may be a hundred megabytes, so its gaps are filled in place, from the last. */
char *
artifact_manifest(const Subject *subject)
{
	ManifestDraft *draft = subject->draft ? subject->draft : artifact_draft_manifest(subject);
	StringInfo text = &draft->stream.text;
	int *starts = palloc((draft->gap_count + 1) * sizeof(int));
	int end = text->len + 1;
	StringInfoData fillings;

	initStringInfo(&fillings);
	starts[0] = 0;
	for (int i = 0; i < draft->gap_count; i++)
	{
		const Resource *node = draft->gaps[i].node;

		append_compiled_fields(&fillings, node, dict_get(subject->compiled, node->unique_id));
		starts[i + 1] = fillings.len;
	}
	enlargeStringInfo(text, fillings.len);
	for (int i = draft->gap_count - 1; i >= 0; i--)
	{
		char *gap = text->data + draft->gaps[i].offset;

		memmove(gap + starts[i + 1], gap, end - draft->gaps[i].offset);
		memcpy(gap + starts[i], fillings.data + starts[i], starts[i + 1] - starts[i]);
		end = draft->gaps[i].offset;
	}
	pfree(fillings.data);
	return text->data;
}
