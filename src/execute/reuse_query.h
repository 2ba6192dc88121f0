/*
 * reuse_query.h
 *		All that a query's result depends on.
 */
#ifndef XFORM_REUSE_QUERY_H
#define XFORM_REUSE_QUERY_H

#include "lib/stringinfo.h"
#include "nodes/parsenodes.h"

typedef struct QueryBasis
{
	const char *obstacle; /* why its result may change though nothing here does; or NULL */
	StringInfoData code;  /* its tree, and the definitions of the functions and types in it */
	List *tables;         /* OIDs of those whose rows it reads, each once, and locked */
	List *types;          /* OIDs of those in the code already */
	bool parses_dates;    /* from text, where "today" is one */
} QueryBasis;

/* Takes an analysed query, which it does not change; or NULL, for rows that have no inputs. */
extern QueryBasis *basis_of_query(const Query *query);

/* Adds the columns of a table, and the definitions of their types, to the code. */
extern void basis_add_columns(QueryBasis *basis, Oid table);

#endif
