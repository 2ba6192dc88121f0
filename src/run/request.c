/*
 * request.c
 *		What a caller asks for, once its rights have been checked.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/timestamp.h"

#include "base/datum.h"
#include "base/transaction.h"
#include "catalog/target.h"
#include "run/request.h"
#include "run/session.h"
#include "value/yaml.h"

static void
override_with(Value values, const char *option, const char *yaml)
{
	Value given = yaml ? value_from_yaml(yaml, option) : NONE;

	if (!value_is_absent(given) && given.kind != VALUE_DICT)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s must map names to values, not be a %s", option, value_type_name(given)),
		        errhint("Write it as {\"name\": \"value\"}."));
	dict_each(entry, given)
		dict_put(values, entry->key, entry->value);
}

static const char *
random_uuid(void)
{
	LOCAL_FCINFO(no_arguments, 0);

	InitFunctionCallInfoData(*no_arguments, NULL, 0, InvalidOid, NULL, NULL);
	return datum_to_value(gen_random_uuid(no_arguments), UUIDOID).string;
}

Request
request_create(const Options *options)
{
	Project project = project_open(options->project);
	Invocation *invocation = palloc0(sizeof(Invocation));

	if (!OidIsValid(project.owner))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		        errmsg("the role that owned project \"%s\" no longer exists", project.name),
		        errhint("Set another owner in xform.projects."));

	invocation->project = project.name;
	invocation->options = options;
	invocation->invocation_id = random_uuid();
	invocation->started_at = GetCurrentTimestamp();
	target_apply(&project, options->target, invocation);
	if (options->threads > 0)
		invocation->target.threads = options->threads;
	override_with(invocation->vars, "vars", options->vars);
	override_with(invocation->env, "env", options->env);

	return (Request){.invocation = invocation,
	                 .owner = project.owner,
	                 .owner_is_superuser = superuser_arg(project.owner),
	                 .shared_settings = session_shared_settings()};
}

Link *
request_launch_worker(const Request *request, const char *function, const char *type)
{
	return link_launch((LinkSpec){.function = function,
	                              .type = type,
	                              .database = MyDatabaseId,
	                              .role = request->owner,
	                              .is_superuser = request->owner_is_superuser});
}

Value
request_to_value(const Request *request)
{
	Value value = value_dict();

	dict_set(value, "invocation", invocation_to_value(request->invocation));
	dict_set(value, "owner", value_int(request->owner));
	dict_set(value, "owner_is_superuser", value_bool(request->owner_is_superuser));
	dict_set(value, "caller_pid", value_int(request->caller_pid));
	dict_set(value, "retry_of", value_int(request->retry_of));
	dict_set(value, "shared_settings", request->shared_settings);
	return value;
}

static void
take_on_settings(void *arg)
{
	const Request *request = arg;

	session_start_worker(&request->invocation->target, request->shared_settings);
}

Request
request_accept(Value value)
{
	Request request = {.invocation = invocation_from_value(dict_get(value, "invocation")),
	                   .owner = (Oid) dict_get(value, "owner").integer,
	                   .owner_is_superuser = value_is_true(dict_get(value, "owner_is_superuser")),
	                   .caller_pid = (int) dict_get(value, "caller_pid").integer,
	                   .retry_of = dict_get(value, "retry_of").integer,
	                   .shared_settings = dict_get(value, "shared_settings")};

	transaction_run(take_on_settings, &request);
	return request;
}
