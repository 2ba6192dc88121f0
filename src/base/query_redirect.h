/*
 * query_redirect.h
 *		Letting a staged relation answer to the name that it will be published under.
 *
 * Only names in the text of a project's queries can be redirected.  A view or a function still
 * reaches the published relation, so what was really read is noted for the caller to judge.
 */
#ifndef XFORM_QUERY_REDIRECT_H
#define XFORM_QUERY_REDIRECT_H

#include "nodes/pg_list.h"

typedef struct Redirect
{
	const char *schema;
	const char *name;
	Oid staged; /* in the same schema */

	/* Or, in place of those three, what stands in for any name. */
	Oid (*find)(const void *arg, const char *schema, const char *name);
	const void *arg;
} Redirect;

/* Runs work(arg) under more redirects, and adds to *read the relations that it reads. */
extern void redirect_run(const List *redirects, List **read, void (*work)(void *), void *arg);

/* The relation that stands in for this name, or InvalidOid. */
extern Oid redirect_find(const char *schema, const char *name);

/* Changes the names in a raw parse tree. */
extern void redirect_statement(Node *statement);

#endif
