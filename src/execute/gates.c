/*
 * gates.c
 *		The tests that a node must pass before it is published.
 *
 * They are first run on the staged relation, while readers still use the old one.  That verdict
 * stands unless the test reached the old relation after all, through a view, a function or the
 * catalogs, or a post-hook then changed what it had read.  Such a test runs again before the
 * commit.
 */
#include "postgres.h"

#include "access/transam.h"

#include "base/query_redirect.h"
#include "base/transaction.h"
#include "execute/data_test.h"
#include "execute/gates.h"
#include "execute/hooks.h"
#include "execute/publish.h"
#include "execute/test_batch.h"

/* Left when the post-hooks changed the rows, so that the next build need not test twice. */
#define HOOKS_WRITE_NOTE "hooks_write"

typedef enum GateState
{
	GATE_PENDING,
	GATE_PREVIEWED,
	GATE_SETTLED
} GateState;

typedef struct Gate
{
	DataTest test;
	GateState state;
	TupleDesc columns; /* of the staged relation */
} Gate;

List *
gates_create(const NodeTask *task)
{
	List *gates = NIL;
	ListCell *cell;

	foreach(cell, task->gates)
	{
		Gate *gate = palloc(sizeof(Gate));

		*gate = (Gate){.test = {.task = task, .result = result_create(lfirst(cell))}};
		gates = lappend(gates, gate);
	}
	return gates;
}

/* Such a test cannot say anything of the rows, and would keep a first build from ever being made.
 */
static bool
lacks_other_parent(const Build *build, const Resource *test)
{
	ListCell *cell;

	foreach(cell, test->parents)
	{
		const Resource *parent = lfirst(cell);

		if (parent != build->node && node_is_one_of(parent, REFABLE_TYPES) &&
		    node_has_relation(parent) && !bms_is_member(parent->index, build->task->selected) &&
		    !OidIsValid(node_find_relation(parent)))
			return true;
	}
	return false;
}

static bool
has_failed(const Build *build, const Gate *gate)
{
	const NodeResult *result = gate->test.result;

	if (gate->state == GATE_PENDING || !node_status_is_failure(result->status))
		return false;
	return result->status != NODE_ERROR || !lacks_other_parent(build, result->node);
}

static void
stop_if_failed(Build *build)
{
	StringInfoData names;
	int count = 0;
	ListCell *cell;

	initStringInfo(&names);
	foreach(cell, build->gates)
	{
		const Gate *gate = lfirst(cell);

		if (has_failed(build, gate))
			appendStringInfo(&names, "%s%s", count++ > 0 ? ", " : "",
			                 gate->test.result->node->name);
	}
	if (count == 0 || build->published)
		return;
	build->stopped = true;
	ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
	        errmsg_plural("not published: test %s failed", "not published: tests %s failed", count,
	                      names.data));
}

static bool
saw_old_relation(const Build *build, const Gate *gate)
{
	ListCell *cell;

	foreach(cell, gate->test.read)
	{
		if (lfirst_oid(cell) == build->relation || lfirst_oid(cell) < FirstNormalObjectId)
			return true;
	}
	return false;
}

static TestBatch *
batch_all(const Build *build, Oid table)
{
	Redirect *redirect = palloc(sizeof(Redirect));
	List *tests = NIL;
	ListCell *cell;

	*redirect = (Redirect){.schema = node_schema_name(build->node),
	                       .name = node_table_name(build->node),
	                       .staged = table};
	foreach(cell, build->gates)
		tests = lappend(tests, &((Gate *) lfirst(cell))->test);
	return test_batch_of_gates(tests, table == build->relation ? NIL : list_make1(redirect));
}

RowWatcher
gates_watch(Build *build, Oid table)
{
	if (build->gates == NIL || build->aside_name || build->task->staged ||
	    hooks_exist(build, HOOKS_POST))
		return (RowWatcher){0};
	build->watching = batch_all(build, table);
	return test_batch_watch(build->watching, table);
}

void
gates_preview(Build *build, Oid staged)
{
	bool hooks_may_mend = hooks_exist(build, HOOKS_POST);
	ListCell *cell;

	if (hooks_may_mend && value_is_true(dict_get(build->notes, HOOKS_WRITE_NOTE)))
		return;

	test_batch_run(build->watching ? build->watching : batch_all(build, staged));
	build->watching = NULL;
	foreach(cell, build->gates)
	{
		Gate *gate = lfirst(cell);

		gate->state = saw_old_relation(build, gate) ? GATE_PENDING : GATE_PREVIEWED;
		gate->columns = relation_layout(staged);
	}
	if (!hooks_may_mend)
		stop_if_failed(build);
}

void
gates_forget(Build *build)
{
	ListCell *cell;

	foreach(cell, build->gates)
		((Gate *) lfirst(cell))->state = GATE_PENDING;
}

static bool
is_outdated(const Build *build, const Gate *gate)
{
	TupleDesc columns = relation_layout(build->relation);
	ListCell *cell;

	if (hooks_changed_rows(build) || columns->natts != gate->columns->natts ||
	    !columns_begin_with(columns, gate->columns))
		return true;
	foreach(cell, gate->test.read)
	{
		if (relation_was_written(lfirst_oid(cell)))
			return true;
	}
	return false;
}

void
gates_settle(Build *build)
{
	bool had_hooks = hooks_exist(build, HOOKS_POST);
	List *tests = NIL;
	ListCell *cell;

	foreach(cell, build->gates)
	{
		Gate *gate = lfirst(cell);

		if (gate->state == GATE_PENDING ||
		    (gate->state == GATE_PREVIEWED && had_hooks && is_outdated(build, gate)))
			tests = lappend(tests, &gate->test);
		gate->state = GATE_SETTLED;
	}
	test_batch_run(build->watching ? build->watching : test_batch_of_gates(tests, NIL));
	build->watching = NULL;
	if (build->gates && had_hooks && build->rebuilt && hooks_changed_rows(build))
		dict_set(build->notes, HOOKS_WRITE_NOTE, value_bool(true));
	else if (build->rebuilt)
		dict_remove(build->notes, value_string(HOOKS_WRITE_NOTE));
	stop_if_failed(build);
}

typedef struct Storing
{
	DataTest *test;
	bool rolled_back;
} Storing;

static void
store_failures(void *arg)
{
	const Storing *storing = arg;

	data_test_store(storing->test, storing->rolled_back);
}

List *
gates_finish(Build *build)
{
	List *results = NIL;
	ListCell *cell;

	foreach(cell, build->gates)
	{
		Gate *gate = lfirst(cell);
		NodeResult *result = gate->test.result;
		ErrorData *error;

		if (gate->state == GATE_PENDING)
		{
			*result = *result_create(result->node);
			result->status = NODE_SKIPPED;
		}
		else if (gate->test.rows &&
		         (error =
		              transaction_try(store_failures, &(Storing){&gate->test, !build->published})))
			result_set_error(result, error);
		data_test_release(&gate->test);
		results = lappend(results, result);
	}
	return results;
}

bool
gates_have_rows(const Build *build)
{
	ListCell *cell;

	foreach(cell, build->gates)
	{
		if (((Gate *) lfirst(cell))->test.rows)
			return true;
	}
	return false;
}
