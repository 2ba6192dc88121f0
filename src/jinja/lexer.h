/*
 * lexer.h
 *		Cuts a template into tokens, one at a time.
 */
#ifndef XFORM_JINJA_LEXER_H
#define XFORM_JINJA_LEXER_H

#include "value/value.h"

typedef enum TokenKind
{
	TOKEN_END,
	TOKEN_TEXT,
	TOKEN_PRINT_OPEN,
	TOKEN_PRINT_CLOSE,
	TOKEN_TAG_OPEN,
	TOKEN_TAG_CLOSE,
	TOKEN_NAME,
	TOKEN_STRING,
	TOKEN_NUMBER,

	/* Symbols, the longer before the shorter. */
	TOKEN_POWER,
	TOKEN_FLOOR_DIVIDE,
	TOKEN_EQUAL,
	TOKEN_NOT_EQUAL,
	TOKEN_LESS_OR_EQUAL,
	TOKEN_GREATER_OR_EQUAL,
	TOKEN_LEFT_PAREN,
	TOKEN_RIGHT_PAREN,
	TOKEN_DOT,
	TOKEN_COMMA,
	TOKEN_ASSIGN,
	TOKEN_PIPE,
	TOKEN_TILDE,
	TOKEN_LEFT_BRACKET,
	TOKEN_RIGHT_BRACKET,
	TOKEN_LEFT_BRACE,
	TOKEN_RIGHT_BRACE,
	TOKEN_COLON,
	TOKEN_PLUS,
	TOKEN_MINUS,
	TOKEN_STAR,
	TOKEN_SLASH,
	TOKEN_PERCENT,
	TOKEN_LESS,
	TOKEN_GREATER,
	TOKEN_SEMICOLON,
	TOKEN_KIND_COUNT
} TokenKind;

typedef struct Token
{
	TokenKind kind;
	int line;
	int column;
	const char *start;
	int length;
	Value value; /* of a string or number */
} Token;

/* To look ahead, read from a copy. */
typedef struct Lexer
{
	const char *cursor;
	int line;
	int column;
	TokenKind closer; /* what ends the tag being read; TOKEN_TEXT between tags */
	TokenKind previous;
	int open_braces;   /* "}}" does not end a tag while a dict is open */
	PlaceFrame *where; /* moved to the line of an error */
} Lexer;

extern Token lexer_next(Lexer *lexer);

/* How messages name a kind of token, and a token. */
extern const char *token_kind_describe(TokenKind kind);
extern const char *token_describe(const Token *token);

/* Jinja reads CR and CRLF as LF.  The source itself is returned if it has neither. */
extern const char *normalize_newlines(const char *source);

extern int count_newlines(const char *from, const char *to);
extern int column_after(int column, const char *from, const char *to);
extern const char *skip_spaces(const char *text);

/* Where the text ends once its trailing white space is cut. */
extern const char *trim_spaces(const char *from, const char *to);

/* The next "{{", "{%" or "{#", or else the end of the text. */
extern const char *find_opener(const char *text);

/* What follows an opener and its "-" or "+". */
extern const char *skip_opener(const char *opener);

/* If the text starts with a tag that holds only this word, what follows the tag; else NULL. */
extern const char *skip_bare_tag(const char *text, const char *word);

/* The next such tag, or NULL. */
extern const char *find_bare_tag(const char *text, const char *word);

#endif
