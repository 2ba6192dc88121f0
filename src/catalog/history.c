/*
 * history.c
 *		Runs and their results.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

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
    "                     FOR NO KEY UPDATE SKIP LOCKED)"
    " RETURNING run_id";

/* After a restore, or when the role was renamed, one half of the owner's record is out of date. */
static const char *const refresh_owner_sql =
    "UPDATE xform.stored_projects p"
    "   SET owner_oid = o.owner, owner_name = pg_get_userbyid(o.owner), cluster_id = DEFAULT"
    "  FROM xform.project_owners o"
    " WHERE p.name = $1 AND o.name = $1 AND o.owner IS NOT NULL"
    "   AND (p.owner_name, p.cluster_id) <> (pg_get_userbyid(o.owner), xform.cluster_id())";

static const char *const start_run_sql =
    "INSERT INTO xform.stored_runs"
    "       (project, command, command_line, scope, target, vars, invocation_id, started_at,"
    "        code_hash, schedule, retry_of, board, pid, git_commit)"
    " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, nullif($11::bigint, 0),"
    "         nullif($12::bigint, 0), $13,"
    "         (SELECT git_commit FROM xform.stored_projects WHERE name = $1))"
    " RETURNING run_id";

static const char *const save_result_sql =
    "INSERT INTO xform.stored_results"
    "       (run_id, unique_id, resource_type, name, status, failures, rows_affected, started_at,"
    "        finished_at, message, compiled_sql, details, reason)"
    " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)"
    " ON CONFLICT DO NOTHING";

static const char *const finish_run_sql =
    "UPDATE xform.stored_runs"
    "   SET status = $2, message = $3, critical_path = $4, finished_at = clock_timestamp()"
    " WHERE run_id = $1";

static const char *const summary_sql =
    "SELECT run_id, project, message, board, counts.*,"
    "       CASE WHEN status = 'running' AND NOT xform.run_is_alive(pid, started_at)"
    "            THEN 'interrupted' ELSE status END AS status,"
    "       (extract(epoch FROM finished_at - started_at) * 1000000)::bigint AS duration"
    "  FROM xform.stored_runs,"
    "       (SELECT count(*) FILTER (WHERE status IN ('success', 'pass', 'no-op')) AS passed,"
    "               count(*) FILTER (WHERE status = 'warn') AS warned,"
    "               count(*) FILTER (WHERE xform.is_failure(status)) AS errored,"
    "               count(*) FILTER (WHERE status = 'skipped') AS skipped,"
    "               count(*) FILTER (WHERE status = 'reused') AS reused"
    "          FROM xform.stored_results"
    "         WHERE run_id = $1) AS counts"
    " WHERE run_id = $1";

static const char *const running_sql =
    "SELECT run_id, board"
    "  FROM xform.stored_runs"
    " WHERE project = $1 AND status = 'running' AND board IS NOT NULL";

static const char *const first_scheduled_run_sql =
    "SELECT coalesce(min(run_id), 0) AS run_id"
    "  FROM xform.stored_runs"
    " WHERE project = $1 AND schedule = $2 AND started_at >= $3";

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

/* The part of the command line that says what is run, and not how. */
static char *
describe_scope(const Options *options)
{
	Options *scope = options_create(options->command);

	scope->selection = options->selection;
	scope->exclude = options->exclude;
	scope->selector = options->selector;
	scope->macro = options->macro;
	return options_to_command_line(scope);
}

int64
history_start_run(const Invocation *invocation, const RunOrigin *origin)
{
	const Options *options = invocation->options;
	Value project = value_string(invocation->project);
	Value row;

	catalog_query(refresh_owner_sql, project);
	row = catalog_row(start_run_sql, project, value_string(command_name(options->command)),
	                  value_string(options_to_command_line(options)),
	                  value_string(describe_scope(options)), value_string(invocation->target.name),
	                  invocation->vars, value_string(invocation->invocation_id),
	                  value_int(invocation->started_at), value_string(origin->code_hash),
	                  value_string(origin->schedule), value_int(origin->retry_of),
	                  value_int(origin->board), value_int(MyProcPid));
	return dict_get(row, "run_id").integer;
}

Value
history_mark_interrupted(const char *project)
{
	return catalog_query(mark_interrupted_sql, value_string(project));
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
		    value_string(result->compiled_sql), result->details, value_string(result->reason));
	}
}

void
history_finish_run(int64 run_id, const char *status, const char *message, const List *critical_path)
{
	Value unique_ids = value_list();
	ListCell *cell;

	foreach(cell, critical_path)
		list_push(unique_ids, value_string(((const Resource *) lfirst(cell))->unique_id));
	catalog_query(finish_run_sql, value_int(run_id), value_string(status), value_string(message),
	              unique_ids);
}

Value
history_summary(int64 run_id)
{
	return catalog_row(summary_sql, value_int(run_id));
}

Value
history_running(const char *project)
{
	return catalog_query(running_sql, value_string(project));
}

int64
history_first_scheduled_run(const char *project, const char *schedule, TimestampTz since)
{
	Value row = catalog_row(first_scheduled_run_sql, value_string(project), value_string(schedule),
	                        value_int(since));

	return dict_get(row, "run_id").integer;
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

void
history_save_operation(const Invocation *invocation, const char *unique_id, const char *message)
{
	catalog_query(save_result_sql, value_int(invocation->run_id), value_string(unique_id),
	              value_string("macro"), value_string(strrchr(unique_id, '.') + 1),
	              value_string(node_status_name(message ? NODE_ERROR : NODE_SUCCESS)),
	              value_int(message != NULL), NONE, value_int(invocation->started_at),
	              value_int(GetCurrentTimestamp()), value_string(message), NONE, NONE, NONE);
}
