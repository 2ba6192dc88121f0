/*
 * artifacts.h
 *		Gathering what dbt's artifacts describe: the project as it is now, or an earlier run.
 */
#ifndef XFORM_RUN_ARTIFACTS_H
#define XFORM_RUN_ARTIFACTS_H

#include "common/options.h"
#include "value/value.h"

/*
 * "manifest", "catalog", "run_results" or "sources".  Without a run id, the first two are of the
 * present files and the others of the latest run.
 */
extern const char *artifacts_make_one(const char *name, int64 run_id, const Options *options);

/* The files of dbt's target folder, by path: after that run, or with 0 after the command. */
extern Value artifacts_make_all(int64 run_id, const Options *options);

#endif
