/*
 * seed_column.c
 *		Finding the one way in which all the cells of a seed's column can be read.
 *
 * Each cell rules some readings out.  Where two rivals are left, the file's other columns decide.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/scansup.h"
#include "utils/memutils.h"

#include "execute/seed_cell.h"
#include "execute/seed_column.h"

/* A column with more values that fit no reading is plainly text. */
#define MAX_STRAYS 2

static const int time_form_readings[] = {
    [TIME_FORM_DATE] = READ_DATE,
    [TIME_FORM_TIMESTAMP] = READ_TIMESTAMP,
    [TIME_FORM_ISO] = READ_ISO_TIMESTAMP,
    [TIME_FORM_ISO_ZONED] = READ_ISO_TIMESTAMP,
};

typedef struct Survey
{
	CsvReader *reader;
	SeedColumn *columns;
	MemoryContext row_memory;
} Survey;

const char *
seed_trim_cell(const char *cell)
{
	size_t length;

	while (scanner_isspace(*cell))
		cell++;
	for (length = strlen(cell); length > 0 && scanner_isspace(cell[length - 1]);)
		length--;
	if (cell[length] != '\0')
		cell = pnstrdup(cell, length);
	return length == 0 || pg_strcasecmp(cell, "null") == 0 ? NULL : cell;
}

static int
number_readings(SeedColumn *column, const char *cell, bool *differ)
{
	int point = column->readings & READ_DECIMAL_POINT ? cell_number_traits(cell, '.') : 0;
	int comma = column->readings & READ_DECIMAL_COMMA ? cell_number_traits(cell, ',') : 0;

	column->point_traits |= point;
	column->comma_traits |= comma;
	*differ |= point != 0 && comma != 0 && strpbrk(cell, ".,") != NULL;
	return (point != 0 ? READ_DECIMAL_POINT : 0) | (comma != 0 ? READ_DECIMAL_COMMA : 0);
}

static int
local_date_readings(const SeedColumn *column, const char *cell, bool *differ)
{
	LocalDate date;
	int readings = 0;

	if (cell_read_local_date(cell, true, &date) && (date.has_century || column->declared))
		readings |= READ_DAY_FIRST;
	if (cell_read_local_date(cell, false, &date) && (date.has_century || column->declared))
		readings |= READ_MONTH_FIRST;
	*differ |= readings == READ_LOCAL_DATE && date.day != date.month;
	return readings;
}

static void
keep_first(const Survey *survey, Sample *sample, const char *cell)
{
	if (sample->cell == NULL)
		*sample = (Sample){MemoryContextStrdup(MemoryContextGetParent(survey->row_memory), cell),
		                   survey->reader->place};
}

static void
narrow_readings(const Survey *survey, SeedColumn *column, const char *cell)
{
	int readings = 0;
	bool differ = false;

	if (column->readings & READ_NUMBER)
		readings |= number_readings(column, cell, &differ);
	if (column->readings & READ_LOCAL_DATE)
		readings |= local_date_readings(column, cell, &differ);
	if (column->readings & READ_ISO_FORM)
		readings |= time_form_readings[cell_time_form(cell)];
	if (pg_strcasecmp(cell, "true") == 0 || pg_strcasecmp(cell, "false") == 0)
		readings |= READ_BOOLEAN;

	keep_first(survey, &column->first, cell);
	if (differ)
		keep_first(survey, &column->doubt, cell);

	/* In a declared column, the type's input function is the judge of any other spelling. */
	if (readings & column->readings)
	{
		column->readings &= readings;
		column->fit_count++;
	}
	else if (!column->declared)
	{
		keep_first(survey, &column->stray, cell);
		if (++column->stray_count > MAX_STRAYS)
			column->readings = 0;
	}
}

static void
survey_rows(Survey *survey)
{
	CsvReader *reader = survey->reader;

	while (csv_next_row(reader))
	{
		MemoryContext outer = MemoryContextSwitchTo(survey->row_memory);

		for (int i = 0; i < reader->column_count; i++)
		{
			SeedColumn *column = &survey->columns[i];
			const char *cell = column->readings != 0 ? seed_trim_cell(reader->fields[i]) : NULL;

			if (cell != NULL)
				narrow_readings(survey, column, cell);
		}
		MemoryContextSwitchTo(outer);
		MemoryContextReset(survey->row_memory);
	}

	for (int i = 0; i < reader->column_count; i++)
	{
		if (survey->columns[i].stray_count > 0 || survey->columns[i].fit_count == 0)
			survey->columns[i].readings = 0;
	}
}

/* The one of two rival readings that the file's clear columns all use, or 0. */
static int
file_convention(const Survey *survey, int rivals)
{
	int used = 0;

	for (int i = 0; i < survey->reader->column_count; i++)
	{
		if ((survey->columns[i].readings & rivals) != rivals)
			used |= survey->columns[i].readings & rivals;
	}
	return used == rivals ? 0 : used;
}

static NO_RETURN void
refuse_doubt(const SeedColumn *column)
{
	PlaceFrame frame;

	place_push(&frame, column->doubt.place, NULL);
	if (column->readings & READ_NUMBER)
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
		    errmsg("number \"%s\" in column \"%s\" reads two ways", column->doubt.cell,
		           column->header),
		    errdetail("Nothing in the file shows whether its mark is decimal or groups thousands."),
		    errhint("Save the file with commas between values, or give the column the type text "
		            "in column_types."));
	ereport(
	    ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
	    errmsg("date \"%s\" in column \"%s\" reads two ways", column->doubt.cell, column->header),
	    errdetail("Nothing in the file shows whether the day or the month comes first."),
	    errhint("Write dates as YYYY-MM-DD, or give the column the type text in column_types."));
}

/* Leaves each column with at most one reading. */
static void
settle_readings(Survey *survey)
{
	int number_convention = file_convention(survey, READ_NUMBER);
	int conventions = file_convention(survey, READ_LOCAL_DATE);

	if (number_convention == 0 && *survey->reader->delimiter != ';')
		number_convention = READ_DECIMAL_POINT;
	conventions |= number_convention;

	for (int i = 0; i < survey->reader->column_count; i++)
	{
		SeedColumn *column = &survey->columns[i];

		if (column->readings != READ_NUMBER && column->readings != READ_LOCAL_DATE)
			continue;
		if (column->doubt.cell == NULL)
			column->readings &= READ_DECIMAL_POINT | READ_DAY_FIRST;
		else if (column->readings & conventions)
			column->readings &= conventions;
		else
			refuse_doubt(column);
	}
}

static Oid
type_for_numbers(int traits)
{
	/* Among positive whole numbers a plus is part of the value, as in a telephone number. */
	bool plus_matters =
	    (traits & NUMBER_PLUS_SIGN) && !(traits & (NUMBER_NEGATIVE | NUMBER_FRACTIONAL));

	if (plus_matters || !(traits & NUMBER_FINITE))
		return TEXTOID;
	if (traits & NUMBER_FRACTIONAL)
		return traits & NUMBER_PAST_DOUBLE ? NUMERICOID : FLOAT8OID;
	if (traits & NUMBER_PAST_BIGINT)
		return NUMERICOID;
	return traits & NUMBER_PAST_INTEGER ? INT8OID : INT4OID;
}

static Oid
type_for_readings(const SeedColumn *column)
{
	switch (column->readings)
	{
		case READ_DECIMAL_POINT:
			return type_for_numbers(column->point_traits);
		case READ_DECIMAL_COMMA:
			return type_for_numbers(column->comma_traits);
		case READ_DATE:
			return DATEOID;
		case READ_TIMESTAMP:
		case READ_ISO_TIMESTAMP:
			return TIMESTAMPOID;
		case READ_BOOLEAN:
			return BOOLOID;
		default:
			return column->first.cell != NULL ? TEXTOID : INT4OID;
	}
}

static void
infer_type(SeedColumn *column)
{
	column->type = type_for_readings(column);
	column->is_integer = column->type == INT4OID || column->type == INT8OID;
	column->has_local_dates = (column->readings & READ_LOCAL_DATE) != 0;
	if (column->type == TEXTOID)
		column->readings = 0;
}

void
seed_columns_survey(SeedColumn *columns, CsvReader *reader)
{
	Survey survey = {
	    reader, columns,
	    AllocSetContextCreate(CurrentMemoryContext, "seed survey", ALLOCSET_DEFAULT_SIZES)};

	survey_rows(&survey);
	MemoryContextDelete(survey.row_memory);
	settle_readings(&survey);
	for (int i = 0; i < reader->column_count; i++)
	{
		if (!columns[i].declared)
			infer_type(&columns[i]);
	}
}

/* Not a warning, which would fail a project that dbt builds with warn_error. */
void
seed_column_explain(const SeedColumn *column)
{
	if (column->has_local_dates)
		ereport(NOTICE,
		        errmsg("%s:%d: column \"%s\" is text, though it has dates such as \"%s\"",
		               column->first.place.path, column->first.place.line, column->header,
		               column->first.cell),
		        errhint("Give it a type in column_types."));
	else if (column->stray_count > 0 && column->stray_count <= MAX_STRAYS &&
	         column->fit_count > column->stray_count)
		ereport(
		    NOTICE,
		    errmsg("%s:%d: column \"%s\" is text because of the value \"%s\"",
		           column->stray.place.path, column->stray.place.line, column->header,
		           column->stray.cell),
		    errhint(
		        "If this is a row of totals or units, remove it.  To accept text, say so in column_types."));
}
