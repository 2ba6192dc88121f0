/*
 * lexer.c
 *		Cuts a template into tokens, and applies white space control, comments and raw blocks.
 */
#include "common/runtime.h"

#include "jinja/lexer.h"
#include "jinja/literal.h"
#include "value/text.h"

#define FIRST_SYMBOL TOKEN_POWER

/* A symbol's spelling; for other tokens, what messages call them. */
static const char *const spellings[TOKEN_KIND_COUNT] = {
    [TOKEN_END] = "the end of the template",
    [TOKEN_TEXT] = "text",
    [TOKEN_PRINT_OPEN] = "\"{{\"",
    [TOKEN_PRINT_CLOSE] = "\"}}\"",
    [TOKEN_TAG_OPEN] = "\"{%\"",
    [TOKEN_TAG_CLOSE] = "\"%}\"",
    [TOKEN_NAME] = "a name",
    [TOKEN_STRING] = "a string",
    [TOKEN_NUMBER] = "a number",
    [TOKEN_POWER] = "**",
    [TOKEN_FLOOR_DIVIDE] = "//",
    [TOKEN_EQUAL] = "==",
    [TOKEN_NOT_EQUAL] = "!=",
    [TOKEN_LESS_OR_EQUAL] = "<=",
    [TOKEN_GREATER_OR_EQUAL] = ">=",
    [TOKEN_LEFT_PAREN] = "(",
    [TOKEN_RIGHT_PAREN] = ")",
    [TOKEN_DOT] = ".",
    [TOKEN_COMMA] = ",",
    [TOKEN_ASSIGN] = "=",
    [TOKEN_PIPE] = "|",
    [TOKEN_TILDE] = "~",
    [TOKEN_LEFT_BRACKET] = "[",
    [TOKEN_RIGHT_BRACKET] = "]",
    [TOKEN_LEFT_BRACE] = "{",
    [TOKEN_RIGHT_BRACE] = "}",
    [TOKEN_COLON] = ":",
    [TOKEN_PLUS] = "+",
    [TOKEN_MINUS] = "-",
    [TOKEN_STAR] = "*",
    [TOKEN_SLASH] = "/",
    [TOKEN_PERCENT] = "%",
    [TOKEN_LESS] = "<",
    [TOKEN_GREATER] = ">",
    [TOKEN_SEMICOLON] = ";",
};

const char *
token_kind_describe(TokenKind kind)
{
	return kind >= FIRST_SYMBOL ? psprintf("\"%s\"", spellings[kind]) : spellings[kind];
}

const char *
token_describe(const Token *token)
{
	if (token->kind == TOKEN_NAME || token->kind == TOKEN_NUMBER)
		return psprintf("\"%.*s\"", token->length, token->start);
	return token_kind_describe(token->kind);
}

const char *
normalize_newlines(const char *source)
{
	char *normalized;
	char *out;

	if (strchr(source, '\r') == NULL)
		return source;

	normalized = out = palloc(strlen(source) + 1);
	for (; *source != '\0'; source++)
	{
		if (*source != '\r')
			*out++ = *source;
		else if (source[1] != '\n')
			*out++ = '\n';
	}
	*out = '\0';
	return normalized;
}

int
count_newlines(const char *from, const char *to)
{
	int count = 0;

	for (; from < to; from++)
		count += *from == '\n';
	return count;
}

int
column_after(int column, const char *from, const char *to)
{
	for (; from < to; from++)
		column = *from == '\n' ? 1 : column + ((*from & 0xC0) != 0x80);
	return column;
}

const char *
skip_spaces(const char *text)
{
	for (;;)
	{
		const char *next;

		while (*text == ' ' || *text == '\n')
			text++;
		next = text;
		if ((*text > ' ' && !IS_HIGHBIT_SET(*text)) || *text == '\0' ||
		    !character_is_space(character_read(&next)))
			return text;
		text = next;
	}
}

const char *
trim_spaces(const char *from, const char *to)
{
	while (to > from)
	{
		const char *last = to - 1;
		const char *cursor;

		while (last > from && (*last & 0xC0) == 0x80)
			last--;
		cursor = last;
		if (!character_is_space(character_read(&cursor)))
			break;
		to = last;
	}
	return to;
}

const char *
find_opener(const char *text)
{
	for (;; text++)
	{
		text += strcspn(text, "{");
		if (*text == '\0' || text[1] == '{' || text[1] == '%' || text[1] == '#')
			return text;
	}
}

const char *
skip_opener(const char *opener)
{
	return opener + 2 + (opener[2] == '-' || opener[2] == '+');
}

/* If the text starts with "}}" or "%}" and its modifier, what follows; else NULL. */
static const char *
skip_closer(const char *text, char mark)
{
	const char *closer = text + (*text == '-' || (*text == '+' && mark == '%'));

	if (closer[0] != mark || closer[1] != '}')
		return NULL;
	return *text == '-' ? skip_spaces(closer + 2) : closer + 2;
}

const char *
skip_bare_tag(const char *text, const char *word)
{
	size_t length = strlen(word);

	if (text[0] != '{' || text[1] != '%')
		return NULL;
	text = skip_spaces(skip_opener(text));
	return strncmp(text, word, length) == 0 ? skip_closer(skip_spaces(text + length), '%') : NULL;
}

const char *
find_bare_tag(const char *text, const char *word)
{
	while ((text = strstr(text, "{%")) != NULL && skip_bare_tag(text, word) == NULL)
		text += 2;
	return text;
}

static NO_RETURN void
raise_at_cursor(const Lexer *lexer, const char *message, const char *hint)
{
	lexer->where->place.line = lexer->line;
	runtime_raise_with_hint(FAULT_SYNTAX, hint, "%s", message);
}

static void
advance_to(Lexer *lexer, const char *position)
{
	lexer->line += count_newlines(lexer->cursor, position);
	lexer->column = column_after(lexer->column, lexer->cursor, position);
	lexer->cursor = position;
}

/* The token that runs from the cursor to the end. */
static Token
take(Lexer *lexer, TokenKind kind, const char *end)
{
	Token token = {kind, lexer->line, lexer->column, lexer->cursor, (int) (end - lexer->cursor)};

	advance_to(lexer, end);
	return token;
}

/* The text up to an opener or the end, where Jinja drops one newline. */
static Token
take_text(Lexer *lexer, const char *end)
{
	Token token = take(lexer, TOKEN_TEXT, end);

	if (*end == '\0')
		token.length -= end[-1] == '\n';
	else if (end[2] == '-')
		token.length = (int) (trim_spaces(token.start, end) - token.start);
	return token;
}

static void
skip_comment(Lexer *lexer)
{
	const char *inside = skip_opener(lexer->cursor);
	const char *closer = strstr(inside, "#}");

	if (closer == NULL)
		raise_at_cursor(lexer, "\"{#\" is not closed: expected \"#}\"", NULL);
	advance_to(lexer, closer > inside && closer[-1] == '-' ? skip_spaces(closer + 2) : closer + 2);
}

static Token
take_raw_block(Lexer *lexer, const char *inside)
{
	const char *end_tag = find_bare_tag(inside, "endraw");
	Token token;

	if (end_tag == NULL)
		raise_at_cursor(lexer, "\"raw\" is not closed: expected \"endraw\"", NULL);
	advance_to(lexer, inside);
	token = take_text(lexer, end_tag);
	advance_to(lexer, skip_bare_tag(end_tag, "endraw"));
	return token;
}

static Token
take_opener(Lexer *lexer)
{
	bool is_print = lexer->cursor[1] == '{';

	lexer->closer = is_print ? TOKEN_PRINT_CLOSE : TOKEN_TAG_CLOSE;
	lexer->open_braces = 0;
	return take(lexer, is_print ? TOKEN_PRINT_OPEN : TOKEN_TAG_OPEN, skip_opener(lexer->cursor));
}

static Token
next_between_tags(Lexer *lexer)
{
	while (*lexer->cursor != '\0')
	{
		const char *opener = find_opener(lexer->cursor);
		const char *inside;
		Token text = {0};

		if (opener > lexer->cursor)
			text = take_text(lexer, opener);
		else if (opener[1] == '#')
			skip_comment(lexer);
		else if ((inside = skip_bare_tag(opener, "raw")) != NULL)
			text = take_raw_block(lexer, inside);
		else
			return take_opener(lexer);

		if (text.length > 0)
			return text;
	}
	return take(lexer, TOKEN_END, lexer->cursor);
}

static Token
take_string(Lexer *lexer)
{
	const char *end = literal_skip_string(lexer->cursor);
	Value value;
	Token token;

	if (end == NULL)
		raise_at_cursor(lexer, psprintf("string is not closed: expected %c", *lexer->cursor), NULL);
	value = literal_unescape(lexer->cursor + 1, end - 1);
	if (value.kind == VALUE_UNDEFINED)
		raise_at_cursor(lexer, "invalid escape sequence in string",
		                "Write \\\\ for a backslash that stands for itself.");
	token = take(lexer, TOKEN_STRING, end);
	token.value = value;
	return token;
}

static Token
take_number(Lexer *lexer, bool follows_dot)
{
	const char *end = lexer->cursor;
	Value value = literal_read_number(&end, !follows_dot); /* row.0.1 is two subscripts */
	Token token;

	if (value.kind == VALUE_UNDEFINED)
		raise_at_cursor(lexer, "number has more than 4300 digits", NULL);
	token = take(lexer, TOKEN_NUMBER, end);
	token.value = value;
	return token;
}

static const char *
skip_name(const char *text)
{
	for (;;)
	{
		const char *next;

		while ((*text >= 'a' && *text <= 'z') || *text == '_')
			text++;
		next = text;
		if (*text == '\0' || !character_is_alphanumeric(character_read(&next)))
			return text;
		text = next;
	}
}

static Token
take_symbol(Lexer *lexer)
{
	const char *text = lexer->cursor;

	for (TokenKind kind = FIRST_SYMBOL; kind < TOKEN_KIND_COUNT; kind++)
	{
		const char *symbol = spellings[kind];

		if (symbol[0] == text[0] && (symbol[1] == '\0' || symbol[1] == text[1]))
		{
			lexer->open_braces += (kind == TOKEN_LEFT_BRACE) - (kind == TOKEN_RIGHT_BRACE);
			return take(lexer, kind, text + strlen(symbol));
		}
	}
	character_read(&text);
	raise_at_cursor(
	    lexer,
	    psprintf("unexpected character \"%.*s\"", (int) (text - lexer->cursor), lexer->cursor),
	    NULL);
}

static Token
next_in_tag(Lexer *lexer)
{
	const char *start = skip_spaces(lexer->cursor);
	bool follows_dot = lexer->previous == TOKEN_DOT && start == lexer->cursor;
	const char *end;

	advance_to(lexer, start);
	if (*start == '\0')
		return take(lexer, TOKEN_END, start);
	if (*start == '\'' || *start == '"')
		return take_string(lexer);
	if (*start >= '0' && *start <= '9')
		return take_number(lexer, follows_dot);
	if ((end = skip_name(start)) > start)
		return take(lexer, TOKEN_NAME, end);

	/* Either closer is taken in either kind of tag, so that the parser can name the wrong one. */
	if ((end = skip_closer(start, '%')) != NULL)
		return take(lexer, TOKEN_TAG_CLOSE, end);
	if (lexer->open_braces <= 0 && (end = skip_closer(start, '}')) != NULL)
		return take(lexer, TOKEN_PRINT_CLOSE, end);
	return take_symbol(lexer);
}

Token
lexer_next(Lexer *lexer)
{
	Token token = lexer->closer == TOKEN_TEXT ? next_between_tags(lexer) : next_in_tag(lexer);

	if (token.kind == lexer->closer)
		lexer->closer = TOKEN_TEXT;
	lexer->previous = token.kind;
	return token;
}
