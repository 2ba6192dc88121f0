/*
 * transaction.c
 *		Units of work: transactions in a worker, subtransactions inline.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"
#include "utils/timeout.h"

#include "base/board.h"
#include "base/transaction.h"

typedef struct Unit
{
	bool is_transaction;     /* rather than a subtransaction */
	bool in_worker;          /* it, or a unit around it, is a transaction */
	bool is_undone;          /* even if it succeeds */
	ResourceOwner resources; /* to go back to */
	struct Unit *outer;
} Unit;

volatile sig_atomic_t transaction_run_is_cancelled;

static Unit *innermost;

static void
begin_unit(const Unit *unit)
{
	MemoryContext memory = CurrentMemoryContext;

	if (unit->is_transaction)
	{
		SetCurrentStatementStartTimestamp();
		StartTransactionCommand();

		/* Outside a block, Citus would commit a statement on the other nodes at once. */
		BeginImplicitTransactionBlock();
	}
	else
		BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(memory);
}

static void
end_unit(const Unit *unit, bool commit)
{
	MemoryContext memory = CurrentMemoryContext;

	if (unit->is_transaction && get_timeout_active(STATEMENT_TIMEOUT))
		disable_timeout(STATEMENT_TIMEOUT, false);

	if (unit->is_transaction && commit)
	{
		EndImplicitTransactionBlock();
		CommitTransactionCommand();
	}
	else if (unit->is_transaction)
		AbortOutOfAnyTransaction();
	else if (commit)
		ReleaseCurrentSubTransaction();
	else
		RollbackAndReleaseCurrentSubTransaction();
	CurrentResourceOwner = unit->resources;
	MemoryContextSwitchTo(memory);
}

static bool
ends_the_run(const Unit *unit, const ErrorData *error)
{
	if (unit->in_worker)
		return transaction_run_is_cancelled;
	return error->sqlerrcode == ERRCODE_QUERY_CANCELED;
}

static void
explain_cancel(ErrorData *error)
{
	if (error->sqlerrcode != ERRCODE_QUERY_CANCELED || !board_was_blocked())
		return;
	error->sqlerrcode = ERRCODE_T_R_DEADLOCK_DETECTED;
	error->message = pstrdup("waiting for a lock held by the session that waits for this run");
	error->hint = pstrdup("Start the run in a statement of its own, or use mode => 'inline'.");
}

static ErrorData *
try_unit(void (*work)(void *), void *arg, bool is_undone)
{
	MemoryContext memory = CurrentMemoryContext;
	uint32 holdoff = InterruptHoldoffCount;
	ErrorData *volatile error = NULL;
	Unit unit = {.is_transaction = !IsTransactionState(),
	             .is_undone = is_undone,
	             .resources = CurrentResourceOwner,
	             .outer = innermost};

	unit.in_worker = unit.is_transaction || (innermost && innermost->in_worker);
	begin_unit(&unit);
	innermost = &unit;
	PG_TRY();
	{
		PushActiveSnapshot(GetTransactionSnapshot());
		work(arg);
		PopActiveSnapshot();
		MemoryContextSwitchTo(memory);
		end_unit(&unit, !is_undone);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		FlushErrorState();
		InterruptHoldoffCount = holdoff;
		innermost = unit.outer;
		end_unit(&unit, false);
	}
	PG_END_TRY();
	innermost = unit.outer;

	if (error && ends_the_run(&unit, error))
		ReThrowError(error);
	if (error)
		explain_cancel(error);
	return error;
}

ErrorData *
transaction_try(void (*work)(void *), void *arg)
{
	return try_unit(work, arg, false);
}

ErrorData *
transaction_try_and_undo(void (*work)(void *), void *arg)
{
	return try_unit(work, arg, true);
}

void
transaction_run(void (*work)(void *), void *arg)
{
	ErrorData *error = transaction_try(work, arg);

	if (error)
		ReThrowError(error);
}

void
transaction_read_briefly(void (*work)(void *), void *arg)
{
	ErrorData *error = transaction_try_and_undo(work, arg);

	if (error)
		ReThrowError(error);
}

bool
transaction_is_in_worker(void)
{
	return innermost && innermost->in_worker;
}

bool
transaction_can_commit(void)
{
	return innermost && innermost->is_transaction && !innermost->is_undone && !IsSubTransaction();
}

void
transaction_commit_so_far(void)
{
	if (innermost->is_undone)
		return;
	PopActiveSnapshot();
	end_unit(innermost, true);
	begin_unit(innermost);
	PushActiveSnapshot(GetTransactionSnapshot());
}

void
transaction_step_outside(void (*work)(void *), void *arg)
{
	MemoryContext memory = CurrentMemoryContext;

	Assert(transaction_can_commit());
	transaction_commit_so_far();
	PopActiveSnapshot();
	EndImplicitTransactionBlock();
	work(arg);
	MemoryContextSwitchTo(memory);
	PushActiveSnapshot(GetTransactionSnapshot());
	transaction_commit_so_far();
}

void
transaction_start_statement(void)
{
	if (!transaction_is_in_worker())
		return;
	SetCurrentStatementStartTimestamp();
	if (StatementTimeout > 0)
		enable_timeout_after(STATEMENT_TIMEOUT, StatementTimeout);
	else if (get_timeout_active(STATEMENT_TIMEOUT))
		disable_timeout(STATEMENT_TIMEOUT, false);
}
