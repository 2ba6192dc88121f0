/*
 * microbatch.h
 *		Incremental models that are built one period of time after another.
 */
#ifndef XFORM_MICROBATCH_H
#define XFORM_MICROBATCH_H

#include "execute/build.h"

extern bool microbatch_is_wanted(const Build *build);

/*
 * Commits each batch that succeeds.  The result's details hold dbt's "batch_results": the periods
 * that were "successful" and those that "failed", which are all that a retry builds.
 */
extern void microbatch_materialize(Build *build);

/* Builds the one period in the task's "part", for the process that is building the model. */
extern NodeResult *microbatch_build_part(const NodeTask *task);

#endif
