/*
 * statement.c
 *		adapter.execute() and its kin, and the results that templates keep by name.
 */
#include "postgres.h"

#include "context/names.h"
#include "context/record.h"
#include "context/statement.h"
#include "context/table.h"
#include "utils/builtins.h"
#include "value/number.h"
#include "value/text.h"

static Value
create_response(Value message, Value code, Value rows_affected)
{
	Value fields = value_dict();

	dict_set(fields, "_message", message);
	dict_set(fields, "code", code);
	dict_set(fields, "rows_affected", rows_affected);
	dict_set(fields, "query_id", NONE);
	return record_create(fields, value_to_cstring(message));
}

/* The message is the command tag, as a client would get it. */
static Value
response_of(const QueryResult *result)
{
	const char *command = result->command != NULL ? result->command : "";
	const char *message = command;

	if (result->row_count >= 0)
		message = psprintf("%s%s " INT64_FORMAT, command,
		                   strcmp(command, "INSERT") == 0 ? " 0" : "", result->row_count);
	return create_response(value_string(message), value_string(command),
	                       value_int(result->row_count));
}

static Value
empty_table(void)
{
	return table_from_query(&(QueryResult){0});
}

/* SQL that holds the node's compiled code keeps the code's map, so errors cite the right line. */
static SqlText
locate_sql(const Context *context, Value text)
{
	const SqlText *code = &context->compiled_code;
	SqlText sql = {.text = text.string};
	int offset = code->text != NULL ? string_search(text, value_string(code->text), 0) : -1;

	if (offset >= 0)
		source_map_splice(&sql.map, offset, &code->map, code->text, 0, (int) strlen(code->text));
	return sql;
}

static Value
run_text(Context *context, Value text, int64 fetch)
{
	SqlText sql;
	QueryResult result;

	if (context->spec.phase != PHASE_EXECUTE)
		return value_pair(EMPTY_TEXT, empty_table());
	sql = locate_sql(context, text);
	result = statement_run(context, &sql, fetch);
	return value_pair(response_of(&result), table_from_query(&result));
}

/* adapter.execute(sql, auto_begin=false, fetch=false, limit=none) */
Value
statement_execute(Render *render, const Value *args)
{
	int64 limit = value_is_true(args[3]) ? value_to_index(args[3]) : 0;
	int64 fetch = limit > 0 ? limit : QUERY_FETCH_ALL;

	return run_text(context_of(render), value_to_string(args[0]),
	                value_is_true(args[2]) ? fetch : QUERY_FETCH_NONE);
}

static void
append_literal(StringInfo out, Value value)
{
	if (value_is_absent(value))
		appendStringInfoString(out, "NULL");
	else if (value.kind == VALUE_BOOL)
		appendStringInfoString(out, value.boolean ? "true" : "false");
	else if (value_is_number(value))
		appendStringInfo(out, "(%s)", value_to_cstring(value));
	else
		appendStringInfoString(out, quote_literal_cstr(value_to_cstring(value)));
}

/* Puts a literal for each %s, as Python's database drivers do. */
static Value
bind_values(const char *sql, Value values)
{
	StringInfoData out;
	int used = 0;

	initStringInfo(&out);
	for (const char *c = sql; *c != '\0'; c++)
	{
		if (c[0] == '%' && c[1] == 's')
		{
			if (used < list_count(values))
				append_literal(&out, list_items(values)[used]);
			used++;
		}
		else
			appendStringInfoChar(&out, *c);
		if (c[0] == '%' && (c[1] == 's' || c[1] == '%'))
			c++;
	}
	if (used != list_count(values))
		runtime_raise(FAULT_VALUE, "the SQL has %d placeholders for %d bindings", used,
		              list_count(values));
	return value_from_buffer(&out);
}

/* adapter.add_query(sql, auto_begin=true, bindings=none, abridge_sql_log=false) */
Value
statement_add_query(Render *render, const Value *args)
{
	Value sql = value_to_string(args[0]);

	if (value_is_true(args[2]))
		sql = bind_values(sql.string, value_to_list(args[2]));
	run_text(context_of(render), sql, QUERY_FETCH_NONE);
	return value_pair(NONE, NONE);
}

static Value
store_result(Context *context, Value name, Value response, Value table)
{
	Value result = value_dict();
	Value rows;

	if (value_is_absent(table))
		table = empty_table();
	rows = table_contents(table)->rows;

	dict_set(result, "response", response);
	dict_set(result, "data", value_list_of(list_count(rows), list_items(rows)));
	dict_set(result, "table", table);
	context_remember(&context->results, value_to_cstring(name), result);
	return EMPTY_TEXT;
}

static Value
call_store_result(Render *render, const Value *args)
{
	return store_result(context_of(render), args[0], args[1], args[2]);
}

static Value
call_store_raw_result(Render *render, const Value *args)
{
	return store_result(context_of(render), args[0], create_response(args[1], args[2], args[3]),
	                    args[4]);
}

/* dbt refuses to give most results twice; giving them again harms nothing. */
static Value
call_load_result(Render *render, const Value *args)
{
	Value result = dict_get(context_of(render)->results, value_to_cstring(args[0]));

	return result.kind == VALUE_UNDEFINED ? NONE : result;
}

bool
statement_find_result(Context *context, const char *name, QueryResult *result)
{
	Value stored = dict_get(context->results, name);
	Value response = dict_get(stored, "response");
	Value count = dict_get(record_fields(response), "rows_affected");

	if (stored.kind == VALUE_UNDEFINED)
		return false;

	count = value_is_absent(count) ? NONE : value_try_integer(count, 10);
	*result = *table_contents(dict_get(stored, "table"));
	result->command = value_to_cstring(response);
	result->row_count = count.kind == VALUE_INT ? count.integer : -1;
	return true;
}

void
context_set_seed_table(Context *context, Value table)
{
	context->seed_table = table;
}

static Value
call_load_agate_table(Render *render, const Value *args)
{
	Value table = context_of(render)->seed_table;

	if (table.kind == VALUE_UNDEFINED)
		runtime_raise(FAULT_VALUE,
		              "load_agate_table() works only in the materialization of a seed");
	return table;
}

const ContextName statement_names[] = {
    {{"load_result", "name", call_load_result}, MACRO_PHASES},
    {{"store_result", "name, response, agate_table=none", call_store_result}, MACRO_PHASES},
    {{"store_raw_result", "name, message=none, code=none, rows_affected=none, agate_table=none",
      call_store_raw_result},
     MACRO_PHASES},
    {{"load_agate_table", "", call_load_agate_table}, MACRO_PHASES},
    {{NULL}},
};
