/*
 * microbatch.c
 *		Incremental models that are built one period of time after another.
 *
 * Periods are dbt's: whole hours, days, months or years of UTC.  Each is compiled on its own, with
 * its parents filtered, and committed on its own.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/problem.h"
#include "base/transaction.h"
#include "compile/window.h"
#include "execute/custom.h"
#include "execute/distribution.h"
#include "execute/hooks.h"
#include "execute/incremental.h"
#include "execute/microbatch.h"
#include "execute/publish.h"
#include "execute/statistics.h"
#include "manifest/config.h"
#include "value/datetime.h"

#define BATCHES_DETAIL "batch_results"

/* While a run catches up to the present: where the next must start if this one is cut short. */
#define RESUME_NOTE "resume_at"

/* Fifty years of hours are fewer. */
#define MAX_BATCHES 500000

typedef struct Batch
{
	Build build; /* a copy, so that a batch that fails leaves no trace in the original */
	TimeWindow period;
	bool extends; /* rather than makes the table anew */
} Batch;

typedef struct Microbatch
{
	Build *build;
	bool extends;
	Value periods;   /* all that this run is to build; a period is a pair of times */
	bool catches_up; /* they end now, rather than where an option or a retry says */
	Value successful;
	Value failed;
	const char *first_error;
} Microbatch;

bool
microbatch_is_wanted(const Build *build)
{
	const Manifest *manifest = build->task->manifest;
	Value strategy = dict_get(build->node->config, "incremental_strategy");
	Value batched =
	    manifest_flag(manifest, "require_batched_execution_for_custom_microbatch_strategy");

	if (!node_is_materialized(build->node, "incremental") ||
	    !value_equals(strategy, value_string("microbatch")))
		return false;

	/* As in dbt, a project's own strategy of this name may opt out of batches. */
	return value_is_absent(batched) || value_is_true(batched) ||
	       manifest_find_macro(manifest, manifest_root(manifest)->name,
	                           "get_incremental_microbatch_sql") == NULL;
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
	{
		Value resume_at = dict_get(build->notes, RESUME_NOTE);

		window.start = period_start(node, window.end - 1, -lookback(node));
		if (!value_is_absent(resume_at))
			window.start = Min(window.start, read_time(resume_at, "the time to resume at"));
	}
	else
		window.start = read_time(dict_get(node->config, "begin"), "begin");
	return window;
}

static Value
time_to_value(TimestampTz time)
{
	return value_string(datetime_to_iso(value_datetime(time, zone_utc())));
}

static void
refuse_too_many_periods(const Resource *node, TimestampTz start, TimestampTz end)
{
	if ((end - start) / (period_start(node, start, 1) - start) > MAX_BATCHES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("model \"%s\" would need more than %d batches", node->name, MAX_BATCHES),
		        errhint("Set a later begin, or a larger batch_size."));
}

/* A list of pairs of times.  There is always one, so that there is always a table. */
static Value
plan_periods(const Build *build)
{
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform period", ALLOCSET_DEFAULT_SIZES);
	Value periods = value_list();
	TimeWindow window = find_window(build);
	TimestampTz time = period_start(build->node, window.start, 0);
	Value start = time_to_value(time);

	refuse_too_many_periods(build->node, time, window.end);
	do
	{
		MemoryContext memory = MemoryContextSwitchTo(scratch);
		Value end;

		CHECK_FOR_INTERRUPTS();
		time = period_start(build->node, time, 1);
		end = time_to_value(time);
		MemoryContextSwitchTo(memory);
		end = value_string(pstrdup(end.string));
		MemoryContextReset(scratch);
		list_push(periods, value_pair(start, end));
		start = end;
	} while (time < window.end);
	MemoryContextDelete(scratch);
	return periods;
}

/* The model's query may give rows of other periods, which would be written once by each batch. */
static SqlText
restrict_to_period(Build *build, SqlText query)
{
	const RawStmt *statement = query_parse(&query);
	Value condition = build_call_macro(build, "xform_row_is_in_batch", 0);

	/* A comment may follow the semicolon. */
	if (statement->stmt_len > 0)
		query.text = pnstrdup(query.text, statement->stmt_location + statement->stmt_len);
	return query_surround("SELECT * FROM (", &query,
	                      psprintf(") AS batch WHERE %s", value_to_cstring(condition)),
	                      config_place(build->node, "event_time"));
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
	    .batch_start = batch->period.start,
	    .batch_end = batch->period.end,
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
	build->sql = restrict_to_period(build, query);
}

static bool
is_built_by_macro(const Build *build)
{
	return !macro_is_bundled(context_find_materialization(build->context, "incremental"));
}

/* The hooks run once, around all the batches. */
static void
build_by_macro(Build *build)
{
	context_set(build->context, "pre_hooks", value_list());
	context_set(build->context, "post_hooks", value_list());
	context_set_compiled_code(build->context, &build->sql);
	custom_materialize(build);
}

static void
build_batch(void *arg)
{
	Batch *batch = arg;
	Build *build = &batch->build;
	RowSource source;
	StagedTable rows;

	compile_batch(batch);
	if (is_built_by_macro(build))
	{
		build_by_macro(build);
		return;
	}

	build_run_sql_header(build);
	source = rows_of_query(&build->sql);
	if (!batch->extends)
	{
		incremental_rebuild(build, &source);
		return;
	}
	distribution_prepare(build, source.columns);
	rows = stage_scratch(build, &source);

	/* Workers run their queries side by side, but take turns at the table. */
	if (!value_is_absent(build->task->part))
	{
		lock_name(psprintf("batches of %s", build_relation_name(build)), false);
		build_identify_relation(build);
	}
	incremental_extend(build, &rows);

	/* Between batches, only each time that the table doubles. */
	statistics_refresh(build->relation, 0);
}

static TimeWindow
read_period(Value period)
{
	return (TimeWindow){read_time(list_items(period)[0], "the start of a batch"),
	                    read_time(list_items(period)[1], "the end of a batch")};
}

static void
build_part(void *arg)
{
	Batch *batch = arg;

	batch->period = read_period(batch->build.task->part);
	build_identify_relation(&batch->build);
	query_watch(&(QueryWatcher){.defers_commits = true}, build_batch, batch);
	build_record(&batch->build);
}

NodeResult *
microbatch_build_part(const NodeTask *task)
{
	Batch batch = {.build = {.task = task, .node = task->node, .result = result_create(task->node)},
	               .extends = true};
	ErrorData *error = transaction_try(build_part, &batch);

	if (error != NULL)
		result_set_error(batch.build.result, error);
	return batch.build.result;
}

/* Returns the error that undid the batch, or NULL once it is committed. */
static ErrorData *
try_batch(const Microbatch *run, Batch *batch, Value period)
{
	ErrorData *error;

	batch->period = read_period(period);
	batch->build.notes = value_copy(batch->build.notes);
	if (run->catches_up && list_count(run->failed) == 0)
		dict_set(batch->build.notes, RESUME_NOTE, list_items(period)[1]);
	else if (!batch->extends)
		dict_remove(batch->build.notes, value_string(RESUME_NOTE));
	error = transaction_try(build_batch, batch);
	if (error == NULL)
		build_commit(&batch->build);
	return error;
}

static void
note_success(Microbatch *run, Value period, const Build *done)
{
	Build *build = run->build;

	list_push(run->successful, period);
	run->extends = true;
	build->published = true;
	build->notes = value_copy(done->notes);
	build->result->rows_affected += Max(done->result->rows_affected, 0);
	if (build->result->compiled_sql == NULL)
		build->result->compiled_sql = pstrdup(done->result->compiled_sql);
	build_find_relation(build);
}

static void
note_failure(Microbatch *run, Value period, const ErrorData *error)
{
	list_push(run->failed, period);
	if (run->first_error == NULL)
		run->first_error =
		    psprintf("%s\nThe batch starts at %s.",
		             stage_restore_names(problem_describe(error, run->build->node->place)),
		             list_items(period)[0].string);
}

/* Whether no batch can depend on the one before it, or on this session.  dbt too looks for "this".
 */
static bool
batches_are_independent(const Build *build)
{
	const Resource *node = build->node;
	Value wish = dict_get(node->config, "concurrent_batches");
	Value key = dict_get(node->config, "unique_key");
	Value event_time = dict_get(node->config, "event_time");

	if (!value_is_absent(wish))
		return value_is_true(wish);
	return build->relkind == RELKIND_PARTITIONED_TABLE && strstr(node->raw_code, "this") == NULL &&
	       !hooks_exist(build, HOOKS_PRE) &&
	       (!value_is_true(key) || value_equals(key, event_time) ||
	        (key.kind == VALUE_LIST && value_contains(key, event_time)));
}

/* Has other workers build the periods, if it can.  Returns those that are still to be built. */
static Value
share_out(Microbatch *run, Value periods)
{
	Build *build = run->build;
	Value left = value_list();
	Value row_counts;

	if (list_count(periods) < 2 || build->task->share == NULL || is_built_by_macro(build) ||
	    !batches_are_independent(build))
		return periods;

	/* They would wait for any lock that this process held. */
	transaction_commit_so_far();
	row_counts = build->task->share(build->task, periods);
	transaction_commit_so_far();
	build_identify_relation(build);

	for (int i = 0; i < list_count(periods); i++)
	{
		const DictEntry *built = dict_find(row_counts, value_int(i));

		list_push(built != NULL ? run->successful : left, list_items(periods)[i]);
		if (built != NULL)
			build->result->rows_affected += Max(built->value.integer, 0);
	}
	return left;
}

static void
run_batches(Microbatch *run, Value periods)
{
	MemoryContext outer = CurrentMemoryContext;
	MemoryContext memory = AllocSetContextCreate(outer, "batch", ALLOCSET_DEFAULT_SIZES);

	list_each(period, periods)
	{
		NodeResult result = *run->build->result;
		Batch batch = {.build = *run->build, .extends = run->extends};
		ErrorData *error;

		batch.build.result = &result;
		MemoryContextSwitchTo(memory);
		error = try_batch(run, &batch, *period);
		MemoryContextSwitchTo(outer);

		if (error == NULL)
			note_success(run, *period, &batch.build);
		else if (run->build->published)
			note_failure(run, *period, error);
		else
		{
			/* As in dbt, a first batch that fails undoes the pre-hooks and ends the model. */
			list_push_all(run->failed, run->periods);
			ReThrowError(error);
		}
		MemoryContextReset(memory);
	}
	MemoryContextDelete(memory);
}

static void
report_outcome(const Microbatch *run)
{
	int batch_count = list_count(run->periods);
	NodeResult *result = run->build->result;
	int failures = list_count(run->failed);

	if (failures == 0)
	{
		result->message = psprintf("%d batch%s", batch_count, batch_count == 1 ? "" : "es");
		return;
	}
	result->status = NODE_PARTIAL_SUCCESS;
	result->failures = failures;
	result->message =
	    psprintf("%d of %d batches not built: %s", failures, batch_count, run->first_error);
}

void
microbatch_materialize(Build *build)
{
	Value earlier = dict_get(build->task->retried, BATCHES_DETAIL);
	Value batches = value_dict();
	const Options *options = build->task->invocation->options;
	Microbatch run = {
	    .build = build,
	    .extends = incremental_can_extend(build),
	    .periods = dict_get(earlier, "failed"),
	    .successful = value_list(),
	    .failed = value_list(),
	};

	incremental_check_config(build);
	if (list_count(run.periods) == 0 || !OidIsValid(build->relation))
	{
		run.periods = plan_periods(build);
		run.catches_up = options->event_time_start == NULL && options->sample == NULL;
	}
	else if (list_count(dict_get(earlier, "successful")) > 0)
	{
		/* A full refresh that is retried carries on from the batches that it kept. */
		list_push_all(run.successful, dict_get(earlier, "successful"));
		run.extends = true;
	}
	if (run.extends)
		incremental_warn_if_edited(build);

	/* These lists grow in place, so that they are right even if the model ends in an error. */
	dict_set(batches, "successful", run.successful);
	dict_set(batches, "failed", run.failed);
	build->result->details = value_dict();
	dict_set(build->result->details, BATCHES_DETAIL, batches);
	build->result->rows_affected = 0;

	run_batches(&run, value_slice(run.periods, NONE, value_int(1), NONE));
	run_batches(&run, share_out(&run, value_slice(run.periods, value_int(1), NONE, NONE)));
	report_outcome(&run);
	if (OidIsValid(build->relation))
		statistics_refresh(build->relation, build->result->rows_affected);

	/* Batches that failed have been reported, and are left to a retry. */
	if (run.catches_up)
		dict_remove(build->notes, value_string(RESUME_NOTE));
	build_record(build);
}
