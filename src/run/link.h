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

/*
 * Starts a worker that runs the named function, connected to this database as the role.  Returns
 * NULL if no slot is free.  However the launcher ends, even by an error, it first stops the worker
 * and waits for it, so nothing is committed afterwards.
 */
extern Link *link_launch(const char *function, const char *type, Oid role, bool is_superuser);

/* Waits for room.  What is sent to a worker that has gone is dropped. */
extern void link_send(Link *link, const char *bytes, size_t length);
extern void link_send_value(Link *link, Value message);

/* Does not wait; the process's latch is set when there is more.  Passes on the worker's notices. */
extern LinkState link_receive(Link *link, Value *message);

/* The error that ended a closed link's worker. */
extern ErrorData *link_last_words(const Link *link);

/* 0 unless the worker is running. */
extern pid_t link_pid(const Link *link);

/* A worker that is not busy is waiting for a message, and needs no signal to stop. */
extern void link_set_busy(Link *link, bool busy);

/* Tells the worker to stop, without waiting; link_close() must follow. */
extern void link_hang_up(Link *link);
extern void link_close(Link *link);

/* The worker's end.  Accepting connects to the database; arg is that of the main function. */
extern void link_accept(Datum arg);

/* Waits for the next message, in the current memory context.  Exits if the launcher has hung up. */
extern StringInfo link_await(void);
extern void link_reply(Value message);

/* Fails a worker's current statement, as blocked by the session that waits for the run. */
extern void link_report_blocked(pid_t worker);

#endif
