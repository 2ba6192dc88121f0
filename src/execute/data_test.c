/*
 * data_test.c
 *		Running a data test, and storing the rows that it finds.
 */
#include "postgres.h"

#include "executor/tstoreReceiver.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "base/query_rows.h"
#include "context/statement.h"
#include "execute/data_test.h"
#include "execute/stage.h"
#include "execute/view.h"
#include "manifest/config.h"
#include "value/number.h"

#define FAILURES_NAME "xform_failing_rows"
#define ANY_ROWS "!= 0" /* the default thresholds */

/* What the bundled materialization calls, and the code below stands for. */
static const char *const test_macros[] = {"get_test_sql", "get_limit_subquery_sql",
                                          "should_store_failures", "statement"};

bool
data_test_stores_failures(const Invocation *invocation, const Resource *test)
{
	Value setting = dict_get(test->config, "store_failures");

	return value_is_absent(setting) ? invocation->options->store_failures : value_is_true(setting);
}

static const char *
setting_of(const Resource *test, const char *key)
{
	return value_to_cstring(dict_get(test->config, key));
}

void
data_test_release(DataTest *test)
{
	if (test->rows)
		tuplestore_end(test->rows);
	test->rows = NULL;
}

/* Keeps the query's rows, with nothing left in TOAST tables, and returns SQL that reads them. */
static SqlText
keep_rows(DataTest *test, const SqlText *sql)
{
	Query *query = query_analyze(sql);
	DestReceiver *receiver = CreateDestReceiver(DestTuplestore);
	EphemeralNamedRelation relation = palloc(sizeof(EphemeralNamedRelationData));
	SqlText reader = {.text = "select * from " FAILURES_NAME, .environment = create_queryEnv()};

	test->columns = query_columns(query);
	test->rows = tuplestore_begin_heap(false, true, work_mem);
	SetTuplestoreDestReceiverParams(receiver, test->rows, CurrentMemoryContext, true, NULL, NULL);
	relation->md = (EphemeralNamedRelationMetadataData){
	    .name = pstrdup(FAILURES_NAME),
	    .tupdesc = test->columns,
	    .enrtype = ENR_NAMED_TUPLESTORE,
	    .enrtuples = (double) query_execute(sql, query, receiver)};
	relation->reldata = test->rows;
	register_ENR(reader.environment, relation);
	return reader;
}

static SqlText
verdict_sql(const Resource *node, const SqlText *rows)
{
	const char *calculation = setting_of(node, "fail_calc");

	return query_surround(
	    psprintf("select %s as failures, %s %s as should_warn, %s %s as should_error from (\n",
	             calculation, calculation, setting_of(node, "warn_if"), calculation,
	             setting_of(node, "error_if")),
	    rows, ") dbt_internal_test", config_place(node, "fail_calc"));
}

static void
prepare_natively(DataTest *test, const SqlText *compiled)
{
	const Resource *node = test->result->node;
	Value limit = dict_get(node->config, "limit");
	const char *header = dict_get_string(node->config, "sql_header");
	SqlText sql = *compiled;

	if (header &&
	    value_is_true(manifest_flag(test->task->manifest, "require_sql_header_in_test_configs")))
		query_run(&(SqlText){.text = header}, QUERY_FETCH_NONE);
	if (!value_is_absent(limit))
		sql = query_surround("", &sql, psprintf("limit %s", value_to_cstring(limit)),
		                     config_place(node, "limit"));
	test->failing = sql;
	if (data_test_stores_failures(test->task->invocation, node))
		sql = keep_rows(test, &sql);
	test->sql = verdict_sql(node, &sql);
}

/* The materialization to run, or NULL if the native code will do. */
static const Macro *
find_macro(Context *context, const Resource *node)
{
	const char *name = setting_of(node, "materialized");
	const Macro *macro = context_find_materialization(context, name);

	if (macro == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
		        errmsg("materialization \"%s\" does not exist", name));
	if (!macro_is_bundled(macro))
		return macro;
	for (size_t i = 0; i < lengthof(test_macros); i++)
	{
		if (context_find_override(context, test_macros[i]))
			return macro;
	}
	return NULL;
}

static QueryResult
run_macro(DataTest *test, Context *context, const Macro *macro)
{
	const Resource *node = test->result->node;
	QueryResult verdict;

	context_run_macro(context, macro, NULL);
	if (!statement_find_result(context, "main", &verdict))
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
		        errmsg("macro \"%s\" did not run a statement named \"main\"", macro->name));

	test->stored_by_macro = true;
	if (data_test_stores_failures(test->task->invocation, node) &&
	    OidIsValid(node_find_relation(node)))
		keep_rows(test, &(SqlText){.text = psprintf("TABLE %s", node_relation_name(node))});
	return verdict;
}

static Value
verdict_field(const QueryResult *verdict, const char *name)
{
	if (list_count(verdict->rows) != 1)
		ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
		        errmsg("a test's calculation must give one row, but gave %d",
		               list_count(verdict->rows)),
		        errhint("Use an aggregate in fail_calc."));
	for (int i = 0; i < list_count(verdict->column_names); i++)
	{
		if (pg_strcasecmp(list_items(verdict->column_names)[i].string, name) == 0)
			return list_items(list_items(verdict->rows)[0])[i];
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
	        errmsg("a test's calculation must give a column \"%s\"", name));
}

static bool
verdict_says(const QueryResult *verdict, const char *name)
{
	Value field = verdict_field(verdict, name);
	bool answer;

	if (field.kind == VALUE_STRING && parse_bool(field.string, &answer))
		return answer;
	return value_is_true(field);
}

static int64
count_failures(const QueryResult *verdict, const Resource *node)
{
	Value count = verdict_field(verdict, "failures");
	Value whole = value_is_number(count) ? value_try_integer(count, 10) : UNDEFINED;

	if (whole.kind != VALUE_INT)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		        errmsg("fail_calc \"%s\" must give an integer, but gave %s",
		               setting_of(node, "fail_calc"),
		               value_is_absent(count) ? "NULL" : value_to_cstring(count)),
		        value_is_absent(count) ? errhint("Wrap it in coalesce(..., 0).") : 0);
	return whole.integer;
}

static Value
read_verdict(const QueryResult *row, const Resource *node)
{
	Value verdict = value_list();

	list_push(verdict, value_int(count_failures(row, node)));
	list_push(verdict, value_bool(verdict_says(row, "should_warn")));
	list_push(verdict, value_bool(verdict_says(row, "should_error")));
	return verdict;
}

static Value
fetch_verdict(SqlText sql, const Resource *node, Snapshot snapshot)
{
	MemoryContext analysis =
	    AllocSetContextCreate(CurrentMemoryContext, "xform test", ALLOCSET_DEFAULT_SIZES);
	MemoryContext memory = MemoryContextSwitchTo(analysis);
	Query *query = query_analyze(&sql);
	QueryResult row = {0};

	MemoryContextSwitchTo(memory);
	sql.snapshot = snapshot;
	query_execute(&sql, query, query_rows_receiver(&row, QUERY_FETCH_ALL));
	MemoryContextDelete(analysis);
	return read_verdict(&row, node);
}

Value
data_test_verdict(const DataTest *test, Snapshot snapshot)
{
	return fetch_verdict(test->sql, test->result->node, snapshot);
}

bool
data_test_only_counts(const DataTest *test)
{
	return strcmp(setting_of(test->result->node, "fail_calc"), "count(*)") == 0;
}

Value
data_test_verdict_on_no_rows(const DataTest *test, Snapshot snapshot)
{
	const Resource *node = test->result->node;
	Value pass[] = {value_int(0), value_bool(false), value_bool(false)};
	SqlText sql;

	if (strcmp(setting_of(node, "warn_if"), ANY_ROWS) == 0 &&
	    strcmp(setting_of(node, "error_if"), ANY_ROWS) == 0)
		return value_tuple(lengthof(pass), pass);
	sql = verdict_sql(node, &(SqlText){.text = "select where false"});
	return fetch_verdict(sql, node, snapshot);
}

void
data_test_judge(DataTest *test, Value verdict)
{
	NodeResult *result = test->result;
	const Resource *node = result->node;
	int64 failures = list_items(verdict)[0].integer;
	bool should_warn = list_items(verdict)[1].boolean;
	bool should_error = list_items(verdict)[2].boolean;
	const char *threshold = "warn_if";

	if (pg_strcasecmp(setting_of(node, "severity"), "error") == 0 && should_error)
	{
		result->status = NODE_FAIL;
		threshold = "error_if";
	}
	else if (!should_warn)
		result->status = NODE_PASS;
	else if (invocation_warning_is_error(test->task->invocation, "LogTestResult"))
		result->status = NODE_FAIL;
	else
		result->status = NODE_WARN;

	test->is_judged = true;
	result->failures = result->status == NODE_PASS ? 0 : failures;
	if (result->status != NODE_PASS)
		result->message =
		    psprintf("Got " INT64_FORMAT " result%s, configured to %s if %s", failures,
		             failures == 1 ? "" : "s", result->status == NODE_FAIL ? "fail" : "warn",
		             setting_of(node, threshold));
}

void
data_test_prepare(DataTest *test)
{
	const Resource *node = test->result->node;
	Compiler *compiler = task_compiler(test->task, node);
	Context *context = compiler_context(compiler);
	const Macro *macro;
	SqlText sql;

	data_test_release(test);
	test->is_judged = false;
	*test->result = *result_create(node);
	sql = compile_node(compiler);
	test->result->compiled_sql = sql.text;

	macro = find_macro(context, node);
	if (macro)
	{
		QueryResult row = run_macro(test, context, macro);

		test->result->reason = "a macro runs it";
		data_test_judge(test, read_verdict(&row, node));
		return;
	}
	prepare_natively(test, &sql);
	if (test->rows)
	{
		test->result->reason = "it stores its failures";
		data_test_judge(test, data_test_verdict(test, NULL));
	}
}

static void
produce_kept_rows(void *arg, RowWriter *writer)
{
	const DataTest *test = arg;
	TupleTableSlot *row = MakeSingleTupleTableSlot(test->columns, &TTSOpsMinimalTuple);

	tuplestore_select_read_pointer(test->rows, 0);
	tuplestore_rescan(test->rows);
	while (tuplestore_gettupleslot(test->rows, true, false, row))
	{
		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(row);
		writer_put(writer, row->tts_values, row->tts_isnull);
	}
	ExecDropSingleTupleTableSlot(row);
}

void
data_test_store(DataTest *test, bool rolled_back)
{
	const Resource *node = test->result->node;
	Build *build;

	if (test->rows == NULL || (test->stored_by_macro && !rolled_back))
		return;

	build = build_open(test->task, node);
	if (!rolled_back && !test->task->invocation->options->atomic &&
	    strcmp(setting_of(node, "store_failures_as"), "view") == 0)
	{
		build->sql = test->failing;
		view_materialize(build);
	}
	else
		table_build(
		    build,
		    &(RowSource){.columns = test->columns, .produce = produce_kept_rows, .arg = test});
	build_record(build);
}
