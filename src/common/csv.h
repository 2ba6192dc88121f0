/*
 * csv.h
 *		Reading CSV text as people save it, a row at a time.
 *
 * A BOM and any kind of line ending are accepted.  Blank lines, and empty rows before the header
 * or at the end, are passed over.  What cannot be read in exactly one way is refused, citing its
 * line.
 */
#ifndef XFORM_CSV_H
#define XFORM_CSV_H

#include "common/runtime.h"

#define CSV_MAX_COLUMNS 1600 /* as many as a table can have */

typedef struct CsvReader
{
	const char *delimiter;
	int column_count; /* 0 if the text has no header */
	char **names;     /* as written, so one may be empty or repeated */

	/* The caller may set this for rows typed by hand: blank lines are passed over, and no others.
	 */
	bool exact_rows;

	/* The row last read, good until the next: one field for each column. */
	char **fields;
	Place place;

	struct CsvScanner *scanner;
} CsvReader;

/*
 * Reads the header of text, whose first line is at start.  The delimiter is one character, or
 * NULL for whichever of comma, semicolon and tab the header shows.
 */
extern CsvReader *csv_open(const char *text, Place start, const char *delimiter);

/* False after the last row. */
extern bool csv_next_row(CsvReader *reader);

#endif
