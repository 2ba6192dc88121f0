/*
 * transaction.h
 *		Units of work that succeed or fail as a whole.
 *
 * In a worker a unit is a transaction.  Inline it is a subtransaction of the caller's, so the
 * same code serves both.  All of these keep the current memory context.
 */
#ifndef XFORM_TRANSACTION_H
#define XFORM_TRANSACTION_H

/*
 * Runs work(arg), with a snapshot, and commits.  If it raises, rolls back and returns the error;
 * else returns NULL.  Inside another transaction this is a subtransaction.  A cancel of the run
 * is raised again.
 */
extern ErrorData *transaction_try(void (*work)(void *), void *arg);

/* The same, but any error is raised again. */
extern void transaction_run(void (*work)(void *), void *arg);

/* True in a worker's outermost unit: the only place where a commit is real. */
extern bool transaction_can_commit(void);

/*
 * Keeps what the innermost unit has done so far even if the rest of it fails.  A real commit
 * also releases locks, so no relation may be open.
 */
extern void transaction_commit_so_far(void);

/* Commits, runs work(arg) in a transaction with no snapshot, as VACUUM needs, and carries on. */
extern void transaction_step_outside(void (*work)(void *), void *arg);

#endif
