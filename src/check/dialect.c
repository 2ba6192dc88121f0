/*
 * dialect.c
 *		PostgreSQL's forms of what other warehouses write differently.
 */
#include "postgres.h"

#include "check/checker.h"

typedef struct Translation
{
	const char *words; /* each between spaces */
	const char *hint;
} Translation;

static const Translation functions[] = {
    {" dateadd date_add date_sub timestampadd timestamp_add timestamp_sub add_months ",
     "Write x + interval '1 day', or use {{ dbt.dateadd('day', 1, 'x') }}."},
    {" datediff date_diff timestampdiff timestamp_diff months_between ",
     "Subtract one date from the other, or use {{ dbt.datediff('a', 'b', 'day') }}."},
    {" getdate sysdate current_datetime ", "Use now()."},
    {" year month day hour minute second quarter dayofweek ", "Write extract(year from x)."},
    {" last_day eomonth ", "Use {{ dbt.last_day('x', 'month') }}."},
    {" date_format format_date format_timestamp strftime to_varchar ",
     "Use to_char(x, 'YYYY-MM-DD')."},
    {" parse_date parse_timestamp str_to_date ", "Use to_date() or to_timestamp()."},
    {" convert_timezone ", "Write x at time zone 'UTC' at time zone 'Europe/Paris'."},
    {" nvl ifnull isnull zeroifnull ", "Use coalesce(a, b)."},
    {" iff if iif nvl2 ", "Write case when ... then ... else ... end."},
    {" safe_divide div0 ", "Write a / nullif(b, 0)."},
    {" countif count_if ", "Write count(*) filter (where ...)."},
    {" listagg group_concat ", "Use string_agg(x, ',' order by ...)."},
    {" median ", "Write percentile_cont(0.5) within group (order by x)."},
    {" max_by min_by arg_max arg_min ", "Write (array_agg(x order by y desc))[1]."},
    {" approx_count_distinct ", "Write count(distinct x)."},
    {" len ", "Use length()."},
    {" charindex instr ", "Use strpos(string, substring)."},
    {" split ", "Use string_to_array(), or split_part() for one part."},
    {" regexp_contains regexp_extract ", "Write x ~ 'pattern', or substring(x from 'pattern')."},
    {" parse_json json_extract json_extract_scalar get_json_object get_path ",
     "Cast to jsonb, and read fields with -> and ->>."},
    {" flatten explode ", "Use unnest() or jsonb_array_elements() in FROM."},
    {" generate_array generate_date_array ", "Use generate_series()."},
    {" uuid_string generate_uuid ", "Use gen_random_uuid()."},
    {" round ", "Only numeric is rounded to a number of digits: write round(x::numeric, 2)."},
};

/* Words at or just before which the server gives up. */
static const Translation syntax[] = {
    {" qualify ",
     "There is no QUALIFY: select the window function in a subquery and filter on it "
     "in WHERE, or use DISTINCT ON."},
    {" top ", "Put LIMIT at the end, in place of TOP."},
    {" minus ", "Use EXCEPT."},
    {" except exclude ", "List the columns, or use {{ dbt_utils.star(relation, except=[...]) }}."},
    {" rlike regexp ", "Write x ~ 'pattern'."},
    {" ignore ",
     "There is no IGNORE NULLS: number the runs with count(x) over (...), and take "
     "max(x) in each."},
    {" pivot unpivot ",
     "Use aggregates with FILTER (WHERE ...), or CROSS JOIN LATERAL (VALUES ...)."},
    {" try_cast safe_cast ", "Use cast(), behind a CASE that checks the text."},
    {" string varchar2 nvarchar ", "Use the type text."},
    {" int64 ", "Use the type bigint."},
    {" float64 ", "Use the type double precision."},
    {" number bignumeric ", "Use the type numeric."},
    {" datetime datetime2 timestamp_ntz ", "Use the type timestamp."},
    {" timestamp_tz timestamp_ltz ", "Use the type timestamptz."},
    {" variant ", "Use the type jsonb."},
    {" interval ", "Quote the amount with its unit: interval '1 day'."},
};

static const char *
translate(const Translation *table, size_t count, const char *word, int length)
{
	char wanted[NAMEDATALEN + 2];

	if (length == 0 || length >= NAMEDATALEN)
		return NULL;
	snprintf(wanted, sizeof(wanted), " %.*s ", length, word);
	for (char *c = wanted; *c != '\0'; c++)
		*c = (char) pg_ascii_tolower(*c);
	for (size_t i = 0; i < count; i++)
	{
		if (strstr(table[i].words, wanted) != NULL)
			return table[i].hint;
	}
	return NULL;
}

const char *
dialect_function_hint(const char *name)
{
	return translate(functions, lengthof(functions), name, (int) strlen(name));
}

static bool
is_word_character(char c)
{
	return isalnum((unsigned char) c) || c == '_';
}

static int
word_length(const char *text)
{
	int length = 0;

	while (is_word_character(text[length]))
		length++;
	return length;
}

static int
previous_word(const char *sql, int offset)
{
	while (offset > 0 && !is_word_character(sql[offset - 1]))
		offset--;
	while (offset > 0 && is_word_character(sql[offset - 1]))
		offset--;
	return offset;
}

/* The word before the parenthesis that is open at the offset. */
static int
enclosing_call(const char *sql, int offset)
{
	for (int depth = 0; offset > 0 && depth >= 0; offset--)
		depth += (sql[offset - 1] == ')') - (sql[offset - 1] == '(');
	return previous_word(sql, offset);
}

static bool
word_is(const char *text, const char *word)
{
	return word_length(text) == (int) strlen(word) && pg_strncasecmp(text, word, strlen(word)) == 0;
}

static bool
follows_comma(const char *sql, int offset)
{
	while (offset > 0 && isspace((unsigned char) sql[offset - 1]))
		offset--;
	return offset > 0 && sql[offset - 1] == ',';
}

const char *
dialect_syntax_hint(const char *sql, int offset)
{
	int previous = previous_word(sql, offset);
	int suspects[] = {offset, word_is(sql + offset, "as") ? enclosing_call(sql, offset) : previous};

	if (sql[offset] == '`')
		return "Quote names with double quotes.";
	if (word_is(sql + offset, "from") && follows_comma(sql, offset))
		return "Remove the comma before FROM.";
	if (word_is(sql + previous, "all") && word_is(sql + previous_word(sql, previous), "by"))
		return "There is no GROUP BY ALL: list the columns, or their positions.";
	for (size_t i = 0; i < lengthof(suspects); i++)
	{
		const char *word = sql + suspects[i];
		const char *hint = translate(syntax, lengthof(syntax), word, word_length(word));

		if (hint != NULL)
			return hint;
	}
	return NULL;
}
