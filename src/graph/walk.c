/*
 * walk.c
 *		Questions about the shape of the graph.  Nothing here recurses: chains may be very long.
 */
#include "postgres.h"

#include "graph/walk.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"

/* Confluences are found this many at a time, each in one bit of a word for every node. */
#define BATCH_SIZE 64

static Bitmapset *
walk(const Manifest *manifest, const Bitmapset *start, int depth, bool upward)
{
	Bitmapset *reached = bms_copy(start);
	List *layer = NIL;

	set_each(index, start)
		layer = lappend(layer, manifest_node(manifest, index));
	for (; depth > 0 && layer != NIL; depth--)
	{
		List *next_layer = NIL;
		ListCell *cell;

		CHECK_FOR_INTERRUPTS();
		foreach(cell, layer)
		{
			const Resource *node = lfirst(cell);
			ListCell *edge;

			foreach(edge, upward ? node->parents : node->children)
			{
				Resource *neighbor = lfirst(edge);

				if (bms_is_member(neighbor->index, reached))
					continue;
				reached = bms_add_member(reached, neighbor->index);
				next_layer = lappend(next_layer, neighbor);
			}
		}
		list_free(layer);
		layer = next_layer;
	}
	list_free(layer);
	return reached;
}

Bitmapset *
walk_up(const Manifest *manifest, const Bitmapset *start, int depth)
{
	return walk(manifest, start, depth, true);
}

Bitmapset *
walk_down(const Manifest *manifest, const Bitmapset *start, int depth)
{
	return walk(manifest, start, depth, false);
}

List *
walk_in_order(const Manifest *manifest, const Bitmapset *nodes)
{
	int *parents_seen = palloc0(list_length(manifest->nodes) * sizeof(int));
	List *order = NIL;

	set_each(index, nodes)
	{
		Resource *node = manifest_node(manifest, index);

		if (node->parents == NIL)
			order = lappend(order, node);
	}
	for (int i = 0; i < list_length(order); i++)
	{
		const Resource *node = list_nth(order, i);
		ListCell *cell;

		foreach(cell, node->children)
		{
			Resource *child = lfirst(cell);

			if (++parents_seen[child->index] == list_length(child->parents) &&
			    bms_is_member(child->index, nodes))
				order = lappend(order, child);
		}
	}
	pfree(parents_seen);
	return order;
}

/* The graph with its nodes numbered in order, laid out to be swept many times. */
typedef struct FlatGraph
{
	int count;
	int *positions;  /* by a node's index */
	int *first_edge; /* by position, and one more; an index into parents */
	int *parents;    /* positions */
} FlatGraph;

static FlatGraph
flatten(const Manifest *manifest, const List *order)
{
	FlatGraph graph = {
	    .positions = palloc(list_length(manifest->nodes) * sizeof(int)),
	    .first_edge = palloc0((list_length(order) + 1) * sizeof(int)),
	};
	int edge_count = 0;
	ListCell *cell;

	foreach(cell, order)
		edge_count += list_length(((const Resource *) lfirst(cell))->parents);
	graph.parents = palloc(edge_count * sizeof(int));
	edge_count = 0;
	foreach(cell, order)
	{
		const Resource *node = lfirst(cell);
		ListCell *parent;

		foreach(parent, node->parents)
			graph.parents[edge_count++] = graph.positions[((Resource *) lfirst(parent))->index];
		graph.positions[node->index] = graph.count++;
		graph.first_edge[graph.count] = edge_count;
	}
	return graph;
}

static inline uint64
bits_of_parents(const FlatGraph *graph, const uint64 *bits, int position)
{
	uint64 inherited = 0;

	for (int edge = graph->first_edge[position]; edge < graph->first_edge[position + 1]; edge++)
		inherited |= bits[graph->parents[edge]];
	return inherited;
}

/* Clears each confluence's bit in the nodes that are not at or below its nth source. */
static void
keep_below_source(const FlatGraph *graph, const List *batch, int n, uint64 *below_all)
{
	uint64 *below = palloc0(graph->count * sizeof(uint64));
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, batch)
	{
		const List *sources = ((const Confluence *) lfirst(cell))->sources;
		const Resource *source = list_nth(sources, Min(n, list_length(sources) - 1));

		below[graph->positions[source->index]] |= UINT64CONST(1) << foreach_current_index(cell);
	}
	for (int position = 0; position < graph->count; position++)
	{
		below[position] |= bits_of_parents(graph, below, position);
		below_all[position] &= below[position];
	}
	pfree(below);
}

/* The batch's last confluence has the most sources. */
static void
answer_batch(const FlatGraph *graph, const List *order, const List *batch)
{
	uint64 *below_all = palloc(graph->count * sizeof(uint64));

	memset(below_all, 0xFF, graph->count * sizeof(uint64));
	for (int n = 0; n < list_length(((const Confluence *) llast(batch))->sources); n++)
		keep_below_source(graph, batch, n, below_all);
	for (int position = 0; position < graph->count; position++)
	{
		uint64 highest = below_all[position] & ~bits_of_parents(graph, below_all, position);

		for (; highest != 0; highest &= highest - 1)
		{
			Confluence *confluence = list_nth(batch, pg_rightmost_one_pos64(highest));

			confluence->meetings = lappend(confluence->meetings, list_nth(order, position));
		}
	}
	pfree(below_all);
}

static int
compare_source_counts(const ListCell *a, const ListCell *b)
{
	return list_length(((const Confluence *) lfirst(a))->sources) -
	       list_length(((const Confluence *) lfirst(b))->sources);
}

void
walk_find_confluences(const Manifest *manifest, const List *order, List *confluences)
{
	FlatGraph graph = flatten(manifest, order);
	List *batch = NIL;
	ListCell *cell;

	list_sort(confluences, compare_source_counts);
	foreach(cell, confluences)
	{
		batch = lappend(batch, lfirst(cell));
		if (list_length(batch) == BATCH_SIZE || lnext(confluences, cell) == NULL)
		{
			answer_batch(&graph, order, batch);
			batch = NIL;
		}
	}
}
