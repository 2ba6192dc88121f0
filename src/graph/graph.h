/*
 * graph.h
 *		Choosing a command's nodes, and the order to run them in.
 */
#ifndef XFORM_GRAPH_H
#define XFORM_GRAPH_H

#include "manifest/invocation.h"
#include "manifest/manifest.h"
#include "nodes/bitmapset.h"

/* The indexes of the nodes that the command's options select, of the types that it acts on. */
extern Bitmapset *graph_select(const Manifest *manifest, const Invocation *invocation);

/*
 * A node to run, with the tests that must pass before it is published.  A step with no node only
 * passes the order on, through something that is not run, which keeps the plan linear in size.
 */
typedef struct PlanStep
{
	int index;            /* in Plan.steps */
	const Resource *node; /* or NULL */
	List *gates;          /* of Resource; they are not steps themselves */
	int prerequisites;    /* how many steps list this one as a follower */
	List *followers;      /* of PlanStep: they wait for this one, and are skipped if it fails */
	int height;           /* the longest chain of steps from here */
} PlanStep;

typedef struct Plan
{
	const Bitmapset *selected;
	List *steps;    /* each before its followers */
	int node_count; /* the nodes that will get a result, gates included */
} Plan;

extern Plan *plan_create(const Manifest *manifest, const Invocation *invocation,
                         const Bitmapset *selected);

#endif
