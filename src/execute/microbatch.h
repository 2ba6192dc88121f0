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

#endif
