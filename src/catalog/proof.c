/*
 * proof.c
 *		What each table and test was last made from.
 */
#include "postgres.h"

#include "catalog/access.h"
#include "catalog/proof.h"
#include "value/json.h"

/* Given "= ANY", a planner that takes the table for small reads all of the target's proofs. */
static const char *const load_sql =
    "SELECT wanted AS unique_id,"
    "       coalesce((SELECT proof"
    "                   FROM xform.stored_proofs"
    "                  WHERE project = $1 AND target = $2 AND unique_id = wanted), 'null') AS proof"
    "  FROM unnest($3::text[]) AS wanted";

static const char *const save_sql =
    "INSERT INTO xform.stored_proofs (project, target, unique_id, proof)"
    " SELECT $1, $2, * FROM unnest($3::text[], $4::text[])"
    " ON CONFLICT (project, target, unique_id) DO UPDATE SET proof = excluded.proof";

void
proofs_load(const Invocation *invocation, Value proofs)
{
	Value rows;

	if (dict_count(proofs) == 0)
		return;
	rows = catalog_query(load_sql, value_string(invocation->project),
	                     value_string(invocation->target.name), value_to_list(proofs));
	list_each(row, rows)
		dict_put(proofs, dict_get(*row, "unique_id"),
		         value_from_json(dict_get_string(*row, "proof")));
}

void
proofs_save(const Invocation *invocation, Value proofs)
{
	Value texts = value_list();

	if (dict_count(proofs) == 0)
		return;
	dict_each(entry, proofs)
		list_push(texts, value_string(value_to_json(entry->value, (JsonStyle){0})));
	catalog_query(save_sql, value_string(invocation->project),
	              value_string(invocation->target.name), value_to_list(proofs), texts);
}
