/*
 * run.c
 *		One run of a command, from the project's files to its summary.
 */
#include "postgres.h"

#include "access/twophase.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/memutils.h"

#include "base/board.h"
#include "base/transaction.h"
#include "catalog/alerts.h"
#include "catalog/files.h"
#include "catalog/history.h"
#include "catalog/retention.h"
#include "catalog/tally.h"
#include "compile/window.h"
#include "context/context.h"
#include "execute/atomic.h"
#include "graph/state.h"
#include "parse/parse.h"
#include "run/dispatch.h"
#include "run/hooks.h"
#include "run/leader.h"
#include "run/pool.h"
#include "run/progress.h"
#include "run/retry.h"
#include "run/session.h"
#include "run/task.h"

/* About how many locks building a relation leaves held: its own, its type's, its TOAST table's. */
#define LOCKS_PER_VIEW 2
#define LOCKS_PER_TABLE 8

typedef struct Ending
{
	Run *run;
	const char *status;
	Outcome outcome;
} Ending;

typedef struct Recording
{
	const Run *run;
	const List *results;
} Recording;

Manifest *
run_parse(const List *files, Invocation **invocation)
{
	MemoryContext memory = MemoryContextSwitchTo(
	    AllocSetContextCreate(CurrentMemoryContext, "xform manifest", ALLOCSET_DEFAULT_SIZES));
	Problems problems = {0};
	Manifest *manifest;

	if (files == NIL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		        errmsg("project \"%s\" has no files", (*invocation)->project),
		        errhint("Load them into xform.files."));
	manifest = parse_project(files, *invocation, &problems);
	MemoryContextSwitchTo(memory);
	problems_raise(&problems);

	*invocation =
	    invocation_with_flags(*invocation, dict_get(manifest_root(manifest)->settings, "flags"));
	state_attach(manifest, *invocation);
	return manifest;
}

void
run_report(Run *run, List *results)
{
	ListCell *cell;

	foreach(cell, results)
	{
		run->results = lappend(run->results, lfirst(cell));
		progress_announce(run, lfirst(cell));
	}
}

static void
save_results(void *arg)
{
	const Recording *recording = arg;

	history_save_results(recording->run->request.invocation, recording->results);
}

void
run_save(const Run *run, const List *results)
{
	if (results != NIL)
		transaction_run(save_results, &(Recording){run, results});
}

void
run_skip(Run *run, const List *steps)
{
	List *results = NIL;
	ListCell *cell;

	foreach(cell, steps)
		results = list_concat(results, task_results_unexecuted(lfirst(cell), NODE_SKIPPED, NULL));
	run_save(run, results);
	run_report(run, results);
}

/* Committed on its own, so that a crash leaves evidence of the run. */
static void
start_run(void *arg)
{
	Run *run = arg;
	Invocation *invocation = run->request.invocation;
	RunOrigin origin = {
	    .schedule = run->request.schedule, .retry_of = run->request.retry_of, .board = run->board};

	run->files = files_read_and_keep(invocation->project, &origin.code_hash);
	alerts_review_interrupted_runs(invocation->project);
	invocation->run_id = history_start_run(invocation, &origin);
	board_set_run(invocation->run_id);
	session_commit_durably();
}

/* The lock table is shared, so filling it would fail other sessions' statements too. */
static void
check_locks_suffice(const RunPlan *plan)
{
	int64 available = (int64) max_locks_per_xact * (MaxBackends + max_prepared_xacts);
	int64 needed = 0;
	ListCell *cell;

	foreach(cell, plan->steps)
	{
		const Resource *node = ((const PlanStep *) lfirst(cell))->node;

		if (node && node_has_relation(node) && node->type != RESOURCE_SOURCE)
			needed += node_is_materialized(node, "view") ? LOCKS_PER_VIEW : LOCKS_PER_TABLE;
	}
	if (needed > available)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		        errmsg("too many relations to build in one transaction"),
		        errdetail("They need about %lld locks, and the server has room for %lld.",
		                  (long long) needed, (long long) available),
		        errhint("Run outside a transaction block, select fewer models, or raise "
		                "max_locks_per_transaction."));
}

static void
prepare_run(void *arg)
{
	Run *run = arg;
	const Invocation *invocation;

	run->manifest = run_parse(run->files, &run->request.invocation);
	invocation = run->request.invocation;
	if (invocation->options->command == COMMAND_RUN_OPERATION)
		return;

	/* Once here, rather than as the failure of each node. */
	window_of_sample(invocation, &(TimeWindow){0});

	run->selected = graph_select(run->manifest, invocation);
	if (run->request.retry_of != 0)
		retry_narrow_selection(run);
	run->plan = plan_create(run->manifest, invocation, run->selected);
	if (run->is_inline || invocation->options->atomic)
		check_locks_suffice(run->plan);
	if (invocation->options->atomic)
	{
		NodeTask task = task_for_run(run);

		atomic_prepare(&task);
	}
	execute_create_schemas(run->manifest, invocation, run->selected);
}

static void
switch_together(void *arg)
{
	const Run *run = arg;
	NodeTask task = task_for_run(run);

	atomic_switch(&task, run->results);
}

static void
discard_aside(void *run)
{
	atomic_discard(((const Run *) run)->request.invocation);
}

static void
run_nodes(Run *run)
{
	bool may_start;

	/* As in dbt, a run with nothing to do runs no hooks either. */
	if (run->plan->node_count == 0)
		return;
	run->expected_results = run->plan->node_count + hooks_count(run);
	may_start = hooks_run_at_start(run);
	dispatch_plan(run, may_start);
	if (run->request.invocation->options->atomic)
		session_isolate(switch_together, run);
	hooks_run_at_end(run);
}

static void
save_operation(void *arg)
{
	const Ending *ending = arg;
	const Run *run = ending->run;
	const char *name = run->request.invocation->options->macro;
	Context *context = context_create(&(ContextSpec){.phase = PHASE_EXECUTE,
	                                                 .invocation = run->request.invocation,
	                                                 .manifest = run->manifest,
	                                                 .package = manifest_root(run->manifest)});
	const Macro *macro = context_find_macro(context, name);

	if (macro)
		history_save_operation(run->request.invocation, macro->unique_id, ending->outcome.message);
}

static void
call_operation(void *arg)
{
	Ending *ending = arg;
	const Run *run = ending->run;

	ending->outcome.message = execute_operation(run->manifest, run->request.invocation);
	if (ending->outcome.message)
		ending->outcome.sqlerrcode = ERRCODE_RAISE_EXCEPTION;
	transaction_run(save_operation, ending);
}

static void
do_work(Ending *ending)
{
	Run *run = ending->run;
	const ErrorData *error;

	/* What an atomic run that died has left is no reason for this one to fail. */
	if (!run->is_inline)
		(void) transaction_try(discard_aside, run);
	error = transaction_try(prepare_run, run);

	if (error)
	{
		ending->outcome.sqlerrcode = error->sqlerrcode;
		ending->outcome.message = problem_describe(error, (Place){0});
	}
	else if (run->plan == NULL)
		session_isolate(call_operation, ending);
	else
	{
		run_nodes(run);
		progress_describe_failures(run, &ending->outcome);
	}
	ending->status = ending->outcome.message ? "error" : "success";
}

/* The sources that the selected nodes are, or read directly. */
static List *
sources_in_use(const Run *run)
{
	List *sources = NIL;
	ListCell *cell;

	foreach(cell, run->manifest->nodes)
	{
		Resource *node = lfirst(cell);
		bool in_use = bms_is_member(node->index, run->selected);
		ListCell *child;

		if (node->type != RESOURCE_SOURCE)
			continue;
		foreach(child, node->children)
			in_use |= bms_is_member(((const Resource *) lfirst(child))->index, run->selected);
		if (in_use)
			sources = lappend(sources, node);
	}
	return sources;
}

static void
finish_run(void *arg)
{
	Ending *ending = arg;
	const Run *run = ending->run;
	const Invocation *invocation = run->request.invocation;

	session_commit_durably();
	history_finish_run(invocation->run_id, ending->status, ending->outcome.message,
	                   run->critical_path);
	alerts_review_run(invocation);
	if (run->selected)
		alerts_review_sources(invocation, sources_in_use(run));
	ending->outcome.summary = history_summary(invocation->run_id);
	if (!run->is_inline)
	{
		retention_apply(invocation);
		tallies_prune();
	}
}

/* From a leader's error handler.  Inline there is no point: the history is rolled back too. */
static void
end_early(Ending *ending, const ErrorData *error)
{
	bool cancelled = transaction_run_is_cancelled || error->sqlerrcode == ERRCODE_QUERY_CANCELED;

	HOLD_INTERRUPTS();
	pool_stop(ending->run);
	if (ending->run->request.invocation->options->atomic)
		(void) transaction_try(discard_aside, ending->run);
	ending->status = cancelled ? "cancelled" : "error";
	ending->outcome.sqlerrcode = cancelled ? ERRCODE_QUERY_CANCELED : error->sqlerrcode;
	ending->outcome.message = cancelled ? "run was cancelled" : error->message;
	transaction_run(finish_run, ending);
	QueryCancelPending = false;
	RESUME_INTERRUPTS();
}

Outcome
run_perform(const Request *request, bool is_inline)
{
	MemoryContext memory = CurrentMemoryContext;
	Run *run = palloc0(sizeof(Run));
	Ending *ending = palloc0(sizeof(Ending));

	run->request = *request;
	run->is_inline = is_inline;
	run->board = is_inline ? 0 : board_create();
	ending->run = run;
	transaction_run(start_run, run);

	PG_TRY();
	{
		if (!is_inline)
			leader_announce_start(run);
		do_work(ending);
		transaction_run(finish_run, ending);
	}
	PG_CATCH();
	{
		ErrorData *error;

		if (is_inline)
			PG_RE_THROW();
		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		FlushErrorState();
		end_early(ending, error);
	}
	PG_END_TRY();
	board_leave();
	return ending->outcome;
}
