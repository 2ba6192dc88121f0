/*
 * statements.c
 *		Runs statements, and collects their output.
 */
#include "common/runtime.h"

#include "jinja/render.h"
#include "value/draft.h"

/* Shorter text is copied out of its buffer, which is then reused. */
#define SHORT_TEXT 512

/* Longer text is first weighed against the memory limit. */
#define LONG_TEXT (64 * 1024)

Output
output_start(void)
{
	Output output = {0};

	initStringInfo(&output.text);
	return output;
}

void
output_print(Output *output, Value value)
{
	if (value.kind == VALUE_STRING && value.length > LONG_TEXT)
		runtime_check_allocation((Size) output->text.len + value.length, 1);
	value_print(&output->text, value);
}

Value
output_finish(Output *output)
{
	Value text;

	if (output->text.len > SHORT_TEXT)
		return value_from_buffer(&output->text);
	text = value_string_copy(output->text.data, output->text.len);
	pfree(output->text.data);
	return text;
}

static void
map_statement(const Frame *frame, const Statement *statement, Output *output)
{
	if (output->map != NULL)
		source_map_add_span(output->map,
		                    (SourceSpan){.offset = output->text.len,
		                                 .place = {frame->where.place.path, statement->line},
		                                 .column = statement->column,
		                                 .literal = statement->kind == STATEMENT_TEXT});
}

static void
write_text(const Frame *frame, const Statement *statement, Output *output)
{
	map_statement(frame, statement, output);
	if (output->pieces.kind == VALUE_LIST)
		list_push(output->pieces, value_string_copy(statement->text, statement->length));
	else
		appendBinaryStringInfo(&output->text, statement->text, statement->length);
}

static void
write_value(const Frame *frame, const Statement *statement, Value value, Output *output)
{
	if (frame->render->is_returning)
		return;
	map_statement(frame, statement, output);
	if (output->pieces.kind == VALUE_LIST)
		list_push(output->pieces, native_piece(statement->value, draft_finish(value)));
	else
		output_print(output, value);
	draft_let_go(value);
}

static void
assign(Frame *frame, const Statement *statement, Value value)
{
	if (!frame->render->is_returning)
		frame_assign(frame, statement->target, value);
}

/* A filter block or a set block. */
static Flow
run_captured(Frame *frame, const Statement *statement, Output *output)
{
	Output captured = output_start();
	Value value;
	Flow flow;

	frame_enter_scope(frame, statement->scope);
	flow = run_statements(frame, statement->scope->body, &captured);
	value = output_finish(&captured);
	if (flow != FLOW_NORMAL)
		return flow;

	if (statement->kind == STATEMENT_SET_BLOCK && statement->target->kind == EXPRESSION_ATTRIBUTE &&
	    statement->value->kind == EXPRESSION_BLOCK_TEXT)
		value = draft_adopt(value);
	value = evaluate_block_filters(frame, statement->value, value);
	if (statement->kind == STATEMENT_SET_BLOCK)
		assign(frame, statement, value);
	else
		write_value(frame, statement, value, output);
	return FLOW_NORMAL;
}

static Flow
run_with(Frame *frame, const Statement *statement, Output *output)
{
	Value values = evaluate(frame, statement->value);

	frame_enter_scope(frame, statement->scope);
	assign(frame, statement, values);
	return run_statements(frame, statement->scope->body, output);
}

static Flow
run_if(Frame *frame, const Statement *statement, Output *output)
{
	while (!evaluate_truth(frame, statement->value))
	{
		statement = statement->otherwise;
		if (statement == NULL || statement->kind != STATEMENT_IF || statement->next != NULL)
			return run_statements(frame, statement, output);
	}
	return run_statements(frame, statement->then, output);
}

static NO_RETURN void
refuse_tag(const char *tag)
{
	const char *hint = strcmp(tag, "autoescape") == 0
	                       ? "Use the filter \"escape\"."
	                       : "Templates cannot load each other. Every macro is in scope already.";

	runtime_raise_with_hint(FAULT_UNSUPPORTED, hint, "the tag \"%s\" is not supported", tag);
}

static Flow
run_statement(Frame *frame, const Statement *statement, Output *output)
{
	const Expression *value = statement->value;

	switch (statement->kind)
	{
		case STATEMENT_TEXT:
			write_text(frame, statement, output);
			break;
		case STATEMENT_PRINT:
			write_value(frame, statement, evaluate_draft(frame, value), output);
			break;
		case STATEMENT_DO:
			evaluate(frame, value);
			break;
		case STATEMENT_SET:
			assign(frame, statement, evaluate_draft(frame, value));
			break;
		case STATEMENT_MACRO:
			assign(frame, statement, closure_create(statement->macro, frame));
			break;
		case STATEMENT_CALL:
			write_value(frame, statement,
			            evaluate_call(frame, value, closure_create(statement->macro, frame)),
			            output);
			break;
		case STATEMENT_SET_BLOCK:
		case STATEMENT_FILTER:
			return run_captured(frame, statement, output);
		case STATEMENT_WITH:
			return run_with(frame, statement, output);
		case STATEMENT_IF:
			return run_if(frame, statement, output);
		case STATEMENT_FOR:
			return run_loop(frame, statement, evaluate(frame, value), output);
		case STATEMENT_BREAK:
			return FLOW_BREAK;
		case STATEMENT_CONTINUE:
			return FLOW_CONTINUE;
		case STATEMENT_UNSUPPORTED:
			refuse_tag(statement->text);
	}
	return FLOW_NORMAL;
}

Flow
run_statements(Frame *frame, const Statement *statement, Output *output)
{
	Flow flow = FLOW_NORMAL;

	runtime_check_stack();
	for (; statement && flow == FLOW_NORMAL && !frame->render->is_returning;
	     statement = statement->next)
	{
		frame->where.place.line = statement->line;
		flow = run_statement(frame, statement, output);
	}
	return frame->render->is_returning ? FLOW_RETURN : flow;
}
