/*
 * history.c
 *		Runs and their results.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "catalog/access.h"
#include "catalog/history.h"

/* Rows that another session has locked are left for later: a run must not wait for them. */
static const char *const mark_interrupted_sql =
    "UPDATE xform.stored_runs"
    "   SET status = 'interrupted'"
    " WHERE run_id IN (SELECT run_id"
    "                    FROM xform.stored_runs"
    "                   WHERE project = $1 AND status = 'running'"
    "                     AND NOT xform.run_is_alive(pid, started_at)"
    "                     FOR NO KEY UPDATE SKIP LOCKED)";

/* After a restore, or when the role was renamed, one half of the owner's record is out of date. */
static const char *const refresh_owner_sql =
    "UPDATE xform.stored_projects p"
    "   SET owner_oid = o.owner, owner_name = pg_get_userbyid(o.owner), cluster_id = DEFAULT"
    "  FROM xform.project_owners o"
    " WHERE p.name = $1 AND o.name = $1 AND o.owner IS NOT NULL"
    "   AND (p.owner_name, p.cluster_id) <> (pg_get_userbyid(o.owner), xform.cluster_id())";

static const char *const start_run_sql =
    "INSERT INTO xform.stored_runs"
    "       (project, command, command_line, target, vars, invocation_id, started_at, code_hash,"
    "        mode, retry_of, pid, git_commit)"
    " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, nullif($10::bigint, 0), $11,"
    "         (SELECT git_commit FROM xform.stored_projects WHERE name = $1))"
    " RETURNING run_id";

static const char *const save_result_sql =
    "INSERT INTO xform.stored_results"
    "       (run_id, unique_id, resource_type, name, status, failures, rows_affected, started_at,"
    "        finished_at, message, compiled_sql, details)"
    " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"
    " ON CONFLICT DO NOTHING";

static const char *const finish_run_sql =
    "WITH run AS ("
    "  UPDATE xform.stored_runs"
    "     SET status = $2, message = $3, finished_at = clock_timestamp()"
    "   WHERE run_id = $1"
    "  RETURNING finished_at - started_at AS duration)"
    " SELECT $1 AS run_id, $2 AS status,"
    "        count(*) FILTER (WHERE status IN ('success', 'pass', 'no-op')) AS passed,"
    "        count(*) FILTER (WHERE status = 'warn') AS warned,"
    "        count(*) FILTER (WHERE status IN ('error', 'fail', 'runtime error', 'partial success'))"
    "          AS errored,"
    "        count(*) FILTER (WHERE status = 'skipped') AS skipped,"
    "        count(*) FILTER (WHERE status = 'reused') AS reused,"
    "        (SELECT (extract(epoch FROM duration) * 1000000)::bigint FROM run) AS duration"
    "   FROM xform.stored_results"
    "  WHERE run_id = $1";

static const char *const last_run_sql =
    "SELECT command_line, coalesce(retry_of, run_id) AS first_run_id"
    "  FROM xform.stored_runs"
    " WHERE project = $1 AND NOT (status = 'running' AND xform.run_is_alive(pid, started_at))"
    " ORDER BY run_id DESC"
    " LIMIT 1";

static const char *const outcomes_sql =
    "SELECT DISTINCT ON (unique_id) unique_id, status, details"
    "  FROM xform.stored_results"
    " WHERE run_id IN (SELECT run_id FROM xform.stored_runs"
    "                   WHERE run_id >= $1 AND coalesce(retry_of, run_id) = $1)"
    " ORDER BY unique_id, run_id DESC";

int64
history_start_run(const Invocation *invocation, const char *code_hash, bool is_inline,
                  int64 retry_of)
{
	Value project = value_string(invocation->project);
	Value row;

	catalog_query(mark_interrupted_sql, project);
	catalog_query(refresh_owner_sql, project);
	row = catalog_row(start_run_sql, project,
	                  value_string(command_name(invocation->options->command)),
	                  value_string(options_to_command_line(invocation->options)),
	                  value_string(invocation->target.name), invocation->vars,
	                  value_string(invocation->invocation_id), value_int(invocation->started_at),
	                  value_string(code_hash), value_string(is_inline ? "inline" : "workers"),
	                  value_int(retry_of), value_int(MyProcPid));
	return dict_get(row, "run_id").integer;
}

static Value
count_or_none(int64 count)
{
	return count == NO_COUNT ? NONE : value_int(count);
}

void
history_save_results(const Invocation *invocation, const List *results)
{
	ListCell *cell;

	foreach(cell, results)
	{
		const NodeResult *result = lfirst(cell);

		catalog_query(
		    save_result_sql, value_int(invocation->run_id), value_string(result->node->unique_id),
		    value_string(resource_type_name(result->node->type)), value_string(result->node->name),
		    value_string(node_status_name(result->status)), count_or_none(result->failures),
		    count_or_none(result->rows_affected), value_int(result->started_at),
		    value_int(result->finished_at), value_string(result->message),
		    value_string(result->compiled_sql), result->details);
	}
}

Value
history_finish_run(const Invocation *invocation, const char *status, const char *message)
{
	return catalog_row(finish_run_sql, value_int(invocation->run_id), value_string(status),
	                   value_string(message));
}

Value
history_last_run(const char *project)
{
	return catalog_row(last_run_sql, value_string(project));
}

Value
history_outcomes(int64 first_run_id)
{
	return catalog_query(outcomes_sql, value_int(first_run_id));
}
