/*
 * artifacts.c
 *		Gathering what dbt's artifacts describe: the project as it is now, or an earlier run.
 */
#include "postgres.h"

#include "utils/guc.h"
#include "utils/memutils.h"

#include "catalog/files.h"
#include "catalog/past.h"
#include "common/suggest.h"
#include "parse/parse.h"
#include "report/artifact.h"
#include "run/artifacts.h"
#include "run/preview.h"
#include "run/run.h"
#include "run/session.h"
#include "value/json.h"

typedef struct Artifact
{
	const char *name;
	char *(*make)(const Subject *subject);
	bool needs_run;
	RunSort sort; /* of the run that it is about by default */
} Artifact;

static const Artifact artifacts[] = {
    {"manifest", artifact_manifest},
    {"catalog", artifact_catalog},
    {"run_results", artifact_run_results, true, RUN_OF_NODES},
    {"sources", artifact_sources, true, RUN_FRESHNESS},
};

typedef struct Gathering
{
	Request request;
	Subject subject;
	const Artifact *only; /* or NULL for all of the target folder */
	Value files;
} Gathering;

/* What artifacts_prepare() has left, in a memory context of its own; or NULL. */
static Subject *prepared;

static Value
find_run(int64 run_id)
{
	Value run = past_run(run_id);

	if (value_is_absent(run) || !project_is_visible(dict_get_string(run, "project")))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
		        errmsg("run %lld does not exist", (long long) run_id));
	return run;
}

/* The history keeps all of a run's invocation but its env. */
static void
recall_run(Gathering *gathering, Value run, const Options *given)
{
	Options *options = options_from_command_line(dict_get_string(run, "command_line"));
	Subject *subject = &gathering->subject;
	Invocation *invocation;

	options->project = dict_get_string(run, "project");
	options->env = given->env;
	gathering->request = request_create(options);
	invocation = gathering->request.invocation;
	invocation->vars = dict_get(run, "vars");
	invocation->invocation_id = dict_get_string(run, "invocation_id");
	invocation->started_at = dict_get(run, "started_at").integer;
	invocation->run_id = dict_get(run, "run_id").integer;

	subject->run = run;
	subject->results = past_results(invocation->run_id);
	list_each(result, subject->results)
		if (!value_is_absent(dict_get(*result, "compiled_sql")))
			dict_put(subject->compiled, dict_get(*result, "unique_id"),
			         dict_get(*result, "compiled_sql"));
}

/* Only "parse" has not shown the project's warnings already. */
static const Manifest *
parse_subject(Invocation *invocation)
{
	Problems ignored = {0};
	MemoryContext previous;
	const Manifest *manifest;

	if (invocation->options->command != COMMAND_PARSE)
		set_config_option("client_min_messages", "error", PGC_USERSET, PGC_S_SESSION,
		                  GUC_ACTION_SAVE, true, 0, false);

	if (invocation->run_id == 0)
		return run_parse(files_read(invocation->project), &invocation);

	/* A run that failed to parse still has results to show, and a manifest of what did parse. */
	previous = MemoryContextSwitchTo(
	    AllocSetContextCreate(CurrentMemoryContext, "xform manifest", ALLOCSET_DEFAULT_SIZES));
	manifest = parse_project(past_files(invocation->run_id), invocation, &ignored);
	MemoryContextSwitchTo(previous);
	return manifest;
}

static void
add_file(Gathering *gathering, const Artifact *artifact)
{
	dict_set(gathering->files, psprintf("%s.json", artifact->name),
	         value_string(artifact->make(&gathering->subject)));
}

static const Artifact *
find_artifact(const char *name)
{
	Suggestion suggestion = {.wanted = name};

	for (size_t i = 0; i < lengthof(artifacts); i++)
	{
		if (strcmp(artifacts[i].name, name) == 0)
			return &artifacts[i];
		suggestion_offer(&suggestion, artifacts[i].name);
	}
	runtime_raise_with_hint(FAULT_UNDEFINED,
	                        suggestion.closest != NULL
	                            ? suggestion_hint(&suggestion)
	                            : "The artifacts are manifest, run_results, catalog and sources.",
	                        "unknown artifact \"%s\"", name);
}

static void
add_target_folder(Gathering *gathering)
{
	const Subject *subject = &gathering->subject;
	const Options *options = subject->invocation->options;

	add_file(gathering, find_artifact("manifest"));
	if (!value_is_absent(subject->run) && options->command != COMMAND_FRESHNESS)
		add_file(gathering, find_artifact("run_results"));
	if (options->command == COMMAND_FRESHNESS || options->check_freshness)
		add_file(gathering, find_artifact("sources"));
	dict_each(sql, subject->compiled)
	{
		const Resource *node = manifest_find_node(subject->manifest, sql->key.string);

		if (node != NULL)
			dict_set(gathering->files, artifact_compiled_path(node), sql->value);
	}
}

static void
make_files(void *arg)
{
	Gathering *gathering = arg;
	Subject *subject = &gathering->subject;

	subject->invocation = gathering->request.invocation;
	if (prepared != NULL && gathering->only == NULL &&
	    strcmp(prepared->invocation->invocation_id, subject->invocation->invocation_id) == 0)
	{
		subject->manifest = prepared->manifest;
		subject->draft = prepared->draft;
		MemoryContextSetParent(GetMemoryChunkContext(prepared), CurrentMemoryContext);
		prepared = NULL;
	}
	else if (subject->manifest == NULL)
		subject->manifest = parse_subject(gathering->request.invocation);
	if (gathering->only != NULL)
		add_file(gathering, gathering->only);
	else
		add_target_folder(gathering);
}

static void
gather_compiled(Gathering *gathering)
{
	ListCell *cell;

	foreach(cell, preview_compile(&gathering->request))
	{
		const CompiledNode *compiled = lfirst(cell);

		/* An inline query has been added to that manifest, and is no part of the project. */
		if (gathering->request.invocation->options->inline_sql == NULL)
			gathering->subject.manifest = compiled->manifest;
		dict_set(gathering->subject.compiled, compiled->node->unique_id,
		         value_string(compiled->sql));
	}
}

/* dbt has no such file.  It spares the client a second parse for xform_ls(). */
static void
gather_selection(Gathering *gathering)
{
	const List *nodes = preview_select(&gathering->request, &gathering->subject.manifest);
	Value ids = value_list();
	ListCell *cell;

	foreach(cell, nodes)
		list_push(ids, value_string(((const Resource *) lfirst(cell))->unique_id));
	dict_set(gathering->files, "selection.json", value_string(value_to_json(ids, (JsonStyle){0})));
}

static Value
gather(Value run, const Options *options, const Artifact *only)
{
	Gathering gathering = {.subject.compiled = value_dict(), .only = only, .files = value_dict()};

	if (!value_is_absent(run))
		recall_run(&gathering, run, options);
	else
		gathering.request = request_create(options);
	if (options->command == COMMAND_COMPILE)
		gather_compiled(&gathering);
	else if (options->command == COMMAND_LS)
		gather_selection(&gathering);
	session_run_as_owner(gathering.request.owner, &gathering.request.invocation->target, make_files,
	                     &gathering);

	/* The server makes several copies of a file on its way to the client. */
	MemoryContextDelete(gathering.subject.manifest->memory);
	return gathering.files;
}

const char *
artifacts_make_one(const char *name, int64 run_id, const Options *options)
{
	const Artifact *artifact = find_artifact(name);
	Value run = run_id != 0 ? find_run(run_id) : UNDEFINED;

	if (artifact->needs_run && run_id == 0)
	{
		const char *project = project_open(options->project).name;

		run = past_latest_run(project, options->target, artifact->sort);
		if (value_is_absent(run))
			ereport(
			    ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			    errmsg("project \"%s\" has no run that gives the artifact \"%s\"", project, name));
	}
	return dict_entries(gather(run, options, artifact))->value.string;
}

Value
artifacts_make_all(int64 run_id, const Options *options)
{
	if (run_id == 0 && command_is_run(options->command))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("the artifacts of \"%s\" come from a run", command_name(options->command)),
		        errhint("Run it, and pass its run_id."));
	return gather(run_id != 0 ? find_run(run_id) : UNDEFINED, options, NULL);
}

static void
draft_manifest(void *arg)
{
	Subject *subject = arg;

	subject->draft = artifact_draft_manifest(subject);
}

/* A project that cannot be written as JSON is no reason to stop its run. */
static void
prepare_subject(void *arg)
{
	Subject *subject = arg;

	subject->manifest = parse_subject(unconstify(Invocation *, subject->invocation));
	problems_catch(&(Problems){0}, draft_manifest, subject);
}

void
artifacts_prepare(const Request *request, int64 run_id)
{
	MemoryContext memory;
	MemoryContext previous;
	Subject *subject;
	Invocation *invocation;

	if (prepared != NULL)
		MemoryContextDelete(GetMemoryChunkContext(prepared));
	prepared = NULL;

	/* A caller with an older snapshot cannot see the run yet. */
	if (value_is_absent(past_run(run_id)))
		return;
	memory = AllocSetContextCreate(CurrentMemoryContext, "xform artifacts", ALLOCSET_DEFAULT_SIZES);
	previous = MemoryContextSwitchTo(memory);
	invocation = invocation_from_value(value_copy(invocation_to_value(request->invocation)));
	invocation->run_id = run_id;
	subject = palloc0(sizeof(Subject));
	subject->invocation = invocation;
	session_run_as_owner(request->owner, &invocation->target, prepare_subject, subject);
	MemoryContextSwitchTo(previous);
	MemoryContextSetParent(memory, TopMemoryContext);
	prepared = subject;
}
