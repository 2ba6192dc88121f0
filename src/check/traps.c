/*
 * traps.c
 *		What is valid, but loses or repeats rows sooner or later.
 */
#include "postgres.h"

#include "check/checker.h"
#include "check/trace.h"
#include "manifest/config.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

/* What one side of a comparison is made of. */
typedef struct Bound
{
	bool reads_itself; /* the model's own table */
	bool reads_parents;
	bool takes_maximum;
	bool reads_clock;
	bool is_shifted;
} Bound;

/* A condition that keeps the rows after some point. */
typedef struct Cutoff
{
	Bound bound;
	bool is_inclusive;
	int position;
} Cutoff;

static bool
has_key_test(const Resource *model)
{
	ListCell *cell;

	foreach(cell, model->children)
	{
		const Resource *child = lfirst(cell);
		const char *test = dict_get_string(dict_get(child->properties, "test_metadata"), "name");

		if (test != NULL && strstr(test, "unique") != NULL)
			return true;
	}
	return value_is_true(dict_get(model->properties, "primary_key"));
}

static void
check_batched_parents(Checker *checker, const Resource *model)
{
	ListCell *cell;

	foreach(cell, model->parents)
	{
		const Resource *parent = lfirst(cell);

		if (node_is_one_of(parent, TYPE_BIT(MODEL) | TYPE_BIT(SNAPSHOT) | TYPE_BIT(SOURCE)) &&
		    !value_is_true(dict_get(parent->config, "event_time")))
			checker_warn(
			    checker, "MicrobatchParentWithoutEventTime",
			    finding_create(SEVERITY_WARNING, model, config_place(model, "incremental_strategy"),
			                   psprintf("each batch of \"%s\" reads all of \"%s\", which has "
			                            "no event_time",
			                            model->name, lineage_name_of(parent)),
			                   "Set its event_time, unless it is a small dimension."));
	}
}

static bool
has_strategy(const Resource *model, const char *strategy)
{
	return node_is_materialized(model, "incremental") &&
	       value_equals(dict_get(model->config, "incremental_strategy"), value_string(strategy));
}

void
traps_check_node(Checker *checker, const Resource *node)
{
	if (node->type != RESOURCE_MODEL || node_is_ephemeral(node))
		return;
	if (has_strategy(node, "microbatch"))
		check_batched_parents(checker, node);
	if (!has_key_test(node) && !bms_is_member(node->index, checker->counted))
		checker_warn(
		    checker, "ModelWithoutKeyTest",
		    finding_create(SEVERITY_WARNING, node, node->place,
		                   psprintf("model \"%s\" has no test of its key", node->name),
		                   "Add a unique test, so that a join that repeats rows is caught."));
}

static const char *
reference_hint(const Resource *node)
{
	if (node == NULL)
		return "Declare it as a source, and use source().";
	if (node->type == RESOURCE_SOURCE)
		return psprintf("Use {{ source('%s', '%s') }}.",
		                dict_get_string(node->properties, "source_name"), node->name);
	return psprintf("Use {{ ref('%s') }}, so that it is built first.", node->name);
}

void
traps_check_names(const Analysis *analysis)
{
	ListCell *cell;

	foreach(cell, analysis->tables)
	{
		const RangeVar *table = lfirst(cell);
		const Resource *node = analysis_find_node(analysis, table->schemaname, table->relname);
		Finding *finding;

		if (node == analysis->node || strncmp(table->schemaname, "pg_", 3) == 0 ||
		    strcmp(table->schemaname, "information_schema") == 0 ||
		    dict_find(analysis->referenced, relation_key(table->schemaname, table->relname)))
			continue;
		finding =
		    finding_create(SEVERITY_WARNING, analysis->node, analysis->node->place,
		                   psprintf("table %s.%s is named directly, so it is not in the graph",
		                            table->schemaname, table->relname),
		                   reference_hint(node));
		checker_warn(analysis->checker, "TableNamedDirectly",
		             finding_locate(finding, analysis, table->location));
	}
}

static bool
is_named(const char *name, const char *wanted)
{
	return name != NULL && strcmp(name, wanted) == 0;
}

static void
note_operation(Bound *bound, const Node *node)
{
	if (IsA(node, Aggref))
		bound->takes_maximum |= is_named(get_func_name(((const Aggref *) node)->aggfnoid), "max");
	else if (IsA(node, OpExpr))
	{
		const char *name = get_opname(((const OpExpr *) node)->opno);

		bound->is_shifted |= is_named(name, "-") || is_named(name, "+");
	}
	else if (IsA(node, FuncExpr))
	{
		Oid function = ((const FuncExpr *) node)->funcid;

		bound->reads_clock |= function == F_NOW;
		bound->is_shifted |= is_named(get_func_name(function), "date_trunc");
	}
	else if (IsA(node, SQLValueFunction))
		bound->reads_clock = true;
}

static Bound
describe_bound(const Analysis *analysis, Trace trace)
{
	Bound bound = {0};
	ListCell *cell;

	foreach(cell, trace.origins)
	{
		const RangeTblEntry *entry = ((const Origin *) lfirst(cell))->entry;

		if (entry->rtekind == RTE_CTE)
			continue;
		if (lineage_node_of(analysis, entry) == analysis->node)
			bound.reads_itself = true;
		else
			bound.reads_parents = true;
	}
	foreach(cell, trace.operations)
		note_operation(&bound, lfirst(cell));
	return bound;
}

static bool
counts_rows(Trace trace)
{
	ListCell *cell;

	foreach(cell, trace.operations)
	{
		const Node *node = lfirst(cell);

		if ((IsA(node, Aggref) &&
		     is_named(get_func_name(((const Aggref *) node)->aggfnoid), "count")) ||
		    (IsA(node, WindowFunc) && ((const WindowFunc *) node)->winfnoid == F_ROW_NUMBER))
			return true;
	}
	return false;
}

/* Whatever it is called, a test that chooses its rows by a count is taken to test a key. */
void
traps_note_test(const Analysis *analysis)
{
	Checker *checker = analysis->checker;
	Tracer *tracer = tracer_create(analysis->query);
	bool counts = false;
	MemoryContext caller;
	ListCell *cell;

	foreach(cell, tracer->conditions)
	{
		const Condition *condition = lfirst(cell);

		counts |= counts_rows(trace_expression(tracer, condition->level, condition->expression));
	}
	caller = MemoryContextSwitchTo(checker->memory);
	foreach(cell, counts ? analysis->node->parents : NIL)
		checker->counted =
		    bms_add_member(checker->counted, ((const Resource *) lfirst(cell))->index);
	MemoryContextSwitchTo(caller);
}

/* True if the condition is "x > bound", or the like, for a watermark or a time by the clock. */
static bool
read_cutoff(const Analysis *analysis, Tracer *tracer, const Condition *condition, Cutoff *cutoff)
{
	const OpExpr *comparison = (OpExpr *) condition->expression;
	const char *name = IsA(comparison, OpExpr) ? get_opname(comparison->opno) : NULL;
	Node *lower;

	if (name == NULL || list_length(comparison->args) != 2 ||
	    !(is_named(name, ">") || is_named(name, ">=") || is_named(name, "<") ||
	      is_named(name, "<=")))
		return false;

	lower = name[0] == '>' ? lsecond(comparison->args) : linitial(comparison->args);
	*cutoff = (Cutoff){
	    .bound = describe_bound(analysis, trace_expression(tracer, condition->level, lower)),
	    .is_inclusive = name[1] == '=',
	    .position = exprLocation(condition->expression),
	};
	if (cutoff->bound.reads_itself)
		return cutoff->bound.takes_maximum;
	return cutoff->bound.reads_clock && !cutoff->bound.reads_parents;
}

/* With no key, merge and delete+insert only add rows too. */
static bool
only_appends(const Resource *model)
{
	bool matches_keys = !value_is_true(dict_get(model->config, "incremental_strategy")) ||
	                    has_strategy(model, "merge") || has_strategy(model, "delete+insert");

	return has_strategy(model, "append") ||
	       (matches_keys && !value_is_true(dict_get(model->config, "unique_key")));
}

static void
judge_cutoff(const Analysis *analysis, const Cutoff *cutoff, bool repeats_rows)
{
	const Resource *model = analysis->node;
	bool overlaps = cutoff->bound.is_shifted || cutoff->is_inclusive;
	Finding *finding =
	    finding_locate(finding_create(SEVERITY_WARNING, model, model->place, NULL, NULL), analysis,
	                   cutoff->position);

	if (overlaps && repeats_rows)
	{
		finding->message = psprintf(
		    "model \"%s\" appends with a lookback, so each run adds some rows again", model->name);
		finding->hint = "Set a unique_key, with the strategy merge or delete+insert.";
		checker_warn(analysis->checker, "AppendWithLookback", finding);
	}
	else if (cutoff->bound.reads_itself && !cutoff->bound.is_shifted)
	{
		finding->message = psprintf(
		    "the watermark of \"%s\" has no lookback, so rows that arrive "
		    "late are never loaded",
		    model->name);
		finding->hint = "Subtract an interval from the maximum, and set a unique_key.";
		checker_warn(analysis->checker, "WatermarkWithoutLookback", finding);
	}
}

/* A model that compares rows with its own in any other way is taken to leave out those it has. */
void
traps_check_increment(const Analysis *analysis)
{
	Tracer *tracer = tracer_create(analysis->query);
	bool repeats_rows = only_appends(analysis->node);
	List *cutoffs = NIL;
	ListCell *cell;

	foreach(cell, tracer->conditions)
	{
		const Condition *condition = lfirst(cell);
		Cutoff *cutoff = palloc(sizeof(Cutoff));
		Bound whole;

		if (read_cutoff(analysis, tracer, condition, cutoff))
		{
			cutoffs = lappend(cutoffs, cutoff);
			continue;
		}
		whole = describe_bound(analysis,
		                       trace_expression(tracer, condition->level, condition->expression));
		if (whole.reads_itself && whole.reads_parents)
			repeats_rows = false;
	}
	foreach(cell, cutoffs)
		judge_cutoff(analysis, lfirst(cell), repeats_rows);
}
