/*
 * parse_expression.c
 *		Expressions, by recursive descent, from the operands that bind tightest to the loosest.
 */
#include "common/runtime.h"

#include "jinja/builtins/builtins.h"
#include "jinja/parser.h"
#include "value/text.h"

const char *const implicit_names[IMPLICIT_COUNT] = {"caller", "kwargs", "varargs"};

/* Unlike Python's, Jinja's "**" groups from the left, and binds less tightly than a sign. */
typedef enum Precedence
{
	PRECEDENCE_SUM,
	PRECEDENCE_CONCAT,
	PRECEDENCE_PRODUCT,
	PRECEDENCE_POWER,
	PRECEDENCE_OPERAND
} Precedence;

typedef struct ArithmeticSymbol
{
	TokenKind token;
	Precedence precedence;
	Operator op;
} ArithmeticSymbol;

static const ArithmeticSymbol arithmetic_symbols[] = {
    {TOKEN_PLUS, PRECEDENCE_SUM, OPERATOR_ADD},
    {TOKEN_MINUS, PRECEDENCE_SUM, OPERATOR_SUBTRACT},
    {TOKEN_STAR, PRECEDENCE_PRODUCT, OPERATOR_MULTIPLY},
    {TOKEN_SLASH, PRECEDENCE_PRODUCT, OPERATOR_DIVIDE},
    {TOKEN_FLOOR_DIVIDE, PRECEDENCE_PRODUCT, OPERATOR_FLOOR_DIVIDE},
    {TOKEN_PERCENT, PRECEDENCE_PRODUCT, OPERATOR_MODULO},
    {TOKEN_POWER, PRECEDENCE_POWER, OPERATOR_POWER},
};

static const TokenKind comparison_symbols[] = {
    [COMPARISON_EQUAL] = TOKEN_EQUAL,     [COMPARISON_NOT_EQUAL] = TOKEN_NOT_EQUAL,
    [COMPARISON_LESS] = TOKEN_LESS,       [COMPARISON_LESS_OR_EQUAL] = TOKEN_LESS_OR_EQUAL,
    [COMPARISON_GREATER] = TOKEN_GREATER, [COMPARISON_GREATER_OR_EQUAL] = TOKEN_GREATER_OR_EQUAL,
};

Expression *
expression_create(ExpressionKind kind, int line, Expression *operands)
{
	Expression *expression = palloc(sizeof(Expression));

	*expression = (Expression){.kind = kind, .line = line, .operands = operands};
	return expression;
}

Expression *
expression_constant(Value constant, int line)
{
	Expression *expression = expression_create(EXPRESSION_CONSTANT, line, NULL);

	expression->constant = constant;
	return expression;
}

Expression **
expression_append(Expression **tail, Expression *operand)
{
	*tail = operand;
	return &operand->next;
}

static Value
word_constant(const Token *token)
{
	if (token_is_word(token, "true") || token_is_word(token, "True"))
		return value_bool(true);
	if (token_is_word(token, "false") || token_is_word(token, "False"))
		return value_bool(false);
	return token_is_word(token, "none") || token_is_word(token, "None") ? NONE : UNDEFINED;
}

/* A macro accepts an implicit parameter if the first mention of its name is a read. */
static void
note_mention(Parser *parser, bool is_read)
{
	for (OpenMacro *open = parser->open_macro; open != NULL; open = open->outer)
	{
		for (int i = 0; i < IMPLICIT_COUNT; i++)
		{
			if (!open->is_mentioned[i] && token_is_word(&parser->token, implicit_names[i]))
			{
				open->is_mentioned[i] = true;
				open->macro->accepts[i] = is_read;
			}
		}
	}
}

static Expression *
parse_variable(Parser *parser, bool is_read)
{
	Expression *variable = expression_create(EXPRESSION_VARIABLE, parser->token.line, NULL);

	note_mention(parser, is_read);
	variable->name = parser_expect_name(parser);
	return variable;
}

static bool
at_end_of_items(const Parser *parser)
{
	TokenKind kind = parser->token.kind;

	return kind == TOKEN_PRINT_CLOSE || kind == TOKEN_TAG_CLOSE || kind == TOKEN_RIGHT_PAREN;
}

Expression *
parse_items(Parser *parser, Expression *(*parse_item)(Parser *) )
{
	Expression *first = parse_item(parser);
	Expression **tail = &first->next;

	if (parser->token.kind != TOKEN_COMMA)
		return first;
	while (parser_accept(parser, TOKEN_COMMA) && !at_end_of_items(parser))
		tail = expression_append(tail, parse_item(parser));
	return expression_create(EXPRESSION_TUPLE, first->line, first);
}

static Expression *
parse_parenthesized(Parser *parser, Expression *(*parse_item)(Parser *) )
{
	int line = parser_advance(parser).line;
	Expression *inner;

	if (parser_accept(parser, TOKEN_RIGHT_PAREN))
		return expression_create(EXPRESSION_TUPLE, line, NULL);
	inner = parse_items(parser, parse_item);
	parser_expect(parser, TOKEN_RIGHT_PAREN);
	return inner;
}

Expression *
parse_variable_target(Parser *parser)
{
	const Token *token = &parser->token;

	if (word_constant(token).kind != VALUE_UNDEFINED)
		parser_raise(parser, token->line, NULL,
		             psprintf("cannot assign to %s", token_describe(token)));
	return parse_variable(parser, false);
}

Expression *
parse_target(Parser *parser)
{
	Expression *target;

	if (parser->token.kind == TOKEN_LEFT_PAREN)
	{
		parser_descend(parser);
		target = parse_parenthesized(parser, parse_target);
		parser_ascend(parser);
		return target;
	}
	if (parser->open_loops > 0 && token_is_word(&parser->token, "loop"))
		parser_raise(parser, parser->token.line, NULL, "cannot assign to \"loop\" inside a loop");
	return parse_variable_target(parser);
}

/* Adjacent strings are one. */
static Expression *
parse_strings(Parser *parser)
{
	Token first = parser_advance(parser);
	Value parts;

	if (parser->token.kind != TOKEN_STRING)
		return expression_constant(first.value, first.line);

	parts = value_list_of(1, &first.value);
	while (parser->token.kind == TOKEN_STRING)
		list_push(parts, parser_advance(parser).value);
	return expression_constant(string_join(value_string(""), parts), first.line);
}

static Expression *
parse_collection(Parser *parser, ExpressionKind kind, TokenKind closer)
{
	Expression *collection = expression_create(kind, parser_advance(parser).line, NULL);
	Expression **tail = &collection->operands;

	for (bool first = true; parser_next_item(parser, first, closer); first = false)
	{
		tail = expression_append(tail, parse_expression(parser));
		if (kind == EXPRESSION_DICT)
		{
			parser_expect(parser, TOKEN_COLON);
			tail = expression_append(tail, parse_expression(parser));
		}
	}
	return collection;
}

static Expression *
parse_primary(Parser *parser)
{
	Token token = parser->token;

	switch (token.kind)
	{
		case TOKEN_NAME:
			token.value = word_constant(&token);
			if (token.value.kind == VALUE_UNDEFINED)
				return parse_variable(parser, true);
			return expression_constant(token.value, parser_advance(parser).line);
		case TOKEN_NUMBER:
			return expression_constant(token.value, parser_advance(parser).line);
		case TOKEN_STRING:
			return parse_strings(parser);
		case TOKEN_LEFT_PAREN:
			return parse_parenthesized(parser, parse_expression);
		case TOKEN_LEFT_BRACKET:
			return parse_collection(parser, EXPRESSION_LIST, TOKEN_RIGHT_BRACKET);
		case TOKEN_LEFT_BRACE:
			if (token.start[1] == '{')
				break;
			return parse_collection(parser, EXPRESSION_DICT, TOKEN_RIGHT_BRACE);
		default:
			break;
	}
	parser_raise_expected(parser, "an expression");
}

static Expression *
parse_argument(Parser *parser)
{
	Expression *argument;
	ExpressionKind kind;

	if (parser->token.kind == TOKEN_STAR)
		kind = EXPRESSION_SPREAD;
	else if (parser->token.kind == TOKEN_POWER)
		kind = EXPRESSION_SPREAD_KEYWORDS;
	else if (parser->token.kind == TOKEN_NAME && parser_peek(parser).kind == TOKEN_ASSIGN)
		kind = EXPRESSION_KEYWORD;
	else
		return parse_expression(parser);

	argument = expression_create(kind, parser->token.line, NULL);
	if (kind == EXPRESSION_KEYWORD)
		argument->name = parser_expect_name(parser);
	parser_advance(parser);
	argument->operands = parse_expression(parser);
	return argument;
}

static Expression *
parse_arguments(Parser *parser)
{
	Expression *first = NULL;
	Expression **tail = &first;
	bool seen[EXPRESSION_SPREAD_KEYWORDS + 1] = {0};

	parser_expect(parser, TOKEN_LEFT_PAREN);
	while (parser_next_item(parser, first == NULL, TOKEN_RIGHT_PAREN))
	{
		Expression *argument = parse_argument(parser);
		bool is_plain = argument->kind < EXPRESSION_KEYWORD;

		if (seen[EXPRESSION_SPREAD_KEYWORDS])
			parser_raise(parser, argument->line, NULL, "no argument may follow \"**\"");
		if (seen[EXPRESSION_SPREAD] && (is_plain || argument->kind == EXPRESSION_SPREAD))
			parser_raise(parser, argument->line, NULL, "only keyword arguments may follow \"*\"");
		if (seen[EXPRESSION_KEYWORD] && is_plain)
			parser_raise(parser, argument->line, NULL,
			             "positional argument follows keyword argument");
		seen[argument->kind] = true;
		tail = expression_append(tail, argument);
	}
	return first;
}

static Expression *
parse_call(Parser *parser, Expression *callee)
{
	int line = parser->token.line;

	callee->next = parse_arguments(parser);
	return expression_create(EXPRESSION_CALL, line, callee);
}

static Expression *
parse_attribute(Parser *parser, Expression *object)
{
	Expression *access =
	    expression_create(EXPRESSION_ATTRIBUTE, parser_advance(parser).line, object);

	if (parser->token.kind == TOKEN_NUMBER && parser->token.value.kind != VALUE_FLOAT)
	{
		access->kind = EXPRESSION_ITEM;
		object->next = parse_primary(parser);
	}
	else
		access->name = parser_expect_name(parser);
	return access;
}

static Expression *
parse_slice_bound(Parser *parser)
{
	if (parser->token.kind == TOKEN_COLON || parser->token.kind == TOKEN_RIGHT_BRACKET)
		return expression_constant(NONE, parser->token.line);
	return parse_expression(parser);
}

static Expression *
parse_subscript(Parser *parser, Expression *container)
{
	int line = parser_advance(parser).line;
	Expression *access = expression_create(EXPRESSION_ITEM, line, container);
	Expression *key;

	if (parser->token.kind == TOKEN_RIGHT_BRACKET)
		key = expression_create(EXPRESSION_TUPLE, line, NULL);
	else if (parser->token.kind == TOKEN_COLON)
		key = parse_slice_bound(parser);
	else
		key = parse_items(parser, parse_expression);

	if (parser_accept(parser, TOKEN_COLON))
	{
		access->kind = EXPRESSION_SLICE;
		key->next = parse_slice_bound(parser);
		key->next->next = parser_accept(parser, TOKEN_COLON) ? parse_slice_bound(parser)
		                                                     : expression_constant(NONE, line);
	}
	parser_expect(parser, TOKEN_RIGHT_BRACKET);
	container->next = key;
	return access;
}

static Expression *
parse_postfix(Parser *parser, Expression *operand)
{
	for (;;)
	{
		if (parser->token.kind == TOKEN_DOT)
			operand = parse_attribute(parser, operand);
		else if (parser->token.kind == TOKEN_LEFT_BRACKET)
			operand = parse_subscript(parser, operand);
		else if (parser->token.kind == TOKEN_LEFT_PAREN)
			operand = parse_call(parser, operand);
		else
			return operand;
	}
}

/* The name of a filter or test, and its arguments if they are in parentheses. */
static Expression *
parse_application(Parser *parser, ExpressionKind kind, Expression *input)
{
	Expression *application = expression_create(kind, parser->token.line, input);
	const char *start = parser->token.start;
	Token last;

	do
	{
		last = parser->token;
		parser_expect(parser, TOKEN_NAME);
	} while (parser_accept(parser, TOKEN_DOT));

	application->name = value_string_copy(start, last.start + last.length - start).string;
	application->builtin =
	    catalog_find(kind == EXPRESSION_FILTER ? &jinja_filters : &jinja_tests, application->name);
	if (parser->token.kind == TOKEN_LEFT_PAREN)
		input->next = parse_arguments(parser);
	return application;
}

Expression *
parse_filter(Parser *parser, Expression *input)
{
	return parse_application(parser, EXPRESSION_FILTER, input);
}

/* As in "n is divisibleby 3".  Jinja takes even "if" and "in" for such an argument. */
static bool
at_bare_argument(const Parser *parser)
{
	const Token *token = &parser->token;

	if (token->kind == TOKEN_NAME)
		return !token_is_word(token, "else") && !token_is_word(token, "or") &&
		       !token_is_word(token, "and");
	return token->kind == TOKEN_STRING || token->kind == TOKEN_NUMBER ||
	       token->kind == TOKEN_LEFT_BRACKET || token->kind == TOKEN_LEFT_BRACE;
}

static Expression *
parse_test(Parser *parser, Expression *input)
{
	bool is_negated = parser_accept_word(parser, "not");
	Expression *test = parse_application(parser, EXPRESSION_TEST, input);

	if (parser->previous != TOKEN_RIGHT_PAREN && at_bare_argument(parser))
	{
		if (token_is_word(&parser->token, "is"))
			parser_raise(parser, test->line, NULL, "tests cannot be chained with \"is\"");
		input->next = parse_postfix(parser, parse_primary(parser));
	}
	return is_negated ? expression_create(EXPRESSION_NOT, test->line, test) : test;
}

static Expression *
parse_signed(Parser *parser)
{
	Token sign = parser->token;
	Expression *operand;

	if (sign.kind != TOKEN_MINUS && sign.kind != TOKEN_PLUS)
		return parse_postfix(parser, parse_primary(parser));

	parser_descend(parser);
	parser_advance(parser);
	operand = parse_signed(parser);
	parser_ascend(parser);
	return expression_create(sign.kind == TOKEN_MINUS ? EXPRESSION_NEGATIVE : EXPRESSION_POSITIVE,
	                         sign.line, operand);
}

static Expression *
parse_filtered(Parser *parser)
{
	Expression *operand = parse_signed(parser);

	for (;;)
	{
		if (parser_accept(parser, TOKEN_PIPE))
			operand = parse_filter(parser, operand);
		else if (parser_accept_word(parser, "is"))
			operand = parse_test(parser, operand);
		else if (parser->token.kind == TOKEN_LEFT_PAREN)
			operand = parse_call(parser, operand);
		else
			return operand;
	}
}

static const ArithmeticSymbol *
find_arithmetic_symbol(TokenKind token)
{
	for (size_t i = 0; i < lengthof(arithmetic_symbols); i++)
	{
		if (arithmetic_symbols[i].token == token)
			return &arithmetic_symbols[i];
	}
	return NULL;
}

/* Takes the operators that bind at least as tightly as the loosest. */
static Expression *
parse_arithmetic(Parser *parser, Precedence loosest)
{
	Expression *left = parse_filtered(parser);

	for (;;)
	{
		const ArithmeticSymbol *symbol = find_arithmetic_symbol(parser->token.kind);
		Expression **tail = &left->next;

		if (symbol != NULL && symbol->precedence >= loosest)
		{
			left = expression_create(EXPRESSION_ARITHMETIC, parser_advance(parser).line, left);
			left->op = symbol->op;
			*tail = parse_arithmetic(parser, symbol->precedence + 1);
		}
		else if (parser->token.kind == TOKEN_TILDE && PRECEDENCE_CONCAT >= loosest)
		{
			left = expression_create(EXPRESSION_CONCAT, parser->token.line, left);
			while (parser_accept(parser, TOKEN_TILDE))
				tail = expression_append(tail, parse_arithmetic(parser, PRECEDENCE_CONCAT + 1));
		}
		else
			return left;
	}
}

static bool
accept_comparison(Parser *parser, Comparison *comparison)
{
	Token after;

	for (*comparison = 0; *comparison < lengthof(comparison_symbols); (*comparison)++)
	{
		if (parser_accept(parser, comparison_symbols[*comparison]))
			return true;
	}

	*comparison = COMPARISON_IN;
	if (token_is_word(&parser->token, "not"))
	{
		after = parser_peek(parser);
		if (token_is_word(&after, "in") && parser_accept(parser, TOKEN_NAME))
			*comparison = COMPARISON_NOT_IN;
	}
	return parser_accept_word(parser, "in");
}

static Expression *
parse_comparisons(Parser *parser)
{
	Expression *left = parse_arithmetic(parser, PRECEDENCE_SUM);
	Expression **tail = &left->next;
	Comparison comparison;

	while (accept_comparison(parser, &comparison))
	{
		Expression *right = parse_arithmetic(parser, PRECEDENCE_SUM);
		Expression *link = expression_create(EXPRESSION_COMPARISON, right->line, right);

		link->comparison = comparison;
		tail = expression_append(tail, link);
	}
	return left->next ? expression_create(EXPRESSION_COMPARE, left->line, left) : left;
}

static Expression *
parse_negation(Parser *parser)
{
	int line = parser->token.line;
	Expression *operand;

	if (!parser_accept_word(parser, "not"))
		return parse_comparisons(parser);

	parser_descend(parser);
	operand = parse_negation(parser);
	parser_ascend(parser);
	return expression_create(EXPRESSION_NOT, line, operand);
}

static Expression *
parse_logical(Parser *parser, ExpressionKind kind, const char *word,
              Expression *(*parse_operand)(Parser *) )
{
	Expression *first = parse_operand(parser);
	Expression **tail = &first->next;

	while (parser_accept_word(parser, word))
		tail = expression_append(tail, parse_operand(parser));
	return first->next ? expression_create(kind, first->line, first) : first;
}

static Expression *
parse_conjunction(Parser *parser)
{
	return parse_logical(parser, EXPRESSION_AND, "and", parse_negation);
}

Expression *
parse_unconditional(Parser *parser)
{
	return parse_logical(parser, EXPRESSION_OR, "or", parse_conjunction);
}

Expression *
parse_expression(Parser *parser)
{
	Expression *result;

	parser_descend(parser);
	result = parse_unconditional(parser);
	while (parser_accept_word(parser, "if"))
	{
		result->next = parse_unconditional(parser);
		if (parser_accept_word(parser, "else"))
			result->next->next = parse_expression(parser);
		result = expression_create(EXPRESSION_CONDITIONAL, result->line, result);
	}
	parser_ascend(parser);
	return result;
}
