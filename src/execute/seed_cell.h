/*
 * seed_cell.h
 *		The ways in which one cell of a seed can be read as a number or a date.
 *
 * Cells are given without their outer white space.
 */
#ifndef XFORM_SEED_CELL_H
#define XFORM_SEED_CELL_H

#include "lib/stringinfo.h"

/* What a number asks of its column's type. */
typedef enum NumberTrait
{
	NUMBER_FINITE = 1 << 0,
	NUMBER_FRACTIONAL = 1 << 1, /* or not finite */
	NUMBER_NEGATIVE = 1 << 2,
	NUMBER_PLUS_SIGN = 1 << 3,
	NUMBER_PAST_INTEGER = 1 << 4,
	NUMBER_PAST_BIGINT = 1 << 5,
	NUMBER_PAST_DOUBLE = 1 << 6 /* a double would not give the same digits back */
} NumberTrait;

/* The cell's traits as a number with this decimal mark, or 0 if it is none. */
extern int cell_number_traits(const char *cell, char decimal_mark);

/*
 * The number as the server reads numbers, or NULL if the cell is that already, or no number.  For
 * an integer type, a whole number is given as digits alone.
 */
extern char *cell_to_number(const char *cell, char decimal_mark, bool for_integer);

typedef enum TimeForm
{
	TIME_FORM_NONE,
	TIME_FORM_DATE,      /* 2026-01-31 */
	TIME_FORM_TIMESTAMP, /* 2026-01-31 10:00:00 */
	TIME_FORM_ISO,       /* 2026-01-31T10:00:00.5 */
	TIME_FORM_ISO_ZONED  /* 2026-01-31T10:00:00+01:00 */
} TimeForm;

/* Which of the forms that dbt recognizes the cell has. */
extern TimeForm cell_time_form(const char *cell);

/* A date such as 31/01/2026, which may have a time after it. */
typedef struct LocalDate
{
	int day;
	int month;
	const char *rest; /* from the year on */
	bool has_century;
} LocalDate;

extern bool cell_read_local_date(const char *cell, bool day_first, LocalDate *date);

#endif
