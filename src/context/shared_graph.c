/*
 * shared_graph.c
 *		"graph": one copy for all the nodes that a process renders.
 *
 * Packages write to the graph and expect to find their writes later.  What they write belongs to a
 * context's memory, which goes when the node is done.  So the graph's containers are watched, and
 * just before the memory of a context that used the graph is freed, those that were written to take
 * copies of their contents.
 */
#include "postgres.h"

#include "context/names.h"
#include "context/shared_graph.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "value/set.h"

/* What is written deeper than this is kept as none. */
#define MAX_KEPT_DEPTH 100

/* A container that has changed, and the array that it had in the graph's memory. */
typedef struct Write
{
	Value container;
	const void *array;
} Write;

typedef struct Copy
{
	const void *original;
	Value copy;
} Copy;

static SharedGraph graph;

static const struct
{
	const char *name;
	int types;
} sections[] = {
    {"exposures", TYPE_BIT(EXPOSURE)},
    {"functions", TYPE_BIT(FUNCTION)},
    {"metrics", TYPE_BIT(METRIC)},
    {"nodes", NODE_SECTION_TYPES},
    {"sources", TYPE_BIT(SOURCE)},
    {"semantic_models", TYPE_BIT(SEMANTIC_MODEL)},
    {"saved_queries", TYPE_BIT(SAVED_QUERY)},
    {"unit_tests", TYPE_BIT(UNIT_TEST)},
};

static bool
is_container(Value value)
{
	return value.kind == VALUE_DICT || value_is_sequence(value);
}

static bool *
watched_flag(Value container)
{
	return container.kind == VALUE_DICT ? &container.dict->watched : &container.list->watched;
}

static const void *
array_of(Value container)
{
	return container.kind == VALUE_DICT ? (const void *) container.dict->entries
	                                    : (const void *) container.list->items;
}

/*
 * Like value_copy(), but the keys, which live as long as the manifest, are shared.  A set cannot be
 * watched, so the graph holds a list in its place.
 */
static Value
copy_for_graph(Value value, bool watched)
{
	Value copy;

	check_stack_depth();
	if (value_as_object(value, &set_class) != NULL)
		value = value_to_list(value);
	if (!is_container(value))
		return value_copy(value);

	copy = value.kind == VALUE_DICT ? value_dict_with_room(dict_count(value))
	                                : value_list_of(list_count(value), list_items(value));
	copy.kind = value.kind;
	for (int i = 0; i < list_count(copy); i++)
		copy.list->items[i] = copy_for_graph(copy.list->items[i], watched);
	dict_each(entry, value)
		dict_put(copy, entry->key, copy_for_graph(entry->value, watched));
	*watched_flag(copy) = watched;
	return copy;
}

static Value
build_section(const Manifest *manifest, int types, bool watched)
{
	MemoryContext memory = CurrentMemoryContext;
	MemoryContext scratch = AllocSetContextCreate(memory, "xform node", ALLOCSET_DEFAULT_SIZES);
	Value section = value_dict();
	ListCell *cell;

	foreach(cell, manifest->nodes)
	{
		const Resource *node = lfirst(cell);
		Value fields;

		if (!node_is_one_of(node, types))
			continue;
		MemoryContextSwitchTo(scratch);
		fields = node_fields(node);
		MemoryContextSwitchTo(memory);
		dict_set(section, node->unique_id, copy_for_graph(fields, watched));
		MemoryContextReset(scratch);
		runtime_check_interrupts();
	}
	MemoryContextDelete(scratch);
	section.dict->watched = watched;
	return section;
}

static Value
build_graph(const Manifest *manifest, bool watched)
{
	Value value = value_dict();

	for (size_t i = 0; i < lengthof(sections); i++)
		dict_set(value, sections[i].name, build_section(manifest, sections[i].types, watched));
	dict_set(value, "groups", copy_for_graph(manifest->groups, watched));
	value.dict->watched = watched;
	return value;
}

static void
note_write(Value container)
{
	MemoryContext caller = MemoryContextSwitchTo(graph.memory);
	Write *write = palloc(sizeof(Write));

	*write = (Write){container, array_of(container)};
	graph.has_news = true;
	graph.writes = lappend(graph.writes, write);
	*watched_flag(container) = false;
	MemoryContextSwitchTo(caller);
}

/* Keeps the spare room too, so that a container that grows with each node is seldom moved. */
static void
move_arrays(Value container)
{
	if (container.kind == VALUE_DICT)
	{
		Value moved = value_dict_with_room(container.dict->capacity);

		dict_each(entry, container)
			dict_put(moved, entry->key, entry->value);
		*container.dict = *moved.dict;
	}
	else
	{
		ValueList *list = container.list;
		Value *items = palloc(Max(list->capacity, list->count) * sizeof(Value));

		for (int i = 0; i < list->count; i++)
			items[i] = list->items[i];
		*list = (ValueList){list->count, Max(list->capacity, list->count), items};
	}
}

static Value keep_value(Value value, int depth);

static void
keep_contents(Value container, int depth)
{
	*watched_flag(container) = true;
	for (int i = 0; i < list_count(container); i++)
		container.list->items[i] = keep_value(container.list->items[i], depth + 1);
	dict_each(entry, container)
	{
		entry->key = keep_value(entry->key, depth + 1);
		entry->value = keep_value(entry->value, depth + 1);
	}
}

static Value
keep_container(Value value, int depth)
{
	bool found;
	Copy *entry = hash_search(graph.copies, (const void *) &value.list, HASH_ENTER, &found);

	if (found)
		return entry->copy;

	if (value.kind == VALUE_DICT)
	{
		/* The copy must not rearrange the entries under the original. */
		(void) dict_entries(value);
		value.dict = memcpy(palloc(sizeof(ValueDict)), value.dict, sizeof(ValueDict));
	}
	else
		value.list = memcpy(palloc(sizeof(ValueList)), value.list, sizeof(ValueList));
	entry->copy = value;
	move_arrays(value);
	keep_contents(value, depth);
	return value;
}

/* What cannot exist apart from its context, such as a macro, is kept as none. */
static Value
keep_object(Object *object, int depth)
{
	const ObjectClass *class = object->class;

	if (class == &set_class)
		return keep_value(value_to_list(value_object(object)), depth);
	if (class->to_parts != NULL)
		return class->from_parts(keep_value(class->to_parts(object), 0));
	return class->to_plain != NULL ? keep_value(class->to_plain(object), depth + 1) : NONE;
}

static Value
keep_value(Value value, int depth)
{
	if (is_container(value) && *watched_flag(value))
		return value;
	if (depth > MAX_KEPT_DEPTH)
		return NONE;
	if (is_container(value))
		return keep_container(value, depth);
	if (value.kind == VALUE_UNDEFINED)
		return UNDEFINED;
	if ((value.kind != VALUE_STRING && value.kind != VALUE_OBJECT) ||
	    hash_search(graph.kept, (const void *) &value.string, HASH_FIND, NULL) != NULL)
		return value;

	value = value.kind == VALUE_STRING ? value_copy(value) : keep_object(value.object, depth);
	if (value.kind == VALUE_STRING || value.kind == VALUE_OBJECT)
		hash_search(graph.kept, (const void *) &value.string, HASH_ENTER, NULL);
	return value;
}

static HTAB *
create_pointer_table(Size entry_size)
{
	HASHCTL control = {.keysize = sizeof(void *), .entrysize = entry_size, .hcxt = graph.memory};

	return hash_create("xform graph", 64, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

void
shared_graph_keep_writes(void *unused)
{
	MemoryContext caller;
	ListCell *cell;

	if (graph.writes == NIL || graph.damaged)
		return;

	HOLD_INTERRUPTS();
	caller = MemoryContextSwitchTo(graph.memory);
	graph.damaged = true;
	graph.copies = create_pointer_table(sizeof(Copy));

	/* These stay where they are, so they must look kept before anything that holds one is copied.
	 */
	foreach(cell, graph.writes)
	{
		const Write *write = lfirst(cell);

		if (array_of(write->container) != write->array)
			move_arrays(write->container);
		*watched_flag(write->container) = true;
	}
	foreach(cell, graph.writes)
		keep_contents(((const Write *) lfirst(cell))->container, 0);

	hash_destroy(graph.copies);
	list_free_deep(graph.writes);
	graph.writes = NIL;
	graph.damaged = false;
	MemoryContextSwitchTo(caller);
	RESUME_INTERRUPTS();
}

static void
forget_graph(void *memory)
{
	if (graph.memory == memory)
		graph = (SharedGraph){0};
}

static void
share_graph(const Manifest *manifest)
{
	MemoryContext memory =
	    AllocSetContextCreate(manifest->memory, "xform graph", ALLOCSET_DEFAULT_SIZES);

	/* This kind of context does not round sizes up, which would add half to a large graph. */
	MemoryContext caller = MemoryContextSwitchTo(
	    GenerationContextCreate(memory, "xform graph nodes", ALLOCSET_DEFAULT_SIZES));
	Value value = build_graph(manifest, true);

	MemoryContextSwitchTo(memory);
	runtime_on_free(forget_graph, memory);
	graph = (SharedGraph){.manifest = manifest, .memory = memory, .value = value};
	graph.kept = create_pointer_table(sizeof(void *));
	value_write_hook = note_write;
	MemoryContextSwitchTo(caller);
}

/* A run within a run has a manifest of its own. */
SharedGraph *
shared_graph_find(const Manifest *manifest, bool create)
{
	if (graph.manifest == NULL && create)
		share_graph(manifest);
	return graph.manifest == manifest && !graph.damaged ? &graph : NULL;
}

Value
shared_graph_additions(const SharedGraph *shared)
{
	Value additions = dict_copy(shared->value);

	for (size_t i = 0; i < lengthof(sections); i++)
		dict_remove(additions, value_string(sections[i].name));
	dict_remove(additions, value_string("groups"));
	return additions;
}

static Value
make_graph(Context *context)
{
	if (context->spec.phase != PHASE_EXECUTE)
		return value_dict();
	if (shared_graph_find(context->spec.manifest, true) == NULL)
		return build_graph(context->spec.manifest, false);

	runtime_on_free(shared_graph_keep_writes, NULL);
	return graph.value;
}

const ContextName graph_names[] = {
    {{"graph"}, MACRO_PHASES, make_graph},
    {{NULL}},
};
