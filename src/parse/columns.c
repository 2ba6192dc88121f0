/*
 * columns.c
 *		A node's columns and constraints, and the primary key that they and its tests imply.
 */
#include "postgres.h"

#include "parse/properties.h"
#include "utils/memutils.h"

#define CONSTRAINT_TYPES "check, not_null, unique, primary_key, foreign_key, custom"

/* A column's constraints have all of these but the first. */
const Field constraint_fields[] = {
    {"columns", SHAPE_TEXTS, "[]"},
    {"type", SHAPE_TEXT | SHAPE_REQUIRED, NULL, CONSTRAINT_TYPES},
    {"name", SHAPE_TEXT, "null"},
    {"expression", SHAPE_TEXT, "null"},
    {"warn_unenforced", SHAPE_BOOL, "true"},
    {"warn_unsupported", SHAPE_BOOL, "true"},
    {"to", SHAPE_TEXT, "null"},
    {"to_columns", SHAPE_TEXTS, "[]"},
    {NULL},
};

static const Field column_config_fields[] = {
    {"meta", SHAPE_MAP},
    {"tags", SHAPE_TEXTS},
    {"policy_tags", SHAPE_ANY},
    {"databricks_tags", SHAPE_ANY},
    {NULL},
};

const Field column_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},
    {"description", SHAPE_TEXT},
    {"data_tests", SHAPE_LIST},
    {"tests", SHAPE_LIST},
    {"data_type", SHAPE_TEXT},
    {"quote", SHAPE_BOOL},
    {"constraints", SHAPE_LIST, NULL, NULL, constraint_fields + 1},
    {"config", SHAPE_MAP, NULL, NULL, column_config_fields},
    {"meta", SHAPE_MAP},
    {"tags", SHAPE_TEXTS},
    {"docs", SHAPE_MAP},
    {"granularity", SHAPE_TEXT},
    {"dimension", SHAPE_TEXT | SHAPE_MAP},
    {"entity", SHAPE_TEXT | SHAPE_MAP},
    {"policy_tags", SHAPE_ANY},
    {NULL},
};

/* The items of the entry's "columns", as a list of Entry. */
List *
columns_of(Entry entry)
{
	Entry written = entry_get(entry, "columns");
	List *columns = NIL;

	for (int i = 0; i < list_count(written.value); i++)
	{
		Entry *column = palloc(sizeof(Entry));

		*column = entry_at(written, i);
		columns = lappend(columns, column);
	}
	return columns;
}

Value
columns_tags(Entry column)
{
	return properties_merge_tags(dict_get(column.value, "tags"),
	                             dict_get(dict_get(column.value, "config"), "tags"));
}

/* dbt shows a column's tags and meta both beside its config and in it. */
static void
add_column_config(Value record, Entry column)
{
	Value tags = columns_tags(column);
	Value meta = dict_get(column.value, "meta");
	Value config_meta = dict_get(dict_get(column.value, "config"), "meta");
	Value config;

	if (list_count(tags) + dict_count(meta) + dict_count(config_meta) == 0)
		return;
	config = value_dict();
	dict_set(config, "meta", value_dict());
	dict_update(dict_get(config, "meta"), meta);
	dict_update(dict_get(config, "meta"), config_meta);
	dict_set(config, "tags", list_count(tags) > 0 ? tags : value_list());
	dict_update(record, config);
	dict_set(record, "config", config);
}

static void
refer_to_foreign_keys(Draft *draft, Entry constraints)
{
	for (int i = 0; i < list_count(constraints.value); i++)
	{
		Entry constraint = entry_at(constraints, i);

		if (strcmp(entry_text(constraint, "type"), "foreign_key") == 0 &&
		    entry_text(constraint, "to") != NULL)
			draft_refer(draft, entry_get(constraint, "to"), "to");
	}
}

void
columns_attach(Draft *draft, const List *columns)
{
	static const char *const left_out[] = {"tests", "data_tests", "config", "docs"};
	Value records;
	ListCell *cell;

	if (columns == NIL)
		return;
	records = value_dict_with_room(list_length(columns));
	foreach(cell, columns)
	{
		const Entry *column = lfirst(cell);
		Value record = value_dict_with_room(dict_count(column->value));

		dict_each(member, column->value)
			if (!value_is_absent(member->value))
				dict_put(record, member->key, member->value)->line = member->line;
		for (size_t i = 0; i < lengthof(left_out); i++)
			dict_remove(record, value_string(left_out[i]));
		add_column_config(record, *column);
		entry_put(records, entry_text(*column, "name"), (Entry){record, column->place});
		if (draft->node.type == RESOURCE_MODEL)
			refer_to_foreign_keys(draft, entry_get(*column, "constraints"));
	}
	draft_set(draft, "columns", records);
}

/* The first primary key among the constraints, or undefined. */
static Value
find_primary_key(Value constraints)
{
	list_each(constraint, constraints)
		if (strcmp(dict_get_string(*constraint, "type"), "primary_key") == 0)
			return *constraint;
	return UNDEFINED;
}

/* The names of the columns that call themselves the primary key. */
static Value
key_columns(const Draft *draft)
{
	Value columns = dict_get(draft->node.properties, "columns");
	Value names = value_list();

	dict_each(column, columns)
		if (find_primary_key(dict_get(column->value, "constraints")).kind != VALUE_UNDEFINED)
			list_push(names, column->key);
	return names;
}

/* Adds a model's own constraints, after its columns. */
void
columns_attach_constraints(Draft *draft, Entry constraints)
{
	bool has_key = find_primary_key(constraints.value).kind != VALUE_UNDEFINED;

	if (list_count(key_columns(draft)) + has_key > 1)
		problems_add(draft->owner->loader->problems, constraints.place,
		             ERRCODE_INVALID_TABLE_DEFINITION,
		             "Give a key of several columns as one constraint of the model.",
		             "model \"%s\" has more than one primary key", draft->node.name);
	if (list_count(constraints.value) == 0)
		return;
	refer_to_foreign_keys(draft, constraints);
	draft_set(draft, "constraints", constraints.value);
}

/* Adds the columns that the test is about to a dict. */
static void
note_tested_columns(Value columns, Value kwargs)
{
	Value single = dict_get(kwargs, "column_name");
	Value several = dict_get(kwargs, "combination_of_columns");

	if (single.kind == VALUE_STRING)
		dict_put(columns, single, NONE);
	else
		list_each(name, several)
			if (name->kind == VALUE_STRING)
				dict_put(columns, *name, NONE);
}

/* The columns tested both unique and not null; failing that, unique; failing that, once were. */
static Value
key_from_tests(const Draft *draft)
{
	Value unique = value_dict();
	Value unique_disabled = value_dict();
	Value not_null = value_dict();
	Value both = value_list();
	ListCell *cell;

	foreach(cell, draft->tests)
	{
		const Draft *test = lfirst(cell);
		Value metadata = dict_get(test->node.properties, "test_metadata");
		const char *name = dict_get_string(metadata, "name");

		if (strcmp(name, "unique") == 0 || strcmp(name, "unique_combination_of_columns") == 0)
			note_tested_columns(draft_is_enabled(test) ? unique : unique_disabled,
			                    dict_get(metadata, "kwargs"));
		else if (strcmp(name, "not_null") == 0)
			note_tested_columns(not_null, dict_get(metadata, "kwargs"));
	}
	dict_each(column, not_null)
		if (dict_find(unique, column->key) || dict_find(unique_disabled, column->key))
			list_push(both, column->key);
	return list_count(both) > 0 ? both
	                            : dict_keys(dict_count(unique) > 0 ? unique : unique_disabled);
}

void
columns_infer_primary_key(Draft *draft)
{
	MemoryContext caller = MemoryContextSwitchTo(draft->owner->loader->scratch);
	Value key =
	    dict_get(find_primary_key(dict_get(draft->node.properties, "constraints")), "columns");

	if (list_count(key) == 0)
		key = key_columns(draft);
	if (list_count(key) == 0)
		key = key_from_tests(draft);
	MemoryContextSwitchTo(caller);
	if (list_count(key) > 0)
		draft_set(draft, "primary_key", value_list_of(list_count(key), list_items(key)));
	MemoryContextReset(draft->owner->loader->scratch);
}
