/*
 * watch.c
 *		Following a run from another session: waiting for it, cancelling it, seeing its progress.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/fmgrprotos.h"
#include "utils/memutils.h"

#include "base/board.h"
#include "base/transaction.h"
#include "catalog/history.h"
#include "catalog/project.h"
#include "run/session.h"
#include "run/watch.h"

#define POLL_INTERVAL 20 /* ms */

bool
watch_is_running(Value summary)
{
	return value_equals(dict_get(summary, "status"), value_string("running"));
}

static dsm_handle
board_of(Value run)
{
	return (dsm_handle) dict_get(run, "board").integer;
}

static List *
read_board(Value run)
{
	return board_of(run) ? board_read(board_of(run), dict_get(run, "run_id").integer) : NIL;
}

static bool
is_on_board(Value run)
{
	List *entries = read_board(run);
	bool found = entries != NIL;

	list_free_deep(entries);
	return found;
}

bool
watch_waits_for_us(int pid)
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

/* The server cannot see such a deadlock, because we wait on a latch and not on a lock. */
void
watch_nap(Value summary, long milliseconds)
{
	MemoryContext scratch;
	MemoryContext memory;
	ListCell *cell;

	if (!link_nap(milliseconds))
		return;

	scratch = AllocSetContextCreate(CurrentMemoryContext, "xform watch", ALLOCSET_DEFAULT_SIZES);
	memory = MemoryContextSwitchTo(scratch);
	foreach(cell, read_board(summary))
	{
		const BoardEntry *entry = lfirst(cell);

		if (watch_waits_for_us(entry->pid))
			board_report_blocked(board_of(summary), dict_get(summary, "run_id").integer,
			                     entry->pid);
	}
	MemoryContextSwitchTo(memory);
	MemoryContextDelete(scratch);
}

/* The value comes in as the run's id, and goes out as its summary if the user may see that. */
static void
read_summary(void *arg)
{
	Value *run = arg;

	*run = history_summary(run->integer);
	if (!value_is_absent(*run) && !project_is_visible(dict_get_string(*run, "project")))
		*run = UNDEFINED;
}

static Value
find_run(int64 run_id)
{
	Value summary = value_int(run_id);

	session_check_not_nested();
	transaction_read_briefly(read_summary, &summary);
	if (value_is_absent(summary))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
		        errmsg("run %lld does not exist", (long long) run_id));
	return summary;
}

Outcome
watch_until_ended(int64 run_id)
{
	Outcome outcome = {.summary = find_run(run_id), .sqlerrcode = ERRCODE_RAISE_EXCEPTION};
	const char *status;

	if (watch_is_running(outcome.summary) && (IsolationUsesXactSnapshot() || RecoveryInProgress()))
		ereport(
		    ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		    errmsg("cannot wait for a run except on the primary, in a READ COMMITTED transaction"));

	/* A leader records its end before it leaves the board, but one that dies goes soon after. */
	while (watch_is_running(outcome.summary))
	{
		do
			watch_nap(outcome.summary, POLL_INTERVAL);
		while (is_on_board(outcome.summary));
		outcome.summary = find_run(run_id);
	}

	status = dict_get_string(outcome.summary, "status");
	outcome.message = dict_get_string(outcome.summary, "message");
	if (outcome.message == NULL && strcmp(status, "success") != 0)
		outcome.message = psprintf("run was %s", status);
	return outcome;
}

bool
watch_cancel(int64 run_id)
{
	Value summary = find_run(run_id);
	bool was_running = false;
	List *entries;

	/* Again and again, because the project's SQL can catch a cancel. */
	while ((entries = read_board(summary)) != NIL)
	{
		was_running = true;
		link_cancel_run(((const BoardEntry *) linitial(entries))->pid);
		list_free_deep(entries);
		link_nap(POLL_INTERVAL);
	}
	return was_running;
}

Value
watch_running_nodes(const char *project)
{
	Value runs = history_running(project_open(project).name);
	Value rows = value_list();

	list_each(run, runs)
	{
		ListCell *cell;

		foreach(cell, read_board(*run))
		{
			const BoardEntry *entry = lfirst(cell);
			Value row;

			if (entry->unique_id[0] == '\0')
				continue;
			row = value_dict();
			dict_set(row, "run_id", dict_get(*run, "run_id"));
			dict_set(row, "unique_id", value_string(entry->unique_id));
			dict_set(row, "pid", value_int(entry->pid));
			dict_set(row, "started_at", value_int(entry->started_at));
			dict_set(row, "rows_written", value_int(entry->rows));
			list_push(rows, row);
		}
	}
	return rows;
}
