/*
 * csv.c
 *		Reading CSV text as people save it, a row at a time.
 *
 * Fields are split as Python's csv module splits them: a quote is special only at the start of a
 * field.  Where that module would guess, this one refuses.
 */
#include "common/runtime.h"

#include "common/csv.h"

#define BOM "\xEF\xBB\xBF"
#define EXCEL_DELIMITER_LINE "sep="

/* In order of preference. */
static const char *const usual_delimiters[] = {",", ";", "\t"};

typedef struct CsvScanner
{
	const char *at;
	Place place; /* of "at" */
	const char *delimiter;
	size_t delimiter_length;
	bool spaced; /* typed as "a, b, c": the spaces belong to the delimiter */

	int header_line;
	int header_width; /* counting any empty cells at its end */
	int64 rows_read;
	const char *known_content; /* a line that is not empty, found by looking ahead */

	/* The record last scanned. */
	StringInfoData text; /* its fields, each ended by a NUL */
	int field_count;
} CsvScanner;

static NO_RETURN void
refuse(Place place, const char *hint, const char *cause)
{
	PlaceFrame frame;

	place_push(&frame, place, NULL);
	runtime_raise_with_hint(FAULT_SYNTAX, hint, "%s", cause);
}

static bool
is_line_end(char c)
{
	return c == '\n' || c == '\r' || c == '\0';
}

static const char *
after_line_end(const char *end)
{
	if (end[0] == '\r' && end[1] == '\n')
		return end + 2;
	return *end == '\0' ? end : end + 1;
}

static void
move_to_next_line(CsvScanner *scanner, const char *line_end)
{
	scanner->at = after_line_end(line_end);
	scanner->place.line++;
}

static bool
is_delimiter(const CsvScanner *scanner, const char *at)
{
	return *at == scanner->delimiter[0] &&
	       strncmp(at, scanner->delimiter, scanner->delimiter_length) == 0;
}

static bool
is_field_end(const CsvScanner *scanner, const char *at)
{
	return is_line_end(*at) || is_delimiter(scanner, at);
}

static void
skip_spaces(CsvScanner *scanner)
{
	while (*scanner->at == ' ' && !is_delimiter(scanner, scanner->at))
		scanner->at++;
}

/* The end of the line if it has only empty fields, else NULL. */
static const char *
end_of_empty_line(const char *line, const char *delimiters)
{
	while (!is_line_end(*line))
	{
		if (*line == ' ' || *line == '\t' || strchr(delimiters, *line) != NULL)
			line++;
		else if (line[0] == '"' && line[1] == '"' && line[2] != '"')
			line += 2;
		else
			return NULL;
	}
	return line;
}

static bool
only_empty_lines_remain(CsvScanner *scanner)
{
	const char *line = scanner->at;

	if (line < scanner->known_content)
		return false;
	while (*line != '\0')
	{
		const char *end = end_of_empty_line(line, scanner->delimiter);

		if (end == NULL)
		{
			scanner->known_content = line;
			return false;
		}
		line = after_line_end(end);
	}
	return true;
}

static void
scan_quoted_field(CsvScanner *scanner)
{
	Place opened = scanner->place;

	scanner->at++;
	for (;;)
	{
		size_t length = strcspn(scanner->at, "\"\r\n");
		const char *stop = scanner->at + length;

		appendBinaryStringInfo(&scanner->text, scanner->at, (int) length);
		if (*stop == '\0')
			refuse(opened, NULL, "a quoted value starts here and is never closed");
		if (*stop != '"')
		{
			appendStringInfoChar(&scanner->text, '\n');
			move_to_next_line(scanner, stop);
			continue;
		}
		scanner->at = stop + 1;
		if (*scanner->at != '"')
			break;
		appendStringInfoChar(&scanner->text, *scanner->at++);
	}

	skip_spaces(scanner);
	if (!is_field_end(scanner, scanner->at))
		refuse(opened, "Inside a quoted value, write each quote twice.",
		       "a quoted value starts here and has more text after its closing quote");
}

static void
scan_plain_field(CsvScanner *scanner, bool trim)
{
	const char *start = scanner->at;
	const char *end = start;

	while (!is_field_end(scanner, end))
		end++;
	scanner->at = end;
	while (trim && end > start && end[-1] == ' ')
		end--;
	appendBinaryStringInfo(&scanner->text, start, (int) (end - start));
}

/* Returns how many of the record's delimiters have a space after them. */
static int
scan_record(CsvScanner *scanner, bool trim)
{
	int spaced_count = 0;

	resetStringInfo(&scanner->text);
	for (scanner->field_count = 1;; scanner->field_count++)
	{
		if (trim || scanner->spaced)
			skip_spaces(scanner);
		if (*scanner->at == '"')
			scan_quoted_field(scanner);
		else
			scan_plain_field(scanner, trim);
		appendStringInfoChar(&scanner->text, '\0');

		if (is_line_end(*scanner->at))
			break;
		scanner->at += scanner->delimiter_length;
		spaced_count += *scanner->at == ' ';
	}
	move_to_next_line(scanner, scanner->at);
	return spaced_count;
}

/* Points count fields into text, and returns what follows them. */
static char *
split_fields(char *text, char **fields, int count)
{
	for (int i = 0; i < count; i++)
	{
		fields[i] = text;
		text += strlen(text) + 1;
	}
	return text;
}

static int
count_outside_quotes(const char *line, char wanted)
{
	bool quoted = false;
	int count = 0;

	for (; *line != '\0' && (quoted || !is_line_end(*line)); line++)
	{
		quoted ^= *line == '"';
		count += !quoted && *line == wanted;
	}
	return count;
}

static const char *
guess_delimiter(const char *header)
{
	const char *best = NULL;
	int best_count = -1;

	for (size_t i = 0; i < lengthof(usual_delimiters); i++)
	{
		int count = count_outside_quotes(header, usual_delimiters[i][0]);

		if (count > best_count)
		{
			best = usual_delimiters[i];
			best_count = count;
		}
	}
	return best;
}

/* Moves to the header, past empty lines and the line with which Excel names the delimiter. */
static void
find_header(CsvScanner *scanner)
{
	const size_t prefix = strlen(EXCEL_DELIMITER_LINE);
	const char *end;

	if (strncmp(scanner->at, BOM, strlen(BOM)) == 0)
		scanner->at += strlen(BOM);
	if (strncmp(scanner->at, EXCEL_DELIMITER_LINE, prefix) == 0 &&
	    strcspn(scanner->at, "\r\n") == prefix + 1)
	{
		if (scanner->delimiter == NULL)
			scanner->delimiter = pnstrdup(scanner->at + prefix, 1);
		move_to_next_line(scanner, scanner->at + prefix + 1);
	}
	while (*scanner->at != '\0' && (end = end_of_empty_line(scanner->at, ",;")) != NULL)
		move_to_next_line(scanner, end);

	if (scanner->delimiter == NULL)
		scanner->delimiter = guess_delimiter(scanner->at);
	scanner->delimiter_length = strlen(scanner->delimiter);
}

static void
read_header(CsvReader *reader)
{
	CsvScanner *scanner = reader->scanner;
	int spaced_count = scan_record(scanner, true);
	int count = scanner->field_count;
	char *end = scanner->text.data + scanner->text.len;

	scanner->spaced = spaced_count > 0 && spaced_count == count - 1;
	scanner->header_line = reader->place.line;
	scanner->header_width = count;

	/* Spreadsheets save columns that were once used. */
	for (; count > 1 && end[-2] == '\0'; end--)
		count--;
	if (count > CSV_MAX_COLUMNS)
		refuse(reader->place, NULL,
		       psprintf("the header has %d columns, and the limit is %d", count, CSV_MAX_COLUMNS));

	reader->column_count = count;
	reader->names = (char **) palloc(count * sizeof(char *));
	reader->fields = (char **) palloc(count * sizeof(char *));
	split_fields(scanner->text.data, reader->names, count);
	initStringInfo(&scanner->text); /* the names keep the old buffer */
}

CsvReader *
csv_open(const char *text, Place start, const char *delimiter)
{
	CsvReader *reader = palloc0(sizeof(CsvReader));
	CsvScanner *scanner = palloc0(sizeof(CsvScanner));

	*scanner = (CsvScanner){.at = text, .place = start, .delimiter = delimiter};
	scanner->known_content = text;
	initStringInfo(&scanner->text);
	find_header(scanner);

	reader->scanner = scanner;
	reader->delimiter = scanner->delimiter;
	reader->place = scanner->place;
	if (*scanner->at != '\0')
		read_header(reader);
	return reader;
}

static NO_RETURN void
refuse_ragged_row(const CsvReader *reader)
{
	const CsvScanner *scanner = reader->scanner;
	int count = scanner->field_count;
	const char *hint = "Give every row a value, which may be empty, for each column.";

	if (count > reader->column_count && scanner->rows_read == 0)
		hint = psprintf("If line %d is a title, remove it: the first line must name every column.",
		                scanner->header_line);
	else if (count > reader->column_count)
		hint = psprintf("Put a value that contains \"%s\" in double quotes.", reader->delimiter);

	refuse(reader->place, hint,
	       psprintf("this row has %d value%s, but the header on line %d names %d column%s", count,
	                count == 1 ? "" : "s", scanner->header_line, reader->column_count,
	                reader->column_count == 1 ? "" : "s"));
}

static void
read_row(CsvReader *reader)
{
	CsvScanner *scanner = reader->scanner;
	const char *unnamed;

	scan_record(scanner, false);
	if (scanner->field_count < reader->column_count || scanner->field_count > scanner->header_width)
		refuse_ragged_row(reader);

	unnamed = split_fields(scanner->text.data, reader->fields, reader->column_count);
	for (; unnamed < scanner->text.data + scanner->text.len; unnamed++)
	{
		if (*unnamed != '\0' && *unnamed != ' ')
			refuse_ragged_row(reader);
	}
}

bool
csv_next_row(CsvReader *reader)
{
	CsvScanner *scanner = reader->scanner;

	while (reader->exact_rows ? *scanner->at != '\0' : !only_empty_lines_remain(scanner))
	{
		const char *end = end_of_empty_line(scanner->at, scanner->delimiter);
		bool blank =
		    end != NULL && memchr(scanner->at, *scanner->delimiter, end - scanner->at) == NULL;

		runtime_check_interrupts();
		reader->place = scanner->place;

		/* With one column, a blank line is the only way to save an empty row. */
		if (blank && (reader->exact_rows || scanner->header_width > 1))
		{
			move_to_next_line(scanner, end);
			continue;
		}
		read_row(reader);
		scanner->rows_read += end == NULL;
		return true;
	}
	return false;
}
