/*
 * registry.c
 *		The relations that xform built, and so may replace.
 *
 * A row matches by OID and by name.  The OID keeps out a table that somebody made in place of
 * ours; the name keeps out one that got the OID of a dropped relation, as it may after a restore.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "catalog/access.h"
#include "catalog/registry.h"

static const char *const find_sql =
    "SELECT project, unique_id, notes"
    "  FROM xform.stored_relations"
    " WHERE schema = $1 AND name = $2 AND relation = $3::regclass";

static const char *const save_sql =
    "INSERT INTO xform.stored_relations AS old (schema, name, relation, project, unique_id, notes)"
    " VALUES ($1, $2, $3::regclass, $4, $5, coalesce($6, '{}'::jsonb))"
    " ON CONFLICT (schema, name) DO UPDATE"
    "   SET relation = excluded.relation, project = excluded.project,"
    "       unique_id = excluded.unique_id, notes = excluded.notes"
    " WHERE old IS DISTINCT FROM excluded";

static Value
schema_of(Oid relation)
{
	return value_string(get_namespace_name(get_rel_namespace(relation)));
}

BuiltRelation *
registry_find(Oid relation)
{
	Value row = catalog_row(find_sql, schema_of(relation), value_string(get_rel_name(relation)),
	                        value_int(relation));
	BuiltRelation *built;

	if (value_is_absent(row))
		return NULL;
	built = palloc(sizeof(BuiltRelation));
	built->project = dict_get_string(row, "project");
	built->unique_id = dict_get_string(row, "unique_id");
	built->notes = dict_get(row, "notes");
	return built;
}

void
registry_save(Oid relation, const BuiltRelation *built)
{
	catalog_query(save_sql, schema_of(relation), value_string(get_rel_name(relation)),
	              value_int(relation), value_string(built->project), value_string(built->unique_id),
	              built->notes);
}
