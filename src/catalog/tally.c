/*
 * tally.c
 *		A cache of what scans have found in large tables.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/rel.h"

#include "catalog/access.h"
#include "catalog/tally.h"
#include "value/json.h"

static const char *const load_sql =
    "SELECT tallies FROM xform.stored_tallies"
    " WHERE tablespace = $1::oid AND file = $2::oid"
    " ORDER BY saved_at DESC LIMIT 1";

static const char *const save_sql =
    "INSERT INTO xform.stored_tallies (tablespace, file, tallies) VALUES ($1::oid, $2::oid, $3)";

static const char *const prune_sql =
    "DELETE FROM xform.stored_tallies WHERE ctid = ANY (ARRAY("
    "  SELECT ctid FROM xform.stored_tallies old"
    "   WHERE pg_filenode_relation(tablespace, file) IS NULL"
    "      OR EXISTS (SELECT FROM xform.stored_tallies"
    "                  WHERE tablespace = old.tablespace AND file = old.file"
    "                    AND saved_at > old.saved_at)"
    "     FOR UPDATE SKIP LOCKED))";

Value
tallies_load(Relation table)
{
	Value row = catalog_row(load_sql, value_int(table->rd_rel->reltablespace),
	                        value_int(table->rd_rel->relfilenode));

	return value_is_absent(row) ? value_dict() : value_from_json(dict_get_string(row, "tallies"));
}

void
tallies_save(Relation table, Value tallies)
{
	catalog_query(save_sql, value_int(table->rd_rel->reltablespace),
	              value_int(table->rd_rel->relfilenode),
	              value_string(value_to_json(tallies, (JsonStyle){0})));
}

void
tallies_prune(void)
{
	/* Under an older snapshot, a row that another run has removed would fail the transaction. */
	if (!IsolationUsesXactSnapshot())
		catalog_query_with(prune_sql, NULL);
}
