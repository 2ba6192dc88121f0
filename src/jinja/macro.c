/*
 * macro.c
 *		Macros as values: binding their arguments and running them.
 */
#include "common/runtime.h"

#include "jinja/render.h"

/* Either a project's macro, which has a block, or one defined in the frame of running code. */
typedef struct Closure
{
	Object object;
	const MacroSyntax *macro;
	const TemplateBlock *block;
	Frame *frame;
} Closure;

static const ObjectClass macro_class;

static const char *
name_of(const MacroSyntax *macro)
{
	return macro->name ? macro->name : "caller";
}

static NO_RETURN void
raise_unexpected_keyword(const MacroSyntax *macro, const char *keyword)
{
	Suggestion suggestion = {.wanted = keyword};

	for (const Expression *parameter = macro->parameters; parameter; parameter = parameter->next)
	{
		if (strcmp(parameter->name, keyword) == 0)
			runtime_raise(FAULT_TYPE, "macro \"%s\" got two values for argument \"%s\"",
			              name_of(macro), keyword);
		suggestion_offer(&suggestion, parameter->name);
	}
	if (strcmp(keyword, "caller") == 0)
		runtime_raise(FAULT_TYPE, "macro \"%s\" is given a call block, but does not use \"caller\"",
		              name_of(macro));
	runtime_raise_with_hint(FAULT_TYPE, suggestion_hint(&suggestion),
	                        "macro \"%s\" takes no keyword argument \"%s\"", name_of(macro),
	                        keyword);
}

/* The parameters that are left for keywords to fill. */
static const Expression *
parameters_after(const MacroSyntax *macro, int positional_count)
{
	const Expression *parameter = macro->parameters;

	while (parameter != NULL && positional_count-- > 0)
		parameter = parameter->next;
	return parameter;
}

/* The keywords that no parameter takes: a dict if the macro accepts kwargs, else an error. */
static Value
spare_keywords(const MacroSyntax *macro, const Arguments *arguments)
{
	const Expression *unfilled = parameters_after(macro, arguments->count);
	Value spare = macro->accepts[IMPLICIT_KWARGS] ? value_dict() : UNDEFINED;

	dict_each(entry, arguments->keywords)
	{
		const char *keyword = entry->key.string;
		const Expression *parameter = unfilled;

		while (parameter != NULL && strcmp(parameter->name, keyword) != 0)
			parameter = parameter->next;
		if (parameter || (macro->accepts[IMPLICIT_CALLER] && strcmp(keyword, "caller") == 0))
			continue;
		if (spare.kind == VALUE_UNDEFINED)
			raise_unexpected_keyword(macro, keyword);
		dict_put(spare, entry->key, entry->value);
	}
	return spare;
}

static void
bind_arguments(Frame *frame, const MacroSyntax *macro, const Arguments *arguments, Value kwargs)
{
	int given = Min(arguments->count, macro->parameter_count);
	Value *slot = frame->slots;

	for (int i = 0; i < given; i++)
		*slot++ = arguments->positional[i];
	for (const Expression *parameter = parameters_after(macro, given); parameter != NULL;
	     parameter = parameter->next, slot++)
	{
		const DictEntry *keyword = dict_find(arguments->keywords, value_string(parameter->name));

		if (keyword != NULL)
			*slot = keyword->value;
	}

	if (macro->accepts[IMPLICIT_CALLER])
	{
		Value caller = dict_get(arguments->keywords, "caller");

		*slot++ = value_is_absent(caller) ? undefined_named("caller") : caller;
	}
	if (macro->accepts[IMPLICIT_KWARGS])
		*slot++ = kwargs;
	if (macro->accepts[IMPLICIT_VARARGS])
		*slot = arguments_after(arguments, given);
}

/* Unlike Python's, defaults are computed for each call, and see the other parameters. */
static void
bind_defaults(Frame *frame, const MacroSyntax *macro, const Arguments *arguments)
{
	int slot = arguments->count;

	for (const Expression *parameter = parameters_after(macro, slot); parameter != NULL;
	     parameter = parameter->next, slot++)
	{
		if (parameter->operands && !dict_find(arguments->keywords, value_string(parameter->name)))
			frame->slots[slot] = evaluate(frame, parameter->operands);
	}
}

static Value
run_macro(Render *render, const Closure *closure, const Arguments *arguments)
{
	const MacroSyntax *macro = closure->macro;
	Value kwargs = spare_keywords(macro, arguments);
	Output output = output_start();
	Frame *frame;

	/* Checked before the frame is entered, so that the error cites the call. */
	if (arguments->count > macro->parameter_count && !macro->accepts[IMPLICIT_VARARGS])
		runtime_raise(FAULT_TYPE, "macro \"%s\" takes at most %d argument%s, but was given %d",
		              name_of(macro), macro->parameter_count,
		              macro->parameter_count == 1 ? "" : "s", arguments->count);

	frame = frame_enter(render, &macro->layout, closure->frame, macro->place, macro->name);
	frame_enter_scope(frame, &macro->scope);
	bind_arguments(frame, macro, arguments, kwargs);
	bind_defaults(frame, macro, arguments);
	run_statements(frame, macro->scope.body, &output);
	frame_leave(frame);
	return output_finish(&output);
}

/* As in dbt, return() passes through local macros and call blocks, up to a project's macro. */
static Value
macro_call(Render *render, Object *self, const Arguments *arguments)
{
	const Closure *closure = (Closure *) self;
	RenderMode outer_mode = render->mode;
	Value result;

	if (closure->block == NULL)
		return run_macro(render, closure, arguments);

	render->mode = (RenderMode){.place = outer_mode.place, .can_return = true};
	render->is_returning = false;
	result = run_macro(render, closure, arguments);
	if (render->is_returning)
		result = render->returned;
	render->is_returning = false;
	render->mode = outer_mode;
	return result;
}

static Value
parameter_names(const MacroSyntax *macro)
{
	Value names = value_list();

	for (const Expression *parameter = macro->parameters; parameter; parameter = parameter->next)
		list_push(names, value_string(parameter->name));
	return value_tuple(list_count(names), list_items(names));
}

static Value
macro_get_attribute(Object *self, const char *name)
{
	static const char *const accepts[IMPLICIT_COUNT] = {"caller", "catch_kwargs", "catch_varargs"};
	const MacroSyntax *macro = ((Closure *) self)->macro;

	for (int i = 0; i < IMPLICIT_COUNT; i++)
	{
		if (strcmp(name, accepts[i]) == 0)
			return value_bool(macro->accepts[i]);
	}
	if (strcmp(name, "arguments") == 0)
		return parameter_names(macro);
	return strcmp(name, "name") == 0 ? value_string(macro->name) : UNDEFINED;
}

static void
macro_repr(StringInfo out, Object *self)
{
	const char *name = ((Closure *) self)->macro->name;

	appendStringInfo(out, "<Macro %s>", name ? psprintf("'%s'", name) : "anonymous");
}

static const ObjectClass macro_class = {
    .name = "Macro",
    .get_attribute = macro_get_attribute,
    .call = macro_call,
    .repr = macro_repr,
};

Value
closure_create(const MacroSyntax *macro, Frame *frame)
{
	Closure *closure = object_create(&macro_class, sizeof(Closure));

	closure->macro = macro;
	closure->frame = frame;
	return value_object(&closure->object);
}

Value
value_macro(const TemplateBlock *block)
{
	Value value = closure_create(block->macro, NULL);

	((Closure *) value.object)->block = block;
	return value;
}
