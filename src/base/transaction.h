/*
 * transaction.h
 *		Units of work that succeed or fail as a whole.
 *
 * In a worker a unit is a transaction.  Inline it is a subtransaction of the caller's, so the
 * same code serves both.  All of these keep the current memory context.
 */
#ifndef XFORM_TRANSACTION_H
#define XFORM_TRANSACTION_H

#include <signal.h>

/*
 * Runs work(arg), with a snapshot, and commits.  If it raises, rolls back and returns the error;
 * else returns NULL.  Inside another transaction this is a subtransaction.  A cancel of the run
 * is raised again.
 */
extern ErrorData *transaction_try(void (*work)(void *), void *arg);

/* The same, but any error is raised again. */
extern void transaction_run(void (*work)(void *), void *arg);

/* Like transaction_try(), but whatever the work does, or commits, is rolled back. */
extern ErrorData *transaction_try_and_undo(void (*work)(void *), void *arg);

/*
 * Runs work(arg), which only reads, and gives up its locks.  A session that waits for a run should
 * hold none: the run could queue behind whoever waits for one, such as VACUUM FULL.
 */
extern void transaction_read_briefly(void (*work)(void *), void *arg);

extern bool transaction_is_in_worker(void);

/* True in a worker's outermost unit: the only place where a commit is real. */
extern bool transaction_can_commit(void);

/*
 * Keeps what the innermost unit has done so far even if the rest of it fails.  A real commit
 * also releases locks, so no relation may be open.
 */
extern void transaction_commit_so_far(void);

/* Commits, runs work(arg) in a transaction with no snapshot, as VACUUM needs, and carries on. */
extern void transaction_step_outside(void (*work)(void *), void *arg);

/* In a worker, starts the clock and the statement_timeout of one of the project's statements. */
extern void transaction_start_statement(void);

/*
 * A cancelled statement only fails its unit of work in a worker, unless this is set: then the run
 * itself has been cancelled.
 */
extern volatile sig_atomic_t transaction_run_is_cancelled;

#endif
