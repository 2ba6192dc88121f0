/*
 * splice.c
 *		Changing compiled SQL, by its tokens, while keeping its map.
 */
#include "postgres.h"

#include "common/keywords.h"
#include "compile/splice.h"
#include "context/relation.h"
#include "mb/pg_wchar.h"
#include "parser/scanner.h"

typedef struct Token
{
	int start; /* at the end of the text, its length */
	int end;
	const char *text; /* as written; good until the next token is read */
} Token;

typedef struct Scanner
{
	const SqlText *sql;
	core_yyscan_t state;
	core_yy_extra_type extra;
	PlaceFrame frame;
	ErrorContextCallback locator;
} Scanner;

typedef struct SqlBuilder
{
	StringInfoData text;
	SourceMap map;
} SqlBuilder;

/* Makes an unterminated string or comment cite its line.  Positions count characters. */
static void
locate_error(void *arg)
{
	Scanner *scanner = arg;
	const char *text = scanner->sql->text;
	int position = geterrposition();

	if (position > 0)
		scanner->frame.place = source_map_find(
		    &scanner->sql->map, text, pg_mbcharcliplen(text, (int) strlen(text), position - 1));
	errposition(0);
}

static void
scanner_open(Scanner *scanner, const SqlText *sql)
{
	scanner->sql = sql;
	scanner->state = scanner_init(sql->text, &scanner->extra, &ScanKeywords, ScanKeywordTokens);
	scanner->extra.escape_string_warning = false;
	place_push(&scanner->frame, (Place){0}, NULL);
	scanner->locator = (ErrorContextCallback){error_context_stack, locate_error, scanner};
	error_context_stack = &scanner->locator;
}

static void
scanner_close(Scanner *scanner)
{
	place_pop(&scanner->frame);
	scanner_finish(scanner->state);
}

/* False at the end.  The lexer leaves a NUL after each token in its own copy of the text. */
static bool
scanner_next(Scanner *scanner, Token *token)
{
	core_YYSTYPE value;
	YYLTYPE location;

	if (core_yylex(&value, &location, scanner->state) == 0)
	{
		int length = (int) scanner->extra.scanbuflen;

		*token = (Token){length, length, ""};
		return false;
	}
	token->text = scanner->extra.scanbuf + location;
	token->start = location;
	token->end = location + (int) strlen(token->text);
	return true;
}

static bool
token_is(const Token *token, const char *text)
{
	return pg_strcasecmp(token->text, text) == 0;
}

static void
append_part(SqlBuilder *builder, const SqlText *sql, int from, int to)
{
	source_map_splice(&builder->map, builder->text.len, &sql->map, sql->text, from, to);
	appendBinaryStringInfo(&builder->text, sql->text + from, to - from);
}

/* Adds the query less the semicolons that end it, which a CTE cannot have. */
static void
append_cte(SqlBuilder *builder, const NamedQuery *cte)
{
	int end = (int) strlen(cte->sql.text);

	if (strchr(cte->sql.text, ';') != NULL)
	{
		int length = end;
		Scanner scanner;
		Token token;

		scanner_open(&scanner, &cte->sql);
		while (scanner_next(&scanner, &token))
			end = token_is(&token, ";") ? Min(end, token.start) : length;
		scanner_close(&scanner);
	}

	appendStringInfo(&builder->text, " %s as (\n", cte->name);
	append_part(builder, &cte->sql, 0, end);
	appendStringInfoString(&builder->text, "\n)");
}

/* Where the CTEs go: after the query's own WITH [RECURSIVE] if it has one, else before it all. */
static int
find_cte_position(const SqlText *sql, bool *has_with)
{
	int position = (int) strspn(sql->text, " \t\r\n\f");
	Scanner scanner;
	Token token;

	scanner_open(&scanner, sql);
	*has_with = scanner_next(&scanner, &token) && token_is(&token, "with");
	if (*has_with)
	{
		position = token.end;
		if (scanner_next(&scanner, &token) && token_is(&token, "recursive"))
			position = token.end;
	}
	scanner_close(&scanner);
	return position;
}

SqlText
splice_ctes(const SqlText *sql, const List *ctes)
{
	SqlBuilder builder = {0};
	bool has_with;
	int position = find_cte_position(sql, &has_with);
	ListCell *cell;

	initStringInfo(&builder.text);
	append_part(&builder, sql, 0, position);
	if (!has_with)
		appendStringInfoString(&builder.text, "with");
	foreach(cell, ctes)
	{
		if (cell != list_head(ctes))
			appendStringInfoString(&builder.text, ", ");
		append_cte(&builder, lfirst(cell));
	}
	appendStringInfoString(&builder.text, has_with ? ", " : " ");
	append_part(&builder, sql, position, (int) strlen(sql->text));
	return (SqlText){builder.text.data, builder.map};
}

static bool
is_generated_alias(const Token *token)
{
	const char *name = token->text + (token->text[0] == '"');

	return strncmp(name, EMPTY_ALIAS_PREFIX, strlen(EMPTY_ALIAS_PREFIX)) == 0 ||
	       strncmp(name, FILTER_ALIAS_PREFIX, strlen(FILTER_ALIAS_PREFIX)) == 0;
}

static bool
starts_alias(const Token *token)
{
	int keyword = ScanKeywordLookup(token->text, &ScanKeywords);
	unsigned char first = token->text[0];

	if (keyword >= 0)
		return token_is(token, "as") || ScanKeywordCategories[keyword] == UNRESERVED_KEYWORD ||
		       ScanKeywordCategories[keyword] == COL_NAME_KEYWORD;
	return first == '"' || first == '_' || isalpha(first) || IS_HIGHBIT_SET(first);
}

/* The alias is blanked rather than cut, so the map stays true. */
SqlText
splice_out_double_aliases(const SqlText *sql)
{
	char *text = pstrdup(sql->text);
	Token alias = {0};
	Scanner scanner;
	Token token;

	scanner_open(&scanner, sql);
	while (scanner_next(&scanner, &token))
	{
		if (alias.end > 0 && starts_alias(&token))
			memset(text + alias.start, ' ', alias.end - alias.start);
		alias = is_generated_alias(&token) ? token : (Token){0};
	}
	scanner_close(&scanner);
	return (SqlText){text, sql->map};
}
