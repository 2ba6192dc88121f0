/*
 * snapshot.c
 *		Tables that keep every version of their source's rows.
 *
 * The SQL is in macros/snapshot.  Its steps run one by one here, so that the source is read once
 * and the later steps see only the keys that changed.  Runs cannot overlap: the build holds the
 * lock on the table's name.  A full refresh has no meaning for history, and is not consulted.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "context/relation.h"
#include "context/statement.h"
#include "execute/distribution.h"
#include "execute/publish.h"
#include "execute/schema_change.h"
#include "execute/snapshot.h"
#include "execute/snapshot_capture.h"
#include "execute/snapshot_screen.h"
#include "execute/statistics.h"
#include "execute/table.h"
#include "manifest/config.h"

/* The server has taken the name Snapshot. */
typedef struct History
{
	Build *build;
	Value source;   /* the node's SQL */
	Value strategy; /* a dict */
	Value unique_key;
	Value keys;  /* the same as a list */
	Value table; /* a relation */
	Findings findings;
	CaptureSource capture; /* zeroed unless the config asks for it */
	bool is_distributed;
	const char *shard_key; /* the column of staged changes that puts them beside their versions */
} History;

static const char *const clock_sql =
    "SELECT pg_catalog.format('%%L::%%s', seen, pg_catalog.pg_typeof(seen))"
    "  FROM (SELECT %s\n) AS clock (seen)";

/* If the project overrides one of these, the changes are staged by macros, as in dbt. */
static const char *const staging_macros[] = {
    "build_snapshot_staging_table",
    "snapshot_staging_table",
    "unique_key_join_on",
    "post_snapshot",
    "create_table_as",
    NULL,
};

/* Only a staging query of the project's own could have a use for these. */
static const char *const unused_macros[] = {"unique_key_is_null", "unique_key_is_not_null"};

static bool
is_overridden(const History *history, const char *macro)
{
	return context_find_override(history->build->context, macro) != NULL;
}

static Value
relation_value(Oid relid)
{
	return relation_to_value(relation_of_oid(relid));
}

static SqlText *
sql_of(Value text)
{
	SqlText *sql = palloc0(sizeof(SqlText));

	sql->text = value_to_cstring(text);
	return sql;
}

static StagedTable
stage_query(Build *build, const SqlText *sql)
{
	RowSource rows = rows_of_query(sql);

	return stage_scratch(build, &rows);
}

/* The query is checked by itself, so that errors cite its lines, and loses any semicolon. */
static Value
prepare_source(Build *build)
{
	const RawStmt *statement = query_parse(&build->sql);

	query_analyze(&build->sql);
	if (statement->stmt_len > 0)
	{
		build->sql.text = pnstrdup(build->sql.text, statement->stmt_location + statement->stmt_len);
		context_set_compiled_code(build->context, &build->sql);
	}
	return value_string(build->sql.text);
}

static void
warn_of_dates(const History *history)
{
	const Build *build = history->build;
	Place place = config_place(build->node, "updated_at");
	int64 undated = history->findings.undated_count;
	int64 backdated = history->findings.backdated_count;

	if (undated > 0)
		invocation_warn(build->task->invocation, "SnapshotUpdatedAtIsNull", place,
		                "updated_at is NULL in " INT64_FORMAT " row%s of snapshot \"%s\"", undated,
		                undated == 1 ? "" : "s", build->node->name);
	if (backdated > 0)
		invocation_warn(build->task->invocation, "SnapshotUpdatedAtWentBackwards", place,
		                "updated_at has gone backwards in " INT64_FORMAT
		                " row%s of snapshot \"%s\"",
		                backdated, backdated == 1 ? "" : "s", build->node->name);
}

static RowSource
screen_query(History *history, Value sql, Value updated_at, bool keeps_rows)
{
	Value screened = build_call_macro(history->build, "xform_snapshot_screened", 4,
	                                  history->strategy, sql, updated_at, value_bool(keeps_rows));

	return snapshot_screen(sql_of(screened), list_count(history->keys), false, &history->findings);
}

static void
refuse_repeated_keys(const History *history, Oid rows, Value keys)
{
	build_call_macro(history->build, "xform_refuse_repeated_keys", 2, relation_value(rows), keys);
}

static void
start_history(History *history)
{
	Build *build = history->build;
	Value sql =
	    build_call_macro(build, "build_snapshot_table", 2, history->strategy, history->source);
	Value names = build_call_macro(build, "xform_snapshot_names", 0);
	RowSource rows;

	history->findings.keys_may_repeat = true;
	if (table_is_created_by_macro(build) || history->is_distributed)
		rows = rows_of_query(sql_of(sql));
	else
		rows = screen_query(history, sql, dict_get(names, "dbt_valid_from"), true);
	if (is_overridden(history, "check_time_data_types"))
		build_call_macro(build, "check_time_data_types", 1, sql);
	table_build(build, &rows);
	if (history->findings.keys_may_repeat)
		refuse_repeated_keys(history, build->relation, history->keys);
}

static int64
count_visible_rows(Relation table, Snapshot snapshot)
{
	TableScanDesc scan = table_beginscan(table, snapshot, 0, NULL);
	TupleTableSlot *row = table_slot_create(table, NULL);
	int64 count = 0;

	for (; table_scan_getnextslot(scan, ForwardScanDirection, row); count++)
		CHECK_FOR_INTERRUPTS();
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	return count;
}

/* Under REPEATABLE READ, versions that another run has added are unseen and would be added again.
 */
static void
refuse_stale_view(const Build *build)
{
	Snapshot latest = RegisterSnapshot(GetLatestSnapshot());
	List *parts = find_all_inheritors(build->relation, AccessShareLock, NULL);
	ListCell *cell;

	foreach(cell, parts)
	{
		Relation table = table_open(lfirst_oid(cell), NoLock);

		if (table->rd_rel->relkind == RELKIND_RELATION &&
		    count_visible_rows(table, latest) != count_visible_rows(table, GetActiveSnapshot()))
			ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			        errmsg("snapshot %s has changed since this transaction began",
			               build_relation_name(build)),
			        errhint("Retry the transaction."));
		table_close(table, NoLock);
	}
	UnregisterSnapshot(latest);
}

/* The cause is in the source, or in a table that dbt has written such rows to, or there is none. */
static void
explain_repeated_keys(const History *history)
{
	Build *build = history->build;

	refuse_repeated_keys(history, stage_query(build, sql_of(history->source)).relation,
	                     history->keys);
	build_call_macro(build, "xform_snapshot_refuse_overlaps", 2, history->strategy, history->table);
}

/* With "empty" or "sample", a key that is missing has not been deleted. */
static bool
source_is_whole(const Build *build)
{
	const Options *options = build->task->invocation->options;

	return !options->empty && options->sample == NULL;
}

static void
fit_table(const History *history, const StagedTable *rows)
{
	Build *build = history->build;
	Value staged = relation_value(rows->relation);
	Value ignored = build_call_macro(build, "xform_snapshot_staging_columns", 1, history->strategy);

	if (is_overridden(history, "create_columns"))
		build_call_macro(build, "create_columns", 2, history->table,
		                 build_call_macro(build, "xform_snapshot_new_columns", 3, history->strategy,
		                                  staged, history->table));
	list_push_all(ignored, build_call_macro(build, "xform_snapshot_fitting_times", 2, staged,
	                                        history->table));
	schema_change_apply(build, rows, SCHEMA_CHANGE_APPEND, ignored);
}

static void
merge_changes(const History *history, const StagedTable *changes, bool have_keys)
{
	Build *build = history->build;
	Value staged = relation_value(changes->relation);
	Value columns;
	Value sql;
	QueryResult outcome;

	fit_table(history, changes);
	columns =
	    build_call_macro(build, "xform_snapshot_written_columns", 2, history->strategy, staged);
	if (have_keys && !is_overridden(history, "snapshot_merge_sql"))
		sql = build_call_macro(build, "xform_snapshot_merge", 4, history->table, staged, columns,
		                       history->unique_key);
	else
		sql = build_call_macro(build, "snapshot_merge_sql", 3, history->table, staged, columns);

	outcome = statement_run(build->context, sql_of(sql), QUERY_FETCH_NONE);
	build->result->rows_affected += Max(outcome.row_count, 0);
	statistics_refresh(build->relation, changes->row_count);
}

/* Stale statistics may promise one closed version where there are a million. */
static StagedTable
stage_without_nested_loops(const History *history, Value sql)
{
	int settings = setting_override("enable_nestloop", "off");
	RowSource source = rows_of_query(sql_of(sql));
	StagedTable rows = stage_scratch_by(history->build, &source, history->shard_key);

	AtEOXact_GUC(true, settings);
	return rows;
}

static void
extend_natively(History *history)
{
	Build *build = history->build;
	Value nullable =
	    build_call_macro(build, "xform_nullable_keys", 2, history->table, history->keys);
	Value match =
	    build_call_macro(build, "xform_snapshot_key_match", 2, history->unique_key, nullable);
	Value sql =
	    build_call_macro(build, "xform_snapshot_comparison", 5, history->strategy, history->source,
	                     history->table, match, value_bool(source_is_whole(build)));
	RowSource rows =
	    history->is_distributed
	        ? snapshot_screen_in_sql(sql_of(sql), &history->findings)
	        : snapshot_screen(sql_of(sql), list_count(history->keys), true, &history->findings);
	StagedTable compared = stage_scratch_by(build, &rows, history->shard_key);
	StagedTable changes;

	/* The source may no longer have the keys that it had a moment ago. */
	if (history->findings.keys_may_repeat)
	{
		explain_repeated_keys(history);
		refuse_repeated_keys(
		    history, compared.relation,
		    build_call_macro(build, "xform_snapshot_key_columns", 1, history->unique_key));
	}
	fit_table(history, &compared);
	if (compared.row_count == 0)
		return;

	sql = build_call_macro(build, "xform_snapshot_changes", 5, history->strategy, history->source,
	                       history->table, match, relation_value(compared.relation));
	changes = stage_without_nested_loops(history, sql);
	merge_changes(history, &changes, true);
}

/* Afterwards the source is as it was when the queue was read, so no change is seen out of turn. */
static void
fold_captured_changes(History *history)
{
	Build *build = history->build;
	Value sql = build_call_macro(build, "xform_capture_read", 4, history->source, history->table,
	                             value_string(history->capture.columns),
	                             value_string(history->capture.query));
	StagedTable staged = stage_query(build, sql_of(sql));
	Value captured = relation_value(staged.relation);

	fit_table(history, &staged);
	history->source = build_call_macro(build, "xform_capture_consume", 2, captured, history->table);

	sql = build_call_macro(build, "xform_capture_steps", 3, history->strategy, captured,
	                       history->table);
	staged = stage_without_nested_loops(history, sql);
	if (staged.row_count == 0)
		return;
	run_sql("CREATE UNIQUE INDEX ON %s (xform_step)", qualified_name(staged.relation));
	sql = build_call_macro(build, "xform_capture_changes", 3, history->strategy, captured,
	                       relation_value(staged.relation));
	staged = stage_query(build, sql_of(sql));
	merge_changes(history, &staged, true);
}

static StagedTable
describe_staging(Value relation)
{
	Oid relid = relation_find(relation_require(relation, "a snapshot's staging table"));

	if (!OidIsValid(relid))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
		        errmsg("staging table %s does not exist", value_to_cstring(relation)));
	statistics_gather(relid);
	return (StagedTable){relid, get_namespace_name(get_rel_namespace(relid)), get_rel_name(relid),
	                     run_sql("SELECT FROM %s", value_to_cstring(relation)).row_count};
}

/* What the project's macros stage is unknown, so the checks read the source once more. */
static void
extend_by_macros(History *history)
{
	Build *build = history->build;
	RowSource checks =
	    screen_query(history, history->source, dict_get(history->strategy, "updated_at"), false);
	Value staging;
	StagedTable changes;

	if (!source_is_whole(build))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("a snapshot cannot take \"empty\" or \"sample\" when the project overrides "
		               "how its changes are staged"));
	stage_scratch(build, &checks);
	if (history->findings.keys_may_repeat)
		explain_repeated_keys(history);

	staging = build_call_macro(build, "build_snapshot_staging_table", 3, history->strategy,
	                           history->source, history->table);
	changes = describe_staging(staging);
	merge_changes(history, &changes,
	              !is_overridden(history, "build_snapshot_staging_table") &&
	                  !is_overridden(history, "snapshot_staging_table"));
	build_call_macro(build, "post_snapshot", 1, staging);
}

/* Each worker then compares its own keys. */
static void
bring_source_beside_table(History *history)
{
	Build *build = history->build;
	int position = distribution_find_in_key(build, citus_distribution(build->relation), true);
	Value key_columns =
	    build_call_macro(build, "xform_snapshot_key_columns", 1, history->unique_key);
	StagedTable rows;

	if (IsolationUsesXactSnapshot() || build_overrides(build, staging_macros))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("a distributed snapshot cannot be taken %s",
		               IsolationUsesXactSnapshot()
		                   ? "above the isolation level READ COMMITTED"
		                   : "when the project overrides how its changes are staged"));
	rows = stage_query(build, sql_of(history->source));
	refuse_repeated_keys(history, rows.relation, history->keys);
	build_call_macro(build, "xform_snapshot_refuse_overlaps", 2, history->strategy, history->table);
	history->source = value_string(psprintf("TABLE %s", qualified_name(rows.relation)));
	history->shard_key = position < 0 ? NULL : list_items(key_columns)[position].string;
}

static void
extend_history(History *history)
{
	Build *build = history->build;

	build_call_macro(build, "xform_snapshot_check_table", 2, history->strategy, history->table);
	if (history->is_distributed)
		bring_source_beside_table(history);
	else if (IsolationUsesXactSnapshot())
		refuse_stale_view(build);
	if (is_overridden(history, "check_time_data_types"))
		build_call_macro(build, "check_time_data_types", 1,
		                 build_call_macro(build, "snapshot_staging_table", 3, history->strategy,
		                                  history->source, history->table));

	build->result->rows_affected = 0;
	if (OidIsValid(history->capture.table))
		fold_captured_changes(history);
	if (build_overrides(build, staging_macros))
		extend_by_macros(history);
	else
		extend_natively(history);
	build->result->message = psprintf("INSERT 0 " INT64_FORMAT, build->result->rows_affected);
	declarations_apply(build);
}

static void
check_preconditions(const History *history)
{
	const Build *build = history->build;

	if (OidIsValid(build->relation) && build->relkind != RELKIND_RELATION &&
	    build->relkind != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
		        errmsg("%s exists and is not a table, so it cannot hold a snapshot",
		               build_relation_name(build)));
	for (size_t i = 0; i < lengthof(unused_macros); i++)
	{
		if (is_overridden(history, unused_macros[i]) &&
		    !is_overridden(history, "snapshot_staging_table"))
			ereport(
			    ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			    errmsg("the project overrides %s, which snapshots do not use", unused_macros[i]),
			    errdetail("NULL is a key like any other, so it cannot mark a row as missing."),
			    errhint("Remove that macro, or override snapshot_staging_table as well."));
	}
}

/* Each worker has a clock of its own, and a version must end just when the next one starts. */
static void
stop_the_clock(Build *build)
{
	SqlText sql = {
	    psprintf(clock_sql, value_to_cstring(build_call_macro(build, "snapshot_get_time", 0)))};

	context_override(build->context, "snapshot_get_time",
	                 list_items(list_items(query_fetch(&sql).rows)[0])[0]);
}

static void
prepare_distribution(History *history)
{
	Build *build = history->build;
	bool exists = OidIsValid(build->relation);
	Distribution how = distribution_in_effect(build, exists);

	history->is_distributed = how.spread != SPREAD_NONE;
	if (!history->is_distributed)
		return;
	distribution_find_in_key(build, how, true);
	stop_the_clock(build);
	if (exists)
		distribution_prepare(build, query_columns(query_analyze(&build->sql)));
}

void
snapshot_materialize(Build *build)
{
	bool exists = OidIsValid(build->relation);
	bool captures = !value_is_absent(dict_get(build->node->config, "capture"));
	History history = {.build = build};

	/* Part of the source would be recorded ahead of the changes that wait in the queue. */
	if (captures && exists && !source_is_whole(build))
		return;

	check_preconditions(&history);
	history.source = prepare_source(build);
	prepare_distribution(&history);
	history.strategy = build_call_macro(build, "xform_snapshot_strategy", 1, value_bool(exists));
	history.unique_key = dict_get(history.strategy, "unique_key");
	history.keys = build_call_macro(build, "xform_as_list", 1, history.unique_key);
	if (captures && source_is_whole(build))
		history.capture = capture_analyze(build);
	if (exists)
	{
		history.table = build_relation_value(build);
		capture_attach(build->relation, history.capture.table);
		extend_history(&history);
	}
	else
	{
		start_history(&history);
		capture_attach(build->relation, history.capture.table);
	}
	warn_of_dates(&history);
}
