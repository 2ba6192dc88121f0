/*
 * state.c
 *		Finding the other environment, and reading its nodes, results and sources.
 */
#include "postgres.h"

#include "catalog/files.h"
#include "catalog/past.h"
#include "catalog/target.h"
#include "graph/state.h"
#include "parse/parse.h"
#include "utils/guc.h"
#include "value/datetime.h"
#include "value/json.h"

static const char *const node_sections[] = {"nodes",         "sources",        "exposures",
                                            "functions",     "metrics",        "unit_tests",
                                            "saved_queries", "semantic_models"};

static bool
holds_artifacts(const char *name)
{
	Project project;

	if (!project_is_visible(name))
		return false;
	project = project_open(name);
	return !files_exists(&project, "dbt_project.yml") &&
	       (files_exists(&project, "manifest.json") || files_exists(&project, "run_results.json") ||
	        files_exists(&project, "sources.json"));
}

static State *
open_state(const Manifest *manifest, const Invocation *invocation, const char *name)
{
	State *state = palloc(sizeof(State));
	Value environments;
	ListCell *cell;

	*state = (State){.manifest = manifest, .invocation = invocation, .name = name};
	if (holds_artifacts(name))
	{
		state->artifacts = value_dict();
		foreach(cell, files_read(name))
		{
			const ProjectFile *file = lfirst(cell);

			dict_set(state->artifacts, file->path, value_string(file->content));
		}
		return state;
	}
	environments = past_environments(name, invocation->project, manifest_root(manifest)->name);
	list_each(environment, environments)
	{
		state->project = dict_get_string(*environment, "project");
		state->target = dict_get_string(*environment, "target");
		if (project_is_visible(state->project))
			return state;
	}
	runtime_raise_with_hint(
	    FAULT_UNDEFINED,
	    "A state is a target, a project or project/target in xform.runs, or with the client a "
	    "folder of artifacts.",
	    "state \"%s\" names nothing that has run and that role \"%s\" may see", name,
	    invocation->target.user);
}

/* The kind is as in the address of its schema. */
static Value
read_artifact(const State *state, const char *file, const char *kind)
{
	const char *text = dict_get_string(state->artifacts, file);
	const char *schema;
	Value artifact;

	if (text == NULL)
		runtime_raise(FAULT_UNDEFINED, "state \"%s\" has no %s", state->name, file);
	artifact = value_from_json(text + strcspn(text, "{"));
	schema = dict_get_string(dict_get(artifact, "metadata"), "dbt_schema_version");
	if (schema == NULL || strstr(schema, psprintf("/%s/", kind)) == NULL)
		runtime_raise(FAULT_VALUE, "%s of state \"%s\" is not %s", file, state->name,
		              artifact.kind == VALUE_UNDEFINED ? "valid JSON" : "that artifact of dbt's");
	return artifact;
}

static Value
require_run(const State *state, RunSort sort)
{
	Value run = past_latest_run(state->project, state->target, sort);

	if (value_is_absent(run))
		runtime_raise(FAULT_UNDEFINED, "target \"%s\" of project \"%s\" has no %s", state->target,
		              state->project, sort == RUN_BUILT ? "successful build" : "run");
	return run;
}

/* From a list of dicts, or the values of a dict. */
static Value
pick_by_unique_id(Value records, const char *key)
{
	Value picked = value_dict();
	Value items = records.kind == VALUE_DICT ? dict_values(records) : records;

	list_each(record, items)
		if (dict_get_string(*record, "unique_id") != NULL)
			dict_put(picked, dict_get(*record, "unique_id"), dict_get(*record, key));
	return picked;
}

static void
read_manifest(State *state)
{
	Value manifest = read_artifact(state, "manifest.json", "manifest");

	state->macros = pick_by_unique_id(dict_get(manifest, "macros"), "macro_sql");
	for (size_t i = 0; i < lengthof(node_sections); i++)
		dict_each(node, dict_get(manifest, node_sections[i]))
			dict_put(state->nodes, node->key, node->value);
}

/* A run's env argument is not kept, so this run's stands in for it. */
static const Manifest *
parse_run(const State *state, Value run)
{
	Project project = project_open(state->project);
	Invocation invocation = *state->invocation;
	Value env = dict_copy(invocation.env);
	Problems problems = {0};
	int settings = NewGUCNestLevel();
	const Manifest *manifest;

	invocation.project = project.name;
	invocation.options = options_from_command_line(dict_get_string(run, "command_line"));
	target_apply(&project, state->target, &invocation);
	dict_update(env, invocation.env);
	invocation.env = env;
	invocation.vars = dict_get(run, "vars");

	/* Its warnings are not this run's. */
	set_config_option("client_min_messages", "error", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
	                  true, 0, false);
	manifest = parse_project(past_files(dict_get(run, "run_id").integer), &invocation, &problems);
	AtEOXact_GUC(false, settings);
	if (problems.messages != NIL)
		ereport(ERROR, errcode(problems.sqlerrcode),
		        errmsg("the files of state \"%s\" cannot be parsed here", state->name),
		        errdetail_internal("%s", (const char *) linitial(problems.messages)));
	return manifest;
}

static void
read_run(State *state)
{
	Value run = require_run(state, RUN_BUILT);
	const Manifest *manifest = parse_run(state, run);
	ListCell *cell;

	if (!state->invocation->options->quiet)
		ereport(NOTICE,
		        errmsg("the state is run %s: target \"%s\" of project \"%s\"",
		               value_to_cstring(dict_get(run, "run_id")), state->target, state->project));
	foreach(cell, manifest->nodes)
	{
		const Resource *node = lfirst(cell);
		Value fields = node_fields(node);

		/* Unlike an artifact, this can tell whether a seed too large for a checksum has changed. */
		if (node->csv != NULL)
			dict_set(fields, "csv", value_string(node->csv));
		dict_set(state->nodes, node->unique_id, fields);
	}
	state->macros = value_dict();
	foreach(cell, manifest->macros)
	{
		const Macro *macro = lfirst(cell);

		dict_set(state->macros, macro->unique_id, value_string(macro->text));
	}
}

static bool
is_artifacts(const State *state)
{
	return state->artifacts.kind == VALUE_DICT;
}

Value
state_nodes(State *state)
{
	if (state->nodes.kind == VALUE_UNDEFINED)
	{
		MemoryContext previous = MemoryContextSwitchTo(state->manifest->memory);

		state->nodes = value_dict();
		if (is_artifacts(state))
			read_manifest(state);
		else
			read_run(state);
		MemoryContextSwitchTo(previous);
	}
	return state->nodes;
}

Value
state_macros(State *state)
{
	state_nodes(state);
	return state->macros;
}

const char *
state_result(State *state, const Resource *node)
{
	if (state->results.kind == VALUE_UNDEFINED)
	{
		MemoryContext previous = MemoryContextSwitchTo(state->manifest->memory);

		state->results = pick_by_unique_id(
		    is_artifacts(state)
		        ? dict_get(read_artifact(state, "run_results.json", "run-results"), "results")
		        : past_results(dict_get(require_run(state, RUN_OF_NODES), "run_id").integer),
		    "status");
		MemoryContextSwitchTo(previous);
	}
	return dict_get_string(state->results, node->unique_id);
}

/* An environment's own later checks do not count: its tables have only what it last built from. */
static Value
old_load_times(const State *state)
{
	Value built;

	if (is_artifacts(state))
		return dict_get(read_artifact(state, "sources.json", "sources"), "results");
	built = past_latest_run(state->project, state->target, RUN_BUILT);
	return value_is_absent(built)
	           ? NONE
	           : past_load_times(state->project, state->target, dict_get(built, "run_id").integer);
}

static bool
find_load_time(Value times, const Resource *source, int64 *instant)
{
	const char *text = dict_get_string(times, source->unique_id);

	return text != NULL && datetime_to_microseconds(datetime_from_iso(text), instant);
}

bool
state_source_is_fresher(State *state, const Resource *source)
{
	const Invocation *invocation = state->invocation;
	int64 before;
	int64 now;

	if (state->new_load_times.kind == VALUE_UNDEFINED)
	{
		MemoryContext previous = MemoryContextSwitchTo(state->manifest->memory);
		Value checks = past_load_times(invocation->project, invocation->target.name, PG_INT64_MAX);

		if (list_count(checks) == 0)
			runtime_raise_with_hint(FAULT_UNDEFINED, "Run \"source freshness\" first.",
			                        "target \"%s\" has not checked its sources",
			                        invocation->target.name);
		state->new_load_times = pick_by_unique_id(checks, "max_loaded_at");
		state->old_load_times = pick_by_unique_id(old_load_times(state), "max_loaded_at");
		MemoryContextSwitchTo(previous);
	}
	return find_load_time(state->new_load_times, source, &now) &&
	       (!find_load_time(state->old_load_times, source, &before) || now > before);
}

State *
state_require(const Manifest *manifest, const char *method)
{
	if (manifest->state == NULL)
		runtime_raise_with_hint(FAULT_UNDEFINED, "Name one with the option \"state\".",
		                        "the selection method \"%s\" has no state to compare with", method);
	return manifest->state;
}

static void
set_defer_relation(Resource *node, Value old)
{
	static const char *const keys[] = {"database",      "schema",        "alias",
	                                   "relation_name", "resource_type", "name"};
	Value relation = value_dict();

	/* An ephemeral model has no relation_name. */
	for (size_t i = 0; i < lengthof(keys); i++)
	{
		if (dict_get_string(old, keys[i]) == NULL)
			return;
		dict_set(relation, keys[i], dict_get(old, keys[i]));
	}
	node->properties = dict_copy(node->properties);
	dict_set(node->properties, "defer_relation", relation);
}

void
state_attach(Manifest *manifest, const Invocation *invocation)
{
	const Options *options = invocation->options;
	MemoryContext previous = MemoryContextSwitchTo(manifest->memory);
	ListCell *cell;

	if (options->state != NULL)
		manifest->state = open_state(manifest, invocation, options->state);
	if (options->defer || options->command == COMMAND_CLONE)
	{
		Value nodes = state_nodes(options->defer_state != NULL
		                              ? open_state(manifest, invocation, options->defer_state)
		                              : manifest->state);

		foreach(cell, manifest->nodes)
		{
			Resource *node = lfirst(cell);

			if (node_is_one_of(node, REFABLE_TYPES | TYPE_BIT(FUNCTION)))
				set_defer_relation(node, dict_get(nodes, node->unique_id));
		}
	}
	MemoryContextSwitchTo(previous);
}
