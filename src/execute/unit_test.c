/*
 * unit_test.c
 *		Running a model's SQL on fixed inputs.
 *
 * Each input becomes a CTE of the model's query, so a unit test creates nothing and reads no
 * table's rows.
 */
#include "postgres.h"

#include "base/transaction.h"
#include "compile/compile.h"
#include "execute/unit_test.h"
#include "execute/unit_test_columns.h"
#include "execute/unit_test_compare.h"
#include "value/text.h"

typedef struct UnitTest
{
	const NodeTask *task;
	NodeResult *result;
	const Resource *model;
	Value overrides;
	const Invocation *invocation; /* with the overridden vars and env */
	bool trust_relations;
	ColumnFinder *finder;
	Value inputs; /* the SQL of each, by its node's unique id */
} UnitTest;

/* dbt's extension points for unit tests, whose work is done here without them. */
static const char *const unused_macros[] = {
    "get_fixture_sql",   "get_expected_sql",      "format_row",
    "get_unit_test_sql", "validate_fixture_rows", "get_columns_for_unit_tests"};

static void
refuse_overrides(Context *context)
{
	const Macro *macro = context_find_materialization(context, "unit");
	PlaceFrame frame;

	for (size_t i = 0; i < lengthof(unused_macros) && macro == NULL; i++)
		macro = context_find_override(context, unused_macros[i]);
	if (macro == NULL)
		return;
	place_push(&frame, macro->place, NULL);
	runtime_raise_with_hint(FAULT_UNSUPPORTED, "xform makes and compares fixtures itself.",
	                        "unit tests cannot use the project's own macro \"%s\"", macro->name);
}

static Value
overridden(Value names, Value overrides)
{
	Value merged = value_dict();

	dict_update(merged, names);
	dict_update(merged, overrides);
	return merged;
}

static const Invocation *
invocation_for_test(const Invocation *run, Value overrides)
{
	Invocation *invocation = palloc(sizeof(Invocation));
	Options *options = palloc(sizeof(Options));

	/* A fixture is read whole, whatever part of real tables the run reads. */
	*options = *run->options;
	options->empty = false;
	options->sample = NULL;
	*invocation = *run;
	invocation->options = options;
	invocation->vars = overridden(run->vars, dict_get(overrides, "vars"));
	invocation->env = overridden(run->env, dict_get(overrides, "env_vars"));
	return invocation;
}

static const char *
stand_in_for_input(void *arg, const Resource *node)
{
	const UnitTest *test = arg;
	const char *sql = dict_get_string(test->inputs, node->unique_id);

	if (sql == NULL && node != test->model)
		runtime_raise_with_hint(FAULT_UNDEFINED,
		                        "List it under \"given\"; \"rows: []\" makes it empty.",
		                        "unit test \"%s\" gives no rows for %s \"%s\"",
		                        test->task->node->name, resource_type_name(node->type), node->name);
	return sql;
}

static Compiler *
create_compiler(UnitTest *test)
{
	Compiler *compiler = compiler_create(&(CompileSpec){
	    .manifest = test->task->manifest,
	    .invocation = test->invocation,
	    .selected = test->task->selected,
	    .node = test->model,
	    .stand_in = stand_in_for_input,
	    .stand_in_arg = test,
	});
	Context *context = compiler_context(compiler);

	dict_each(macro, dict_get(test->overrides, "macros"))
		context_override(context, value_to_cstring(macro->key), value_copy(macro->value));
	return compiler;
}

static void
record_reference(void *stage, const Reference *reference)
{
	*(Reference *) stage = *reference;
}

/* The node that "ref('orders')", "source('shop', 'orders')" or "this" means. */
static const Resource *
find_input(const UnitTest *test, Value input, Place place)
{
	const Manifest *manifest = test->task->manifest;
	const Resource *node = test->task->node;
	const char *text = string_strip(value_to_string(input), NONE, STRIP_BOTH).string;
	Reference reference = {0};
	Context *context;
	const Resource *found;

	if (strcmp(text, "this") == 0)
		return test->model;
	context = context_create(&(ContextSpec){
	    .phase = PHASE_PARSE,
	    .invocation = test->invocation,
	    .manifest = manifest,
	    .package = manifest_find_package(manifest, node->package_name),
	    .node = test->model,
	    .hooks = {.stage = &reference, .record_reference = record_reference},
	});
	render_expression(context_render(context), text, place);
	if (reference.name == NULL ||
	    (reference.kind != REFERENCE_REF && reference.kind != REFERENCE_SOURCE))
		runtime_raise(FAULT_VALUE, "the input \"%s\" is not ref(...), source(...) or this", text);
	found = manifest_resolve(manifest, &reference, node->package_name);
	if (found == NULL)
		manifest_raise_unresolved(manifest, &reference, node);
	return found;
}

/* The model's own table has the columns that a first build from the other inputs would give it. */
static TupleDesc
columns_of_this(UnitTest *test)
{
	TupleDesc columns = column_finder_look_up(test->finder, test->model);
	Compiler *compiler;
	SqlText sql;

	if (columns != NULL)
		return columns;
	compiler = create_compiler(test);
	context_override(compiler_context(compiler), "is_incremental", value_bool(false));
	sql = compile_node(compiler);
	return query_columns(query_analyze(&sql));
}

static void
add_input(UnitTest *test, const Resource *node, const Fixture *fixture)
{
	const char *sql = fixture->sql.text;
	PlaceFrame frame;

	place_push(&frame, fixture->place, NULL);
	if (sql != NULL)
		query_analyze(&fixture->sql); /* alone, so that a mistake is blamed on the fixture */
	else
		sql = fixture_rows_to_sql(fixture->rows,
		                          node == test->model ? columns_of_this(test)
		                                              : column_finder_find(test->finder, node),
		                          node->name);
	place_pop(&frame);
	dict_set(test->inputs, node->unique_id, value_string(sql));
}

static Place
place_of_entry(const UnitTest *test, Value entry)
{
	Place place = test->task->node->place;

	if (dict_count(entry) > 0 && dict_entries(entry)->line > 0)
		place.line = dict_entries(entry)->line;
	return place;
}

static void
add_inputs(UnitTest *test)
{
	Value given = dict_get(test->task->node->properties, "given");
	Compiler *compiler = create_compiler(test);
	const Fixture *own_rows = NULL;

	list_each(entry, given)
	{
		Place place = place_of_entry(test, *entry);
		const Resource *node;
		const Fixture *fixture;
		PlaceFrame frame;

		place_push(&frame, place, NULL);
		node = find_input(test, dict_get(*entry, "input"), place);
		place_pop(&frame);
		fixture = fixture_read(*entry, place, node, compiler);
		if (node == test->model)
			own_rows = fixture;
		else
			add_input(test, node, fixture);
	}
	if (own_rows != NULL)
		add_input(test, test->model, own_rows);
}

static void
run_test(void *arg)
{
	UnitTest *test = arg;
	const Resource *node = test->task->node;
	Value expect = dict_get(node->properties, "expect");
	NodeResult *result = test->result;
	const Fixture *expected;
	Compiler *compiler;
	SqlText sql;
	PlaceFrame frame;

	place_push(&frame, node->place, NULL);
	test->finder = column_finder_create(test->task, test->trust_relations);
	test->inputs = value_dict();
	add_inputs(test);
	expected =
	    fixture_read(expect, place_of_entry(test, expect), test->model, create_compiler(test));
	compiler = create_compiler(test);
	refuse_overrides(compiler_context(compiler));
	sql = compile_node(compiler);
	result->compiled_sql = sql.text;
	result->message = compare_with_fixture(&sql, expected, test->model->name);
	result->failures = result->message != NULL;
	result->status = result->message != NULL ? NODE_FAIL : NODE_PASS;
	place_pop(&frame);
}

void
unit_test_run(const NodeTask *task, NodeResult *result)
{
	Value overrides = dict_get(task->node->properties, "overrides");
	UnitTest test = {
	    .task = task,
	    .result = result,
	    .model = linitial(task->node->parents),
	    .overrides = overrides,
	    .invocation = invocation_for_test(task->invocation, overrides),
	    .trust_relations = true,
	};
	ErrorData *error = transaction_try(run_test, &test);

	/* An input may have gained the column since it was last built. */
	if (error != NULL && error->sqlerrcode == ERRCODE_UNDEFINED_COLUMN)
	{
		ErrorData *second;

		test.trust_relations = false;
		second = transaction_try(run_test, &test);
		if (second == NULL || second->sqlerrcode == ERRCODE_UNDEFINED_COLUMN)
			error = second;
	}
	if (error != NULL)
		ReThrowError(error);
}
