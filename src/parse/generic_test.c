/*
 * generic_test.c
 *		The items of "data_tests", as nodes with the names and ids that dbt gives them.
 */
#include "postgres.h"

#include "common/md5.h"
#include "common/suggest.h"
#include "context/relation.h"
#include "miscadmin.h"
#include "parse/properties.h"
#include "utils/memutils.h"
#include "value/text.h"

#define MD5_HEX_LENGTH 32
#define ID_HASH_LENGTH 10
#define SHORT_NAME_PREFIX 30
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct GenericTest
{
	const TestTarget *target;
	Loader *loader;
	Place place;
	const char *column_name; /* or NULL */
	const char *namespace;   /* or NULL */
	const char *macro;       /* less "test_" */
	Value kwargs;
	Value config;
	Value labels; /* the name and description, where they are given */
} GenericTest;

/* Configs that may stand among the arguments, in the order in which dbt writes them. */
static const char *const config_arguments[] = {
    "severity",   "tags",     "enabled",   "where",          "limit",
    "warn_if",    "error_if", "fail_calc", "store_failures", "store_failures_as",
    "sql_header", "meta",     "database",  "schema",         "alias",
};

static const Field label_fields[] = {{"name", SHAPE_TEXT}, {"description", SHAPE_TEXT}, {NULL}};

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

	dot = strchr(name.string, '.');
	test->namespace = dot != NULL ? pnstrdup(name.string, dot - name.string) : NULL;
	test->macro = dot != NULL ? dot + 1 : name.string;
	if (!is_word(test->macro) || (dot != NULL && !is_word(test->namespace)))
		return refuse(test, NULL, psprintf("\"%s\" cannot be the name of a test", name.string));
	test->kwargs = arguments.kind == VALUE_DICT ? dict_copy(arguments) : value_dict();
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

/* Takes a mapping out of the arguments; undefined if there is none. */
static Value
take_mapping(const GenericTest *test, const char *key)
{
	Value mapping =
	    entry_conform(test->loader, take(test, test->kwargs, key), &(Field){key, SHAPE_MAP});

	return mapping.kind == VALUE_DICT ? dict_copy(mapping) : UNDEFINED;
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
	Entry config = {take_mapping(test, "config"), test->place};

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

	if (test->column_name != NULL)
		dict_set(test->kwargs, "column_name", value_string(test->column_name));
	if (parser_flag(parser, "require_generic_test_arguments_property", true))
		dict_update(test->kwargs, take_mapping(test, "arguments"));
	if (dict_get(test->kwargs, "model").kind != VALUE_UNDEFINED)
		return refuse(test, NULL,
		              "a test cannot be given \"model\": that is what it is listed under");
	dict_each(member, test->kwargs)
		if (member->key.kind != VALUE_STRING)
			return refuse(test, NULL, "the names of a test's arguments must be text");
	dict_set(test->kwargs, "model", model_argument(&test->target->reference));
	separate_config(test);

	test->labels = value_dict();
	for (const Field *field = label_fields; field->name != NULL; field++)
	{
		Entry label = take(test, test->kwargs, field->name);

		if (!value_is_absent(label.value))
			entry_put(test->labels, field->name, label);
	}
	return entry_check(test->loader, (Entry){test->labels, test->place}, label_fields);
}

static Value
sorted_keys(Value dict)
{
	Value keys = dict_keys(dict);
	Value texts = value_list();

	list_each(key, keys)
		list_push(texts, value_to_string(*key));
	list_sort_by(keys, texts, false);
	return keys;
}

/* Each run of other characters becomes one underscore. */
static void
append_as_word(StringInfo out, const char *text)
{
	while (*text != '\0')
	{
		size_t length = strspn(text, WORD_CHARACTERS);

		appendBinaryStringInfo(out, text, (int) length);
		text += length;
		if (*text != '\0')
			appendStringInfoChar(out, '_');
		text += strcspn(text, WORD_CHARACTERS);
	}
}

/* The test and what it tests: "source_unique_shop_orders". */
static const char *
name_stem(const GenericTest *test)
{
	const Reference *tested = &test->target->reference;
	StringInfoData stem;

	initStringInfo(&stem);
	if (test->namespace != NULL)
		appendStringInfo(&stem, "%s_", test->namespace);
	if (tested->kind == REFERENCE_SOURCE)
		appendStringInfo(&stem, "source_%s_%s_%s", test->macro, tested->qualifier, tested->name);
	else
		appendStringInfo(&stem, "%s_%s", test->macro, tested->name);
	if (!value_is_absent(tested->version))
		appendStringInfo(&stem, "_v%s", value_to_cstring(tested->version));
	return stem.data;
}

/* The stem, then the values of the arguments in the order of their names. */
static Value
generated_name(const char *stem, Value kwargs)
{
	Value keys = sorted_keys(kwargs);
	const char *separator = "";
	StringInfoData name;

	initStringInfo(&name);
	appendStringInfo(&name, "%s_", stem);
	list_each(key, keys)
	{
		Value parts = dict_get(kwargs, key->string);

		if (strcmp(key->string, "model") == 0)
			continue;
		if (!value_is_sequence(parts))
			parts = parts.kind == VALUE_DICT ? dict_values(parts) : value_tuple(1, &parts);
		list_each(part, parts)
		{
			appendStringInfoString(&name, separator);
			append_as_word(&name, value_to_cstring(*part));
			separator = "__";
		}
	}
	return value_from_buffer(&name);
}

static const char *
md5_hex(const char *text)
{
	char *hex = palloc(MD5_HEX_LENGTH + 1);
	const char *error;

	if (!pg_md5_hash(text, strlen(text), hex, &error))
		elog(ERROR, "could not compute MD5 hash: %s", error);
	return hex;
}

/* What dbt hashes: the same structure, with sorted keys and every scalar as text. */
static Value
hashable(Value value)
{
	Value result;
	Value keys;

	check_stack_depth();
	if (value.kind == VALUE_LIST)
	{
		result = value_list();
		list_each(item, value)
			list_push(result, hashable(*item));
		return result;
	}
	if (value.kind != VALUE_DICT)
		return value_to_string(value);
	result = value_dict();
	keys = sorted_keys(value);
	list_each(key, keys)
		dict_put(result, *key, hashable(dict_find(value, *key)->value));
	return result;
}

typedef struct TestNames
{
	const char *name;
	const char *short_name; /* fit to name a table */
	const char *unique_id;
} TestNames;

/* Much is made on the way to three strings, so this works in scratch memory. */
static TestNames
name_test(const GenericTest *test, Value metadata)
{
	MemoryContext caller = MemoryContextSwitchTo(test->loader->scratch);
	const char *name = dict_get_string(test->labels, "name");
	const char *short_name = NULL;
	const char *hash;
	TestNames names;

	if (name == NULL)
	{
		const char *stem = name_stem(test);
		Value generated = generated_name(stem, test->kwargs);

		name = generated.string;
		if (string_length(generated) >= NAMEDATALEN)
			short_name =
			    psprintf("%s_%s", string_substring(value_string(stem), 0, SHORT_NAME_PREFIX).string,
			             md5_hex(name));
	}
	hash = md5_hex(psprintf("%s%s", name, value_to_repr(hashable(metadata))));

	MemoryContextSwitchTo(caller);
	names.name = pstrdup(name);
	names.short_name = short_name != NULL ? pstrdup(short_name) : names.name;
	names.unique_id = psprintf("test.%s.%s.%s", test->target->properties->owner->package->name,
	                           name, hash + MD5_HEX_LENGTH - ID_HASH_LENGTH);
	MemoryContextReset(test->loader->scratch);
	return names;
}

static const char *
macro_name(const GenericTest *test)
{
	return test->namespace != NULL ? psprintf("%s.test_%s", test->namespace, test->macro)
	                               : psprintf("test_%s", test->macro);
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
	return pstrdup(out.data);
}

static const Macro *
find_macro(const PackageParser *owner, const char *name)
{
	MemoryContext caller = MemoryContextSwitchTo(owner->loader->scratch);
	ContextSpec spec = parser_context_spec(owner, PHASE_PARSE);
	const Macro *macro = context_find_macro(context_create(&spec), name);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(owner->loader->scratch);
	return macro;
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
	loader_warn(test->loader, "MacroNotFound", test->place, "there is no generic test \"%s%s%s\"%s",
	            test->namespace != NULL ? test->namespace : "", test->namespace != NULL ? "." : "",
	            test->macro, suggestion_aside(&suggestion));
}

/* These two are most of all tests, and are known to refer to their model and set no config. */
static bool
needs_no_render(const Macro *macro)
{
	return strcmp(macro->unique_id, "macro.dbt.test_unique") == 0 ||
	       strcmp(macro->unique_id, "macro.dbt.test_not_null") == 0;
}

/* The macro's own config() comes first, so that the YAML wins. */
static void
render_test(const GenericTest *test, Draft *draft)
{
	const char *name = macro_name(test);
	const Macro *macro = find_macro(draft->owner, name);
	const char *call = psprintf("{{ %s(**_dbt_generic_test_kwargs) }}", name);
	Reference tested = test->target->reference;

	draft->node.raw_code = with_config_call(call, test->config);
	if (macro != NULL)
		draft_add_macro(draft, macro);
	tested.place = test->place;
	if (macro == NULL || needs_no_render(macro))
		draft_add_reference(draft, &tested);
	else
		draft_render(draft, (Entry){value_string(call), test->place}, RENDER_EFFECTS);
	draft->code_configs = configs_append(draft->code_configs, test->loader, RESOURCE_TEST,
	                                     (Entry){test->config, test->place}, UNDEFINED);
	if (macro == NULL)
		warn_unknown_test(test, draft);
}

static void
create_test(GenericTest *test, Value tags)
{
	const Properties *properties = test->target->properties;
	Draft *attached = test->target->attached;
	Value metadata = value_dict();
	TestNames names;
	Draft *draft;

	dict_set(metadata, "name", value_string(test->macro));
	dict_set(metadata, "kwargs", test->kwargs);
	dict_set(metadata, "namespace", value_string(test->namespace));
	names = name_test(test, metadata);
	if (names.short_name != names.name && value_is_absent(dict_get(test->config, "alias")))
		add_setting(test, "alias", (Entry){value_string(names.short_name), test->place});

	dict_set(test->labels, "name", value_string(names.name));
	draft = properties_create_draft(properties, RESOURCE_TEST, (Entry){test->labels, test->place},
	                                properties_test_fqn(properties, names.name));
	draft->node.unique_id = names.unique_id;
	draft->node.path = psprintf("%s.sql", names.short_name);
	draft->own_tags = tags;
	draft->attached = attached;
	draft->tests_nothing = attached == NULL && test->target->reference.kind == REFERENCE_REF;
	if (attached != NULL)
		attached->tests = lappend(attached->tests, draft);
	draft_set(draft, "test_metadata", metadata);
	draft_set(draft, "column_name", value_string(test->column_name));
	draft_set(draft, "file_key_name",
	          value_string(psprintf("%s.%s", properties->section, properties->name)));
	render_test(test, draft);
}

static void
read_tests(const TestTarget *target, Entry holder, const char *column_name, Value tags)
{
	Loader *loader = target->properties->owner->loader;
	Entry tests = entry_get(holder, "data_tests");
	Entry old_style = entry_get(holder, "tests");

	if (list_count(tests.value) == 0)
		tests = old_style;
	else if (list_count(old_style.value) > 0)
		problems_add(loader->problems, old_style.place, ERRCODE_DUPLICATE_OBJECT, NULL,
		             "\"tests\" is the old name of \"data_tests\", and only one can be set");
	for (int i = 0; i < list_count(tests.value); i++)
	{
		Entry written = entry_at(tests, i);
		GenericTest test = {target, loader, written.place, column_name};

		if (read_call(&test, written.value) && sort_arguments(&test))
			create_test(&test, tags);
	}
}

/* Reads the tests of these columns, then those that the holder lists for the whole relation. */
void
generic_tests_read(const TestTarget *target, Entry holder, const List *columns)
{
	ListCell *cell;

	foreach(cell, columns)
	{
		const Entry *column = lfirst(cell);
		const char *name = entry_text(*column, "name");
		Value quote = dict_get(column->value, "quote");

		if (value_is_absent(quote) ? target->quote_columns : value_is_true(quote))
			name = relation_quote(name);
		read_tests(target, *column, name,
		           properties_merge_tags(target->tags, columns_tags(*column)));
	}
	read_tests(target, holder, NULL, target->tags);
}
