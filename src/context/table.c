/*
 * table.c
 *		The rows of a query as templates read them, after the tables of the agate library.
 */
#include "postgres.h"

#include "context/names.h"
#include "context/sequence.h"
#include "context/table.h"
#include "context/table_text.h"
#include "value/number.h"
#include "value/set.h"

typedef struct Table
{
	Object object;
	QueryResult contents;
	Value positions; /* of the columns, by name */
	Value rows;      /* these two are sequences, made on first use */
	Value columns;
} Table;

static const ObjectClass table_class;

Value
table_from_query(const QueryResult *result)
{
	Table *table = object_create(&table_class, sizeof(Table));

	table->contents = *result;
	table->positions = value_dict();
	list_each(name, result->column_names)
	{
		Value unique = *name;

		for (int copy = 2; dict_find(table->positions, unique) != NULL; copy++)
			unique = value_string(psprintf("%s_%d", value_to_cstring(*name), copy));
		dict_put(table->positions, unique, value_int(dict_count(table->positions)));
	}
	table->contents.column_names = sequence_to_tuple(dict_keys(table->positions));
	return value_object(&table->object);
}

static Table *
require_table(Value value)
{
	Table *table = value_as_object(value, &table_class);

	if (table == NULL)
		runtime_raise(FAULT_TYPE, "expected the table of a query, not %s", value_type_name(value));
	return table;
}

const QueryResult *
table_contents(Value table)
{
	return &require_table(table)->contents;
}

static Value
column_type(const Table *table, int index)
{
	Oid type = (Oid) list_items(table->contents.column_types)[index].integer;

	return sequence_data_type(type);
}

static Value
column_cells(const Table *table, int index)
{
	Value cells = value_list();

	list_each(row, table->contents.rows)
		list_push(cells, list_items(*row)[index]);
	return cells;
}

static Value
table_rows(Table *table)
{
	if (table->rows.kind == VALUE_UNDEFINED)
	{
		Value rows = value_list();

		list_each(row, table->contents.rows)
			list_push(rows, sequence_create(&table_row_class, *row, table->positions, UNDEFINED));
		table->rows = sequence_create(&sequence_class, rows, UNDEFINED, UNDEFINED);
	}
	return table->rows;
}

static Value
table_columns(Table *table)
{
	if (table->columns.kind == VALUE_UNDEFINED)
	{
		Value columns = value_list();

		dict_each(entry, table->positions)
		{
			int index = (int) entry->value.integer;
			Value details = value_dict();

			dict_set(details, "name", entry->key);
			dict_set(details, "index", entry->value);
			dict_set(details, "data_type", column_type(table, index));
			list_push(columns, sequence_create(&table_column_class, column_cells(table, index),
			                                   UNDEFINED, details));
		}
		table->columns = sequence_create(&sequence_class, columns, table->positions, UNDEFINED);
	}
	return table->columns;
}

static Value
table_column_types(const Table *table)
{
	Value types = value_list();

	for (int i = 0; i < dict_count(table->positions); i++)
		list_push(types, column_type(table, i));
	return sequence_to_tuple(types);
}

static Value
table_get_attribute(Object *self, const char *name)
{
	Table *table = (Table *) self;

	if (strcmp(name, "rows") == 0)
		return table_rows(table);
	if (strcmp(name, "columns") == 0)
		return table_columns(table);
	if (strcmp(name, "column_names") == 0)
		return table->contents.column_names;
	if (strcmp(name, "column_types") == 0)
		return table_column_types(table);
	return strcmp(name, "row_names") == 0 ? NONE : UNDEFINED;
}

static Value
table_get_item(Object *self, Value key)
{
	return value_get_item(table_rows((Table *) self), key);
}

static Value
table_to_list(Object *self)
{
	return value_to_list(table_rows((Table *) self));
}

static Value
table_to_plain(Object *self)
{
	return ((Table *) self)->contents.rows;
}

/* A table prints as its structure. */
static void
table_print(StringInfo out, Object *self)
{
	const Table *table = (Table *) self;
	QueryResult structure = {
	    .column_names = value_pair(value_string("column"), value_string("data_type")),
	    .rows = value_list(),
	};

	dict_each(entry, table->positions)
		list_push(structure.rows,
		          value_pair(entry->key, column_type(table, (int) entry->value.integer)));
	table_draw(out, &structure, (TableLimits){PG_INT32_MAX, PG_INT32_MAX, PG_INT32_MAX});
}

static int
find_column(const Table *table, Value key)
{
	Value position = key.kind == VALUE_INT ? key : value_get_item(table->positions, key);

	if (position.kind != VALUE_INT || position.integer < 0 ||
	    position.integer >= dict_count(table->positions))
		runtime_raise(FAULT_UNDEFINED, "the table has no column %s", value_to_repr(key));
	return (int) position.integer;
}

/* The positions of one column or of several. */
static Value
find_columns(const Table *table, Value key)
{
	Value keys = value_is_sequence(key) ? key : value_tuple(1, &key);
	Value positions = value_list();

	list_each(item, keys)
		list_push(positions, value_int(find_column(table, *item)));
	return positions;
}

static Value
pick(Value sequence, Value positions)
{
	Value picked = value_list();

	list_each(position, positions)
		list_push(picked, list_items(sequence)[position->integer]);
	return sequence_to_tuple(picked);
}

static Value
with_rows(const Table *table, Value rows)
{
	QueryResult contents = table->contents;

	contents.rows = rows;
	return table_from_query(&contents);
}

static Value
with_columns(const Table *table, Value positions)
{
	QueryResult contents = {
	    .column_names = pick(table->contents.column_names, positions),
	    .column_types = pick(table->contents.column_types, positions),
	    .rows = value_list(),
	};

	list_each(row, table->contents.rows)
		list_push(contents.rows, pick(*row, positions));
	return table_from_query(&contents);
}

static Value
table_select(Render *render, const Value *args)
{
	const Table *table = require_table(args[0]);

	return with_columns(table, find_columns(table, args[1]));
}

static Value
table_exclude(Render *render, const Value *args)
{
	const Table *table = require_table(args[0]);
	Value excluded = value_is_sequence(args[1]) ? args[1] : value_tuple(1, &args[1]);
	Value kept = value_list();

	dict_each(entry, table->positions)
	{
		if (!value_contains(excluded, entry->key))
			list_push(kept, entry->value);
	}
	return with_columns(table, kept);
}

/* The new names are a list of them all, or a dict of those that change. */
static Value
table_rename(Render *render, const Value *args)
{
	const Table *table = require_table(args[0]);
	QueryResult contents = table->contents;
	Value given =
	    value_is_mapping(args[1]) || args[1].kind == VALUE_NONE ? args[1] : value_to_list(args[1]);

	contents.column_names = value_list();
	dict_each(entry, table->positions)
	{
		Value name = value_get_item(given, value_is_sequence(given) ? entry->value : entry->key);

		list_push(contents.column_names,
		          value_is_absent(name) ? entry->key : value_to_string(name));
	}
	return table_from_query(&contents);
}

static Value
table_limit(Render *render, const Value *args)
{
	const Table *table = require_table(args[0]);
	Value rows = value_list_of(list_count(table->contents.rows), list_items(table->contents.rows));
	bool is_range = args[2].kind != VALUE_NONE || args[3].kind != VALUE_NONE;

	return with_rows(table, is_range ? value_slice(rows, args[1], args[2], args[3])
	                                 : value_slice(rows, NONE, args[1], NONE));
}

/* Nulls sort last. */
static Value
table_order_by(Render *render, const Value *args)
{
	const Table *table = require_table(args[0]);
	Value positions = find_columns(table, args[1]);
	Value rows = value_list_of(list_count(table->contents.rows), list_items(table->contents.rows));
	Value keys = value_list();

	list_each(row, rows)
	{
		Value cells = pick(*row, positions);
		Value key = value_list();

		list_each(cell, cells)
			list_push(key, value_pair(value_bool(cell->kind == VALUE_NONE), *cell));
		list_push(keys, key);
	}
	list_sort_by(rows, keys, value_is_true(args[2]));
	return with_rows(table, rows);
}

static Value
table_distinct(Render *render, const Value *args)
{
	const Table *table = require_table(args[0]);
	Value positions =
	    args[1].kind == VALUE_NONE ? dict_values(table->positions) : find_columns(table, args[1]);
	Value seen = value_set(UNDEFINED);
	Value rows = value_list();

	list_each(row, table->contents.rows)
	{
		if (set_add(seen, pick(*row, positions)))
			list_push(rows, *row);
	}
	return with_rows(table, rows);
}

/* A sequence of tables, named by the values of one column. */
static Value
table_group_by(Render *render, const Value *args)
{
	const Table *table = require_table(args[0]);
	int index = find_column(table, args[1]);
	Value groups = value_list();
	Value positions = value_dict();
	Value tables = value_list();

	list_each(row, table->contents.rows)
	{
		Value key = list_items(*row)[index];
		const DictEntry *position = dict_find(positions, key);

		if (position == NULL)
		{
			position = dict_put(positions, key, value_int(list_count(groups)));
			list_push(groups, value_list());
		}
		list_push(list_items(groups)[position->value.integer], *row);
	}
	list_each(rows, groups)
		list_push(tables, with_rows(table, *rows));
	return sequence_create(&sequence_class, tables, positions, UNDEFINED);
}

static int
read_limit(Value limit)
{
	return limit.kind == VALUE_NONE ? PG_INT32_MAX
	                                : (int) Min(Max(value_to_index(limit), 0), PG_INT32_MAX);
}

static Value
table_print_table(Render *render, const Value *args)
{
	TableLimits limits = {read_limit(args[1]), read_limit(args[2]), read_limit(args[4])};
	StringInfoData out;

	initStringInfo(&out);
	table_draw(&out, table_contents(args[0]), limits);
	context_print(context_of(render), out.data);
	return NONE;
}

static Value
table_print_structure(Render *render, const Value *args)
{
	context_print(context_of(render), value_to_cstring(args[0]));
	return NONE;
}

static Value
table_print_csv(Render *render, const Value *args)
{
	context_print(context_of(render), table_to_csv(table_contents(args[0])));
	return NONE;
}

static Value
table_print_json(Render *render, const Value *args)
{
	context_print(context_of(render), table_to_json(table_contents(args[0])));
	return NONE;
}

static Value
table_refuse_file(Render *render, const Value *args)
{
	runtime_raise(FAULT_UNSUPPORTED, "templates cannot write files");
}

static const Builtin table_methods[] = {
    {"rename", "self, column_names=none, row_names=none", table_rename},
    {"select", "self, key", table_select},
    {"exclude", "self, key", table_exclude},
    {"limit", "self, start_or_stop=none, stop=none, step=none", table_limit},
    {"order_by", "self, key, reverse=false", table_order_by},
    {"distinct", "self, key=none", table_distinct},
    {"group_by", "self, key, key_name=none, key_type=none", table_group_by},
    {"print_table", "self, max_rows=20, max_columns=6, output=none, max_column_width=20, **options",
     table_print_table},
    {"print_structure", "self, **options", table_print_structure},
    {"print_csv", "self, **options", table_print_csv},
    {"print_json", "self, **options", table_print_json},
    {"to_csv", "self, *args, **options", table_refuse_file},
    {"to_json", "self, *args, **options", table_refuse_file},
    {NULL},
};

static const ObjectClass table_class = {
    .name = "Table",
    .methods = table_methods,
    .get_attribute = table_get_attribute,
    .get_item = table_get_item,
    .to_list = table_to_list,
    .print = table_print,
    .to_plain = table_to_plain,
};
