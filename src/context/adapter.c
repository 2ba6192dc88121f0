/*
 * adapter.c
 *		"adapter" and "api": dbt-postgres as templates see it.
 *
 * The functions here need no database, and so work while parsing too.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "context/column.h"
#include "context/constraint.h"
#include "context/names.h"
#include "context/record.h"
#include "context/relation.h"
#include "context/table.h"
#include "utils/builtins.h"
#include "value/text.h"

/* The project flags that adapter.behavior reports.  All are off unless the project sets them. */
static const char *const behavior_flags[] = {
    "require_batched_execution_for_custom_microbatch_strategy",
    "enable_truthy_nulls_equals_macro",
    "use_catalogs_v2",
};

/* What adapter.parse_index() returns. */
typedef struct IndexConfig
{
	Object object;
	Value fields;
} IndexConfig;

static Value
adapter_type(Render *render, const Value *args)
{
	return value_string("postgres");
}

static Value
adapter_quote(Render *render, const Value *args)
{
	return value_string(relation_quote(value_to_cstring(args[0])));
}

static Value
adapter_quote_as_configured(Render *render, const Value *args)
{
	const char *key = value_to_cstring(args[1]);

	for (int part = 0; part < PART_COUNT; part++)
	{
		if (strcmp(key, relation_part_names[part]) == 0 && project_quotes(context_of(render), key))
			return adapter_quote(render, args);
	}
	return args[0];
}

static Value
adapter_quote_seed_column(Render *render, const Value *args)
{
	return value_is_absent(args[1]) || value_is_true(args[1]) ? adapter_quote(render, args)
	                                                          : args[0];
}

static Value
adapter_verify_database(Render *render, const Value *args)
{
	const char *expected = context_of(render)->spec.invocation->target.database;
	Value given = string_strip(value_to_string(args[0]), value_string("\""), STRIP_BOTH);

	if (pg_strcasecmp(given.string, expected) != 0)
		runtime_raise(FAULT_UNSUPPORTED, "cannot use database \"%s\" from database \"%s\"",
		              given.string, expected);
	return EMPTY_TEXT;
}

static Value
adapter_convert_type(Render *render, const Value *args)
{
	Value type = value_get_item(table_contents(args[0])->column_types, args[1]);

	if (type.kind != VALUE_INT)
		runtime_raise(FAULT_UNDEFINED, "the table has no column %s", value_to_repr(args[1]));
	return value_string(format_type_be((Oid) type.integer));
}

static Value
adapter_standardize_grants_dict(Render *render, const Value *args)
{
	Value rows = value_to_list(args[0]);
	Value grants = value_dict();

	list_each(row, rows)
	{
		Value privilege = value_get_item(*row, value_string("privilege_type"));
		const DictEntry *grantees = dict_find(grants, privilege);

		if (grantees == NULL)
			grantees = dict_put(grants, privilege, value_list());
		list_push(grantees->value, value_get_item(*row, value_string("grantee")));
	}
	return grants;
}

static Value
adapter_render_columns(Render *render, const Value *args)
{
	return constraint_render_columns(args[0]);
}

static Value
adapter_render_model_constraints(Render *render, const Value *args)
{
	Value rendered = value_list();

	list_each(constraint, args[0])
	{
		const char *ddl = constraint_render_model(*constraint);

		if (ddl != NULL)
			list_push(rendered, value_string(ddl));
	}
	return rendered;
}

static Value
adapter_get_incremental_strategy_macro(Render *render, const Value *args)
{
	Value strategy = value_is_absent(args[1]) ? value_string("default") : value_to_string(args[1]);
	const char *name =
	    psprintf("get_incremental_%s_sql",
	             string_replace(strategy, value_string("+"), value_string("_"), -1).string);
	Value macro = context_get(context_of(render), name);

	if (macro.kind == VALUE_UNDEFINED)
		runtime_raise(FAULT_UNDEFINED,
		              "incremental strategy \"%s\" does not exist: there is no macro \"%s\"",
		              strategy.string, name);
	return macro;
}

static Value
call_get(Render *render, Value settings, const char *name)
{
	Value key = value_string(name);

	return render_call(render, render_get_attribute(render, settings, "get"),
	                   &(Arguments){1, &key});
}

static Value
adapter_get_hard_deletes_behavior(Render *render, const Value *args)
{
	Value behavior = call_get(render, args[0], "hard_deletes");
	Value invalidate = call_get(render, args[0], "invalidate_hard_deletes");

	if (value_is_true(behavior))
		return behavior;
	return value_string(value_is_true(invalidate) ? "invalidate" : "ignore");
}

static Value
index_get_attribute(Object *self, const char *name)
{
	return dict_get(((IndexConfig *) self)->fields, name);
}

/* A name that no other index has, not even the same index of the table that is being replaced. */
static Value
index_render(Render *render, const Value *args)
{
	uint64 high = pg_prng_uint64(&pg_global_prng_state);
	uint64 low = pg_prng_uint64(&pg_global_prng_state);

	return value_string(
	    psprintf("%016llx%016llx", (unsigned long long) high, (unsigned long long) low));
}

static const Builtin index_methods[] = {
    {"render", "self, relation", index_render},
    {NULL},
};

static const ObjectClass index_class = {
    .name = "PostgresIndexConfig",
    .methods = index_methods,
    .get_attribute = index_get_attribute,
};

static Value
adapter_parse_index(Render *render, const Value *args)
{
	IndexConfig *index = object_create(&index_class, sizeof(IndexConfig));

	if (args[0].kind == VALUE_NONE)
		return NONE;
	if (list_count(dict_get(args[0], "columns")) == 0)
		runtime_raise(FAULT_VALUE, "an index needs a list of \"columns\", but is given as %s",
		              value_to_repr(args[0]));

	index->fields = value_dict();
	dict_set(index->fields, "unique", value_bool(false));
	dict_set(index->fields, "type", NONE);
	dict_update(index->fields, args[0]);
	return value_object(&index->object);
}

/* dbt tells its cache of relations with these; the system catalogs need no telling. */
static Value
adapter_ignore_cache(Render *render, const Value *args)
{
	return EMPTY_TEXT;
}

static Value
adapter_build_catalog_relation(Render *render, const Value *args)
{
	return NONE;
}

static const Builtin adapter_functions[] = {
    {"dispatch", "macro_name, macro_namespace=none, packages=none", namespace_dispatch},
    {"execute", "sql, auto_begin=false, fetch=false, limit=none", statement_execute},
    {"add_query", "sql, auto_begin=true, bindings=none, abridge_sql_log=false",
     statement_add_query},
    {"type", "", adapter_type},
    {"quote", "identifier", adapter_quote},
    {"quote_as_configured", "identifier, quote_key", adapter_quote_as_configured},
    {"quote_seed_column", "column, quote_config", adapter_quote_seed_column},
    {"verify_database", "database", adapter_verify_database},
    {"convert_type", "agate_table, col_idx", adapter_convert_type},
    {"standardize_grants_dict", "grants_table", adapter_standardize_grants_dict},
    {"parse_index", "raw_index", adapter_parse_index},
    {"render_raw_columns_constraints", "raw_columns", adapter_render_columns},
    {"render_raw_model_constraints", "raw_constraints", adapter_render_model_constraints},
    {"get_incremental_strategy_macro", "model_context, strategy",
     adapter_get_incremental_strategy_macro},
    {"get_hard_deletes_behavior", "config", adapter_get_hard_deletes_behavior},
    {"build_catalog_relation", "config", adapter_build_catalog_relation},
    {"cache_added", "relation", adapter_ignore_cache},
    {"cache_dropped", "relation", adapter_ignore_cache},
    {"cache_renamed", "from_relation, to_relation", adapter_ignore_cache},
    {NULL},
};

/* A flag is true or false itself, and so is its attribute no_warn. */
static Value
make_behavior(const Context *context)
{
	Value flags = value_dict();

	for (size_t i = 0; i < lengthof(behavior_flags); i++)
	{
		Value flag = value_dict();

		if (value_is_true(manifest_flag(context->spec.manifest, behavior_flags[i])))
			dict_set(flag, "no_warn", value_bool(true));
		dict_set(flags, behavior_flags[i], flag);
	}
	return flags;
}

static Value
adapter_get_attribute(Context *context, const char *name)
{
	if (strcmp(name, "Relation") == 0)
		return relation_class_value();
	if (strcmp(name, "behavior") == 0)
		return make_behavior(context);
	if (strcmp(name, "config") == 0)
		return runtime_config_value(context);
	return adapter_database_function(context, name);
}

static const FunctionGroup adapter_group = {"adapter", adapter_functions, NULL,
                                            adapter_get_attribute};

static Value
make_adapter(Context *context)
{
	return function_group_value(&adapter_group, context);
}

static Value
make_api(Context *context)
{
	Value api = value_dict();

	dict_set(api, "Relation", relation_class_value());
	dict_set(api, "Column", column_class_value());
	return api;
}

static Value
make_column(Context *context)
{
	return column_class_value();
}

static Value
make_sql_now(Context *context)
{
	return value_string("now()");
}

const ContextName adapter_names[] = {
    {{"adapter"}, MACRO_PHASES, make_adapter},
    {{"api"}, MACRO_PHASES, make_api},
    {{"column"}, MACRO_PHASES, make_column},
    {{"sql_now"}, MACRO_PHASES, make_sql_now},
    {{NULL}},
};
