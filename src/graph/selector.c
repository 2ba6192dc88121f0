/*
 * selector.c
 *		Parsing the selection language.
 */
#include "postgres.h"

#include "common/suggest.h"
#include "graph/method.h"
#include "graph/walk.h"
#include "miscadmin.h"
#include "value/number.h"
#include "value/text.h"

#define SELECTORS_FILE "selectors.yml"
#define DIGITS "0123456789"
#define METHOD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_." DIGITS

static const char *const indirect_names[] = {
    [INDIRECT_EAGER] = "eager",
    [INDIRECT_CAUTIOUS] = "cautious",
    [INDIRECT_BUILDABLE] = "buildable",
    [INDIRECT_EMPTY] = "empty",
};

/* The keys of a criterion that is written out in full. */
static const char *const criterion_keys[] = {
    "method",  "value",  "parents",           "parents_depth",      "children",    "children_depth",
    "exclude", "greedy", "childrens_parents", "indirect_selection", "description",
};

IndirectMode
indirect_mode_from_name(const char *name)
{
	for (size_t mode = 0; mode < lengthof(indirect_names); mode++)
		if (strcmp(indirect_names[mode], name) == 0)
			return mode;
	runtime_raise_with_hint(FAULT_VALUE,
	                        "Valid values are \"eager\", \"cautious\", \"buildable\", \"empty\".",
	                        "invalid value \"%s\" for indirect_selection", name);
}

static Selector *
selector_create(SelectorKind kind, IndirectMode mode, List *operands)
{
	Selector *selector = palloc0(sizeof(Selector));

	selector->kind = kind;
	selector->indirect = mode;
	selector->operands = operands;
	return selector;
}

static Selector *
subtract(Selector *included, Selector *excluded)
{
	return selector_create(SELECTOR_DIFFERENCE, INDIRECT_EAGER, list_make2(included, excluded));
}

static Value
split(const char *text, const char *separator)
{
	return string_split(value_string(text), value_string(separator), -1);
}

/* From "config.meta.owner". */
static void
set_method(Criterion *criterion, const char *name)
{
	criterion->arguments = split(name, ".");
	criterion->method = method_from_name(list_remove_at(criterion->arguments, 0).string);
}

static int
read_depth(Value depth)
{
	Value number = value_try_integer(depth, 10);

	if (number.kind == VALUE_UNDEFINED || value_to_index(number) < 0)
		runtime_raise(FAULT_VALUE, "the depth %s is not a whole number", value_to_repr(depth));
	return (int) Min(value_to_index(number), ANY_DEPTH);
}

static int
depth_between(const char *start, const char *end)
{
	return start == end ? ANY_DEPTH : read_depth(value_string_copy(start, end - start));
}

static void
check_operators(const Criterion *criterion, bool has_children)
{
	if (criterion->parents_of_children && has_children)
		runtime_raise_with_hint(FAULT_SYNTAX, "\"@\" selects the descendants already.",
		                        "the selection \"%s\" cannot have both \"@\" and a trailing \"+\"",
		                        value_to_cstring(criterion->value));
}

/* [@] [[depth]+] [method:] value [+[depth]] */
static Selector *
parse_criterion(const char *text, IndirectMode mode)
{
	Selector *selector = selector_create(SELECTOR_CRITERION, mode, NIL);
	Criterion *criterion = &selector->criterion;
	const char *end = text + strlen(text);
	const char *mark;
	bool has_children;

	CHECK_FOR_INTERRUPTS();
	criterion->parents_of_children = *text == '@';
	text += criterion->parents_of_children;
	mark = text + strspn(text, DIGITS);
	if (*mark == '+')
	{
		criterion->parent_depth = depth_between(text, mark);
		text = mark + 1;
	}
	mark = text + strspn(text, METHOD_CHARACTERS);
	if (*mark == ':' && mark > text)
	{
		set_method(criterion, pnstrdup(text, mark - text));
		text = mark + 1;
	}
	mark = strrchr(text, '+');
	has_children = mark != NULL && mark + 1 + strspn(mark + 1, DIGITS) == end;
	if (has_children)
	{
		criterion->child_depth = depth_between(mark + 1, end);
		end = mark;
	}
	criterion->value = value_string_copy(text, end - text);
	if (criterion->method == NULL)
		criterion->method = method_default(criterion->value.string);
	check_operators(criterion, has_children);
	return selector;
}

/* Spaces unite and commas intersect. */
static Selector *
parse_list(const char *text, IndirectMode mode, bool expect_matches)
{
	Value terms = string_split(value_string(text), NONE, -1);
	List *alternatives = NIL;

	list_each(term, terms)
	{
		Selector *intersection = selector_create(SELECTOR_INTERSECTION, mode, NIL);
		Value parts = split(term->string, ",");

		list_each(part, parts)
			intersection->operands =
			    lappend(intersection->operands, parse_criterion(part->string, mode));
		intersection->text = expect_matches ? term->string : NULL;
		alternatives = lappend(alternatives, intersection);
	}
	return selector_create(SELECTOR_UNION, mode, alternatives);
}

Selector *
selector_from_lists(const char *selection, const char *exclude, IndirectMode mode)
{
	Selector *included =
	    parse_list(selection != NULL ? selection : "fqn:* source:*", mode, selection != NULL);

	return exclude != NULL ? subtract(included, parse_list(exclude, mode, true)) : included;
}

/* The state of reading selectors.yml. */
typedef struct Definition
{
	IndirectMode mode;
	PlaceFrame frame;
} Definition;

static Selector *parse_definition(Definition *definition, Value yaml);

static void
move_to_line(Definition *definition, int line)
{
	if (line > 0)
		definition->frame.place.line = line;
}

static bool
has_key(Value yaml, const char *key)
{
	return dict_get(yaml, key).kind != VALUE_UNDEFINED;
}

/* The list under the key, combined.  An item of a union or intersection may be an exclusion. */
static Selector *
parse_operands(Definition *definition, Value yaml, const char *key, SelectorKind kind)
{
	Selector *selector = selector_create(kind, INDIRECT_EAGER, NIL);
	Selector *excluded = NULL;
	Value items = dict_get(yaml, key);

	if (!value_is_sequence(items))
		runtime_raise(FAULT_TYPE, "\"%s\" must be a list", key);
	for (int i = 0; i < list_count(items); i++)
	{
		Value item = list_items(items)[i];

		move_to_line(definition, items.list->lines != NULL ? items.list->lines[i] : 0);
		if (!has_key(item, "exclude") || strcmp(key, "exclude") == 0)
			selector->operands = lappend(selector->operands, parse_definition(definition, item));
		else if (excluded != NULL)
			runtime_raise_with_hint(FAULT_SYNTAX, "List all that is excluded under one.",
			                        "a %s can have only one \"exclude\"", key);
		else /* as in dbt, whatever else the item says is dropped */
			excluded = parse_operands(definition, item, "exclude", SELECTOR_UNION);
	}
	return excluded != NULL ? subtract(selector, excluded) : selector;
}

static void
check_criterion_keys(Definition *definition, Value yaml)
{
	dict_each(entry, yaml)
	{
		Suggestion suggestion = {.wanted = value_to_cstring(entry->key)};
		bool known = false;

		for (size_t i = 0; i < lengthof(criterion_keys); i++)
		{
			known |= strcmp(criterion_keys[i], suggestion.wanted) == 0;
			suggestion_offer(&suggestion, criterion_keys[i]);
		}
		if (known || suggestion.closest == NULL)
			continue;
		move_to_line(definition, entry->line);
		runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&suggestion),
		                        "unknown key \"%s\" in a selector", suggestion.wanted);
	}
}

static int
depth_in_definition(Value yaml, const char *switch_key, const char *depth_key)
{
	if (!value_is_true(dict_get(yaml, switch_key)))
		return 0;
	return value_is_true(dict_get(yaml, depth_key)) ? read_depth(dict_get(yaml, depth_key))
	                                                : ANY_DEPTH;
}

/* {tag: nightly}, or {method: tag, value: nightly, ...}. */
static Selector *
parse_criterion_dict(Definition *definition, Value yaml)
{
	Selector *selector = selector_create(SELECTOR_CRITERION, definition->mode, NIL);
	Criterion *criterion = &selector->criterion;

	selector->place = definition->frame.place;
	if (dict_count(yaml) == 1 && !has_key(yaml, "method"))
	{
		set_method(criterion, value_to_cstring(dict_entries(yaml)->key));
		criterion->value = dict_entries(yaml)->value;
		return selector;
	}
	check_criterion_keys(definition, yaml);
	if (!has_key(yaml, "method") || !has_key(yaml, "value"))
		runtime_raise(FAULT_SYNTAX, "a selector needs both \"method\" and \"value\"");
	set_method(criterion, value_to_cstring(dict_get(yaml, "method")));
	criterion->value = dict_get(yaml, "value");
	criterion->parent_depth = depth_in_definition(yaml, "parents", "parents_depth");
	criterion->child_depth = depth_in_definition(yaml, "children", "children_depth");
	criterion->parents_of_children = value_is_true(dict_get(yaml, "childrens_parents"));
	check_operators(criterion, criterion->child_depth > 0);
	if (has_key(yaml, "indirect_selection"))
		selector->indirect =
		    indirect_mode_from_name(value_to_cstring(dict_get(yaml, "indirect_selection")));
	if (has_key(yaml, "exclude"))
		return subtract(selector, parse_operands(definition, yaml, "exclude", SELECTOR_UNION));
	return selector;
}

static Selector *
parse_definition(Definition *definition, Value yaml)
{
	check_stack_depth();
	if (yaml.kind == VALUE_STRING)
	{
		Selector *selector = parse_criterion(yaml.string, definition->mode);

		selector->place = definition->frame.place;
		return selector;
	}
	if (dict_count(yaml) == 0)
		runtime_raise(FAULT_TYPE, "a selector's definition must be text or a dictionary, not %s",
		              value_is_absent(yaml) ? "nothing" : value_to_repr(yaml));
	move_to_line(definition, dict_entries(yaml)->line);
	if (has_key(yaml, "union"))
		return parse_operands(definition, yaml, "union", SELECTOR_UNION);
	if (has_key(yaml, "intersection"))
		return parse_operands(definition, yaml, "intersection", SELECTOR_INTERSECTION);
	return parse_criterion_dict(definition, yaml);
}

static Place
place_of_key(Value entry, const char *key)
{
	const DictEntry *found = dict_find(entry, value_string(key));

	return (Place){SELECTORS_FILE, found != NULL ? Max(found->line, 1) : 1};
}

Selector *
selector_from_name(const Manifest *manifest, const char *name, IndirectMode mode)
{
	Value entry = dict_get(manifest->selectors, name);
	Value yaml = dict_get(entry, "definition");
	Definition definition = {.mode = mode};
	Selector *selector;

	if (entry.kind == VALUE_UNDEFINED)
	{
		Suggestion suggestion = {.wanted = name};

		dict_each(other, manifest->selectors)
			suggestion_offer(&suggestion, value_to_cstring(other->key));
		runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&suggestion),
		                        "selector \"%s\" is not defined in " SELECTORS_FILE, name);
	}
	place_push(&definition.frame, place_of_key(entry, "definition"), NULL);
	if ((has_key(yaml, "union") || has_key(yaml, "intersection")) && dict_count(yaml) > 1)
		runtime_raise_with_hint(FAULT_SYNTAX,
		                        "An \"exclude\" goes in the list, as one of its items.",
		                        "\"union\" or \"intersection\" must be the only key of the "
		                        "definition of selector \"%s\"",
		                        name);
	selector = parse_definition(&definition, yaml);
	place_pop(&definition.frame);
	return selector;
}

const char *
selector_default_name(const Manifest *manifest)
{
	dict_each(entry, manifest->selectors)
		if (value_is_true(dict_get(entry->value, "default")))
			return value_to_cstring(entry->key);
	return NULL;
}
