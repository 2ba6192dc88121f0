/*
 * unit_test.c
 *		Unit tests: a node for each version of the model, with the text of its fixture files.
 */
#include "postgres.h"

#include "common/suggest.h"
#include "parse/properties.h"

/* By name and suffix; NULL if there is none. */
static const SourceFile *
find_fixture(PackageParser *owner, const char *name)
{
	const List *files = owner->loaded->files[FILE_FIXTURE];
	Value position;

	if (owner->fixtures.kind == VALUE_UNDEFINED)
	{
		owner->fixtures = value_dict();
		for (int i = 0; i < list_length(files); i++)
		{
			const SourceFile *file = list_nth(files, i);

			dict_set(owner->fixtures, psprintf("%s%s", file->name, file->suffix), value_int(i));
		}
	}
	position = dict_get(owner->fixtures, name);
	return position.kind == VALUE_INT ? list_nth(files, (int) position.integer) : NULL;
}

static void
set_rows(Entry fixture, const char *text, const char *path)
{
	dict_set(fixture.value, "rows", value_string(text));
	dict_set(fixture.value, "fixture_path", value_string(path));
}

static void
read_fixture_file(PackageParser *owner, Entry fixture)
{
	Entry name = entry_get(fixture, "fixture");
	const char *format = entry_text(fixture, "format");
	Suggestion suggestion = {psprintf("%s.%s", name.value.string, format)};
	const SourceFile *file = find_fixture(owner, suggestion.wanted);

	if (file != NULL)
	{
		set_rows(fixture, file->text, file->project_path);
		return;
	}
	if (strcmp(format, "dict") == 0)
	{
		problems_add(owner->loader->problems, name.place, ERRCODE_INVALID_PARAMETER_VALUE, NULL,
		             "fixture \"%s\" needs \"format: csv\" or \"format: sql\"", name.value.string);
		return;
	}
	dict_each(known, owner->fixtures)
		suggestion_offer(&suggestion, known->key.string);
	problems_add(owner->loader->problems, name.place, ERRCODE_UNDEFINED_FILE,
	             suggestion_hint(&suggestion), "there is no file \"%s\" in a tests/fixtures folder",
	             suggestion.wanted);
}

/* An input without rows is a seed, and stands for its own. */
static void
read_seed_rows(const Draft *draft, Entry fixture)
{
	Draft probe = {.node = draft->node, .owner = draft->owner};
	List *seeds = NIL;

	probe.node.properties = value_dict();
	if (entry_text(fixture, "input") != NULL && strcmp(entry_text(fixture, "input"), "this") != 0)
		draft_render(&probe, entry_get(fixture, "input"), RENDER_EXPRESSION);
	if (probe.dependencies != NIL)
		seeds = parser_find_drafts(draft->owner->parser,
		                           ((Dependency *) linitial(probe.dependencies))->reference.name,
		                           TYPE_BIT(SEED));
	if (seeds == NIL)
	{
		problems_add(draft->owner->loader->problems, fixture.place, ERRCODE_UNDEFINED_PARAMETER,
		             "Only a seed can go without; for no rows, write \"rows: []\".",
		             "\"rows\" or \"fixture\" is missing");
		return;
	}
	dict_set(fixture.value, "format", value_string("csv"));
	set_rows(fixture, ((Draft *) linitial(seeds))->node.csv,
	         ((Draft *) linitial(seeds))->node.place.path);
}

static void
resolve_fixture(const Draft *draft, Entry fixture)
{
	if (entry_text(fixture, "fixture") != NULL)
		read_fixture_file(draft->owner, fixture);
	else if (value_is_absent(dict_get(fixture.value, "rows")))
		read_seed_rows(draft, fixture);
}

static bool
lists_version(Value versions, const Draft *model)
{
	list_each(version, versions)
		if (strcmp(version->string, value_to_cstring(node_version(&model->node))) == 0)
			return true;
	return false;
}

static bool
is_tested(const Properties *properties, const Draft *model)
{
	Value versions = dict_get(properties->entry.value, "versions");
	Value included = dict_get(versions, "include");

	return model->owner == properties->owner && draft_is_enabled(model) &&
	       !lists_version(dict_get(versions, "exclude"), model) &&
	       (list_count(included) == 0 || lists_version(included, model));
}

/* What is_incremental() says depends on the database, so a test must settle it. */
static void
check_incremental(const Properties *properties, const Draft *model)
{
	Problems *problems = properties->owner->loader->problems;
	Entry entry = properties->entry;
	Value macros = dict_get(dict_get(model->node.properties, "depends_on"), "macros");
	Value override =
	    dict_get(dict_get(dict_get(entry.value, "overrides"), "macros"), "is_incremental");
	Value given = dict_get(entry.value, "given");

	if (value_is_absent(macros) ||
	    !value_contains(macros, value_string("macro.dbt.is_incremental")))
		return;
	if (override.kind != VALUE_BOOL)
	{
		problems_add(problems, entry.place, ERRCODE_UNDEFINED_PARAMETER,
		             "Add \"overrides: {macros: {is_incremental: false}}\", or true.",
		             "unit test \"%s\" must say whether model \"%s\" runs incrementally",
		             properties->name, model->node.name);
		return;
	}
	list_each(input, given)
		if (strcmp(dict_get_string(*input, "input"), "this") == 0)
			return;
	if (override.boolean)
		problems_add(problems, entry.place, ERRCODE_UNDEFINED_PARAMETER, NULL,
		             "unit test \"%s\" runs incrementally, so it needs \"input: this\"",
		             properties->name);
}

/* The model is NULL if it is disabled, and then so is the test. */
static Draft *
create_unit_test(const Properties *properties, const Draft *model)
{
	static const char *const keys[] = {"model", "given", "expect", "overrides", "versions", NULL};
	const char *model_name = entry_text(properties->entry, "model");
	Value fqn = properties_test_fqn(properties, model_name);
	Value version = model != NULL ? node_version(&model->node) : NONE;
	Draft *draft;

	list_push(fqn, value_string(properties->name));
	draft = properties_create_draft(properties, RESOURCE_UNIT_TEST, properties->entry, fqn);
	draft->node.unique_id =
	    psprintf("unit_test.%s.%s.%s%s", draft->node.package_name, model_name, properties->name,
	             value_is_absent(version) ? "" : psprintf("_v%s", value_to_cstring(version)));
	entry_copy_keys(draft->node.properties, properties->entry, keys);
	draft_set(draft, "version", value_is_absent(version) ? NONE : version);
	properties_add_config(draft, properties, properties->entry, NULL);
	draft_configure(draft);
	if (model == NULL)
		draft_disable(draft);
	else
	{
		draft->node.schema = model->node.schema;
		draft->requirements = list_make1(unconstify(Draft *, model));
		if (draft_is_enabled(draft))
			check_incremental(properties, model);
	}
	return draft;
}

static void
refuse_missing_model(const Properties *properties, Entry model_name, bool has_other_versions)
{
	Parser *parser = properties->owner->parser;
	Suggestion suggestion = {.wanted = model_name.value.string};

	if (!has_other_versions && parser_may_suggest(parser))
		dict_each(named, parser->drafts_by_name)
			suggestion_offer(&suggestion, named->key.string);
	problems_add(parser->loader.problems, model_name.place, ERRCODE_UNDEFINED_OBJECT,
	             suggestion.distance > 0 ? suggestion_hint(&suggestion) : NULL,
	             "unit test \"%s\" is for %smodel \"%s\", which package \"%s\" does not have",
	             properties->name, has_other_versions ? "a version of " : "", suggestion.wanted,
	             properties->owner->package->name);
}

static void
read_unit_test(const Properties *properties)
{
	Entry model_name = entry_get(properties->entry, "model");
	Entry given = entry_get(properties->entry, "given");
	bool has_enabled = false;
	bool has_disabled = false;
	Draft *draft = NULL;
	ListCell *cell;

	foreach(cell,
	        parser_find_drafts(properties->owner->parser, model_name.value.string, TYPE_BIT(MODEL)))
	{
		const Draft *model = lfirst(cell);

		if (is_tested(properties, model))
			draft = create_unit_test(properties, model);
		else if (model->owner == properties->owner)
			*(draft_is_enabled(model) ? &has_enabled : &has_disabled) = true;
	}
	if (draft == NULL && has_disabled)
		create_unit_test(properties, NULL);
	else if (draft == NULL)
		refuse_missing_model(properties, model_name, has_enabled);
	else
	{
		for (int i = 0; i < list_count(given.value); i++)
			resolve_fixture(draft, entry_at(given, i));
		resolve_fixture(draft, entry_get(properties->entry, "expect"));
	}
}

/* What is expected has all of these but the first. */
static const Field fixture_fields[] = {
    {"input", SHAPE_TEXT | SHAPE_REQUIRED},
    {"rows", SHAPE_TEXT | SHAPE_LIST, "null"},
    {"format", SHAPE_TEXT, "\"dict\"", "dict, csv, sql"},
    {"fixture", SHAPE_TEXT, "null"},
    {NULL},
};

static const Field overrides_fields[] = {
    {"macros", SHAPE_MAP, "{}"},
    {"vars", SHAPE_MAP, "{}"},
    {"env_vars", SHAPE_MAP, "{}"},
    {NULL},
};

static const Field versions_fields[] = {
    {"include", SHAPE_TEXTS, "null"},
    {"exclude", SHAPE_TEXTS, "null"},
    {NULL},
};

static const Field unit_test_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},
    {"model", SHAPE_TEXT | SHAPE_REQUIRED},
    {"given", SHAPE_LIST, "[]", NULL, fixture_fields},
    {"expect", SHAPE_MAP | SHAPE_REQUIRED, NULL, NULL, fixture_fields + 1},
    {"description", SHAPE_TEXT},
    {"overrides", SHAPE_MAP, "null", NULL, overrides_fields},
    {"versions", SHAPE_MAP, "null", NULL, versions_fields},
    {"config", SHAPE_MAP},
    {NULL},
};

static const char *const late_keys[] = {"description", NULL};

const Section unit_test_section = {
    "unit_tests", unit_test_fields, {[PASS_LAST] = read_unit_test}, late_keys};
