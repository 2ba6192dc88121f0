/*
 * incremental.c
 *		Models that add to their table rather than rebuild it.
 *
 * The new rows are staged and analysed, the table is fitted to their columns, and then a macro
 * writes the statements of the strategy: see macros/incremental.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "common/suggest.h"
#include "context/column.h"
#include "context/relation.h"
#include "context/statement.h"
#include "execute/distribution.h"
#include "execute/incremental.h"
#include "execute/incremental_index.h"
#include "execute/partition.h"
#include "execute/partition_scheme.h"
#include "execute/publish.h"
#include "execute/schema_change.h"
#include "execute/statistics.h"
#include "manifest/config.h"
#include "value/text.h"

#define CODE_NOTE "code_at_full_refresh"

/* A table this many times larger than a batch may be worth searching a row at a time. */
#define LOOPS_PAY_FROM_RATIO 100

typedef struct Strategy
{
	const char *name;
	const char *required; /* a config that it cannot do without, or NULL */
	bool finds_keys;
	bool finds_period;

	/* If it can swap partitions: the macro that says which rows go, and those that it stands for.
	 */
	const char *replaced_rows;
	const char *stands_for[4];
} Strategy;

static const Strategy strategies[] = {
    {"default", .finds_keys = true},
    {"append"},
    {"merge", .finds_keys = true},
    {"delete+insert", .finds_keys = true},
    {"insert_overwrite", "partition_by", .replaced_rows = "xform_row_is_overwritten",
     .stands_for = {"get_incremental_insert_overwrite_sql", "get_insert_overwrite_merge_sql",
                    "get_insert_into_sql"}},
    {"microbatch", "event_time", .finds_keys = true, .finds_period = true,
     .replaced_rows = "xform_row_is_in_batch",
     .stands_for = {"get_incremental_microbatch_sql", "get_insert_into_sql"}},
    {NULL}, /* one of the project's own */
};

/* What schema_change_apply() stands for. */
static const char *const schema_change_macros[] = {
    "process_schema_changes",
    "check_for_schema_changes",
    "sync_column_schemas",
    "diff_columns",
    "diff_column_data_types",
    "alter_column_type",
    "alter_relation_add_remove_columns",
    "incremental_validate_on_schema_change",
    NULL,
};

static const char *
strategy_name(const Resource *node)
{
	const char *name = dict_get_string(node->config, "incremental_strategy");

	return name != NULL && *name != '\0' ? name : "default";
}

static const Strategy *
find_strategy(const Resource *node)
{
	const Strategy *strategy = strategies;

	while (strategy->name != NULL && strcmp(strategy->name, strategy_name(node)) != 0)
		strategy++;
	return strategy;
}

static const char *
strategy_macro_name(const Resource *node)
{
	Value name = value_string(psprintf("get_incremental_%s_sql", strategy_name(node)));

	return string_replace(name, value_string("+"), value_string("_"), -1).string;
}

static NO_RETURN void
refuse_unknown_strategy(const Resource *node)
{
	Suggestion suggestion = {.wanted = strategy_name(node)};

	for (const Strategy *strategy = strategies; strategy->name != NULL; strategy++)
		suggestion_offer(&suggestion, strategy->name);
	runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&suggestion),
	                        "incremental strategy \"%s\" does not exist: there is no macro %s",
	                        suggestion.wanted, strategy_macro_name(node));
}

void
incremental_check_config(Build *build)
{
	const Resource *node = build->node;
	const char *macro = strategy_macro_name(node);
	const char *required = find_strategy(node)->required;
	PlaceFrame frame;

	schema_change_mode(node);

	place_push(&frame, config_place(node, "incremental_strategy"), NULL);
	if (context_find_macro(build->context, macro) == NULL)
		refuse_unknown_strategy(node);
	if (required != NULL && !value_is_true(dict_get(node->config, required)) &&
	    context_find_override(build->context, macro) == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("incremental strategy \"%s\" needs the config %s", strategy_name(node),
		               required));
	if (strcmp(strategy_name(node), "insert_overwrite") == 0 && partition_is_hashed(node))
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg(
		        "insert_overwrite cannot replace partitions by hash, which hold unrelated rows"));
	place_pop(&frame);

	if (strcmp(strategy_name(node), "merge") == 0)
		distribution_find_in_key(
		    build, distribution_in_effect(build, incremental_can_extend(build)), true);
}

bool
incremental_can_extend(const Build *build)
{
	return OidIsValid(build->relation) && !build_is_full_refresh(build) &&
	       (build->relkind == RELKIND_RELATION || build->relkind == RELKIND_PARTITIONED_TABLE);
}

static Value
code_checksum(const Resource *node)
{
	return dict_get(node_checksum(node), "checksum");
}

void
incremental_rebuild(Build *build, const RowSource *source)
{
	table_build(build, source);
	dict_set(build->notes, CODE_NOTE, code_checksum(build->node));
}

void
incremental_warn_if_edited(const Build *build)
{
	const Resource *node = build->node;
	Value built_with = dict_get(build->notes, CODE_NOTE);

	if (!value_is_absent(built_with) && !value_equals(built_with, code_checksum(node)))
		invocation_warn(build->task->invocation, "IncrementalModelEdited", node->place,
		                "the SQL of model \"%s\" has changed since its last full refresh, so its "
		                "older rows follow the old SQL",
		                node->name);
}

static Value
staged_relation_value(const StagedTable *rows)
{
	return relation_to_value(relation_of_oid(rows->relation));
}

/* Returns the columns to write. */
static Value
fit_table_by_macros(Build *build, const StagedTable *rows)
{
	Value mode = build_call_macro(build, "incremental_validate_on_schema_change", 1,
	                              dict_get(build->node->config, "on_schema_change"));
	Value columns;

	schema_change_apply(build, rows, SCHEMA_CHANGE_TYPES_ONLY, UNDEFINED);
	columns = build_call_macro(build, "process_schema_changes", 3, mode,
	                           staged_relation_value(rows), build_relation_value(build));
	return value_is_true(columns) ? columns : columns_of_relation(build->relation);
}

static Value
fit_table(Build *build, const StagedTable *rows)
{
	SchemaChangeMode mode = schema_change_mode(build->node);

	if (build_overrides(build, schema_change_macros))
		return fit_table_by_macros(build, rows);
	schema_change_apply(build, rows, mode, UNDEFINED);
	return columns_of_relation(mode == SCHEMA_CHANGE_IGNORE ? build->relation : rows->relation);
}

static Value
setting_or_none(const Resource *node, const char *key)
{
	Value setting = dict_get(node->config, key);

	return value_is_true(setting) ? value_copy(setting) : NONE;
}

/* dbt's arg_dict. */
static Value
strategy_arguments(Build *build, const StagedTable *rows, Value columns)
{
	const Resource *node = build->node;
	Value predicates = setting_or_none(node, "predicates");
	Value arguments = value_dict();

	if (value_is_absent(predicates))
		predicates = setting_or_none(node, "incremental_predicates");
	dict_set(arguments, "target_relation", build_relation_value(build));
	dict_set(arguments, "temp_relation", staged_relation_value(rows));
	dict_set(arguments, "unique_key", setting_or_none(node, "unique_key"));
	dict_set(arguments, "dest_columns", columns);
	dict_set(arguments, "incremental_predicates", predicates);
	if (strcmp(strategy_name(node), "insert_overwrite") == 0)
		dict_set(arguments, "xform_partitions", value_string(partition_condition(build, rows)));
	return arguments;
}

static QueryResult
run_macro_sql(Build *build, const char *macro, const StagedTable *rows, Value arguments)
{
	SqlText sql = {value_to_cstring(build_call_macro(build, macro, 1, arguments))};
	double stored_rows = relation_class(build->relation)->reltuples;
	QueryResult outcome;
	int settings;

	if (find_strategy(build->node)->name == NULL ||
	    stored_rows > (double) rows->row_count * LOOPS_PAY_FROM_RATIO)
		return statement_run(build->context, &sql, QUERY_FETCH_NONE);

	/* The planner takes the range of the batch's keys to be narrow, and may expect no rows in it.
	 */
	settings = setting_override("enable_nestloop", "off");
	outcome = statement_run(build->context, &sql, QUERY_FETCH_NONE);
	AtEOXact_GUC(true, settings);
	return outcome;
}

/* The leaves that the strategy would replace whole, or NIL if it has to run as SQL. */
static List *
leaves_to_swap(Build *build, const Strategy *strategy, const StagedTable *rows, Value arguments)
{
	if (build->relkind != RELKIND_PARTITIONED_TABLE || strategy->replaced_rows == NULL ||
	    build_overrides(build, strategy->stands_for))
		return NIL;
	return partition_find_replaceable(
	    build, rows,
	    value_to_cstring(build_call_macro(build, strategy->replaced_rows, 1, arguments)));
}

static QueryResult
run_strategy(Build *build, const StagedTable *rows, Value arguments)
{
	const Strategy *strategy = find_strategy(build->node);
	List *leaves = leaves_to_swap(build, strategy, rows, arguments);

	if (strategy->finds_keys)
		incremental_index_key(build, rows);
	if (leaves == NIL)
	{
		if (strategy->finds_period)
			incremental_index_period(build, rows);
		return run_macro_sql(build, strategy_macro_name(build->node), rows, arguments);
	}

	if (strategy->finds_keys)
		run_macro_sql(build, "xform_delete_moved_rows_sql", rows, arguments);
	partition_replace(build, rows, leaves);
	return (QueryResult){.command = "INSERT", .row_count = rows->row_count};
}

void
incremental_extend(Build *build, const StagedTable *rows)
{
	Value columns = fit_table(build, rows);
	QueryResult outcome;

	partition_prepare(build, rows);
	outcome = run_strategy(build, rows, strategy_arguments(build, rows, columns));

	/* There a merge is two statements, and the count is only the last's. */
	if (citus_manages(build->relation) && strcmp(strategy_name(build->node), "merge") == 0)
		outcome = (QueryResult){.command = "MERGE", .row_count = rows->row_count};
	build->result->rows_affected = outcome.row_count;
	build->result->message = outcome.row_count < 0
	                             ? outcome.command
	                             : psprintf("%s " INT64_FORMAT, outcome.command, outcome.row_count);

	/* The project's own strategy may have put another table in this one's place. */
	build_find_relation(build);
	declarations_apply(build);
}

void
incremental_materialize(Build *build)
{
	RowSource source;
	StagedTable rows;

	incremental_check_config(build);
	source = rows_of_query(&build->sql);
	if (!incremental_can_extend(build))
	{
		incremental_rebuild(build, &source);
		return;
	}
	incremental_warn_if_edited(build);
	distribution_prepare(build, source.columns);
	rows = stage_scratch(build, &source);
	incremental_extend(build, &rows);
	statistics_refresh(build->relation, rows.row_count);
}
