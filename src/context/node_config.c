/*
 * node_config.c
 *		"config": it takes a node's settings while the node is parsed, and gives them afterwards.
 */
#include "postgres.h"

#include "context/names.h"
#include "context/record.h"

/* A hook's key as Python can spell it, and as the manifest does. */
static const struct
{
	const char *argument;
	const char *key;
} hook_spellings[] = {
    {"pre_hook", "pre-hook"},
    {"post_hook", "post-hook"},
};

static const char *
manifest_spelling(const char *name)
{
	for (size_t i = 0; i < lengthof(hook_spellings); i++)
	{
		if (strcmp(name, hook_spellings[i].argument) == 0)
			return hook_spellings[i].key;
	}
	return name;
}

static bool
is_parsing(const Render *render)
{
	return context_of(render)->spec.phase == PHASE_PARSE;
}

static Value
record_settings(Render *render, Value given)
{
	const StageHooks *hooks = &context_of(render)->spec.hooks;
	Value settings;

	if (hooks->record_config == NULL)
		return EMPTY_TEXT;

	settings = value_dict();
	dict_each(entry, given)
	{
		const char *key = manifest_spelling(value_to_cstring(entry->key));

		if (dict_find(settings, value_string(key)) != NULL)
			runtime_raise(FAULT_VALUE, "config() is given \"%s\" in both of its spellings", key);
		dict_set(settings, key, entry->value);
	}
	hooks->record_config(hooks->stage, settings, render_place(render));
	return EMPTY_TEXT;
}

static Value
call_config(Render *render, const Value *args)
{
	int positional = list_count(args[0]);

	if (!is_parsing(render))
		return EMPTY_TEXT;
	if (positional == 0 && dict_count(args[1]) > 0)
		return record_settings(render, args[1]);
	if (positional == 1 && dict_count(args[1]) == 0 && value_is_mapping(list_items(args[0])[0]))
		return record_settings(render, value_to_dict(list_items(args[0])[0]));
	runtime_raise(FAULT_TYPE, "config() takes either one dictionary or named arguments");
}

static Value
config_set(Render *render, const Value *args)
{
	Value settings = value_dict();

	dict_put(settings, args[0], args[1]);
	return record_settings(render, settings);
}

/* Not a key, but dbt lets it be read as one: each meta column of a snapshot, and its name here. */
static Value
snapshot_column_names(const Resource *snapshot)
{
	static const char *const columns[] = {"dbt_valid_from", "dbt_valid_to", "dbt_scd_id",
	                                      "dbt_updated_at", "dbt_is_deleted"};
	Value renamed = dict_get(snapshot->config, "snapshot_meta_column_names");
	Value names = value_dict();

	for (size_t i = 0; i < lengthof(columns); i++)
	{
		const char *name = dict_get_string(renamed, columns[i]);

		dict_set(names, columns[i], value_string(name != NULL ? name : columns[i]));
	}
	return names;
}

static Value
read_setting(Context *context, const char *name)
{
	const Resource *node = context->spec.node;

	if (node == NULL)
		return UNDEFINED;
	if (node->type == RESOURCE_SNAPSHOT && strcmp(name, "snapshot_table_column_names") == 0)
		return snapshot_column_names(node);
	name = manifest_spelling(name);
	return context_private_copy(&context->configs, name, dict_get(node->config, name));
}

static Value
read_meta(Context *context, const char *name)
{
	return dict_get(read_setting(context, "meta"), name);
}

typedef Value (*SettingReader)(Context *context, const char *name);

static Value
validate(Render *render, Value validator, Value value)
{
	if (validator.kind != VALUE_NONE)
		render_call(render, validator, &(Arguments){.count = 1, .positional = &value});
	return value;
}

/* As in dbt, a key that is set to none hides the default, and while parsing each key is "". */
static Value
get_setting(Render *render, const Value *args, SettingReader read)
{
	Value value;

	if (is_parsing(render))
		return EMPTY_TEXT;
	value = read(context_of(render), value_to_cstring(args[0]));
	if (value.kind == VALUE_UNDEFINED)
		value = args[1];
	return args[1].kind == VALUE_NONE ? value : validate(render, args[2], value);
}

static Value
require_setting(Render *render, const Value *args, SettingReader read)
{
	const char *name = value_to_cstring(args[0]);
	Value value;

	if (is_parsing(render))
		return EMPTY_TEXT;
	value = read(context_of(render), name);
	if (value.kind == VALUE_UNDEFINED)
		runtime_raise(FAULT_UNDEFINED, "required config \"%s\" is not set", name);
	return validate(render, args[1], value);
}

static Value
config_get(Render *render, const Value *args)
{
	return get_setting(render, args, read_setting);
}

static Value
config_meta_get(Render *render, const Value *args)
{
	return get_setting(render, args, read_meta);
}

static Value
config_require(Render *render, const Value *args)
{
	return require_setting(render, args, read_setting);
}

static Value
config_meta_require(Render *render, const Value *args)
{
	return require_setting(render, args, read_meta);
}

static Value
persists_docs(Render *render, const char *level)
{
	return value_bool(
	    !is_parsing(render) &&
	    value_is_true(dict_get(read_setting(context_of(render), "persist_docs"), level)));
}

static Value
config_persist_relation_docs(Render *render, const Value *args)
{
	return persists_docs(render, "relation");
}

static Value
config_persist_column_docs(Render *render, const Value *args)
{
	return persists_docs(render, "columns");
}

static const Builtin config_call = {"config", "*settings, **named", call_config};

static const Builtin config_functions[] = {
    {"get", "name, default=none, validator=none", config_get},
    {"require", "name, validator=none", config_require},
    {"meta_get", "name, default=none, validator=none", config_meta_get},
    {"meta_require", "name, validator=none", config_meta_require},
    {"set", "name, value", config_set},
    {"persist_relation_docs", "", config_persist_relation_docs},
    {"persist_column_docs", "", config_persist_column_docs},
    {NULL},
};

static Value
config_get_attribute(Context *context, const char *name)
{
	return strcmp(name, "model") == 0 ? context_builtin(context, "model") : UNDEFINED;
}

static const FunctionGroup config_group = {"config", config_functions, &config_call,
                                           config_get_attribute};

static Value
make_config(Context *context)
{
	return function_group_value(&config_group, context);
}

/* What validation.any(...) returns: a function that raises unless it is given one of these. */
typedef struct Validator
{
	Object object;
	Value allowed;
} Validator;

static Value
validator_call(Render *render, Object *self, const Arguments *arguments)
{
	Value allowed = ((Validator *) self)->allowed;

	if (arguments->count != 1)
		runtime_raise(FAULT_TYPE, "a validator takes one value");
	if (!value_contains(allowed, arguments->positional[0]))
		runtime_raise(FAULT_VALUE, "expected %s to be one of %s",
		              value_to_repr(arguments->positional[0]), value_to_repr(allowed));
	return NONE;
}

static const ObjectClass validator_class = {.name = "function", .call = validator_call};

static Value
validation_any(Render *render, const Value *args)
{
	Validator *validator = object_create(&validator_class, sizeof(Validator));

	validator->allowed = args[0];
	return value_object(&validator->object);
}

static const Builtin validation_functions[] = {
    {"any", "*allowed", validation_any},
    {NULL},
};

static const FunctionGroup validation_group = {"validation", validation_functions};

static Value
make_validation(Context *context)
{
	return function_group_value(&validation_group, context);
}

const ContextName config_names[] = {
    {{"config"}, MACRO_PHASES, make_config},
    {{"validation"}, MACRO_PHASES, make_validation},
    {{NULL}},
};
