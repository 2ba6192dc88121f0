/*
 * unit_test_columns.c
 *		The columns of a unit test's inputs, whether or not they have been built.
 *
 * A model that has no relation is compiled and analysed, but not run.  Any of its own parents that
 * has none is replaced by an empty query with the right columns, found in the same way.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/files.h"
#include "catalog/pg_type.h"
#include "compile/defer.h"
#include "context/column.h"
#include "execute/seed.h"
#include "execute/unit_test_columns.h"
#include "execute/unit_test_fixture.h"
#include "miscadmin.h"
#include "parser/parse_type.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "value/text.h"

struct ColumnFinder
{
	CompileSpec spec; /* but for the node */
	bool trust_relations;
	TupleDesc *found; /* by the node's index */
	MemoryContext memory;
};

/* What a snapshot adds to its query's columns. */
static const struct
{
	const char *name;
	bool is_time;
} snapshot_columns[] = {
    {"dbt_scd_id"},         {"dbt_updated_at", true}, {"dbt_valid_from", true},
    {"dbt_valid_to", true}, {"dbt_is_deleted"},
};

/* The relation that has the node's columns, or InvalidOid. */
static Oid
trusted_relation(const ColumnFinder *finder, const Resource *node)
{
	RelationName name = defer_resolve(&finder->spec, node);

	if (node_is_ephemeral(node) ||
	    (!finder->trust_relations && node_is_one_of(node, TYPE_BIT(MODEL) | TYPE_BIT(SEED))))
		return InvalidOid;
	return relation_find(&name);
}

static TupleDesc
columns_of_table(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	TupleDesc columns = relation_live_columns(relid);

	relation_close(relation, AccessShareLock);
	return columns;
}

/* NULL unless the node lists columns, each with its type. */
static TupleDesc
declared_columns(const Resource *node)
{
	Value declared = dict_get(node->properties, "columns");
	TupleDesc columns = CreateTemplateTupleDesc(dict_count(declared));
	AttrNumber number = 0;
	PlaceFrame frame;

	dict_each(column, declared)
	{
		const char *type_name = dict_get_string(column->value, "data_type");
		Value name = value_to_string(column->key);
		Oid type;
		int32 typmod;

		if (type_name == NULL)
			return NULL;
		place_push(&frame, node->place, NULL);
		parseTypeString(column_translate_type(type_name), &type, &typmod, NULL);
		place_pop(&frame);
		if (!value_is_true(dict_get(column->value, "quote")))
			name = string_lower(name);
		TupleDescInitEntry(columns, ++number, name.string, type, typmod, 0);
	}
	return number > 0 ? columns : NULL;
}

TupleDesc
column_finder_look_up(ColumnFinder *finder, const Resource *node)
{
	Oid relid = trusted_relation(finder, node);

	if (OidIsValid(relid))
		return columns_of_table(relid);
	if (node->type == RESOURCE_SOURCE ||
	    value_is_true(dict_get(dict_get(node->config, "contract"), "enforced")))
		return declared_columns(node);
	return NULL;
}

static bool
needs_stand_in(const ColumnFinder *finder, const Resource *node)
{
	return node_is_one_of(node, REFABLE_TYPES | TYPE_BIT(SOURCE)) &&
	       !OidIsValid(trusted_relation(finder, node));
}

static const char *
stand_in_for_parent(void *arg, const Resource *node)
{
	ColumnFinder *finder = arg;

	if (node == finder->spec.node || !needs_stand_in(finder, node))
		return NULL;
	return fixture_rows_to_sql(NIL, column_finder_find(finder, node), node->name);
}

TupleDesc
column_finder_add_snapshot_columns(TupleDesc selected, Value config)
{
	const char *updated_at = dict_get_string(config, "updated_at");
	bool marks_deletes = value_equals(dict_get(config, "hard_deletes"), value_string("new_record"));
	int added = (int) lengthof(snapshot_columns) - !marks_deletes;
	TupleDesc columns = CreateTemplateTupleDesc(selected->natts + added);
	Oid time_type = TIMESTAMPOID;

	for (int i = 0; i < selected->natts; i++)
	{
		AttrNumber number = (AttrNumber) (i + 1);
		const FormData_pg_attribute *column = TupleDescAttr(selected, i);

		TupleDescCopyEntry(columns, number, selected, number);
		if (updated_at != NULL && pg_strcasecmp(updated_at, NameStr(column->attname)) == 0)
			time_type = column->atttypid;
	}
	for (int i = 0; i < added; i++)
	{
		const char *name = snapshot_columns[i].name;
		const char *renamed = dict_get_string(dict_get(config, "snapshot_meta_column_names"), name);

		TupleDescInitEntry(columns, (AttrNumber) (selected->natts + i + 1),
		                   renamed != NULL ? renamed : name,
		                   snapshot_columns[i].is_time ? time_type : TEXTOID, -1, 0);
	}
	return columns;
}

static void
explain_analysis(void *arg)
{
	errcontext("finding the columns of \"%s\", which has not been built",
	           ((const Resource *) arg)->name);
}

static TupleDesc
analyze_node(ColumnFinder *finder, const Resource *node)
{
	ErrorContextCallback explanation = {error_context_stack, explain_analysis,
	                                    unconstify(Resource *, node)};
	const Resource *outer = finder->spec.node;
	Compiler *compiler;
	SqlText sql;
	TupleDesc columns;

	finder->spec.node = node;
	compiler = compiler_create(&finder->spec);
	context_override(compiler_context(compiler), "is_incremental", value_bool(false));
	error_context_stack = &explanation;
	sql = compile_node(compiler);
	columns = query_columns(query_analyze(&sql));
	error_context_stack = explanation.previous;
	finder->spec.node = outer;
	return node->type == RESOURCE_SNAPSHOT
	           ? column_finder_add_snapshot_columns(columns, node->config)
	           : columns;
}

/* A worker is sent only the files of the seeds that it loads. */
static TupleDesc
columns_of_seed(const ColumnFinder *finder, const Resource *node)
{
	Resource seed = *node;

	if (seed.csv == NULL)
		seed.csv = files_read_of_run(finder->spec.invocation->run_id, seed.place.path);
	return seed_columns(&seed);
}

static TupleDesc
derive_columns(ColumnFinder *finder, const Resource *node)
{
	TupleDesc columns = column_finder_look_up(finder, node);

	if (columns != NULL)
		return columns;
	if (node->type == RESOURCE_SEED)
		return columns_of_seed(finder, node);
	if (node->type == RESOURCE_SOURCE)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
		        errmsg("the columns of source %s are unknown, as it does not exist",
		               node_relation_name(node)),
		        errhint("Create it, list its columns with their data_type, or write the fixture "
		                "in the format \"sql\"."));
	return analyze_node(finder, node);
}

static void
remember_columns(ColumnFinder *finder, const Resource *node)
{
	MemoryContext scratch =
	    AllocSetContextCreate(finder->memory, "xform columns", ALLOCSET_SMALL_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(scratch);
	TupleDesc columns = derive_columns(finder, node);

	MemoryContextSwitchTo(finder->memory);
	finder->found[node->index] = CreateTupleDescCopy(columns);
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(scratch);
}

/* Adds to the stack the parents whose columns are needed to find the node's. */
static List *
push_unknown_parents(ColumnFinder *finder, const Resource *node, List *stack)
{
	ListCell *cell;

	if (column_finder_look_up(finder, node) != NULL)
		return stack;
	foreach(cell, node->parents)
	{
		Resource *parent = lfirst(cell);

		if (finder->found[parent->index] == NULL && needs_stand_in(finder, parent))
			stack = lappend(stack, parent);
	}
	return stack;
}

/* Ancestors come first, from a stack: a chain of unbuilt models can be too long to recurse down. */
TupleDesc
column_finder_find(ColumnFinder *finder, const Resource *node)
{
	List *stack = list_make1(unconstify(Resource *, node));

	while (stack != NIL)
	{
		const Resource *top = llast(stack);

		CHECK_FOR_INTERRUPTS();
		if (finder->found[top->index] != NULL)
			stack = list_delete_last(stack);
		else
		{
			stack = push_unknown_parents(finder, top, stack);
			if (llast(stack) == top)
				remember_columns(finder, top);
		}
	}
	return finder->found[node->index];
}

ColumnFinder *
column_finder_create(const NodeTask *task, bool trust_relations)
{
	ColumnFinder *finder = palloc0(sizeof(ColumnFinder));

	finder->spec = (CompileSpec){
	    .manifest = task->manifest,
	    .invocation = task->invocation,
	    .selected = task->selected,
	    .stand_in = stand_in_for_parent,
	    .stand_in_arg = finder,
	};
	finder->trust_relations = trust_relations;
	finder->found = (TupleDesc *) palloc0(list_length(task->manifest->nodes) * sizeof(TupleDesc));
	finder->memory = CurrentMemoryContext;
	return finder;
}
