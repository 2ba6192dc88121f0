/*
 * constraint.c
 *		The DDL of the constraints that a model's contract declares.
 */
#include "postgres.h"

#include "context/constraint.h"
#include "context/relation.h"
#include "value/text.h"

/* The field's text; NULL if it is missing or empty. */
static const char *
field_text(Value constraint, const char *field)
{
	Value value = dict_get(constraint, field);

	if (!value_is_true(value))
		return NULL;
	return value_is_sequence(value) ? string_join(value_string(", "), value).string
	                                : value_to_cstring(value);
}

static const char *
join_words(const char *first, const char *second)
{
	return second != NULL ? psprintf("%s %s", first, second) : first;
}

static const char *
render_references(Value constraint)
{
	const char *table = field_text(constraint, "to");
	const char *columns = field_text(constraint, "to_columns");
	const char *expression = field_text(constraint, "expression");

	if (table != NULL && columns != NULL)
		return psprintf("references %s (%s)", table, columns);
	return expression != NULL ? psprintf("references %s", expression) : NULL;
}

/* Columns is "(a, b)" for a model's constraint, and NULL for a column's. */
static const char *
render_constraint(Value constraint, const char *columns)
{
	const char *type = value_to_cstring(dict_get(constraint, "type"));
	const char *expression = field_text(constraint, "expression");

	if (strcmp(type, "custom") == 0)
		return expression;
	if (strcmp(type, "check") == 0)
		return expression != NULL ? psprintf("check (%s)", expression) : NULL;
	if (strcmp(type, "not_null") == 0)
		return columns == NULL ? join_words("not null", expression) : NULL;
	if (strcmp(type, "unique") == 0)
		return join_words(join_words("unique", expression), columns);
	if (strcmp(type, "primary_key") == 0)
		return join_words(join_words("primary key", expression), columns);
	if (strcmp(type, "foreign_key") == 0)
	{
		const char *references = render_references(constraint);

		if (references == NULL || columns == NULL)
			return references;
		return psprintf("foreign key %s %s", columns, references);
	}
	runtime_raise(FAULT_VALUE, "\"%s\" is not a type of constraint", type);
}

const char *
constraint_render_column(Value constraint)
{
	return render_constraint(constraint, NULL);
}

const char *
constraint_render_model(Value constraint)
{
	const char *columns = field_text(constraint, "columns");
	const char *name = field_text(constraint, "name");
	const char *ddl =
	    render_constraint(constraint, psprintf("(%s)", columns != NULL ? columns : ""));

	return ddl != NULL && name != NULL ? psprintf("constraint %s %s", name, ddl) : ddl;
}

Value
constraint_render_columns(Value columns)
{
	Value definitions = value_list();

	dict_each(entry, columns)
	{
		const char *name = value_to_cstring(dict_get(entry->value, "name"));
		Value constraints = dict_get(entry->value, "constraints");
		const char *definition =
		    join_words(value_is_true(dict_get(entry->value, "quote")) ? relation_quote(name) : name,
		               field_text(entry->value, "data_type"));

		list_each(constraint, constraints)
			definition = join_words(definition, constraint_render_column(*constraint));
		list_push(definitions, value_string(definition));
	}
	return definitions;
}
