/*
 * parser.c
 *		The parser's stream of tokens, and its errors.
 */
#include "common/runtime.h"

#include "jinja/parser.h"

/* Of brackets and tags together.  Python's own stack gives out sooner. */
#define MAX_NESTING 200

void
parser_start(Parser *parser, const char *source, Place start, TokenKind closer)
{
	*parser = (Parser){.lexer = {.cursor = normalize_newlines(source),
	                             .line = start.line,
	                             .column = 1,
	                             .closer = closer,
	                             .where = &parser->where}};
	place_push(&parser->where, start, NULL);
	parser_advance(parser);
}

void
parser_finish(Parser *parser)
{
	place_pop(&parser->where);
}

Token
parser_advance(Parser *parser)
{
	Token token = parser->token;

	if (token.kind == TOKEN_PRINT_OPEN || token.kind == TOKEN_TAG_OPEN)
		parser->opener = token;
	parser->previous = token.kind;
	parser->token = lexer_next(&parser->lexer);
	return token;
}

Token
parser_peek(const Parser *parser)
{
	Lexer copy = parser->lexer;

	return lexer_next(&copy);
}

bool
token_is_word(const Token *token, const char *word)
{
	return token->kind == TOKEN_NAME && token->start[0] == word[0] &&
	       strncmp(token->start, word, token->length) == 0 && word[token->length] == '\0';
}

bool
parser_accept(Parser *parser, TokenKind kind)
{
	if (parser->token.kind != kind)
		return false;
	parser_advance(parser);
	return true;
}

bool
parser_accept_word(Parser *parser, const char *word)
{
	return token_is_word(&parser->token, word) && parser_accept(parser, TOKEN_NAME);
}

void
parser_expect(Parser *parser, TokenKind kind)
{
	if (!parser_accept(parser, kind))
		parser_raise_expected(parser, token_kind_describe(kind));
}

const char *
parser_expect_name(Parser *parser)
{
	Token token = parser->token;

	parser_expect(parser, TOKEN_NAME);
	return value_string_copy(token.start, token.length).string;
}

bool
parser_next_item(Parser *parser, bool is_first, TokenKind closer)
{
	if (!is_first && parser->token.kind != closer && !parser_accept(parser, TOKEN_COMMA))
		parser_raise_expected(parser, psprintf("\",\" or %s", token_kind_describe(closer)));
	return !parser_accept(parser, closer);
}

void
parser_raise(Parser *parser, int line, const char *hint, const char *message)
{
	parser->where.place.line = line;
	runtime_raise_with_hint(FAULT_SYNTAX, hint, "%s", message);
}

void
parser_raise_expected(Parser *parser, const char *expected)
{
	const Token *token = &parser->token;
	const Token *opener = &parser->opener;
	const char *hint = NULL;

	if (opener->start != NULL && token->kind == TOKEN_END)
		parser_raise(parser, opener->line, NULL,
		             psprintf("%s is not closed: expected %s", token_describe(opener), expected));

	if (token->kind == TOKEN_LEFT_BRACE && token->start[1] == '{')
		hint = "Inside a tag, write a name without \"{{\" and \"}}\".";
	else if (opener->start != NULL && opener->line != token->line)
		hint = psprintf("This is inside the %s of line %d.", token_describe(opener), opener->line);
	parser_raise(parser, token->line, hint,
	             psprintf("expected %s but found %s", expected, token_describe(token)));
}

void
parser_descend(Parser *parser)
{
	parser->where.place.line = parser->token.line;
	if (++parser->nesting > MAX_NESTING)
		runtime_raise(FAULT_LIMIT, "template is nested more than %d levels deep", MAX_NESTING);
	runtime_check_stack();
	runtime_check_interrupts();
}

void
parser_ascend(Parser *parser)
{
	parser->nesting--;
}
