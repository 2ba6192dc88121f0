/*
 * job.c
 *		The background worker that runs one schedule's steps, as the project's owner.
 *
 * It is the leader of each step's run.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "base/problem.h"
#include "base/transaction.h"
#include "catalog/history.h"
#include "catalog/schedule.h"
#include "run/job.h"
#include "run/launcher.h"
#include "run/run.h"
#include "run/schedule.h"
#include "run/session.h"

#define CANCEL_INTERVAL 1000 /* ms; the project's SQL can catch a cancel */

typedef struct Job
{
	Value schedule;
	int step;
	bool is_retry; /* of this step */
	Request request;
	const char *status;
	const char *message; /* NULL while all is well */
} Job;

static volatile sig_atomic_t timed_out;

static void
handle_timeout(void)
{
	timed_out = true;
	link_cancel_run(MyProcPid);
}

static void
start_timer(Value timeout_ms)
{
	if (!value_is_absent(timeout_ms))
		enable_timeout_every(RegisterTimeout(USER_TIMEOUT, handle_timeout),
		                     TimestampTzPlusMilliseconds(GetCurrentTimestamp(), timeout_ms.integer),
		                     CANCEL_INTERVAL);
}

/* Undefined if the schedule has been removed, or replaced by one that this worker is not running.
 */
static Value
lock_own_schedule(const Job *job)
{
	Value schedule = schedule_lock(job->schedule, true);

	return value_equals(dict_get(schedule, "pid"), value_int(MyProcPid)) ? schedule : UNDEFINED;
}

static void
prepare_step(void *arg)
{
	Job *job = arg;
	const char *name = dict_get_string(job->schedule, "name");
	Value stored = lock_own_schedule(job);

	if (value_is_absent(stored))
		ereport(ERROR, errmsg("schedule \"%s\" was removed", name));
	if (!job->is_retry)
	{
		dict_set(stored, "step", value_int(job->step));
		dict_set(stored, "step_started_at", value_int(GetCurrentTimestamp()));
		schedule_save_state(stored);
	}

	job->request = request_create(schedule_step_options(job->schedule, job->step));
	if (job->request.owner != GetUserId())
		ereport(ERROR, errmsg("the project was handed over while schedule \"%s\" ran", name));
	job->request.schedule = name;
	if (job->is_retry)
		job->request.retry_of = history_first_scheduled_run(
		    job->request.invocation->project, name, dict_get(stored, "step_started_at").integer);
	session_start_worker(&job->request.invocation->target, UNDEFINED);
}

static void
run_step(Job *job)
{
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform run", ALLOCSET_DEFAULT_SIZES);
	MemoryContext memory = MemoryContextSwitchTo(scratch);
	Outcome outcome;

	transaction_run(prepare_step, job);
	outcome = run_perform(&job->request, false);
	MemoryContextSwitchTo(memory);
	if (outcome.message)
	{
		job->status = pstrdup(dict_get_string(outcome.summary, "status"));
		job->message = psprintf("step %d: %s", job->step + 1, outcome.message);
	}
	MemoryContextDelete(scratch);
}

static void
run_steps(Job *job)
{
	MemoryContext memory = CurrentMemoryContext;
	int count = list_count(dict_get(job->schedule, "steps"));

	PG_TRY();
	{
		for (; job->step < count && job->message == NULL; job->step++)
		{
			if (transaction_run_is_cancelled)
				ereport(ERROR, errcode(ERRCODE_QUERY_CANCELED), errmsg("run was cancelled"));
			run_step(job);
			job->is_retry = false;
		}
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		job->status = transaction_run_is_cancelled ? "cancelled" : "error";
		job->message =
		    psprintf("step %d: %s", job->step + 1, problem_describe(CopyErrorData(), (Place){0}));
		FlushErrorState();
	}
	PG_END_TRY();
}

static void
record_end(void *arg)
{
	Job *job = arg;
	Value stored = lock_own_schedule(job);

	if (value_is_absent(stored))
		return;
	if (timed_out && job->message)
	{
		job->status = "error";
		job->message = psprintf("timed out after %s", dict_get_string(job->schedule, "timeout"));
	}
	dict_set(stored, "is_on_time", dict_get(job->schedule, "is_on_time"));
	session_commit_durably();
	schedule_end_attempt(stored, job->status, job->message, schedule_clock());
}

static void
wake_launcher_at_exit(int code, Datum arg)
{
	if (code != 0)
		launcher_wake(MyDatabaseId);
}

void
xform_job_main(Datum arg)
{
	Job job = {.status = "success"};

	/* Before connecting, so that it runs after this process has stopped counting as alive. */
	launcher_attach();
	on_shmem_exit(wake_launcher_at_exit, 0);
	link_accept(arg);
	link_reply(value_int(MyProcPid));
	job.schedule = value_unpack(link_await());
	job.step = (int) dict_get(job.schedule, "step").integer;
	job.is_retry = dict_get(job.schedule, "attempt").integer > 0;

	session_show_activity(psprintf("schedule %s", dict_get_string(job.schedule, "name")));
	start_timer(dict_get(job.schedule, "timeout_ms"));
	run_steps(&job);

	/* A run keeps its settings throughout, but the clock must be the launcher's. */
	ProcessConfigFile(PGC_SIGHUP);

	HOLD_CANCEL_INTERRUPTS();
	transaction_run(record_end, &job);
	RESUME_CANCEL_INTERRUPTS();
}
