/*
 * schedule.c
 *		The stored schedules.
 */
#include "postgres.h"

#include "catalog/access.h"
#include "catalog/schedule.h"

#define BY_NAME " WHERE project = $1 AND name = $2"

#define QUEUE_WITH_OWNERS                                                                          \
	"SELECT q.*, o.owner, r.rolsuper AS owner_is_superuser,"                                       \
	"       least(extract(epoch FROM timeout) * 1000, 2147483647)::bigint AS timeout_ms,"          \
	"       (extract(epoch FROM retry_delay) * 1000)::bigint AS retry_delay_ms"                    \
	"  FROM xform.schedule_queue q"                                                                \
	"  JOIN (SELECT name AS project, owner FROM xform.project_owners) o USING (project)"           \
	"  LEFT JOIN pg_roles r ON r.oid = o.owner"

static const char *const find_sql = "SELECT * FROM xform.schedules" BY_NAME;

static const char *const insert_sql =
    "INSERT INTO xform.stored_schedules (project, name, timezone, schedule, steps, next_run_at)"
    " VALUES ($1, $2, $3, '', '{}', 'infinity')";

static const char *const update_sql =
    "UPDATE xform.stored_schedules"
    "   SET name = $3, schedule = $4, steps = $5, target = $6, timezone = $7, timeout = $8,"
    "       retries = $9, retry_delay = $10, paused = $11,"
    "       next_run_at = coalesce($12, next_run_at),"
    "       retry_at = CASE WHEN $12 IS NULL AND steps = $5 AND attempt < $9 THEN retry_at END,"
    "       requested = requested AND home = xform.database_id(),"
    "       home = CASE WHEN $11 THEN home ELSE xform.database_id() END" BY_NAME;

static const char *const delete_sql =
    "DELETE FROM xform.stored_schedules" BY_NAME " RETURNING name";

static const char *const request_sql =
    "UPDATE xform.stored_schedules"
    "   SET requested = true, paused = paused OR home <> xform.database_id(), home = DEFAULT" BY_NAME
    " RETURNING name";

static const char *const pending_sql =
    QUEUE_WITH_OWNERS " WHERE has_died OR (pid IS NULL AND due_at <= $1) ORDER BY due_at";

static const char *const next_due_sql =
    "SELECT min(CASE WHEN has_died THEN 'epoch' WHEN pid IS NULL THEN due_at END) AS due_at"
    "  FROM xform.schedule_queue";

static const char *const lock_sql = "SELECT FROM xform.stored_schedules" BY_NAME " FOR UPDATE";

static const char *const try_lock_sql =
    "SELECT FROM xform.stored_schedules" BY_NAME " FOR UPDATE SKIP LOCKED";

static const char *const read_sql = QUEUE_WITH_OWNERS BY_NAME;

static const char *const save_state_sql =
    "UPDATE xform.stored_schedules"
    "   SET next_run_at = $3, requested = $4, pid = $5, attempt = $6, step = $7,"
    "       step_started_at = $8, retry_at = $9, last_started_at = $10, last_finished_at = $11,"
    "       last_status = $12, last_message = $13" BY_NAME;

Value
schedule_find(const char *project, const char *name)
{
	return catalog_row(find_sql, value_string(project), value_string(name));
}

void
schedule_insert(const char *project, const char *name, const char *timezone)
{
	catalog_query(insert_sql, value_string(project), value_string(name), value_string(timezone));
}

void
schedule_update(const char *project, const char *name, Value settings, Value next_run_at)
{
	catalog_query(update_sql, value_string(project), value_string(name), dict_get(settings, "name"),
	              dict_get(settings, "schedule"), dict_get(settings, "steps"),
	              dict_get(settings, "target"), dict_get(settings, "timezone"),
	              dict_get(settings, "timeout"), dict_get(settings, "retries"),
	              dict_get(settings, "retry_delay"), dict_get(settings, "paused"), next_run_at);
}

static void
change_existing(const char *sql, const char *project, const char *name)
{
	if (value_is_absent(catalog_row(sql, value_string(project), value_string(name))))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
		        errmsg("project \"%s\" has no schedule \"%s\"", project, name));
}

void
schedule_delete(const char *project, const char *name)
{
	change_existing(delete_sql, project, name);
}

void
schedule_request_run(const char *project, const char *name)
{
	change_existing(request_sql, project, name);
}

Value
schedule_list_pending(TimestampTz now)
{
	return catalog_query(pending_sql, value_int(now));
}

Value
schedule_next_due(void)
{
	return dict_get(catalog_first(catalog_query_with(next_due_sql, NULL)), "due_at");
}

Value
schedule_lock(Value schedule, bool wait)
{
	Value project = dict_get(schedule, "project");
	Value name = dict_get(schedule, "name");

	if (value_is_absent(catalog_row(wait ? lock_sql : try_lock_sql, project, name)))
		return UNDEFINED;
	return catalog_row(read_sql, project, name);
}

void
schedule_save_state(Value schedule)
{
	catalog_query(save_state_sql, dict_get(schedule, "project"), dict_get(schedule, "name"),
	              dict_get(schedule, "next_run_at"), dict_get(schedule, "requested"),
	              dict_get(schedule, "pid"), dict_get(schedule, "attempt"),
	              dict_get(schedule, "step"), dict_get(schedule, "step_started_at"),
	              dict_get(schedule, "retry_at"), dict_get(schedule, "last_started_at"),
	              dict_get(schedule, "last_finished_at"), dict_get(schedule, "last_status"),
	              dict_get(schedule, "last_message"));
}
