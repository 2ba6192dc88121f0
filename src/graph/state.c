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
#include "utils/memutils.h"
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

	*state = (State){.manifest = manifest, .invocation = invocation, .name = name};
	state->is_artifacts = holds_artifacts(name);
	if (state->is_artifacts)
		return state;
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

/* As values, a large project's artifact would take many times its text. */
typedef struct Artifact
{
	const char *text;
	Value sections; /* their offsets */
} Artifact;

static NO_RETURN void
refuse_artifact(const State *state, const char *file, const char *expected)
{
	runtime_raise(FAULT_VALUE, "%s of state \"%s\" is not %s", file, state->name, expected);
}

/* The kind is as in the address of its schema. */
static Artifact
open_artifact(State *state, const char *file, const char *kind)
{
	Artifact artifact = {0};
	const char *schema;
	ListCell *cell;

	if (state->files == NIL)
		state->files = files_read(state->name);
	foreach(cell, state->files)
		if (strcmp(((const ProjectFile *) lfirst(cell))->path, file) == 0)
			artifact.text = ((const ProjectFile *) lfirst(cell))->content;
	if (artifact.text == NULL)
		runtime_raise(FAULT_UNDEFINED, "state \"%s\" has no %s", state->name, file);

	artifact.sections =
	    value_json_offsets(artifact.text, value_int((int64) strcspn(artifact.text, "{")));
	if (artifact.sections.kind == VALUE_UNDEFINED)
		refuse_artifact(state, file, "valid JSON");
	schema =
	    dict_get_string(value_from_json_at(artifact.text, dict_get(artifact.sections, "metadata")),
	                    "dbt_schema_version");
	if (schema == NULL || strstr(schema, psprintf("/%s/", kind)) == NULL)
		refuse_artifact(state, file, "that artifact of dbt's");
	return artifact;
}

/* A list of dicts with the unique id and that field of each result. */
static Value
read_results(State *state, const char *file, const char *kind, const char *field)
{
	const char *text = open_artifact(state, file, kind).text;
	Value wanted =
	    value_from_json(psprintf("{\"results\": {\"unique_id\": null, \"%s\": null}}", field));
	Value artifact = value_from_part_of_json(text + strcspn(text, "{"), wanted);

	if (artifact.kind == VALUE_UNDEFINED)
		refuse_artifact(state, file, "valid JSON");
	return dict_get(artifact, "results");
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
	Artifact manifest = open_artifact(state, "manifest.json", "manifest");

	state->old_text = manifest.text;
	state->macros = pick_by_unique_id(
	    value_from_json_at(manifest.text, dict_get(manifest.sections, "macros")), "macro_sql");
	for (size_t i = 0; i < lengthof(node_sections); i++)
		dict_update(state->nodes, value_json_offsets(manifest.text, dict_get(manifest.sections,
		                                                                     node_sections[i])));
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
	state->old_manifest = manifest;
	foreach(cell, manifest->nodes)
		dict_set(state->nodes, ((const Resource *) lfirst(cell))->unique_id,
		         value_int(foreach_current_index(cell)));
	state->macros = value_dict();
	foreach(cell, manifest->macros)
	{
		const Macro *macro = lfirst(cell);

		dict_set(state->macros, macro->unique_id, value_string(macro->text));
	}
}

static Value
find_nodes(State *state)
{
	if (state->nodes.kind == VALUE_UNDEFINED)
	{
		MemoryContext previous = MemoryContextSwitchTo(
		    AllocSetContextCreate(state->manifest->memory, "xform state", ALLOCSET_DEFAULT_SIZES));

		state->nodes = value_dict();
		if (state->is_artifacts)
			read_manifest(state);
		else
			read_run(state);
		MemoryContextSwitchTo(previous);
	}
	return state->nodes;
}

Value
state_node_ids(State *state)
{
	return dict_keys(find_nodes(state));
}

Value
state_node(State *state, const char *unique_id)
{
	Value position = dict_get(find_nodes(state), unique_id);
	const Resource *node;
	Value fields;

	if (position.kind == VALUE_UNDEFINED)
		return UNDEFINED;
	if (state->is_artifacts)
	{
		fields = value_from_json_at(state->old_text, position);
		if (fields.kind == VALUE_UNDEFINED)
			refuse_artifact(state, "manifest.json", "valid JSON");
		return fields;
	}
	node = manifest_node(state->old_manifest, (int) position.integer);
	fields = node_fields(node);

	/* Unlike an artifact, this can tell whether a seed too large for a checksum has changed. */
	if (node->csv != NULL)
		dict_set(fields, "csv", value_string(node->csv));
	return fields;
}

Value
state_macros(State *state)
{
	find_nodes(state);
	return state->macros;
}

const char *
state_result(State *state, const Resource *node)
{
	if (state->results.kind == VALUE_UNDEFINED)
	{
		MemoryContext previous = MemoryContextSwitchTo(state->manifest->memory);

		state->results = pick_by_unique_id(
		    state->is_artifacts
		        ? read_results(state, "run_results.json", "run-results", "status")
		        : past_results(dict_get(require_run(state, RUN_OF_NODES), "run_id").integer),
		    "status");
		MemoryContextSwitchTo(previous);
	}
	return dict_get_string(state->results, node->unique_id);
}

/* An environment's own later checks do not count: its tables have only what it last built from. */
static Value
old_load_times(State *state)
{
	Value built;

	if (state->is_artifacts)
		return read_results(state, "sources.json", "sources", "max_loaded_at");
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

/* Undefined if the state has no such relation; an ephemeral model has no relation_name. */
static Value
find_old_relation(State *state, const Resource *node)
{
	static const char *const keys[] = {"database",      "schema",        "alias",
	                                   "relation_name", "resource_type", "name"};
	Value old = state_node(state, node->unique_id);
	Value relation = value_dict_with_room(lengthof(keys));

	for (size_t i = 0; i < lengthof(keys); i++)
	{
		if (dict_get_string(old, keys[i]) == NULL)
			return UNDEFINED;
		dict_set(relation, keys[i], dict_get(old, keys[i]));
	}
	return relation;
}

static void
set_defer_relations(Manifest *manifest, State *state)
{
	MemoryContext scratch =
	    AllocSetContextCreate(manifest->memory, "xform deferral", ALLOCSET_DEFAULT_SIZES);
	ListCell *cell;

	find_nodes(state);
	foreach(cell, manifest->nodes)
	{
		Resource *node = lfirst(cell);
		Value relation;

		if (!node_is_one_of(node, REFABLE_TYPES | TYPE_BIT(FUNCTION)))
			continue;
		MemoryContextSwitchTo(scratch);
		relation = find_old_relation(state, node);
		MemoryContextSwitchTo(manifest->memory);
		if (relation.kind == VALUE_DICT)
		{
			node->properties = dict_copy(node->properties);
			dict_set(node->properties, "defer_relation", value_copy(relation));
		}
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);
}

void
state_attach(Manifest *manifest, const Invocation *invocation)
{
	const Options *options = invocation->options;
	MemoryContext previous = MemoryContextSwitchTo(manifest->memory);

	if (options->state != NULL)
		manifest->state = open_state(manifest, invocation, options->state);
	if (options->defer || options->command == COMMAND_CLONE)
		set_defer_relations(manifest, options->defer_state != NULL
		                                  ? open_state(manifest, invocation, options->defer_state)
		                                  : manifest->state);
	MemoryContextSwitchTo(previous);
}
