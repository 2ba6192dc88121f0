/*
 * invocation_names.c
 *		Names that describe the command being run: target, flags and their kin.
 */
#include "postgres.h"

#include "context/names.h"
#include "context/record.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/postmaster.h"
#include "value/datetime.h"
#include "value/text.h"
#include "value/yaml.h"

static Value
make_target(Context *context)
{
	const Target *target = &context->spec.invocation->target;
	const Manifest *manifest = context->spec.manifest;
	const char *profile = manifest != NULL && manifest->packages != NIL
	                          ? dict_get_string(manifest_root(manifest)->settings, "profile")
	                          : NULL;
	Value fields = value_dict();

	dict_set(fields, "host", value_string("localhost"));
	dict_set(fields, "port", value_int(PostPortNumber));
	dict_set(fields, "user", value_string(target->user));
	dict_set(fields, "database", value_string(target->database));
	dict_set(fields, "dbname", value_string(target->database));
	dict_set(fields, "schema", value_string(target->schema));
	dict_set(fields, "role", NONE);
	dict_set(fields, "search_path", NONE);
	dict_set(fields, "type", value_string("postgres"));
	dict_set(fields, "threads", value_int(target->threads));
	dict_set(fields, "name", value_string(target->name));
	dict_set(fields, "target_name", value_string(target->name));
	dict_set(fields, "profile_name",
	         value_string(profile != NULL ? profile : context->spec.invocation->project));
	return fields;
}

static Value
make_env(Context *context)
{
	return context_builtin(context, "target");
}

static Value
yaml_option(const char *text)
{
	return text != NULL ? value_from_yaml(text, NULL) : value_dict();
}

static Value
words_option(const char *text)
{
	Value words = string_split(value_string(text != NULL ? text : ""), NONE, -1);

	return value_tuple(list_count(words), list_items(words));
}

/* What both flags and invocation_args_dict hold, in lower case. */
static Value
common_options(const Options *options)
{
	Value fields = value_dict();

	/* Packages know only dbt's commands, and a check wants the SQL that a build would get. */
	dict_set(fields, "which",
	         value_string(command_name(options->command == COMMAND_CHECK ? COMMAND_BUILD
	                                                                     : options->command)));
	dict_set(fields, "invocation_command",
	         value_string(psprintf("dbt %s", options_to_command_line(options))));
	dict_set(fields, "full_refresh", value_bool(options->full_refresh));
	dict_set(fields, "store_failures", value_bool(options->store_failures));
	dict_set(fields, "empty", value_bool(options->empty));
	dict_set(fields, "fail_fast", value_bool(options->fail_fast));
	dict_set(fields, "quiet", value_bool(options->quiet));
	dict_set(fields, "warn_error", value_bool(options->warn_error));
	dict_set(fields, "warn_error_options", yaml_option(options->warn_error_options));
	dict_set(
	    fields, "indirect_selection",
	    value_string(options->indirect_selection != NULL ? options->indirect_selection : "eager"));
	dict_set(fields, "introspect", value_bool(true));
	dict_set(fields, "debug", value_bool(false));
	dict_set(fields, "use_colors", value_bool(false));
	dict_set(fields, "write_json", value_bool(false));
	dict_set(fields, "send_anonymous_usage_stats", value_bool(false));
	return fields;
}

static Value
make_flags(Context *context)
{
	const Manifest *manifest = context->spec.manifest;
	Value options = common_options(context->spec.invocation->options);
	Value flags = value_dict();

	dict_each(entry, options)
		dict_put(flags, string_upper(entry->key), entry->value);
	dict_set(flags, "REQUIRE_SQL_HEADER_IN_TEST_CONFIGS",
	         value_bool(manifest != NULL && value_is_true(manifest_flag(
	                                            manifest, "require_sql_header_in_test_configs"))));
	return flags;
}

static void
set_if_given(Value fields, const char *key, const char *text)
{
	if (text != NULL)
		dict_set(fields, key, value_string(text));
}

static Value
make_invocation_args(Context *context)
{
	static const char *const only_when_on[] = {"full_refresh", "store_failures", "fail_fast",
	                                           "warn_error", "debug"};
	const Invocation *invocation = context->spec.invocation;
	const Options *options = invocation->options;
	Value fields = common_options(options);

	for (size_t i = 0; i < lengthof(only_when_on); i++)
	{
		if (!value_is_true(dict_get(fields, only_when_on[i])))
			dict_remove(fields, value_string(only_when_on[i]));
	}
	dict_set(fields, "select", words_option(options->selection));
	dict_set(fields, "exclude", words_option(options->exclude));
	dict_set(fields, "resource_types", words_option(options->resource_type));
	dict_set(fields, "exclude_resource_types", words_option(options->exclude_resource_type));
	dict_set(fields, "vars",
	         invocation->vars.kind == VALUE_DICT ? value_copy(invocation->vars) : value_dict());
	set_if_given(fields, "selector", options->selector);
	set_if_given(fields, "target", options->target);
	set_if_given(fields, "event_time_start", options->event_time_start);
	set_if_given(fields, "event_time_end", options->event_time_end);
	set_if_given(fields, "sample", options->sample);
	set_if_given(fields, "macro", options->macro);
	if (options->macro != NULL)
		dict_set(fields, "args", yaml_option(options->args));
	if (options->threads > 0)
		dict_set(fields, "threads", value_int(options->threads));
	return fields;
}

static Value
describe_packages(const Manifest *manifest)
{
	Value packages = value_dict();
	ListCell *cell;

	foreach(cell, manifest->packages)
	{
		const Package *package = lfirst(cell);
		Value version = dict_get(package->settings, "version");
		Value fields = value_dict();

		dict_set(fields, "project_name", value_string(package->name));
		dict_set(fields, "version", value_is_absent(version) ? NONE : value_to_string(version));
		dict_set(packages, package->name, record_create(fields, NULL));
	}
	return packages;
}

/* dbt does not document this object; these are the fields that packages are known to read. */
Value
runtime_config_value(Context *context)
{
	const Package *root = manifest_root(context->spec.manifest);
	Value arguments = make_invocation_args(context);
	Value vars = value_dict();
	Value fields = value_dict();

	dict_update(vars, value_copy(dict_get(root->settings, "vars")));
	dict_set(fields, "project_name", value_string(root->name));
	dict_set(fields, "target_name", value_string(context->spec.invocation->target.name));
	dict_set(fields, "threads", value_int(context->spec.invocation->target.threads));
	dict_set(fields, "args", record_create(arguments, NULL));
	dict_set(fields, "cli_vars", dict_get(arguments, "vars"));
	dict_set(fields, "vars", record_create(vars, NULL));
	dict_set(fields, "dependencies", describe_packages(context->spec.manifest));
	return record_create(fields, NULL);
}

static Value
make_selected_resources(Context *context)
{
	Value selected = value_list();
	int index = -1;

	while ((index = bms_next_member(context->spec.selected, index)) >= 0)
		list_push(selected, value_string(manifest_node(context->spec.manifest, index)->unique_id));
	return selected;
}

static Value
make_project_name(Context *context)
{
	return value_string(manifest_root(context->spec.manifest)->name);
}

static Value
make_invocation_id(Context *context)
{
	return value_string(context->spec.invocation->invocation_id);
}

static Value
make_run_started_at(Context *context)
{
	return value_datetime(context->spec.invocation->started_at, zone_utc());
}

static Value
make_thread_id(Context *context)
{
	return value_string(MyBgworkerEntry != NULL ? psprintf("Thread-%d (worker)", MyProcPid)
	                                            : "MainThread");
}

static Value
make_dbt_version(Context *context)
{
	return value_string(DBT_VERSION);
}

const ContextName invocation_names[] = {
    {{"target"}, ALL_PHASES, make_target},
    {{"env"}, MACRO_PHASES, make_env},
    {{"flags"}, ALL_PHASES, make_flags},
    {{"invocation_args_dict"}, MACRO_PHASES, make_invocation_args},
    {{"selected_resources"}, MACRO_PHASES, make_selected_resources},
    {{"project_name"}, MANIFEST_PHASES, make_project_name},
    {{"invocation_id"}, ALL_PHASES, make_invocation_id},
    {{"run_started_at"}, ALL_PHASES, make_run_started_at},
    {{"thread_id"}, ALL_PHASES, make_thread_id},
    {{"dbt_version"}, ALL_PHASES, make_dbt_version},
    {{NULL}},
};
