/*
 * shared_graph.h
 *		"graph": one copy for all the nodes that a process renders.
 */
#ifndef XFORM_SHARED_GRAPH_H
#define XFORM_SHARED_GRAPH_H

#include "manifest/manifest.h"
#include "utils/hsearch.h"

typedef struct SharedGraph
{
	const Manifest *manifest; /* NULL while there is no graph */
	MemoryContext memory;
	Value value;
	List *writes;
	HTAB *kept;   /* the strings and objects that have been copied into the memory */
	HTAB *copies; /* while writes are being kept: containers may be shared or cyclic */
	bool damaged; /* an error interrupted that */

	/* For graph_news.c. */
	bool has_news;
	Value snapshot;
	MemoryContext snapshot_memory;
} SharedGraph;

/* NULL if the process has none and is not to create one, or has another manifest's. */
extern SharedGraph *shared_graph_find(const Manifest *manifest, bool create);

/* A new dict of the keys that templates have added beside dbt's own. */
extern Value shared_graph_additions(const SharedGraph *shared);

/* Call it before the memory is freed in which anything was written to the graph. */
extern void shared_graph_keep_writes(void *unused);

#endif
