/*
 * generic_test.c
 *		The items of "data_tests", as nodes.
 */
#include "postgres.h"

#include "common/suggest.h"
#include "context/relation.h"
#include "parse/generic_test.h"
#include "value/text.h"

typedef struct TestKind
{
	const Macro *macro; /* NULL if there is no such test */
	const char *call;
	bool is_plain; /* refers only to what it tests and sets no config, so needs no render */
} TestKind;

/* Configs that may stand among the arguments, in the order in which dbt writes them. */
static const char *const config_arguments[] = {
    "severity",   "tags",     "enabled",   "where",          "limit",
    "warn_if",    "error_if", "fail_calc", "store_failures", "store_failures_as",
    "sql_header", "meta",     "database",  "schema",         "alias",
};

static bool
refuse(const GenericTest *test, const char *hint, const char *message)
{
	problems_add(test->loader->problems, test->place, ERRCODE_SYNTAX_ERROR, hint, "%s", message);
	return false;
}

static bool
is_word(const char *text)
{
	return text[0] != '\0' && text[strspn(text, WORD_CHARACTERS)] == '\0';
}

/* Reads the three forms: "unique", {unique: arguments} and {test_name: unique, arguments...}. */
static bool
read_call(GenericTest *test, Value written)
{
	Value name = written;
	Value arguments = NONE;
	const char *dot;

	if (dict_get(written, "test_name").kind != VALUE_UNDEFINED)
	{
		name = dict_get(written, "test_name");
		arguments = written;
	}
	else if (dict_count(written) == 1)
	{
		name = dict_entries(written)->key;
		arguments = dict_entries(written)->value;
	}
	else if (written.kind == VALUE_DICT)
		return refuse(test, "Indent the test's settings further than its name.",
		              "a test must be a name, or a mapping with the name as its only key");
	if (name.kind != VALUE_STRING)
		return refuse(test, NULL, "the name of a test must be text");
	if (arguments.kind != VALUE_DICT && arguments.kind != VALUE_NONE)
		return refuse(test, NULL, psprintf("test \"%s\" must be given a mapping", name.string));

	test->written_name = name.string;
	dot = strchr(name.string, '.');
	test->namespace = dot != NULL ? pnstrdup(name.string, dot - name.string) : NULL;
	test->macro = dot != NULL ? dot + 1 : name.string;
	if (!is_word(test->macro) || (dot != NULL && !is_word(test->namespace)))
		return refuse(test, NULL, psprintf("\"%s\" cannot be the name of a test", name.string));
	test->kwargs = arguments.kind == VALUE_DICT ? dict_copy(arguments) : value_dict_with_room(2);
	dict_remove(test->kwargs, value_string("test_name"));
	return true;
}

static Entry
take(const GenericTest *test, Value from, const char *key)
{
	Entry entry = entry_get((Entry){from, test->place}, key);

	if (entry.value.kind != VALUE_UNDEFINED)
		dict_remove(from, value_string(key));
	return entry;
}

/* Takes an argument that must have this shape; undefined or none if there is none. */
static Entry
take_shaped(const GenericTest *test, const char *key, Shape shape)
{
	Entry entry = take(test, test->kwargs, key);

	entry.value = entry_conform(test->loader, entry, &(Field){key, shape});
	return entry;
}

static void
add_setting(GenericTest *test, const char *key, Entry setting)
{
	ContextSpec spec = parser_context_spec(test->target->properties->owner, PHASE_PROPERTIES);

	if (setting.value.kind == VALUE_STRING)
		setting.value = loader_render(test->loader, &spec, setting, RENDER_NATIVE);
	if (value_is_absent(setting.value))
		return;
	if (test->config.kind == VALUE_UNDEFINED)
		test->config = value_dict();
	entry_put(test->config, key, setting);
}

static void
separate_config(GenericTest *test)
{
	Entry config = take_shaped(test, "config", SHAPE_MAP);

	/* The versions of a model share their tests, so the YAML must stay as it is. */
	config.value = dict_copy(config.value);
	for (size_t i = 0; i < lengthof(config_arguments); i++)
	{
		Entry outside = take(test, test->kwargs, config_arguments[i]);
		Entry inside = take(test, config.value, config_arguments[i]);

		if (!value_is_absent(outside.value) && !value_is_absent(inside.value))
			refuse(test, NULL,
			       psprintf("\"%s\" is set both in the test's config and beside it",
			                config_arguments[i]));
		else if (!value_is_absent(outside.value) || !value_is_absent(inside.value))
			add_setting(test, config_arguments[i],
			            value_is_absent(inside.value) ? outside : inside);
	}
	dict_each(member, config.value)
		add_setting(test, value_to_cstring(member->key), entry_member(config, member));
}

static Value
model_argument(const Reference *tested)
{
	const char *call;

	if (tested->kind == REFERENCE_SOURCE)
		call = psprintf("source(%s, %s)", value_to_repr(value_string(tested->qualifier)),
		                value_to_repr(value_string(tested->name)));
	else if (value_is_absent(tested->version))
		call = psprintf("ref(%s)", value_to_repr(value_string(tested->name)));
	else
		call = psprintf("ref(%s, version=%s)", value_to_repr(value_string(tested->name)),
		                value_to_repr(value_to_string(tested->version)));
	return value_string(psprintf("{{ get_where_subquery(%s) }}", call));
}

/* Leaves in kwargs only what the macro is called with. */
static bool
sort_arguments(GenericTest *test)
{
	const Parser *parser = test->target->properties->owner->parser;
	bool is_bare = dict_count(test->kwargs) == 0;
	Value name;

	if (test->column_name != NULL)
		dict_set(test->kwargs, "column_name", value_string(test->column_name));
	if (is_bare)
		return true;
	if (parser_flag(parser, "require_generic_test_arguments_property", true))
		dict_update(test->kwargs, take_shaped(test, "arguments", SHAPE_MAP).value);
	if (dict_get(test->kwargs, "model").kind != VALUE_UNDEFINED)
		return refuse(test, NULL,
		              "a test cannot be given \"model\": that is what it is listed under");
	dict_each(member, test->kwargs)
		if (member->key.kind != VALUE_STRING)
			return refuse(test, NULL, "the names of a test's arguments must be text");
	separate_config(test);
	name = take_shaped(test, "name", SHAPE_TEXT).value;
	test->name = name.kind == VALUE_STRING ? name.string : NULL;
	test->description = take_shaped(test, "description", SHAPE_TEXT);
	return true;
}

/* The config as a call, which is how dbt shows it in raw_code. */
static const char *
with_config_call(const char *code, Value config)
{
	StringInfoData out;

	if (dict_count(config) == 0)
		return code;
	initStringInfo(&out);
	appendStringInfo(&out, "%s{{ config(", code);
	dict_each(setting, config)
	{
		if (!is_word(setting->key.string))
			continue;
		appendStringInfo(&out, "%s%s=", out.data[out.len - 1] == '(' ? "" : ",",
		                 setting->key.string);
		if (setting->value.kind != VALUE_STRING)
		{
			value_repr(&out, setting->value);
			continue;
		}
		appendStringInfoChar(&out, '"');
		for (const char *c = setting->value.string; *c != '\0'; c++)
			appendStringInfo(&out, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
		appendStringInfoChar(&out, '"');
	}
	appendStringInfoString(&out, ") }}");
	return string_finish(&out).string;
}

/* A project has few kinds of test, so each is looked up once for each package. */
static const TestKind *
find_kind(PackageParser *owner, const GenericTest *test)
{
	Value position = dict_get(owner->test_kind_positions, test->written_name);
	ContextSpec spec = parser_context_spec(owner, PHASE_PARSE);
	const char *name;
	TestKind *kind;

	if (position.kind == VALUE_INT)
		return list_nth(owner->test_kinds, (int) position.integer);
	name = test->namespace != NULL ? psprintf("%s.test_%s", test->namespace, test->macro)
	                               : psprintf("test_%s", test->macro);
	kind = palloc0(sizeof(TestKind));
	kind->macro = context_find_macro(context_create(&spec), name);
	kind->call = psprintf("{{ %s(**_dbt_generic_test_kwargs) }}", name);
	kind->is_plain = kind->macro == NULL ||
	                 strcmp(kind->macro->unique_id, "macro.dbt.test_unique") == 0 ||
	                 strcmp(kind->macro->unique_id, "macro.dbt.test_not_null") == 0;
	dict_set(owner->test_kind_positions, test->written_name,
	         value_int(list_length(owner->test_kinds)));
	owner->test_kinds = lappend(owner->test_kinds, kind);
	return kind;
}

/* Only a warning, as in dbt: the test fails if it is ever run. */
static void
warn_unknown_test(const GenericTest *test, Draft *draft)
{
	Parser *parser = draft->owner->parser;
	Suggestion suggestion = {.wanted = test->macro};
	ListCell *cell;

	draft_configure(draft);
	if (!draft_is_enabled(draft))
		return;
	foreach(cell, parser_may_suggest(parser) ? parser->manifest->macros : NIL)
	{
		const Macro *macro = lfirst(cell);

		if (strncmp(macro->name, "test_", strlen("test_")) == 0)
			suggestion_offer(&suggestion, macro->name + strlen("test_"));
	}
	if (suggestion.closest != NULL && suggestion.distance == 0)
		suggestion.closest = NULL;
	loader_warn(test->loader, "MacroNotFound", test->place, "there is no generic test \"%s\"%s",
	            test->written_name, suggestion_aside(&suggestion));
}

/* The macro's own config() comes first, so that the YAML wins. */
static void
render_test(const GenericTest *test, Draft *draft)
{
	const TestKind *kind = find_kind(draft->owner, test);
	Reference tested = test->target->reference;

	draft->node.raw_code = with_config_call(kind->call, test->config);
	if (kind->macro != NULL)
		draft_add_macro(draft, kind->macro);
	tested.place = test->place;
	if (kind->is_plain)
		draft_add_reference(draft, &tested);
	else
		draft_render(draft, (Entry){value_string(kind->call), test->place}, RENDER_EFFECTS);
	draft->code_configs = configs_append(draft->code_configs, test->loader, RESOURCE_TEST,
	                                     (Entry){test->config, test->place}, UNDEFINED);
	if (kind->macro == NULL)
		warn_unknown_test(test, draft);
}

static void
create_test(GenericTest *test)
{
	const Properties *properties = test->target->properties;
	Draft *attached = test->target->attached;
	Value metadata = value_dict_with_room(3);
	TestNames names;
	Draft *draft;

	dict_set(test->kwargs, "model", test->model_argument);
	dict_set(metadata, "name", value_string(test->macro));
	dict_set(metadata, "kwargs", test->kwargs);
	dict_set(metadata, "namespace", value_string(test->namespace));
	names = generic_test_names(test, metadata);
	if (names.short_name != names.name && value_is_absent(dict_get(test->config, "alias")))
		add_setting(test, "alias", (Entry){value_string(names.short_name), test->place});

	draft = draft_create(properties->owner, RESOURCE_TEST, names.name, properties->file,
	                     properties_test_fqn(properties, names.name));
	draft->node.unique_id = names.unique_id;
	draft->node.path = psprintf("%s.sql", names.short_name);
	draft->node.place = test->place;
	draft->own_tags = test->tags;
	draft->attached = attached;
	draft->tests_nothing = attached == NULL && test->target->reference.kind == REFERENCE_REF;
	if (attached != NULL)
		attached->tests = lappend(attached->tests, draft);
	if (test->description.value.kind == VALUE_STRING)
	{
		draft->properties_place = test->place;
		entry_put(draft->node.properties, "description", test->description);
	}
	draft_set(draft, "test_metadata", metadata);
	draft_set(draft, "column_name", value_string(test->column_name));
	draft_set(draft, "file_key_name", test->file_key_name);
	render_test(test, draft);
}

/* Each of the holder's tests starts as a copy of the common one. */
static void
read_tests(const GenericTest *common, Entry holder)
{
	Entry tests = entry_get(holder, "data_tests");
	Entry old_style = entry_get(holder, "tests");

	if (list_count(tests.value) == 0)
		tests = old_style;
	else if (list_count(old_style.value) > 0)
		problems_add(common->loader->problems, old_style.place, ERRCODE_DUPLICATE_OBJECT, NULL,
		             "\"tests\" is the old name of \"data_tests\", and only one can be set");
	for (int i = 0; i < list_count(tests.value); i++)
	{
		Entry written = entry_at(tests, i);
		GenericTest test = *common;

		test.place = written.place;
		if (read_call(&test, written.value) && sort_arguments(&test))
			create_test(&test);
	}
}

/* Reads the tests of these columns, then those that the holder lists for the whole relation. */
void
generic_tests_read(const TestTarget *target, Entry holder, const List *columns)
{
	const Properties *properties = target->properties;
	GenericTest common = {target, properties->owner->loader, model_argument(&target->reference),
	                      value_string(psprintf("%s.%s", properties->section, properties->name)),
	                      .tags = target->tags};
	ListCell *cell;

	foreach(cell, columns)
	{
		const Entry *column = lfirst(cell);
		Value quote = dict_get(column->value, "quote");
		GenericTest of_column = common;

		of_column.column_name = entry_text(*column, "name");
		if (value_is_absent(quote) ? target->quote_columns : value_is_true(quote))
			of_column.column_name = relation_quote(of_column.column_name);
		of_column.tags = properties_merge_tags(target->tags, columns_tags(*column));
		read_tests(&of_column, *column);
	}
	read_tests(&common, holder);
}
