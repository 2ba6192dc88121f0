/*
 * run.h
 *		One run of a command, from the project's files to its summary.
 */
#ifndef XFORM_RUN_H
#define XFORM_RUN_H

#include "graph/graph.h"
#include "run/request.h"

typedef struct Outcome
{
	Value summary;  /* a row of xform.summary */
	int sqlerrcode; /* these are set if the run failed */
	const char *message;
	const char *detail;
} Outcome;

typedef struct Run
{
	Request request;
	bool is_inline;
	dsm_handle board; /* 0 inline */
	List *files;
	Manifest *manifest;
	Bitmapset *selected;
	RunPlan *plan;
	Value retried;        /* the details of earlier failed results, by unique id */
	List *results;        /* of NodeResult, as they came */
	List *critical_path;  /* of Resource: the chain of nodes that the run waited for */
	int expected_results; /* hooks included */
	struct Pool *pool;    /* NULL while there are no workers */
} Run;

/*
 * Does the run in this process, as the current user: inline, or as a leader, which shares the
 * nodes out to more workers.  Raises only if it cannot be recorded, or is cancelled inline.
 */
extern Outcome run_perform(const Request *request, bool is_inline);

/* Parses files in a new child of the current memory context.  Raises every mistake at once. */
extern Manifest *run_parse(const List *files, Invocation **invocation);

/* Notes and announces a list of results that are already in the history. */
extern void run_report(Run *run, List *results);

/* Saves results of nodes that no executor saw to their end. */
extern void run_save(const Run *run, const List *results);

/* Gives the nodes of a list of PlanStep, and their gates, the status "skipped". */
extern void run_skip(Run *run, const List *steps);

#endif
