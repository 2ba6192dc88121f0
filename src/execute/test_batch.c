/*
 * test_batch.c
 *		Running data tests together, so that those that need no query get none.
 *
 * All are compiled first, and then judged under one snapshot, each in the cheapest way that is
 * exact: by its last verdict if nothing has changed, by a scan shared with others if that finds
 * no rows for it, or else by its own SQL.  The write of a new table can be that scan.
 */
#include "postgres.h"

#include "parser/parsetree.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/citus.h"
#include "base/query_redirect.h"
#include "base/transaction.h"
#include "catalog/proof.h"
#include "execute/fused.h"
#include "execute/reuse_proof.h"
#include "execute/test_batch.h"

typedef struct Sharing
{
	TestBatch *batch;
	List *members;
	FusedScan *scan; /* set from the start if it watches a write */
	Bitmapset *clean;
} Sharing;

struct TestBatch
{
	bool isolates_tests; /* each in a subtransaction, where an error is its own */
	const List *redirects;
	List *members;
	Moment moment;
	Sharing watchers;
	const TestShape *last_shape;
};

typedef struct Member
{
	TestBatch *batch;
	DataTest *test;
	QueryBasis *basis; /* NULL if the test was judged as it was prepared, or failed to be */
	Proof proof;
	TestShape *shape;
	bool is_prepared;
	bool finds_nothing; /* says a fused scan */
	bool can_watch;
	bool is_reused;
} Member;

typedef struct Step
{
	TestBatch *batch;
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

	if (member->batch->isolates_tests)
		error =
		    transaction_try(run_step_redirected, &(Step){member->batch, work, member, &test->read});
	else
		work(member);

	if (error)
	{
		data_test_release(test);
		result_set_error(test->result, error);
		member->basis = NULL;
		test->is_judged = true;
	}
}

/* Citus's workers test their own rows sooner than they could send them here. */
static TestShape *
find_shape(const DataTest *test, const Query *query)
{
	if (!data_test_only_counts(test) || citus_tables_read(query) != NIL)
		return NULL;
	return shape_of_test(rt_fetch(1, query->rtable)->subquery);
}

/* The analysed query is not kept: a wide table's tests would take its width squared. */
static void
examine(Member *member)
{
	TestBatch *batch = member->batch;
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform test", ALLOCSET_DEFAULT_SIZES);
	MemoryContext memory = MemoryContextSwitchTo(scratch);
	Query *query = query_analyze(&member->test->sql);
	const QueryBasis *basis = basis_of_query(query);
	const TestShape *shape = find_shape(member->test, query);

	MemoryContextSwitchTo(memory);
	member->basis = proof_condense(basis);
	if (shape)
		batch->last_shape = member->shape = shape_copy(shape, batch->last_shape);
	MemoryContextDelete(scratch);
}

static void
prepare(void *arg)
{
	Member *member = arg;

	member->test->read = NIL;
	data_test_prepare(member->test);
	if (!member->test->is_judged)
		examine(member);
	member->is_prepared = true;
}

static void
reuse_verdicts(TestBatch *batch, const Invocation *invocation)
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
		member->is_reused = true;
	}
}

static List *
shapes_of(const List *members)
{
	List *shapes = NIL;
	ListCell *cell;

	foreach(cell, members)
		shapes = lappend(shapes, ((Member *) lfirst(cell))->shape);
	return shapes;
}

static void
scan_together(void *arg)
{
	Sharing *sharing = arg;
	Snapshot snapshot = sharing->batch->moment.snapshot;

	if (sharing->scan == NULL)
	{
		sharing->scan = fused_begin(shapes_of(sharing->members));
		fused_read(sharing->scan, snapshot);
	}
	sharing->clean = fused_end(sharing->scan, snapshot);
}

/* An error may come of evaluating one test's expression on another's rows; their SQL will tell. */
static void
share_scan(Sharing *sharing)
{
	List *read = NIL;
	ErrorData *error = transaction_try(run_step_redirected,
	                                   &(Step){sharing->batch, scan_together, sharing, &read});
	ListCell *cell;

	if (error && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);
	foreach(cell, sharing->members)
	{
		Member *member = lfirst(cell);

		member->finds_nothing = bms_is_member(foreach_current_index(cell), sharing->clean);
		member->test->read = list_concat(member->test->read, read);
	}
}

static void
fuse(TestBatch *batch)
{
	List *left = NIL;
	ListCell *cell;

	if (batch->watchers.members != NIL)
		share_scan(&batch->watchers);
	foreach(cell, list_difference_ptr(batch->members, batch->watchers.members))
	{
		Member *member = lfirst(cell);

		if (!member->test->is_judged && member->shape)
			left = lappend(left, member);
	}
	while (left != NIL)
	{
		const TestShape *first = ((Member *) linitial(left))->shape;
		Sharing sharing = {.batch = batch};

		foreach(cell, left)
		{
			if (shapes_read_alike(first, ((Member *) lfirst(cell))->shape))
				sharing.members = lappend(sharing.members, lfirst(cell));
		}
		if (fused_is_worthwhile(shapes_of(sharing.members)))
			share_scan(&sharing);
		left = list_difference_ptr(left, sharing.members);
	}
}

static bool
refuse_statement(void *arg, const Node *statement, bool is_fetched)
{
	ereport(ERROR, errmsg_internal("the table has no rows yet"));
}

static void
prepare_early(void *arg)
{
	Member *member = arg;

	query_watch(&(QueryWatcher){.allows = refuse_statement}, prepare, member);
	member->can_watch = member->shape && fused_can_watch(member->shape);
}

/* A test that cannot be prepared now is prepared when the rows are there, and any error shown. */
RowWatcher
test_batch_watch(TestBatch *batch, Oid table)
{
	Sharing *watchers = &batch->watchers;
	ListCell *cell;

	foreach(cell, batch->members)
	{
		Member *member = lfirst(cell);
		DataTest *test = member->test;

		if (data_test_stores_failures(test->task->invocation, test->result->node))
			continue;
		if (transaction_try(run_step_redirected,
		                    &(Step){batch, prepare_early, member, &test->read}))
			*member = (Member){.batch = batch, .test = test};
		else if (member->can_watch && shape_relation(member->shape)->relid == table)
			watchers->members = lappend(watchers->members, member);
	}
	if (watchers->members == NIL)
		return (RowWatcher){0};
	watchers->batch = batch;
	watchers->scan = fused_begin(shapes_of(watchers->members));
	return fused_watch(watchers->scan, relation_layout(table));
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

static TestBatch *
create_batch(const List *tests)
{
	TestBatch *batch = palloc0(sizeof(TestBatch));
	ListCell *cell;

	foreach(cell, tests)
	{
		Member *member = palloc(sizeof(Member));

		*member = (Member){.batch = batch, .test = lfirst(cell)};
		batch->members = lappend(batch->members, member);
	}
	return batch;
}

TestBatch *
test_batch_of_gates(const List *tests, const List *redirects)
{
	TestBatch *batch = create_batch(tests);

	batch->isolates_tests = true;
	batch->redirects = redirects;
	return batch;
}

void
test_batch_run(TestBatch *batch)
{
	const Invocation *invocation;
	Value proofs = value_dict();
	ListCell *cell;

	if (batch->members == NIL)
		return;
	invocation = ((const Member *) linitial(batch->members))->test->task->invocation;
	foreach(cell, batch->members)
	{
		Member *member = lfirst(cell);

		if (member->is_prepared)
			member->test->result->started_at = GetCurrentTimestamp();
		else
			attempt(member, prepare);
	}

	batch->moment = moment_begin();
	reuse_verdicts(batch, invocation);
	fuse(batch);
	foreach(cell, batch->members)
	{
		Member *member = lfirst(cell);
		NodeResult *result = member->test->result;

		if (!member->test->is_judged)
			attempt(member, judge);
		if (member->basis && !member->is_reused && !value_is_absent(member->proof.facts))
			dict_set(proofs, result->node->unique_id, member->proof.facts);
		result->finished_at = GetCurrentTimestamp();
	}
	moment_end(&batch->moment);
	proofs_save(invocation, proofs);
}

static void
store_failures(void *arg)
{
	data_test_store(((Member *) arg)->test, false);
}

static TestBatch *
batch_of_results(const NodeTask *task, const List *results)
{
	List *tests = NIL;
	TestBatch *batch;
	ListCell *cell;

	foreach(cell, results)
	{
		DataTest *test = palloc(sizeof(DataTest));

		*test = (DataTest){.task = task, .result = lfirst(cell)};
		tests = lappend(tests, test);
	}
	batch = create_batch(tests);
	batch->isolates_tests = list_length(tests) > 1;
	return batch;
}

static void
run_and_store(TestBatch *batch)
{
	ListCell *cell;

	test_batch_run(batch);
	foreach(cell, batch->members)
	{
		if (((Member *) lfirst(cell))->test->rows)
			attempt(lfirst(cell), store_failures);
	}
}

static void
release_rows(const TestBatch *batch)
{
	ListCell *cell;

	foreach(cell, batch->members)
		data_test_release(((Member *) lfirst(cell))->test);
}

void
test_batch_run_ungated(const NodeTask *task, const List *results)
{
	TestBatch *volatile batch = batch_of_results(task, results);

	PG_TRY();
	{
		run_and_store(batch);
	}
	PG_FINALLY();
	{
		release_rows(batch);
	}
	PG_END_TRY();
}
