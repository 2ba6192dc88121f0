/*
 * adapter_database.c
 *		The adapter's functions that look at the database or change it.
 *
 * Questions are answered from the system catalogs, so there is no cache to keep.  Changes go
 * through the bundled macros of the same names, which projects may override.
 */
#include "postgres.h"

#include "base/column_type.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "context/column.h"
#include "context/names.h"
#include "context/ownership.h"
#include "context/relation.h"
#include "context/statement.h"
#include "context/table.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "value/set.h"
#include "value/text.h"

typedef struct DatabaseFunction
{
	Builtin builtin;
	Value (*while_parsing)(Render *render, const Value *args);
} DatabaseFunction;

static Value
call_macro(Render *render, const char *name, int count, const Value *args)
{
	return context_call_macro(context_of(render), name, &(Arguments){count, args});
}

/* A relation in another database is one that does not exist. */
static Oid
find_relation(const Context *context, const RelationName *name)
{
	const char *database = name->database;

	if (database != NULL && database[0] != '\0' &&
	    pg_strcasecmp(database, context->spec.invocation->target.database) != 0)
		return InvalidOid;
	return relation_find(name);
}

/* NULL unless the stage speaks for the relation. */
static TupleDesc
expected_columns(const Context *context, const RelationName *name)
{
	const StageHooks *hooks = &context->spec.hooks;

	if (hooks->expected_columns == NULL)
		return NULL;
	return hooks->expected_columns(hooks->stage, relation_stored_part(name, PART_SCHEMA),
	                               relation_stored_part(name, PART_IDENTIFIER));
}

/* Reads (database, schema, identifier), which the project's quoting applies to. */
static RelationName
read_name(const Context *context, Value database, Value schema, Value identifier)
{
	RelationName name = {
	    .database = value_is_absent(database) ? NULL : value_to_cstring(database),
	    .schema = value_is_absent(schema) ? NULL : value_to_cstring(schema),
	    .identifier = value_is_absent(identifier) ? NULL : value_to_cstring(identifier),
	};

	for (int part = 0; part < PART_COUNT; part++)
		name.unquoted[part] = !project_quotes(context, relation_part_names[part]);
	return name;
}

static Value
adapter_get_relation(Render *render, const Value *args)
{
	const Context *context = context_of(render);
	RelationName name = read_name(context, args[0], args[1], args[2]);
	Oid relid = find_relation(context, &name);
	char relkind = OidIsValid(relid) ? get_rel_relkind(relid) : '\0';

	/* Not by relation_of_oid(): a staged table answers to its model's name. */
	RelationName found = {
	    .database = context->spec.invocation->target.database,
	    .schema = relation_stored_part(&name, PART_SCHEMA),
	    .identifier = relation_stored_part(&name, PART_IDENTIFIER),
	    .type = relkind == RELKIND_FOREIGN_TABLE ? "external" : relation_type_of_kind(relkind),
	};

	if (found.type == NULL && expected_columns(context, &name) != NULL)
		found.type = "table";
	return found.type != NULL && found.schema != NULL ? relation_to_value(found) : NONE;
}

static Value
adapter_already_exists(Render *render, const Value *args)
{
	Value name[] = {NONE, args[0], args[1]};

	return value_bool(adapter_get_relation(render, name).kind != VALUE_NONE);
}

/* Packages also pass a node of the graph, whose fields have the same names as a relation's. */
static Value
read_columns(const Context *context, Value relation)
{
	RelationName name =
	    relation.kind == VALUE_DICT
	        ? read_name(context, dict_get(relation, "database"), dict_get(relation, "schema"),
	                    dict_get(relation, "identifier"))
	        : *relation_require(relation, "adapter.get_columns_in_relation()");
	TupleDesc expected = expected_columns(context, &name);
	Value columns;

	if (expected == NULL)
		return columns_of_relation(find_relation(context, &name));

	columns = value_list();
	for (int i = 0; i < expected->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(expected, i);

		list_push(columns,
		          column_of_type(NameStr(column->attname), column->atttypid, column->atttypmod));
	}
	return columns;
}

static Value
columns_of(Render *render, Value relation)
{
	Context *context = context_of(render);

	if (context_find_override(context, "get_columns_in_relation") != NULL)
		return value_to_list(call_macro(render, "get_columns_in_relation", 1, &relation));
	return read_columns(context, relation);
}

static Value
adapter_get_columns_in_relation(Render *render, const Value *args)
{
	return columns_of(render, args[0]);
}

static Value
adapter_read_columns(Render *render, const Value *args)
{
	return read_columns(context_of(render), args[0]);
}

static Value
adapter_get_columns_in_table(Render *render, const Value *args)
{
	return columns_of(render,
	                  relation_to_value(read_name(context_of(render), NONE, args[0], args[1])));
}

static Value
columns_by_name(Render *render, Value relation)
{
	Value columns = columns_of(render, relation);
	Value by_name = value_dict();

	list_each(column, columns)
		dict_set(by_name, column_name(*column), *column);
	return by_name;
}

static Value
adapter_get_missing_columns(Render *render, const Value *args)
{
	Value wanted = columns_by_name(render, args[0]);
	Value present = columns_by_name(render, args[1]);

	dict_each(entry, present)
		dict_remove(wanted, entry->key);
	return dict_values(wanted);
}

/* One with an invalid OID if the relation has no such column. */
static ColumnType
find_column_type(Oid relid, const char *name)
{
	AttrNumber number = get_attnum(relid, name);
	ColumnType type = {InvalidOid, -1};
	Oid collation;

	if (number > 0)
		get_atttypetypmodcoll(relid, number, &type.oid, &type.typmod, &collation);
	return type;
}

static void
widen_column(Render *render, Value relation, const char *name, ColumnType from, ColumnType to)
{
	Context *context = context_of(render);
	const char *type = format_type_with_typemod(to.oid, to.typmod);
	Value change[] = {relation, value_string(name), value_string(type)};
	SqlText sql = {.text = psprintf("ALTER TABLE %s ALTER COLUMN %s TYPE %s USING %s",
	                                relation_render(relation_from_value(relation)),
	                                quote_identifier(name), type,
	                                column_type_conversion(name, from, to))};

	if (context_find_override(context, "alter_column_type") != NULL)
		call_macro(render, "alter_column_type", lengthof(change), change);
	else
		statement_run(context, &sql, QUERY_FETCH_NONE);
}

/* dbt grows only strings, and so lets 0.5 be rounded into a column of integers. */
static Value
adapter_expand_target_column_types(Render *render, const Value *args)
{
	const char *caller = "adapter.expand_target_column_types()";
	Oid source = relation_find(relation_require(args[0], caller));
	Oid target = relation_find(relation_require(args[1], caller));
	Value columns = columns_of_relation(source);

	list_each(column, columns)
	{
		const char *name = column_name(*column);
		ColumnType stored = find_column_type(target, name);
		ColumnType wider;

		if (!OidIsValid(stored.oid))
			continue;
		wider = column_type_widen(stored, find_column_type(source, name));
		if (OidIsValid(wider.oid) && !column_type_equals(wider, stored))
			widen_column(render, args[1], name, stored, wider);
	}
	return NONE;
}

/* Unlike dbt, which reports its driver's names for types, this gives the server's. */
static Value
adapter_get_column_schema_from_query(Render *render, const Value *args)
{
	SqlText sql = {.text = value_to_cstring(args[0])};
	QueryResult result = statement_run(context_of(render), &sql, 1);
	Value columns = value_list();

	for (int i = 0; i < list_count(result.column_names); i++)
		list_push(columns,
		          column_create(list_items(result.column_names)[i].string,
		                        format_type_be((Oid) list_items(result.column_types)[i].integer)));
	return columns;
}

static Oid
find_schema(const char *name)
{
	return name != NULL && strlen(name) < NAMEDATALEN ? get_namespace_oid(name, true) : InvalidOid;
}

static Value
adapter_check_schema_exists(Render *render, const Value *args)
{
	Value name = value_to_string(args[1]);

	return value_bool(OidIsValid(find_schema(name.string)) ||
	                  OidIsValid(find_schema(string_lower(name).string)));
}

static Value
adapter_list_schemas(Render *render, const Value *args)
{
	Value rows = table_contents(call_macro(render, "list_schemas", 1, args))->rows;
	Value names = value_list();

	list_each(row, rows)
		list_push(names, value_get_item(*row, value_int(0)));
	return names;
}

static Value
adapter_list_relations_without_caching(Render *render, const Value *args)
{
	Value rows =
	    table_contents(call_macro(render, "list_relations_without_caching", 1, args))->rows;
	Value relations = value_list();

	list_each(row, rows)
	{
		RelationName name = {
		    .database = value_to_cstring(value_get_item(*row, value_int(0))),
		    .identifier = value_to_cstring(value_get_item(*row, value_int(1))),
		    .schema = value_to_cstring(value_get_item(*row, value_int(2))),
		    .type = value_to_cstring(value_get_item(*row, value_int(3))),
		};

		list_push(relations, relation_to_value(name));
	}
	return relations;
}

static Value
adapter_list_relations(Render *render, const Value *args)
{
	Value schema = relation_to_value(read_name(context_of(render), args[0], args[1], NONE));

	return adapter_list_relations_without_caching(render, &schema);
}

static Value
adapter_commit(Render *render, const Value *args)
{
	query_commit();
	return NONE;
}

/* adapter.require_built(relation, verb), which the bundled macros call before they drop or rename.
 */
static Value
adapter_require_built(Render *render, const Value *args)
{
	const RelationName *name = relation_require(args[0], "this macro");

	ownership_require(context_of(render), relation_find(name), value_to_cstring(args[1]));
	return EMPTY_TEXT;
}

static Value
adapter_drop_relation(Render *render, const Value *args)
{
	Context *context = context_of(render);
	RelationName name = *relation_require(args[0], "adapter.drop_relation()");
	Oid relid = relation_find(&name);
	Value relation;

	ownership_require(context, relid, "drop");
	if (name.type == NULL)
		name.type = OidIsValid(relid) ? relation_of_oid(relid).type : "table";
	relation = relation_to_value(name);
	call_macro(render, "drop_relation", 1, &relation);
	return NONE;
}

static Value
adapter_rename_relation(Render *render, const Value *args)
{
	const RelationName *name = relation_require(args[0], "adapter.rename_relation()");

	ownership_require(context_of(render), relation_find(name), "rename");
	call_macro(render, "rename_relation", 2, args);
	return NONE;
}

static Value
adapter_truncate_relation(Render *render, const Value *args)
{
	call_macro(render, "truncate_relation", 1, args);
	return NONE;
}

static Value
change_schema(Render *render, const char *macro, Value relation)
{
	const RelationName *name = relation_require(relation, psprintf("adapter.%s()", macro));
	Value schema = relation_to_value((RelationName){
	    .database = name->database,
	    .schema = name->schema,
	    .unquoted = {name->unquoted[PART_DATABASE], name->unquoted[PART_SCHEMA]},
	});

	call_macro(render, macro, 1, &schema);
	query_commit();
	return NONE;
}

static Value
adapter_create_schema(Render *render, const Value *args)
{
	return change_schema(render, "create_schema", args[0]);
}

static Value
adapter_drop_schema(Render *render, const Value *args)
{
	return change_schema(render, "drop_schema", args[0]);
}

static void
require_snapshot_columns(Render *render, Value relation, Value renamed, bool needs_is_deleted)
{
	static const char *const required[] = {"dbt_scd_id", "dbt_valid_from", "dbt_valid_to",
	                                       "dbt_is_deleted"};
	Value columns = columns_by_name(render, relation);
	Value present = value_set(UNDEFINED);

	dict_each(column, columns)
		set_add(present, string_lower(column->key));
	for (size_t i = 0; i < lengthof(required) - (needs_is_deleted ? 0 : 1); i++)
	{
		const char *other_name = dict_get_string(renamed, required[i]);
		Value name = value_string(other_name != NULL ? other_name : required[i]);

		if (!value_contains(present, string_lower(name)))
			runtime_raise(FAULT_VALUE, "%s is not a snapshot table: it has no column \"%s\"",
			              value_to_cstring(relation), name.string);
	}
}

static Value
adapter_valid_snapshot_target(Render *render, const Value *args)
{
	Value hard_deletes = dict_get(args[2], "hard_deletes");

	require_snapshot_columns(render, args[0], args[1],
	                         value_equals(hard_deletes, value_string("new_record")));
	return NONE;
}

static Value
answer_none(Render *render, const Value *args)
{
	return NONE;
}

static Value
answer_false(Render *render, const Value *args)
{
	return value_bool(false);
}

static Value
answer_empty_list(Render *render, const Value *args)
{
	return value_list();
}

#define RELATION_PAIR "from_relation, to_relation"

static const DatabaseFunction database_functions[] = {
    {{"get_relation", "database, schema, identifier", adapter_get_relation}, answer_none},
    {{"get_columns_in_relation", "relation", adapter_get_columns_in_relation}, answer_empty_list},
    {{"read_columns", "relation", adapter_read_columns}, answer_empty_list},
    {{"get_columns_in_table", "schema, identifier", adapter_get_columns_in_table},
     answer_empty_list},
    {{"get_missing_columns", RELATION_PAIR, adapter_get_missing_columns}, answer_empty_list},
    {{"get_column_schema_from_query", "sql", adapter_get_column_schema_from_query},
     answer_empty_list},
    {{"get_pseudocolumns_for_relation", "relation", answer_empty_list}, answer_empty_list},
    {{"already_exists", "schema, name", adapter_already_exists}, answer_false},
    {{"check_schema_exists", "database, schema", adapter_check_schema_exists}, answer_false},
    {{"list_schemas", "database", adapter_list_schemas}, answer_empty_list},
    {{"list_relations", "database, schema", adapter_list_relations}, answer_empty_list},
    {{"list_relations_without_caching", "schema_relation", adapter_list_relations_without_caching},
     answer_empty_list},
    {{"commit", "", adapter_commit}, answer_none},
    {{"require_built", "relation, verb", adapter_require_built}, answer_none},
    {{"drop_relation", "relation", adapter_drop_relation}, answer_none},
    {{"rename_relation", RELATION_PAIR, adapter_rename_relation}, answer_none},
    {{"truncate_relation", "relation", adapter_truncate_relation}, answer_none},
    {{"create_schema", "relation", adapter_create_schema}, answer_none},
    {{"drop_schema", "relation", adapter_drop_schema}, answer_none},
    {{"expand_target_column_types", RELATION_PAIR, adapter_expand_target_column_types},
     answer_none},
    {{"valid_snapshot_target", "relation, column_names=none, strategy=none",
      adapter_valid_snapshot_target},
     answer_none},
    {{"assert_valid_snapshot_target_given_strategy", "relation, column_names, strategy",
      adapter_valid_snapshot_target},
     answer_none},
    {{NULL}},
};

Value
adapter_database_function(const Context *context, const char *name)
{
	for (const DatabaseFunction *row = database_functions; row->builtin.name != NULL; row++)
	{
		Builtin *stand_in;

		if (strcmp(name, row->builtin.name) != 0)
			continue;
		if (context->spec.phase == PHASE_EXECUTE)
			return value_builtin(&row->builtin);

		stand_in = palloc(sizeof(Builtin));
		*stand_in = (Builtin){row->builtin.name, "*args, **kwargs", row->while_parsing};
		return value_builtin(stand_in);
	}
	return UNDEFINED;
}
