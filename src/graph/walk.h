/*
 * walk.h
 *		Questions about the shape of the graph.  A set holds the indexes of nodes.
 */
#ifndef XFORM_WALK_H
#define XFORM_WALK_H

#include "manifest/manifest.h"
#include "nodes/bitmapset.h"

#define ANY_DEPTH PG_INT32_MAX

#define set_each(member, set)                                                                      \
	for (int member = bms_next_member(set, -1); member >= 0; member = bms_next_member(set, member))

/* A new set: the given nodes and all within that many edges above, or below, them. */
extern Bitmapset *walk_up(const Manifest *manifest, const Bitmapset *start, int depth);
extern Bitmapset *walk_down(const Manifest *manifest, const Bitmapset *start, int depth);

/* The nodes of a set that holds all their ancestors too, each after its parents. */
extern List *walk_in_order(const Manifest *manifest, const Bitmapset *nodes);

/* Where the paths from some nodes first come together. */
typedef struct Confluence
{
	const List *sources; /* of Resource; not empty */

	/*
	 * The answer: the highest nodes that are at or below every source.  If one source is below all
	 * the others, that is the only one.
	 */
	List *meetings;
} Confluence;

/* Answers a list of Confluence, looking only at the nodes listed in order, parents first. */
extern void walk_find_confluences(const Manifest *manifest, const List *order, List *confluences);

#endif
