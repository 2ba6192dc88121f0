/*
 * parser.h
 *		What the parsers of expressions and of statements share.
 */
#ifndef XFORM_JINJA_PARSER_H
#define XFORM_JINJA_PARSER_H

#include "jinja/lexer.h"
#include "jinja/syntax.h"

/* A macro whose body is being parsed. */
typedef struct OpenMacro
{
	MacroSyntax *macro;
	bool is_mentioned[IMPLICIT_COUNT];
	struct OpenMacro *outer;
} OpenMacro;

typedef struct Parser
{
	Lexer lexer;
	Token token; /* the next to be consumed */
	TokenKind previous;
	Token opener; /* the latest "{{" or "{%" */
	PlaceFrame where;
	int nesting;
	int open_loops;      /* around this point, macros notwithstanding */
	bool can_leave_loop; /* by break or continue */
	const struct OpenTag *open_tag;
	OpenMacro *open_macro;
} Parser;

/* Errors cite the parser's place until it is finished.  The closer is the lexer's. */
extern void parser_start(Parser *parser, const char *source, Place start, TokenKind closer);
extern void parser_finish(Parser *parser);

extern Token parser_advance(Parser *parser);
extern Token parser_peek(const Parser *parser);
extern bool token_is_word(const Token *token, const char *word);

/* Each consumes the token if it is the next; "expect" raises if it is not. */
extern bool parser_accept(Parser *parser, TokenKind kind);
extern bool parser_accept_word(Parser *parser, const char *word);
extern void parser_expect(Parser *parser, TokenKind kind);
extern const char *parser_expect_name(Parser *parser);

/*
 * Drives a loop over items separated by commas: true while there is another, and at the end
 * consumes the closer.  A comma may follow the last item.
 */
extern bool parser_next_item(Parser *parser, bool is_first, TokenKind closer);

extern NO_RETURN void parser_raise(Parser *parser, int line, const char *hint, const char *message);
extern NO_RETURN void parser_raise_expected(Parser *parser, const char *expected);

/* Brackets every recursion of the parser. */
extern void parser_descend(Parser *parser);
extern void parser_ascend(Parser *parser);

/* The operands, if any, are linked by "next". */
extern Expression *expression_create(ExpressionKind kind, int line, Expression *operands);
extern Expression *expression_constant(Value constant, int line);

/* Adds to a list of operands, and returns its new tail. */
extern Expression **expression_append(Expression **tail, Expression *operand);

extern Expression *parse_expression(Parser *parser);

/* Stops at "if", which belongs to the enclosing statement. */
extern Expression *parse_unconditional(Parser *parser);

/* One item, or a tuple of several that needs no parentheses. */
extern Expression *parse_items(Parser *parser, Expression *(*parse_item)(Parser *) );

/* What can be assigned to. */
extern Expression *parse_variable_target(Parser *parser);
extern Expression *parse_target(Parser *parser);

/* One filter, whose "|" has been consumed. */
extern Expression *parse_filter(Parser *parser, Expression *input);

#endif
