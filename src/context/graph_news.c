/*
 * graph_news.c
 *		Telling the other processes of a run what templates have added to "graph".
 *
 * dbt's threads share one graph, and packages keep state under keys of their own in it.  News is
 * the difference between two snapshots of those keys, in a form that lets concurrent additions
 * merge:
 *
 *		a dict			news of its entries, which are added if need be
 *		a list			items to append
 *		(value,)		a replacement
 *		()				a removal
 */
#include "postgres.h"

#include "base/transaction.h"
#include "context/graph_news.h"
#include "context/relation.h"
#include "context/shared_graph.h"
#include "utils/memutils.h"

/* A pack would turn a relation into text, so a snapshot holds the pair of this and its parts. */
#define RELATION_MARK "\001relation"

/* The containers that are being copied, innermost first. */
typedef struct Nesting
{
	const void *container;
	const struct Nesting *outer;
} Nesting;

static bool
is_within(const Nesting *nesting, const void *container)
{
	while (nesting != NULL && nesting->container != container)
		nesting = nesting->outer;
	return nesting != NULL;
}

/* A copy that can be packed.  What contains itself has none in that place. */
static Value
encode(Value value, const Nesting *outer)
{
	Nesting nesting = {value.list, outer};
	Value copy;

	runtime_check_stack();
	runtime_check_interrupts();
	if (relation_from_value(value) != NULL)
		return value_pair(value_string(RELATION_MARK),
		                  value_copy(relation_object_class.to_parts(value.object)));
	if (value.kind != VALUE_DICT && !value_is_sequence(value))
		return value_copy(value);
	if (is_within(outer, value.list))
		return NONE;

	copy = value.kind == VALUE_DICT ? value_dict() : value_list();
	dict_each(entry, value)
		dict_put(copy, encode(entry->key, &nesting), encode(entry->value, &nesting));
	list_each(item, value)
		list_push(copy, encode(*item, &nesting));
	copy.kind = value.kind;
	return copy;
}

static Value
decode(Value value)
{
	Value copy;

	runtime_check_stack();
	if (value.kind == VALUE_TUPLE && list_count(value) == 2 &&
	    value_equals(list_items(value)[0], value_string(RELATION_MARK)))
		return relation_object_class.from_parts(list_items(value)[1]);
	if (value.kind != VALUE_DICT && !value_is_sequence(value))
		return value;

	copy = value.kind == VALUE_DICT ? value_dict() : value_list();
	dict_each(entry, value)
		dict_put(copy, decode(entry->key), decode(entry->value));
	list_each(item, value)
		list_push(copy, decode(*item));
	copy.kind = value.kind;
	return copy;
}

static bool
starts_with(Value list, Value prefix)
{
	int count = list_count(prefix);

	return count <= list_count(list) && value_equals(value_list_of(count, list_items(list)),
	                                                 value_list_of(count, list_items(prefix)));
}

static Value
compare(Value old, Value new)
{
	bool is_same_kind = old.kind == VALUE_UNDEFINED || old.kind == new.kind;
	Value news;

	runtime_check_stack();
	if (is_same_kind && new.kind == VALUE_LIST && starts_with(new, old))
		return value_list_of(list_count(new) - list_count(old), list_items(new) + list_count(old));
	if (!is_same_kind || new.kind != VALUE_DICT)
		return value_tuple(1, &new);

	news = value_dict();
	dict_each(entry, new)
	{
		const DictEntry *was = dict_find(old, entry->key);

		if (was == NULL || !value_equals(was->value, entry->value))
			dict_put(news, entry->key, compare(was != NULL ? was->value : UNDEFINED, entry->value));
	}
	dict_each(entry, old)
	{
		if (dict_find(new, entry->key) == NULL)
			dict_put(news, entry->key, value_tuple(0, NULL));
	}
	return news;
}

static Value
apply(Value target, Value news)
{
	runtime_check_stack();
	if (news.kind == VALUE_TUPLE)
		return decode(list_items(news)[0]);
	if (target.kind != news.kind)
		target = news.kind == VALUE_DICT ? value_dict() : value_list();

	list_each(item, news)
		list_push(target, decode(*item));
	dict_each(entry, news)
	{
		Value key = decode(entry->key);

		if (entry->value.kind == VALUE_TUPLE && list_count(entry->value) == 0)
			dict_remove(target, key);
		else
			dict_put(target, key, apply(value_get_item(target, key), entry->value));
	}
	return target;
}

/* Returns how the new snapshot differs from the one that it replaces, if that is wanted. */
static Value
renew_snapshot(SharedGraph *graph, bool wants_news)
{
	MemoryContext memory =
	    AllocSetContextCreate(graph->memory, "xform graph snapshot", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Value snapshot = encode(shared_graph_additions(graph), &(Nesting){graph->value.dict});
	Value news;

	MemoryContextSwitchTo(caller);
	news = wants_news ? value_copy(compare(graph->snapshot, snapshot)) : NONE;
	if (graph->snapshot_memory != NULL)
		MemoryContextDelete(graph->snapshot_memory);
	graph->snapshot_memory = memory;
	graph->snapshot = snapshot;
	graph->has_news = false;
	return news;
}

Value
graph_news_take(const Manifest *manifest)
{
	SharedGraph *graph = shared_graph_find(manifest, false);
	Value news = graph != NULL && graph->has_news ? renew_snapshot(graph, true) : NONE;

	return dict_count(news) > 0 ? news : NONE;
}

/* The nodes' checksums need the resource owner of a transaction. */
static void
create_graph(void *manifest)
{
	shared_graph_find(manifest, true);
}

void
graph_news_apply(const Manifest *manifest, Value news)
{
	SharedGraph *graph;

	if (list_count(news) == 0)
		return;
	if (shared_graph_find(manifest, false) == NULL)
		transaction_run(create_graph, unconstify(Manifest *, manifest));
	graph = shared_graph_find(manifest, false);
	if (graph == NULL)
		return;

	list_each(item, news)
		apply(graph->value, *item);
	shared_graph_keep_writes(NULL);
	renew_snapshot(graph, false);
}
