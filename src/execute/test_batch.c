/*
 * test_batch.c
 *		Running data tests together, so that those that need no query get none.
 *
 * All are compiled first, and then judged under one snapshot, each in the cheapest way that is
 * exact: by its last verdict if nothing has changed, by a scan shared with others if that finds
 * no rows for it, or else by its own SQL.
 */
#include "postgres.h"

#include "parser/parsetree.h"
#include "utils/timestamp.h"

#include "base/query_redirect.h"
#include "base/transaction.h"
#include "catalog/proof.h"
#include "execute/fused.h"
#include "execute/reuse_proof.h"
#include "execute/test_batch.h"

typedef struct Batch
{
	bool is_of_gates;
	const List *redirects;
	List *members;
	Moment moment;
} Batch;

typedef struct Member
{
	Batch *batch;
	DataTest *test;
	QueryBasis *basis; /* NULL if the test was judged as it was prepared, or failed to be */
	Proof proof;
	TestShape *shape;
	bool finds_nothing; /* says a fused scan */
	bool is_judged;
	bool is_reused;
} Member;

typedef struct Step
{
	Batch *batch;
	void (*work)(void *);
	void *arg;
	List **read;
} Step;

/* A commit in here only ends a subtransaction, so the build need not hear of it. */
static void
run_step_unwatched(void *arg)
{
	const Step *step = arg;

	query_watch(&(QueryWatcher){0}, step->work, step->arg);
}

static void
run_step_redirected(void *arg)
{
	const Step *step = arg;

	redirect_run(step->batch->redirects, step->read, run_step_unwatched, arg);
}

static void
attempt(Member *member, void (*work)(void *))
{
	DataTest *test = member->test;
	ErrorData *error = NULL;

	if (member->batch->is_of_gates)
		error =
		    transaction_try(run_step_redirected, &(Step){member->batch, work, member, &test->read});
	else
		work(member);

	if (error)
	{
		data_test_release(test);
		result_set_error(test->result, error);
		member->basis = NULL;
		member->is_judged = true;
	}
}

static void
prepare(void *arg)
{
	Member *member = arg;
	DataTest *test = member->test;

	test->read = NIL;
	data_test_prepare(test);
	member->is_judged = test->query == NULL;
	if (test->query)
		member->basis = basis_of_query(test->query);
}

static void
reuse_verdicts(Batch *batch, const Invocation *invocation)
{
	Value stored = value_dict();
	ListCell *cell;

	foreach(cell, batch->members)
	{
		Member *member = lfirst(cell);

		if (member->basis == NULL)
			continue;
		member->proof = proof_take(member->basis, &batch->moment);
		member->test->read = list_concat(member->test->read, member->basis->tables);
		if (!value_is_absent(member->proof.facts) && !member->proof.has_own_rows)
			dict_set(stored, member->test->result->node->unique_id, NONE);
	}
	proofs_load(invocation, stored);

	foreach(cell, batch->members)
	{
		Member *member = lfirst(cell);
		NodeResult *result = member->test->result;
		Value facts = dict_get(stored, result->node->unique_id);

		if (member->basis == NULL)
			continue;
		result->reason = proof_find_doubt(&member->proof, facts, invocation->options);
		if (result->reason != NULL)
			continue;
		data_test_judge(member->test, dict_get(facts, "verdict"));
		member->is_judged = member->is_reused = true;
	}
}

typedef struct Sharing
{
	Batch *batch;
	List *shapes;
	Bitmapset *clean;
} Sharing;

static void
scan_together(void *arg)
{
	Sharing *sharing = arg;

	sharing->clean = fused_scan(sharing->shapes, sharing->batch->moment.snapshot);
}

/* An error may come of evaluating one test's expression on another's rows; their SQL will tell. */
static void
share_scan(Batch *batch, const List *members)
{
	Sharing sharing = {.batch = batch};
	List *read = NIL;
	ErrorData *error;
	ListCell *cell;

	foreach(cell, members)
		sharing.shapes = lappend(sharing.shapes, ((Member *) lfirst(cell))->shape);
	if (!fused_is_worthwhile(sharing.shapes))
		return;
	error = transaction_try(run_step_redirected, &(Step){batch, scan_together, &sharing, &read});
	if (error && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);

	foreach(cell, members)
	{
		Member *member = lfirst(cell);

		member->finds_nothing = bms_is_member(foreach_current_index(cell), sharing.clean);
		member->test->read = list_concat(member->test->read, read);
	}
}

static void
fuse(Batch *batch)
{
	List *left = NIL;
	ListCell *cell;

	foreach(cell, batch->members)
	{
		Member *member = lfirst(cell);

		if (!member->is_judged && data_test_only_counts(member->test))
			member->shape = shape_of_test(rt_fetch(1, member->test->query->rtable)->subquery);
		if (member->shape)
			left = lappend(left, member);
	}
	while (left != NIL)
	{
		const TestShape *first = ((Member *) linitial(left))->shape;
		List *sharers = NIL;

		foreach(cell, left)
		{
			if (fused_can_share_scan(first, ((Member *) lfirst(cell))->shape))
				sharers = lappend(sharers, lfirst(cell));
		}
		share_scan(batch, sharers);
		left = list_difference_ptr(left, sharers);
	}
}

static void
judge(void *arg)
{
	Member *member = arg;
	Value verdict = member->finds_nothing
	                    ? data_test_verdict_on_no_rows(member->test, member->batch->moment.snapshot)
	                    : data_test_verdict(member->test, member->batch->moment.snapshot);

	data_test_judge(member->test, verdict);
	if (!value_is_absent(member->proof.facts))
		dict_set(member->proof.facts, "verdict", verdict);
}

static void
run_batch(Batch *batch, const List *tests)
{
	const Invocation *invocation = ((const DataTest *) linitial(tests))->task->invocation;
	Value proofs = value_dict();
	ListCell *cell;

	foreach(cell, tests)
	{
		Member *member = palloc(sizeof(Member));

		*member = (Member){.batch = batch, .test = lfirst(cell)};
		batch->members = lappend(batch->members, member);
		attempt(member, prepare);
	}

	batch->moment = moment_begin();
	reuse_verdicts(batch, invocation);
	fuse(batch);
	foreach(cell, batch->members)
	{
		Member *member = lfirst(cell);
		NodeResult *result = member->test->result;

		if (!member->is_judged)
			attempt(member, judge);
		if (member->basis && !member->is_reused && !value_is_absent(member->proof.facts))
			dict_set(proofs, result->node->unique_id, member->proof.facts);
		result->finished_at = GetCurrentTimestamp();
	}
	moment_end(&batch->moment);
	proofs_save(invocation, proofs);
}

void
test_batch_run_gates(const List *tests, const List *redirects)
{
	if (tests != NIL)
		run_batch(&(Batch){.is_of_gates = true, .redirects = redirects}, tests);
}

void
test_batch_run_alone(const NodeTask *task, NodeResult *result)
{
	DataTest *test = palloc(sizeof(DataTest));

	*test = (DataTest){.task = task, .result = result};
	PG_TRY();
	{
		run_batch(&(Batch){0}, list_make1(test));
		data_test_store(test, false);
	}
	PG_FINALLY();
	{
		data_test_release(test);
	}
	PG_END_TRY();
}
