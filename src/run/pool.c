/*
 * pool.c
 *		The workers among which a leader shares a run's nodes.
 *
 * A new worker says that it has connected, is sent the request and the manifest, and from then on
 * answers each task with its results.
 */
#include "postgres.h"

#include <limits.h>

#include "utils/memutils.h"

#include "base/board.h"
#include "base/memory.h"
#include "base/problem.h"
#include "context/graph_news.h"
#include "run/link.h"
#include "run/pool.h"
#include "run/request.h"
#include "run/task.h"

typedef struct Worker
{
	Link *link;
	bool connected;
	PlanStep *step; /* or NULL */
	Value news;     /* a list: what others have written to "graph" since its last task */
} Worker;

typedef struct Pool
{
	List *workers;
	int limit;
	bool cancelled;
	bool builds_parts;       /* of one node, whose own process reports them */
	StringInfoData briefing; /* what every worker is sent first */
	Value news;              /* all so far, for workers that are yet to start */
} Pool;

static Pool *
create_pool(const Run *run)
{
	Pool *pool = palloc0(sizeof(Pool));
	Value selected = value_list();
	int index = -1;

	while ((index = bms_next_member(run->selected, index)) >= 0)
		list_push(selected, value_int(index));

	pool->limit = run->request.invocation->target.threads;
	pool->news = value_list();
	initStringInfo(&pool->briefing);
	value_pack(&pool->briefing, request_to_value(&run->request));
	value_pack(&pool->briefing, value_int(run->board));
	value_pack(&pool->briefing, selected);
	manifest_pack(&pool->briefing, run->manifest);
	return pool;
}

static NodeTask
read_briefing(StringInfo briefing)
{
	Request request = request_accept(value_unpack(briefing));
	Value board = value_unpack(briefing);
	Value indexes = value_unpack(briefing);
	Bitmapset *selected = NULL;
	Run *run = palloc(sizeof(Run));

	board_join((dsm_handle) board.integer);
	list_each(index, indexes)
		selected = bms_add_member(selected, (int) index->integer);
	*run = (Run){.request = request,
	             .board = (dsm_handle) board.integer,
	             .manifest = manifest_unpack(briefing),
	             .selected = selected};
	return (NodeTask){.manifest = run->manifest,
	                  .share = pool_share,
	                  .run = run,
	                  .invocation = request.invocation,
	                  .selected = selected,
	                  .caller_pid = request.caller_pid};
}

void
xform_worker_main(Datum arg)
{
	MemoryContext task_memory;
	NodeTask common;

	link_accept(arg);
	MemoryContextSwitchTo(
	    AllocSetContextCreate(TopMemoryContext, "xform run", ALLOCSET_DEFAULT_SIZES));
	link_reply(NONE);
	common = read_briefing(link_await());

	task_memory = memory_create_for_files();
	MemoryContextSwitchTo(task_memory);
	for (;;)
	{
		Value message = value_unpack(link_await());
		NodeTask task = task_from_value(&common, message);
		Resource *node = manifest_node(task.manifest, task.node->index);
		Value results;

		/* Only the worker that loads a seed is sent its file. */
		node->csv = dict_get_string(message, "csv");
		graph_news_apply(task.manifest, dict_get(message, "news"));
		results = task_results_to_value(task_execute(&task));
		link_reply(value_pair(results, graph_news_take(task.manifest)));
		node->csv = NULL;
		MemoryContextReset(task_memory);
	}
}

static List *
workers_of(const Run *run)
{
	return run->pool ? run->pool->workers : NIL;
}

void
pool_grow(Run *run, int wanted)
{
	if (run->is_inline || run->request.invocation->target.threads == 1)
		return;
	if (run->pool == NULL)
		run->pool = create_pool(run);

	while (list_length(run->pool->workers) < Min(wanted, run->pool->limit))
	{
		Link *link = request_launch_worker(&run->request, "xform_worker_main", "xform worker");
		Worker *worker;

		if (link == NULL)
			return;
		worker = palloc0(sizeof(Worker));
		worker->link = link;
		worker->news = value_list();
		list_push_all(worker->news, run->pool->news);
		run->pool->workers = lappend(run->pool->workers, worker);
	}
}

bool
pool_is_empty(const Run *run)
{
	return workers_of(run) == NIL;
}

static Worker *
find_idle_worker(const Run *run)
{
	ListCell *cell;

	foreach(cell, workers_of(run))
	{
		Worker *worker = lfirst(cell);

		if (worker->connected && worker->step == NULL)
			return worker;
	}
	return NULL;
}

bool
pool_has_idle_worker(const Run *run)
{
	return find_idle_worker(run) != NULL;
}

int
pool_busy_count(const Run *run)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, workers_of(run))
		count += ((const Worker *) lfirst(cell))->step != NULL;
	return count;
}

static void
set_step(Worker *worker, PlanStep *step)
{
	worker->step = step;
	link_set_busy(worker->link, step != NULL);
}

/* The teller is a worker, or NULL for the leader. */
static void
spread_news(Run *run, const Worker *teller, Value news)
{
	ListCell *cell;

	if (value_is_absent(news))
		return;
	list_push(run->pool->news, news);
	foreach(cell, workers_of(run))
	{
		if (lfirst(cell) != teller)
			list_push(((Worker *) lfirst(cell))->news, news);
	}
}

static void
assign(Run *run, PlanStep *step, Value part)
{
	Worker *worker = find_idle_worker(run);
	NodeTask task = task_for_node(run, step->node, step->gates);
	Value message = task_to_value(&task);

	dict_set(message, "csv", value_string(step->node->csv));
	dict_set(message, "part", part);
	spread_news(run, NULL, graph_news_take(run->manifest));
	dict_set(message, "news", worker->news);
	set_step(worker, step);
	link_send_value(worker->link, message);
	list_clear(worker->news);
}

void
pool_assign(Run *run, PlanStep *step)
{
	assign(run, step, UNDEFINED);
}

/* Returns the step that the worker failed by exiting, if any. */
static PlanStep *
bury_worker(Run *run, Worker *worker, List **results)
{
	Pool *pool = run->pool;
	const ErrorData *error = link_last_words(worker->link);

	link_close(worker->link);
	pool->workers = list_delete_ptr(pool->workers, worker);

	/* Whatever kept it from connecting would stop the next one too. */
	if (!worker->connected)
		pool->limit = list_length(pool->workers);
	if (worker->step == NULL || pool->cancelled || pool->builds_parts)
		return NULL;

	*results = task_results_unexecuted(worker->step, NODE_ERROR,
	                                   problem_describe(error, worker->step->node->place));
	run_save(run, *results);
	return worker->step;
}

static PlanStep *
hear_worker(Run *run, Worker *worker, Value message, List **results)
{
	PlanStep *step = worker->step;
	Value news;

	if (!worker->connected)
	{
		worker->connected = true;
		link_send(worker->link, run->pool->briefing.data, run->pool->briefing.len);
		return NULL;
	}
	set_step(worker, NULL);
	*results = task_results_from_value(run->manifest, value_get_item(message, value_int(0)));
	news = value_get_item(message, value_int(1));
	if (!value_is_absent(news))
	{
		spread_news(run, NULL, graph_news_take(run->manifest));
		spread_news(run, worker, news);
		graph_news_apply(run->manifest, value_tuple(1, &news));
	}
	return step;
}

PlanStep *
pool_await(Run *run, List **results)
{
	for (;;)
	{
		ListCell *cell;

		foreach(cell, run->pool->workers)
		{
			Worker *worker = lfirst(cell);
			Value message;
			LinkState state = link_receive(worker->link, &message);

			if (state == LINK_CLOSED)
				return bury_worker(run, worker, results);
			if (state == LINK_QUIET)
				continue;

			/* To the back of the line, so that a quick worker cannot starve the others. */
			run->pool->workers = lappend(list_delete_cell(run->pool->workers, cell), worker);
			return hear_worker(run, worker, message, results);
		}
		link_nap(INT_MAX);
	}
}

void
pool_cancel(Run *run)
{
	ListCell *cell;

	foreach(cell, workers_of(run))
	{
		run->pool->cancelled = true;
		link_hang_up(((Worker *) lfirst(cell))->link);
	}
}

void
pool_stop(Run *run)
{
	ListCell *cell;

	/* All at once, rather than each while the last is awaited. */
	pool_cancel(run);
	foreach(cell, workers_of(run))
		link_close(((Worker *) lfirst(cell))->link);
	run->pool = NULL;
}

Value
pool_share(const NodeTask *task, Value parts)
{
	Run run = *task->run;
	int count = list_count(parts);
	PlanStep *steps = palloc(count * sizeof(PlanStep));
	Value row_counts = value_dict();
	int assigned = 0;

	run.pool = create_pool(&run);
	run.pool->builds_parts = true;
	pool_grow(&run, count);
	while (!pool_is_empty(&run) && (assigned < count || pool_busy_count(&run) > 0))
	{
		const PlanStep *ended;
		List *results;

		for (; assigned < count && pool_has_idle_worker(&run); assigned++)
		{
			steps[assigned] = (PlanStep){.index = assigned, .node = task->node};
			assign(&run, &steps[assigned], list_items(parts)[assigned]);
		}
		ended = pool_await(&run, &results);
		if (ended && ((const NodeResult *) linitial(results))->status == NODE_SUCCESS)
			dict_put(row_counts, value_int(ended->index),
			         value_int(((const NodeResult *) linitial(results))->rows_affected));
	}
	pool_stop(&run);
	return row_counts;
}
