/*
 * history.h
 *		Runs and their results.
 */
#ifndef XFORM_HISTORY_H
#define XFORM_HISTORY_H

#include "manifest/invocation.h"
#include "manifest/result.h"

/* What the history records of a run besides its invocation. */
typedef struct RunOrigin
{
	const char *code_hash;
	const char *schedule; /* or NULL */
	int64 retry_of;       /* or 0 */
	uint32 board;         /* 0 for an inline run */
} RunOrigin;

/* Records a run as running in this process, and returns its id. */
extern int64 history_start_run(const Invocation *invocation, const RunOrigin *origin);

/* Marks the project's runs whose process has died, and returns their ids as rows. */
extern Value history_mark_interrupted(const char *project);

/*
 * Adds a list of NodeResult to the invocation's run, in the current transaction.  A node's first
 * result stands.
 */
extern void history_save_results(const Invocation *invocation, const List *results);

/* The message may be NULL.  The critical path is a list of Resource. */
extern void history_finish_run(int64 run_id, const char *status, const char *message,
                               const List *critical_path);

/* A row of xform.summary, with the run's project, message and board too; undefined if unknown. */
extern Value history_summary(int64 run_id);

/* The run_id and board of each run of the project that is going on in workers. */
extern Value history_running(const char *project);

/* The id of the schedule's first run since then, or 0. */
extern int64 history_first_scheduled_run(const char *project, const char *schedule,
                                         TimestampTz since);

/*
 * The project's latest run that has ended, as a dict: its command_line, and as first_run_id its
 * own id or that of the run it was a retry of.  Undefined if there is none.
 */
extern Value history_last_run(const char *project);

/* Each node's latest unique_id, status and details over a run and its retries. */
extern Value history_outcomes(int64 first_run_id);

/* A run-operation has one result, named after its macro.  The message is NULL for a success. */
extern void history_save_operation(const Invocation *invocation, const char *unique_id,
                                   const char *message);

#endif
