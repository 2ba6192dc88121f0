/*
 * check.c
 *		Analysing each node, in graph order, against its parents' columns.
 *
 * Each node has a read-only subtransaction, so its locks are soon let go, and a template cannot
 * take one that would block a reader.
 */
#include "postgres.h"

#include "access/xact.h"
#include "base/transaction.h"
#include "check/checker.h"
#include "context/relation.h"
#include "context/statement.h"
#include "execute/build.h"
#include "execute/seed.h"
#include "utils/memutils.h"
#include "value/set.h"

#define HAS_COLUMNS (REFABLE_TYPES | TYPE_BIT(SOURCE))

typedef struct NodeCheck
{
	Checker *checker;
	const Resource *node;
	bool is_compiling;
	bool has_queried; /* its template has run SQL */
	bool is_unchecked;
} NodeCheck;

static Value
key_of_node(const Resource *node)
{
	if (node_is_ephemeral(node))
	{
		RelationName cte = relation_of_cte(node);

		return relation_key(NULL, relation_stored_part(&cte, PART_IDENTIFIER));
	}
	return relation_key(node_schema_name(node), node_table_name(node));
}

/* The compiler asks this of each node that is referred to. */
static const char *
note_reference(void *arg, const Resource *node)
{
	Analysis *analysis = arg;

	if (node_is_one_of(node, HAS_COLUMNS))
		dict_put(analysis->referenced, key_of_node(node), value_int(node->index));
	return NULL;
}

static TupleDesc
expected_columns(void *arg, const char *schema, const char *name)
{
	return checker_expected_columns(((const Analysis *) arg)->checker, schema, name);
}

static bool
is_microbatch(const Resource *node)
{
	return node_is_materialized(node, "incremental") &&
	       value_equals(dict_get(node->config, "incremental_strategy"), value_string("microbatch"));
}

static Analysis *
compile(NodeCheck *check, bool as_increment)
{
	const NodeTask *task = check->checker->task;
	Analysis *analysis = palloc(sizeof(Analysis));
	Compiler *compiler;

	*analysis =
	    (Analysis){.checker = check->checker, .node = check->node, .referenced = value_dict()};
	compiler = compiler_create(&(CompileSpec){
	    .manifest = task->manifest,
	    .invocation = task->invocation,
	    .selected = task->selected,
	    .node = check->node,
	    .has_batch = is_microbatch(check->node),
	    .stand_in = note_reference,
	    .expected_columns = expected_columns,
	    .stand_in_arg = analysis,
	});
	context_override(compiler_context(compiler), "is_incremental", value_bool(as_increment));
	check->is_compiling = true;
	analysis->sql = compile_node(compiler);
	check->is_compiling = false;
	check->has_queried = context_has_run_sql(compiler_context(compiler));
	return analysis;
}

static bool
has_unbuilt_input(const Checker *checker, const Resource *node)
{
	ListCell *cell;

	foreach(cell, node->parents)
	{
		const Resource *parent = lfirst(cell);

		if (parent->type == RESOURCE_FUNCTION || bms_is_member(parent->index, checker->unbuilt))
			return true;
	}
	return bms_is_member(node->index, checker->unbuilt);
}

/* False if the SQL has problems. */
static bool
analyse(NodeCheck *check, Analysis *analysis)
{
	ListCell *cell;

	analysis_run(analysis);
	foreach(cell, analysis->problems)
	{
		Finding *finding = lfirst(cell);

		/* The answers that the template got, as from the system catalogs, would be others. */
		if (check->has_queried && has_unbuilt_input(check->checker, check->node))
		{
			finding->severity = SEVERITY_NOT_CHECKED;
			finding->message =
			    psprintf("its template queries the database, where a parent is not built: %s",
			             finding->message);
		}
		checker_report(check->checker, finding);
		check->is_unchecked = finding->severity == SEVERITY_NOT_CHECKED;
	}
	if (analysis->query != NULL && check->node->type != RESOURCE_TEST)
		traps_check_names(analysis);
	return analysis->query != NULL;
}

/* An incremental model is analysed twice: as it is first built, and as it is added to. */
static void
check_code(NodeCheck *check)
{
	Checker *checker = check->checker;
	const Resource *node = check->node;
	Analysis *analysis;

	node_require_supported(checker->task, node);
	analysis = compile(check, false);
	if (checker->with_lineage)
		checker->result.compiled_sql[node->index] =
		    MemoryContextStrdup(checker->memory, analysis->sql.text);
	if (!analyse(check, analysis))
		return;
	if (checker->with_lineage)
		lineage_record(analysis);
	if (node->type == RESOURCE_TEST)
	{
		traps_note_test(analysis);
		return;
	}

	columns_settle(checker, node, query_columns(analysis->query));
	if (!node_is_materialized(node, "incremental"))
		return;
	analysis = compile(check, true);
	if (analyse(check, analysis) && !is_microbatch(node))
		traps_check_increment(analysis);
}

static void
check_in_transaction(void *arg)
{
	NodeCheck *check = arg;
	Checker *checker = check->checker;
	const Resource *node = check->node;

	/* The end of the subtransaction puts this back. */
	XactReadOnly = true;
	if (node->type == RESOURCE_OPERATION)
		appendStringInfo(&checker->run_hooks, "%s\n", compile(check, false)->sql.text);
	else if (node->type == RESOURCE_SOURCE || check->is_unchecked)
		columns_assume(checker, node);
	else if (node->type == RESOURCE_SEED)
		columns_settle(checker, node, seed_columns(node));
	else
		check_code(check);
}

/* Why a template that has failed here might not in a build; or NULL. */
static const char *
excuse_for(const NodeCheck *check, const ErrorData *error)
{
	int code = error->sqlerrcode;

	if (!check->is_compiling)
		return NULL;
	if (code == ERRCODE_READ_ONLY_SQL_TRANSACTION)
		return "its template writes to the database";
	if ((code == ERRCODE_UNDEFINED_TABLE || code == ERRCODE_UNDEFINED_COLUMN ||
	     code == ERRCODE_UNDEFINED_SCHEMA || code == ERRCODE_UNDEFINED_FUNCTION) &&
	    has_unbuilt_input(check->checker, check->node))
		return "its template queries a relation that is not built";
	return NULL;
}

static void
leave_unchecked(NodeCheck *check, Place place, const char *reason)
{
	check->is_unchecked = true;
	checker_report(check->checker,
	               finding_create(SEVERITY_NOT_CHECKED, check->node, place, reason, NULL));
}

/* A source that has no columns is left for the analyser to find missing. */
static const Resource *
find_unknown_parent(const Checker *checker, const Resource *node)
{
	ListCell *cell;

	foreach(cell, node->parents)
	{
		const Resource *parent = lfirst(cell);

		if (node_is_one_of(parent, REFABLE_TYPES) && checker->result.columns[parent->index] == NULL)
			return parent;
	}
	return NULL;
}

static void
analyse_node(NodeCheck *check)
{
	const Resource *node = check->node;
	const Resource *unknown = find_unknown_parent(check->checker, node);
	const ErrorData *error;
	const char *excuse;
	Finding *finding;

	if (unknown != NULL)
	{
		leave_unchecked(check, node->place,
		                psprintf("the columns of \"%s\" are unknown", unknown->name));
		return;
	}
	error = transaction_try_and_undo(check_in_transaction, check);
	if (error == NULL)
		return;

	finding = finding_of_error(node, error);
	excuse = excuse_for(check, error);
	if (excuse != NULL)
		leave_unchecked(check, finding->place, excuse);
	else
		checker_report(check->checker, finding);
}

/* What cannot be analysed, or need not be, is taken as it is built or declared. */
static void
check_node(Checker *checker, const Resource *node, bool is_wanted)
{
	NodeCheck check = {.checker = checker, .node = node, .is_unchecked = !is_wanted};

	if (is_wanted)
		analyse_node(&check);
	if (check.is_unchecked && node_is_one_of(node, HAS_COLUMNS) &&
	    checker->result.columns[node->index] == NULL)
		transaction_try_and_undo(check_in_transaction, &check);
	else if (!value_is_true(dict_get(dict_get(node->config, "contract"), "enforced")))
		columns_check_described(checker, node);
}

/* Parents first.  Seeds lead, because a source may be the table of one. */
static List *
order_nodes(const Manifest *manifest)
{
	int *waiting = palloc(list_length(manifest->nodes) * sizeof(int));
	List *first = NIL;
	List *order = NIL;
	ListCell *cell;

	foreach(cell, manifest->nodes)
	{
		Resource *node = lfirst(cell);

		waiting[node->index] = list_length(node->parents);
		if (node->parents == NIL && node_is_one_of(node, TYPE_BIT(SEED) | TYPE_BIT(SOURCE)))
			first = lappend(first, node);
		else if (node->parents == NIL)
			order = lappend(order, node);
	}

	/* The list grows as it is read. */
	order = list_concat(first, order);
	for (int i = 0; i < list_length(order); i++)
	{
		foreach(cell, ((const Resource *) list_nth(order, i))->children)
		{
			if (--waiting[((const Resource *) lfirst(cell))->index] == 0)
				order = lappend(order, lfirst(cell));
		}
	}
	return order;
}

/* The selected nodes, and those of their ancestors whose columns only their code can tell. */
static Bitmapset *
find_wanted(const NodeTask *task, const List *order, Bitmapset **parents)
{
	Bitmapset *wanted = NULL;

	for (int i = list_length(order) - 1; i >= 0; i--)
	{
		const Resource *node = list_nth(order, i);
		ListCell *cell;

		if (!node_is_one_of(node, HAS_COLUMNS | TYPE_BIT(TEST)) ||
		    !(bms_is_member(node->index, task->selected) ||
		      (bms_is_member(node->index, *parents) &&
		       (node_is_ephemeral(node) || !OidIsValid(node_find_relation(node))))))
			continue;
		wanted = bms_add_member(wanted, node->index);
		foreach(cell, node->parents)
			*parents = bms_add_member(*parents, ((const Resource *) lfirst(cell))->index);
	}
	return wanted;
}

/* What the project builds comes before a source of the same name. */
static Value
index_relations(const Manifest *manifest)
{
	Value makers = value_dict();
	ListCell *cell;

	foreach(cell, manifest->nodes)
	{
		const Resource *node = lfirst(cell);

		if (node_is_one_of(node, HAS_COLUMNS) && !node_is_ephemeral(node) &&
		    (node->type != RESOURCE_SOURCE || dict_find(makers, key_of_node(node)) == NULL))
			dict_put(makers, key_of_node(node), value_int(node->index));
	}
	return makers;
}

/* A hook that cannot be rendered here tells nothing, and is no mistake. */
static void
read_run_hooks(Checker *checker)
{
	ListCell *cell;

	foreach(cell, checker->task->manifest->nodes)
	{
		NodeCheck check = {.checker = checker, .node = lfirst(cell)};

		if (check.node->type == RESOURCE_OPERATION &&
		    value_contains(node_tags(check.node), value_string("on-run-start")))
			transaction_try_and_undo(check_in_transaction, &check);
	}
}

Inspection
check_project(const NodeTask *task, bool with_lineage)
{
	const Manifest *manifest = task->manifest;
	Checker checker = {
	    .task = task,
	    .with_lineage = with_lineage,
	    .result.columns = (TupleDesc *) palloc0(list_length(manifest->nodes) * sizeof(TupleDesc)),
	    .result.compiled_sql =
	        (const char **) palloc0(list_length(manifest->nodes) * sizeof(char *)),
	    .makers = index_relations(manifest),
	    .reported = value_set(UNDEFINED),
	    .finder = column_finder_create(task, true),
	    .memory = CurrentMemoryContext,
	};
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform check", ALLOCSET_DEFAULT_SIZES);
	List *order = order_nodes(manifest);
	Bitmapset *parents = NULL;
	Bitmapset *wanted = find_wanted(task, order, &parents);
	ListCell *cell;

	initStringInfo(&checker.run_hooks);
	MemoryContextSwitchTo(scratch);
	read_run_hooks(&checker);
	foreach(cell, order)
	{
		const Resource *node = lfirst(cell);

		MemoryContextReset(scratch);
		if (bms_is_member(node->index, wanted) || bms_is_member(node->index, parents))
			check_node(&checker, node, bms_is_member(node->index, wanted));
	}
	foreach(cell, order)
	{
		MemoryContextReset(scratch);
		traps_check_node(&checker, lfirst(cell));
	}
	MemoryContextSwitchTo(checker.memory);
	MemoryContextDelete(scratch);
	return checker.result;
}
