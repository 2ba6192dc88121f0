/*
 * loader.c
 *		Reading and rendering a project's text, noting each mistake and carrying on.
 */
#include "postgres.h"

#include "common/bytes.h"
#include "load/entry.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "value/datetime.h"
#include "value/text.h"
#include "value/yaml.h"

typedef struct Warning
{
	const Invocation *invocation;
	const char *event;
	Place place;
	char *message;
} Warning;

typedef struct Evaluation
{
	MemoryContext scratch;
	const ContextSpec *spec;
	Place place;
	Value (*evaluate)(Context *context, void *arg);
	void *arg;
	Value result;
} Evaluation;

typedef struct TextToRender
{
	Entry text;
	Rendering rendering;
} TextToRender;

bool
loader_is_installed(const Loader *loader, Place place)
{
	return place.path != NULL &&
	       strncmp(place.path, loader->install_path, strlen(loader->install_path)) == 0;
}

static void
emit_warning(void *arg)
{
	const Warning *warning = arg;

	invocation_warn(warning->invocation, warning->event, warning->place, "%s", warning->message);
}

void
loader_warn(Loader *loader, const char *event, Place place, const char *format, ...)
{
	Warning warning = {loader->invocation, event, place};
	va_list args;

	va_start(args, format);
	warning.message = bytes_format(format, args);
	va_end(args);
	problems_catch(loader->problems, emit_warning, &warning);
	pfree(warning.message);
}

const char *
suggestion_aside(const Suggestion *suggestion)
{
	return suggestion->closest ? psprintf("; perhaps you meant \"%s\"", suggestion->closest) : "";
}

/* The entry comes in as text and goes out as the document. */
static void
read_yaml(void *arg)
{
	Entry *document = arg;

	document->value = value_from_yaml(document->value.string, document->place.path);
}

Entry
loader_read_yaml(Loader *loader, const char *path, const char *text)
{
	/* As in dbt, a block of text at the end of the file has no final newline. */
	Entry document = {string_strip(value_string(text), NONE, STRIP_RIGHT), {path, 1}};

	if (!problems_catch(loader->problems, read_yaml, &document))
		document.value = UNDEFINED;
	else if (document.value.kind != VALUE_DICT && document.value.kind != VALUE_NONE)
	{
		problems_add(loader->problems, document.place, ERRCODE_DATATYPE_MISMATCH, NULL,
		             "the file must hold a mapping, with lines such as \"key: value\"");
		document.value = UNDEFINED;
	}
	return document;
}

static void
run_evaluation(void *arg)
{
	Evaluation *evaluation = arg;
	MemoryContext caller = MemoryContextSwitchTo(evaluation->scratch);
	PlaceFrame frame;
	Value result;

	place_push(&frame, evaluation->place, NULL);
	result = evaluation->evaluate(context_create(evaluation->spec), evaluation->arg);
	MemoryContextSwitchTo(caller);
	evaluation->result = value_is_absent(result) ? NONE : value_copy(result);
	place_pop(&frame);
}

Value
loader_evaluate(Loader *loader, const ContextSpec *spec, Place place,
                Value (*evaluate)(Context *context, void *arg), void *arg)
{
	Evaluation evaluation = {loader->scratch, spec, place, evaluate, arg};

	problems_catch(loader->problems, run_evaluation, &evaluation);
	MemoryContextReset(loader->scratch);
	return evaluation.result;
}

static Value
render_text(Context *context, void *arg)
{
	const TextToRender *job = arg;
	Render *render = context_render(context);
	const Template *template;
	Value text;

	if (job->rendering == RENDER_EXPRESSION)
		return render_expression(render, job->text.value.string, job->text.place);
	template = template_parse(job->text.value.string, job->text.place);
	if (job->rendering == RENDER_NATIVE)
		return render_template_native(render, template);
	text = render_template(render, template, NULL);
	return job->rendering == RENDER_TEXT ? text : NONE;
}

Value
loader_render(Loader *loader, const ContextSpec *spec, Entry text, Rendering rendering)
{
	TextToRender job = {text, rendering};

	if (rendering != RENDER_EXPRESSION && !template_has_tags(text.value.string))
		return text.value;
	return loader_evaluate(loader, spec, text.place, render_text, &job);
}

static bool
is_late_key(Value key, const char *const *late_keys)
{
	const char *name;

	if (key.kind != VALUE_STRING || late_keys == NULL)
		return false;
	name = key.string + strspn(key.string, "+ ");
	for (; *late_keys != NULL; late_keys++)
		if (strcmp(name, *late_keys) == 0)
			return true;
	return false;
}

/* Renders the entry, whose value is stored in *slot.  As in dbt, dates become text. */
static bool
render_slot(Loader *loader, const ContextSpec *spec, Entry entry, const char *const *late_keys,
            Value *slot)
{
	Value rendered;

	if (value_as_object(*slot, &date_class) || value_as_object(*slot, &datetime_class))
		rendered = value_string(datetime_to_iso(*slot));
	else if (slot->kind == VALUE_STRING)
		rendered = loader_render(loader, spec, entry, RENDER_NATIVE);
	else
		return loader_render_tree(loader, spec, entry, late_keys);
	*slot = value_is_absent(rendered) ? NONE : rendered;
	return rendered.kind != VALUE_UNDEFINED;
}

bool
loader_render_tree(Loader *loader, const ContextSpec *spec, Entry tree,
                   const char *const *late_keys)
{
	static const char *const free_form_keys[] = {"meta", NULL};
	bool rendered = true;

	check_stack_depth();
	for (int i = 0; i < list_count(tree.value); i++)
		rendered &=
		    render_slot(loader, spec, entry_at(tree, i), late_keys, &tree.value.list->items[i]);
	dict_each(member, tree.value)
	{
		if (!is_late_key(member->key, late_keys))
			rendered &= render_slot(loader, spec, entry_member(tree, member),
			                        is_late_key(member->key, free_form_keys) ? NULL : late_keys,
			                        &member->value);
	}
	return rendered;
}
