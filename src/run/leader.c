/*
 * leader.c
 *		The background worker that does a run, and the caller's wait for it.
 *
 * A function called by SELECT cannot commit, so even the history is written by the leader.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "pgstat.h"
#include "storage/latch.h"
#include "utils/array.h"
#include "utils/fmgrprotos.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/settings.h"
#include "run/leader.h"
#include "run/link.h"
#include "run/session.h"

#define SLOT_POLL_INTERVAL 50     /* ms */
#define BLOCKED_POLL_INTERVAL 100 /* ms */

static Value
outcome_to_value(const Outcome *outcome)
{
	Value value = value_dict();

	dict_set(value, "summary", outcome->summary);
	dict_set(value, "sqlerrcode", value_int(outcome->sqlerrcode));
	dict_set(value, "message", value_string(outcome->message));
	dict_set(value, "detail", value_string(outcome->detail));
	return value;
}

static Outcome
outcome_from_value(Value value)
{
	return (Outcome){.summary = dict_get(value, "summary"),
	                 .sqlerrcode = (int) dict_get(value, "sqlerrcode").integer,
	                 .message = dict_get_string(value, "message"),
	                 .detail = dict_get_string(value, "detail")};
}

void
xform_leader_main(Datum arg)
{
	Request request;
	Outcome outcome;

	link_accept(arg);
	MemoryContextSwitchTo(
	    AllocSetContextCreate(TopMemoryContext, "xform run", ALLOCSET_DEFAULT_SIZES));
	request = request_accept(value_unpack(link_await()));
	leader_announce_worker(MyProcPid);
	session_show_activity(psprintf("%s of project %s",
	                               command_name(request.invocation->options->command),
	                               request.invocation->project));
	outcome = run_perform(&request, false);
	link_reply(outcome_to_value(&outcome));
}

void
leader_announce_worker(pid_t pid)
{
	link_reply(value_int(pid));
}

/* Returns whether the time ran out. */
static bool
nap(long milliseconds)
{
	int events = WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, milliseconds,
	                       PG_WAIT_EXTENSION);

	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
	return (events & WL_TIMEOUT) != 0;
}

/* There is no falling back to inline: a failure would then undo every node, and the history. */
static Link *
launch_leader(const Request *request)
{
	TimestampTz start = GetCurrentTimestamp();
	Link *link;

	while ((link = link_launch("xform_leader_main", "xform leader", request->owner,
	                           request->owner_is_superuser)) == NULL)
	{
		if (TimestampDifferenceExceeds(start, GetCurrentTimestamp(), setting_worker_wait_timeout))
			ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			        errmsg("no background worker slot is free: max_worker_processes is %d",
			               max_worker_processes),
			        errhint("Raise max_worker_processes, wait longer with "
			                "xform.worker_wait_timeout, or use mode => 'inline'."));
		nap(SLOT_POLL_INTERVAL);
	}
	return link;
}

/* Whether the process waits for a lock of ours, or for one of a process that does. */
static bool
waits_for_us(int pid)
{
	List *waiters = list_make1_int(pid);
	ListCell *cell;

	foreach(cell, waiters)
	{
		ArrayType *blockers = DatumGetArrayTypeP(
		    DirectFunctionCall1(pg_blocking_pids, Int32GetDatum(lfirst_int(cell))));
		const int32 *pids = (const int32 *) ARR_DATA_PTR(blockers);

		for (int i = 0; i < ArrayGetNItems(ARR_NDIM(blockers), ARR_DIMS(blockers)); i++)
		{
			if (pids[i] == MyProcPid)
				return true;
			waiters = list_append_unique_int(waiters, pids[i]);
		}
	}
	return false;
}

/* The server cannot see this deadlock, because the caller waits on a latch and not on a lock. */
static void
break_deadlocks(const List *workers)
{
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform deadlock check", ALLOCSET_DEFAULT_SIZES);
	MemoryContext memory = MemoryContextSwitchTo(scratch);
	ListCell *cell;

	foreach(cell, workers)
	{
		if (waits_for_us(lfirst_int(cell)))
			link_report_blocked(lfirst_int(cell));
	}
	MemoryContextSwitchTo(memory);
	MemoryContextDelete(scratch);
}

Outcome
leader_run(const Request *request)
{
	Link *link = launch_leader(request);
	Request awaited = *request;
	List *workers = NIL;

	awaited.caller_pid = MyProcPid;
	link_set_busy(link, true);
	link_send_value(link, request_to_value(&awaited));
	for (;;)
	{
		Value message;
		LinkState state = link_receive(link, &message);

		if (state == LINK_CLOSED)
			ThrowErrorData(link_last_words(link));
		else if (state == LINK_QUIET && nap(BLOCKED_POLL_INTERVAL))
			break_deadlocks(workers);
		else if (state == LINK_MESSAGE && message.kind == VALUE_INT)
			workers = lappend_int(workers, (int) message.integer);
		else if (state == LINK_MESSAGE)
		{
			link_set_busy(link, false);
			link_close(link);
			return outcome_from_value(message);
		}
	}
}
