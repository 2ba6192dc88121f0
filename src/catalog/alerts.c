/*
 * alerts.c
 *		Alerts: opened when something goes wrong, counted while it repeats, closed on recovery.
 */
#include "postgres.h"

#include "catalog/access.h"
#include "catalog/alerts.h"
#include "catalog/history.h"

/*
 * Each statement here starts with a query "findings (project, target, run_id, kind, subject,
 * message)", where a NULL message is good news, and ends with this.  Anyone may LISTEN, so the
 * payload has no message, which can quote rows.
 */
#define ACT_ON_FINDINGS                                                                            \
	" closed AS ("                                                                                 \
	"  UPDATE xform.stored_alerts a"                                                               \
	"     SET closed_at = clock_timestamp()"                                                       \
	"    FROM findings f"                                                                          \
	"   WHERE (a.project, a.target, a.kind, a.subject) = (f.project, f.target, f.kind, f.subject)" \
	"     AND a.closed_at IS NULL AND f.message IS NULL"                                           \
	"  RETURNING a.*),"                                                                            \
	" raised AS ("                                                                                 \
	"  INSERT INTO xform.stored_alerts AS a (project, target, run_id, kind, subject, message)"     \
	"  SELECT * FROM findings WHERE message IS NOT NULL ORDER BY kind, subject"                    \
	"  ON CONFLICT (project, target, kind, md5(subject)) WHERE closed_at IS NULL DO UPDATE"        \
	"    SET message = excluded.message, run_id = excluded.run_id,"                                \
	"        occurrences = a.occurrences + 1, last_seen_at = excluded.last_seen_at"                \
	"  RETURNING a.*)"                                                                             \
	" SELECT count(pg_notify('xform', json_build_object("                                          \
	"          'alert_id', alert_id, 'state', state, 'kind', kind, 'project', left(project, 200)," \
	"          'subject', left(subject, 500), 'run_id', run_id)::text))"                           \
	"   FROM (SELECT *, 'closed' AS state FROM closed"                                             \
	"         UNION ALL"                                                                           \
	"         SELECT *, 'open' FROM raised WHERE occurrences = 1) AS news"

/*
 * A failed run has recovered when one of the same scope succeeds, or when any one builds all that
 * failed.  A cancelled run says nothing either way.
 */
static const char *const review_run_sql =
    "WITH run AS (SELECT * FROM xform.stored_runs WHERE run_id = $1),"
    " results AS ("
    "  SELECT * FROM xform.stored_results WHERE run_id = $1 AND status <> 'skipped'),"
    " findings (project, target, run_id, kind, subject, message) AS ("
    "  SELECT project, target, run_id, found.* FROM run, LATERAL ("
    "    SELECT 'run_failed', scope,"
    "           CASE WHEN status <> 'success' THEN coalesce(message, 'run was ' || status) END"
    "     WHERE status <> 'cancelled'"
    "    UNION ALL"
    "    SELECT kind, subject, NULL"
    "      FROM xform.stored_alerts a"
    "     WHERE a.project = run.project AND a.target = run.target AND kind = 'run_failed'"
    "       AND closed_at IS NULL AND subject <> scope AND status = 'success'"
    "       AND (SELECT bool_and(unique_id IN (SELECT unique_id FROM results))"
    "              FROM xform.stored_results f"
    "             WHERE f.run_id = a.run_id AND (xform.is_failure(f.status) OR f.status = 'skipped'))"
    "    UNION ALL"
    "    SELECT kind, unique_id,"
    "           CASE WHEN r.status = ANY (statuses) THEN coalesce(r.message, r.status) END"
    "      FROM results r"
    "      JOIN (VALUES ('test_failed', '{test, unit_test}'::text[], '{fail, error}'::text[]),"
    "                   ('test_warned', '{test}', '{warn}'),"
    "                   ('source_stale', '{source}', '{warn, error, runtime error}'))"
    "           AS rules (kind, types, statuses) ON resource_type = ANY (types)) AS found)," ACT_ON_FINDINGS;

/* Against the middle half of the ten builds before, so that one odd build does not blunt it. */
static const char *const review_builds_sql =
    "WITH builds AS ("
    "  SELECT run.project, run.target, run.run_id, b.unique_id, b.rows_affected,"
    "         b.finished_at - b.started_at AS took, usual.*"
    "    FROM xform.stored_runs run JOIN xform.stored_results b USING (run_id), LATERAL ("
    "      SELECT count(*) AS samples,"
    "             percentile_disc('{0.25, 0.75}'::float8[]) WITHIN GROUP (ORDER BY rows) AS rows,"
    "             percentile_disc(0.75) WITHIN GROUP (ORDER BY took) AS slow"
    "        FROM (SELECT rows_affected AS rows, finished_at - started_at AS took"
    "                FROM xform.stored_results e"
    "               WHERE e.unique_id = b.unique_id AND e.run_id < $1 AND e.status = 'success'"
    "                 AND e.resource_type IN ('model', 'seed', 'snapshot')"
    "                 AND (SELECT (project, target) = (run.project, run.target)"
    "                        FROM xform.stored_runs WHERE run_id = e.run_id)"
    "               ORDER BY e.run_id DESC"
    "               LIMIT 10) AS earlier) AS usual"
    "   WHERE run.run_id = $1 AND b.status = 'success'"
    "     AND b.resource_type IN ('model', 'seed', 'snapshot')),"
    " findings (project, target, run_id, kind, subject, message) AS ("
    "  SELECT project, target, run_id, kind, unique_id, message FROM builds, LATERAL (VALUES"
    "    ('unusual_row_count',"
    "     CASE WHEN rows_affected < least(rows[1] / 2, rows[1] - 10)"
    "            OR rows_affected > greatest(rows[2] * 2, rows[2] + 10)"
    "          THEN format('wrote %s rows, where %s to %s is usual', rows_affected, rows[1], rows[2])"
    "     END),"
    "    ('unusual_duration',"
    "     CASE WHEN took > greatest(slow * 3, slow + interval '1 second')"
    "          THEN format('took %s s, where up to %s s is usual',"
    "                      round(extract(epoch FROM took), 2), round(extract(epoch FROM slow), 2))"
    "     END)) AS found (kind, message)"
    "   WHERE samples >= 5)," ACT_ON_FINDINGS;

/* As with kept files, no unique index may make a run wait for another's transaction. */
static const char *const review_sources_sql =
    "WITH sources AS ("
    "  SELECT unique_id, quote_ident(schema) || '.' || quote_ident(name) AS relation,"
    "         ARRAY(SELECT quote_ident(attname) || ' ' || format_type(atttypid, atttypmod)"
    "                 FROM pg_attribute"
    "                 JOIN pg_class c ON c.oid = attrelid"
    "                 JOIN pg_namespace n ON n.oid = relnamespace"
    "                WHERE nspname = schema::name AND relname = name::name AND attnum > 0"
    "                  AND NOT attisdropped"
    "                ORDER BY attname) COLLATE \"default\" AS columns"
    "    FROM unnest($4::text[], $5::text[], $6::text[]) AS given (unique_id, schema, name)),"
    " compared AS ("
    "  SELECT s.*, (SELECT columns FROM xform.stored_source_columns"
    "                WHERE project = $1 AND target = $2 AND relation = s.relation LIMIT 1) AS before"
    "    FROM sources s),"
    " forgotten AS ("
    "  DELETE FROM xform.stored_source_columns"
    "   WHERE project = $1 AND target = $2"
    "     AND relation IN (SELECT relation FROM compared WHERE columns <> before)),"
    " remembered AS ("
    "  INSERT INTO xform.stored_source_columns"
    "  SELECT DISTINCT $1, $2, relation, columns FROM compared"
    "   WHERE columns IS DISTINCT FROM before AND (columns <> '{}' OR before IS NOT NULL)),"
    " findings (project, target, run_id, kind, subject, message) AS ("
    "  SELECT $1, $2, $3::bigint, 'source_changed', unique_id,"
    "         CASE WHEN columns <> before THEN concat_ws('; ',"
    "           (SELECT 'gone: ' || string_agg(c, ', ') FROM unnest(before) c WHERE c <> ALL (columns)),"
    "           (SELECT 'new: ' || string_agg(c, ', ') FROM unnest(columns) c WHERE c <> ALL (before)))"
    "         END"
    "    FROM compared)," ACT_ON_FINDINGS;

static const char *const review_schedule_sql =
    "WITH findings (project, target, run_id, kind, subject, message) AS ("
    "  SELECT $1::text, '', NULL::bigint, $3::text, $2::text, $4::text)," ACT_ON_FINDINGS;

void
alerts_review_run(const Invocation *invocation)
{
	catalog_query(review_run_sql, value_int(invocation->run_id));

	/* These runs write few rows on purpose. */
	if (!invocation->options->empty && invocation->options->sample == NULL)
		catalog_query(review_builds_sql, value_int(invocation->run_id));
}

void
alerts_review_interrupted_runs(const char *project)
{
	Value runs = history_mark_interrupted(project);

	list_each(run, runs)
		catalog_query(review_run_sql, dict_get(*run, "run_id"));
}

void
alerts_review_sources(const Invocation *invocation, const List *sources)
{
	Value unique_ids = value_list();
	Value schemas = value_list();
	Value names = value_list();
	ListCell *cell;

	if (sources == NIL)
		return;
	foreach(cell, sources)
	{
		const Resource *source = lfirst(cell);

		list_push(unique_ids, value_string(source->unique_id));
		list_push(schemas, value_string(node_schema_name(source)));
		list_push(names, value_string(node_table_name(source)));
	}
	catalog_query(review_sources_sql, value_string(invocation->project),
	              value_string(invocation->target.name), value_int(invocation->run_id), unique_ids,
	              schemas, names);
}

void
alerts_review_schedule(const char *project, const char *schedule, const char *kind,
                       const char *message)
{
	catalog_query(review_schedule_sql, value_string(project), value_string(schedule),
	              value_string(kind), value_string(message));
}
