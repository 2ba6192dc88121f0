/*
 * parse_statement.c
 *		Templates and their tags.
 */
#include "common/runtime.h"

#include "jinja/parser.h"

/* Called once the tag's name is consumed; stops before the last "%}" of the whole statement. */
typedef void (*TagParser)(Parser *parser, Statement *statement);

typedef struct Tag
{
	const char *name;
	StatementKind kind;
	TagParser parse;
	const char *closers[3]; /* the tags that end a body: the end tag, then its branches */
} Tag;

typedef struct OpenTag
{
	const Tag *tag;
	int line;
	const struct OpenTag *outer;
} OpenTag;

static Statement *parse_tag(Parser *parser);

static Statement *
statement_create(StatementKind kind, int line)
{
	Statement *statement = palloc0(sizeof(Statement));

	statement->kind = kind;
	statement->line = line;
	return statement;
}

static bool
at_closer_of(const Parser *parser, const OpenTag *open)
{
	for (size_t i = 0; i < lengthof(open->tag->closers) && open->tag->closers[i]; i++)
	{
		if (token_is_word(&parser->token, open->tag->closers[i]))
			return true;
	}
	return false;
}

static NO_RETURN void
raise_unclosed(Parser *parser)
{
	const OpenTag *open = parser->open_tag;

	parser_raise(
	    parser, open->line, NULL,
	    psprintf("\"%s\" is not closed: expected \"%s\"", open->tag->name, open->tag->closers[0]));
}

/* Stops at the name of a tag that closes the open one, or at the end if none is open. */
static Statement *
parse_statements(Parser *parser)
{
	Statement *first = NULL;

	for (Statement **tail = &first;; tail = &(*tail)->next)
	{
		Token token = parser_advance(parser);

		if (token.kind == TOKEN_TEXT)
		{
			*tail = statement_create(STATEMENT_TEXT, token.line);
			(*tail)->text = token.start;
			(*tail)->length = token.length;
		}
		else if (token.kind == TOKEN_PRINT_OPEN)
		{
			*tail = statement_create(STATEMENT_PRINT, token.line);
			(*tail)->value = parse_items(parser, parse_expression);
			parser_expect(parser, TOKEN_PRINT_CLOSE);
		}
		else if (token.kind == TOKEN_END && parser->open_tag != NULL)
			raise_unclosed(parser);
		else if (token.kind == TOKEN_END ||
		         (parser->open_tag != NULL && at_closer_of(parser, parser->open_tag)))
			return first;
		else
			*tail = parse_tag(parser);
		(*tail)->column = token.column;
	}
}

/* The rest of an opening or branch tag, and the statements after it. */
static Statement *
parse_branch(Parser *parser)
{
	parser_accept(parser, TOKEN_COLON);
	parser_expect(parser, TOKEN_TAG_CLOSE);
	return parse_statements(parser);
}

static void
expect_end_tag(Parser *parser)
{
	const char *end = parser->open_tag->tag->closers[0];

	if (!parser_accept_word(parser, end))
		parser_raise_expected(parser, psprintf("\"%s\"", end));
}

static Scope *
parse_scope(Parser *parser)
{
	Scope *scope = palloc0(sizeof(Scope));

	scope->body = parse_branch(parser);
	expect_end_tag(parser);
	return scope;
}

static void
parse_if(Parser *parser, Statement *statement)
{
	for (;;)
	{
		statement->value = parse_items(parser, parse_unconditional);
		statement->then = parse_branch(parser);
		if (!parser_accept_word(parser, "elif"))
			break;
		statement = statement->otherwise = statement_create(STATEMENT_IF, parser->token.line);
	}
	if (parser_accept_word(parser, "else"))
		statement->otherwise = parse_branch(parser);
	expect_end_tag(parser);
}

static Expression *
copy_target(const Expression *target)
{
	Expression *first = NULL;

	for (Expression **tail = &first; target != NULL; target = target->next, tail = &(*tail)->next)
	{
		*tail = expression_create(target->kind, target->line, copy_target(target->operands));
		(*tail)->name = target->name;
	}
	return first;
}

static void
parse_for(Parser *parser, Statement *statement)
{
	LoopSyntax *loop = statement->loop = palloc0(sizeof(LoopSyntax));
	bool can_leave_outer_loop = parser->can_leave_loop;

	parser->open_loops++;
	statement->target = parse_items(parser, parse_target);
	if (!parser_accept_word(parser, "in"))
		parser_raise_expected(parser, "\"in\"");
	statement->value = parse_items(parser, parse_unconditional);
	if (parser_accept_word(parser, "if"))
	{
		loop->condition = parse_expression(parser);
		loop->condition_target = copy_target(statement->target);
	}
	loop->is_recursive = parser_accept_word(parser, "recursive");

	parser->can_leave_loop = true;
	loop->body.body = parse_branch(parser);
	parser->can_leave_loop = can_leave_outer_loop && !loop->is_recursive;
	if (parser_accept_word(parser, "else"))
		loop->otherwise.body = parse_branch(parser);
	parser->can_leave_loop = can_leave_outer_loop;
	parser->open_loops--;
	expect_end_tag(parser);
}

static void
parse_loop_control(Parser *parser, Statement *statement)
{
	if (!parser->can_leave_loop)
		parser_raise(parser, statement->line, NULL,
		             psprintf("\"%s\" is outside a loop", parser->open_tag->tag->name));
}

static void
parse_value(Parser *parser, Statement *statement)
{
	statement->value = parse_items(parser, parse_expression);
}

static void
parse_print(Parser *parser, Statement *statement)
{
	Expression *nothing = expression_constant(value_string(""), statement->line);
	Expression **tail = &nothing->next;

	statement->value = expression_create(EXPRESSION_CONCAT, statement->line, nothing);
	for (bool first = true; parser->token.kind != TOKEN_TAG_CLOSE; first = false)
	{
		if (!first)
			parser_expect(parser, TOKEN_COMMA);
		tail = expression_append(tail, parse_expression(parser));
	}
}

/* The filters of a block, then its body. */
static void
parse_filtered_scope(Parser *parser, Statement *statement)
{
	statement->value = expression_create(EXPRESSION_BLOCK_TEXT, statement->line, NULL);
	if (statement->kind == STATEMENT_FILTER)
		statement->value = parse_filter(parser, statement->value);
	while (parser_accept(parser, TOKEN_PIPE))
		statement->value = parse_filter(parser, statement->value);
	statement->scope = parse_scope(parser);
}

static Expression *
parse_set_target(Parser *parser)
{
	Expression *target = parse_target(parser);

	if (target->kind == EXPRESSION_VARIABLE && parser_accept(parser, TOKEN_DOT))
	{
		target = expression_create(EXPRESSION_ATTRIBUTE, target->line, target);
		target->name = parser_expect_name(parser);
	}
	return target;
}

static void
parse_set(Parser *parser, Statement *statement)
{
	TokenKind next;

	statement->target = parse_items(parser, parse_set_target);
	next = parser->token.kind;
	if (parser_accept(parser, TOKEN_ASSIGN))
		parse_value(parser, statement);
	else if (next == TOKEN_TAG_CLOSE || next == TOKEN_PIPE || next == TOKEN_COLON)
	{
		statement->kind = STATEMENT_SET_BLOCK;
		parse_filtered_scope(parser, statement);
	}
	else
		parser_raise_expected(parser, "\"=\" or \"%}\"");
}

/* All the values are computed before any is assigned, as in one assignment of tuples. */
static void
parse_with(Parser *parser, Statement *statement)
{
	Expression **targets;
	Expression **values;

	statement->target = expression_create(EXPRESSION_TUPLE, statement->line, NULL);
	statement->value = expression_create(EXPRESSION_TUPLE, statement->line, NULL);
	targets = &statement->target->operands;
	values = &statement->value->operands;
	for (bool first = true; parser->token.kind != TOKEN_TAG_CLOSE; first = false)
	{
		if (!first)
			parser_expect(parser, TOKEN_COMMA);
		targets = expression_append(targets, parse_items(parser, parse_target));
		parser_expect(parser, TOKEN_ASSIGN);
		values = expression_append(values, parse_expression(parser));
	}
	statement->scope = parse_scope(parser);
}

/* With nothing to extend, a block only gives its body a scope. */
static void
parse_block(Parser *parser, Statement *statement)
{
	const char *name = parser_expect_name(parser);

	parser_accept_word(parser, "scoped");
	parse_with(parser, statement);
	parser_accept_word(parser, name);
}

/* dbt lets a parameter have a type, such as Dict[str, int], and makes no use of it here. */
static void
skip_type(Parser *parser)
{
	parser_descend(parser);
	parser_expect(parser, TOKEN_NAME);
	if (parser_accept(parser, TOKEN_LEFT_BRACKET))
	{
		for (bool first = true; parser_next_item(parser, first, TOKEN_RIGHT_BRACKET); first = false)
			skip_type(parser);
	}
	parser_ascend(parser);
}

static void
parse_parameters(Parser *parser, MacroSyntax *macro)
{
	Expression **tail = &macro->parameters;
	bool needs_default = false;

	parser_expect(parser, TOKEN_LEFT_PAREN);
	for (; parser_next_item(parser, macro->parameters == NULL, TOKEN_RIGHT_PAREN);
	     tail = &(*tail)->next)
	{
		Expression *parameter = *tail = parse_variable_target(parser);

		parameter->kind = EXPRESSION_KEYWORD;
		if (parser_accept(parser, TOKEN_COLON))
			skip_type(parser);
		if (parser_accept(parser, TOKEN_ASSIGN))
			parameter->operands = parse_expression(parser);
		else if (needs_default)
			parser_raise(parser, parameter->line, NULL,
			             psprintf("parameter \"%s\" has no default, but follows one that has",
			                      parameter->name));
		needs_default = parameter->operands != NULL;
		macro->parameter_count++;
	}
}

static MacroSyntax *
macro_create(const Parser *parser, Statement *statement, const char *name)
{
	MacroSyntax *macro = statement->macro = palloc0(sizeof(MacroSyntax));

	macro->name = name;
	macro->place = (Place){parser->where.place.path, statement->line};
	return macro;
}

static void
parse_macro_body(Parser *parser, MacroSyntax *macro)
{
	OpenMacro open = {.macro = macro, .outer = parser->open_macro};
	bool can_leave_outer_loop = parser->can_leave_loop;

	/* A declared parameter is not an implicit one. */
	for (const Expression *parameter = macro->parameters; parameter; parameter = parameter->next)
	{
		for (int i = 0; i < IMPLICIT_COUNT; i++)
			open.is_mentioned[i] |= strcmp(parameter->name, implicit_names[i]) == 0;
	}

	parser->open_macro = &open;
	parser->can_leave_loop = false;
	macro->scope.body = parse_branch(parser);
	parser->can_leave_loop = can_leave_outer_loop;
	parser->open_macro = open.outer;
	expect_end_tag(parser);
}

static void
parse_definition_body(Parser *parser, Statement *statement)
{
	statement->target = expression_create(EXPRESSION_VARIABLE, statement->line, NULL);
	statement->target->name = psprintf(LOCAL_MACRO_PREFIX "%s", statement->macro->name);
	parse_macro_body(parser, statement->macro);
}

static void
parse_macro(Parser *parser, Statement *statement)
{
	parse_parameters(parser, macro_create(parser, statement, parser_expect_name(parser)));
	parse_definition_body(parser, statement);
}

static void
parse_generic_test(Parser *parser, Statement *statement)
{
	const char *name = psprintf("test_%s", parser_expect_name(parser));

	parse_parameters(parser, macro_create(parser, statement, name));
	parse_definition_body(parser, statement);
}

static void
parse_docs(Parser *parser, Statement *statement)
{
	macro_create(parser, statement, parser_expect_name(parser));
	parse_definition_body(parser, statement);
}

static void
parse_materialization(Parser *parser, Statement *statement)
{
	const char *name = parser_expect_name(parser);
	const char *adapter = "default";
	int line = statement->line;
	Expression *languages =
	    expression_create(EXPRESSION_LIST, line, expression_constant(value_string("sql"), line));
	MacroSyntax *macro;

	while (parser_accept(parser, TOKEN_COMMA))
	{
		if (parser_accept_word(parser, "adapter"))
		{
			parser_expect(parser, TOKEN_ASSIGN);
			adapter = parser->token.value.string;
			parser_expect(parser, TOKEN_STRING);
		}
		else if (parser_accept_word(parser, "supported_languages"))
		{
			parser_expect(parser, TOKEN_ASSIGN);
			languages = parse_expression(parser);
		}
		else if (!parser_accept_word(parser, "default"))
			parser_raise_expected(parser, "\"default\", \"adapter\" or \"supported_languages\"");
	}

	macro = macro_create(parser, statement, psprintf("materialization_%s_%s", name, adapter));
	macro->parameter_count = 1;
	macro->parameters = expression_create(EXPRESSION_KEYWORD, line, languages);
	macro->parameters->name = "supported_languages";
	parse_definition_body(parser, statement);
}

static void
parse_call_block(Parser *parser, Statement *statement)
{
	MacroSyntax *macro = macro_create(parser, statement, NULL);

	if (parser->token.kind == TOKEN_LEFT_PAREN)
		parse_parameters(parser, macro);
	statement->value = parse_expression(parser);
	if (statement->value->kind != EXPRESSION_CALL)
		parser_raise(parser, statement->line, NULL, "\"call\" needs a call, such as \"name()\"");
	parse_macro_body(parser, macro);
}

/* Refused only if it is reached, as Jinja misses its loader only then. */
static void
parse_unsupported(Parser *parser, Statement *statement)
{
	const Tag *tag = parser->open_tag->tag;

	statement->text = tag->name;
	while (parser->token.kind != TOKEN_TAG_CLOSE && parser->token.kind != TOKEN_END)
		parser_advance(parser);
	if (tag->closers[0] != NULL)
		parse_scope(parser);
}

static const Tag tags[] = {
    {"set", STATEMENT_SET, parse_set, {"endset"}},
    {"if", STATEMENT_IF, parse_if, {"endif", "elif", "else"}},
    {"do", STATEMENT_DO, parse_value},
    {"for", STATEMENT_FOR, parse_for, {"endfor", "else"}},
    {"macro", STATEMENT_MACRO, parse_macro, {"endmacro"}},
    {"call", STATEMENT_CALL, parse_call_block, {"endcall"}},
    {"break", STATEMENT_BREAK, parse_loop_control},
    {"continue", STATEMENT_CONTINUE, parse_loop_control},
    {"filter", STATEMENT_FILTER, parse_filtered_scope, {"endfilter"}},
    {"with", STATEMENT_WITH, parse_with, {"endwith"}},
    {"block", STATEMENT_WITH, parse_block, {"endblock"}},
    {"print", STATEMENT_PRINT, parse_print},
    {"test", STATEMENT_MACRO, parse_generic_test, {"endtest"}},
    {"data_test", STATEMENT_MACRO, parse_generic_test, {"enddata_test"}},
    {"materialization", STATEMENT_MACRO, parse_materialization, {"endmaterialization"}},
    {"docs", STATEMENT_MACRO, parse_docs, {"enddocs"}},
    {"include", STATEMENT_UNSUPPORTED, parse_unsupported},
    {"import", STATEMENT_UNSUPPORTED, parse_unsupported},
    {"from", STATEMENT_UNSUPPORTED, parse_unsupported},
    {"extends", STATEMENT_UNSUPPORTED, parse_unsupported},
    {"autoescape", STATEMENT_UNSUPPORTED, parse_unsupported, {"endautoescape"}},
    {NULL},
};

static NO_RETURN void
raise_unknown_tag(Parser *parser)
{
	const OpenTag *open = parser->open_tag;
	int line = parser->token.line;
	Suggestion suggestion = {.wanted = parser_expect_name(parser)};
	const char *message;

	for (const Tag *tag = tags; tag->name != NULL; tag++)
	{
		suggestion_offer(&suggestion, tag->name);
		for (size_t i = 0; i < lengthof(tag->closers) && tag->closers[i]; i++)
		{
			if (strcmp(tag->closers[i], suggestion.wanted) != 0)
			{
				suggestion_offer(&suggestion, tag->closers[i]);
				continue;
			}
			if (open == NULL)
				message = psprintf("\"%s\" has no \"%s\" before it", suggestion.wanted, tag->name);
			else
				message =
				    psprintf("found \"%s\", but the \"%s\" of line %d needs \"%s\" first",
				             suggestion.wanted, open->tag->name, open->line, open->tag->closers[0]);
			parser_raise(parser, line, NULL, message);
		}
	}
	parser_raise(parser, line, suggestion_hint(&suggestion),
	             psprintf("unknown tag \"%s\"", suggestion.wanted));
}

static Statement *
parse_tag(Parser *parser)
{
	OpenTag open = {.tag = tags, .line = parser->token.line, .outer = parser->open_tag};
	Statement *statement;

	while (open.tag->name != NULL && !parser_accept_word(parser, open.tag->name))
		open.tag++;
	if (open.tag->name == NULL)
		raise_unknown_tag(parser);

	statement = statement_create(open.tag->kind, open.line);
	parser_descend(parser);
	parser->open_tag = &open;
	open.tag->parse(parser, statement);
	parser->open_tag = open.outer;
	parser_ascend(parser);
	parser_expect(parser, TOKEN_TAG_CLOSE);
	return statement;
}

static const Template *
finish_template(Parser *parser, Statement *body, Place start)
{
	Template *template = palloc0(sizeof(Template));

	template->place = start;
	template->scope.body = body;
	scopes_bind_template(template, &parser->where);
	parser_finish(parser);
	return template;
}

const Template *
template_parse(const char *source, Place start)
{
	Parser parser;

	parser_start(&parser, source, start, TOKEN_TEXT);
	return finish_template(&parser, parse_statements(&parser), start);
}

const Template *
template_parse_expression(const char *source, Place start)
{
	Statement *statement = statement_create(STATEMENT_PRINT, start.line);
	Parser parser;

	parser_start(&parser, source, start, TOKEN_END);
	parse_value(&parser, statement);
	parser_expect(&parser, TOKEN_END);
	return finish_template(&parser, statement, start);
}

const MacroSyntax *
macro_parse(const char *text, Place start)
{
	Parser parser;
	MacroSyntax *macro;

	parser_start(&parser, text, start, TOKEN_TEXT);
	parser_expect(&parser, TOKEN_TAG_OPEN);
	macro = parse_tag(&parser)->macro;
	scopes_bind_macro(macro, &parser.where);
	parser_finish(&parser);
	return macro;
}

bool
template_has_tags(const char *source)
{
	/* dbt also renders text that has only a closer, which costs it its last newline. */
	for (const char *brace = source; (brace = strpbrk(brace, "{}")) != NULL; brace++)
	{
		if (*brace == '{' ? brace[1] != '\0' && strchr("{%#", brace[1]) != NULL
		                  : brace > source && strchr("}%#", brace[-1]) != NULL)
			return true;
	}
	return false;
}
