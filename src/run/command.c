/*
 * command.c
 *		Starting a run from a SQL function: in workers or inline, and how it fails.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "parser/parser.h"
#include "tcop/tcopprot.h"
#include "utils/catcache.h"

#include "run/command.h"
#include "run/leader.h"
#include "run/session.h"
#include "run/watch.h"

typedef struct InlineRun
{
	const Request *request;
	Outcome outcome;
} InlineRun;

/*
 * The server puts a string of several statements into a transaction block of its own making, and
 * does not say so.  Such a block began with this message, which has no BEGIN in it.
 */
static bool
block_is_implicit(void)
{
	ListCell *cell;

	if (debug_query_string == NULL ||
	    GetCurrentTransactionStartTimestamp() != GetCurrentStatementStartTimestamp())
		return false;
	foreach(cell, raw_parser(debug_query_string, RAW_PARSE_DEFAULT))
	{
		const Node *statement = lfirst_node(RawStmt, cell)->stmt;

		if (IsA(statement, TransactionStmt) &&
		    ((const TransactionStmt *) statement)->kind != TRANS_STMT_COMMIT)
			return false;
	}
	return true;
}

/* Whether the caller has written, or may yet roll back, so that workers would surprise it. */
static bool
caller_has_transaction(void)
{
	return TransactionIdIsValid(GetTopTransactionIdIfAny()) || IsSubTransaction() ||
	       (MyXactFlags & XACT_FLAGS_PIPELINING) || (IsTransactionBlock() && !block_is_implicit());
}

static bool
choose_inline(const Options *options)
{
	bool is_inline =
	    options->mode ? strcmp(options->mode, "inline") == 0 : caller_has_transaction();

	if (is_inline && options->detach)
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
		        errmsg("a detached run cannot be part of this transaction"),
		        errhint("Commit first, or add mode => 'workers' to run it apart."));
	return is_inline;
}

static void
perform_inline(void *arg)
{
	InlineRun *run = arg;

	run->outcome = run_perform(run->request, true);
}

static Outcome
run_inline(const Request *request)
{
	InlineRun run = {.request = request};

	session_check_can_host(request->owner);
	session_run_as_owner(request->owner, &request->invocation->target, perform_inline, &run);

	/* The catalog cache never forgets a failed lookup, and each staged table causes several. */
	ResetCatalogCaches();
	return run.outcome;
}

static void
report_failure(const Outcome *outcome, const Options *options, bool is_inline)
{
	const char *detail = outcome->detail;

	if (strcmp(options->on_failure, "return") == 0)
	{
		/* With no failed node to show for it, the cause would otherwise go unseen. */
		if (dict_get(outcome->summary, "errored").integer == 0 && !options->quiet)
			ereport(WARNING, errcode(outcome->sqlerrcode), errmsg_internal("%s", outcome->message));
		return;
	}
	ereport(ERROR, errcode(outcome->sqlerrcode), errmsg_internal("%s", outcome->message),
	        detail ? errdetail_internal("%s", detail) : 0,
	        is_inline ? errhint("The run was part of this transaction, so the whole run was rolled "
	                            "back.")
	                  : 0);
}

Value
command_run(const Request *request)
{
	const Options *options = request->invocation->options;
	const char *name = psprintf("xform %s", command_name(options->command));
	bool is_inline = choose_inline(options);
	Outcome outcome;

	/* A worker would write on behalf of a caller that cannot, and on a standby never starts. */
	PreventCommandDuringRecovery(name);
	PreventCommandIfReadOnly(name);
	session_check_not_nested();

	outcome = is_inline ? run_inline(request) : leader_run(request);
	if (outcome.message)
		report_failure(&outcome, options, is_inline);
	return outcome.summary;
}

Value
command_wait(int64 run_id, const Options *options)
{
	Outcome outcome = watch_until_ended(run_id);

	if (outcome.message)
		report_failure(&outcome, options, false);
	return outcome.summary;
}
