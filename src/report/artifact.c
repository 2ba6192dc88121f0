/*
 * artifact.c
 *		The artifacts of a run: run_results.json and sources.json.
 */
#include "postgres.h"

#include "context/context.h"
#include "report/artifact.h"
#include "report/json_stream.h"
#include "utils/timestamp.h"

#define SCHEMA_ADDRESS "https://schemas.getdbt.com/dbt/%s.json"
#define METADATA_ENV_PREFIX "DBT_ENV_CUSTOM_ENV_"

/* The history does not say which worker ran a node. */
#define THREAD_ID "Thread-1"

static Value
artifact_time(TimestampTz instant)
{
	struct pg_tm clock;
	fsec_t microseconds;

	timestamp2tm(instant, NULL, &clock, &microseconds, NULL, NULL);
	return value_string(psprintf("%04d-%02d-%02dT%02d:%02d:%02d.%06dZ", clock.tm_year, clock.tm_mon,
	                             clock.tm_mday, clock.tm_hour, clock.tm_min, clock.tm_sec,
	                             microseconds));
}

Value
artifact_begin(const Subject *subject, const char *schema)
{
	const Invocation *invocation = subject->invocation;
	Value artifact = value_dict();
	Value metadata = value_dict();
	Value env = value_dict();

	dict_each(variable, invocation->env)
	{
		const char *name = value_to_cstring(variable->key);

		if (strncmp(name, METADATA_ENV_PREFIX, strlen(METADATA_ENV_PREFIX)) == 0)
			dict_set(env, name + strlen(METADATA_ENV_PREFIX), value_to_string(variable->value));
	}
	dict_set(metadata, "dbt_schema_version", value_string(psprintf(SCHEMA_ADDRESS, schema)));
	dict_set(metadata, "dbt_version", value_string(DBT_VERSION));
	dict_set(metadata, "generated_at", artifact_time(GetCurrentTimestamp()));
	dict_set(metadata, "invocation_id", value_string(invocation->invocation_id));
	dict_set(metadata, "invocation_started_at", artifact_time(invocation->started_at));
	dict_set(metadata, "env", env);
	dict_set(artifact, "metadata", metadata);
	return artifact;
}

/* Of a run or a result; a run that has not ended has taken no time. */
static Value
duration_of(Value row)
{
	Value end = dict_get(row, "finished_at");

	if (value_is_absent(end))
		return value_float(0);
	return value_float((double) (end.integer - dict_get(row, "started_at").integer) /
	                   USECS_PER_SEC);
}

/* Compiling is not timed apart, and is shown as taking no time. */
static Value
timing_of(Value row)
{
	Value timing = value_list();

	for (int executing = 0; executing <= 1; executing++)
	{
		Value phase = value_dict();

		dict_set(phase, "name", value_string(executing ? "execute" : "compile"));
		dict_set(phase, "started_at", artifact_time(dict_get(row, "started_at").integer));
		dict_set(phase, "completed_at",
		         artifact_time(dict_get(row, executing ? "finished_at" : "started_at").integer));
		list_push(timing, phase);
	}
	return timing;
}

static Value
adapter_response_of(Value row)
{
	Value response = value_dict();

	if (!value_is_absent(dict_get(row, "rows_affected")))
	{
		dict_set(response, "_message", dict_get(row, "message"));
		dict_set(response, "rows_affected", dict_get(row, "rows_affected"));
	}
	return response;
}

static bool
has_status(Value row, const char *status)
{
	return strcmp(dict_get_string(row, "status"), status) == 0;
}

static Value
begin_result(Value row)
{
	Value result = value_dict();

	dict_set(result, "unique_id", dict_get(row, "unique_id"));
	dict_set(result, "status", dict_get(row, "status"));
	dict_set(result, "timing", has_status(row, "skipped") ? value_list() : timing_of(row));
	dict_set(result, "thread_id", value_string(THREAD_ID));
	dict_set(result, "execution_time", duration_of(row));
	dict_set(result, "adapter_response", adapter_response_of(row));
	return result;
}

static Value
or_none(Value value)
{
	return value_is_absent(value) ? NONE : value;
}

static Value
run_result(const Resource *node, Value row)
{
	Value result = begin_result(row);
	Value sql = dict_get(row, "compiled_sql");

	dict_set(result, "message", dict_get(row, "message"));
	dict_set(result, "failures", dict_get(row, "failures"));
	dict_set(result, "compiled", value_is_absent(sql) ? NONE : value_bool(true));
	dict_set(result, "compiled_code", sql);
	dict_set(result, "relation_name",
	         node != NULL && node_has_relation(node) ? value_string(node_relation_name(node))
	                                                 : NONE);
	dict_set(result, "batch_results", or_none(dict_get(dict_get(row, "details"), "batch_results")));
	return result;
}

static Value
source_result(const Resource *node, Value row)
{
	Value details = dict_get(row, "details");
	Value result;

	if (value_is_absent(details) || node == NULL)
	{
		result = value_dict();
		dict_set(result, "unique_id", dict_get(row, "unique_id"));
		dict_set(result, "error", dict_get(row, "message"));
		dict_set(result, "status", value_string("runtime error"));
		return result;
	}
	result = begin_result(row);
	dict_set(result, "max_loaded_at", dict_get(details, "max_loaded_at"));
	dict_set(result, "snapshotted_at", dict_get(details, "snapshotted_at"));
	dict_set(result, "max_loaded_at_time_ago_in_s", dict_get(details, "age"));
	dict_set(result, "criteria", node_setting(node, "freshness"));
	return result;
}

/* A build with check_freshness has results of both kinds. */
static JsonStream
write_run(const Subject *subject, const char *schema, bool of_sources)
{
	JsonStream stream = json_stream_begin(artifact_begin(subject, schema));

	json_stream_open(&stream, "results", '[');
	list_each(row, subject->results)
	{
		const Resource *node =
		    manifest_find_node(subject->manifest, dict_get_string(*row, "unique_id"));

		if ((strcmp(dict_get_string(*row, "resource_type"), "source") == 0) != of_sources)
			continue;
		if (!of_sources)
			json_stream_put(&stream, NULL, run_result(node, *row));
		else if (!has_status(*row, "skipped"))
			json_stream_put(&stream, NULL, source_result(node, *row));
	}
	json_stream_close(&stream, ']');
	json_stream_put(&stream, "elapsed_time", duration_of(subject->run));
	return stream;
}

char *
artifact_run_results(const Subject *subject)
{
	Context *context = context_create(&(ContextSpec){.phase = PHASE_PARSE,
	                                                 .invocation = subject->invocation,
	                                                 .manifest = subject->manifest,
	                                                 .package = manifest_root(subject->manifest)});
	Value arguments = context_get(context, "invocation_args_dict");
	JsonStream stream = write_run(subject, "run-results/v6", false);

	json_stream_put(&stream, "args", arguments);
	return json_stream_end(&stream);
}

char *
artifact_sources(const Subject *subject)
{
	JsonStream stream = write_run(subject, "sources/v3", true);

	return json_stream_end(&stream);
}
