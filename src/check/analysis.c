/*
 * analysis.c
 *		Giving a node's SQL to the server's analyser, although its parents are not built.
 *
 * A relation that lacks the columns it would have is replaced, in the raw parse tree, by an
 * ephemeral named relation that has them.  That takes no lock and writes no catalog.
 *
 * The analyser stops at its first error.  If that is an unknown column or function, it is excused,
 * by reading it as NULL, and the SQL is analysed again to find the next.
 */
#include "postgres.h"

#include "base/transaction.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "check/checker.h"
#include "manifest/config.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/analyze.h"
#include "parser/parser.h"
#include "utils/lsyscache.h"

#define MAX_ATTEMPTS 20

/* What one attempt has learnt of the SQL.  Positions are in bytes. */
typedef struct Attempt
{
	Analysis *analysis;
	List *excused; /* positions, from earlier attempts too */
	int error_position;

	/* From the raw parse tree. */
	List *tables;
	List *cte_names;
	List *columns;
	List *calls;
	List *calls_in_from;
	bool needs_storage; /* it uses what only a real table has */

	List *stand_ins; /* of Resource */
	QueryEnvironment *environment;
} Attempt;

Value
relation_key(const char *schema, const char *name)
{
	return value_pair(value_string(schema), value_string(name));
}

static const Resource *
find_in(const Checker *checker, Value nodes, const char *schema, const char *name)
{
	const DictEntry *entry = dict_find(nodes, relation_key(schema, name));

	return entry != NULL ? manifest_node(checker->task->manifest, (int) entry->value.integer)
	                     : NULL;
}

const Resource *
analysis_find_node(const Analysis *analysis, const char *schema, const char *name)
{
	const Resource *node = find_in(analysis->checker, analysis->referenced, schema, name);

	return node != NULL ? node
	                    : find_in(analysis->checker, analysis->checker->makers, schema, name);
}

TupleDesc
checker_expected_columns(const Checker *checker, const char *schema, const char *name)
{
	const Resource *maker = find_in(checker, checker->makers, schema, name);

	if (maker == NULL || !bms_is_member(maker->index, checker->unbuilt))
		return NULL;
	return checker->result.columns[maker->index];
}

static bool
gather_names(Node *node, void *arg)
{
	Attempt *attempt = arg;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (IsA(node, RangeVar))
		attempt->tables = lappend(attempt->tables, node);
	else if (IsA(node, ColumnRef))
		attempt->columns = lappend(attempt->columns, node);
	else if (IsA(node, FuncCall))
		attempt->calls = lappend(attempt->calls, node);
	else if (IsA(node, CommonTableExpr))
		attempt->cte_names =
		    lappend(attempt->cte_names, makeString(((CommonTableExpr *) node)->ctename));
	else if (IsA(node, RangeTableSample))
		attempt->needs_storage = true;
	else if (IsA(node, RangeFunction))
	{
		foreach(cell, ((RangeFunction *) node)->functions)
			attempt->calls_in_from = lappend(attempt->calls_in_from, linitial(lfirst(cell)));
	}
	return raw_expression_tree_walker(node, gather_names, attempt);
}

/* The schema that the name means; NULL for a CTE, or if there is no such relation. */
static char *
schema_of(const Attempt *attempt, RangeVar *table)
{
	Oid relid;

	if (table->schemaname != NULL)
		return table->schemaname;
	relid = RelnameGetRelid(table->relname);
	if (!OidIsValid(relid) || list_member(attempt->cte_names, makeString(table->relname)))
		return NULL;
	return get_namespace_name(get_rel_namespace(relid));
}

/* The stand-in is named by the node's unique id, and the table's own name stays as an alias. */
static void
stand_in_for_table(Attempt *attempt, RangeVar *table, const Resource *node, TupleDesc columns)
{
	char *name = pstrdup(node->unique_id);

	if (get_ENR(attempt->environment, name) == NULL)
	{
		EphemeralNamedRelation relation = palloc0(sizeof(EphemeralNamedRelationData));

		relation->md = (EphemeralNamedRelationMetadataData){
		    .name = name, .tupdesc = columns, .enrtype = ENR_NAMED_TUPLESTORE};
		register_ENR(attempt->environment, relation);
		attempt->stand_ins = lappend(attempt->stand_ins, unconstify(Resource *, node));
	}
	if (table->alias == NULL)
		table->alias = makeAlias(table->relname, NIL);
	table->catalogname = NULL;
	table->schemaname = NULL;
	table->relname = name;
}

static void
replace_unbuilt_tables(Attempt *attempt)
{
	Analysis *analysis = attempt->analysis;
	ListCell *cell;

	analysis->tables = NIL;
	foreach(cell, attempt->tables)
	{
		RangeVar *table = lfirst(cell);
		char *schema = schema_of(attempt, table);
		TupleDesc columns = checker_expected_columns(analysis->checker, schema, table->relname);

		if (schema != NULL)
			analysis->tables =
			    lappend(analysis->tables, makeRangeVar(schema, table->relname, table->location));
		if (columns != NULL)
			stand_in_for_table(attempt, table, analysis_find_node(analysis, schema, table->relname),
			                   columns);
	}
	foreach(cell, attempt->columns)
	{
		ColumnRef *column = lfirst(cell);
		int count = list_length(column->fields);

		attempt->needs_storage |= equal(llast(column->fields), makeString("ctid"));
		if (count >= 3 &&
		    checker_expected_columns(analysis->checker, strVal(list_nth(column->fields, count - 3)),
		                             strVal(list_nth(column->fields, count - 2))))
			column->fields = list_copy_tail(column->fields, count - 2);
	}
}

static const char *
function_name(const FuncCall *call)
{
	return strVal(llast(call->funcname));
}

static bool
function_exists(const FuncCall *call)
{
	return FuncnameGetCandidates(call->funcname, -1, NIL, false, false, false, true) != NULL;
}

static void
add_problem(Attempt *attempt, Finding *finding, int position)
{
	Analysis *analysis = attempt->analysis;

	analysis->problems = lappend(analysis->problems, finding_locate(finding, analysis, position));
}

static bool
mentions_word(const char *text, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = text; at != NULL && *at != '\0'; at++)
	{
		if ((at == text || (!isalnum((unsigned char) at[-1]) && at[-1] != '_')) &&
		    pg_strncasecmp(at, word, length) == 0 && !isalnum((unsigned char) at[length]) &&
		    at[length] != '_')
			return true;
	}
	return false;
}

/* Whether a table or function of this name may well exist by the time that the node runs. */
static bool
is_made_first(const Analysis *analysis, const char *name)
{
	const Resource *node = analysis->node;
	Value hooks = config_hooks(node, "pre-hook");
	ListCell *cell;

	foreach(cell, node->parents)
	{
		const Resource *parent = lfirst(cell);

		if (parent->type == RESOURCE_FUNCTION && strcmp(node_table_name(parent), name) == 0)
			return true;
	}
	list_each(hook, hooks)
	{
		if (mentions_word(dict_get_string(*hook, "sql"), name))
			return true;
	}
	return mentions_word(dict_get_string(node->config, "sql_header"), name) ||
	       mentions_word(analysis->checker->run_hooks.data, name);
}

/*
 * Another warehouse's function is reported before the analyser can stumble over its arguments, as
 * it would over "day" in dateadd(day, 1, x).  An excused call becomes a column of the function's
 * name.
 */
static void
replace_excused_calls(Attempt *attempt)
{
	ListCell *cell;

	StaticAssertStmt(sizeof(ColumnRef) <= sizeof(FuncCall), "a column must fit in a call's place");
	foreach(cell, attempt->calls)
	{
		FuncCall *call = lfirst(cell);
		const char *name = function_name(call);
		const char *hint = list_length(call->funcname) == 1 ? dialect_function_hint(name) : NULL;
		ColumnRef column = {.type = T_ColumnRef, .location = call->location};

		if (!list_member_int(attempt->excused, call->location))
		{
			if (hint == NULL || list_member_ptr(attempt->calls_in_from, call) ||
			    function_exists(call) || is_made_first(attempt->analysis, name))
				continue;
			add_problem(attempt,
			            finding_create(SEVERITY_ERROR, attempt->analysis->node, (Place){0},
			                           psprintf("function %s does not exist", name), hint),
			            call->location);
			attempt->excused = lappend_int(attempt->excused, call->location);
		}
		column.fields = list_make1(llast(call->funcname));
		memcpy(call, &column, sizeof(column));
		attempt->calls = foreach_delete_current(attempt->calls, cell);
	}
}

static Node *
read_excused_column(ParseState *state, ColumnRef *column)
{
	const Attempt *attempt = state->p_ref_hook_state;

	if (!list_member_int(attempt->excused, column->location))
		return NULL;
	return (Node *) makeConst(UNKNOWNOID, -1, InvalidOid, -2, (Datum) 0, true, false);
}

static void
set_up_analyser(ParseState *state, void *attempt)
{
	state->p_pre_columnref_hook = read_excused_column;
	state->p_ref_hook_state = attempt;
}

/* An outer caller, such as PL/pgSQL, would move the position into the error's context. */
static void
note_error_position(void *arg)
{
	Attempt *attempt = arg;
	const char *text = attempt->analysis->sql.text;
	int position = geterrposition();

	attempt->error_position =
	    position > 0 ? pg_mbcharcliplen(text, (int) strlen(text), position - 1) : -1;
}

static void
attempt_analysis(void *arg)
{
	Attempt *attempt = arg;
	Analysis *analysis = attempt->analysis;
	ErrorContextCallback callback = {error_context_stack, note_error_position, attempt};
	List *script;
	RawStmt *statement;

	error_context_stack = &callback;
	script = raw_parser(analysis->sql.text, RAW_PARSE_DEFAULT);
	statement = list_length(script) == 1 ? linitial(script) : NULL;

	/* This raises, in the words of a build. */
	if (statement == NULL || !IsA(statement->stmt, SelectStmt) ||
	    ((SelectStmt *) statement->stmt)->intoClause != NULL)
		query_analyze(&analysis->sql);
	else
	{
		gather_names(statement->stmt, attempt);
		replace_unbuilt_tables(attempt);
		replace_excused_calls(attempt);
		analysis->query = parse_analyze_withcb(statement, analysis->sql.text, set_up_analyser,
		                                       attempt, attempt->environment);
	}
	error_context_stack = callback.previous;
}

/* The node of the list that the error points at, or NULL. */
static void *
find_culprit(const Attempt *attempt, const List *nodes)
{
	ListCell *cell;

	foreach(cell, nodes)
	{
		if (exprLocation(lfirst(cell)) == attempt->error_position)
			return lfirst(cell);
	}
	return NULL;
}

/* Grouping by a primary key lets a query select the other columns too. */
static bool
stand_in_lacks_key(const Attempt *attempt)
{
	ListCell *cell;

	foreach(cell, attempt->stand_ins)
	{
		const Resource *node = lfirst(cell);

		if (value_is_true(dict_get(dict_get(node->config, "contract"), "enforced")) &&
		    value_is_true(dict_get(node->properties, "primary_key")))
			return true;
	}
	return false;
}

/* Why the error need not happen in a build; or NULL. */
static const char *
reason_to_doubt(const Attempt *attempt, int code)
{
	const FuncCall *call = find_culprit(attempt, attempt->calls);
	const RangeVar *table = find_culprit(attempt, attempt->tables);
	const char *missing = NULL;

	if (call != NULL && !function_exists(call))
		missing = function_name(call);
	else if (table != NULL && code == ERRCODE_UNDEFINED_TABLE)
		missing = table->relname;

	if (missing != NULL && is_made_first(attempt->analysis, missing))
		return psprintf("it uses \"%s\", which is made only when the project runs", missing);
	if (attempt->stand_ins != NIL &&
	    (attempt->needs_storage || (code == ERRCODE_GROUPING_ERROR && stand_in_lacks_key(attempt))))
		return "it relies on the storage or the key of a parent that is not built";
	return NULL;
}

static const char *
missing_table_hint(const Attempt *attempt, const RangeVar *table)
{
	const Analysis *analysis = attempt->analysis;
	const Resource *meant = analysis_find_node(analysis, table->schemaname, table->relname);
	Reference reference = {.kind = REFERENCE_REF, .name = table->relname, .version = NONE};

	if (meant != NULL && meant->type == RESOURCE_SOURCE)
		return "Create the source's table, or list its columns with their data_type.";
	meant = manifest_resolve(analysis->checker->task->manifest, &reference,
	                         analysis->node->package_name);
	if (meant != NULL && meant != analysis->node)
		return psprintf("Perhaps you meant {{ ref('%s') }}.", meant->name);
	return NULL;
}

static const char *
better_hint(const Attempt *attempt, int code)
{
	const FuncCall *call = find_culprit(attempt, attempt->calls);
	const RangeVar *table = find_culprit(attempt, attempt->tables);

	if (attempt->error_position < 0)
		return NULL;
	if (code == ERRCODE_UNDEFINED_FUNCTION && call != NULL)
		return dialect_function_hint(function_name(call));
	if (code == ERRCODE_UNDEFINED_TABLE && table != NULL)
		return missing_table_hint(attempt, table);
	if (code == ERRCODE_SYNTAX_ERROR || code == ERRCODE_UNDEFINED_OBJECT ||
	    code == ERRCODE_UNDEFINED_FUNCTION)
		return dialect_syntax_hint(attempt->analysis->sql.text, attempt->error_position);
	return NULL;
}

/* Notes the error, unless the excuses may have caused it.  True if it can be excused in turn. */
static bool
judge_error(Attempt *attempt, const ErrorData *error)
{
	int code = error->sqlerrcode;
	const FuncCall *call = find_culprit(attempt, attempt->calls);
	bool bad_column = (code == ERRCODE_UNDEFINED_COLUMN || code == ERRCODE_UNDEFINED_TABLE ||
	                   code == ERRCODE_AMBIGUOUS_COLUMN) &&
	                  find_culprit(attempt, attempt->columns) != NULL;
	bool bad_call = code == ERRCODE_UNDEFINED_FUNCTION && call != NULL;
	const char *doubt = reason_to_doubt(attempt, code);
	const char *hint = better_hint(attempt, code);
	Finding *finding = finding_of_error(attempt->analysis->node, error);

	if (attempt->excused != NIL && !bad_column && code != ERRCODE_UNDEFINED_TABLE &&
	    !(bad_call && !function_exists(call)))
		return false;

	if (doubt != NULL)
		finding = finding_create(SEVERITY_NOT_CHECKED, finding->node, finding->place, doubt, NULL);
	else if (hint != NULL)
		finding->hint = hint;
	add_problem(attempt, finding, attempt->error_position);
	return doubt == NULL &&
	       (bad_column || (bad_call && !list_member_ptr(attempt->calls_in_from, call)));
}

void
analysis_run(Analysis *analysis)
{
	List *excused = NIL;

	for (int i = 0; i < MAX_ATTEMPTS; i++)
	{
		Attempt attempt = {.analysis = analysis,
		                   .excused = excused,
		                   .error_position = -1,
		                   .environment = create_queryEnv()};
		const ErrorData *error = transaction_try_and_undo(attempt_analysis, &attempt);

		if (error == NULL || !judge_error(&attempt, error))
			break;
		excused = lappend_int(attempt.excused, attempt.error_position);
	}
	if (analysis->problems != NIL)
		analysis->query = NULL;
}
