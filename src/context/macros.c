/*
 * macros.c
 *		Which macro a name means: dbt's namespace, adapter.dispatch and materializations.
 *
 * All the macros that a node calls share the node's context, so a bare name is looked for in the
 * node's package, then in the root project and then among the bundled macros, whichever package
 * the calling macro belongs to.
 */
#include "postgres.h"

#include "context/names.h"
#include "context/record.h"

#define BUNDLED_NAMESPACE "dbt"

/* In order of preference. */
static const char *const adapter_types[] = {"postgres", "default"};

typedef struct MacroValue
{
	Object object;
	Context *context;
	const Macro *macro;
} MacroValue;

/* dbt_utils, as in dbt_utils.star(). */
typedef struct PackageValue
{
	Object object;
	Context *context;
	const char *name;
} PackageValue;

static const ObjectClass macro_class;
static const ObjectClass package_class;

bool
macro_is_bundled(const Macro *macro)
{
	return macro->package->root == NULL;
}

static const char *
macro_namespace(const Macro *macro)
{
	return macro_is_bundled(macro) ? BUNDLED_NAMESPACE : macro->package->name;
}

/* The candidate that a bare name means; else NULL. */
static const Macro *
pick_nearest(const Context *context, const List *candidates)
{
	const Package *root = manifest_root(context->spec.manifest);
	const Macro *nearest = NULL;
	ListCell *cell;

	foreach(cell, candidates)
	{
		const Macro *macro = lfirst(cell);

		if (macro->package == context->spec.package && !macro_is_bundled(macro))
			return macro;
		if (macro->package == root || (nearest == NULL && macro_is_bundled(macro)))
			nearest = macro;
	}
	return nearest;
}

/* A NULL package means a bare name. */
static const Macro *
find_macro(const Context *context, const char *package, const char *name)
{
	const List *candidates = manifest_macros_named(context->spec.manifest, name);
	ListCell *cell;

	if (package == NULL)
		return pick_nearest(context, candidates);
	foreach(cell, candidates)
	{
		if (strcmp(macro_namespace(lfirst(cell)), package) == 0)
			return lfirst(cell);
	}
	return NULL;
}

const Macro *
context_find_macro(Context *context, const char *name)
{
	const char *dot = strchr(name, '.');

	if (dot == NULL)
		return find_macro(context, NULL, name);
	return find_macro(context, pnstrdup(name, dot - name), dot + 1);
}

/* The packages in which to look for a namespace's implementations; none stands for a bare name. */
static Value
dispatch_search_order(const Context *context, const char *namespace)
{
	const Package *root = manifest_root(context->spec.manifest);
	Value rules = dict_get(root->settings, "dispatch");

	if (namespace != NULL)
	{
		list_each(rule, rules)
		{
			Value order = dict_get(*rule, "search_order");

			if (value_equals(dict_get(*rule, "macro_namespace"), value_string(namespace)) &&
			    list_count(order) > 0)
				return order;
		}
		if (manifest_find_package(context->spec.manifest, namespace) != NULL)
			return value_pair(value_string(root->name), value_string(namespace));
	}
	return value_tuple(1, &NONE);
}

/* The implementation, or NULL.  Unless it is NULL, "tried" gets the names that were not found. */
static const Macro *
find_implementation(const Context *context, const char *name, const char *namespace,
                    StringInfo tried)
{
	Value packages = dispatch_search_order(context, namespace);
	const char *candidates[lengthof(adapter_types)];

	for (size_t i = 0; i < lengthof(adapter_types); i++)
		candidates[i] = psprintf("%s__%s", adapter_types[i], name);

	list_each(item, packages)
	{
		const char *package = item->kind == VALUE_STRING ? item->string : NULL;

		for (size_t i = 0; i < lengthof(adapter_types); i++)
		{
			const Macro *macro = find_macro(context, package, candidates[i]);

			if (macro != NULL)
				return macro;
			if (tried != NULL)
				appendStringInfo(tried, "%s%s%s%s", tried->len > 0 ? ", " : "",
				                 package != NULL ? package : "", package != NULL ? "." : "",
				                 candidates[i]);
		}
	}
	return NULL;
}

const Macro *
context_find_override(Context *context, const char *name)
{
	const Macro *macro = find_macro(context, NULL, name);

	if (macro == NULL || macro_is_bundled(macro))
		macro = find_implementation(context, name, BUNDLED_NAMESPACE, NULL);
	return macro == NULL || macro_is_bundled(macro) ? NULL : macro;
}

/* Higher is better; 0 rules the macro out. */
static int
materialization_rank(const Manifest *manifest, const Macro *macro, bool packages_allowed)
{
	if (macro->package == manifest_root(manifest))
		return 3;
	if (macro_is_bundled(macro))
		return 1;
	return packages_allowed ? 2 : 0;
}

/* A package replaces one of dbt's own materializations only if the project says that it may. */
static bool
packages_may_define(const Manifest *manifest, const char *materialization)
{
	static const char *const stock[] = {
	    "view", "table", "incremental", "materialized_view", "seed",
	    "test", "unit",  "snapshot",    "function",          "clone",
	};
	Value explicit_only =
	    manifest_flag(manifest, "require_explicit_package_overrides_for_builtin_materializations");

	if (explicit_only.kind == VALUE_BOOL && !explicit_only.boolean)
		return true;
	for (size_t i = 0; i < lengthof(stock); i++)
	{
		if (strcmp(materialization, stock[i]) == 0)
			return false;
	}
	return true;
}

const Macro *
context_find_materialization(Context *context, const char *name)
{
	const Manifest *manifest = context->spec.manifest;
	bool packages_allowed = packages_may_define(manifest, name);

	for (size_t i = 0; i < lengthof(adapter_types); i++)
	{
		const List *candidates = manifest_macros_named(
		    manifest, psprintf("materialization_%s_%s", name, adapter_types[i]));
		const Macro *best = NULL;
		int best_rank = 1;
		ListCell *cell;

		foreach(cell, candidates)
		{
			int rank = materialization_rank(manifest, lfirst(cell), packages_allowed);

			if (rank >= best_rank)
			{
				best = lfirst(cell);
				best_rank = rank;
			}
		}
		if (best != NULL)
			return best;
	}
	return NULL;
}

static Value
invoke_macro(Context *context, const Macro *macro, const Arguments *arguments)
{
	const StageHooks *hooks = &context->spec.hooks;
	Value result = dict_get(context->macro_overrides, macro->unique_id);

	if (context->macro_depth == 0 && hooks->record_macro != NULL)
		hooks->record_macro(hooks->stage, macro);
	if (result.kind != VALUE_UNDEFINED)
		return result;

	context->macro_depth++;
	result = render_call(context->render, value_macro(macro_block(context->spec.manifest, macro)),
	                     arguments);
	context->macro_depth--;
	return result;
}

Value
context_run_macro(Context *context, const Macro *macro, const Arguments *arguments)
{
	MemoryContext caller = MemoryContextSwitchTo(context->memory);
	Value result = invoke_macro(context, macro, arguments != NULL ? arguments : &(Arguments){0});

	MemoryContextSwitchTo(caller);
	return result;
}

void
namespace_offer_names(const Context *context, Suggestion *suggestion)
{
	ListCell *cell;

	foreach(cell, context->spec.manifest->macros)
	{
		const Macro *macro = lfirst(cell);
		const char *qualified = psprintf("%s.%s", macro_namespace(macro), macro->name);

		suggestion_offer(suggestion, macro_namespace(macro));
		suggestion_offer(suggestion, qualified);
		if (find_macro(context, NULL, macro->name) != NULL)
			suggestion_offer(suggestion, macro->name);
		else if (strcmp(macro->name, suggestion->wanted) == 0)
		{
			suggestion->closest = qualified;
			suggestion->distance = 0;
		}
	}
}

Value
context_call_macro(Context *context, const char *name, const Arguments *arguments)
{
	const Macro *macro = context_find_macro(context, name);

	if (macro == NULL)
	{
		Suggestion suggestion = {.wanted = name};

		namespace_offer_names(context, &suggestion);
		runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&suggestion),
		                        "macro \"%s\" does not exist", name);
	}
	return context_run_macro(context, macro, arguments);
}

void
context_override(Context *context, const char *name, Value value)
{
	const Macro *macro = context_find_macro(context, name);

	if (macro != NULL)
		context_remember(&context->macro_overrides, macro->unique_id, value);
	else
		context_set(context, name, value);
}

static Value
macro_to_value(Context *context, const Macro *macro)
{
	MacroValue *value;

	if (macro == NULL)
		return UNDEFINED;
	value = object_create(&macro_class, sizeof(MacroValue));
	value->context = context;
	value->macro = macro;
	return value_object(&value->object);
}

Value
namespace_get(Context *context, const char *name)
{
	const Macro *macro = find_macro(context, NULL, name);
	const Package *package;
	PackageValue *value;

	if (macro != NULL && !macro_is_bundled(macro))
		return macro_to_value(context, macro);

	/* As in dbt, a package that has no macros is not a name, and so hides nothing. */
	package = manifest_find_package(context->spec.manifest, name);
	if (package == NULL || !package->has_macros)
		return macro_to_value(context, macro);

	value = object_create(&package_class, sizeof(PackageValue));
	value->context = context;
	value->name = package->name;
	return value_object(&value->object);
}

/* The keys of a dict. */
Value
namespace_list_names(Context *context)
{
	Value names = value_dict();
	ListCell *cell;

	foreach(cell, context->spec.manifest->macros)
	{
		const Macro *macro = lfirst(cell);

		dict_set(names, macro_namespace(macro), NONE);
		if (find_macro(context, NULL, macro->name) != NULL)
			dict_set(names, macro->name, NONE);
	}
	return names;
}

/* adapter.dispatch(macro_name, macro_namespace=none, packages=none) */
Value
namespace_dispatch(Render *render, const Value *args)
{
	Context *context = context_of(render);
	const char *name = value_to_cstring(args[0]);
	const char *namespace = args[1].kind == VALUE_STRING ? args[1].string : NULL;
	const Macro *macro;
	StringInfoData tried;

	if (strchr(name, '.') != NULL || args[2].kind != VALUE_NONE ||
	    (namespace == NULL && args[1].kind != VALUE_NONE))
		runtime_raise_with_hint(FAULT_TYPE, "Write adapter.dispatch('macro', 'package').",
		                        "adapter.dispatch() takes a macro's bare name and one namespace");

	macro = find_implementation(context, name, namespace, NULL);
	if (macro != NULL)
		return macro_to_value(context, macro);

	initStringInfo(&tried);
	find_implementation(context, name, namespace, &tried);
	runtime_raise(FAULT_UNDEFINED, "no implementation of macro \"%s\" was found: tried %s", name,
	              tried.data);
}

static Value
macro_call(Render *render, Object *self, const Arguments *arguments)
{
	MacroValue *value = (MacroValue *) self;

	return invoke_macro(value->context, value->macro, arguments);
}

static Value
macro_get_attribute(Object *self, const char *name)
{
	const Macro *macro = ((MacroValue *) self)->macro;
	Value fields;

	if (strcmp(name, "macro") != 0)
		return UNDEFINED;
	fields = value_dict();
	dict_set(fields, "name", value_string(macro->name));
	dict_set(fields, "package_name", value_string(macro->package->name));
	dict_set(fields, "unique_id", value_string(macro->unique_id));
	dict_set(fields, "original_file_path", value_string(macro->original_file_path));
	dict_set(fields, "macro_sql", value_string(macro->text));
	return record_create(fields, NULL);
}

static Value
macro_get_name(Render *render, const Value *args)
{
	return value_string(((MacroValue *) args[0].object)->macro->name);
}

static void
macro_print(StringInfo out, Object *self)
{
	appendStringInfo(out, "<%s>", ((MacroValue *) self)->macro->unique_id);
}

static const Builtin macro_methods[] = {
    {"get_name", "self", macro_get_name},
    {NULL},
};

static const ObjectClass macro_class = {
    .name = "MacroGenerator",
    .methods = macro_methods,
    .get_attribute = macro_get_attribute,
    .call = macro_call,
    .print = macro_print,
    .repr = macro_print,
};

static Value
package_get_item(Object *self, Value key)
{
	PackageValue *package = (PackageValue *) self;

	if (key.kind != VALUE_STRING)
		return UNDEFINED;
	return macro_to_value(package->context,
	                      find_macro(package->context, package->name, key.string));
}

static Value
package_to_list(Object *self)
{
	PackageValue *package = (PackageValue *) self;
	Value names = value_list();
	ListCell *cell;

	foreach(cell, package->context->spec.manifest->macros)
	{
		const Macro *macro = lfirst(cell);

		if (strcmp(macro_namespace(macro), package->name) == 0)
			list_push(names, value_string(macro->name));
	}
	return names;
}

static const Builtin package_methods[] = {
    MAPPING_METHODS,
    {NULL},
};

static const ObjectClass package_class = {
    .name = "MacroNamespace",
    .methods = package_methods,
    .get_item = package_get_item,
    .to_list = package_to_list,
    .contains = mapping_contains,
    .is_true = object_is_always_true,
    .is_mapping = true,
};
