/*
 * table_text.c
 *		The rows of a query as text: a grid, CSV or JSON.
 */
#include "postgres.h"

#include "context/table_text.h"
#include "value/json.h"
#include "value/number.h"
#include "value/text.h"

#define ELLIPSIS "..."
#define ELLIPSIS_LENGTH 3

typedef struct Grid
{
	Value lines; /* lists of strings, the header first */
	int *widths;
	bool *numeric;
} Grid;

static Value
cell_text(Value cell)
{
	return cell.kind == VALUE_NONE ? value_string("") : value_to_string(cell);
}

static void
add_line(Grid *grid, Value cells, TableLimits limits)
{
	Value line = value_list();

	list_each(cell, cells)
	{
		int column = list_count(line);
		Value text = column < limits.columns ? cell_text(*cell) : value_string(ELLIPSIS);

		if (string_length(text) > limits.width)
			text = string_concat(string_substring(text, 0, Max(limits.width - ELLIPSIS_LENGTH, 0)),
			                     value_string(ELLIPSIS));
		grid->widths[column] = Max(grid->widths[column], string_length(text));
		grid->numeric[column] |= value_is_number(*cell);
		list_push(line, text);
		if (column == limits.columns)
			break;
	}
	list_push(grid->lines, line);
}

/* A rule is drawn as a line of empty cells that are filled with dashes. */
static void
draw_line(StringInfo out, const Grid *grid, Value line, bool as_rule)
{
	for (int i = 0; i < list_count(line); i++)
	{
		Value text = string_pad(as_rule ? value_string("") : list_items(line)[i], grid->widths[i],
		                        grid->numeric[i] ? ALIGN_RIGHT : ALIGN_LEFT, as_rule ? "-" : " ");

		appendStringInfo(out, "| %s ", text.string);
	}
	appendStringInfoString(out, "|\n");
}

void
table_draw(StringInfo out, const QueryResult *table, TableLimits limits)
{
	int column_count = list_count(table->column_names);
	Grid grid = {value_list(), palloc0(column_count * sizeof(int)), palloc0(column_count)};

	add_line(&grid, table->column_names, limits);
	for (int i = 0; i < Min(list_count(table->rows), limits.rows); i++)
		add_line(&grid, list_items(table->rows)[i], limits);
	if (list_count(table->rows) > limits.rows)
	{
		Value dots = value_list();

		while (list_count(dots) < column_count)
			list_push(dots, value_string(ELLIPSIS));
		add_line(&grid, dots, limits);
	}

	list_each(line, grid.lines)
	{
		draw_line(out, &grid, *line, false);
		if (line == list_items(grid.lines))
			draw_line(out, &grid, *line, true);
	}
}

static void
append_csv_line(StringInfo out, Value cells)
{
	list_each(cell, cells)
	{
		Value text = cell_text(*cell);

		if (cell != list_items(cells))
			appendStringInfoChar(out, ',');
		if (strpbrk(text.string, ",\"\r\n") == NULL)
			appendStringInfoString(out, text.string);
		else
			appendStringInfo(
			    out, "\"%s\"",
			    string_replace(text, value_string("\""), value_string("\"\""), -1).string);
	}
	appendStringInfoChar(out, '\n');
}

const char *
table_to_csv(const QueryResult *table)
{
	StringInfoData out;

	initStringInfo(&out);
	append_csv_line(&out, table->column_names);
	list_each(row, table->rows)
		append_csv_line(&out, *row);
	return out.data;
}

const char *
table_to_json(const QueryResult *table)
{
	Value objects = value_list();

	list_each(row, table->rows)
	{
		Value object = value_dict();

		for (int i = 0; i < list_count(*row); i++)
			dict_put(object, list_items(table->column_names)[i], list_items(*row)[i]);
		list_push(objects, object);
	}
	return value_to_json(objects, (JsonStyle){0});
}
