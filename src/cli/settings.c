/*
 * settings.c
 *		Reading and rendering profiles.yml, packages.yml and the paths in dbt_project.yml.
 */
#include "common/runtime.h"

#include "cli/disk.h"
#include "cli/settings.h"
#include "common/project_file.h"
#include "jinja/jinja.h"
#include "value/text.h"
#include "value/yaml.h"

static Value vars;

Value
settings_read(const char *path)
{
	Value content = disk_read(path);
	Value document = NONE;

	if (content.kind == VALUE_STRING)
	{
		project_file_check_content(path, content.string, content.length);
		document = value_from_yaml(content.string, path);
	}
	if (document.kind != VALUE_DICT && document.kind != VALUE_NONE)
		runtime_raise(FAULT_RAISED, "%s:1: file must hold keys and their values", path);
	return value_to_dict(document);
}

void
settings_use_vars(const char *text)
{
	vars = text != NULL ? value_try_from_yaml(text) : UNDEFINED;
}

static Value
call_env_var(Render *render, const Value *args)
{
	const char *value = getenv(string_require(args[0], "env_var()").string);

	if (value == NULL && args[1].kind == VALUE_NONE)
		runtime_raise_with_hint(FAULT_RAISED, "Export it, or put it in a file named .env.",
		                        "required environment variable \"%s\" is not set", args[0].string);
	return value != NULL ? value_string(value) : args[1];
}

static Value
call_var(Render *render, const Value *args)
{
	Value value = value_get_item(vars, args[0]);

	if (value.kind == VALUE_UNDEFINED && !value_is_given(args[1]))
		runtime_raise_with_hint(FAULT_RAISED, "Give it with --vars.", "required var %s is not set",
		                        value_to_repr(args[0]));
	return value.kind != VALUE_UNDEFINED ? value : args[1];
}

static Value
resolve(void *host, const char *name)
{
	static const Builtin functions[] = {
	    {"env_var", "var, default=none", call_env_var},
	    {"var", "var_name, default=undefined", call_var},
	    {NULL},
	};
	const Builtin *function = builtin_find(functions, name);

	return function != NULL ? value_builtin(function) : UNDEFINED;
}

Value
settings_render(Value value, Place place)
{
	Value rendered = value.kind == VALUE_DICT   ? value_dict()
	                 : value.kind == VALUE_LIST ? value_list()
	                                            : value;

	if (value.kind == VALUE_STRING && template_has_tags(value.string))
		return render_template_native(render_create((RenderSettings){resolve}),
		                              template_parse(value.string, place));
	list_each(item, value)
		list_push(rendered, settings_render(*item, place));
	dict_each(entry, value)
		dict_put(rendered, entry->key,
		         settings_render(entry->value, (Place){place.path, entry->line}));
	return rendered;
}

Value
settings_get(Value dict, const char *key, const char *path)
{
	const DictEntry *entry = dict_find(dict, value_string(key));

	return entry != NULL ? settings_render(entry->value, (Place){path, entry->line}) : UNDEFINED;
}

const char *
settings_text(Value dict, const char *key, const char *path)
{
	Value value = settings_get(dict, key, path);

	return value_is_absent(value) ? NULL : value_to_cstring(value);
}
