/*
 * contract.c
 *		The columns and constraints that a model's enforced contract promises.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "common/suggest.h"
#include "context/constraint.h"
#include "context/relation.h"
#include "execute/contract.h"
#include "execute/declarations.h"
#include "execute/publish.h"
#include "execute/table.h"
#include "manifest/config.h"
#include "value/text.h"

typedef struct TypeKin
{
	Oid type;
	Oid counts_as;
} TypeKin;

/* dbt compares types by the names that psycopg2 gives them, and these share one. */
static const TypeKin kindred_types[] = {
    {VARCHAROID, TEXTOID}, {BPCHAROID, TEXTOID},   {NAMEOID, TEXTOID},   {CHAROID, TEXTOID},
    {INT2OID, INT4OID},    {FLOAT4OID, FLOAT8OID}, {TIMETZOID, TIMEOID},
};

static bool
is_enforced(const Resource *node)
{
	return value_is_true(dict_get(dict_get(node->config, "contract"), "enforced"));
}

static Place
contract_place(const Resource *node)
{
	return config_place(node, "contract");
}

static const char *
folded(const char *name)
{
	return downcase_truncate_identifier(name, (int) strlen(name), false);
}

/* The name as the catalog has it. */
static const char *
name_of_column(Value column)
{
	const char *name = dict_get_string(column, "name");
	size_t length = strlen(name);

	if (value_is_true(dict_get(column, "quote")))
		return name;
	if (length > 2 && name[0] == '"' && name[length - 1] == '"')
		return pnstrdup(name + 1, length - 2);
	return folded(name);
}

static void
declare_column(const Resource *node, TupleDesc columns, AttrNumber number, Value column)
{
	const char *name = name_of_column(column);
	const char *type = dict_get_string(column, "data_type");
	Value aliases = dict_get(dict_get(node->config, "contract"), "alias_types");
	Query *query;
	Form_pg_attribute parsed;

	if (type == NULL || *type == '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_DEFINITION),
		        errmsg("column \"%s\" needs a data_type, since the contract of \"%s\" is enforced",
		               name, node->name));
	if (pg_strcasecmp(type, "string") == 0 && (value_is_absent(aliases) || value_is_true(aliases)))
		type = "text";

	/* This way the type may have a COLLATE after it. */
	query = query_analyze(&(SqlText){.text = psprintf("SELECT NULL::%s", type)});
	parsed = TupleDescAttr(query_columns(query), 0);
	TupleDescInitEntry(columns, number, name, parsed->atttypid, parsed->atttypmod, 0);
	TupleDescInitEntryCollation(columns, number, parsed->attcollation);
}

static TupleDesc
declared_columns(const Resource *node)
{
	Value declared = dict_get(node->properties, "columns");
	TupleDesc columns = CreateTemplateTupleDesc(dict_count(declared));
	AttrNumber number = 0;

	if (columns->natts == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
		        errmsg("model \"%s\" has an enforced contract, but no columns are listed for it",
		               node->name));
	dict_each(entry, declared)
		declare_column(node, columns, ++number, entry->value);
	return columns;
}

static Oid
comparable_type(Oid type)
{
	Oid element = get_base_element_type(type);

	if (OidIsValid(element))
		return get_array_type(comparable_type(element));
	type = getBaseType(type);
	for (size_t i = 0; i < lengthof(kindred_types); i++)
	{
		if (kindred_types[i].type == type)
			return kindred_types[i].counts_as;
	}
	return type;
}

static Form_pg_attribute
find_column(TupleDesc columns, const char *name, Suggestion *suggestion)
{
	*suggestion = (Suggestion){.wanted = name};
	for (int i = 0; i < columns->natts; i++)
	{
		if (namestrcmp(&TupleDescAttr(columns, i)->attname, name) == 0)
			return TupleDescAttr(columns, i);
	}
	for (int i = 0; i < columns->natts; i++)
		suggestion_offer(suggestion, NameStr(TupleDescAttr(columns, i)->attname));
	return NULL;
}

/* A line for each, in dbt's words. */
static void
list_breaches(StringInfo out, TupleDesc declared, TupleDesc actual)
{
	Suggestion near;

	for (int i = 0; i < actual->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(actual, i);
		const char *name = NameStr(column->attname);
		Form_pg_attribute promised = find_column(declared, name, &near);

		if (find_column(actual, name, &(Suggestion){0}) != column)
			appendStringInfo(out, "\n%s: selected more than once", name);
		else if (promised == NULL)
			appendStringInfo(out, "\n%s: missing in contract (the query gives %s)%s", name,
			                 format_type_be(column->atttypid),
			                 near.closest ? psprintf(". %s", suggestion_hint(&near)) : "");
		else if (comparable_type(promised->atttypid) != comparable_type(column->atttypid))
			appendStringInfo(out,
			                 "\n%s: data type mismatch (the query gives %s, the contract says %s)",
			                 name, format_type_be(column->atttypid), column_type_sql(promised));
	}
	for (int i = 0; i < declared->natts; i++)
	{
		Form_pg_attribute promised = TupleDescAttr(declared, i);

		if (find_column(actual, NameStr(promised->attname), &near) == NULL)
			appendStringInfo(out, "\n%s: missing in definition (the contract says %s)",
			                 NameStr(promised->attname), column_type_sql(promised));
	}
}

TupleDesc
contract_columns(const Build *build, TupleDesc columns)
{
	StringInfoData breaches;
	TupleDesc declared;
	PlaceFrame frame;

	if (!is_enforced(build->node))
		return columns;

	place_push(&frame, contract_place(build->node), NULL);
	declared = declared_columns(build->node);
	place_pop(&frame);

	initStringInfo(&breaches);
	list_breaches(&breaches, declared, columns);
	if (breaches.len > 0)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		        errmsg("model \"%s\" does not meet its enforced contract", build->node->name),
		        errdetail_internal("%s", breaches.data + 1));
	return declared;
}

void
contract_check(Build *build, TupleDesc columns)
{
	(void) contract_columns(build, columns);
}

static Declaration *
declare(const Build *build, const char *clause)
{
	Declaration *declaration = palloc0(sizeof(Declaration));

	declaration->sql = sql_at(contract_place(build->node),
	                          psprintf("ALTER TABLE %s %s", build_relation_name(build), clause));
	return declaration;
}

static Declaration *
declare_not_null(const Build *build, const char *column)
{
	Declaration *declaration =
	    declare(build, psprintf("ALTER COLUMN %s SET NOT NULL", quote_identifier(column)));

	declaration->makes = dependent_not_null_name(column);
	return declaration;
}

/* A foreign key's "to" is a call of ref() or source(). */
static Value
with_target_resolved(const Build *build, Value constraint)
{
	const char *to = dict_get_string(constraint, "to");
	const RelationName *target;

	if (to == NULL)
		return constraint;
	target = relation_from_value(
	    render_expression(context_render(build->context), to, contract_place(build->node)));
	constraint = dict_copy(constraint);
	if (target)
		dict_set(constraint, "to", value_string(relation_render(target)));
	return constraint;
}

static bool
starts_with_word(const char *text, const char *word)
{
	return pg_strncasecmp(text, word, strlen(word)) == 0 &&
	       (text[strlen(word)] == '\0' || !isalnum((unsigned char) text[strlen(word)]));
}

/* The ALTER TABLE clause for what follows a column's type in CREATE TABLE. */
static const char *
clause_for_column(const char *column, const char *ddl)
{
	static const char *const keys[] = {"unique nulls not distinct", "unique", "primary key"};

	if (starts_with_word(ddl, "default"))
		return psprintf("ALTER COLUMN %s SET %s", column, ddl);
	if (starts_with_word(ddl, "references"))
		return psprintf("ADD FOREIGN KEY (%s) %s", column, ddl);
	for (size_t i = 0; i < lengthof(keys); i++)
	{
		if (starts_with_word(ddl, keys[i]))
			return psprintf("ADD %s (%s)%s", keys[i], column, ddl + strlen(keys[i]));
	}
	if (!starts_with_word(ddl, "check") && !starts_with_word(ddl, "constraint"))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("custom constraint \"%s\" on column %s is not supported", ddl, column),
		        errhint("Use a post-hook, or for COLLATE the column's data_type."));
	return psprintf("ADD %s", ddl);
}

/* A primary key's NOT NULLs are declared apart, as they outlast the key. */
static List *
add_constraint(List *declarations, const Build *build, const char *clause)
{
	Declaration *declaration = declare(build, clause);
	AlterTableStmt *alter = castNode(AlterTableStmt, query_parse(&declaration->sql)->stmt);
	Constraint *constraint = (Constraint *) linitial_node(AlterTableCmd, alter->cmds)->def;
	ListCell *cell;

	if (constraint && IsA(constraint, Constraint))
	{
		declaration->is_foreign_key = constraint->contype == CONSTR_FOREIGN;
		foreach(cell, constraint->contype == CONSTR_PRIMARY ? constraint->keys : NIL)
			declarations = lappend(declarations, declare_not_null(build, strVal(lfirst(cell))));
	}
	return lappend(declarations, declaration);
}

static List *
add_column_constraints(List *declarations, const Build *build, Value column)
{
	const char *name = name_of_column(column);
	Value constraints = dict_get(column, "constraints");

	list_each(constraint, constraints)
	{
		const char *ddl = constraint_render_column(with_target_resolved(build, *constraint));

		if (ddl && starts_with_word(ddl, "not null"))
			declarations = lappend(declarations, declare_not_null(build, name));
		else if (ddl)
			declarations =
			    add_constraint(declarations, build, clause_for_column(quote_identifier(name), ddl));
	}
	return declarations;
}

/* A column's foreign key may refer to a key that is declared after it. */
List *
contract_constraints(const Build *build)
{
	Value columns = dict_get(build->node->properties, "columns");
	Value constraints = dict_get(build->node->properties, "constraints");
	List *declarations = NIL;
	List *foreign_keys = NIL;
	ListCell *cell;

	if (!is_enforced(build->node) || table_is_created_by_macro(build))
		return NIL;

	dict_each(column, columns)
		declarations = add_column_constraints(declarations, build, column->value);
	list_each(constraint, constraints)
	{
		const char *ddl = constraint_render_model(with_target_resolved(build, *constraint));

		if (ddl)
			declarations = add_constraint(declarations, build, psprintf("ADD %s", ddl));
	}
	foreach(cell, declarations)
	{
		if (!((Declaration *) lfirst(cell))->is_foreign_key)
			continue;
		foreign_keys = lappend(foreign_keys, lfirst(cell));
		declarations = foreach_delete_current(declarations, cell);
	}
	return list_concat(declarations, foreign_keys);
}
