/*
 * generic_test_name.c
 *		The names and unique ids that dbt gives to generic tests.
 */
#include "postgres.h"

#include "common/md5.h"
#include "miscadmin.h"
#include "parse/generic_test.h"
#include "utils/memutils.h"
#include "value/text.h"

#define MD5_HEX_LENGTH 32
#define ID_HASH_LENGTH 10
#define SHORT_NAME_PREFIX 30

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

/* Much is made on the way to three strings, so this works in scratch memory. */
TestNames
generic_test_names(const GenericTest *test, Value metadata)
{
	MemoryContext caller = MemoryContextSwitchTo(test->loader->scratch);
	const char *name = test->name;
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
