/*
 * microbatch.c
 *		Incremental models that are built one period of time after another.
 *
 * Periods are dbt's: whole hours, days, months or years of UTC.  Each is compiled on its own, with
 * its parents filtered, and committed on its own.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/problem.h"
#include "base/transaction.h"
#include "compile/window.h"
#include "execute/incremental.h"
#include "execute/microbatch.h"
#include "manifest/config.h"
#include "value/datetime.h"

#define BATCHES_DETAIL "batch_results"

/* Fifty years of hours are fewer. */
#define MAX_BATCHES 500000

typedef struct Batch
{
	Build build; /* a copy, so that a batch that fails leaves no trace in the original */
	TimestampTz start;
	TimestampTz end;
	bool extends; /* rather than makes the table anew */
} Batch;

typedef struct Outcome
{
	Value successful; /* lists of periods */
	Value failed;
	const char *first_error;
} Outcome;

bool
microbatch_is_wanted(const Resource *node)
{
	return node_is_materialized(node, "incremental") &&
	       value_equals(dict_get(node->config, "incremental_strategy"), value_string("microbatch"));
}

/* A time with no zone is in UTC. */
static TimestampTz
read_time(Value value, const char *what)
{
	Value time = value.kind == VALUE_STRING ? datetime_from_iso(value.string) : value;
	int64 microseconds;

	if (!datetime_to_microseconds(time, &microseconds))
		ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
		        errmsg("%s must be a date or a time such as 2026-01-31 10:00:00, not \"%s\"", what,
		               value_to_cstring(value)));
	return microseconds;
}

/* The start of the period that is so many after the one that holds this time. */
static TimestampTz
period_start(const Resource *node, TimestampTz time, int64 offset)
{
	const char *unit = dict_get_string(node->config, "batch_size");
	Datum start =
	    DirectFunctionCall2(timestamp_trunc, CStringGetTextDatum(unit), TimestampGetDatum(time));
	Datum shift = DirectFunctionCall3(interval_in,
	                                  CStringGetDatum(psprintf(INT64_FORMAT " %s", offset, unit)),
	                                  ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	return DatumGetTimestamp(DirectFunctionCall2(timestamp_pl_interval, start, shift));
}

static int64
lookback(const Resource *node)
{
	Value periods = dict_get(node->config, "lookback");

	if (periods.kind != VALUE_INT || periods.integer < 0 || periods.integer > MAX_BATCHES)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("lookback must be a number of batches, not %s", value_to_cstring(periods)));
	return periods.integer;
}

/* The times that this run must cover. */
static TimeWindow
find_window(const Build *build)
{
	const Resource *node = build->node;
	const Invocation *invocation = build->task->invocation;
	const Options *options = invocation->options;
	TimeWindow window = {.end = invocation->started_at};

	if (window_of_sample(invocation, &window))
		return window;
	if (options->event_time_start != NULL)
	{
		window.start = read_time(value_string(options->event_time_start), "event_time_start");
		window.end = read_time(value_string(options->event_time_end), "event_time_end");
	}
	else if (incremental_can_extend(build))
		window.start = period_start(node, window.end - 1, -lookback(node));
	else
		window.start = read_time(dict_get(node->config, "begin"), "begin");
	return window;
}

static Value
time_to_value(TimestampTz time)
{
	return value_string(datetime_to_iso(value_datetime(time, zone_utc())));
}

/* A list of pairs of times.  There is always one, so that there is always a table. */
static Value
plan_periods(const Build *build)
{
	Value periods = value_list();
	TimeWindow window = find_window(build);
	TimestampTz start = period_start(build->node, window.start, 0);

	do
	{
		TimestampTz next = period_start(build->node, start, 1);

		if (list_count(periods) == MAX_BATCHES)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			        errmsg("model \"%s\" would need more than %d batches", build->node->name,
			               MAX_BATCHES),
			        errhint("Set a later begin, or a larger batch_size."));
		CHECK_FOR_INTERRUPTS();
		list_push(periods, value_pair(time_to_value(start), time_to_value(next)));
		start = next;
	} while (start < window.end);
	return periods;
}

/* The model's query may give rows of other periods, which would be written once by each batch. */
static SqlText
restrict_to_period(Build *build, const SqlText *query)
{
	RawStmt *statement = linitial(pg_parse_query(query->text));
	int end = statement->stmt_len > 0 ? statement->stmt_location + statement->stmt_len
	                                  : (int) strlen(query->text);
	SqlText sql = {0};
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfoString(&text, "SELECT * FROM (");
	source_map_splice(&sql.map, text.len, &query->map, query->text, statement->stmt_location, end);
	appendBinaryStringInfo(&text, query->text + statement->stmt_location,
	                       end - statement->stmt_location);

	source_map_add(&sql.map, text.len, config_place(build->node, "event_time"), false);
	appendStringInfo(&text, "\n) AS batch WHERE %s",
	                 value_to_cstring(build_call_macro(build, "xform_row_is_in_batch", 0)));
	sql.text = text.data;
	return sql;
}

static void
compile_batch(Batch *batch)
{
	Build *build = &batch->build;
	CompileSpec spec = {
	    .manifest = build->task->manifest,
	    .invocation = build->task->invocation,
	    .selected = build->task->selected,
	    .node = build->node,
	    .has_batch = true,
	    .batch_start = batch->start,
	    .batch_end = batch->end,
	};
	SqlText query;

	build->compiler = compiler_create(&spec);
	build->context = compiler_context(build->compiler);

	/* Only the first batch of a full refresh starts afresh. */
	context_override(build->context, "is_incremental", value_bool(batch->extends));
	if (batch->extends)
		context_override(build->context, "should_full_refresh", value_bool(false));

	query = compile_node(build->compiler);
	build->result->compiled_sql = query.text;
	build_run_sql_header(build);
	query_analyze(&query); /* refuses what is not one query */
	build->sql = restrict_to_period(build, &query);
}

static void
build_batch(void *arg)
{
	Batch *batch = arg;
	RowSource source;

	compile_batch(batch);
	source = rows_of_query(&batch->build.sql);
	if (batch->extends)
		incremental_extend(&batch->build, &source);
	else
		incremental_rebuild(&batch->build, &source);
}

/* Returns the error that undid the batch, or NULL once it is committed. */
static ErrorData *
run_batch(Build *build, Value period, bool extends)
{
	NodeResult result = *build->result;
	Batch batch = {
	    .build = *build,
	    .start = read_time(list_items(period)[0], "the start of a batch"),
	    .end = read_time(list_items(period)[1], "the end of a batch"),
	    .extends = extends,
	};
	ErrorData *error;

	batch.build.result = &result;
	batch.build.notes = value_copy(build->notes);
	error = transaction_try(build_batch, &batch);
	if (error != NULL)
		return error;

	build_commit(&batch.build);
	build->notes = batch.build.notes;
	build->result->rows_affected += Max(result.rows_affected, 0);
	build->result->compiled_sql = result.compiled_sql;
	return NULL;
}

/* Keeps only what outlives each batch, so that memory does not grow with their number. */
static void
run_batches(Build *build, Value periods, bool extends, Outcome *outcome)
{
	MemoryContext outer = CurrentMemoryContext;
	MemoryContext memory = AllocSetContextCreate(outer, "microbatch", ALLOCSET_DEFAULT_SIZES);

	list_each(period, periods)
	{
		ErrorData *error;

		/* As in dbt, there is no going on from a first batch that failed. */
		if (list_count(outcome->successful) == 0 && outcome->first_error != NULL)
		{
			list_push(outcome->failed, *period);
			continue;
		}

		MemoryContextSwitchTo(memory);
		error = run_batch(build, *period, extends);
		MemoryContextSwitchTo(outer);

		list_push(error == NULL ? outcome->successful : outcome->failed, *period);
		if (error != NULL && outcome->first_error == NULL)
			outcome->first_error =
			    psprintf("%s\nThe batch starts at %s.", problem_describe(error, build->node->place),
			             list_items(*period)[0].string);
		build->notes = value_copy(build->notes);
		if (error == NULL)
			build->result->compiled_sql = pstrdup(build->result->compiled_sql);
		MemoryContextReset(memory);

		build_find_relation(build);
		extends = true;
	}
	MemoryContextDelete(memory);
}

static void
report_outcome(NodeResult *result, const Outcome *outcome)
{
	int successes = list_count(outcome->successful);
	int failures = list_count(outcome->failed);
	Value batches = value_dict();

	dict_set(batches, "successful", outcome->successful);
	dict_set(batches, "failed", outcome->failed);
	result->details = value_dict();
	dict_set(result->details, BATCHES_DETAIL, batches);

	if (failures == 0)
	{
		result->message = psprintf("%d batch%s", successes, successes == 1 ? "" : "es");
		return;
	}
	result->status = successes > 0 ? NODE_PARTIAL_SUCCESS : NODE_ERROR;
	result->failures = failures;
	result->message = psprintf("%d of %d batches not built: %s", failures, successes + failures,
	                           outcome->first_error);
}

void
microbatch_materialize(Build *build)
{
	Value earlier = dict_get(build->task->retried, BATCHES_DETAIL);
	Value periods = dict_get(earlier, "failed");
	Outcome outcome = {.successful = value_list(), .failed = value_list()};
	bool extends = incremental_can_extend(build);

	incremental_check_config(build);
	if (list_count(periods) == 0)
		periods = plan_periods(build);
	else if (OidIsValid(build->relation) && list_count(dict_get(earlier, "successful")) > 0)
	{
		/* A full refresh that is retried carries on from the batches that it kept. */
		list_push_all(outcome.successful, dict_get(earlier, "successful"));
		extends = true;
	}

	if (extends)
		incremental_warn_if_edited(build);
	build->result->rows_affected = 0;
	run_batches(build, periods, extends, &outcome);
	report_outcome(build->result, &outcome);
}
