/*
 * leader.c
 *		The background worker that does a run, and the caller's wait for it.
 *
 * A function called by SELECT cannot commit, so even the history is written by the leader.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/settings.h"
#include "base/transaction.h"
#include "run/artifacts.h"
#include "run/leader.h"
#include "run/session.h"
#include "run/watch.h"

#define SLOT_POLL_INTERVAL 50     /* ms */
#define BLOCKED_POLL_INTERVAL 100 /* ms */

typedef struct Started
{
	const Request *request;
	Value summary;
} Started;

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
	session_show_activity(psprintf("%s of project %s",
	                               command_name(request.invocation->options->command),
	                               request.invocation->project));
	outcome = run_perform(&request, false);
	link_reply(outcome_to_value(&outcome));
}

void
leader_announce_start(const Run *run)
{
	Value summary = value_dict();

	dict_set(summary, "run_id", value_int(run->request.invocation->run_id));
	dict_set(summary, "status", value_string("running"));
	dict_set(summary, "board", value_int(run->board));
	link_reply(outcome_to_value(&(Outcome){.summary = summary}));
}

/* There is no falling back to inline: a failure would then undo every node, and the history. */
static Link *
launch_leader(const Request *request)
{
	TimestampTz start = GetCurrentTimestamp();
	Link *link;

	while ((link = request_launch_worker(request, "xform_leader_main", "xform leader")) == NULL)
	{
		if (TimestampDifferenceExceeds(start, GetCurrentTimestamp(), setting_worker_wait_timeout))
			ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			        errmsg("no background worker slot is free: max_worker_processes is %d",
			               max_worker_processes),
			        errhint("Raise max_worker_processes, wait longer with "
			                "xform.worker_wait_timeout, or use mode => 'inline'."));
		link_nap(SLOT_POLL_INTERVAL);
	}
	return link;
}

/* Until the run has started, its leader is on no board for watch_nap() to see. */
static void
await_start(const Link *link)
{
	if (link_nap(BLOCKED_POLL_INTERVAL) && watch_waits_for_us(link_pid(link)))
		ereport(ERROR, errcode(ERRCODE_T_R_DEADLOCK_DETECTED),
		        errmsg("the run cannot start: it waits for a lock that this session holds"),
		        errhint("Start the run in a statement of its own, or use mode => 'inline'."));
}

static void
prepare_artifacts(void *arg)
{
	const Started *run = arg;

	artifacts_prepare(run->request, dict_get(run->summary, "run_id").integer);
}

Outcome
leader_run(const Request *request)
{
	bool detach = request->invocation->options->detach;
	Link *link = launch_leader(request);
	Request sent = *request;
	Outcome outcome = {0};

	sent.caller_pid = detach ? 0 : MyProcPid;
	link_set_busy(link, true);
	link_send_value(link, request_to_value(&sent));
	for (;;)
	{
		Value message;
		LinkState state = link_receive(link, &message);

		if (state == LINK_CLOSED)
			ThrowErrorData(link_last_words(link));
		if (state != LINK_MESSAGE)
		{
			if (value_is_absent(outcome.summary))
				await_start(link);
			else
				watch_nap(outcome.summary, BLOCKED_POLL_INTERVAL);
			continue;
		}

		outcome = outcome_from_value(message);
		if (detach)
		{
			link_release(link);
			return outcome;
		}
		if (!watch_is_running(outcome.summary))
		{
			link_set_busy(link, false);
			link_close(link);
			return outcome;
		}
		if (request->invocation->options->write_json)
			transaction_read_briefly(prepare_artifacts, &(Started){request, outcome.summary});
	}
}
