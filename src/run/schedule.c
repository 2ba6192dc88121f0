/*
 * schedule.c
 *		The rules of a schedule: what is valid, when it is next due, and what follows an attempt.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/fmgrprotos.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "base/datum.h"
#include "base/settings.h"
#include "catalog/alerts.h"
#include "catalog/schedule.h"
#include "catalog/target.h"
#include "common/cron.h"
#include "run/schedule.h"

/* A start that is later than this counts as missed. */
#define TOLERATED_DELAY USECS_PER_MINUTE

TimestampTz
schedule_clock(void)
{
	return GetCurrentTimestamp() + setting_clock_offset * USECS_PER_SEC;
}

/* An interval has a unit, or a colon, in its first two words; cron's minute and hour cannot. */
static bool
is_interval(const char *times)
{
	const char *end = times + strspn(times, " \t");

	if (*end == '@')
		return false;
	for (int word = 0; word < 2; word++)
	{
		end += strspn(end, "0123456789.*/,-");
		if (*end != '\0' && *end != ' ' && *end != '\t')
			return true;
		end += strspn(end, " \t");
	}
	return false;
}

/* Counts from the time that was due, so that it does not drift, unless that is still too early. */
static TimestampTz
next_by_interval(const char *times, TimestampTz due, TimestampTz now)
{
	Datum interval = datum_from_value(value_string(times), INTERVALOID);
	TimestampTz from_due = DatumGetTimestampTz(
	    DirectFunctionCall2(timestamptz_pl_interval, TimestampTzGetDatum(due), interval));
	TimestampTz from_now = DatumGetTimestampTz(
	    DirectFunctionCall2(timestamptz_pl_interval, TimestampTzGetDatum(now), interval));

	if (TIMESTAMP_NOT_FINITE(from_now) || from_now - now < USECS_PER_SEC)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("schedule \"%s\" is not an interval of a second or more", times));
	return from_due > now ? from_due : from_now;
}

static TimestampTz
next_by_cron(const char *times, TimestampTz now)
{
	Cron cron = cron_parse(times);
	int64 next = cron_next(&cron, NULL, timestamptz_to_time_t(now));

	if (next < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("schedule \"%s\" would never run", times),
		        errdetail("That month has no such day."));
	return time_t_to_timestamptz(next);
}

static TimestampTz
next_time(Value schedule, TimestampTz due, TimestampTz now)
{
	const char *times = dict_get_string(schedule, "schedule");
	int settings = NewGUCNestLevel();
	TimestampTz next;

	set_config_option("TimeZone", dict_get_string(schedule, "timezone"), PGC_USERSET, PGC_S_SESSION,
	                  GUC_ACTION_SAVE, true, ERROR, false);
	next = is_interval(times) ? next_by_interval(times, due, now) : next_by_cron(times, now);
	AtEOXact_GUC(true, settings);
	return next;
}

Options *
schedule_step_options(Value schedule, int step)
{
	Value line = list_items(dict_get(schedule, "steps"))[step];
	Options *options = options_from_command_line(value_is_absent(line) ? "" : line.string);

	options_check(options);
	if (!command_is_run(options->command) || options->command == COMMAND_RETRY)
		runtime_raise(FAULT_UNSUPPORTED, "command \"%s\" cannot be scheduled",
		              command_name(options->command));
	if (options->project || options->mode || options->detach)
		runtime_raise(FAULT_UNSUPPORTED, "a step cannot have --project, --mode or --detach");

	options->project = dict_get_string(schedule, "project");
	options->quiet = true;
	if (options->target == NULL)
		options->target = dict_get_string(schedule, "target");
	return options;
}

static void
cite_step(void *step)
{
	errcontext("step %d of the schedule", *(int *) step + 1);
}

static void
check_definition(const Project *project, Value schedule)
{
	static const char *const required[] = {"name",    "schedule",    "timezone",
	                                       "retries", "retry_delay", "paused"};
	int count = list_count(dict_get(schedule, "steps"));
	int step = 0;
	ErrorContextCallback context = {error_context_stack, cite_step, &step};

	for (size_t i = 0; i < lengthof(required); i++)
	{
		if (value_is_absent(dict_get(schedule, required[i])))
			ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
			        errmsg("a schedule's %s cannot be null", required[i]));
	}
	if (count == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("a schedule needs at least one step"));

	error_context_stack = &context;
	for (; step < count; step++)
		target_apply(project, schedule_step_options(schedule, step)->target, &(Invocation){0});
	error_context_stack = context.previous;
}

static bool
differs(Value old, Value new, const char *column)
{
	return !value_equals(dict_get(old, column), dict_get(new, column));
}

Value
schedule_redefine(const Project *project, Value old, Value new)
{
	TimestampTz now = schedule_clock();
	Value next = NONE;

	if (differs(old, new, "project") || differs(old, new, "next_run_at"))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("a schedule's project and next_run_at cannot be set"),
		        errhint("To run it now, call xform_run_now()."));
	check_definition(project, new);

	/* What fell due during a pause is not made up for. */
	if (differs(old, new, "schedule") || differs(old, new, "timezone") ||
	    differs(old, new, "paused"))
		next = value_int(next_time(new, now, now));
	schedule_update(project->name, dict_get_string(old, "name"), new, next);
	return schedule_find(project->name, dict_get_string(new, "name"));
}

Value
schedule_define(const Project *project, const char *name, Value times, Value steps)
{
	Value old = schedule_find(project->name, name);
	Value new;

	if (value_is_absent(old))
	{
		Invocation defaults = {0};

		target_apply(project, NULL, &defaults);
		schedule_insert(project->name, name,
		                defaults.target.timezone ? defaults.target.timezone
		                                         : pg_get_timezone_name(session_timezone));
		old = schedule_find(project->name, name);
		dict_set(old, "schedule", NONE);
	}
	new = value_copy(old);
	dict_set(new, "schedule", times);
	dict_set(new, "steps", steps);
	return schedule_redefine(project, old, new);
}

static void
review(Value schedule, const char *kind, const char *message)
{
	alerts_review_schedule(dict_get_string(schedule, "project"), dict_get_string(schedule, "name"),
	                       kind, message);
}

static bool
regular_run_is_due(Value schedule, TimestampTz now)
{
	return dict_get(schedule, "next_run_at").integer <= now &&
	       !value_is_true(dict_get(schedule, "paused")) &&
	       !value_is_true(dict_get(schedule, "is_copy"));
}

/* However many times have gone by, the next is in the future. */
static void
move_on(Value schedule, TimestampTz now, const char *why_missed)
{
	TimestampTz due = dict_get(schedule, "next_run_at").integer;

	dict_set(schedule, "next_run_at", value_int(next_time(schedule, due, now)));
	if (why_missed)
		review(schedule, "schedule_missed",
		       psprintf("the run due at %s %s", timestamptz_to_str(due), why_missed));
}

void
schedule_begin_attempt(Value schedule, int pid, TimestampTz now)
{
	bool is_regular = regular_run_is_due(schedule, now);
	bool is_retry = !is_regular && !value_is_true(dict_get(schedule, "requested"));
	bool is_late = now - dict_get(schedule, "next_run_at").integer > TOLERATED_DELAY;

	if (is_regular)
		move_on(schedule, now, is_late ? "started late" : NULL);
	dict_set(schedule, "is_on_time", value_bool(is_regular && !is_late));
	dict_set(schedule, "attempt",
	         value_int(is_retry ? dict_get(schedule, "attempt").integer + 1 : 0));
	if (!is_retry)
	{
		dict_set(schedule, "step", value_int(0));
		dict_set(schedule, "step_started_at", value_int(GetCurrentTimestamp()));
	}
	dict_set(schedule, "pid", value_int(pid));
	dict_set(schedule, "requested", value_bool(false));
	dict_set(schedule, "retry_at", NONE);
	dict_set(schedule, "last_started_at", value_int(GetCurrentTimestamp()));
	dict_set(schedule, "last_finished_at", NONE);
	dict_set(schedule, "last_status", value_string("running"));
	dict_set(schedule, "last_message", NONE);
	schedule_save_state(schedule);
}

/* None if the retries are used up, or the next regular run comes first. */
static Value
retry_time(Value schedule, TimestampTz now)
{
	int64 attempt = dict_get(schedule, "attempt").integer;
	TimestampTz time =
	    TimestampTzPlusMilliseconds(now, dict_get(schedule, "retry_delay_ms").integer << attempt);

	if (attempt >= dict_get(schedule, "retries").integer ||
	    time >= dict_get(schedule, "next_run_at").integer)
		return NONE;
	return value_int(time);
}

void
schedule_end_attempt(Value schedule, const char *status, const char *message, TimestampTz now)
{
	bool was_cancelled = strcmp(status, "cancelled") == 0;

	/* After a crash the run that is due is not skipped: nothing was running through its time. */
	if (regular_run_is_due(schedule, now) && !value_is_true(dict_get(schedule, "has_died")))
		move_on(schedule, now, "was skipped, since the one before was still running");
	else if (value_is_true(dict_get(schedule, "is_on_time")))
		review(schedule, "schedule_missed", NULL);
	if (!was_cancelled)
		review(schedule, "schedule_failed", message);

	dict_set(schedule, "pid", NONE);
	dict_set(schedule, "retry_at", message && !was_cancelled ? retry_time(schedule, now) : NONE);
	dict_set(schedule, "last_finished_at", value_int(GetCurrentTimestamp()));
	dict_set(schedule, "last_status", value_string(status));
	dict_set(schedule, "last_message", value_string(message));
	schedule_save_state(schedule);
}
