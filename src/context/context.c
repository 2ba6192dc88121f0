/*
 * context.c
 *		Finding what a name means: one that was set, a macro or package, or a row of the tables.
 */
#include "postgres.h"

#include "context/names.h"
#include "context/record.h"

#define MAX_CONTEXT_NAMES 128

static const ContextName *const name_tables[] = {
    adapter_names,    config_names, exception_names, graph_names,     helper_names,
    invocation_names, node_names,   reference_names, statement_names, variable_names,
};

/* The rows of all the tables, sorted on first use. */
static const ContextName *sorted_names[MAX_CONTEXT_NAMES];
static int name_count = 0;

/* "context" and "builtins" */
typedef struct ContextView
{
	Object object;
	Context *context;
	bool builtins_only;
} ContextView;

static const ObjectClass view_class;

static int
compare_names(const void *a, const void *b)
{
	return strcmp((*(const ContextName *const *) a)->builtin.name,
	              (*(const ContextName *const *) b)->builtin.name);
}

static void
sort_names(void)
{
	for (size_t i = 0; i < lengthof(name_tables); i++)
	{
		for (const ContextName *row = name_tables[i]; row->builtin.name != NULL; row++)
		{
			if (name_count == MAX_CONTEXT_NAMES)
				elog(ERROR, "too many context names");
			sorted_names[name_count++] = row;
		}
	}
	qsort((void *) sorted_names, name_count, sizeof(const ContextName *), compare_names);
}

static bool
exists_in_phase(const ContextName *row, const Context *context)
{
	return (row->phases & (int) context->spec.phase) != 0;
}

static const ContextName *
find_row(const Context *context, const char *name)
{
	ContextName wanted = {.builtin.name = name};
	const ContextName *key = &wanted;
	const ContextName *const *found = (const ContextName *const *) bsearch(
	    (const void *) &key, (const void *) sorted_names, name_count, sizeof(const ContextName *),
	    compare_names);

	return found != NULL && exists_in_phase(*found, context) ? *found : NULL;
}

Value
context_remember(Value *dict, const char *key, Value value)
{
	if (dict->kind == VALUE_UNDEFINED)
		*dict = value_dict();
	dict_set(*dict, key, value);
	return value;
}

Value
context_private_copy(Value *copies, const char *key, Value value)
{
	Value copy;

	if (!value_is_sequence(value) && value.kind != VALUE_DICT)
		return value;
	copy = dict_get(*copies, key);
	if (copy.kind != VALUE_UNDEFINED)
		return copy;
	return context_remember(copies, key, value_copy(value));
}

Value
context_builtin(Context *context, const char *name)
{
	const ContextName *row = find_row(context, name);
	Value value;

	if (row == NULL)
		return UNDEFINED;
	if (row->make == NULL)
		return value_builtin(&row->builtin);

	value = dict_get(context->builtins, name);
	if (value.kind != VALUE_UNDEFINED)
		return value;
	return context_remember(&context->builtins, row->builtin.name, row->make(context));
}

static Value
create_view(Context *context, bool builtins_only)
{
	ContextView *view = object_create(&view_class, sizeof(ContextView));

	view->context = context;
	view->builtins_only = builtins_only;
	return value_object(&view->object);
}

static Value
look_up(Context *context, const char *name)
{
	Value value = UNDEFINED;

	if (context->spec.phase & MACRO_PHASES)
		value = namespace_get(context, name);
	if (value.kind == VALUE_UNDEFINED)
		value = context_builtin(context, name);
	if (value.kind != VALUE_UNDEFINED)
		return value;

	if (strcmp(name, "context") == 0)
		return create_view(context, false);
	if (strcmp(name, "builtins") == 0)
		return create_view(context, true);
	return UNDEFINED;
}

Value
context_get(Context *context, const char *name)
{
	Value value = dict_get(context->names, name);
	MemoryContext caller;

	if (value.kind != VALUE_UNDEFINED)
		return value;

	caller = MemoryContextSwitchTo(context->memory);
	value = look_up(context, name);
	if (value.kind != VALUE_UNDEFINED)
		context_remember(&context->names, pstrdup(name), value);
	MemoryContextSwitchTo(caller);
	return value;
}

void
context_set(Context *context, const char *name, Value value)
{
	MemoryContext caller = MemoryContextSwitchTo(context->memory);

	context_remember(&context->names, pstrdup(name), value);
	MemoryContextSwitchTo(caller);
}

static Value
resolve_name(void *host, const char *name)
{
	return context_get(host, name);
}

static void
offer_names(void *host, Suggestion *suggestion)
{
	const Context *context = host;

	for (int i = 0; i < name_count; i++)
	{
		if (exists_in_phase(sorted_names[i], context))
			suggestion_offer(suggestion, sorted_names[i]->builtin.name);
	}
	if (context->spec.phase & MACRO_PHASES)
		namespace_offer_names(context, suggestion);
}

Context *
context_create(const ContextSpec *spec)
{
	Context *context = palloc0(sizeof(Context));

	if (name_count == 0)
		sort_names();

	context->spec = *spec;
	if (spec->package == NULL && spec->manifest != NULL)
		context->spec.package = manifest_root(spec->manifest);
	context->memory = CurrentMemoryContext;
	context->render = render_create((RenderSettings){
	    .resolve = resolve_name,
	    .offer_names = offer_names,
	    .host = context,
	    .lenient_undefined = spec->phase == PHASE_PARSE,
	});
	return context;
}

Render *
context_render(Context *context)
{
	return context->render;
}

Value
context_render_text(Context *context, Value text)
{
	if (!template_has_tags(text.string))
		return text;
	return render_template(context->render,
	                       template_parse(text.string, render_place(context->render)), NULL);
}

void
context_warn(Context *context, const char *event, const char *message)
{
	invocation_warn(context->spec.invocation, event, render_place(context->render), "%s", message);
}

static Value
view_get_item(Object *self, Value key)
{
	ContextView *view = (ContextView *) self;

	if (key.kind != VALUE_STRING)
		return UNDEFINED;
	if (view->builtins_only)
		return context_builtin(view->context, key.string);
	return context_get(view->context, key.string);
}

static Value
view_to_list(Object *self)
{
	ContextView *view = (ContextView *) self;
	Context *context = view->context;
	Value names = value_dict();

	for (int i = 0; i < name_count; i++)
	{
		if (exists_in_phase(sorted_names[i], context))
			dict_set(names, sorted_names[i]->builtin.name, NONE);
	}
	if (!view->builtins_only)
	{
		dict_update(names, context->names);
		if (context->spec.phase & MACRO_PHASES)
			dict_update(names, namespace_list_names(context));
	}
	return dict_keys(names);
}

static Value
view_update(Render *render, const Value *args)
{
	ContextView *view = (ContextView *) args[0].object;
	Value changes = value_dict();

	dict_update(changes, args[1]);
	dict_update(changes, args[2]);
	dict_each(entry, changes)
		context_set(view->context, value_to_cstring(entry->key), entry->value);
	return NONE;
}

static const Builtin view_methods[] = {
    MAPPING_METHODS,
    {"update", "self, other=none, **names", view_update},
    {NULL},
};

static const ObjectClass view_class = {
    .name = "dict",
    .methods = view_methods,
    .get_item = view_get_item,
    .to_list = view_to_list,
    .contains = mapping_contains,
    .is_true = object_is_always_true,
    .is_mapping = true,
};
