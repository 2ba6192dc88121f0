/*
 * parse.c
 *		The stages from a project's files to its manifest.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parse/parse.h"
#include "parse/properties.h"
#include "utils/memutils.h"

#define INLINE_NAME "inline_query"

/* The first block outlives a reset, and this much is enough for most renders. */
#define SCRATCH_BLOCK_SIZE ((Size) 128 * 1024)

static Parser *
create_parser(Manifest *manifest, const Invocation *invocation, Problems *problems)
{
	Parser *parser = palloc0(sizeof(Parser));

	parser->loader.invocation = invocation;
	parser->loader.problems = problems;
	parser->loader.unknown_keys = value_dict();
	parser->loader.scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform parse scratch", SCRATCH_BLOCK_SIZE,
	                          SCRATCH_BLOCK_SIZE, ALLOCSET_DEFAULT_MAXSIZE);
	parser->manifest = manifest;
	parser->drafts_by_name = value_dict();
	parser->sources = value_dict();
	parser->source_overrides = value_dict();
	parser->measures = value_dict();
	return parser;
}

static PackageParser *
add_package(Parser *parser, const Package *package, const LoadedPackage *loaded)
{
	PackageParser *owner = palloc0(sizeof(PackageParser));

	*owner = (PackageParser){parser, &parser->loader, package, loaded};
	owner->descriptions = value_dict();
	owner->test_kind_positions = value_dict();
	parser->packages = lappend(parser->packages, owner);
	return owner;
}

static void
for_each_package(const Parser *parser, void (*stage)(PackageParser *owner))
{
	ListCell *cell;

	foreach(cell, parser->packages)
		stage(lfirst(cell));
}

static void
finish_drafts(Parser *parser)
{
	while (parser->finished < list_length(parser->drafts))
	{
		CHECK_FOR_INTERRUPTS();
		draft_finish(list_nth(parser->drafts, parser->finished++));
	}
}

static void
read_property_files(Parser *parser)
{
	List *items = NIL;
	ListCell *cell;

	foreach(cell, parser->packages)
		items = properties_load(lfirst(cell), items);
	for (Pass pass = PASS_FIRST; pass < PASS_LAST; pass++)
		properties_read(items, pass);
	finish_drafts(parser);
	properties_read(items, PASS_LAST);
	finish_drafts(parser);
}

static void
add_inferred_properties(const Parser *parser)
{
	ListCell *cell;

	foreach(cell, parser->drafts)
	{
		Draft *draft = lfirst(cell);

		if (draft->node.type == RESOURCE_MODEL)
			columns_infer_primary_key(draft);
		else if (draft->node.type == RESOURCE_SEMANTIC_MODEL)
			semantic_note_relation(draft);
	}
}

Manifest *
parse_project(const List *files, const Invocation *invocation, Problems *problems)
{
	Manifest *manifest = manifest_create();
	Parser *parser = create_parser(manifest, invocation, problems);
	Project project = load_project(&parser->loader, files);
	ListCell *cell;

	manifest->selectors = project.selectors;
	foreach(cell, project.packages)
	{
		LoadedPackage *loaded = lfirst(cell);

		manifest->packages = lappend(manifest->packages, &loaded->package);
		add_package(parser, &loaded->package, loaded);
	}

	for_each_package(parser, definitions_read);
	for_each_package(parser, naming_find_macros);
	for_each_package(parser, code_read);
	read_property_files(parser);
	links_add_nodes(parser);
	add_inferred_properties(parser);
	links_check_cycles(parser);
	checks_run(parser);
	if (problems->messages == NIL)
		configs_warn_unused(linitial(parser->packages));

	MemoryContextDelete(parser->loader.scratch);
	return manifest;
}

Resource *
parse_inline_model(Manifest *manifest, const Invocation *invocation, const char *sql)
{
	static const SourceFile file = {"inline query", "inline query", INLINE_NAME};
	static const LoadedPackage without_configs;
	Problems problems = {0};
	Parser *parser = create_parser(manifest, invocation, &problems);
	PackageParser *root = add_package(parser, manifest_root(manifest), &without_configs);
	Draft *draft = draft_create(root, RESOURCE_MODEL, INLINE_NAME, &file,
	                            draft_fqn(root, file.path, INLINE_NAME));

	draft->node.unique_id = psprintf("sql_operation.%s.%s", root->package->name, INLINE_NAME);
	draft->node.raw_code = sql;
	draft->sees_private_models = true;
	draft_render(draft, (Entry){value_string(sql), draft->node.place}, RENDER_EFFECTS);
	finish_drafts(parser);
	links_add_nodes(parser);
	MemoryContextDelete(parser->loader.scratch);
	problems_raise(&problems);
	return &draft->node;
}
