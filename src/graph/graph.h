/*
 * graph.h
 *		Choosing a command's nodes, and the order to run them in.
 */
#ifndef XFORM_GRAPH_H
#define XFORM_GRAPH_H

#include "manifest/invocation.h"
#include "manifest/result.h"
#include "nodes/bitmapset.h"

/*
 * The indexes of the nodes that the command's options select, of the types that it acts on.  Warns
 * if there are none.  Ephemeral models are among them, as in dbt, though nothing builds them.
 * With check_freshness, so are the sources upstream of them that have a threshold.
 */
extern Bitmapset *graph_select(const Manifest *manifest, const Invocation *invocation);

/*
 * What a retry runs, given the nodes that had a result and those of them that failed or were
 * skipped.  A model that is built again must pass all its tests again, not just those it failed.
 */
extern Bitmapset *graph_select_retry(const Manifest *manifest, const Bitmapset *attempted,
                                     const Bitmapset *unfinished);

/*
 * A node to run, with the tests that must pass before it is published; or a data test, with others
 * that run along with it.  A step with no node only passes the order on, through something that is
 * not run, which keeps the plan linear in size.
 */
typedef struct PlanStep
{
	int index;            /* in RunPlan.steps */
	const Resource *node; /* or NULL */
	List *gates;          /* of Resource; they are not steps themselves */
	int prerequisites;    /* how many steps list this one as a follower */
	List *followers;      /* of PlanStep: they wait for this one */
	int height;           /* the longest chain of steps from here */
} PlanStep;

typedef struct RunPlan
{
	const Bitmapset *selected;
	List *steps;    /* each before its followers */
	int node_count; /* the nodes that will get a result, gates included */
} RunPlan;

extern RunPlan *plan_create(const Manifest *manifest, const Invocation *invocation,
                            const Bitmapset *selected);

/*
 * Whether the followers of a step that ran are skipped, given the NodeResults of its node and
 * gates.  The followers of a step that was itself skipped always are.
 */
extern bool plan_step_stops_followers(const PlanStep *step, const List *results);

#endif
