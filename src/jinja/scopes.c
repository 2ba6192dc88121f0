/*
 * scopes.c
 *		Gives each variable a slot, so that rendering looks up no names.
 *
 * The rules are Jinja's.  A name that is assigned anywhere in a scope belongs to the whole scope,
 * and starts there as a copy of the variable it hides.  "if" makes no scope.  Since a nested scope
 * sees names that are assigned after it, each scope is finished before those inside it are begun.
 */
#include "common/runtime.h"

#include "jinja/builtins/builtins.h"
#include "jinja/syntax.h"

typedef struct Binder
{
	struct Binder *outer;
	Scope *scope;
	FrameLayout *layout;
	Value indexes; /* a dict from names into the scope's variables */
	int capacity;
	bool in_branch;
	bool checks_builtins; /* Jinja checks a project's macro only when it is called */
	PlaceFrame *where;
} Binder;

static void bind_macro(Binder *outer, MacroSyntax *macro);

/* The scope shares the frame of the outer one if it is given the same layout. */
static Binder
binder_start(Binder *outer, Scope *scope, FrameLayout *layout)
{
	Binder binder = {.outer = outer,
	                 .scope = scope,
	                 .layout = layout,
	                 .indexes = value_dict(),
	                 .checks_builtins = outer->checks_builtins,
	                 .where = outer->where};

	scope->first_slot = binder.layout->slot_count;
	return binder;
}

/* The innermost variable of that name, or NULL. */
static Variable *
find_variable(const Binder *binder, const char *name, Address *address)
{
	address->depth = 0;
	for (; binder->scope != NULL; binder = binder->outer)
	{
		Value index = dict_get(binder->indexes, name);

		if (index.kind == VALUE_INT)
		{
			address->slot = binder->scope->first_slot + (int) index.integer;
			return &binder->scope->variables[index.integer];
		}
		address->depth += binder->layout != binder->outer->layout;
	}
	return NULL;
}

static void
add_variable(Binder *binder, Variable variable)
{
	Scope *scope = binder->scope;

	if (scope->count == binder->capacity)
	{
		Size size;

		binder->capacity = Max(2, 2 * binder->capacity);
		size = binder->capacity * sizeof(Variable);
		scope->variables = scope->variables ? repalloc(scope->variables, size) : palloc(size);
	}
	dict_set(binder->indexes, variable.name, value_int(scope->count));
	scope->variables[scope->count++] = variable;
	binder->layout->slot_count++;
}

static void
capture_frames(const Binder *binder)
{
	for (; binder->scope != NULL; binder = binder->outer)
		binder->layout->is_captured = true;
}

static bool
is_declared_here(const Binder *binder, const char *name)
{
	return dict_get(binder->indexes, name).kind != VALUE_UNDEFINED;
}

static void
declare_parameter(Binder *binder, const char *name)
{
	if (!is_declared_here(binder, name))
		add_variable(binder, (Variable){.name = name, .origin = ORIGIN_NOTHING});
}

static void
declare_assigned(Binder *binder, const char *name)
{
	Variable variable = {.name = name, .origin = binder->in_branch ? ORIGIN_HOST : ORIGIN_NOTHING};
	Variable *hidden;

	if (is_declared_here(binder, name))
		return;
	if ((hidden = find_variable(binder, name, &variable.outer)) != NULL)
	{
		hidden->is_read = true;
		variable.origin = ORIGIN_OUTER;
	}
	add_variable(binder, variable);
}

/* Calls visit on the expression and everything in it, with in_branch set under an inline if. */
static void
walk(Binder *binder, Expression *expression, void (*visit)(Binder *, Expression *))
{
	bool in_branch = binder->in_branch;

	if (expression == NULL)
		return;
	runtime_check_stack();
	visit(binder, expression);
	binder->in_branch |= expression->kind == EXPRESSION_CONDITIONAL;
	for (Expression *operand = expression->operands; operand != NULL; operand = operand->next)
		walk(binder, operand, visit);
	binder->in_branch = in_branch;
}

static void
declare_read(Binder *binder, Expression *expression)
{
	bool is_filter = expression->kind == EXPRESSION_FILTER;

	if (expression->kind == EXPRESSION_VARIABLE &&
	    find_variable(binder, expression->name, &expression->address) == NULL)
		add_variable(binder, (Variable){.name = expression->name, .origin = ORIGIN_HOST});

	/* Under a condition, an unknown filter or test is an error only if it is reached. */
	if ((is_filter || expression->kind == EXPRESSION_TEST) && expression->builtin == NULL &&
	    binder->checks_builtins && !binder->in_branch)
	{
		binder->where->place.line = expression->line;
		catalog_raise_unknown(is_filter ? &jinja_filters : &jinja_tests, expression->name);
	}
}

static void
declare_target(Binder *binder, Expression *target, void (*declare)(Binder *, const char *))
{
	if (target->kind == EXPRESSION_VARIABLE)
		declare(binder, target->name);
	else if (target->kind == EXPRESSION_ATTRIBUTE)
		declare_read(binder, target->operands);
	else
	{
		for (Expression *item = target->operands; item != NULL; item = item->next)
			declare_target(binder, item, declare);
	}
}

/* The last branch of an "if" is followed in the loop, so a long chain of "elif" costs no stack. */
static void
declare_statements(Binder *binder, Statement *statement)
{
	bool in_branch = binder->in_branch;

	while (statement != NULL)
	{
		StatementKind kind = statement->kind;
		bool is_if = kind == STATEMENT_IF;
		bool was_in_branch = binder->in_branch;

		binder->in_branch |= is_if;
		if (kind != STATEMENT_SET_BLOCK)
			walk(binder, statement->value, declare_read);
		if (kind == STATEMENT_SET || kind == STATEMENT_SET_BLOCK || kind == STATEMENT_MACRO)
			declare_target(binder, statement->target, declare_assigned);
		if (is_if)
			declare_statements(binder, statement->then);
		if (is_if && statement->next == NULL)
		{
			statement = statement->otherwise;
			continue;
		}
		if (is_if)
			declare_statements(binder, statement->otherwise);
		binder->in_branch = was_in_branch;
		statement = statement->next;
	}
	binder->in_branch = in_branch;
}

static void
locate_variable(Binder *binder, Expression *expression)
{
	if (expression->kind == EXPRESSION_VARIABLE)
		find_variable(binder, expression->name, &expression->address)->is_read = true;
}

static void locate_statements(Binder *binder, Statement *statement);

/* The target gives the scope's parameters, and the value is computed inside it.  Both may be NULL.
 */
static void
bind_scope(Binder *binder, Expression *target, Expression *value)
{
	if (target != NULL)
		declare_target(binder, target, declare_parameter);
	declare_statements(binder, binder->scope->body);
	walk(binder, value, declare_read);
	binder->scope->sibling = binder->layout->scopes;
	binder->layout->scopes = binder->scope;

	walk(binder, target, locate_variable);
	walk(binder, value, locate_variable);
	locate_statements(binder, binder->scope->body);
}

static void
bind_inner_scope(Binder *outer, Scope *scope, Expression *target, Expression *value)
{
	Binder binder = binder_start(outer, scope, outer->layout);

	bind_scope(&binder, target, value);
}

static void
bind_loop(Binder *outer, Statement *statement)
{
	LoopSyntax *loop = statement->loop;
	Scope no_variables = {0};
	Binder home =
	    binder_start(outer, &no_variables, loop->is_recursive ? &loop->layout : outer->layout);
	Binder body = binder_start(&home, &loop->body, home.layout);

	declare_parameter(&body, "loop");
	bind_scope(&body, statement->target, NULL);
	if (loop->condition != NULL)
		bind_inner_scope(&home, &loop->filter, loop->condition_target, loop->condition);
	if (loop->otherwise.body != NULL)
		bind_inner_scope(&home, &loop->otherwise, NULL, NULL);

	/* Such a loop object comes back to the frame to filter an item or to recurse. */
	if (loop->body.variables[0].is_read && (loop->condition != NULL || loop->is_recursive))
		capture_frames(&home);
}

static void
locate_statements(Binder *binder, Statement *statement)
{
	while (statement != NULL)
	{
		StatementKind kind = statement->kind;
		Statement *next = statement->next;

		runtime_check_interrupts();
		if (kind != STATEMENT_FOR && kind != STATEMENT_WITH)
			walk(binder, statement->target, locate_variable);

		if (kind == STATEMENT_SET_BLOCK || kind == STATEMENT_FILTER)
			bind_inner_scope(binder, statement->scope, NULL, statement->value);
		else
			walk(binder, statement->value, locate_variable);

		if (kind == STATEMENT_WITH)
			bind_inner_scope(binder, statement->scope, statement->target, NULL);
		else if (kind == STATEMENT_FOR)
			bind_loop(binder, statement);
		else if (kind == STATEMENT_MACRO || kind == STATEMENT_CALL)
			bind_macro(binder, statement->macro);
		else if (kind == STATEMENT_IF)
		{
			locate_statements(binder, statement->then);
			if (next == NULL)
				next = statement->otherwise;
			else
				locate_statements(binder, statement->otherwise);
		}
		statement = next;
	}
}

/* The parameters take the first slots, in order; the implicit ones that it accepts follow. */
static void
bind_macro(Binder *outer, MacroSyntax *macro)
{
	Binder binder = binder_start(outer, &macro->scope, &macro->layout);
	Expression defaults = {.kind = EXPRESSION_TUPLE, .operands = macro->parameters};

	capture_frames(outer);
	for (const Expression *parameter = macro->parameters; parameter; parameter = parameter->next)
	{
		outer->where->place.line = parameter->line;
		if (is_declared_here(&binder, parameter->name))
			runtime_raise(FAULT_SYNTAX, "parameter \"%s\" is declared twice", parameter->name);
		declare_parameter(&binder, parameter->name);
	}
	for (int i = 0; i < IMPLICIT_COUNT; i++)
	{
		if (macro->accepts[i])
			declare_parameter(&binder, implicit_names[i]);
	}
	walk(&binder, &defaults, declare_read);
	bind_scope(&binder, NULL, &defaults);
}

void
scopes_bind_template(Template *template, PlaceFrame *where)
{
	Binder outside = {.checks_builtins = true, .where = where};
	Binder binder = binder_start(&outside, &template->scope, &template->layout);

	bind_scope(&binder, NULL, NULL);
}

void
scopes_bind_macro(MacroSyntax *macro, PlaceFrame *where)
{
	Binder outside = {.where = where};

	bind_macro(&outside, macro);
}
