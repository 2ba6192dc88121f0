/*
 * select.c
 *		From a command's options to the nodes that it acts on.
 */
#include "postgres.h"

#include "graph/graph.h"
#include "graph/method.h"
#include "graph/walk.h"
#include "miscadmin.h"
#include "value/text.h"

#define BUILT_TYPES                                                                                \
	(REFABLE_TYPES | TEST_TYPES | TYPE_BIT(FUNCTION) | TYPE_BIT(EXPOSURE) | TYPE_BIT(SAVED_QUERY))
#define COMPILED_TYPES                                                                             \
	(TYPE_BIT(MODEL) | TYPE_BIT(SNAPSHOT) | TYPE_BIT(TEST) | TYPE_BIT(ANALYSIS) |                  \
	 TYPE_BIT(FUNCTION))
#define LISTED_TYPES (ALL_TYPES & ~(TYPE_BIT(OPERATION) | TYPE_BIT(ANALYSIS)))

/* The types that each command acts on, and more that it does if the options ask for them. */
static const struct
{
	int usual;
	int on_request;
} command_types[] = {
    [COMMAND_BUILD] = {BUILT_TYPES},
    [COMMAND_RUN] = {TYPE_BIT(MODEL)},
    [COMMAND_TEST] = {TEST_TYPES},
    [COMMAND_SEED] = {TYPE_BIT(SEED)},
    [COMMAND_SNAPSHOT] = {TYPE_BIT(SNAPSHOT)},
    [COMMAND_FRESHNESS] = {TYPE_BIT(SOURCE)},
    [COMMAND_CLONE] = {REFABLE_TYPES},
    [COMMAND_LS] = {LISTED_TYPES, TYPE_BIT(ANALYSIS)},
    [COMMAND_COMPILE] = {COMPILED_TYPES},
    [COMMAND_SHOW] = {COMPILED_TYPES | TYPE_BIT(SEED)},
    [COMMAND_CHECK] = {REFABLE_TYPES | TYPE_BIT(TEST) | TYPE_BIT(SOURCE)},
    [COMMAND_PARSE] = {0},
};

typedef struct Selecting
{
	const Manifest *manifest;
	const Invocation *invocation;
	Searcher *searcher;
	IndirectMode mode;
	int types;

	/* By position in selectors.yml: what each entry selects, once that is known. */
	Bitmapset **named;
	Bitmapset *started;
	Bitmapset *finished;
} Selecting;

/*
 * A test with only some of its parents selected is left out under cautious and buildable
 * selection, but stays a candidate: another operand of a union may select the other parents.
 */
typedef struct Selection
{
	Bitmapset *nodes;
	Bitmapset *candidates; /* the nodes too */
} Selection;

static Selection evaluate(Selecting *selecting, const Selector *selector);

static bool
has_threshold(Value freshness, const char *key)
{
	Value threshold = dict_get(freshness, key);

	return !value_is_absent(dict_get(threshold, "count")) &&
	       !value_is_absent(dict_get(threshold, "period"));
}

/* As in dbt, a blank file is not run, nor a source checked that has no threshold. */
static bool
has_work(const Resource *node, Command command)
{
	if (command == COMMAND_LS)
		return true;
	if (node->type == RESOURCE_SOURCE && command != COMMAND_CHECK)
	{
		Value freshness = node_setting(node, "freshness");

		return has_threshold(freshness, "warn_after") || has_threshold(freshness, "error_after");
	}
	return !node_is_one_of(node, NODE_SECTION_TYPES & ~TYPE_BIT(SEED)) || node->raw_code == NULL ||
	       node->raw_code[strspn(node->raw_code, " \t\r\n\f\v")] != '\0';
}

static Bitmapset *
select_for_command(Selecting *selecting, const Selector *selector)
{
	Bitmapset *matched = evaluate(selecting, selector).nodes;
	Bitmapset *kept = NULL;

	set_each(index, matched)
	{
		const Resource *node = manifest_node(selecting->manifest, index);

		if (node_is_one_of(node, selecting->types) &&
		    has_work(node, selecting->invocation->options->command))
			kept = bms_add_member(kept, index);
	}
	return kept;
}

static const Bitmapset *
select_named(Selecting *selecting, int position, const char *name)
{
	if (!bms_is_member(position, selecting->finished))
	{
		if (bms_is_member(position, selecting->started))
			runtime_raise(FAULT_VALUE, "selector \"%s\" is defined in terms of itself", name);
		selecting->started = bms_add_member(selecting->started, position);
		selecting->named[position] = select_for_command(
		    selecting, selector_from_name(selecting->manifest, name, selecting->mode));
		selecting->finished = bms_add_member(selecting->finished, position);
	}
	return selecting->named[position];
}

static Bitmapset *
search_selectors(Selecting *selecting, const char *pattern)
{
	Value selectors = selecting->manifest->selectors;
	Bitmapset *found = NULL;
	bool any = false;

	for (int position = 0; position < dict_count(selectors); position++)
	{
		const char *name = value_to_cstring(dict_entries(selectors)[position].key);

		if (!wildcard_matches(pattern, name))
			continue;
		found = bms_add_members(found, select_named(selecting, position, name));
		any = true;
	}
	if (!any)
		selector_from_name(selecting->manifest, pattern, selecting->mode); /* raises why */
	return found;
}

static Bitmapset *
apply_operators(const Manifest *manifest, const Criterion *criterion, Bitmapset *matched)
{
	if (criterion->parents_of_children)
		return walk_up(manifest, walk_down(manifest, matched, ANY_DEPTH), ANY_DEPTH);
	return bms_join(walk_up(manifest, matched, criterion->parent_depth),
	                walk_down(manifest, matched, criterion->child_depth));
}

static bool
parents_are_among(const Resource *test, const Bitmapset *nodes, bool sources_count)
{
	ListCell *cell;

	foreach(cell, test->parents)
	{
		const Resource *parent = lfirst(cell);

		if (!bms_is_member(parent->index, nodes) &&
		    !(sources_count && parent->type == RESOURCE_SOURCE))
			return false;
	}
	return true;
}

/* Selects the candidates that the mode admits. */
static void
admit_tests(const Manifest *manifest, Selection *selection, IndirectMode mode, bool sources_count)
{
	Bitmapset *pending = bms_difference(selection->candidates, selection->nodes);
	Bitmapset *available;

	if (bms_is_empty(pending))
		return;
	available = walk_up(manifest, selection->nodes, mode == INDIRECT_BUILDABLE ? ANY_DEPTH : 0);
	set_each(index, pending)
	{
		const Resource *node = manifest_node(manifest, index);

		if (node_is_one_of(node, TEST_TYPES) &&
		    (mode == INDIRECT_EAGER || parents_are_among(node, available, sources_count)))
			selection->nodes = bms_add_member(selection->nodes, index);
	}
}

static Bitmapset *
with_tests(const Manifest *manifest, const Bitmapset *nodes)
{
	Bitmapset *family = walk_down(manifest, nodes, 1);
	Bitmapset *result = bms_copy(nodes);

	set_each(index, family)
		if (node_is_one_of(manifest_node(manifest, index), TEST_TYPES))
			result = bms_add_member(result, index);
	bms_free(family);
	return result;
}

static Selection
evaluate_criterion(Selecting *selecting, const Selector *selector)
{
	const Manifest *manifest = selecting->manifest;
	const Criterion *criterion = &selector->criterion;
	bool by_selector = criterion->method->matches == NULL;
	Selection selection;
	PlaceFrame frame;

	place_push(&frame, selector->place, NULL);
	selection.nodes = by_selector ? search_selectors(selecting, value_to_cstring(criterion->value))
	                              : searcher_find(selecting->searcher, criterion);
	place_pop(&frame);
	selection.nodes = apply_operators(manifest, criterion, selection.nodes);

	/* Another selector has chosen its tests already, and may have excluded some. */
	if (by_selector || selector->indirect == INDIRECT_EMPTY)
		return (Selection){selection.nodes, bms_copy(selection.nodes)};
	selection.candidates = with_tests(manifest, selection.nodes);
	admit_tests(manifest, &selection, selector->indirect, selector->indirect == INDIRECT_BUILDABLE);
	return selection;
}

static void
warn_of_no_match(const Selecting *selecting, const Selector *selector)
{
	const char *hint = NULL;
	ListCell *cell;

	foreach(cell, selector->operands)
		if (hint == NULL)
			hint = searcher_suggest(selecting->searcher, &((Selector *) lfirst(cell))->criterion);
	invocation_warn_with_hint(selecting->invocation, "NoNodesForSelectionCriteria", (Place){0},
	                          hint,
	                          psprintf("\"%s\" does not match any enabled node", selector->text));
}

static Selection
evaluate(Selecting *selecting, const Selector *selector)
{
	static Bitmapset *(*const combiners[])(Bitmapset *, const Bitmapset *) = {
	    [SELECTOR_UNION] = bms_add_members,
	    [SELECTOR_INTERSECTION] = bms_int_members,
	    [SELECTOR_DIFFERENCE] = bms_del_members,
	};
	Selection result = {0};
	ListCell *cell;

	check_stack_depth();
	if (selector->kind == SELECTOR_CRITERION)
		return evaluate_criterion(selecting, selector);
	foreach(cell, selector->operands)
	{
		Selection operand = evaluate(selecting, lfirst(cell));
		SelectorKind kind = foreach_current_index(cell) == 0 ? SELECTOR_UNION : selector->kind;

		result.nodes = combiners[kind](result.nodes, operand.nodes);
		result.candidates = combiners[kind](result.candidates, operand.candidates);
		bms_free(operand.nodes);
		bms_free(operand.candidates);
	}
	result.candidates = bms_add_members(result.candidates, result.nodes);
	if (selector->indirect == INDIRECT_CAUTIOUS || selector->indirect == INDIRECT_BUILDABLE)
		admit_tests(selecting->manifest, &result, selector->indirect, false);
	if (selector->text != NULL && bms_is_empty(result.nodes))
		warn_of_no_match(selecting, selector);
	return result;
}

static int
types_in_list(const char *list, Command command)
{
	Value names = string_split(value_string(list), NONE, -1);
	int types = 0;

	list_each(name, names)
	{
		const char *lower = string_lower(*name).string;

		if (strcmp(lower, "all") == 0)
			types |= ALL_TYPES;
		else if (strcmp(lower, "default") == 0)
			types |= command_types[command].usual;
		else
			types |= 1 << resource_type_from_name(lower);
	}
	return types;
}

static int
types_wanted(const Options *options)
{
	Command command = options->command;
	int types = command_types[command].usual;

	if (options->resource_type != NULL)
		types = (types | command_types[command].on_request) &
		        types_in_list(options->resource_type, command);
	if (options->exclude_resource_type != NULL)
		types &= ~types_in_list(options->exclude_resource_type, command);
	return types;
}

static IndirectMode
mode_wanted(const Options *options)
{
	/* Whoever asks to see a model's rows does not mean its tests' too. */
	if (options->command == COMMAND_SHOW)
		return INDIRECT_EMPTY;
	return options->indirect_selection != NULL
	           ? indirect_mode_from_name(options->indirect_selection)
	           : INDIRECT_EAGER;
}

static const Selector *
selector_wanted(const Selecting *selecting)
{
	const Options *options = selecting->invocation->options;
	bool has_lists = options->selection != NULL || options->exclude != NULL;
	const char *name = options->selector;

	if (name == NULL && !has_lists)
		name = selector_default_name(selecting->manifest);
	if (name == NULL)
		return selector_from_lists(options->selection, options->exclude, selecting->mode);
	if (has_lists)
		invocation_warn_with_hint(
		    selecting->invocation, "SelectExcludeIgnoredWithSelectorWarning", (Place){0},
		    psprintf("To combine them, select \"selector:%s\" instead.", name),
		    "a selection or exclusion has no effect beside a selector");
	return selector_from_name(selecting->manifest, name, selecting->mode);
}

static Bitmapset *
add_checked_sources(const Manifest *manifest, Bitmapset *selected)
{
	Bitmapset *upstream = walk_up(manifest, selected, ANY_DEPTH);

	set_each(index, upstream)
	{
		const Resource *node = manifest_node(manifest, index);

		if (node->type == RESOURCE_SOURCE && has_work(node, COMMAND_FRESHNESS))
			selected = bms_add_member(selected, index);
	}
	return selected;
}

Bitmapset *
graph_select(const Manifest *manifest, const Invocation *invocation)
{
	const Options *options = invocation->options;
	Selecting selecting = {
	    .manifest = manifest,
	    .invocation = invocation,
	    .searcher = searcher_create(manifest),
	    .mode = mode_wanted(options),
	    .types = types_wanted(options),
	    .named = (Bitmapset **) palloc0(dict_count(manifest->selectors) * sizeof(Bitmapset *)),
	};
	Bitmapset *selected;

	if (command_types[options->command].usual == 0)
		return NULL;
	selected = select_for_command(&selecting, selector_wanted(&selecting));
	if (bms_is_empty(selected))
		invocation_warn(invocation,
		                options->command == COMMAND_LS ? "NoNodesSelected" : "NothingToDo",
		                (Place){0}, "no nodes are selected");
	return options->check_freshness ? add_checked_sources(manifest, selected) : selected;
}

Bitmapset *
graph_select_retry(const Manifest *manifest, const Bitmapset *attempted,
                   const Bitmapset *unfinished)
{
	return bms_int_members(with_tests(manifest, unfinished), attempted);
}
