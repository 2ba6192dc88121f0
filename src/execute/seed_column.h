/*
 * seed_column.h
 *		Finding the one way in which all the cells of a seed's column can be read.
 */
#ifndef XFORM_SEED_COLUMN_H
#define XFORM_SEED_COLUMN_H

#include "fmgr.h"

#include "common/csv.h"

typedef enum Reading
{
	READ_DECIMAL_POINT = 1 << 0,
	READ_DECIMAL_COMMA = 1 << 1,
	READ_DAY_FIRST = 1 << 2,
	READ_MONTH_FIRST = 1 << 3,
	READ_DATE = 1 << 4,
	READ_TIMESTAMP = 1 << 5,
	READ_ISO_TIMESTAMP = 1 << 6,
	READ_BOOLEAN = 1 << 7
} Reading;

/* Pairs of rival readings. */
#define READ_NUMBER (READ_DECIMAL_POINT | READ_DECIMAL_COMMA)
#define READ_LOCAL_DATE (READ_DAY_FIRST | READ_MONTH_FIRST)

#define READ_ISO_FORM (READ_DATE | READ_TIMESTAMP | READ_ISO_TIMESTAMP)
#define READ_ANY (READ_NUMBER | READ_LOCAL_DATE | READ_ISO_FORM | READ_BOOLEAN)

/* A cell that is kept for a message. */
typedef struct Sample
{
	const char *cell;
	Place place;
} Sample;

typedef struct SeedColumn
{
	const char *header;
	bool declared; /* in column_types */
	Oid type;
	int32 typmod;

	int readings;     /* those that fit so far; in the end at most one */
	int64 fit_count;  /* of the values that have such a reading */
	int stray_count;  /* of the others */
	int point_traits; /* of its numbers, by decimal mark */
	int comma_traits;
	Sample first;
	Sample stray;
	Sample doubt; /* on whose value two rival readings disagree */

	bool has_local_dates; /* and is text all the same, as in dbt */
	bool is_integer;
	FmgrInfo input;
	Oid input_parameter;
} SeedColumn;

/* The cell without its outer white space; NULL if, as in dbt, it stands for NULL. */
extern const char *seed_trim_cell(const char *cell);

/*
 * Reads the rows to narrow each column's readings down to one, or raises if that cannot be done.
 * Gives a type to the columns that have none declared.
 */
extern void seed_columns_survey(SeedColumn *columns, CsvReader *reader);

/* Says why the column is text, if it looks as though it should not be. */
extern void seed_column_explain(const SeedColumn *column);

#endif
