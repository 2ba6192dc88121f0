/*
 * past.c
 *		Reading earlier runs back.
 */
#include "postgres.h"

#include "catalog/access.h"
#include "catalog/files.h"
#include "catalog/past.h"
#include "catalog/target.h"
#include "common/project_file.h"

#define SELECT_RUN                                                                                 \
	"SELECT run_id, project, command, command_line, target, vars, invocation_id, started_at,"      \
	"       finished_at"                                                                           \
	"  FROM xform.stored_runs"

#define LATEST_RUN(condition)                                                                      \
	SELECT_RUN " WHERE project = $1 AND target = coalesce($2, target) AND " condition              \
	           " ORDER BY run_id DESC"                                                             \
	           " LIMIT 1"

static const char *const run_sql = SELECT_RUN " WHERE run_id = $1";

static const char *const latest_run_sql[] = {
    [RUN_OF_NODES] = LATEST_RUN("command <> 'freshness' AND status <> 'running'"),
    [RUN_FRESHNESS] = LATEST_RUN("command = 'freshness' AND status <> 'running'"),
    [RUN_BUILT] =
        LATEST_RUN("command IN ('build', 'run', 'seed', 'snapshot') AND status = 'success'"),
};

static const char *const results_sql =
    "SELECT unique_id, resource_type, status, failures, rows_affected, started_at, finished_at,"
    "       message, compiled_sql, details"
    "  FROM xform.stored_results"
    " WHERE run_id = $1"
    " ORDER BY finished_at, unique_id";

static const char *const files_sql =
    "SELECT DISTINCT ON (f.path COLLATE \"C\") f.path, c.content"
    "  FROM xform.stored_runs r"
    "  JOIN xform.stored_versions v USING (project, code_hash)"
    " CROSS JOIN unnest(v.paths, v.hashes) AS f (path, hash)"
    "  JOIN xform.stored_contents c ON c.project = r.project AND c.hash = f.hash"
    " WHERE r.run_id = $1"
    " ORDER BY f.path COLLATE \"C\"";

static const char *const load_times_sql =
    "SELECT DISTINCT ON (unique_id) unique_id, details ->> 'max_loaded_at' AS max_loaded_at"
    "  FROM xform.stored_runs JOIN xform.stored_results USING (run_id)"
    " WHERE project = $1 AND target = $2 AND run_id <= $3 AND resource_type = 'source'"
    "   AND (command = 'freshness' OR command_line LIKE '%--check-freshness%')"
    " ORDER BY unique_id, run_id DESC";

static const char *const environments_sql =
    "SELECT project, target"
    "  FROM (SELECT project, target, max(run_id) AS latest, array_agg(run_id) AS runs"
    "          FROM xform.stored_runs"
    "         WHERE $1 IN (target, project, project || '/' || target) AND status <> 'running'"
    "         GROUP BY project, target) e"
    " WHERE project || '/' || target = $1"
    "    OR project = $1 AND target = coalesce((SELECT name FROM xform.stored_targets"
    "                                            WHERE project = $1 AND is_default), $4)"
    "    OR target = $1 AND (project = $2 OR"
    "                        EXISTS (SELECT FROM xform.stored_results"
    "                                 WHERE run_id = ANY (runs)"
    "                                   AND split_part(unique_id, '.', 2) = $3))"
    " ORDER BY project = $2 AND target = $1 DESC, project = $1 DESC, latest DESC";

Value
past_run(int64 run_id)
{
	return catalog_row(run_sql, value_int(run_id));
}

Value
past_latest_run(const char *project, const char *target, RunSort sort)
{
	return catalog_row(latest_run_sql[sort], value_string(project), value_string(target));
}

Value
past_results(int64 run_id)
{
	return catalog_query(results_sql, value_int(run_id));
}

List *
past_files(int64 run_id)
{
	return files_query(files_sql, value_int(run_id), NULL);
}

Value
past_load_times(const char *project, const char *target, int64 run_id)
{
	return catalog_query(load_times_sql, value_string(project), value_string(target),
	                     value_int(run_id));
}

Value
past_environments(const char *name, const char *project, const char *package)
{
	return catalog_query(environments_sql, value_string(name), value_string(project),
	                     value_string(package), value_string(DEFAULT_TARGET_NAME));
}
