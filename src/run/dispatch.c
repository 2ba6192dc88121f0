/*
 * dispatch.c
 *		Walking a plan: what runs next, where, and what is skipped.
 */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "miscadmin.h"

#include "run/dispatch.h"
#include "run/pool.h"
#include "run/task.h"

typedef struct StepState
{
	int waiting_for; /* prerequisites that have not ended */
	bool doomed;     /* one of them failed or was skipped */
	bool ended;
	int depth;                   /* the longest chain of nodes that leads to it */
	const PlanStep *released_by; /* the last of them to end */
} StepState;

typedef struct Dispatch
{
	Run *run;
	StepState *steps;
	binaryheap *ready;
	const PlanStep *last_run;
	bool stopping; /* by fail_fast */
} Dispatch;

/*
 * As in dbt, the shallowest goes first: projects that read a model without ref() count on that.
 * Among equals it is the one with the longest chain to come, since that bounds the run's time.
 */
static int
compare_urgency(Datum a, Datum b, void *arg)
{
	const StepState *steps = ((const Dispatch *) arg)->steps;
	const PlanStep *first = (const PlanStep *) DatumGetPointer(a);
	const PlanStep *second = (const PlanStep *) DatumGetPointer(b);

	if (steps[first->index].depth != steps[second->index].depth)
		return steps[second->index].depth - steps[first->index].depth;
	if (first->height != second->height)
		return first->height - second->height;
	return second->index - first->index;
}

/* Ends a step, and in turn those that it leaves with nothing to wait for and nothing to run. */
static void
end_step(Dispatch *dispatch, PlanStep *first, bool stops_followers)
{
	List *ending = list_make1(first);
	List *skipped = NIL;
	ListCell *cell;

	dispatch->steps[first->index].doomed = stops_followers;
	foreach(cell, ending)
	{
		PlanStep *step = lfirst(cell);
		StepState *state = &dispatch->steps[step->index];
		ListCell *follower_cell;

		state->ended = true;
		if (step != first && step->node)
			skipped = lappend(skipped, step);

		foreach(follower_cell, step->followers)
		{
			PlanStep *follower = lfirst(follower_cell);
			StepState *follower_state = &dispatch->steps[follower->index];

			follower_state->doomed |= state->doomed;
			follower_state->depth = Max(follower_state->depth, state->depth + (step->node != NULL));
			if (--follower_state->waiting_for > 0)
				continue;
			follower_state->released_by = step;
			if (follower->node && !follower_state->doomed)
				binaryheap_add(dispatch->ready, PointerGetDatum(follower));
			else
				ending = lappend(ending, follower);
		}
	}
	list_free(ending);
	run_skip(dispatch->run, skipped);
}

static void
take_results(Dispatch *dispatch, PlanStep *step, List *results)
{
	ListCell *cell;

	foreach(cell, results)
	{
		if (node_status_is_failure(((const NodeResult *) lfirst(cell))->status))
			dispatch->stopping |= dispatch->run->request.invocation->options->fail_fast;
	}
	dispatch->last_run = step;
	run_report(dispatch->run, results);
	end_step(dispatch, step, plan_step_stops_followers(step, results));
}

static void
start_roots(Dispatch *dispatch)
{
	ListCell *cell;

	foreach(cell, dispatch->run->plan->steps)
	{
		PlanStep *step = lfirst(cell);

		if (step->prerequisites == 0 && step->node)
			binaryheap_add(dispatch->ready, PointerGetDatum(step));
		else if (step->prerequisites == 0)
			end_step(dispatch, step, false);
	}
}

static PlanStep *
next_ready(Dispatch *dispatch)
{
	return (PlanStep *) DatumGetPointer(binaryheap_remove_first(dispatch->ready));
}

/* Returns when one step has ended, or when a worker has come or gone. */
static void
advance(Dispatch *dispatch)
{
	Run *run = dispatch->run;
	PlanStep *step;
	List *results;

	/* A step with nothing to run beside it is not worth starting a worker for. */
	if (pool_busy_count(run) + dispatch->ready->bh_size > 1)
		pool_grow(run, pool_busy_count(run) + dispatch->ready->bh_size);
	while (!binaryheap_empty(dispatch->ready) && pool_has_idle_worker(run))
		pool_assign(run, next_ready(dispatch));

	if (pool_is_empty(run))
	{
		NodeTask task;

		step = next_ready(dispatch);
		task = task_for_node(run, step->node, step->gates);
		results = task_execute(&task);
	}
	else
		step = pool_await(run, &results);

	if (step)
		take_results(dispatch, step, results);
}

static void
skip_the_rest(const Dispatch *dispatch)
{
	List *skipped = NIL;
	ListCell *cell;

	foreach(cell, dispatch->run->plan->steps)
	{
		PlanStep *step = lfirst(cell);

		if (step->node && !dispatch->steps[step->index].ended)
			skipped = lappend(skipped, step);
	}
	run_skip(dispatch->run, skipped);
}

static List *
trace_critical_path(const Dispatch *dispatch)
{
	List *path = NIL;

	for (const PlanStep *step = dispatch->last_run; step;
	     step = dispatch->steps[step->index].released_by)
	{
		if (step->node)
			path = lcons(unconstify(Resource *, step->node), path);
	}
	return path;
}

void
dispatch_plan(Run *run, bool may_start)
{
	int count = list_length(run->plan->steps);
	Dispatch dispatch = {.run = run,
	                     .steps = palloc0(sizeof(StepState) * count),
	                     .ready = binaryheap_allocate(count, compare_urgency, &dispatch),
	                     .stopping = !may_start};
	ListCell *cell;

	foreach(cell, run->plan->steps)
		dispatch.steps[foreach_current_index(cell)].waiting_for =
		    ((const PlanStep *) lfirst(cell))->prerequisites;
	start_roots(&dispatch);

	while (!dispatch.stopping && (!binaryheap_empty(dispatch.ready) || pool_busy_count(run) > 0))
	{
		CHECK_FOR_INTERRUPTS();
		advance(&dispatch);
	}

	/* After fail_fast, a step may still commit before its worker stops. */
	pool_cancel(run);
	while (pool_busy_count(run) > 0)
	{
		List *results;
		PlanStep *step = pool_await(run, &results);

		if (step)
			take_results(&dispatch, step, results);
	}
	pool_stop(run);
	skip_the_rest(&dispatch);
	run->critical_path = trace_critical_path(&dispatch);
}
