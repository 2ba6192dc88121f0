/*
 * render.c
 *		The ways into the evaluator.
 */
#include "common/runtime.h"

#include "jinja/render.h"

/* A template's frame, and what to restore when it is left. */
typedef struct Evaluation
{
	Frame *frame;
	RenderMode outer_mode;
} Evaluation;

Render *
render_create(RenderSettings settings)
{
	Render *render = palloc0(sizeof(Render));

	render->settings = settings;
	return render;
}

void *
render_host(const Render *render)
{
	return render->settings.host;
}

Place
render_place(const Render *render)
{
	return render->mode.place;
}

static Evaluation
evaluation_start(Render *render, const Template *template, bool is_native)
{
	Evaluation evaluation = {frame_enter(render, &template->layout, NULL, template->place, NULL),
	                         render->mode};

	render->mode =
	    (RenderMode){.place = template->place.path ? template->place : render->mode.place,
	                 .is_native = is_native};
	render->is_returning = false;
	frame_enter_scope(evaluation.frame, &template->scope);
	return evaluation;
}

static void
evaluation_finish(Evaluation evaluation)
{
	evaluation.frame->render->mode = evaluation.outer_mode;
	frame_leave(evaluation.frame);
}

/* The text goes on as a C string, which a NUL would cut short. */
static Value
reject_nul(Value value)
{
	if (value.kind == VALUE_STRING && strlen(value.string) != value.length)
		runtime_raise(FAULT_VALUE, "rendered text cannot contain the character U+0000");
	return value;
}

Value
render_template(Render *render, const Template *template, SourceMap *map)
{
	Evaluation evaluation = evaluation_start(render, template, false);
	Output output = output_start();
	Value text;

	output.map = map;
	run_statements(evaluation.frame, template->scope.body, &output);
	text = reject_nul(output_finish(&output));
	evaluation_finish(evaluation);
	return text;
}

Value
render_template_native(Render *render, const Template *template)
{
	Evaluation evaluation = evaluation_start(render, template, true);
	Output output = {.pieces = value_list()};
	Value result;

	run_statements(evaluation.frame, template->scope.body, &output);
	result = reject_nul(native_combine(output.pieces));
	evaluation_finish(evaluation);
	return result;
}

Value
render_expression(Render *render, const char *expression, Place place)
{
	const Template *template = template_parse_expression(expression, place);
	Evaluation evaluation = evaluation_start(render, template, false);
	Value result = evaluate(evaluation.frame, template->scope.body->value);

	evaluation_finish(evaluation);
	return result;
}

bool
value_is_callable(Value value)
{
	return value.kind == VALUE_OBJECT && value.object->class->call != NULL;
}

Value
render_call(Render *render, Value callee, const Arguments *arguments)
{
	if (value_is_callable(callee))
		return callee.object->class->call(render, callee.object, arguments);
	if (callee.kind != VALUE_UNDEFINED)
		runtime_raise(FAULT_TYPE, "%s is not callable", value_type_name(callee));
	if (!render->settings.lenient_undefined)
		value_raise_undefined(callee);
	return callee;
}

void
render_return(Render *render, Value value)
{
	if (!render->mode.can_return)
		runtime_raise(FAULT_SYNTAX, "return() is called outside a macro");
	render->returned = value;
	render->is_returning = true;
}
