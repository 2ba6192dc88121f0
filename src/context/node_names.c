/*
 * node_names.c
 *		Names that describe the node being rendered: model, this, its hooks and a test's arguments.
 */
#include "postgres.h"

#include "context/column.h"
#include "context/names.h"
#include "context/relation.h"
#include "manifest/config.h"
#include "value/text.h"

/* A test's argument that is one call of these needs no braces around it. */
static const char *const bare_functions[] = {"env_var", "ref", "var", "source", "doc"};

/* dbt leaves out of "model" the fields that are none, but not the entries of a user's own dict. */
static void
omit_none(Value fields)
{
	for (int i = dict_count(fields) - 1; i >= 0; i--)
	{
		if (dict_entries(fields)[i].value.kind == VALUE_NONE)
			dict_remove(fields, dict_entries(fields)[i].key);
	}
}

static void
prepare_columns(Value model)
{
	Value columns = dict_get(model, "columns");
	bool alias_types = value_is_true(dict_get(dict_get(model, "contract"), "alias_types"));

	dict_each(column, columns)
	{
		const char *type = dict_get_string(column->value, "data_type");

		omit_none(column->value);
		if (alias_types && type != NULL)
			dict_set(column->value, "data_type", value_string(column_translate_type(type)));
	}
}

static void
set_compiled_fields(Value model, Value sql)
{
	if (model.kind != VALUE_DICT || sql.kind != VALUE_STRING)
		return;
	dict_set(model, "compiled", value_bool(true));
	dict_set(model, "compiled_code", sql);
	dict_set(model, "compiled_sql", sql);
}

static Value
make_model(Context *context)
{
	Value model;

	if (context->spec.node == NULL)
	{
		model = value_dict();
		dict_set(model, "resource_type", value_string("macro"));
		dict_set(model, "package_name", value_string(context->spec.package->name));
		return model;
	}

	model = node_to_value(context->spec.node);
	omit_none(model);
	omit_none(dict_get(model, "config"));
	prepare_columns(model);
	set_compiled_fields(model, value_string(context->compiled_code.text));
	if (context->spec.batch.kind != VALUE_UNDEFINED)
		dict_set(model, "batch", context->spec.batch);
	return model;
}

void
context_set_compiled_code(Context *context, const SqlText *sql)
{
	Value text = value_string(sql->text);

	context->compiled_code = *sql;
	context_set(context, "sql", text);
	context_set(context, "compiled_code", text);
	set_compiled_fields(dict_get(context->builtins, "model"), text);
}

static Value
make_this(Context *context)
{
	const Resource *node = context->spec.node;

	if (node == NULL)
		return UNDEFINED;
	return node->type == RESOURCE_OPERATION ? NONE : relation_to_value(relation_of_node(node));
}

static Value
make_defer_relation(Context *context)
{
	const Resource *node = context->spec.node;
	RelationName name;

	return node != NULL && relation_of_state(node, &name) ? relation_to_value(name) : NONE;
}

static Value
make_source_node(Context *context)
{
	const Resource *node = context->spec.node;

	return node != NULL && node->type == RESOURCE_SOURCE ? context_builtin(context, "model")
	                                                     : UNDEFINED;
}

static Value
make_database(Context *context)
{
	const Resource *node = context->spec.node;

	return value_string(node != NULL && node->database != NULL
	                        ? node->database
	                        : context->spec.invocation->target.database);
}

static Value
make_schema(Context *context)
{
	const Resource *node = context->spec.node;

	return value_string(node != NULL && node->schema != NULL
	                        ? node->schema
	                        : context->spec.invocation->target.schema);
}

static Value
copy_hooks(const Context *context, const char *key)
{
	Value hooks;

	if (context->spec.node == NULL)
		return NONE;
	hooks = config_hooks(context->spec.node, key);
	return hooks.kind == VALUE_LIST ? value_copy(hooks) : value_list();
}

static Value
make_pre_hooks(Context *context)
{
	return copy_hooks(context, "pre-hook");
}

static Value
make_post_hooks(Context *context)
{
	return copy_hooks(context, "post-hook");
}

static Value
make_execute(Context *context)
{
	return value_bool(context->spec.phase == PHASE_EXECUTE);
}

static Value
make_none(Context *context)
{
	return NONE;
}

/* Whether the text is one line of the form "ref(...)". */
static bool
is_bare_call(Value text)
{
	Value call = string_strip(text, NONE, STRIP_BOTH);

	if (call.length == 0 || call.string[call.length - 1] != ')')
		return false;
	for (size_t i = 0; i < lengthof(bare_functions); i++)
	{
		size_t length = strlen(bare_functions[i]);
		const char *rest;

		if (strncmp(call.string, bare_functions[i], length) != 0)
			continue;
		rest = call.string + length + strspn(call.string + length, " \t\r\n");
		return rest[0] == '(' && rest[1] != ')' && strchr(rest, '\n') == NULL;
	}
	return false;
}

/* A copy of a test's argument, with every string in it rendered. */
static Value
render_argument(Context *context, Value argument)
{
	Value copy;

	runtime_check_stack();
	if (argument.kind == VALUE_DICT)
	{
		copy = value_dict();
		dict_each(entry, argument)
			dict_put(copy, entry->key, render_argument(context, entry->value));
		return copy;
	}
	if (value_is_sequence(argument))
	{
		copy = value_list();
		list_each(item, argument)
			list_push(copy, render_argument(context, *item));
		return copy;
	}
	if (argument.kind != VALUE_STRING)
		return argument;

	if (is_bare_call(argument))
		return render_expression(context->render, argument.string, context->spec.node->place);
	if (!template_has_tags(argument.string))
		return argument;
	return render_template_native(context->render,
	                              template_parse(argument.string, context->spec.node->place));
}

static Value
make_test_arguments(Context *context)
{
	const Resource *node = context->spec.node;
	Value written =
	    node != NULL ? dict_get(dict_get(node->properties, "test_metadata"), "kwargs") : UNDEFINED;
	Value arguments;

	if (written.kind != VALUE_DICT)
		return UNDEFINED;

	arguments = value_dict();
	dict_each(entry, written)
	{
		bool verbatim = entry->value.kind == VALUE_STRING &&
		                value_equals(entry->key, value_string("column_name"));

		dict_put(arguments, entry->key,
		         verbatim ? entry->value : render_argument(context, entry->value));
	}
	return arguments;
}

const ContextName node_names[] = {
    {{"model"}, MACRO_PHASES, make_model},
    {{"this"}, MACRO_PHASES, make_this},
    {{"source_node"}, MACRO_PHASES, make_source_node},
    {{"database"}, MACRO_PHASES, make_database},
    {{"schema"}, MACRO_PHASES, make_schema},
    {{"pre_hooks"}, MACRO_PHASES, make_pre_hooks},
    {{"post_hooks"}, MACRO_PHASES, make_post_hooks},
    {{"execute"}, MACRO_PHASES, make_execute},
    {{"sql"}, MACRO_PHASES, make_none},
    {{"compiled_code"}, MACRO_PHASES, make_none},
    {{"defer_relation"}, MACRO_PHASES, make_defer_relation},
    {{"_dbt_generic_test_kwargs"}, MACRO_PHASES, make_test_arguments},
    {{NULL}},
};
