/*
 * unit_test_compare.c
 *		Comparing a query's rows with those that a unit test expects.
 *
 * Both sides arrive as text and are read as values of the model's types, so 150 equals 150.00.
 * The expected rows are sorted, and the model's are looked up as they come and not kept: a model
 * that runs wild costs no memory.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "execute/unit_test_compare.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"
#include "value/text.h"

#define MAX_ROWS_SHOWN 20 /* of each side */
#define MAX_CELL_WIDTH 200

/*
 * Types that are compared as others.  Integers are, so that an expected 2.4 is not rounded to agree
 * with an integer division.
 */
static const struct
{
	Oid type;
	Oid compared_as;
} substitute_types[] = {
    {INT2OID, NUMERICOID}, {INT4OID, NUMERICOID},         {INT8OID, NUMERICOID},
    {JSONOID, JSONBOID},   {JSONARRAYOID, JSONBARRAYOID},
};

typedef struct ComparedColumn
{
	const char *name;
	int position; /* in the model's query */
	CellType type;
	FmgrInfo *compare; /* NULL if the type has no order; then its printed values are compared */
} ComparedColumn;

typedef struct Cell
{
	const char *text; /* NULL for NULL */
	Datum value;
} Cell;

typedef struct Row
{
	bool expected;
	int64 unmatched; /* for the first of equal expected rows, how many of them have not been seen */
	Cell cells[FLEXIBLE_ARRAY_MEMBER];
} Row;

typedef struct Comparison
{
	DestReceiver receiver;
	MemoryContext memory;
	MemoryContext row_memory;

	int column_count;
	ComparedColumn *columns;
	List *expected; /* of Row, sorted, each once */
	List *shown;    /* of Row */
	int64 unexpected_count;
} Comparison;

static const char *
print_datum(Datum value, Oid type)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(type, &output, &is_varlena);
	return OidOutputFunctionCall(output, value);
}

static const char *
slot_text(TupleTableSlot *slot, int position)
{
	bool is_null;
	Datum value = slot_getattr(slot, position + 1, &is_null);

	return is_null
	           ? NULL
	           : print_datum(value, TupleDescAttr(slot->tts_tupleDescriptor, position)->atttypid);
}

/* The column's place among those compared, which it joins if it is new. */
static int
compare_column(Comparison *comparison, TupleDesc columns, int position)
{
	ComparedColumn *column = &comparison->columns[comparison->column_count];
	TypeCacheEntry *type;

	for (int i = 0; i < comparison->column_count; i++)
		if (comparison->columns[i].position == position)
			return i;
	column->name = NameStr(TupleDescAttr(columns, position)->attname);
	column->position = position;
	column->type = cell_type_of_column(TupleDescAttr(columns, position));
	for (size_t i = 0; i < lengthof(substitute_types); i++)
		if (substitute_types[i].type == column->type.type)
			column->type = cell_type_create(substitute_types[i].compared_as, -1);
	type = lookup_type_cache(column->type.type, TYPECACHE_CMP_PROC_FINFO);
	column->compare = OidIsValid(type->cmp_proc) ? &type->cmp_proc_finfo : NULL;
	return comparison->column_count++;
}

static Row *
row_create(const Comparison *comparison)
{
	return palloc0(offsetof(Row, cells) + comparison->column_count * sizeof(Cell));
}

static Cell
cell_create(ComparedColumn *column, const char *text)
{
	Cell cell = {text};

	if (text == NULL)
		return cell;
	cell.value = cell_read(&column->type, text);
	if (column->compare == NULL)
		cell.text = print_datum(cell.value, column->type.type);
	return cell;
}

static int
compare_rows(const void *a, const void *b, void *arg)
{
	const Comparison *comparison = arg;
	const Cell *left = ((const Row *) lfirst((const ListCell *) a))->cells;
	const Cell *right = ((const Row *) lfirst((const ListCell *) b))->cells;
	int order = 0;

	for (int i = 0; i < comparison->column_count && order == 0; i++)
	{
		FmgrInfo *compare = comparison->columns[i].compare;

		if (left[i].text == NULL || right[i].text == NULL)
			order = (left[i].text == NULL) - (right[i].text == NULL);
		else if (compare == NULL)
			order = strcmp(left[i].text, right[i].text);
		else
			order = DatumGetInt32(
			    FunctionCall2Coll(compare, C_COLLATION_OID, left[i].value, right[i].value));
	}
	return order;
}

static void
sort_rows(Comparison *comparison, List *rows)
{
	if (rows != NIL)
		qsort_interruptible(list_head(rows), list_length(rows), sizeof(ListCell), compare_rows,
		                    comparison);
}

static void
expect_rows(Comparison *comparison, const List *rows, TupleDesc columns, const char *model)
{
	PlaceFrame frame;
	ListCell *item;

	place_push(&frame, (Place){0}, NULL);

	/* Rows are made once all the columns are known. */
	for (int pass = 0; pass < 2; pass++)
	{
		foreach(item, rows)
		{
			const FixtureRow *given = lfirst(item);
			Row *row = pass == 1 ? row_create(comparison) : NULL;

			CHECK_FOR_INTERRUPTS();
			frame.place = given->place;
			dict_each(cell, given->cells)
			{
				int i;

				frame.place.line = cell->line > 0 ? cell->line : given->place.line;
				i = compare_column(
				    comparison, columns,
				    fixture_find_column(columns, value_to_cstring(cell->key), model));
				if (row != NULL)
					row->cells[i] = cell_create(
					    &comparison->columns[i],
					    fixture_cell_text(cell->value, comparison->columns[i].type.type));
			}
			if (row != NULL)
				comparison->expected = lappend(comparison->expected, row);
		}
	}
	place_pop(&frame);
}

static void
receive_nothing(DestReceiver *self)
{
}

static void
start_receiving(DestReceiver *self, int operation, TupleDesc columns)
{
}

static void
run_query(Comparison *comparison, const SqlText *sql, Query *query,
          bool (*receive)(TupleTableSlot *, DestReceiver *))
{
	comparison->receiver =
	    (DestReceiver){receive, start_receiving, receive_nothing, receive_nothing, DestNone};
	query_execute(sql, query, &comparison->receiver);
}

/* The fixture's columns are the compared ones, in the same order. */
static bool
receive_expected(TupleTableSlot *slot, DestReceiver *self)
{
	Comparison *comparison = (Comparison *) self;
	MemoryContext previous = MemoryContextSwitchTo(comparison->memory);
	Row *row = row_create(comparison);

	runtime_check_interrupts();
	for (int i = 0; i < comparison->column_count; i++)
		row->cells[i] = cell_create(&comparison->columns[i], slot_text(slot, i));
	comparison->expected = lappend(comparison->expected, row);
	MemoryContextSwitchTo(previous);
	return true;
}

static void
expect_query(Comparison *comparison, const Fixture *fixture, TupleDesc columns, const char *model)
{
	Query *query;
	TupleDesc named;
	PlaceFrame frame;

	place_push(&frame, fixture->place, NULL);
	query = query_analyze(&fixture->sql);
	named = query_columns(query);
	for (int i = 0; i < named->natts; i++)
	{
		const char *name = NameStr(TupleDescAttr(named, i)->attname);

		if (compare_column(comparison, columns, fixture_find_column(columns, name, model)) != i)
			runtime_raise(FAULT_VALUE, "the fixture has two columns named \"%s\"", name);
	}
	run_query(comparison, &fixture->sql, query, receive_expected);
	place_pop(&frame);
}

static void
count_equal_rows(Comparison *comparison)
{
	List *distinct = NIL;
	ListCell *cell;

	sort_rows(comparison, comparison->expected);
	foreach(cell, comparison->expected)
	{
		Row *row;

		if (distinct == NIL || compare_rows(list_tail(distinct), cell, comparison) != 0)
			distinct = lappend(distinct, lfirst(cell));
		row = llast(distinct);
		row->expected = true;
		row->unmatched++;
	}
	comparison->expected = distinct;
}

static Row *
read_actual(Comparison *comparison, TupleTableSlot *slot)
{
	Row *row = row_create(comparison);

	for (int i = 0; i < comparison->column_count; i++)
		row->cells[i] =
		    cell_create(&comparison->columns[i], slot_text(slot, comparison->columns[i].position));
	return row;
}

static bool
receive_actual(TupleTableSlot *slot, DestReceiver *self)
{
	Comparison *comparison = (Comparison *) self;
	MemoryContext previous = MemoryContextSwitchTo(comparison->row_memory);
	ListCell key = {.ptr_value = read_actual(comparison, slot)};
	const ListCell *found =
	    bsearch_arg(&key, list_head(comparison->expected), list_length(comparison->expected),
	                sizeof(ListCell), compare_rows, comparison);
	Row *match = found != NULL ? lfirst(found) : NULL;

	MemoryContextSwitchTo(comparison->memory);
	if (match != NULL && match->unmatched > 0)
		match->unmatched--;
	else if (comparison->unexpected_count++ < MAX_ROWS_SHOWN)
		comparison->shown = lappend(comparison->shown, read_actual(comparison, slot));
	MemoryContextSwitchTo(previous);
	MemoryContextReset(comparison->row_memory);
	return true;
}

/* Text is quoted where it could be mistaken for other text, or for NULL. */
static Value
show_cell(const char *text)
{
	Value shown = value_string(text);

	if (text == NULL)
		return value_string("NULL");
	if (string_length(shown) > MAX_CELL_WIDTH)
		shown = string_concat(string_substring(shown, 0, MAX_CELL_WIDTH), value_string("..."));
	if (shown.length == 0 || strcmp(text, "NULL") == 0 || strpbrk(text, "\t\r\n|") != NULL ||
	    string_strip(shown, NONE, STRIP_BOTH).length != shown.length)
		return value_string(value_to_repr(shown));
	return shown;
}

/* Each line is a list of cells, the first of which is its mark. */
static void
append_aligned(StringInfo out, Value lines, int cell_count)
{
	int *widths = palloc0(cell_count * sizeof(int));

	list_each(line, lines)
		for (int i = 0; i < cell_count; i++)
			widths[i] = Max(widths[i], string_length(list_items(*line)[i]));
	list_each(line, lines)
	{
		for (int i = 0; i < cell_count; i++)
		{
			Value cell = list_items(*line)[i];

			appendStringInfoString(out, i == 0 ? "\n" : " | ");
			appendStringInfoString(
			    out, string_pad(cell, i < cell_count - 1 ? widths[i] : 0, ALIGN_LEFT, " ").string);
		}
	}
}

/* Sorted together, an expected row tends to stand beside the actual one that it was meant to be. */
static void
append_table(StringInfo out, Comparison *comparison)
{
	Value lines = value_list();
	Value line = value_list();
	ListCell *cell;

	list_push(line, value_string(""));
	for (int i = 0; i < comparison->column_count; i++)
		list_push(line, value_string(comparison->columns[i].name));
	list_push(lines, line);
	sort_rows(comparison, comparison->shown);
	foreach(cell, comparison->shown)
	{
		const Row *row = lfirst(cell);

		line = value_list();
		list_push(line, value_string(row->expected ? "missing" : "unexpected"));
		for (int i = 0; i < comparison->column_count; i++)
			list_push(line, show_cell(row->cells[i].text));
		list_push(lines, line);
	}
	append_aligned(out, lines, comparison->column_count + 1);
}

static char *
describe_differences(Comparison *comparison)
{
	StringInfo out = makeStringInfo();
	int64 missing_count = 0;
	int64 not_shown;
	ListCell *cell;

	foreach(cell, comparison->expected)
	{
		Row *row = lfirst(cell);

		for (int64 i = 0; i < row->unmatched; i++)
			if (missing_count++ < MAX_ROWS_SHOWN)
				comparison->shown = lappend(comparison->shown, row);
	}
	if (comparison->shown == NIL)
		return NULL;
	appendStringInfo(out, "the rows differ: " INT64_FORMAT " missing, " INT64_FORMAT " unexpected",
	                 missing_count, comparison->unexpected_count);
	append_table(out, comparison);
	not_shown = missing_count + comparison->unexpected_count - list_length(comparison->shown);
	if (not_shown > 0)
		appendStringInfo(out, "\n... and " INT64_FORMAT " more", not_shown);
	return out->data;
}

char *
compare_with_fixture(const SqlText *sql, const Fixture *expected, const char *model)
{
	Query *query = query_analyze(sql);
	TupleDesc columns = query_columns(query);
	Comparison comparison = {
	    .memory = CurrentMemoryContext,
	    .row_memory =
	        AllocSetContextCreate(CurrentMemoryContext, "xform row", ALLOCSET_SMALL_SIZES),
	    .columns = palloc0(columns->natts * sizeof(ComparedColumn)),
	};

	if (expected->sql.text != NULL)
		expect_query(&comparison, expected, columns, model);
	else
		expect_rows(&comparison, expected->rows, columns, model);

	/* If no row is expected, any that comes is shown whole. */
	for (int i = 0; i < columns->natts && comparison.expected == NIL; i++)
		compare_column(&comparison, columns, i);
	count_equal_rows(&comparison);
	run_query(&comparison, sql, query, receive_actual);
	MemoryContextDelete(comparison.row_memory);
	return describe_differences(&comparison);
}
