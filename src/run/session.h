/*
 * session.h
 *		The role and settings under which a project's code runs, whoever started it.
 */
#ifndef XFORM_SESSION_H
#define XFORM_SESSION_H

#include "manifest/invocation.h"

/* Raises unless it is safe for the owner's SQL to run in the caller's own session. */
extern void session_check_can_host(Oid owner);

/* Runs work(arg) in the caller's own session as the owner, with the owner's settings. */
extern void session_run_as_owner(Oid owner, const Target *target, void (*work)(void *), void *arg);

/* Raises if project code, which runs in this process, is the one calling. */
extern void session_check_not_nested(void);

/* The caller's settings that workers should share: those for speed and patience, not results. */
extern Value session_shared_settings(void);

/* Prepares a worker that has just connected. */
extern void session_start_worker(const Target *target, Value shared_settings);

/* Makes a worker's current transaction, and so all before it, as durable as the owner's are. */
extern void session_commit_durably(void);

/* Sets a worker's query in pg_stat_activity; NULL means idle.  Inline, the caller's stays. */
extern void session_show_activity(const char *activity);

/* Runs work(arg), and then undoes the settings, and in a worker all session state, that it left. */
extern void session_isolate(void (*work)(void *), void *arg);

#endif
