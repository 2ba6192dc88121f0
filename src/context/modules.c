/*
 * modules.c
 *		Modules and their classes as values.  As in dbt, a module is a mapping of its names.
 */
#include "postgres.h"

#include "context/module.h"
#include "context/modules.h"
#include "jinja/jinja.h"
#include "value/datetime.h"

/* A method taken from its class, as in datetime.strftime(value, format). */
typedef struct UnboundMethod
{
	Object object;
	const ObjectClass *class;
	const char *name;
} UnboundMethod;

Value
module_member(const ModuleMember *members, const char *name)
{
	for (const ModuleMember *member = members; member && member->name; member++)
		if (strcmp(member->name, name) == 0)
			return member->value;
	return UNDEFINED;
}

static Value
module_get_attribute(Object *self, const char *name)
{
	const Module *module = (Module *) self;
	const Builtin *function = builtin_find(module->functions, name);

	if (function != NULL)
		return value_builtin(function);
	return module_member(module->members, name);
}

static Value
module_get_item(Object *self, Value key)
{
	return key.kind == VALUE_STRING ? module_get_attribute(self, key.string) : UNDEFINED;
}

static Value
module_names(Object *self)
{
	const Module *module = (Module *) self;
	Value names = value_list();

	for (const Builtin *function = module->functions; function && function->name; function++)
		list_push(names, value_string(function->name));
	for (const ModuleMember *member = module->members; member && member->name; member++)
		list_push(names, value_string(member->name));
	return names;
}

static Value
method_get(Render *render, const Value *args)
{
	Value member = value_get_item(args[0], args[1]);

	return member.kind != VALUE_UNDEFINED ? member : args[2];
}

static Value
method_keys(Render *render, const Value *args)
{
	return value_to_list(args[0]);
}

static const Builtin module_methods[] = {
    {"get", "self, key, default=none", method_get},
    {"keys", "self", method_keys},
    {NULL},
};

const ObjectClass module_class = {
    .name = "module",
    .methods = module_methods,
    .get_attribute = module_get_attribute,
    .get_item = module_get_item,
    .to_list = module_names,
    .is_mapping = true,
};

static Value
type_call(Render *render, Object *self, const Arguments *arguments)
{
	return builtin_call(render, &((Module *) self)->constructor, UNDEFINED, arguments);
}

static void
type_repr(StringInfo out, Object *self)
{
	appendStringInfo(out, "<class '%s'>", ((Module *) self)->constructor.name);
}

/* A datetime is a date too, and has all of its methods. */
static Value
unbound_call(Render *render, Object *self, const Arguments *arguments)
{
	const UnboundMethod *method = (UnboundMethod *) self;
	Value subject = arguments->count > 0 ? arguments->positional[0] : NONE;

	if (!value_as_object(subject, method->class) &&
	    !(method->class == &date_class && value_as_object(subject, &datetime_class)))
		value_raise_expected(subject, psprintf("a %s", method->class->name));
	return builtin_call(render, builtin_find(subject.object->class->methods, method->name),
	                    UNDEFINED, arguments);
}

static Value
type_get_attribute(Object *self, const char *name)
{
	static const ObjectClass unbound_class = {.name = "method_descriptor", .call = unbound_call};
	const ObjectClass *instances = ((Module *) self)->instances;
	const Builtin *row = instances != NULL ? builtin_find(instances->methods, name) : NULL;
	Value own = module_get_attribute(self, name);
	UnboundMethod *method;

	if (own.kind != VALUE_UNDEFINED || row == NULL)
		return own;
	method = object_create(&unbound_class, sizeof(UnboundMethod));
	method->class = instances;
	method->name = row->name;
	return value_object(&method->object);
}

const ObjectClass module_type_class = {
    .name = "type",
    .get_attribute = type_get_attribute,
    .call = type_call,
    .repr = type_repr,
};

static const ModuleMember all_modules[] = {
    {"pytz", STATIC_OBJECT(pytz_module)},
    {"datetime", STATIC_OBJECT(datetime_module)},
    {"re", STATIC_OBJECT(re_module)},
    {"itertools", STATIC_OBJECT(itertools_module)},
    {NULL},
};

Value
modules_value(void)
{
	static Module modules = {{&module_class}, .members = all_modules};

	return value_object(&modules.object);
}
