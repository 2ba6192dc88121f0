/*
 * plan.c
 *		The order in which selected nodes run, and which tests gate which of them.
 *
 * dbt orders a build by adding an edge from each test to everything below all the test's parents,
 * and an edge across each node that is not selected.  Both are quadratic.  Here the same order
 * comes from steps that run nothing.  A node has up to three steps:
 *
 *		entry -> its unit tests -> main -> tests that do not gate it -> exit
 *
 * Children's entries follow its exit.  Without tests on one side, that side's step is main itself.
 */
#include "postgres.h"

#include "context/context.h"
#include "graph/graph.h"
#include "graph/walk.h"
#include "miscadmin.h"

/* What waits for its ancestors' tests.  The rest, such as exposures, only waits for its parents. */
#define TEST_AWAITING_TYPES (REFABLE_TYPES | TYPE_BIT(FUNCTION))

typedef struct NodeSteps
{
	PlanStep *entry;
	PlanStep *main;
	PlanStep *exit;
	bool changes; /* whether the run may change what a query of the node reads */
} NodeSteps;

/* A selected data test, and where its parents come together. */
typedef struct PlannedTest
{
	Resource *node;
	Confluence changing; /* of its parents that the run may change */
	Confluence all;
} PlannedTest;

typedef struct Planner
{
	const Manifest *manifest;
	const Invocation *invocation;
	Command command;
	RunPlan *plan;
	NodeSteps *steps; /* by the node's index */
	List *order;      /* the selected nodes and their ancestors, but for tests; parents first */
	List *tests;      /* of PlannedTest */
	Value shared;     /* the positions of steps that take more tests, by the tests' parents */
} Planner;

/* The materializations that can hold a change back until its tests have passed. */
static const char *const gated_materializations[] = {"table", "view", "incremental",
                                                     "materialized_view", "seed"};

/* These can share a scan.  Other tests have a query each, and are better run side by side. */
static const char *const stock_tests[] = {"not_null", "unique", "accepted_values", "relationships"};

static PlanStep *
add_step(Planner *planner, const Resource *node)
{
	PlanStep *step = palloc0(sizeof(PlanStep));

	step->node = node;
	planner->plan->steps = lappend(planner->plan->steps, step);
	planner->plan->node_count += node != NULL;
	return step;
}

static void
add_edge(PlanStep *first, PlanStep *follower)
{
	first->followers = lappend(first->followers, follower);
	follower->prerequisites++;
}

static bool
is_selected(const Planner *planner, const Resource *node)
{
	return bms_is_member(node->index, planner->plan->selected);
}

static bool
is_run(const Planner *planner, const Resource *node)
{
	return is_selected(planner, node) &&
	       (!node_is_ephemeral(node) || planner->command == COMMAND_COMPILE ||
	        planner->command == COMMAND_SHOW);
}

static bool
config_is(const Resource *node, const char *key, const char *value)
{
	return value_equals(dict_get(node->config, key), value_string(value));
}

/* The names in gated_materializations that the project has not given a macro of its own. */
static Value
find_gated_materializations(const Planner *planner)
{
	Context *context = context_create(&(ContextSpec){
	    .phase = PHASE_PARSE,
	    .invocation = planner->invocation,
	    .manifest = planner->manifest,
	    .package = manifest_root(planner->manifest),
	});
	Value names = value_list();

	for (size_t i = 0; i < lengthof(gated_materializations); i++)
	{
		const Macro *macro = context_find_materialization(context, gated_materializations[i]);

		if (macro == NULL || macro_is_bundled(macro))
			list_push(names, value_string(gated_materializations[i]));
	}
	return names;
}

static bool
can_be_gated(const Planner *planner, const Resource *node, Value materializations)
{
	if (!is_run(planner, node) || config_is(node, "publish", "before_tests"))
		return false;
	if (node_is_materialized(node, "incremental") &&
	    config_is(node, "incremental_strategy", "microbatch"))
		return false;
	return node_is_one_of(node, TYPE_BIT(MODEL) | TYPE_BIT(SEED)) &&
	       value_contains(materializations, dict_get(node->config, "materialized"));
}

static List *
changing_parents(const Planner *planner, const Resource *node)
{
	List *changing = NIL;
	ListCell *cell;

	foreach(cell, node->parents)
		if (planner->steps[((const Resource *) lfirst(cell))->index].changes)
			changing = lappend(changing, lfirst(cell));
	return changing;
}

static void
add_node(Planner *planner, Resource *node)
{
	NodeSteps *steps = &planner->steps[node->index];

	steps->main = add_step(planner, is_run(planner, node) ? node : NULL);
	steps->entry = steps->exit = steps->main;

	/* A view or a CTE shows its parents' new rows without being built itself. */
	if (node_is_ephemeral(node) ||
	    (!is_selected(planner, node) && node_is_materialized(node, "view")))
		steps->changes = changing_parents(planner, node) != NIL;
	else
		steps->changes = is_selected(planner, node) && node->type != RESOURCE_SOURCE;
	planner->order = lappend(planner->order, node);
}

static PlanStep *
add_step_after_parents(Planner *planner, const Resource *test)
{
	PlanStep *step = add_step(planner, test);
	ListCell *cell;

	foreach(cell, test->parents)
		add_edge(planner->steps[((const Resource *) lfirst(cell))->index].main, step);
	return step;
}

static bool
is_stock_test(const Resource *test)
{
	const char *name = dict_get_string(dict_get(test->properties, "test_metadata"), "name");

	for (size_t i = 0; name && i < lengthof(stock_tests); i++)
	{
		if (strcmp(name, stock_tests[i]) == 0)
			return true;
	}
	return false;
}

/* Tests of the same parents wait for, and hold back, the same steps.  False if it needs its own. */
static bool
join_step_of_like_test(Planner *planner, Resource *test)
{
	Value parents = value_list();
	const DictEntry *found;
	PlanStep *step;
	ListCell *cell;

	if ((planner->command != COMMAND_BUILD && planner->command != COMMAND_TEST) ||
	    !is_stock_test(test))
		return false;
	foreach(cell, test->parents)
		list_push(parents, value_int(((const Resource *) lfirst(cell))->index));
	parents = value_tuple(list_count(parents), list_items(parents));

	found = dict_find(planner->shared, parents);
	if (found == NULL)
	{
		dict_put(planner->shared, parents, value_int(list_length(planner->plan->steps)));
		return false;
	}
	step = list_nth(planner->plan->steps, (int) found->value.integer);
	step->gates = lappend(step->gates, test);
	planner->plan->node_count++;
	return true;
}

static void
add_unit_test_before_model(Planner *planner, const Resource *test)
{
	NodeSteps *model = &planner->steps[((const Resource *) linitial(test->parents))->index];
	PlanStep *step = add_step(planner, test);

	if (model->entry == model->main)
		model->entry = add_step(planner, NULL);
	add_edge(model->entry, step);
	add_edge(step, model->main);
}

static void
add_test(Planner *planner, Resource *node)
{
	PlannedTest *test;

	if (planner->command != COMMAND_BUILD || node->parents == NIL)
	{
		if (!join_step_of_like_test(planner, node))
			add_step_after_parents(planner, node);
	}
	else if (node->type == RESOURCE_UNIT_TEST)
		add_unit_test_before_model(planner, node);
	else
	{
		test = palloc0(sizeof(PlannedTest));
		test->node = node;
		test->changing.sources = changing_parents(planner, node);
		test->all.sources = node->parents;
		planner->tests = lappend(planner->tests, test);
	}
}

/* Adds the confluence to the list, unless its answer is plain. */
static List *
ask(List *questions, Confluence *confluence)
{
	if (list_length(confluence->sources) > 1)
		return lappend(questions, confluence);
	confluence->meetings = list_copy(confluence->sources);
	return questions;
}

/* The source that is below all the others, or NULL. */
static const Resource *
lowest_source(const Confluence *confluence)
{
	if (confluence->meetings == NIL ||
	    !list_member_ptr(confluence->sources, linitial(confluence->meetings)))
		return NULL;
	return linitial(confluence->meetings);
}

/* Makes whatever is below all the test's parents wait for it. */
static void
add_test_after_parents(Planner *planner, const PlannedTest *test)
{
	PlanStep *step = add_step_after_parents(planner, test->node);
	const Resource *lowest = lowest_source(&test->all);
	ListCell *cell;

	if (lowest != NULL)
	{
		NodeSteps *steps = &planner->steps[lowest->index];

		if (steps->exit == steps->main)
			steps->exit = add_step(planner, NULL);
		add_edge(step, steps->exit);
		return;
	}
	foreach(cell, test->all.meetings)
	{
		const Resource *meeting = lfirst(cell);

		if (node_is_one_of(meeting, TEST_AWAITING_TYPES))
			add_edge(step, planner->steps[meeting->index].entry);
	}
}

/* A test gates the parent that is below all the others that may change; those are ready by then. */
static void
place_data_tests(Planner *planner)
{
	Value materializations = find_gated_materializations(planner);
	List *questions = NIL;
	ListCell *cell;

	foreach(cell, planner->tests)
	{
		PlannedTest *test = lfirst(cell);

		questions = ask(ask(questions, &test->changing), &test->all);
	}
	walk_find_confluences(planner->manifest, planner->order, questions);
	foreach(cell, planner->tests)
	{
		const PlannedTest *test = lfirst(cell);
		const Resource *gated = lowest_source(&test->changing);

		if (gated != NULL && can_be_gated(planner, gated, materializations))
		{
			PlanStep *step = planner->steps[gated->index].main;

			step->gates = lappend(step->gates, test->node);
			planner->plan->node_count++;
		}
		else if (!join_step_of_like_test(planner, test->node))
			add_test_after_parents(planner, test);
	}
}

static void
link_to_parents(Planner *planner, const Resource *node)
{
	ListCell *cell;

	foreach(cell, node->parents)
	{
		const NodeSteps *parent = &planner->steps[((const Resource *) lfirst(cell))->index];

		add_edge(node_is_one_of(node, TEST_AWAITING_TYPES) ? parent->exit : parent->main,
		         planner->steps[node->index].entry);
	}
}

/* Puts each step before its followers, and fills in its index and height. */
static void
sort_steps(RunPlan *plan)
{
	List *sorted = NIL;
	ListCell *cell;

	/* Until a step is reached, its index counts the prerequisites that have been. */
	foreach(cell, plan->steps)
		if (((PlanStep *) lfirst(cell))->prerequisites == 0)
			sorted = lappend(sorted, lfirst(cell));
	for (int i = 0; i < list_length(sorted); i++)
	{
		PlanStep *step = list_nth(sorted, i);

		step->index = i;
		foreach(cell, step->followers)
		{
			PlanStep *follower = lfirst(cell);

			if (++follower->index == follower->prerequisites)
				sorted = lappend(sorted, follower);
		}
	}
	if (list_length(sorted) != list_length(plan->steps))
		elog(ERROR, "the plan has a cycle");
	for (int i = list_length(sorted) - 1; i >= 0; i--)
	{
		PlanStep *step = list_nth(sorted, i);

		foreach(cell, step->followers)
			step->height = Max(step->height, ((const PlanStep *) lfirst(cell))->height);
		step->height += step->node != NULL;
	}
	plan->steps = sorted;
}

RunPlan *
plan_create(const Manifest *manifest, const Invocation *invocation, const Bitmapset *selected)
{
	Planner planner = {
	    .manifest = manifest,
	    .invocation = invocation,
	    .command = invocation->options->command,
	    .plan = palloc0(sizeof(RunPlan)),
	    .steps = palloc0(list_length(manifest->nodes) * sizeof(NodeSteps)),
	    .shared = value_dict(),
	};
	List *nodes = walk_in_order(manifest, walk_up(manifest, selected, ANY_DEPTH));
	ListCell *cell;

	planner.plan->selected = selected;
	foreach(cell, nodes)
	{
		CHECK_FOR_INTERRUPTS();
		if (node_is_one_of(lfirst(cell), TEST_TYPES))
			add_test(&planner, lfirst(cell));
		else
			add_node(&planner, lfirst(cell));
	}
	place_data_tests(&planner);

	/* A clone reads only the state, so it waits for nothing. */
	foreach(cell, planner.command == COMMAND_CLONE ? NIL : planner.order)
		link_to_parents(&planner, lfirst(cell));
	sort_steps(planner.plan);
	return planner.plan;
}

bool
plan_step_stops_followers(const PlanStep *step, const List *results)
{
	ListCell *cell;

	foreach(cell, results)
	{
		const NodeResult *result = lfirst(cell);

		/* on_error forgives a model its own failure, but not its tests'. */
		if (node_status_is_failure(result->status) &&
		    !(result->node->type == RESOURCE_MODEL &&
		      config_is(result->node, "on_error", "continue")))
			return true;
	}
	return false;
}
