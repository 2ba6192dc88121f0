/*
 * citus.h
 *		What must be known of Citus, wherever it is installed.  Nothing here links against it.
 */
#ifndef XFORM_CITUS_H
#define XFORM_CITUS_H

#include "nodes/parsenodes.h"

typedef enum Spread
{
	SPREAD_NONE, /* an ordinary table */
	SPREAD_BY_COLUMN,
	SPREAD_EVERYWHERE, /* a reference table */
	SPREAD_ELSEWHERE   /* one shard, on some node */
} Spread;

typedef struct Distribution
{
	Spread spread;
	const char *column;
} Distribution;

/* In this database. */
extern bool citus_is_installed(void);

extern Distribution citus_distribution(Oid relation);

/* Such a table's own storage says nothing of its rows. */
static inline bool
citus_manages(Oid relation)
{
	return citus_distribution(relation).spread != SPREAD_NONE;
}

/* The OIDs of such tables that the analysed query reads, through views too. */
extern List *citus_tables_read(const Query *query);

/* Comes before each of a project's statements. */
extern void citus_prepare_transaction(void);

/*
 * Citus changes a view only over one connection to each node, and cannot go back to that in a
 * transaction that has used several.  This must come before the first distributed statement.
 */
extern void citus_expect_view_changes(void);

#endif
