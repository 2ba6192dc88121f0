/*
 * seed_file.c
 *		A seed's file as typed rows.
 *
 * The file is read twice, so that no row need be kept.  The first pass narrows down the readings
 * that fit every cell of a column.  The second respells each cell, where the chosen reading calls
 * for that, and gives it to the input function of the column's type.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/parse_type.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "common/suggest.h"
#include "execute/seed_cell.h"
#include "execute/seed_column.h"
#include "execute/seed_file.h"
#include "execute/sql.h"
#include "manifest/config.h"
#include "value/text.h"

struct SeedFile
{
	const Resource *seed;
	CsvReader *reader;
	SeedColumn *columns;
	TupleDesc descriptor;
	MemoryContext row_memory;
};

/* NULL if the header is to show it.  The comma in a resolved config may be just the default. */
static const char *
configured_delimiter(const Resource *seed)
{
	const char *delimiter = dict_get_string(seed->config, "delimiter");
	Value written = dict_get(dict_get(seed->properties, "unrendered_config"), "delimiter");
	PlaceFrame frame;

	if (delimiter == NULL || (strcmp(delimiter, ",") == 0 && value_is_absent(written)))
		return NULL;
	if (string_length(value_string(delimiter)) == 1 && strpbrk(delimiter, "\"\r\n") == NULL)
		return delimiter;

	place_push(&frame, config_place(seed, "delimiter"), NULL);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("\"%s\" cannot be the delimiter of seed \"%s\"", delimiter, seed->name),
	        errhint("A delimiter is one character.  In YAML a tab is \"\\t\", in double quotes."));
}

static CsvReader *
open_reader(const Resource *seed)
{
	return csv_open(seed->csv, (Place){seed->place.path, 1}, configured_delimiter(seed));
}

/* The keys of column_types follow the header as dbt reads it, with any spaces around a name. */
static Value
declared_types(const Resource *seed)
{
	Value types = value_dict();

	dict_each(entry, dict_get(seed->config, "column_types"))
		dict_put(types, string_strip(value_to_string(entry->key), NONE, STRIP_BOTH), entry->value);
	return types;
}

/* dbt writes a declared type into CREATE TABLE, so it may be followed by constraints. */
static const ColumnDef *
parse_declaration(const Resource *seed, Value type)
{
	SqlText sql = sql_at(config_place(seed, "column_types"),
	                     psprintf("CREATE TABLE seed (value %s\n)", value_to_cstring(type)));

	return linitial_node(ColumnDef, castNode(CreateStmt, query_parse(&sql)->stmt)->tableElts);
}

bool
seed_declares_constraints(const Resource *node)
{
	dict_each(entry, node->type == RESOURCE_SEED ? dict_get(node->config, "column_types") : NONE)
	{
		const ColumnDef *declared =
		    value_is_absent(entry->value) ? NULL : parse_declaration(node, entry->value);

		if (declared != NULL && (declared->constraints != NIL || declared->collClause != NULL))
			return true;
	}
	return false;
}

static void
declare_type(SeedColumn *column, const Resource *seed, Value type)
{
	const TypeName *name = parse_declaration(seed, type)->typeName;
	PlaceFrame frame;
	Oid base;

	place_push(&frame, config_place(seed, "column_types"), NULL);
	typenameTypeIdAndMod(NULL, name, &column->type, &column->typmod);
	place_pop(&frame);

	base = getBaseType(column->type);
	column->declared = true;
	column->is_integer = base == INT2OID || base == INT4OID || base == INT8OID;

	if (column->is_integer || base == FLOAT4OID || base == FLOAT8OID || base == NUMERICOID)
		column->readings &= READ_NUMBER;
	else if (base == DATEOID || base == TIMESTAMPOID || base == TIMESTAMPTZOID)
		column->readings &= READ_LOCAL_DATE;
	else
		column->readings = 0;
}

/* As in dbt, a repeated name gets a number, and the nameless index of a data frame is "a". */
static const char *
distinct_header(const char *header, int position, Value taken)
{
	const char *stem = *header == '\0' ? "a" : header;

	if (*header == '\0' && position > 0)
		ereport(
		    ERROR, errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
		    errmsg("column %d has no name in the header", position + 1),
		    errhint("If this line is a title, remove it: the first line must name every column."));

	header = stem;
	for (int number = 2; !value_is_absent(dict_get(taken, header)); number++)
		header = psprintf("%s_%d", stem, number);
	dict_set(taken, header, value_bool(true));
	return header;
}

static void
start_columns(SeedFile *file)
{
	const CsvReader *reader = file->reader;
	Value types = declared_types(file->seed);
	Value taken = value_dict();

	if (reader->column_count == 0)
		ereport(ERROR, errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
		        errmsg("the file of seed \"%s\" is empty", file->seed->name),
		        errhint("Its first line must name the columns."));

	file->columns = palloc0(reader->column_count * sizeof(SeedColumn));
	for (int i = 0; i < reader->column_count; i++)
	{
		SeedColumn *column = &file->columns[i];
		Value type;

		column->header = distinct_header(reader->names[i], i, taken);
		column->typmod = -1;

		/* Where the comma is the decimal mark, spreadsheets save with another delimiter. */
		column->readings = *reader->delimiter == ',' ? READ_ANY & ~READ_DECIMAL_COMMA : READ_ANY;

		type = dict_get(types, column->header);
		if (!value_is_absent(type))
			declare_type(column, file->seed, type);
	}
}

/* The name that the header would give the column in CREATE TABLE. */
static char *
stored_name(const char *header, bool quoted)
{
	int length = (int) strlen(header);
	char *name;

	if (quoted)
		name = pstrdup(header);
	else if (length > 2 && header[0] == '"' && header[length - 1] == '"')
		name = pnstrdup(header + 1, length - 2);
	else
		name = downcase_identifier(header, length, false, false);
	truncate_identifier(name, (int) strlen(name), true);
	return name;
}

static void
finish_columns(SeedFile *file)
{
	Value quote_columns = dict_get(file->seed->config, "quote_columns");
	bool quoted = value_is_absent(quote_columns) || value_is_true(quote_columns);

	file->descriptor = CreateTemplateTupleDesc(file->reader->column_count);
	for (int i = 0; i < file->reader->column_count; i++)
	{
		SeedColumn *column = &file->columns[i];
		Oid input;

		getTypeInputInfo(column->type, &input, &column->input_parameter);
		fmgr_info(input, &column->input);
		TupleDescInitEntry(file->descriptor, (AttrNumber) (i + 1),
		                   stored_name(column->header, quoted), column->type, column->typmod, 0);
	}
}

SeedFile *
seed_file_open(const Resource *seed)
{
	SeedFile *file = palloc0(sizeof(SeedFile));
	PlaceFrame frame;

	file->seed = seed;
	file->row_memory =
	    AllocSetContextCreate(CurrentMemoryContext, "seed row", ALLOCSET_DEFAULT_SIZES);
	file->reader = open_reader(seed);

	place_push(&frame, file->reader->place, NULL);
	start_columns(file);
	place_pop(&frame);

	seed_columns_survey(file->columns, file->reader);
	finish_columns(file);
	file->reader = open_reader(seed);
	return file;
}

TupleDesc
seed_file_columns(const SeedFile *file)
{
	return file->descriptor;
}

void
seed_file_report(const SeedFile *file, const Invocation *invocation)
{
	Value unused = declared_types(file->seed);

	for (int i = 0; i < file->descriptor->natts; i++)
	{
		dict_remove(unused, value_string(file->columns[i].header));
		if (!invocation->options->quiet)
			seed_column_explain(&file->columns[i]);
	}

	dict_each(entry, unused)
	{
		Suggestion suggestion = {.wanted = entry->key.string};

		for (int i = 0; i < file->descriptor->natts; i++)
			suggestion_offer(&suggestion, file->columns[i].header);
		invocation_warn(invocation, "SeedColumnTypeUnused",
		                config_place(file->seed, "column_types"),
		                "column_types names \"%s\", which is not a column of seed \"%s\".%s%s",
		                suggestion.wanted, file->seed->name, suggestion.closest ? " " : "",
		                suggestion.closest ? suggestion_hint(&suggestion) : "");
	}
}

/* The cell as the server spells its value under any DateStyle, or NULL to leave it as it is. */
static const char *
respell(const SeedColumn *column, const char *cell)
{
	LocalDate date;

	if (column->readings & READ_NUMBER)
		return cell_to_number(cell, column->readings == READ_DECIMAL_POINT ? '.' : ',',
		                      column->is_integer);
	if ((column->readings & READ_LOCAL_DATE) &&
	    cell_read_local_date(cell, column->readings == READ_DAY_FIRST, &date))
		return psprintf("%s %d %s", months[date.month - 1], date.day, date.rest);
	return NULL;
}

static Datum
read_cell(SeedColumn *column, const char *field, bool *is_null)
{
	const char *cell = seed_trim_cell(field);
	const char *spelling = NULL;

	*is_null = cell == NULL;
	if (cell != NULL)
	{
		/* As in dbt, a time with an offset becomes what the run's clocks showed at that instant. */
		if (column->readings == READ_ISO_TIMESTAMP && cell_time_form(cell) == TIME_FORM_ISO_ZONED)
			return DirectFunctionCall1(timestamptz_timestamp,
			                           DirectFunctionCall3(timestamptz_in, CStringGetDatum(cell),
			                                               InvalidOid, Int32GetDatum(-1)));
		spelling = respell(column, cell);
		if (spelling == NULL)
			spelling = field;
	}

	/* A domain checks NULL too. */
	return InputFunctionCall(&column->input, unconstify(char *, spelling), column->input_parameter,
	                         column->typmod);
}

bool
seed_file_next_row(SeedFile *file, TupleTableSlot *slot)
{
	CsvReader *reader = file->reader;
	MemoryContext outer;
	PlaceFrame frame;

	ExecClearTuple(slot);
	MemoryContextReset(file->row_memory);
	if (!csv_next_row(reader))
		return false;

	outer = MemoryContextSwitchTo(file->row_memory);
	place_push(&frame, reader->place, NULL);
	for (int i = 0; i < reader->column_count; i++)
		slot->tts_values[i] = read_cell(&file->columns[i], reader->fields[i], &slot->tts_isnull[i]);
	place_pop(&frame);
	MemoryContextSwitchTo(outer);

	ExecStoreVirtualTuple(slot);
	return true;
}
