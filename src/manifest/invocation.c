/*
 * invocation.c
 *		One command, and its policy for warnings.
 */
#include "postgres.h"

#include "common/bytes.h"
#include "common/suggest.h"
#include "manifest/invocation.h"
#include "manifest/pack.h"
#include "value/json.h"
#include "value/yaml.h"

typedef enum WarningAction
{
	WARNING_SHOWN,
	WARNING_RAISED,
	WARNING_SILENCED
} WarningAction;

/* The keys of warn_error_options.  Of two that name the same event, the earlier wins. */
static const struct
{
	const char *key;
	WarningAction action;
} warning_lists[] = {
    {"silence", WARNING_SILENCED}, {"warn", WARNING_SHOWN},     {"exclude", WARNING_SHOWN},
    {"error", WARNING_RAISED},     {"include", WARNING_RAISED},
};

static const PackedField invocation_fields[] = {
    FIELD(Invocation, project, STRING),
    FIELD(Invocation, target.name, STRING),
    FIELD(Invocation, target.database, STRING),
    FIELD(Invocation, target.schema, STRING),
    FIELD(Invocation, target.user, STRING),
    FIELD(Invocation, target.timezone, STRING),
    FIELD(Invocation, target.search_path, STRING),
    FIELD(Invocation, target.threads, INT),
    FIELD(Invocation, vars, VALUE),
    FIELD(Invocation, env, VALUE),
    FIELD(Invocation, invocation_id, STRING),
    FIELD(Invocation, started_at, INT64),
    FIELD(Invocation, run_id, INT64),
    {NULL},
};

Value
invocation_to_value(const Invocation *invocation)
{
	Value value = fields_to_dict(invocation_fields, invocation);

	dict_set(value, "options", value_string(options_to_command_line(invocation->options)));
	return value;
}

Invocation *
invocation_from_value(Value value)
{
	Invocation *invocation = palloc0(sizeof(Invocation));

	fields_from_dict(invocation_fields, invocation, value);
	invocation->options = options_from_command_line(dict_get_string(value, "options"));
	return invocation;
}

static void
check_warning_list(const char *key, Value events)
{
	Suggestion suggestion = {.wanted = key};

	for (size_t i = 0; i < lengthof(warning_lists); i++)
	{
		if (strcmp(warning_lists[i].key, key) != 0)
			suggestion_offer(&suggestion, warning_lists[i].key);
		else if (value_is_absent(events) || value_is_sequence(events) ||
		         events.kind == VALUE_STRING)
			return;
		else
			runtime_raise(FAULT_TYPE, "\"%s\" in warn_error_options must be a list of warnings",
			              key);
	}
	runtime_raise_with_hint(FAULT_VALUE, suggestion_hint(&suggestion),
	                        "unknown key \"%s\" in warn_error_options", key);
}

/* A dict, or absent. */
static Value
read_warning_policy(const Options *options)
{
	Value policy;

	if (options->warn_error_options == NULL)
		return NONE;
	policy = value_try_from_yaml(options->warn_error_options);
	if (policy.kind != VALUE_DICT && policy.kind != VALUE_NONE)
		runtime_raise_with_hint(FAULT_TYPE, "An example is {error: all, silence: [NothingToDo]}.",
		                        "warn_error_options must be a YAML dictionary");
	dict_each(entry, policy)
		check_warning_list(value_to_cstring(entry->key), entry->value);
	return policy;
}

Invocation *
invocation_with_flags(const Invocation *invocation, Value flags)
{
	Invocation *copy = palloc(sizeof(Invocation));
	Options *options = palloc(sizeof(Options));
	Value mode = dict_get(flags, "indirect_selection");
	Value policy = dict_get(flags, "warn_error_options");

	*options = *invocation->options;
	options->fail_fast |= value_is_true(dict_get(flags, "fail_fast"));
	options->warn_error |= value_is_true(dict_get(flags, "warn_error"));
	if (options->indirect_selection == NULL && !value_is_absent(mode))
		options_set(options, "indirect_selection", value_to_cstring(mode));
	if (options->warn_error_options == NULL && !value_is_absent(policy))
		options->warn_error_options = value_to_json(policy, (JsonStyle){0});
	read_warning_policy(options);
	*copy = *invocation;
	copy->options = options;
	return copy;
}

static bool
events_include(Value events, const char *name)
{
	Value wanted = value_string(name);

	return value_is_sequence(events) ? value_contains(events, wanted)
	                                 : value_equals(events, wanted);
}

static WarningAction
warning_action(const Options *options, const char *event)
{
	Value policy = read_warning_policy(options);

	/* The most specific name for the event decides. */
	const char *const names[] = {event, strstr(event, "Deprecation") ? "Deprecations" : event,
	                             "all", "*"};

	for (size_t name = 0; name < lengthof(names); name++)
		for (size_t list = 0; list < lengthof(warning_lists); list++)
			if (events_include(dict_get(policy, warning_lists[list].key), names[name]))
				return warning_lists[list].action;
	return options->warn_error ? WARNING_RAISED : WARNING_SHOWN;
}

bool
invocation_warning_is_error(const Invocation *invocation, const char *event)
{
	return warning_action(invocation->options, event) == WARNING_RAISED;
}

bool
invocation_warning_is_silenced(const Invocation *invocation, const char *event)
{
	return warning_action(invocation->options, event) == WARNING_SILENCED;
}

void
invocation_warn_with_hint(const Invocation *invocation, const char *event, Place place,
                          const char *hint, const char *message)
{
	WarningAction action = warning_action(invocation->options, event);
	PlaceFrame frame;

	if (action == WARNING_SILENCED)
		return;
	if (action == WARNING_RAISED)
	{
		if (place.path != NULL)
			place_push(&frame, place, NULL);
		runtime_raise_with_hint(
		    FAULT_RAISED,
		    hint != NULL ? hint : psprintf("The warning %s is set to be an error.", event), "%s",
		    message);
	}
	if (place.path != NULL)
		message = psprintf("%s:%d: %s", place.path, place.line, message);
	ereport(WARNING, errmsg("%s", message), hint != NULL ? errhint("%s", hint) : 0);
}

void
invocation_warn(const Invocation *invocation, const char *event, Place place, const char *format,
                ...)
{
	va_list arguments;
	const char *message;

	va_start(arguments, format);
	message = bytes_format(format, arguments);
	va_end(arguments);
	invocation_warn_with_hint(invocation, event, place, NULL, message);
}
