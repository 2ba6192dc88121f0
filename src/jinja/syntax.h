/*
 * syntax.h
 *		The tree that the parser builds and the evaluator walks.
 */
#ifndef XFORM_JINJA_SYNTAX_H
#define XFORM_JINJA_SYNTAX_H

#include "jinja/jinja.h"

/* The comments list each kind's operands. */
typedef enum ExpressionKind
{
	EXPRESSION_CONSTANT,
	EXPRESSION_VARIABLE,
	EXPRESSION_LIST,        /* items */
	EXPRESSION_TUPLE,       /* items */
	EXPRESSION_DICT,        /* key, value, key, value ... */
	EXPRESSION_ATTRIBUTE,   /* object */
	EXPRESSION_ITEM,        /* container, key */
	EXPRESSION_SLICE,       /* sequence, start, stop, step */
	EXPRESSION_CALL,        /* callee, arguments */
	EXPRESSION_FILTER,      /* input, arguments */
	EXPRESSION_TEST,        /* input, arguments */
	EXPRESSION_NOT,         /* operand */
	EXPRESSION_NEGATIVE,    /* operand */
	EXPRESSION_POSITIVE,    /* operand */
	EXPRESSION_ARITHMETIC,  /* left, right */
	EXPRESSION_CONCAT,      /* parts */
	EXPRESSION_COMPARE,     /* left, then comparisons */
	EXPRESSION_AND,         /* two or more */
	EXPRESSION_OR,          /* two or more */
	EXPRESSION_CONDITIONAL, /* result, condition, and perhaps the other result */

	/* These have a meaning only as operands of the above. */
	EXPRESSION_COMPARISON,      /* right */
	EXPRESSION_KEYWORD,         /* name=operand */
	EXPRESSION_SPREAD,          /* *operand */
	EXPRESSION_SPREAD_KEYWORDS, /* **operand */
	EXPRESSION_BLOCK_TEXT       /* the input of a block's first filter */
} ExpressionKind;

typedef enum Comparison
{
	COMPARISON_EQUAL,
	COMPARISON_NOT_EQUAL,
	COMPARISON_LESS,
	COMPARISON_LESS_OR_EQUAL,
	COMPARISON_GREATER,
	COMPARISON_GREATER_OR_EQUAL,
	COMPARISON_IN,
	COMPARISON_NOT_IN
} Comparison;

/* Where a variable is kept: in a slot of the frame so many closures out. */
typedef struct Address
{
	int depth;
	int slot;
} Address;

typedef struct Expression
{
	ExpressionKind kind;
	int line;
	struct Expression *operands;
	struct Expression *next; /* among its parent's operands */
	union
	{
		Value constant;
		struct
		{
			const char *name; /* of a variable, attribute, keyword, filter or test */
			union
			{
				Address address;
				const Builtin *builtin; /* NULL if there is no such filter or test */
				Operator op;
				Comparison comparison;
			};
		};
	};
} Expression;

/* What a variable holds when its scope is entered. */
typedef enum Origin
{
	ORIGIN_NOTHING,
	ORIGIN_HOST, /* whatever the render's host, or Jinja, means by its name */
	ORIGIN_OUTER /* the value of the variable that it hides */
} Origin;

typedef struct Variable
{
	const char *name;
	Origin origin;
	Address outer;
	bool is_read;
} Variable;

/* Statements, and the variables that are theirs.  Parameters and loop targets come first. */
typedef struct Scope
{
	struct Statement *body;
	int first_slot;
	int count;
	Variable *variables;
	const struct Scope *sibling; /* in the same frame */
} Scope;

/* Nested scopes share a frame.  A template, a macro and a recursive loop each have their own. */
typedef struct FrameLayout
{
	const Scope *scopes;
	int slot_count;
	bool is_captured; /* a value may refer to the frame after it is left */
} FrameLayout;

/* Names that a macro accepts as further parameters if its body reads them. */
typedef enum Implicit
{
	IMPLICIT_CALLER,
	IMPLICIT_KWARGS,
	IMPLICIT_VARARGS,
	IMPLICIT_COUNT
} Implicit;

extern const char *const implicit_names[IMPLICIT_COUNT];

/* A macro, or the body of a call block. */
typedef struct MacroSyntax
{
	const char *name;
	Place place;
	int parameter_count;
	Expression *parameters; /* keywords, whose operand is the default or NULL */
	bool accepts[IMPLICIT_COUNT];
	Scope scope;
	FrameLayout layout;
} MacroSyntax;

typedef struct LoopSyntax
{
	Scope body; /* its first variable is "loop" */
	Scope otherwise;
	Scope filter;                 /* has no statements */
	Expression *condition;        /* or NULL */
	Expression *condition_target; /* the loop's target again, in the filter's scope */
	bool is_recursive;
	FrameLayout layout; /* if recursive */
} LoopSyntax;

typedef enum StatementKind
{
	STATEMENT_TEXT,
	STATEMENT_PRINT,     /* value */
	STATEMENT_DO,        /* value */
	STATEMENT_SET,       /* target, value */
	STATEMENT_SET_BLOCK, /* target, scope; value filters its text */
	STATEMENT_FILTER,    /* scope; value filters its text */
	STATEMENT_WITH,      /* target, value, scope */
	STATEMENT_IF,        /* value, then, otherwise */
	STATEMENT_FOR,       /* target, value, loop */
	STATEMENT_MACRO,     /* target, macro */
	STATEMENT_CALL,      /* value, macro */
	STATEMENT_BREAK,
	STATEMENT_CONTINUE,
	STATEMENT_UNSUPPORTED /* text is the tag */
} StatementKind;

typedef struct Statement
{
	StatementKind kind;
	int line;
	int column;
	struct Statement *next;
	Expression *target; /* a variable, a tuple of targets, or an attribute of a variable */
	Expression *value;
	union
	{
		struct
		{
			const char *text; /* in the source, so not terminated */
			int length;
		};
		struct
		{
			struct Statement *then;
			struct Statement *otherwise;
		};
		Scope *scope;
		LoopSyntax *loop;
		MacroSyntax *macro;
	};
} Statement;

struct Template
{
	Place place;
	Scope scope;
	FrameLayout layout;
};

/* dbt renames the macros that a template defines, so their plain names mean the project's. */
#define LOCAL_MACRO_PREFIX "dbt_macro__"

/* A template that prints this one expression. */
extern const Template *template_parse_expression(const char *source, Place start);

/* The text is one macro, test or materialization, with its tags. */
extern const MacroSyntax *macro_parse(const char *text, Place start);

/* Gives each variable its slot.  Errors move the frame to the line at fault. */
extern void scopes_bind_template(Template *template, PlaceFrame *where);
extern void scopes_bind_macro(MacroSyntax *macro, PlaceFrame *where);

#endif
