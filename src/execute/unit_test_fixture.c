/*
 * unit_test_fixture.c
 *		The rows that a unit test gives or expects, in any of their formats.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/csv.h"
#include "common/suggest.h"
#include "execute/unit_test_fixture.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "value/json.h"
#include "value/text.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static void
add_row(Fixture *fixture, Place place, Value cells)
{
	FixtureRow *row = palloc(sizeof(FixtureRow));

	*row = (FixtureRow){place, cells};
	fixture->rows = lappend(fixture->rows, row);
}

static void
read_dicts(Fixture *fixture, Value rows)
{
	for (int i = 0; i < list_count(rows); i++)
	{
		Value cells = list_items(rows)[i];
		Place place = fixture->place;
		PlaceFrame frame;

		if (rows.list->lines != NULL && rows.list->lines[i] > 0)
			place.line = rows.list->lines[i];
		place_push(&frame, place, NULL);
		if (cells.kind != VALUE_DICT)
			runtime_raise(FAULT_TYPE, "a fixture's row must be a dictionary of columns, not %s",
			              value_to_repr(cells));
		place_pop(&frame);
		add_row(fixture, place, cells);
	}
}

static void
read_csv(Fixture *fixture, Value text, const Resource *node)
{
	/* A seed that stands for itself is read with its own delimiter. */
	const char *delimiter = dict_get_string(node->config, "delimiter");
	bool is_own = delimiter != NULL && strcmp(delimiter, ",") != 0 &&
	              strcmp(fixture->place.path, node->place.path) == 0;
	CsvReader *reader = csv_open(text.string, fixture->place, is_own ? delimiter : NULL);

	reader->exact_rows = true;
	while (csv_next_row(reader))
	{
		Value cells = value_dict();

		for (int i = 0; i < reader->column_count; i++)
			dict_set(cells, reader->names[i],
			         reader->fields[i][0] == '\0' ? NONE
			                                      : value_string(pstrdup(reader->fields[i])));
		if (dict_count(cells) < reader->column_count)
			runtime_raise(FAULT_VALUE, "the fixture's header names a column twice");
		add_row(fixture, reader->place, cells);
	}
}

static void
read_sql(Fixture *fixture, Value text, Compiler *compiler)
{
	const char *sql = string_strip(text, value_string("; \t\r\n"), STRIP_RIGHT).string;

	if (strncmp(sql, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		sql += strlen(BYTE_ORDER_MARK);
	fixture->sql = compile_text(compiler, sql, fixture->place);
}

/* YAML keeps the line of a key; the text of a block starts on the next. */
static Place
place_of_rows(Value entry, Place place)
{
	const char *file = dict_get_string(entry, "fixture_path");
	const DictEntry *rows = dict_find(entry, value_string("rows"));
	bool is_block;

	if (file != NULL)
		return (Place){file, 1};
	if (rows == NULL || rows->line == 0)
		return place;
	is_block = rows->value.kind == VALUE_STRING && strchr(rows->value.string, '\n') != NULL;
	dict_each(other, entry)
		is_block &= other == rows || other->line != rows->line;
	return (Place){place.path, rows->line + is_block};
}

Fixture *
fixture_read(Value entry, Place place, const Resource *node, Compiler *compiler)
{
	Fixture *fixture = palloc0(sizeof(Fixture));
	Value rows = dict_get(entry, "rows");
	const char *format = dict_get_string(entry, "format");
	PlaceFrame frame;

	fixture->place = place_of_rows(entry, place);
	place_push(&frame, fixture->place, NULL);
	if (value_is_sequence(rows) != (strcmp(format, "dict") == 0))
		runtime_raise_with_hint(FAULT_TYPE,
		                        "The format \"dict\" takes a list; \"csv\" and \"sql\" take text.",
		                        "the fixture's rows do not suit its format \"%s\"", format);
	if (value_is_sequence(rows))
		read_dicts(fixture, rows);
	else if (strcmp(format, "csv") == 0)
		read_csv(fixture, rows, node);
	else
		read_sql(fixture, rows, compiler);
	place_pop(&frame);
	return fixture;
}

CellType
cell_type_create(Oid type, int32 typmod)
{
	CellType cell = {type, typmod};
	Oid input;

	getTypeInputInfo(type, &input, &cell.input_parameter);
	fmgr_info(input, &cell.input);
	return cell;
}

CellType
cell_type_of_column(const FormData_pg_attribute *column)
{
	int32 typmod = column->atttypmod;
	Oid type = getBaseTypeAndTypmod(column->atttypid, &typmod);

	/* An anonymous record can be printed but not read. */
	if (get_typtype(type) == TYPTYPE_PSEUDO)
		return cell_type_create(TEXTOID, -1);
	return cell_type_create(type, type == VARCHAROID ? -1 : typmod);
}

Datum
cell_read(CellType *type, const char *text)
{
	return InputFunctionCall(&type->input, unconstify(char *, text), type->input_parameter,
	                         type->typmod);
}

int
fixture_find_column(TupleDesc columns, const char *name, const char *owner)
{
	Suggestion suggestion = {.wanted = name};
	StringInfo names;
	int found = -1;

	for (int i = 0; i < columns->natts; i++)
	{
		const char *candidate = NameStr(TupleDescAttr(columns, i)->attname);

		if (strcmp(candidate, name) == 0)
			return i;
		if (pg_strcasecmp(candidate, name) == 0)
			found = i;
	}
	if (found >= 0)
		return found;
	names = makeStringInfo();
	for (int i = 0; i < columns->natts; i++)
	{
		const char *candidate = NameStr(TupleDescAttr(columns, i)->attname);

		suggestion_offer(&suggestion, candidate);
		appendStringInfo(names, "%s%s", i > 0 ? ", " : "", candidate);
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
	        errmsg("\"%s\" has no column \"%s\"", owner, name),
	        suggestion.closest != NULL ? errhint("%s", suggestion_hint(&suggestion))
	                                   : errhint("Its columns are: %s.", names->data));
}

static void
append_array(StringInfo out, Value items, Oid element_type)
{
	check_stack_depth();
	appendStringInfoChar(out, '{');
	list_each(item, items)
	{
		if (item != list_items(items))
			appendStringInfoChar(out, ',');
		if (value_is_absent(*item))
			appendStringInfoString(out, "NULL");
		else if (value_is_sequence(*item))
			append_array(out, *item, element_type);
		else
		{
			appendStringInfoChar(out, '"');
			for (const char *c = fixture_cell_text(*item, element_type); *c != '\0'; c++)
				appendStringInfo(out, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
			appendStringInfoChar(out, '"');
		}
	}
	appendStringInfoChar(out, '}');
}

const char *
fixture_cell_text(Value cell, Oid type)
{
	if (value_is_absent(cell))
		return NULL;
	if (value_is_sequence(cell) && type_is_array(type))
	{
		StringInfo text = makeStringInfo();

		append_array(text, cell, get_element_type(type));
		return text->data;
	}
	if (value_is_sequence(cell) || cell.kind == VALUE_DICT)
		return value_to_json(cell, (JsonStyle){0});

	/* These are what a cast would make of the value. */
	if (cell.kind == VALUE_BOOL && TypeCategory(type) == TYPCATEGORY_NUMERIC)
		return cell.boolean ? "1" : "0";
	if (cell.kind == VALUE_BOOL)
		return cell.boolean ? "true" : "false";
	if (cell.kind == VALUE_FLOAT && (type == INT2OID || type == INT4OID || type == INT8OID))
		return psprintf("%.0f", round(cell.real));
	return value_to_cstring(cell);
}

/* Each cell is read here too, so that a bad one is blamed on its own line. */
static void
append_row(StringInfo sql, const FixtureRow *row, TupleDesc columns, CellType *types,
           const char *owner)
{
	const char **texts = (const char **) palloc0(columns->natts * sizeof(const char *));
	PlaceFrame frame;

	CHECK_FOR_INTERRUPTS();
	place_push(&frame, row->place, NULL);
	dict_each(cell, row->cells)
	{
		int column;

		frame.place.line = cell->line > 0 ? cell->line : row->place.line;
		column = fixture_find_column(columns, value_to_cstring(cell->key), owner);
		texts[column] = fixture_cell_text(cell->value, types[column].type);
		if (texts[column] != NULL)
			cell_read(&types[column], texts[column]);
	}
	place_pop(&frame);
	appendStringInfoChar(sql, '(');
	for (int i = 0; i < columns->natts; i++)
		appendStringInfo(sql, "%s%s", i > 0 ? ", " : "",
		                 texts[i] != NULL ? quote_literal_cstr(texts[i]) : "NULL");
	appendStringInfoChar(sql, ')');
}

static void
append_column(StringInfo sql, int position, const FormData_pg_attribute *column,
              const CellType *type)
{
	appendStringInfo(sql, "%s CAST(column%d AS %s)", position > 0 ? "," : "", position + 1,
	                 format_type_with_typemod(type->type, type->typmod));
	if (OidIsValid(column->attcollation) && column->attcollation != get_typcollation(type->type))
		appendStringInfo(sql, " COLLATE %s", generate_collation_name(column->attcollation));
	appendStringInfo(sql, " AS %s", quote_identifier(NameStr(column->attname)));
}

char *
fixture_rows_to_sql(const List *rows, TupleDesc columns, const char *owner)
{
	CellType *types = palloc(columns->natts * sizeof(CellType));
	StringInfo sql = makeStringInfo();
	ListCell *cell;

	appendStringInfoString(sql, "SELECT");
	for (int i = 0; i < columns->natts; i++)
	{
		types[i] = cell_type_of_column(TupleDescAttr(columns, i));
		append_column(sql, i, TupleDescAttr(columns, i), &types[i]);
	}
	appendStringInfoString(sql, "\nFROM (VALUES");
	foreach(cell, rows)
	{
		appendStringInfoString(sql, foreach_current_index(cell) > 0 ? ",\n  " : "\n  ");
		append_row(sql, lfirst(cell), columns, types, owner);
	}
	if (rows == NIL)
		append_row(sql, &(FixtureRow){0}, columns, types, owner);
	appendStringInfo(sql, ") AS fixture%s", rows == NIL ? " WHERE false" : "");
	return sql->data;
}
