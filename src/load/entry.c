/*
 * entry.c
 *		Walking YAML with its line numbers, and checking it against tables of fields.
 */
#include "postgres.h"

#include "common/suggest.h"
#include "load/entry.h"
#include "miscadmin.h"
#include "value/json.h"
#include "value/number.h"
#include "value/text.h"

#define LONGEST_VALUE_SHOWN 60

static const struct
{
	Shape shape;
	const char *name;
} shape_names[] = {
    {SHAPE_TEXT, "text"},     {SHAPE_BOOL, "true or false"}, {SHAPE_INT, "a whole number"},
    {SHAPE_MAP, "a mapping"}, {SHAPE_LIST, "a list"},        {SHAPE_TEXTS, "a list of text"},
};

static Entry
entry_within(Entry parent, Value value, int line)
{
	return (Entry){value, {parent.place.path, line > 0 ? line : parent.place.line}};
}

Entry
entry_member(Entry mapping, const DictEntry *member)
{
	return entry_within(mapping, member->value, member->line);
}

Entry
entry_get(Entry mapping, const char *key)
{
	const DictEntry *member =
	    mapping.value.kind == VALUE_DICT ? dict_find(mapping.value, value_string(key)) : NULL;

	return member != NULL ? entry_member(mapping, member) : (Entry){UNDEFINED, mapping.place};
}

Entry
entry_at(Entry list, int index)
{
	const ValueList *items = list.value.list;

	return entry_within(list, items->items[index], items->lines != NULL ? items->lines[index] : 0);
}

const char *
entry_text(Entry mapping, const char *key)
{
	return dict_get_string(mapping.value, key);
}

void
entry_put(Value into, const char *key, Entry entry)
{
	dict_put(into, value_string(key), value_is_absent(entry.value) ? NONE : entry.value)->line =
	    entry.place.line;
}

void
entry_copy_keys(Value into, Entry mapping, const char *const *keys)
{
	for (; *keys != NULL; keys++)
	{
		Value value = dict_get(mapping.value, *keys);

		if (value.kind != VALUE_UNDEFINED)
			entry_put(into, *keys, entry_get(mapping, *keys));
	}
}

static Value
as_text(Value value)
{
	if (value.kind == VALUE_STRING)
		return value;
	return value.kind == VALUE_INT || value.kind == VALUE_FLOAT ? value_to_string(value)
	                                                            : UNDEFINED;
}

static Value
as_texts(Value value)
{
	Value texts = value_is_sequence(value) ? value_list_of(list_count(value), list_items(value))
	                                       : value_list_of(1, &value);

	for (int i = 0; i < list_count(texts); i++)
	{
		texts.list->items[i] = as_text(texts.list->items[i]);
		if (texts.list->items[i].kind == VALUE_UNDEFINED)
			return UNDEFINED;
	}
	if (value.kind == VALUE_LIST)
		texts.list->lines = value.list->lines;
	return texts;
}

/* A template gives the word, not the bool. */
static Value
as_bool(Value value)
{
	if (value.kind == VALUE_STRING)
	{
		const char *word = string_strip(value, NONE, STRIP_BOTH).string;
		bool is_true = pg_strcasecmp(word, "true") == 0;

		return is_true || pg_strcasecmp(word, "false") == 0 ? value_bool(is_true) : UNDEFINED;
	}
	return value_is_number(value) ? value_bool(value_is_true(value)) : UNDEFINED;
}

static Value
as_shape(Value value, int shapes)
{
	if ((shapes & SHAPE_ANY) || ((shapes & SHAPE_BOOL) && value.kind == VALUE_BOOL) ||
	    ((shapes & SHAPE_MAP) && value.kind == VALUE_DICT) ||
	    ((shapes & SHAPE_INT) && value.kind == VALUE_INT))
		return value;
	if ((shapes & SHAPE_LIST) && value_is_sequence(value))
		return value.kind == VALUE_LIST ? value
		                                : value_list_of(list_count(value), list_items(value));
	if ((shapes & SHAPE_TEXT) && !value_is_sequence(value))
		return as_text(value);
	if (shapes & SHAPE_TEXTS)
		return as_texts(value);
	if ((shapes & SHAPE_INT) && value.kind == VALUE_STRING)
	{
		Value number = value_try_integer(value, 10);

		return number.kind == VALUE_INT ? number : UNDEFINED;
	}
	return (shapes & SHAPE_BOOL) ? as_bool(value) : UNDEFINED;
}

static const char *
show_value(Value value)
{
	if (value.kind == VALUE_DICT)
		return "a mapping";
	if (value_is_absent(value))
		return "empty";
	value = value_string(value_to_json(value, (JsonStyle){0}));
	if (string_length(value) <= LONGEST_VALUE_SHOWN)
		return value.string;
	return psprintf("%s...", string_substring(value, 0, LONGEST_VALUE_SHOWN).string);
}

static void
refuse_shape(Loader *loader, Entry entry, const Field *field)
{
	bool misread = entry.value.kind == VALUE_BOOL && (field->shapes & (SHAPE_TEXT | SHAPE_TEXTS));
	Value wanted = value_list();

	for (size_t i = 0; i < lengthof(shape_names); i++)
		if (field->shapes & shape_names[i].shape)
			list_push(wanted, value_string(shape_names[i].name));
	problems_add(loader->problems, entry.place, ERRCODE_DATATYPE_MISMATCH,
	             misread ? "YAML reads yes, no, on and off as true or false unless they are quoted."
	                     : NULL,
	             "\"%s\" must be %s, not %s", field->name,
	             list_count(wanted) > 0 ? string_join(value_string(" or "), wanted).string : "set",
	             show_value(entry.value));
}

static bool
check_choice(Loader *loader, Entry entry, const Field *field)
{
	Suggestion suggestion = {.wanted = entry.value.string};
	Value choices = string_split(value_string(field->choices), value_string(", "), -1);

	if (value_contains(choices,
	                   (field->shapes & SHAPE_ANY_CASE) ? string_lower(entry.value) : entry.value))
		return true;
	list_each(choice, choices)
		suggestion_offer(&suggestion, choice->string);
	problems_add(loader->problems, entry.place, ERRCODE_INVALID_PARAMETER_VALUE,
	             suggestion_hint(&suggestion), "\"%s\" cannot be \"%s\"; the choices are: %s",
	             field->name, entry.value.string, field->choices);
	return false;
}

bool
entry_check_item(Loader *loader, Entry item, const Field *field)
{
	if (item.value.kind == VALUE_DICT)
		return entry_check(loader, item, field->members);
	problems_add(loader->problems, item.place, ERRCODE_DATATYPE_MISMATCH, NULL,
	             "each item of \"%s\" must be a mapping, not %s", field->name,
	             show_value(item.value));
	return false;
}

/* Drops the items that do not fit. */
static void
check_items(Loader *loader, Entry list, const Field *field)
{
	ValueList *items = list.value.list;
	int kept = 0;

	for (int i = 0; i < items->count; i++)
	{
		Entry item = entry_at(list, i);

		CHECK_FOR_INTERRUPTS();
		if (entry_check_item(loader, item, field))
		{
			if (items->lines != NULL)
				items->lines[kept] = items->lines[i];
			items->items[kept++] = item.value;
		}
	}
	items->count = kept;
}

Value
entry_conform(Loader *loader, Entry entry, const Field *field)
{
	Entry shaped = {UNDEFINED, entry.place};

	if (!value_is_absent(entry.value))
		shaped.value = as_shape(entry.value, field->shapes);
	else if ((field->shapes & SHAPE_REQUIRED) == 0)
		return NONE;

	if (shaped.value.kind == VALUE_UNDEFINED)
		refuse_shape(loader, entry, field);
	else if (shaped.value.kind == VALUE_STRING && field->choices != NULL)
		return check_choice(loader, shaped, field) ? shaped.value : UNDEFINED;
	else if (shaped.value.kind == VALUE_DICT && field->members != NULL)
		return entry_check(loader, shaped, field->members) ? shaped.value : UNDEFINED;
	else if (shaped.value.kind == VALUE_LIST && field->members != NULL)
		check_items(loader, shaped, field);
	return shaped.value;
}

static const Field *
find_field(const Field *fields, Value key)
{
	const Field *catch_all = NULL;

	for (; key.kind == VALUE_STRING && fields->name != NULL; fields++)
	{
		if (strcmp(fields->name, key.string) == 0)
			return fields;
		if (strcmp(fields->name, ANY_OTHER_KEY) == 0)
			catch_all = fields;
	}
	return catch_all;
}

static void
report_unknown_key(Loader *loader, Place place, const char *key, const Field *fields)
{
	Suggestion suggestion = {.wanted = key};

	/* A project that has keys of its own has them by the hundred, so each is warned about once. */
	if (loader_is_installed(loader, place) || dict_find(loader->unknown_keys, value_string(key)))
		return;
	for (; fields->name != NULL; fields++)
		suggestion_offer(&suggestion, fields->name);
	if (loader->invocation->options->strict)
		problems_add(loader->problems, place, ERRCODE_UNDEFINED_PARAMETER,
		             suggestion_hint(&suggestion), "unknown key \"%s\"", key);
	else
	{
		dict_set(loader->unknown_keys, key, NONE);
		loader_warn(loader, "CustomKeyInObjectDeprecation", place,
		            "unknown key \"%s\" is ignored%s", key, suggestion_aside(&suggestion));
	}
}

/* Also moves the key to the end, so that such keys are in dbt's order when they are printed. */
static void
fill_in(Entry mapping, const Field *field)
{
	Entry entry = entry_get(mapping, field->name);

	/* An explicit null for a whole record is how one that is inherited gets switched off. */
	if (field->members != NULL ? entry.value.kind == VALUE_UNDEFINED : value_is_absent(entry.value))
		entry.value = value_from_json(field->fallback);
	dict_remove(mapping.value, value_string(field->name));
	entry_put(mapping.value, field->name, entry);
}

bool
entry_check(Loader *loader, Entry mapping, const Field *fields)
{
	bool complete = true;

	dict_each(member, mapping.value)
	{
		const Field *field = find_field(fields, member->key);
		Entry entry = entry_member(mapping, member);

		if (field == NULL)
		{
			report_unknown_key(loader, entry.place, value_to_cstring(member->key), fields);
			continue;
		}
		member->value = entry_conform(loader, entry, field);
		if (member->value.kind == VALUE_UNDEFINED)
		{
			member->value = NONE;
			complete &= (field->shapes & SHAPE_REQUIRED) == 0;
		}
	}
	for (const Field *field = fields; field->name != NULL; field++)
	{
		if (field->fallback != NULL)
			fill_in(mapping, field);
		else if ((field->shapes & SHAPE_REQUIRED) &&
		         dict_get(mapping.value, field->name).kind == VALUE_UNDEFINED)
		{
			problems_add(loader->problems, mapping.place, ERRCODE_UNDEFINED_PARAMETER, NULL,
			             "\"%s\" is missing", field->name);
			complete = false;
		}
	}
	return complete;
}
