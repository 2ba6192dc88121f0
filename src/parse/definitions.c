/*
 * definitions.c
 *		Macros and docs blocks, and the descriptions that draw on the latter.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parse/properties.h"
#include "value/text.h"

typedef struct BlockSearch
{
	const SourceFile *file;
	bool docs;
	const TemplateBlock *blocks;
	int count;
} BlockSearch;

typedef struct DocsUsed
{
	MemoryContext memory;
	Value unique_ids;
} DocsUsed;

static void
search_file(void *arg)
{
	BlockSearch *search = arg;
	Place start = {search->file->project_path, 1};

	search->blocks = search->docs ? template_find_docs(search->file->text, start, &search->count)
	                              : template_find_blocks(search->file->text, start, &search->count);
}

/* The file's docs blocks, or else its other blocks; none after a mistake. */
List *
definitions_find(Loader *loader, const SourceFile *file, bool docs)
{
	BlockSearch search = {file, docs};
	List *blocks = NIL;

	CHECK_FOR_INTERRUPTS();
	if (!problems_catch(loader->problems, search_file, &search))
		return NIL;
	for (int i = 0; i < search.count; i++)
		blocks = lappend(blocks, unconstify(TemplateBlock *, &search.blocks[i]));
	return blocks;
}

static void
add_macro(PackageParser *owner, const SourceFile *file, const TemplateBlock *block)
{
	Manifest *manifest = owner->parser->manifest;
	const Macro *other = manifest_find_macro(manifest, owner->package->name, block->name);
	Macro *macro;

	if (other != NULL)
	{
		problems_add(owner->loader->problems, block->place, ERRCODE_DUPLICATE_FUNCTION, NULL,
		             "macro \"%s\" is already defined at %s:%d", block->name,
		             other->place.path != NULL ? other->place.path : other->original_file_path,
		             other->place.line);
		return;
	}
	macro = palloc(sizeof(Macro));
	*macro = (Macro){.unique_id = psprintf("macro.%s.%s", owner->package->name, block->name),
	                 .name = block->name,
	                 .package = owner->package,
	                 .original_file_path = file->package_path,
	                 .place = block->place,
	                 .text = block->text,
	                 .properties = value_dict(),
	                 .block = block};
	manifest_add_macro(manifest, macro);
}

/*
 * Adds the fields that identify a doc or a group, and the record to the manifest's dict of them.
 * False if there is one of that name already.
 */
bool
definitions_register(PackageParser *owner, Value records, const char *type, const SourceFile *file,
                     Entry record)
{
	const char *name = entry_text(record, "name");
	const char *unique_id = psprintf("%s.%s.%s", type, owner->package->name, name);
	Value other = dict_get(records, unique_id);

	if (other.kind != VALUE_UNDEFINED)
	{
		problems_add(owner->loader->problems, record.place, ERRCODE_DUPLICATE_OBJECT, NULL,
		             "%s \"%s\" is already defined in %s%s", type, name, owner->package->root,
		             dict_get_string(other, "original_file_path"));
		return false;
	}
	dict_set(record.value, "resource_type", value_string(type));
	dict_set(record.value, "package_name", value_string(owner->package->name));
	dict_set(record.value, "path", value_string(file->path));
	dict_set(record.value, "original_file_path", value_string(file->package_path));
	dict_set(record.value, "unique_id", value_string(unique_id));
	dict_set(records, unique_id, record.value);
	return true;
}

static void
add_doc(PackageParser *owner, const SourceFile *file, const TemplateBlock *block)
{
	ContextSpec spec = parser_context_spec(owner, PHASE_PROPERTIES);
	Entry body = {value_string(block->body), {block->place.path, block->body_line}};
	Value contents = loader_render(owner->loader, &spec, body, RENDER_TEXT);
	Entry doc = {value_dict(), block->place};

	dict_set(doc.value, "name", value_string(block->name));
	definitions_register(owner, owner->parser->manifest->docs, "doc", file, doc);
	dict_set(doc.value, "block_contents",
	         string_strip(value_is_absent(contents) ? body.value : contents, NONE, STRIP_BOTH));
}

static void
read_definitions(PackageParser *owner, FileKind kind)
{
	ListCell *file_cell;
	ListCell *block_cell;

	foreach(file_cell, owner->loaded->files[kind])
	{
		const SourceFile *file = lfirst(file_cell);

		foreach(block_cell, definitions_find(owner->loader, file, kind == FILE_DOCS))
		{
			const TemplateBlock *block = lfirst(block_cell);

			if (kind == FILE_DOCS)
				add_doc(owner, file, block);
			else if (kind == FILE_MACRO ? block->macro != NULL : block->kind == BLOCK_TEST)
				add_macro(owner, file, block);
		}
	}
}

void
definitions_read(PackageParser *owner)
{
	read_definitions(owner, FILE_MACRO);
	read_definitions(owner, FILE_GENERIC_TEST);
	read_definitions(owner, FILE_DOCS);
}

static void
record_doc(void *stage, const char *unique_id)
{
	const DocsUsed *used = stage;
	MemoryContext caller = MemoryContextSwitchTo(used->memory);

	list_push(used->unique_ids, value_string(pstrdup(unique_id)));
	MemoryContextSwitchTo(caller);
}

/* Renders the record's description in place.  Many columns share one, so each is done once. */
void
definitions_describe(PackageParser *owner, Entry record, const char *key)
{
	Entry text = entry_get(record, key);
	Value result;

	if (text.value.kind != VALUE_STRING || !template_has_tags(text.value.string))
		return;
	result = dict_get(owner->descriptions, text.value.string);
	if (result.kind == VALUE_UNDEFINED)
	{
		ContextSpec spec = parser_context_spec(owner, PHASE_DESCRIPTION);
		DocsUsed used = {CurrentMemoryContext, value_list()};
		Value rendered;

		spec.hooks = (StageHooks){.stage = &used, .record_doc = record_doc};
		rendered = loader_render(owner->loader, &spec, text, RENDER_TEXT);
		result = value_pair(value_is_absent(rendered) ? text.value : rendered, used.unique_ids);
		dict_put(owner->descriptions, text.value, result);
	}
	dict_set(record.value, key, list_items(result)[0]);
	if (strcmp(key, "description") == 0)
		dict_set(record.value, "doc_blocks", list_items(result)[1]);
}

static void
read_macro_properties(const Properties *properties)
{
	static const char *const keys[] = {"meta", "docs", "arguments", NULL};
	PackageParser *owner = properties->owner;
	Entry entry = properties->entry;
	Entry arguments = entry_get(entry, "arguments");
	const Macro *macro =
	    manifest_find_macro(owner->parser->manifest, owner->package->name, properties->name);

	if (macro == NULL)
	{
		if (!loader_is_installed(owner->loader, entry.place))
			loader_warn(owner->loader, "MacroNotFoundForPatch", entry.place,
			            "macro \"%s\" is described here but does not exist", properties->name);
		return;
	}
	if (dict_count(macro->properties) > 0)
		problems_add(owner->loader->problems, entry.place, ERRCODE_DUPLICATE_OBJECT, NULL,
		             "macro \"%s\" is already described in %s", properties->name,
		             dict_get_string(macro->properties, "patch_path"));
	for (int i = 0; i < list_count(arguments.value); i++)
		definitions_describe(owner, entry_at(arguments, i), "description");
	dict_set(macro->properties, "patch_path", properties_patch_path(properties));
	properties_copy_description(macro->properties, entry);
	definitions_describe(owner, (Entry){macro->properties, entry.place}, "description");
	entry_copy_keys(macro->properties, entry, keys);
	entry_copy_keys(macro->properties, entry_get(entry, "config"), keys);
}

static const Field macro_argument_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},
    {"type", SHAPE_TEXT, "null"},
    {"description", SHAPE_TEXT, "\"\""},
    {NULL},
};

static const Field macro_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},
    {"description", SHAPE_TEXT},
    {"arguments", SHAPE_LIST, NULL, NULL, macro_argument_fields},
    {"config", SHAPE_MAP},
    {"meta", SHAPE_MAP},
    {"docs", SHAPE_MAP},
    {NULL},
};

const Section macro_section = {"macros", macro_fields, {[PASS_MAIN] = read_macro_properties}};
