/*
 * retention.c
 *		Forgetting the history that is older than a project's keep_history.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"

#include "catalog/access.h"
#include "catalog/retention.h"

static const char *const horizon_sql =
    "SELECT $2::timestamptz - keep_history AS horizon"
    "  FROM xform.stored_projects"
    " WHERE name = $1 AND keep_history IS NOT NULL";

/* A run stays as long as anybody can read what it built: live, kept or pinned. */
static const char *const forget_runs_sql =
    "WITH old AS ("
    "  SELECT run_id, target FROM xform.stored_runs"
    "   WHERE project = $1 AND started_at < $2 AND status <> 'running'"
    "     AND run_id NOT IN (SELECT run_id FROM xform.stored_pins"
    "                        UNION ALL SELECT run_id FROM xform.stored_builds)),"
    " runs AS ("
    "  DELETE FROM xform.stored_runs WHERE run_id IN ("
    "    SELECT run_id FROM old WHERE NOT EXISTS ("
    "      SELECT FROM xform.stored_results built"
    "       WHERE run_id = old.run_id AND status = 'success'"
    "         AND resource_type IN ('model', 'seed', 'snapshot')"
    "         AND NOT EXISTS ("
    "           SELECT FROM xform.stored_results later JOIN xform.stored_runs r USING (run_id)"
    "            WHERE later.unique_id = built.unique_id AND run_id > old.run_id"
    "              AND later.status = 'success'"
    "              AND later.resource_type IN ('model', 'seed', 'snapshot')"
    "              AND r.project = $1 AND r.target = old.target)))"
    "  RETURNING run_id),"
    " results AS (DELETE FROM xform.stored_results WHERE run_id IN (SELECT run_id FROM runs)),"
    " alerts AS (DELETE FROM xform.stored_alerts WHERE project = $1 AND closed_at < $2)"
    " SELECT FROM runs LIMIT 1";

static const char *const forget_versions_sql =
    "DELETE FROM xform.stored_versions v"
    " WHERE project = $1"
    "   AND NOT EXISTS (SELECT FROM xform.stored_runs WHERE project = $1 AND code_hash = v.code_hash)"
    " RETURNING code_hash";

static const char *const forget_contents_sql =
    "DELETE FROM xform.stored_contents"
    " WHERE project = $1"
    "   AND hash IN (SELECT hash FROM xform.stored_contents WHERE project = $1"
    "                EXCEPT SELECT unnest(hashes) FROM xform.stored_versions WHERE project = $1)";

/* A run that is starting counts on the files that it found kept, and holds a lock that says so. */
static bool
no_run_is_starting(void)
{
	Oid versions = get_relname_relid("stored_versions", get_namespace_oid("xform", false));

	return ConditionalLockRelationOid(versions, ShareRowExclusiveLock);
}

void
retention_apply(const Invocation *invocation)
{
	Value name = value_string(invocation->project);
	Value horizon =
	    dict_get(catalog_row(horizon_sql, name, value_int(invocation->started_at)), "horizon");

	if (value_is_absent(horizon) || value_is_absent(catalog_row(forget_runs_sql, name, horizon)))
		return;
	if (no_run_is_starting() && !value_is_absent(catalog_row(forget_versions_sql, name)))
		catalog_query(forget_contents_sql, name);
}
