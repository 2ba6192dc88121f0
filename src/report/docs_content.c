/*
 * docs_content.c
 *		What the documentation page shows: nodes, columns, lineage and recent history.
 *
 * Times are in seconds, and moments in seconds since 1970.
 */
#include "postgres.h"

#include <md4c-html.h>

#include "miscadmin.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "catalog/access.h"
#include "check/check.h"
#include "report/docs.h"
#include "report/json_stream.h"

/* A description that is longer than this, or that grows more as HTML, is shown as plain text. */
#define MAX_MARKDOWN_BYTES (128 * 1024)
#define MAX_MARKDOWN_GROWTH 32

static const char *const recent_runs_sql =
    "SELECT run_id AS id, command_line AS command, status, git_commit,"
    "       to_jsonb(extract(epoch FROM started_at)) AS at,"
    "       to_jsonb(extract(epoch FROM duration)) AS seconds,"
    "       (SELECT sum(rows_affected)::bigint"
    "          FROM xform.stored_results s"
    "         WHERE s.run_id = runs.run_id) AS rows"
    "  FROM xform.runs"
    " WHERE project = $1 AND target = $2"
    " ORDER BY run_id DESC"
    " LIMIT 30";

/* Newest first; a test has its last result only. */
static const char *const recent_results_sql =
    "SELECT run_id AS run, s.status, failures, rows_affected AS rows, s.message,"
    "       to_jsonb(extract(epoch FROM s.started_at)) AS at,"
    "       to_jsonb(extract(epoch FROM s.finished_at - s.started_at)) AS seconds,"
    "       details -> 'age' AS age"
    "  FROM xform.stored_results s JOIN xform.stored_runs USING (run_id)"
    " WHERE project = $1 AND target = $2 AND unique_id = $3"
    " ORDER BY run_id DESC"
    " LIMIT CASE WHEN $4 THEN 1 ELSE 20 END";

/* md4c uses malloc, so this must not raise: it only fills the room that there is. */
static void
append_html(const char *text, unsigned length, void *arg)
{
	StringInfo html = arg;

	appendBinaryStringInfo(html, text, Min((int) length, html->maxlen - html->len - 1));
}

static Value
markdown_to_html(Value markdown)
{
	StringInfoData buffer;
	Value html = NONE;

	if (markdown.length > MAX_MARKDOWN_BYTES)
		return NONE;
	initStringInfo(&buffer);
	enlargeStringInfo(&buffer, markdown.length * MAX_MARKDOWN_GROWTH);
	if (md_html(markdown.string, markdown.length, append_html, &buffer,
	            MD_DIALECT_GITHUB | MD_FLAG_NOHTML, 0) == 0 &&
	    buffer.len < buffer.maxlen - 1)
		html = value_string_copy(buffer.data, buffer.len);
	pfree(buffer.data);
	return html;
}

/* Leaving out what is empty keeps the page small. */
static void
set_if_any(Value dict, const char *key, Value value)
{
	if (value_is_true(value))
		dict_set(dict, key, value);
}

static Value
described(Value name, Value description)
{
	Value entry = value_dict();

	CHECK_FOR_INTERRUPTS();
	dict_set(entry, "name", name);
	if (description.kind == VALUE_STRING && description.length > 0)
	{
		dict_set(entry, "description", description);
		set_if_any(entry, "html", markdown_to_html(description));
	}
	return entry;
}

static Value
describe_column(Value name, Value properties, Value type)
{
	Value column = described(name, dict_get(properties, "description"));

	set_if_any(column, "type", type);
	return column;
}

/* The columns that it has, which may be unknown; then any others that YAML describes. */
static Value
describe_columns(const Resource *node, TupleDesc actual)
{
	Value columns = value_list();
	Value declared = value_dict();

	dict_each(entry, dict_get(node->properties, "columns"))
	{
		bool is_quoted = value_is_true(dict_get(entry->value, "quote"));
		Value name = value_to_string(entry->key);

		dict_set(declared,
		         is_quoted ? name.string
		                   : downcase_identifier(name.string, name.length, false, false),
		         entry->value);
	}
	for (int i = 0; actual != NULL && i < actual->natts; i++)
	{
		const FormData_pg_attribute *column = TupleDescAttr(actual, i);
		Value name = value_string(NameStr(column->attname));

		if (column->attisdropped)
			continue;
		list_push(columns, describe_column(name, dict_get(declared, name.string),
		                                   value_string(format_type_with_typemod(
		                                       column->atttypid, column->atttypmod))));
		dict_remove(declared, name);
	}
	dict_each(entry, declared)
		list_push(columns,
		          describe_column(entry->key, entry->value, dict_get(entry->value, "data_type")));
	return columns;
}

static Value
describe_node(const NodeTask *task, const Resource *node, const Inspection *inspection)
{
	static const char *const settings[] = {
	    "attached_node", "column_name", "materialized", "group", "access", "meta", "owner", "url",
	};
	const Invocation *invocation = task->invocation;
	Value entry =
	    described(value_string(lineage_name_of(node)), dict_get(node->properties, "description"));
	Value parents = value_list();
	ListCell *cell;

	foreach(cell, node->parents)
		list_push(parents, value_string(((const Resource *) lfirst(cell))->unique_id));

	dict_set(entry, "id", value_string(node->unique_id));
	dict_set(entry, "type", value_string(resource_type_name(node->type)));
	dict_set(entry, "path", value_string(node->place.path));
	set_if_any(entry, "parents", parents);
	set_if_any(entry, "tags", node_tags(node));
	for (size_t i = 0; i < lengthof(settings); i++)
		set_if_any(entry, settings[i], node_setting(node, settings[i]));
	set_if_any(entry, "test", dict_get(dict_get(node->properties, "test_metadata"), "name"));
	if (node_has_relation(node))
		dict_set(entry, "relation",
		         value_string(
		             quote_qualified_identifier(node_schema_name(node), node_table_name(node))));
	set_if_any(entry, "columns", describe_columns(node, inspection->columns[node->index]));
	set_if_any(entry, "sql", value_string(node->raw_code));
	set_if_any(entry, "compiled_sql", value_string(inspection->compiled_sql[node->index]));
	set_if_any(entry, "results",
	           catalog_query(recent_results_sql, value_string(invocation->project),
	                         value_string(invocation->target.name), value_string(node->unique_id),
	                         value_bool(node_is_one_of(node, TEST_TYPES))));
	return entry;
}

static Value
describe_macro(const Macro *macro)
{
	Value entry = described(value_string(macro->name), dict_get(macro->properties, "description"));

	dict_set(entry, "id", value_string(macro->unique_id));
	dict_set(entry, "type", value_string("macro"));
	dict_set(entry, "path", value_string(macro->place.path));
	dict_set(entry, "sql", value_string(macro->text));
	return entry;
}

/* The config "docs: {show: false}" hides a node, and a macro's properties may say the same. */
static bool
is_hidden(Value docs)
{
	Value show = dict_get(docs, "show");

	return !value_is_absent(show) && !value_is_true(show);
}

static void
write_nodes(JsonStream *stream, const NodeTask *task, const Inspection *inspection)
{
	ListCell *cell;

	json_stream_open(stream, "nodes", '[');
	foreach(cell, task->manifest->nodes)
	{
		const Resource *node = lfirst(cell);

		if (bms_is_member(node->index, task->selected) && !is_hidden(node_setting(node, "docs")))
			json_stream_put(stream, NULL, describe_node(task, node, inspection));
	}
	foreach(cell, task->manifest->macros)
	{
		const Macro *macro = lfirst(cell);

		if (macro->package == manifest_root(task->manifest) &&
		    !is_hidden(dict_get(macro->properties, "docs")))
			json_stream_put(stream, NULL, describe_macro(macro));
	}
	json_stream_close(stream, ']');
}

/* Each edge is [node, column, upstream node, upstream column]. */
static void
write_lineage(JsonStream *stream, const List *edges)
{
	ListCell *cell;

	json_stream_open(stream, "lineage", '[');
	foreach(cell, edges)
	{
		const ColumnEdge *edge = lfirst(cell);

		if (edge->kind != EDGE_CONDITION && edge->upstream != NULL)
			json_stream_put(stream, NULL,
			                value_tuple(4, (Value[]){value_string(edge->node->unique_id),
			                                         value_string(edge->column),
			                                         value_string(edge->upstream->unique_id),
			                                         value_string(edge->upstream_column)}));
	}
	json_stream_close(stream, ']');
}

char *
docs_content(const NodeTask *task)
{
	const Invocation *invocation = task->invocation;
	const char *name = manifest_root(task->manifest)->name;
	Value overview = dict_get(task->manifest->docs, psprintf("doc.%s.__overview__", name));
	Value content = described(value_string(name), dict_get(overview, "block_contents"));
	Inspection inspection = check_project(task, true);
	JsonStream stream;

	dict_set(content, "target", value_string(invocation->target.name));
	dict_set(content, "at", value_int(timestamptz_to_time_t(invocation->started_at)));
	dict_set(content, "runs",
	         catalog_query(recent_runs_sql, value_string(invocation->project),
	                       value_string(invocation->target.name)));
	stream = json_stream_begin(content);
	write_nodes(&stream, task, &inspection);
	write_lineage(&stream, inspection.edges);
	return json_stream_end(&stream);
}
