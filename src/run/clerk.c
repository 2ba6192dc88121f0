/*
 * clerk.c
 *		The short-lived worker that looks at one database's schedules for the launcher.
 *
 * It connects as a superuser, and so runs nothing but xform's own statements.  Staying connected
 * would hold up DROP DATABASE and CREATE DATABASE ... TEMPLATE.
 */
#include "postgres.h"

#include <limits.h>

#include "commands/extension.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "base/transaction.h"
#include "catalog/alerts.h"
#include "catalog/schedule.h"
#include "run/clerk.h"
#include "run/link.h"
#include "run/schedule.h"

/*
 * The database's owner must not be able to stall the clerk.  It gives up on a lock well within
 * deadlock_timeout, so that in a deadlock with DROP EXTENSION it is never the user who fails.
 */
static const char *const clerk_settings[][2] = {
    {"default_transaction_isolation", "read committed"},
    {"lock_timeout", "100ms"},
    {"role", "none"},
    {"synchronous_commit", "local"},
};

typedef struct Visit
{
	bool has_extension;
	Value pending;
	Value next_due;
} Visit;

typedef struct Start
{
	Value schedule;
	int pid;             /* of the job that is waiting to run it */
	const char *failure; /* or why there is none */
	bool begun;
} Start;

static void
list_pending(void *arg)
{
	Visit *visit = arg;

	for (size_t i = 0; i < lengthof(clerk_settings); i++)
		SetConfigOption(clerk_settings[i][0], clerk_settings[i][1], PGC_USERSET, PGC_S_SESSION);
	visit->has_extension = OidIsValid(get_extension_oid("xform", true));
	if (visit->has_extension)
		visit->pending = schedule_list_pending(schedule_clock());
}

static void
find_next_due(void *arg)
{
	((Visit *) arg)->next_due = schedule_next_due();
}

static void
record_death(void *arg)
{
	Value schedule = schedule_lock(*(const Value *) arg, false);

	if (!value_is_true(dict_get(schedule, "has_died")))
		return;
	alerts_review_interrupted_runs(dict_get_string(schedule, "project"));
	schedule_end_attempt(schedule, "interrupted", "its worker died", schedule_clock());
}

/* The schedule may have changed while its job was connecting. */
static void
record_start(void *arg)
{
	Start *start = arg;
	Value schedule = schedule_lock(start->schedule, false);
	Value due_at = dict_get(schedule, "due_at");
	TimestampTz now = schedule_clock();

	if (value_is_absent(due_at) || due_at.integer > now ||
	    !value_is_absent(dict_get(schedule, "pid")) ||
	    !value_equals(dict_get(schedule, "owner"), dict_get(start->schedule, "owner")))
		return;

	schedule_begin_attempt(schedule, start->pid, now);
	if (start->failure)
		schedule_end_attempt(schedule, "error", start->failure, now);
	start->schedule = schedule;
	start->begun = start->failure == NULL;
}

static void
await_job(Link *link, Start *start)
{
	LinkState state;
	Value pid;

	while ((state = link_receive(link, &pid)) == LINK_QUIET)
		link_nap(INT_MAX);
	if (state == LINK_MESSAGE)
		start->pid = (int) pid.integer;
	else
		start->failure = link_last_words(link)->message;
}

/* With no free slot the schedule stays due, and the launcher soon sends another clerk. */
static void
start_job(Value schedule)
{
	Value owner = dict_get(schedule, "owner");
	Start start = {.schedule = schedule};
	Link *link;

	if (value_is_absent(owner))
	{
		start.failure = "the role that owned the project no longer exists";
		transaction_run(record_start, &start);
		return;
	}
	link = link_launch(
	    (LinkSpec){.function = "xform_job_main",
	               .type = "xform schedule",
	               .database = MyDatabaseId,
	               .role = (Oid) owner.integer,
	               .is_superuser = value_is_true(dict_get(schedule, "owner_is_superuser"))});
	if (link == NULL)
		return;

	await_job(link, &start);
	transaction_run(record_start, &start);
	if (start.begun)
	{
		link_send_value(link, start.schedule);
		link_release(link);
	}
	else
		link_close(link);
}

void
xform_clerk_main(Datum arg)
{
	Visit visit = {.next_due = NONE};

	link_accept(arg);
	transaction_run(list_pending, &visit);
	list_each(item, visit.pending)
	{
		Value schedule = *item;

		if (value_is_true(dict_get(schedule, "has_died")))
			transaction_run(record_death, &schedule);
		else
			start_job(schedule);
	}
	if (visit.has_extension)
		transaction_run(find_next_due, &visit);
	link_reply(visit.next_due);
}
