/*
 * splice.h
 *		Changing compiled SQL, by its tokens, while keeping its map.
 */
#ifndef XFORM_SPLICE_H
#define XFORM_SPLICE_H

#include "base/query.h"

typedef struct NamedQuery
{
	const char *name; /* as it is written in SQL */
	SqlText sql;
} NamedQuery;

/* The query with a list of NamedQuery as its first CTEs. */
extern SqlText splice_ctes(const SqlText *sql, const List *ctes);

/* The query less the alias of each relation that prints as a subquery, if the user gave another. */
extern SqlText splice_out_double_aliases(const SqlText *sql);

#endif
