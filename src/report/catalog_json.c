/*
 * catalog_json.c
 *		dbt's catalog.json: the project's relations as the database has them.
 */
#include "postgres.h"

#include "catalog/access.h"
#include "context/context.h"
#include "context/relation.h"
#include "report/artifact.h"
#include "report/json_stream.h"
#include "value/json.h"

/* In the shape of the artifact.  obj_description() would be planned again for each relation. */
static const char *const describe_sql =
    "SELECT json_build_object("
    "         'type', CASE c.relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW'"
    "                                ELSE 'BASE TABLE' END,"
    "         'schema', n.nspname, 'name', c.relname, 'database', current_database(),"
    "         'comment', (SELECT description FROM pg_description"
    "                      WHERE objoid = c.oid AND classoid = c.tableoid AND objsubid = 0),"
    "         'owner', pg_get_userbyid(c.relowner))::text AS metadata,"
    "       (SELECT coalesce(json_object_agg(attname, json_build_object("
    "                 'type', format_type(atttypid, atttypmod), 'index', attnum, 'name', attname,"
    "                 'comment', description) ORDER BY attnum), '{}')::text"
    "          FROM pg_attribute"
    "          LEFT JOIN pg_description"
    "            ON objoid = attrelid AND classoid = c.tableoid AND objsubid = attnum"
    "         WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns"
    "  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
    " WHERE c.oid = $1";

static const char no_statistics[] =
    "{\"has_stats\": {\"id\": \"has_stats\", \"label\": \"Has Stats?\", \"value\": false,"
    " \"include\": false, \"description\": \"Whether the relation has statistics here\"}}";

static void
write_relation(JsonStream *stream, const Resource *node, Value statistics)
{
	RelationName name = relation_of_node(node);
	Value row = catalog_row(describe_sql, value_int(relation_find(&name)));
	Value table = value_dict();

	if (value_is_absent(row))
		return;
	dict_each(part, row)
		dict_put(table, part->key, value_from_json(part->value.string));
	dict_set(table, "stats", statistics);
	dict_set(table, "unique_id", value_string(node->unique_id));
	json_stream_put(stream, node->unique_id, table);
}

static void
write_section(JsonStream *stream, const Subject *subject, const char *section, int types,
              Value statistics)
{
	ListCell *cell;

	json_stream_open(stream, section, '{');
	foreach(cell, subject->manifest->nodes)
		if (node_is_one_of(lfirst(cell), types) && node_has_relation(lfirst(cell)))
			write_relation(stream, lfirst(cell), statistics);
	json_stream_close(stream, '}');
}

/* The catalog is read natively, so an override would be ignored. */
static void
refuse_overrides(const Subject *subject)
{
	static const char *const macros[] = {"get_catalog", "get_catalog_relations"};
	Context *context = context_create(&(ContextSpec){.phase = PHASE_PARSE,
	                                                 .invocation = subject->invocation,
	                                                 .manifest = subject->manifest,
	                                                 .package = manifest_root(subject->manifest)});

	for (size_t i = 0; i < lengthof(macros); i++)
	{
		const Macro *macro = context_find_override(context, macros[i]);

		if (macro)
			runtime_raise(FAULT_UNSUPPORTED, "%s:%d: overriding the macro \"%s\" is not supported",
			              macro->place.path, macro->place.line, macros[i]);
	}
}

char *
artifact_catalog(const Subject *subject)
{
	Value statistics = value_from_json(no_statistics);
	JsonStream stream;

	refuse_overrides(subject);
	stream = json_stream_begin(artifact_begin(subject, "catalog/v1"));
	write_section(&stream, subject, "nodes", NODE_SECTION_TYPES, statistics);
	write_section(&stream, subject, "sources", TYPE_BIT(SOURCE), statistics);
	json_stream_put(&stream, "errors", NONE);
	return json_stream_end(&stream);
}
