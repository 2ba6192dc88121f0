/*
 * history.h
 *		Runs and their results.
 */
#ifndef XFORM_HISTORY_H
#define XFORM_HISTORY_H

#include "manifest/invocation.h"
#include "manifest/result.h"

/* Records a run as running in this process, and returns its id.  retry_of may be 0. */
extern int64 history_start_run(const Invocation *invocation, const char *code_hash, bool is_inline,
                               int64 retry_of);

/*
 * Adds a list of NodeResult to the invocation's run, in the current transaction.  A node's first
 * result stands.
 */
extern void history_save_results(const Invocation *invocation, const List *results);

/* Ends the run, and returns it as a row of xform.summary.  The message may be NULL. */
extern Value history_finish_run(const Invocation *invocation, const char *status,
                                const char *message);

/*
 * The project's latest run that has ended, as a dict: its command_line, and as first_run_id its
 * own id or that of the run it was a retry of.  Undefined if there is none.
 */
extern Value history_last_run(const char *project);

/* Each node's latest unique_id, status and details over a run and its retries. */
extern Value history_outcomes(int64 first_run_id);

#endif
