/*
 * calls.c
 *		The macros that a template may call, found without running it.
 */
#include "postgres.h"

#include "context/context.h"
#include "graph/calls.h"
#include "jinja/lexer.h"

/* How many tokens before the current one can bear on it: "package . name". */
#define LOOKBEHIND 3

static bool
is_word(const Token *token, const char *word)
{
	return token->kind == TOKEN_NAME && (size_t) token->length == strlen(word) &&
	       strncmp(token->start, word, token->length) == 0;
}

/* The qualifier is the token before "." and the name, or NULL. */
static List *
add_called(const Manifest *manifest, const Token *qualifier, const Token *name, const char *package,
           List *macros)
{
	ListCell *cell;

	foreach(cell, manifest_macros_named(manifest, pnstrdup(name->start, name->length)))
	{
		Macro *macro = lfirst(cell);
		const char *owner = macro_is_bundled(macro) ? "dbt" : macro->package->name;

		if (qualifier != NULL ? is_word(qualifier, owner)
		                      : macro_is_bundled(macro) || strcmp(owner, package) == 0 ||
		                            macro->package == manifest_root(manifest))
			macros = list_append_unique_ptr(macros, macro);
	}
	return macros;
}

static List *
add_dispatched(const Manifest *manifest, const char *name, List *macros)
{
	macros = list_concat_unique_ptr(
	    macros, manifest_macros_named(manifest, psprintf("postgres__%s", name)));
	return list_concat_unique_ptr(macros,
	                              manifest_macros_named(manifest, psprintf("default__%s", name)));
}

List *
calls_find(const Manifest *manifest, const char *text, const char *package, List *macros)
{
	PlaceFrame unused = {0};
	Lexer lexer = {.cursor = normalize_newlines(text), .closer = TOKEN_TEXT, .where = &unused};
	Token before[LOOKBEHIND] = {0}; /* the nearest first */

	for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer))
	{
		if (token.kind == TOKEN_LEFT_PAREN && before[0].kind == TOKEN_NAME &&
		    !is_word(&before[1], "macro") && !is_word(&before[1], "test"))
			macros = add_called(manifest, before[1].kind == TOKEN_DOT ? &before[2] : NULL,
			                    &before[0], package, macros);
		else if (token.kind == TOKEN_STRING &&
		         (is_word(&before[1], "dispatch") || is_word(&before[1], "macro_name")))
			macros = add_dispatched(manifest, token.value.string, macros);
		memmove(before + 1, before, sizeof(before) - sizeof(Token));
		before[0] = token;
	}
	return macros;
}
