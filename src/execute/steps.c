/*
 * steps.c
 *		The steps that all materializations share, from the first hook to the commit.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "base/transaction.h"
#include "catalog/history.h"
#include "execute/atomic.h"
#include "execute/breakage.h"
#include "execute/declarations.h"
#include "execute/detach.h"
#include "execute/gates.h"
#include "execute/grants.h"
#include "execute/hooks.h"
#include "execute/kept.h"
#include "execute/snapshot_guard.h"
#include "execute/table.h"
#include "execute/view.h"

typedef struct BuildRun
{
	Build *build;
	const Materialization *materialization;
	bool is_settled;
	List *results;
} BuildRun;

/* A commit in the middle of a change would show it unfinished and untested. */
static const QueryWatcher no_commits = {.defers_commits = true};

/* All that must happen between the last change to the relation and the commit that shows it. */
static void
settle(void *arg)
{
	BuildRun *run = arg;
	Build *build = run->build;

	made_end_hooks(build);
	detached_restore_all(build);
	if (!run->is_settled && OidIsValid(build->relation))
	{
		gates_settle(build);
		if (build->swapped && hooks_exist(build, HOOKS_POST) &&
		    relation_was_written(build->relation))
			table_freeze(build, build->relation);
		if (build->node->type == RESOURCE_SNAPSHOT && build->relkind == RELKIND_RELATION)
			snapshot_guard_install(build->relation);
		if (!run->materialization->is_macro)
		{
			grants_give(build);
			comments_apply(build);
		}
		view_point_to_latest_version(build);
		breakage_note_borrowing(build);
		if (build->result->status == NODE_SUCCESS)
			kept_note_build(build);
	}
	run->is_settled = true;
	build_record(build);
}

static bool
settle_before_commit(void *arg)
{
	BuildRun *run = arg;

	query_watch(&no_commits, settle, run);
	run->build->published = true;
	made_begin_hooks(run->build);
	return true;
}

static void
run_pre_hooks(void *arg)
{
	const BuildRun *run = arg;

	if (!run->build->task->staged)
		hooks_run(run->build, HOOKS_PRE);
	if (!run->materialization->compiles_itself)
		build_run_sql_header(run->build);
}

static void
materialize(void *arg)
{
	const BuildRun *run = arg;

	run->materialization->run(run->build);
}

static void
run_post_hooks(void *arg)
{
	Build *build = arg;

	if (hooks_exist(build, HOOKS_POST))
	{
		build->storage = relation_class(build->relation)->relfilenode;
		made_begin_hooks(build);

		/* The adapter lets a hook drop or rename only what is on record. */
		build_register(build);
	}
	if (build->task->staged)
		atomic_run_post_hooks(build);
	else
		hooks_run(build, HOOKS_POST);
}

static bool
hooks_may_follow_commit(const Build *build)
{
	return hooks_exist(build, HOOKS_AFTER_COMMIT) ||
	       context_find_override(build->context, "run_hooks");
}

static void
finish_outside_transaction(Build *build)
{
	made_begin_hooks(build);
	hooks_run(build, HOOKS_AFTER_COMMIT);
	made_end_hooks(build);
	build_record(build);
}

static void
save_results(BuildRun *run)
{
	Build *build = run->build;

	build->result->finished_at = GetCurrentTimestamp();
	run->results = lcons(build->result, gates_finish(build));
	if (build->task->staged)
		return;

	/* An atomic run knows only at its end whether the node has been published. */
	history_save_results(build->task->invocation,
	                     atomic_is_aside(build->task) && build->result->status == NODE_SUCCESS
	                         ? list_copy_tail(run->results, 1)
	                         : run->results);
}

static void
make_relation(void *arg)
{
	BuildRun *run = arg;
	Build *build = run->build;

	if (build->changes_in_place)
		kept_save_if_pinned(build);
	if (build->node->type != RESOURCE_SEED && !run->materialization->compiles_itself)
	{
		build->sql = compile_node(build->compiler);
		build->result->compiled_sql = build->sql.text;
	}
	if (!run->materialization->is_macro)
	{
		if (!build->task->staged)
			hooks_run(build, HOOKS_BEFORE_BEGIN);
		query_watch(&(QueryWatcher){.defers_commits = build->aside_name != NULL}, run_pre_hooks,
		            run);
	}
	if (node_find_relation(build->node) != build->relation)
		build_identify_relation(build);
	query_watch(&no_commits, materialize, run);
}

static void
finish(void *arg)
{
	BuildRun *run = arg;
	Build *build = run->build;
	bool has_own_steps = run->materialization->is_macro;

	/* An on-run-end hook is going to attach its part again. */
	if (build->result->status == NODE_REUSED)
		made_clear(build);
	if (!has_own_steps)
	{
		grants_withdraw(build);
		query_watch(&(QueryWatcher){.before_commit = settle_before_commit, .arg = run},
		            run_post_hooks, build);
	}
	query_watch(&no_commits, settle, run);

	/* Readers wait until the commit, so nothing that can come after it comes before. */
	if (build->needs_analysis || gates_have_rows(build) || hooks_exist(build, HOOKS_AFTER_COMMIT))
		build_publish(build);
	if (!has_own_steps && !build->task->staged && hooks_may_follow_commit(build))
		finish_outside_transaction(build);
}

static void
build_and_publish(void *arg)
{
	BuildRun *run = arg;
	Build *build = run->build;

	node_require_supported(build->task, build->node);
	build_start(build);
	run->materialization = materialization_of(build);
	build->changes_in_place = !run->materialization->always_rebuilds;
	if (atomic_is_aside(build->task))
	{
		atomic_build_aside(build, make_relation, run);
		if (build->result->status == NODE_REUSED)
			atomic_run_aside(build->task, InvalidOid, finish, run);
	}
	else
	{
		make_relation(run);
		if (!node_status_is_failure(build->result->status))
			finish(run);
	}
	save_results(run);
}

static void
save_failure(void *arg)
{
	BuildRun *run = arg;

	/* What a hook attached and committed before the failure must be cleared next time. */
	if (run->build->published && !value_is_absent(run->build->survey))
	{
		made_end_hooks(run->build);
		run->build->detached = NIL;
		build_record(run->build);
	}
	save_results(run);
}

List *
build_run(const NodeTask *task)
{
	Build *build = build_create(task, task->node);
	BuildRun run = {.build = build};
	ErrorData *error;

	build->gates = gates_create(task);
	error = transaction_try(build_and_publish, &run);
	if (error == NULL)
		return run.results;

	result_set_error(build->result, error);
	if (build->stopped)
		build->result->message = error->message;
	transaction_run(save_failure, &run);
	return run.results;
}

static void
run_late_hooks(void *build)
{
	build_start(build);
	finish_outside_transaction(build);
}

NodeResult *
build_run_late_hooks(const NodeTask *task)
{
	Build *build = build_create(task, task->node);
	const ErrorData *error = transaction_try(run_late_hooks, build);

	if (error)
		result_set_error(build->result, error);
	return build->result;
}
