/*
 * attribute.c
 *		value.name and value[key].  In Jinja each falls back on the other.
 */
#include "common/runtime.h"

#include "jinja/builtins/methods.h"
#include "jinja/render.h"
#include "value/set.h"

static const Builtin *
method_table(Value value)
{
	return value.kind == VALUE_OBJECT ? value.object->class->methods : methods_of(value);
}

const Builtin *
method_find(Value value, const char *name)
{
	return builtin_find(method_table(value), name);
}

/* dbt's lenient undefined has one real attribute: the name that was missing. */
static Value
attribute_of_undefined(const Render *render, Value value, const char *name)
{
	if (!render->settings.lenient_undefined)
		value_raise_undefined(value);
	return strcmp(name, "name") == 0 ? value_string(value.string) : undefined_named(name);
}

static Value
attribute_of_group(Value group, const char *name)
{
	if (strcmp(name, "grouper") == 0)
		return list_items(group)[0];
	return strcmp(name, "list") == 0 ? list_items(group)[1] : UNDEFINED;
}

Value
render_get_own_attribute(Render *render, Value value, const char *name)
{
	const Builtin *method = method_find(value, name);

	if (method != NULL)
		return method_bind(method, value);
	if (value.kind == VALUE_UNDEFINED)
		return attribute_of_undefined(render, value, name);
	if (value.kind == VALUE_TUPLE && (value.flags & MARK_GROUP))
		return attribute_of_group(value, name);
	if (value.kind == VALUE_OBJECT && value.object->class->get_attribute != NULL)
		return value.object->class->get_attribute(value.object, name);
	return UNDEFINED;
}

Value
render_get_attribute(Render *render, Value value, const char *name)
{
	Value found = render_get_own_attribute(render, value, name);

	if (found.kind == VALUE_UNDEFINED && (value.kind == VALUE_DICT || value.kind == VALUE_OBJECT))
		found = value_get_item(value, value_string(name));
	return found.kind == VALUE_UNDEFINED ? undefined_named(name) : found;
}

Value
render_get_item(Render *render, Value container, Value key)
{
	Value found;

	if (container.kind == VALUE_UNDEFINED && render->settings.lenient_undefined)
		return container;
	if (container.kind == VALUE_UNDEFINED)
		value_raise_undefined(container);
	if (container.kind == VALUE_DICT && !value_is_hashable(key))
		return UNDEFINED;

	found = value_get_item(container, key);
	if (found.kind != VALUE_UNDEFINED || key.kind != VALUE_STRING)
		return found;
	found = render_get_own_attribute(render, container, key.string);
	return found.kind == VALUE_UNDEFINED ? undefined_named(key.string) : found;
}

void
attribute_raise_missing(Value owner, const char *label, Value key)
{
	const char *type = value_type_name(owner);
	const char *subject = label ? psprintf("%s \"%s\"", type, label) : type;
	Suggestion suggestion = {0};
	Value keys;

	if (key.kind != VALUE_STRING)
		runtime_raise(FAULT_UNDEFINED, "%s has no item %s", subject, value_to_repr(key));

	suggestion.wanted = key.string;
	for (const Builtin *method = method_table(owner); method && method->name; method++)
		suggestion_offer(&suggestion, method->name);
	keys = value_is_mapping(owner) && value_is_iterable(owner) ? value_to_list(owner) : UNDEFINED;
	list_each(candidate, keys)
	{
		if (candidate->kind == VALUE_STRING)
			suggestion_offer(&suggestion, candidate->string);
	}
	runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&suggestion),
	                        "%s has no attribute \"%s\"", subject, key.string);
}
