/*
 * link.h
 *		A background worker and the messages between it and the process that launched it.
 */
#ifndef XFORM_LINK_H
#define XFORM_LINK_H

#include "storage/dsm.h"
#include "value/value.h"

/* The launcher's end. */
typedef struct Link Link;

typedef enum LinkState
{
	LINK_QUIET,
	LINK_MESSAGE,
	LINK_CLOSED
} LinkState;

typedef struct LinkSpec
{
	const char *function; /* the worker's main function */
	const char *type;     /* as pg_stat_activity shows it */
	Oid database;
	Oid role;
	bool is_superuser;
} LinkSpec;

/*
 * Starts a worker, or returns NULL if no slot is free.  However the launcher ends, even by an
 * error, it first stops the worker and waits for it, so nothing is committed afterwards.
 */
extern Link *link_launch(LinkSpec spec);

/* Waits for room.  What is sent to a worker that has gone is dropped. */
extern void link_send(Link *link, const char *bytes, size_t length);
extern void link_send_value(Link *link, Value message);

/* Does not wait; the process's latch is set when there is more.  Passes on the worker's notices. */
extern LinkState link_receive(Link *link, Value *message);

/* The worker's process, or 0 if it is not running. */
extern int link_pid(const Link *link);

/* The error that ended a closed link's worker. */
extern ErrorData *link_last_words(const Link *link);

/* A worker that is not busy is waiting for a message, and needs no signal to stop. */
extern void link_set_busy(Link *link, bool busy);

/* Tells the worker to stop, without waiting; link_close() must follow. */
extern void link_hang_up(Link *link);
extern void link_close(Link *link);

/* Closes the link, but lets the worker carry on alone. */
extern void link_release(Link *link);

/* Waits until the process's latch is set, or that long; returns whether the time ran out. */
extern bool link_nap(long milliseconds);

/* The worker's end.  Accepting connects to the database; arg is that of the main function. */
extern void link_accept(Datum arg);

/* Waits for the next message, in the current memory context.  Exits if the launcher has hung up. */
extern StringInfo link_await(void);
extern void link_reply(Value message);

/* Cancels the whole of a worker's run, where SIGINT would only fail its node.  Signal-safe. */
extern void link_cancel_run(pid_t worker);

#endif
