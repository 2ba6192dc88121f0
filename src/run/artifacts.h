/*
 * artifacts.h
 *		Gathering what dbt's artifacts describe: the project as it is now, or an earlier run.
 */
#ifndef XFORM_RUN_ARTIFACTS_H
#define XFORM_RUN_ARTIFACTS_H

#include "run/request.h"

/*
 * "manifest", "catalog", "run_results" or "sources".  Without a run id, the first two are of the
 * present files and the others of the latest run.
 */
extern const char *artifacts_make_one(const char *name, int64 run_id, const Options *options);

/* The files of dbt's target folder, by path: after that run, or with 0 after the command. */
extern Value artifacts_make_all(int64 run_id, const Options *options);

/*
 * Does most of the work for a run's artifacts, in a caller that would only be waiting for it, and
 * keeps that until artifacts_make_all() is called or another run is prepared for.
 */
extern void artifacts_prepare(const Request *request, int64 run_id);

#endif
