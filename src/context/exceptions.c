/*
 * exceptions.c
 *		How templates raise errors and warnings, and the names of dbt's that can only refuse.
 */
#include "postgres.h"

#include "context/names.h"
#include "context/record.h"
#include "context/relation.h"
#include "value/text.h"

static Value
raise_message(Render *render, const Value *args)
{
	runtime_raise(FAULT_RAISED, "%s", value_to_cstring(args[0]));
}

static Value
raise_not_implemented(Render *render, const Value *args)
{
	runtime_raise(FAULT_UNSUPPORTED, "%s", value_to_cstring(args[0]));
}

static Value
raise_missing_config(Render *render, const Value *args)
{
	runtime_raise(FAULT_RAISED, "required config \"%s\" is not set", value_to_cstring(args[1]));
}

static Value
raise_missing_materialization(Render *render, const Value *args)
{
	runtime_raise(FAULT_RAISED, "materialization \"%s\" does not exist",
	              value_to_cstring(dict_get(dict_get(args[0], "config"), "materialized")));
}

static Value
raise_missing_relation(Render *render, const Value *args)
{
	runtime_raise(FAULT_RAISED, "relation %s does not exist", value_to_cstring(args[0]));
}

static Value
raise_wrong_type(Render *render, const Value *args)
{
	const RelationName *relation = relation_require(args[0], "exceptions.relation_wrong_type()");

	runtime_raise_with_hint(FAULT_RAISED, "Drop it, or run with full_refresh.",
	                        "%s should be a %s, but is a %s", relation_render(relation),
	                        value_to_cstring(args[1]),
	                        relation->type != NULL ? relation->type : "relation of another kind");
}

static Value
raise_column_type_missing(Render *render, const Value *args)
{
	runtime_raise(FAULT_RAISED,
	              "a contract needs the data_type of every column; these have none: %s",
	              string_join(value_string(", "), args[0]).string);
}

static const char *
describe_columns(Value columns)
{
	Value descriptions = value_list();

	list_each(column, columns)
		list_push(descriptions, dict_get(*column, "formatted"));
	return string_join(value_string(", "), descriptions).string;
}

static Value
raise_contract_error(Render *render, const Value *args)
{
	runtime_raise(FAULT_RAISED, "the model breaks its contract: it promises (%s), but returns (%s)",
	              describe_columns(args[0]), describe_columns(args[1]));
}

static Value
warn_message(Render *render, const Value *args)
{
	context_warn(context_of(render), "JinjaLogWarning", value_to_cstring(args[0]));
	return EMPTY_TEXT;
}

static Value
warn_snapshot_types(Render *render, const Value *args)
{
	context_warn(context_of(render), "SnapshotTimestampWarning",
	             psprintf("the snapshot's times are of type %s, but updated_at is of type %s",
	                      value_to_cstring(args[0]), value_to_cstring(args[1])));
	return NONE;
}

static const Builtin exception_functions[] = {
    {"warn", "msg, node=none", warn_message},
    {"warn_snapshot_timestamp_data_types", "snapshot_time_data_type, updated_at_data_type",
     warn_snapshot_types},
    {"raise_compiler_error", "msg, node=none", raise_message},
    {"raise_database_error", "msg, node=none", raise_message},
    {"raise_fail_fast_error", "msg, node=none", raise_message},
    {"raise_dependency_error", "msg", raise_message},
    {"raise_cache_inconsistent", "message", raise_message},
    {"raise_not_implemented", "msg", raise_not_implemented},
    {"raise_contract_error", "yaml_columns, sql_columns", raise_contract_error},
    {"missing_config", "model, name", raise_missing_config},
    {"missing_materialization", "model, adapter_type", raise_missing_materialization},
    {"missing_relation", "relation, model=none", raise_missing_relation},
    {"relation_wrong_type", "relation, expected_type, model=none", raise_wrong_type},
    {"column_type_missing", "column_names", raise_column_type_missing},
    {NULL},
};

static const FunctionGroup exception_group = {"exceptions", exception_functions};

static Value
make_exceptions(Context *context)
{
	return function_group_value(&exception_group, context);
}

/* The call's error is replaced by another and never swallowed, so no subtransaction is needed. */
static Value
call_or_raise(Render *render, const Value *args)
{
	Arguments arguments = {list_count(args[2]), list_items(args[2]), args[3]};
	MemoryContext memory = CurrentMemoryContext;
	Value result;

	PG_TRY();
	{
		result = render_call(render, args[1], &arguments);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		if (ERRCODE_TO_CATEGORY(geterrcode()) == ERRCODE_OPERATOR_INTERVENTION)
			PG_RE_THROW();
		FlushErrorState();
		raise_message(render, args);
	}
	PG_END_TRY();
	return result;
}

static Value
refuse_adapter_macro(Render *render, const Value *args)
{
	runtime_raise_with_hint(FAULT_UNSUPPORTED, "Use adapter.dispatch().",
	                        "adapter_macro() has been removed from dbt");
}

static Value
refuse_python(Render *render, const Value *args)
{
	runtime_raise(FAULT_UNSUPPORTED, "submit_python_job() is not supported: xform runs no Python");
}

const ContextName exception_names[] = {
    {{"exceptions"}, MACRO_PHASES, make_exceptions},
    {{"try_or_compiler_error", "message_if_exception, func, *args, **kwargs", call_or_raise},
     MACRO_PHASES},
    {{"adapter_macro", "*args, **kwargs", refuse_adapter_macro}, MACRO_PHASES},
    {{"submit_python_job", "*args, **kwargs", refuse_python}, MACRO_PHASES},
    {{NULL}},
};
