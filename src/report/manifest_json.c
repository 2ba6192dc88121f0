/*
 * manifest_json.c
 *		dbt's manifest.json.
 *
 * It is written a node at a time: as values, a large project's would take many times its text.
 */
#include "postgres.h"

#include "common/md5.h"
#include "graph/calls.h"
#include "miscadmin.h"
#include "report/artifact.h"
#include "utils/memutils.h"
#include "value/json.h"

#define MD5_HEX_SIZE 33

struct ManifestDraft
{
	StringInfoData text;
	int *node_ends;        /* by index, the offset of each node's closing brace */
	MemoryContext scratch; /* current while a member is made */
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
describe_parents(const Resource *node)
{
	return unique_ids(node->parents);
}

static Value
describe_children(const Resource *node)
{
	return unique_ids(node->children);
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
write_key(ManifestDraft *draft, const char *key)
{
	if (draft->text.data[draft->text.len - 1] != '{')
		appendStringInfoString(&draft->text, ", ");
	appendStringInfoString(&draft->text, value_to_json(value_string(key), (JsonStyle){0}));
	appendStringInfoString(&draft->text, ": ");
}

static void
write_member(ManifestDraft *draft, const char *key, Value value)
{
	CHECK_FOR_INTERRUPTS();
	write_key(draft, key);
	appendStringInfoString(&draft->text, value_to_json(value, (JsonStyle){0}));
	MemoryContextReset(draft->scratch);
}

static void
write_nodes(ManifestDraft *draft, const Subject *subject, const char *section, int types,
            Value (*describe)(const Resource *))
{
	ListCell *cell;

	write_key(draft, section);
	appendStringInfoChar(&draft->text, '{');
	foreach(cell, subject->manifest->nodes)
	{
		const Resource *node = lfirst(cell);

		if (!node_is_one_of(node, types))
			continue;
		write_member(draft, node->unique_id, describe(node));
		if (describe == describe_node)
			draft->node_ends[node->index] = draft->text.len - 1;
	}
	appendStringInfoChar(&draft->text, '}');
}

static void
write_macros(ManifestDraft *draft, const Subject *subject)
{
	ListCell *cell;

	write_key(draft, "macros");
	appendStringInfoChar(&draft->text, '{');
	foreach(cell, subject->manifest->macros)
	{
		const Macro *macro = lfirst(cell);

		write_member(draft, macro->unique_id, describe_macro(subject, macro));
	}
	appendStringInfoChar(&draft->text, '}');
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
	ManifestDraft *draft = palloc(sizeof(ManifestDraft));
	MemoryContext previous;

	draft->node_ends = palloc(list_length(manifest->nodes) * sizeof(int));
	draft->scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform json", ALLOCSET_DEFAULT_SIZES);
	initStringInfo(&draft->text);
	previous = MemoryContextSwitchTo(draft->scratch);
	appendStringInfoChar(&draft->text, '{');
	write_member(draft, "metadata", describe_metadata(subject));
	for (size_t i = 0; i < lengthof(node_sections); i++)
		write_nodes(draft, subject, node_sections[i].name, node_sections[i].types, describe_node);
	write_macros(draft, subject);
	write_member(draft, "docs", manifest->docs);
	write_member(draft, "groups", manifest->groups);
	write_member(draft, "selectors", manifest->selectors);
	write_member(draft, "disabled", describe_disabled(subject));
	write_nodes(draft, subject, "parent_map", ALL_TYPES, describe_parents);
	write_nodes(draft, subject, "child_map", ALL_TYPES, describe_children);
	write_member(draft, "group_map", describe_group_members(manifest));
	appendStringInfoChar(&draft->text, '}');
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(draft->scratch);
	return draft;
}

static void
append_compiled_fields(StringInfo out, const Resource *node, Value sql)
{
	Value path = value_string(psprintf("target/%s", artifact_compiled_path(node)));

	appendStringInfo(out,
	                 ", \"compiled_path\": %s, \"compiled\": true, \"compiled_code\": %s,"
	                 " \"extra_ctes_injected\": true, \"extra_ctes\": []",
	                 value_to_json(path, (JsonStyle){0}), value_to_json(sql, (JsonStyle){0}));
}

char *
artifact_manifest(const Subject *subject)
{
	const ManifestDraft *draft = subject->draft ? subject->draft : artifact_draft_manifest(subject);
	StringInfo out = makeStringInfo();
	int copied = 0;
	ListCell *cell;

	for (size_t i = 0; i < lengthof(node_sections); i++)
	{
		foreach(cell, subject->manifest->nodes)
		{
			const Resource *node = lfirst(cell);
			int end = draft->node_ends[node->index];
			Value sql;

			if (!node_is_one_of(node, node_sections[i].types & CODE_TYPES))
				continue;
			sql = dict_get(subject->compiled, node->unique_id);
			appendBinaryStringInfo(out, draft->text.data + copied, end - copied);
			copied = end;
			if (value_is_absent(sql))
				appendStringInfoString(out, ", \"compiled_path\": null");
			else
				append_compiled_fields(out, node, sql);
		}
	}
	appendBinaryStringInfo(out, draft->text.data + copied, draft->text.len - copied);
	return out->data;
}
