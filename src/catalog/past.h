/*
 * past.h
 *		Reading earlier runs back, for artifacts and for comparing one environment with another.
 *
 * A run is a dict of its row in xform.stored_runs, or undefined if there is none.  Nothing here
 * checks that the current user may see it.
 */
#ifndef XFORM_PAST_H
#define XFORM_PAST_H

#include "nodes/pg_list.h"
#include "value/value.h"

typedef enum RunSort
{
	RUN_OF_NODES,  /* anything but a freshness check */
	RUN_FRESHNESS, /* a freshness check */
	RUN_BUILT      /* one that builds relations, and succeeded */
} RunSort;

extern Value past_run(int64 run_id);

/* The latest that has ended.  A NULL target means any. */
extern Value past_latest_run(const char *project, const char *target, RunSort sort);

/* The rows of xform.stored_results, in the order in which they ended. */
extern Value past_results(int64 run_id);

/* A list of ProjectFile, in order of path. */
extern List *past_files(int64 run_id);

/* The unique_id and max_loaded_at of each source, as last found up to that run. */
extern Value past_load_times(const char *project, const char *target, int64 run_id);

/*
 * The project and target of each environment that the name may mean to that project, best first.
 * A bare target counts in another project only if that has run nodes of the same dbt package.
 */
extern Value past_environments(const char *name, const char *project, const char *package);

#endif
