/*
 * search.c
 *		Finding the nodes that match a criterion.
 *
 * Tools that drive dbt select thousands of nodes, each by its name or path.  So a value without
 * wildcards is tried only on the nodes that have its last word in one of theirs.
 */
#include "postgres.h"

#include "common/suggest.h"
#include "graph/method.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "value/text.h"

/* Each costs a pass over the project. */
#define MAX_HINTS 10

struct Searcher
{
	const Manifest *manifest;
	MemoryContext memory;
	MemoryContext scratch;
	Value words;       /* by method: for each word, the indexes of the nodes that have it */
	Value root_values; /* by method: as keys, the values of the root project's nodes */
	int hints_given;
};

Searcher *
searcher_create(const Manifest *manifest)
{
	Searcher *searcher = palloc0(sizeof(Searcher));

	searcher->manifest = manifest;
	searcher->memory = CurrentMemoryContext;
	searcher->scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform match", ALLOCSET_DEFAULT_SIZES);
	searcher->words = value_dict();
	searcher->root_values = value_dict();
	return searcher;
}

/* As a sequence, or absent. */
static Value
values_of(const Method *method, const Resource *node)
{
	Value values = node_is_one_of(node, method->types) ? method->values_of(node) : NONE;

	return values.kind == VALUE_STRING ? value_tuple(1, &values) : values;
}

bool
search_root_has(const Search *search, Value value)
{
	Searcher *searcher = search->searcher;
	const Method *method = search->criterion->method;
	Value known = dict_get(searcher->root_values, method->name);
	ListCell *cell;

	if (known.kind == VALUE_UNDEFINED)
	{
		MemoryContext previous = MemoryContextSwitchTo(searcher->memory);
		const char *root = manifest_root(searcher->manifest)->name;

		known = value_dict();
		foreach(cell, searcher->manifest->nodes)
		{
			const Resource *node = lfirst(cell);
			Value values = strcmp(node->package_name, root) == 0 ? values_of(method, node) : NONE;

			list_each(own, values)
				dict_put(known, *own, NONE);
		}
		dict_set(searcher->root_values, method->name, known);
		MemoryContextSwitchTo(previous);
	}
	return dict_find(known, value) != NULL;
}

static void
index_words(Value index, const Method *method, const Resource *node, MemoryContext scratch)
{
	MemoryContext previous = MemoryContextSwitchTo(scratch);
	Value values = values_of(method, node);
	Value words = value_list();

	list_each(value, values)
		list_push_all(words,
		              string_split(value_to_string(*value), value_string(method->separator), -1));
	MemoryContextSwitchTo(previous);
	list_each(word, words)
	{
		const DictEntry *entry = dict_find(index, *word);
		Value nodes = (entry ? entry : dict_put(index, value_copy(*word), value_list()))->value;

		if (list_count(nodes) == 0 ||
		    list_items(nodes)[list_count(nodes) - 1].integer != node->index)
			list_push(nodes, value_int(node->index));
	}
	MemoryContextReset(scratch);
}

/* The indexes of the only nodes that can match, or undefined if any might. */
static Value
find_candidates(Searcher *searcher, const Method *method, const char *text)
{
	Value index = dict_get(searcher->words, method->name);
	const char *word;
	Value nodes;
	ListCell *cell;

	if (method->separator == NULL || strpbrk(text, WILDCARDS) != NULL)
		return UNDEFINED;
	word = strrchr(text, *method->separator);
	word = word != NULL ? word + 1 : text;
	if (*word == '\0' || strcmp(word, ".") == 0)
		return UNDEFINED;
	if (index.kind == VALUE_UNDEFINED)
	{
		index = value_dict();
		foreach(cell, searcher->manifest->nodes)
			index_words(index, method, lfirst(cell), searcher->scratch);
		dict_set(searcher->words, method->name, index);
	}
	nodes = dict_get(index, word);
	return nodes.kind == VALUE_UNDEFINED ? value_list() : nodes;
}

static Bitmapset *
add_if_matching(Bitmapset *found, const Search *search, const Resource *node)
{
	const Method *method = search->criterion->method;
	MemoryContext previous;
	bool matches;

	if (!node_is_one_of(node, method->types))
		return found;
	CHECK_FOR_INTERRUPTS();
	previous = MemoryContextSwitchTo(search->searcher->scratch);
	matches = method->matches(search, node);
	MemoryContextSwitchTo(previous);
	MemoryContextReset(search->searcher->scratch);
	return matches ? bms_add_member(found, node->index) : found;
}

Bitmapset *
searcher_find(Searcher *searcher, const Criterion *criterion)
{
	const Manifest *manifest = searcher->manifest;
	Search search = {searcher, manifest, criterion, value_to_cstring(criterion->value)};
	Bitmapset *found = NULL;
	Value candidates;
	ListCell *cell;

	method_check_value(criterion->method, search.text);
	candidates = find_candidates(searcher, criterion->method, search.text);
	list_each(index, candidates)
		found = add_if_matching(found, &search, manifest_node(manifest, (int) index->integer));
	if (candidates.kind == VALUE_UNDEFINED)
		foreach(cell, manifest->nodes)
			found = add_if_matching(found, &search, lfirst(cell));
	return found;
}

char *
searcher_suggest(Searcher *searcher, const Criterion *criterion)
{
	const Manifest *manifest = searcher->manifest;
	const Method *method = criterion->method;
	Suggestion suggestion = {.wanted = value_to_cstring(criterion->value)};
	ListCell *cell;

	if (method->values_of == NULL || searcher->hints_given >= MAX_HINTS ||
	    searcher_find(searcher, criterion) != NULL)
		return NULL;
	searcher->hints_given++;
	if (strpbrk(suggestion.wanted, WILDCARDS) != NULL)
	{
		Criterion in_any_folder = *criterion;

		in_any_folder.value = value_string(psprintf("*.%s", suggestion.wanted));
		if (searcher_find(searcher, &in_any_folder) != NULL)
			return psprintf(
			    "A pattern is matched from the top folder; for any folder write \"%s\".",
			    in_any_folder.value.string);
	}
	foreach(cell, manifest->disabled)
	{
		const Resource *node = lfirst(cell);

		if (node_is_one_of(node, method->types) && strcmp(node->name, suggestion.wanted) == 0)
			return psprintf("The %s \"%s\" is disabled.", resource_type_name(node->type),
			                node->name);
	}
	foreach(cell, manifest->nodes)
	{
		Value values = values_of(method, lfirst(cell));

		list_each(value, values)
			suggestion_offer(&suggestion, value_to_cstring(*value));
	}
	return suggestion_hint(&suggestion);
}
