/*
 * evaluate.c
 *		The value of an expression.
 *
 * return() may be called in the middle of one.  From then on evaluate() does nothing, so a function
 * here needs to ask is_returning() only once, between getting its operands and using them.
 *
 * The functions for each kind of expression may give a draft (value/draft.h), and so may
 * evaluate_draft() and evaluate_required_draft().  evaluate() finishes it.
 */
#include "common/runtime.h"

#include "jinja/builtins/builtins.h"
#include "jinja/long_text.h"
#include "value/number.h"

/* The arguments of most calls fit on the stack. */
typedef struct ArgumentBuffer
{
	Arguments arguments;
	Value overflow; /* a list of them all, once there are too many */
	Value few[6];
} ArgumentBuffer;

/* Also points errors at the expression that is about to be applied. */
static inline bool
is_returning(Frame *frame, const Expression *expression)
{
	frame->where.place.line = expression->line;
	return frame->render->is_returning;
}

static const char *
label_of(const Expression *expression)
{
	bool is_named =
	    expression->kind == EXPRESSION_VARIABLE || expression->kind == EXPRESSION_ATTRIBUTE;

	return is_named ? expression->name : NULL;
}

static NO_RETURN void
raise_undefined(const Frame *frame, const Expression *expression, Value value)
{
	const char *name = value.string ? value.string : label_of(expression);

	if (name == NULL)
		value_raise_undefined(value);
	frame_raise_undefined(frame, name);
}

static Value evaluate_access(Frame *frame, const Expression *access, bool is_required);

/* For what is about to be called or looked into: the error says where the value went missing. */
static Value
evaluate_required_draft(Frame *frame, const Expression *expression)
{
	Value value;

	if (frame->render->settings.lenient_undefined)
		return evaluate_draft(frame, expression);
	if (expression->kind == EXPRESSION_ATTRIBUTE || expression->kind == EXPRESSION_ITEM)
		return evaluate_access(frame, expression, true);

	value = evaluate_draft(frame, expression);
	if (value.kind == VALUE_UNDEFINED && !is_returning(frame, expression))
		raise_undefined(frame, expression, value);
	return value;
}

static Value
evaluate_required(Frame *frame, const Expression *expression)
{
	return draft_finish(evaluate_required_draft(frame, expression));
}

static Value
look_up(Frame *frame, const Expression *access, Value owner, bool is_required)
{
	bool is_item = access->kind == EXPRESSION_ITEM;
	Value key = is_item ? evaluate(frame, access->operands->next) : UNDEFINED;
	Value found;

	if (is_returning(frame, access))
		return UNDEFINED;
	if (!is_item && (found = namespace_read_draft(owner, access->name)).kind != VALUE_UNDEFINED)
		return draft_hold(found);
	if (is_long_text(owner) && key.kind == VALUE_INT)
		found = long_text_item(frame, owner, key.integer);
	else if (is_item)
		found = render_get_item(frame->render, draft_finish(owner), key);
	else
		found = render_get_attribute(frame->render, draft_finish(owner), access->name);
	if (found.kind == VALUE_UNDEFINED && is_required)
		attribute_raise_missing(owner, label_of(access->operands),
		                        is_item ? key : value_string(access->name));
	return found;
}

static Value
evaluate_access(Frame *frame, const Expression *access, bool is_required)
{
	runtime_check_stack();
	return look_up(frame, access, evaluate_required_draft(frame, access->operands), is_required);
}

static Value
evaluate_slice(Frame *frame, const Expression *slice)
{
	const Expression *bounds = slice->operands->next;
	Value sequence = evaluate_required_draft(frame, slice->operands);
	Value start = evaluate(frame, bounds);
	Value stop = evaluate(frame, bounds->next);
	Value step = evaluate(frame, bounds->next->next);

	if (is_returning(frame, slice) || sequence.kind == VALUE_UNDEFINED)
		return sequence;
	if (is_long_text(sequence) && value_is_absent(step))
		return long_text_slice(frame, sequence, start, stop);
	if (value_as_object(sequence, &range_class) != NULL)
		return range_slice(sequence, start, stop, step);
	return value_slice(draft_finish(sequence), start, stop, step);
}

static void
buffer_start(ArgumentBuffer *buffer)
{
	buffer->arguments = (Arguments){.positional = buffer->few};
	buffer->overflow = UNDEFINED;
}

static void
add_positional(ArgumentBuffer *buffer, Value value)
{
	int position = buffer->arguments.count++;

	if (position < (int) lengthof(buffer->few))
	{
		buffer->few[position] = value;
		return;
	}
	if (buffer->overflow.kind == VALUE_UNDEFINED)
		buffer->overflow = value_list_of(position, buffer->few);
	list_push(buffer->overflow, value);
	buffer->arguments.positional = list_items(buffer->overflow);
}

static void
add_keyword(ArgumentBuffer *buffer, Value name, Value value)
{
	Value *keywords = &buffer->arguments.keywords;

	if (name.kind != VALUE_STRING)
		runtime_raise(FAULT_TYPE, "keywords must be strings, not %s", value_type_name(name));
	if (keywords->kind == VALUE_UNDEFINED)
		*keywords = value_dict();
	else if (dict_find(*keywords, name) != NULL)
		runtime_raise(FAULT_TYPE, "keyword argument \"%s\" is given twice", name.string);
	dict_put(*keywords, name, value);
}

static void
add_spread(ArgumentBuffer *buffer, ExpressionKind kind, Value value)
{
	if (kind == EXPRESSION_SPREAD)
	{
		value = value_to_list(value);
		list_each(item, value)
			add_positional(buffer, *item);
		return;
	}
	if (value.kind != VALUE_UNDEFINED && !value_is_mapping(value))
		runtime_raise(FAULT_TYPE, "\"**\" needs a mapping, not %s", value_type_name(value));
	value = value_to_dict(value);
	dict_each(entry, value)
		add_keyword(buffer, entry->key, entry->value);
}

static void
add_arguments(Frame *frame, const Expression *argument, ArgumentBuffer *buffer)
{
	for (; argument != NULL; argument = argument->next)
	{
		bool is_plain = argument->kind < EXPRESSION_KEYWORD;
		Value value;

		if (argument->kind == EXPRESSION_SPREAD_KEYWORDS)
			value = evaluate_required(frame, argument->operands);
		else
			value = evaluate(frame, is_plain ? argument : argument->operands);
		if (is_returning(frame, argument))
			return;
		if (is_plain)
			add_positional(buffer, value);
		else if (argument->kind == EXPRESSION_KEYWORD)
			add_keyword(buffer, value_string(argument->name), value);
		else
			add_spread(buffer, argument->kind, value);
	}
}

/* A method, a filter or a test.  Its subject is the first argument, and may be a draft. */
static Value
call_builtin(Frame *frame, const Builtin *builtin, ArgumentBuffer *buffer)
{
	Value *subject = unconstify(Value *, buffer->arguments.positional);

	if (is_long_text(*subject))
		return long_text_apply(frame, builtin, subject, &buffer->arguments);
	return builtin_apply(frame->render, builtin, &buffer->arguments, true);
}

/* The caller is undefined unless the call is that of a call block. */
Value
evaluate_call(Frame *frame, const Expression *call, Value caller)
{
	Render *render = frame->render;
	const Expression *callee = call->operands;
	const Builtin *method = NULL;
	Value function;
	ArgumentBuffer buffer;

	/* A method that is called at once needs no object to bind it. */
	buffer_start(&buffer);
	if (callee->kind == EXPRESSION_ATTRIBUTE)
	{
		function = evaluate_required_draft(frame, callee->operands);
		if ((method = method_find(function, callee->name)) != NULL)
			add_positional(&buffer, function);
		else
			function =
			    draft_finish(look_up(frame, callee, function, !render->settings.lenient_undefined));
	}
	else
		function = evaluate_required(frame, callee);

	add_arguments(frame, callee->next, &buffer);
	if (is_returning(frame, call))
		return UNDEFINED;
	if (caller.kind != VALUE_UNDEFINED)
		add_keyword(&buffer, value_string("caller"), caller);

	if (frame->where.place.path != NULL)
		render->mode.place = frame->where.place;
	if (method != NULL)
		return call_builtin(frame, method, &buffer);
	if (function.kind != VALUE_UNDEFINED && !value_is_callable(function) && label_of(callee))
		runtime_raise(FAULT_TYPE, "%s \"%s\" is not callable", value_type_name(function),
		              label_of(callee));
	return render_call(render, function, &buffer.arguments);
}

/* A filter or a test. */
static Value
apply(Frame *frame, const Expression *application, Value input)
{
	ArgumentBuffer buffer;

	buffer_start(&buffer);
	add_positional(&buffer, input);
	add_arguments(frame, application->operands->next, &buffer);
	if (is_returning(frame, application))
		return UNDEFINED;
	if (application->builtin == NULL)
		catalog_raise_unknown(application->kind == EXPRESSION_FILTER ? &jinja_filters
		                                                             : &jinja_tests,
		                      application->name);
	return call_builtin(frame, application->builtin, &buffer);
}

Value
evaluate_block_filters(Frame *frame, const Expression *filter, Value text)
{
	if (filter->kind == EXPRESSION_BLOCK_TEXT)
		return text;
	runtime_check_stack();
	return apply(frame, filter, evaluate_block_filters(frame, filter->operands, text));
}

static Value
evaluate_sequence(Frame *frame, const Expression *sequence)
{
	Value items = value_list();

	for (const Expression *item = sequence->operands; item != NULL; item = item->next)
		list_push(items, evaluate(frame, item));
	if (sequence->kind == EXPRESSION_TUPLE)
		items.kind = VALUE_TUPLE;
	return items;
}

static Value
evaluate_dict(Frame *frame, const Expression *entries)
{
	Value dict = value_dict();

	for (const Expression *entry = entries->operands; entry != NULL; entry = entry->next->next)
	{
		Value key = evaluate(frame, entry);
		Value value = evaluate(frame, entry->next);

		if (!is_returning(frame, entry))
			dict_put(dict, key, value);
	}
	return dict;
}

static Value
evaluate_sign(Frame *frame, const Expression *sign)
{
	Value operand = evaluate_required(frame, sign->operands);

	if (is_returning(frame, sign))
		return UNDEFINED;
	if (sign->kind == EXPRESSION_NEGATIVE)
		return value_negate(operand);
	if (!value_is_number(operand) &&
	    !(operand.kind == VALUE_OBJECT && operand.object->class->negate))
		runtime_raise(FAULT_TYPE, "bad operand type for unary +: %s", value_type_name(operand));
	return operand.kind == VALUE_BOOL ? value_int(operand.boolean) : operand;
}

static Value
evaluate_arithmetic(Frame *frame, const Expression *operation)
{
	const Expression *operands = operation->operands;
	Operator op = operation->op;
	Value left = evaluate_required_draft(frame, operands);
	Value right = op == OPERATOR_MODULO ? evaluate_draft(frame, operands->next)
	                                    : evaluate_required_draft(frame, operands->next);

	if (is_returning(frame, operation))
		return UNDEFINED;
	if (op != OPERATOR_ADD || !is_plain_text(left) || !is_plain_text(right))
		return value_operate(op, draft_finish(left), draft_finish(right));
	return draft_join(2, (Value[]){left, right});
}

/* As in Python, no part is printed until all have been evaluated. */
static Value
evaluate_concat(Frame *frame, const Expression *concat)
{
	ArgumentBuffer buffer;
	Value *parts;

	buffer_start(&buffer);
	for (const Expression *part = concat->operands; part != NULL; part = part->next)
		add_positional(&buffer, evaluate_draft(frame, part));
	if (is_returning(frame, concat))
		return UNDEFINED;

	parts = unconstify(Value *, buffer.arguments.positional);
	for (int i = 0; i < buffer.arguments.count; i++)
		parts[i] = value_to_string(parts[i]);
	return draft_join(buffer.arguments.count, parts);
}

bool
comparison_holds(Comparison comparison, Value left, Value right)
{
	switch (comparison)
	{
		case COMPARISON_EQUAL:
			return value_equals(left, right);
		case COMPARISON_NOT_EQUAL:
			return !value_equals(left, right);
		case COMPARISON_LESS:
		case COMPARISON_LESS_OR_EQUAL:
			return value_precedes(left, right, comparison == COMPARISON_LESS_OR_EQUAL);
		case COMPARISON_GREATER:
		case COMPARISON_GREATER_OR_EQUAL:
			return value_precedes(right, left, comparison == COMPARISON_GREATER_OR_EQUAL);
		case COMPARISON_IN:
			return value_contains(right, left);
		case COMPARISON_NOT_IN:
			return !value_contains(right, left);
	}
	pg_unreachable();
}

static Value
evaluate_comparisons(Frame *frame, const Expression *chain)
{
	Value left = evaluate_draft(frame, chain->operands);
	bool holds = true;

	for (const Expression *link = chain->operands->next; link != NULL && holds; link = link->next)
	{
		Value right = evaluate_draft(frame, link->operands);

		holds = !is_returning(frame, link) &&
		        comparison_holds(link->comparison, draft_view(left), draft_view(right));
		draft_let_go(left);
		left = right;
	}
	draft_let_go(left);
	return value_bool(holds);
}

/* The first operand whose truth is decisive, or else the last. */
static Value
evaluate_logical(Frame *frame, const Expression *operand, bool decisive)
{
	for (;; operand = operand->next)
	{
		Value value = evaluate_draft(frame, operand);

		if (operand->next == NULL || value_is_true(value) == decisive)
			return value;
		draft_let_go(value);
	}
}

static Value
evaluate_conditional(Frame *frame, const Expression *result)
{
	const Expression *condition = result->next;

	if (evaluate_truth(frame, condition))
		return evaluate_draft(frame, result);
	return condition->next ? evaluate_draft(frame, condition->next) : UNDEFINED;
}

bool
evaluate_truth(Frame *frame, const Expression *expression)
{
	Value value = evaluate_draft(frame, expression);
	bool is_true = value_is_true(value);

	draft_let_go(value);
	return is_true;
}

Value
evaluate(Frame *frame, const Expression *expression)
{
	return draft_finish(evaluate_draft(frame, expression));
}

Value
evaluate_draft(Frame *frame, const Expression *expression)
{
	if (frame->render->is_returning)
		return UNDEFINED;
	if (expression->kind != EXPRESSION_CONSTANT && expression->kind != EXPRESSION_VARIABLE)
		runtime_check_stack();

	switch (expression->kind)
	{
		case EXPRESSION_CONSTANT:
			return expression->constant;
		case EXPRESSION_VARIABLE:
			return draft_hold(frame_read(frame, expression));
		case EXPRESSION_LIST:
		case EXPRESSION_TUPLE:
			return evaluate_sequence(frame, expression);
		case EXPRESSION_DICT:
			return evaluate_dict(frame, expression);
		case EXPRESSION_ATTRIBUTE:
		case EXPRESSION_ITEM:
			return evaluate_access(frame, expression, false);
		case EXPRESSION_SLICE:
			return evaluate_slice(frame, expression);
		case EXPRESSION_CALL:
			return evaluate_call(frame, expression, UNDEFINED);
		case EXPRESSION_FILTER:
		case EXPRESSION_TEST:
			return apply(frame, expression, evaluate_draft(frame, expression->operands));
		case EXPRESSION_NOT:
			return value_bool(!evaluate_truth(frame, expression->operands));
		case EXPRESSION_NEGATIVE:
		case EXPRESSION_POSITIVE:
			return evaluate_sign(frame, expression);
		case EXPRESSION_ARITHMETIC:
			return evaluate_arithmetic(frame, expression);
		case EXPRESSION_CONCAT:
			return evaluate_concat(frame, expression);
		case EXPRESSION_COMPARE:
			return evaluate_comparisons(frame, expression);
		case EXPRESSION_AND:
		case EXPRESSION_OR:
			return evaluate_logical(frame, expression->operands, expression->kind == EXPRESSION_OR);
		case EXPRESSION_CONDITIONAL:
			return evaluate_conditional(frame, expression->operands);
		default:
			pg_unreachable();
	}
}
