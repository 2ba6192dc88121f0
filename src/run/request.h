/*
 * request.h
 *		What a caller asks for, once its rights have been checked.
 */
#ifndef XFORM_REQUEST_H
#define XFORM_REQUEST_H

#include "manifest/invocation.h"
#include "run/link.h"

typedef struct Request
{
	Invocation *invocation;
	Oid owner;
	bool owner_is_superuser;
	int caller_pid;        /* of the session that waits for the workers, or 0 */
	const char *schedule;  /* that started the run, or NULL */
	int64 retry_of;        /* the first run of those being retried, or 0 */
	Value shared_settings; /* see session.h */
} Request;

/* Raises unless the current user may use the project, and its target and vars are in order. */
extern Request request_create(const Options *options);

/* Starts a worker as the owner, in this database; NULL if no slot is free. */
extern Link *request_launch_worker(const Request *request, const char *function, const char *type);

extern Value request_to_value(const Request *request);

/* In a worker: reads the request back, and takes on its settings. */
extern Request request_accept(Value value);

#endif
