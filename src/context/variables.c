/*
 * variables.c
 *		var() and env_var().
 */
#include "postgres.h"

#include "common/suggest.h"
#include "context/names.h"
#include "context/record.h"
#include "value/text.h"

#define SECRET_PREFIX "DBT_ENV_SECRET"
#define METADATA_PREFIX "DBT_ENV_CUSTOM_ENV_"

static Value
package_vars(const Context *context)
{
	return context->spec.package != NULL ? context->spec.package->vars : UNDEFINED;
}

static Value
find_var(const Context *context, Value name)
{
	Value value = value_get_item(context->spec.invocation->vars, name);

	return value.kind != VALUE_UNDEFINED ? value : value_get_item(package_vars(context), name);
}

static void
offer_keys(Suggestion *suggestion, Value dict)
{
	dict_each(entry, dict)
		suggestion_offer(suggestion, value_to_cstring(entry->key));
}

static NO_RETURN void
raise_missing_var(const Context *context, const char *name)
{
	Suggestion suggestion = {.wanted = name};

	offer_keys(&suggestion, context->spec.invocation->vars);
	offer_keys(&suggestion, package_vars(context));
	runtime_raise_with_hint(FAULT_UNDEFINED,
	                        suggestion.closest != NULL
	                            ? suggestion_hint(&suggestion)
	                            : "Pass it in the argument \"vars\", or give var() a default.",
	                        "required var \"%s\" is not set", name);
}

/* var(var_name, default): any default counts as one, even none or an undefined value. */
static Value
call_var(Render *render, const Value *args)
{
	Context *context = context_of(render);
	const char *name = value_to_cstring(args[0]);
	Value value = find_var(context, value_string(name));
	const DictEntry *named_default = dict_find(args[2], value_string("default"));

	if (list_count(args[1]) + dict_count(args[2]) > 1 ||
	    (dict_count(args[2]) > 0 && named_default == NULL))
		runtime_raise(FAULT_TYPE, "var() takes a name and at most a default");

	/* Property files are given a var as it was written. */
	if (value.kind == VALUE_STRING &&
	    !(context->spec.phase & (PHASE_PROPERTIES | PHASE_DESCRIPTION)))
		return context_render_text(context, value);
	if (value.kind != VALUE_UNDEFINED)
		return context_private_copy(&context->variables, name, value);

	if (list_count(args[1]) > 0)
		return list_items(args[1])[0];
	if (named_default != NULL)
		return named_default->value;
	if (context->spec.phase == PHASE_PARSE)
		return NONE;
	raise_missing_var(context, name);
}

static Value
var_has_var(Render *render, const Value *args)
{
	return value_bool(find_var(context_of(render), args[0]).kind != VALUE_UNDEFINED);
}

static const Builtin var_call = {"var", "var_name, *rest, **options", call_var};

static const Builtin var_functions[] = {
    {"has_var", "var_name", var_has_var},
    {NULL},
};

static const FunctionGroup var_group = {"var", var_functions, &var_call};

static Value
make_var(Context *context)
{
	return function_group_value(&var_group, context);
}

static Value
call_env_var(Render *render, const Value *args)
{
	Value env = context_of(render)->spec.invocation->env;
	const char *name = string_require(args[0], "env_var()").string;
	Value value = dict_get(env, name);
	Suggestion suggestion = {.wanted = name};

	if (strncmp(name, SECRET_PREFIX, strlen(SECRET_PREFIX)) == 0)
		runtime_raise(FAULT_VALUE,
		              "env_var() cannot read \"%s\": secrets are only for profiles.yml", name);
	if (!value_is_absent(value))
		return value_to_string(value);
	if (args[1].kind != VALUE_NONE)
		return args[1];

	offer_keys(&suggestion, env);
	runtime_raise_with_hint(
	    FAULT_UNDEFINED,
	    suggestion.closest != NULL
	        ? suggestion_hint(&suggestion)
	        : "Set it in the argument \"env\" or in xform.targets; the server's environment is "
	          "never read.",
	    "required environment variable \"%s\" is not set", name);
}

static Value
make_metadata_envs(Context *context)
{
	Value metadata = value_dict();

	dict_each(entry, context->spec.invocation->env)
	{
		const char *name = value_to_cstring(entry->key);

		if (strncmp(name, METADATA_PREFIX, strlen(METADATA_PREFIX)) == 0)
			dict_set(metadata, name + strlen(METADATA_PREFIX), value_to_string(entry->value));
	}
	return metadata;
}

const ContextName variable_names[] = {
    {{"var"}, ALL_PHASES, make_var},
    {{"env_var", "var, default=none", call_env_var}, ALL_PHASES},
    {{"dbt_metadata_envs"}, MACRO_PHASES, make_metadata_envs},
    {{NULL}},
};
