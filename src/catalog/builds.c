/*
 * builds.c
 *		Which builds of each table are kept, and the pins that hold them.
 *
 * A table's live build is described in its notes.  It gets a row in xform.stored_builds only when
 * it is pinned or kept, and xform.known_builds shows both kinds.
 */
#include "postgres.h"

#include "catalog/access.h"
#include "catalog/builds.h"

static const char *const live_sql =
    "SELECT *, pinned_by <> '{}' AS is_pinned"
    "  FROM xform.known_builds"
    " WHERE schema = $1 AND name = $2 AND replaced_at IS NULL";

/* Runs may overlap, so a table that the run dealt with is taken as it was just then. */
static const char *const as_of_sql =
    "SELECT b.*"
    "  FROM xform.known_builds b,"
    "       coalesce($4::timestamptz, (SELECT finished_at"
    "                       FROM xform.stored_results"
    "                      WHERE run_id = $3 AND unique_id = b.unique_id),"
    "                    (SELECT coalesce(finished_at, started_at)"
    "                       FROM xform.stored_runs"
    "                      WHERE run_id = $3)) AS moment"
    " WHERE schema = $1 AND name = $2"
    "   AND (run_id = $3 OR (moment >= built_at AND moment < coalesce(replaced_at, 'infinity')))"
    " ORDER BY run_id = $3 DESC, built_at"
    " LIMIT 1";

static const char *const previous_sql =
    "SELECT *"
    "  FROM xform.known_builds"
    " WHERE schema = $1 AND name = $2 AND run_id < $3 AND kept_as IS NOT NULL"
    " ORDER BY run_id DESC"
    " LIMIT 1";

static const char *const model_sql =
    "SELECT *"
    "  FROM xform.known_builds"
    " WHERE project = $1 AND replaced_at IS NULL"
    "   AND (schema || '.' || name = $3"
    "        OR (target = $2 AND $3 IN (unique_id, name, split_part(unique_id, '.', 3))))";

static const char *const of_run_sql =
    "SELECT b.*"
    "  FROM xform.stored_runs run"
    "  JOIN xform.stored_results result USING (run_id)"
    "  JOIN xform.known_builds b USING (project, target, unique_id)"
    " WHERE run.run_id = $1 AND result.status IN ('success', 'reused', 'partial success')"
    "   AND b.replaced_at IS NULL"
    " ORDER BY b.schema, b.name";

static const char *const remember_sql =
    "INSERT INTO xform.stored_builds (project, schema, name, run_id, built_at)"
    " VALUES ($1, $2, $3, $4, $5)"
    " RETURNING build_id";

static const char *const set_kept_sql =
    "UPDATE xform.stored_builds SET kept_as = $2 WHERE build_id = $1";

static const char *const supersede_sql =
    "WITH superseded AS ("
    "    UPDATE xform.stored_builds"
    "       SET replaced_at = $3"
    "     WHERE schema = $1 AND name = $2 AND replaced_at IS NULL"
    ")"
    "SELECT FROM xform.stored_builds WHERE schema = $1 AND name = $2 LIMIT 1";

static const char *const expired_sql =
    "SELECT build_id, kept_as"
    "  FROM (SELECT *, count(replaced_at) OVER (ORDER BY replaced_at DESC) AS age"
    "          FROM xform.stored_builds"
    "         WHERE schema = $1 AND name = $2) b"
    " WHERE pinned_by = '{}' AND (age NOT BETWEEN 1 AND $3 OR kept_as IS NULL)";

static const char *const of_project_sql =
    "SELECT build_id, kept_as FROM xform.stored_builds WHERE project = $1";

static const char *const forget_sql = "DELETE FROM xform.stored_builds WHERE build_id = $1";

static const char *const add_pin_sql =
    "INSERT INTO xform.stored_pins AS old (project, run_id, label)"
    " VALUES ($1, $2, $3)"
    " ON CONFLICT (run_id) DO UPDATE SET label = coalesce(excluded.label, old.label)";

static const char *const hold_sql =
    "UPDATE xform.stored_builds"
    "   SET pinned_by = array_remove(pinned_by, $1::bigint) || $1"
    " WHERE build_id = $2";

static const char *const label_sql =
    "SELECT run_id FROM xform.stored_pins WHERE project = $1 AND label = $2";

static const char *const remove_pin_sql =
    "DELETE FROM xform.stored_pins WHERE run_id = $1 RETURNING run_id";

static const char *const release_sql =
    "UPDATE xform.stored_builds b"
    "   SET pinned_by = array_remove(pinned_by, $1::bigint)"
    " WHERE $1::bigint = ANY (pinned_by)"
    " RETURNING schema, name,"
    "           coalesce((SELECT (notes #> '{build,keep}')::bigint"
    "                       FROM xform.stored_relations r"
    "                      WHERE (r.schema, r.name) = (b.schema, b.name)), 0) AS keep";

Value
builds_find_live(const char *schema, const char *name)
{
	return catalog_row(live_sql, value_string(schema), value_string(name));
}

Value
builds_find_as_of(const char *schema, const char *name, Value run_id, Value moment)
{
	return catalog_row(as_of_sql, value_string(schema), value_string(name), run_id, moment);
}

Value
builds_find_previous(Value live)
{
	return catalog_row(previous_sql, dict_get(live, "schema"), dict_get(live, "name"),
	                   dict_get(live, "run_id"));
}

Value
builds_find_model(const char *project, const char *target, const char *model)
{
	return catalog_query(model_sql, value_string(project), value_string(target),
	                     value_string(model));
}

Value
builds_of_run(int64 run_id)
{
	return catalog_query(of_run_sql, value_int(run_id));
}

int64
builds_remember(Value build)
{
	if (value_is_absent(dict_get(build, "build_id")))
		dict_update(build, catalog_row(remember_sql, dict_get(build, "project"),
		                               dict_get(build, "schema"), dict_get(build, "name"),
		                               dict_get(build, "run_id"), dict_get(build, "built_at")));
	return dict_get(build, "build_id").integer;
}

void
builds_set_kept(int64 build_id, const char *kept_as)
{
	catalog_query(set_kept_sql, value_int(build_id), value_string(kept_as));
}

bool
builds_supersede(const char *schema, const char *name, TimestampTz moment)
{
	return list_count(catalog_query(supersede_sql, value_string(schema), value_string(name),
	                                value_int(moment))) > 0;
}

Value
builds_expired(const char *schema, const char *name, int64 keep)
{
	return catalog_query(expired_sql, value_string(schema), value_string(name), value_int(keep));
}

Value
builds_of_project(const char *project)
{
	return catalog_query(of_project_sql, value_string(project));
}

void
builds_forget(Value build)
{
	catalog_query(forget_sql, dict_get(build, "build_id"));
}

Value
pins_find_label(const char *project, const char *label)
{
	return dict_get(catalog_row(label_sql, value_string(project), value_string(label)), "run_id");
}

void
pins_add(const char *project, int64 run_id, const char *label)
{
	Value labelled = pins_find_label(project, label);

	if (!value_is_absent(labelled) && labelled.integer != run_id)
		ereport(
		    ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
		    errmsg("run %lld is already pinned as \"%s\"", (long long) labelled.integer, label));
	catalog_query(add_pin_sql, value_string(project), value_int(run_id), value_string(label));
}

void
pins_hold(int64 run_id, int64 build_id)
{
	catalog_query(hold_sql, value_int(run_id), value_int(build_id));
}

Value
pins_remove(int64 run_id)
{
	if (value_is_absent(catalog_row(remove_pin_sql, value_int(run_id))))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
		        errmsg("run %lld is not pinned", (long long) run_id));
	return catalog_query(release_sql, value_int(run_id));
}
