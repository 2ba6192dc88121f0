/*
 * code.c
 *		The nodes that files stand for: models, snapshots, analyses, tests, seeds, functions, hooks.
 */
#include "postgres.h"

#include "load/settings.h"
#include "parse/parser.h"
#include "value/text.h"

static const char *const run_hook_keys[] = {"on-run-start", "on-run-end"};

/* dbt strips the file, so the code starts where its first word does. */
static Entry
stripped_code(const SourceFile *file)
{
	Value text = value_string(file->text);
	size_t skipped = text.length - string_strip(text, NONE, STRIP_LEFT).length;
	Entry code = {string_strip(text, NONE, STRIP_BOTH), {file->project_path, 1}};

	for (size_t i = 0; i < skipped; i++)
		code.place.line += file->text[i] == '\n';
	return code;
}

/*
 * Packages disable models that are too large to be of use, and dbt renders them all the same.  The
 * limits that it lacks are therefore no fault in a node that is disabled.
 */
static void
render_code(Draft *draft, Entry code)
{
	Loader *loader = draft->owner->loader;
	Problems *problems = loader->problems;
	Problems own = {0};
	ListCell *cell;

	loader->problems = &own;
	draft_render(draft, code, RENDER_EFFECTS);
	loader->problems = problems;
	if (own.sqlerrcode == ERRCODE_PROGRAM_LIMIT_EXCEEDED)
	{
		draft_configure(draft);
		if (!draft_is_enabled(draft))
			return;
	}
	foreach(cell, own.messages)
		problems_add(problems, (Place){0}, own.sqlerrcode, NULL, "%s", (char *) lfirst(cell));
}

static void
set_code(Draft *draft, Entry code)
{
	draft->node.raw_code = code.value.string;
	draft->node.place = code.place;
	render_code(draft, code);
}

static Draft *
create_for_file(PackageParser *owner, ResourceType type, const SourceFile *file, const char *path)
{
	Draft *draft = draft_create(owner, type, file->name, file, draft_fqn(owner, path, file->name));

	draft->node.path = path;
	draft_index(draft);
	return draft;
}

/* Code in another language is never run, but other nodes need its place in the graph. */
static void
set_foreign_code(Draft *draft, Entry code, bool is_python)
{
	draft->node.raw_code = code.value.string;
	draft->node.place = code.place;
	draft_set(draft, "language", value_string(is_python ? "python" : "javascript"));
	if (draft->node.type == RESOURCE_MODEL)
	{
		Entry table = {value_dict(), code.place};

		dict_set(table.value, "materialized", value_string("table"));
		draft->properties_configs =
		    configs_append(NIL, draft->owner->loader, RESOURCE_MODEL, table, UNDEFINED);
		code.value = value_string(python_to_template(code.value.string));
		draft_render(draft, code, RENDER_EFFECTS);
	}
}

static void
read_code_files(PackageParser *owner, FileKind kind, ResourceType type)
{
	bool in_analysis_folder = type == RESOURCE_ANALYSIS &&
	                          !parser_flag(owner->parser, "require_corrected_analysis_fqns", false);
	ListCell *cell;

	foreach(cell, owner->loaded->files[kind])
	{
		const SourceFile *file = lfirst(cell);
		Draft *draft =
		    create_for_file(owner, type, file,
		                    in_analysis_folder ? psprintf("analysis/%s", file->path) : file->path);

		if (strcmp(file->suffix, ".sql") == 0)
			set_code(draft, stripped_code(file));
		else
			set_foreign_code(draft, stripped_code(file), strcmp(file->suffix, ".py") == 0);
	}
}

static void
read_snapshot_file(PackageParser *owner, const SourceFile *file)
{
	Resource whole_file = {.raw_code = file->text};
	ListCell *cell;

	foreach(cell, definitions_find(owner->loader, file, false))
	{
		const TemplateBlock *block = lfirst(cell);
		Value fqn;
		Draft *draft;

		if (block->kind != BLOCK_SNAPSHOT)
			continue;
		fqn = draft_fqn(owner, file->path, file->name);
		list_push(fqn, value_string(block->name));
		draft = draft_create(owner, RESOURCE_SNAPSHOT, block->name, file, fqn);
		draft_index(draft);
		draft_set(draft, "checksum", node_checksum(&whole_file));
		set_code(draft, (Entry){value_string(block->body), {block->place.path, block->body_line}});
	}
}

static void
read_seed(PackageParser *owner, const SourceFile *file)
{
	Draft *draft = create_for_file(owner, RESOURCE_SEED, file, file->path);

	draft->node.csv = file->text;
	draft_set(draft, "checksum", node_checksum(&draft->node));
}

static void
read_run_hooks(PackageParser *owner, const char *key)
{
	Place settings_place = owner->loaded->settings_place;
	Entry hooks = entry_get((Entry){owner->package->settings, settings_place}, key);

	for (int i = 0; i < list_count(hooks.value); i++)
	{
		const char *name = psprintf("%s-%s-%d", owner->package->name, key, i);
		SourceFile file = {settings_place.path, "./" SETTINGS_FILE, psprintf("hooks/%s.sql", name)};
		Draft *draft =
		    draft_create(owner, RESOURCE_OPERATION, name, &file, draft_fqn(owner, file.path, name));
		Value tag = value_string(key);

		draft->own_tags = value_list_of(1, &tag);
		draft_set(draft, "index", value_int(i));
		set_code(draft, entry_at(hooks, i));
	}
}

void
code_read(PackageParser *owner)
{
	ListCell *cell;

	read_code_files(owner, FILE_MODEL, RESOURCE_MODEL);
	foreach(cell, owner->loaded->files[FILE_SNAPSHOT])
		read_snapshot_file(owner, lfirst(cell));
	read_code_files(owner, FILE_ANALYSIS, RESOURCE_ANALYSIS);
	read_code_files(owner, FILE_SINGULAR_TEST, RESOURCE_TEST);
	foreach(cell, owner->loaded->files[FILE_SEED])
		read_seed(owner, lfirst(cell));
	read_code_files(owner, FILE_FUNCTION, RESOURCE_FUNCTION);
	for (size_t i = 0; i < lengthof(run_hook_keys); i++)
		read_run_hooks(owner, run_hook_keys[i]);
}
