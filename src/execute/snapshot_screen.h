/*
 * snapshot_screen.h
 *		Checking all of a snapshot's rows as they stream past, and keeping only some.
 *
 * The query's last columns are the parts of the key and then three booleans: whether to keep the
 * row, whether its updated_at is NULL, and whether that has gone backwards.
 */
#ifndef XFORM_SNAPSHOT_SCREEN_H
#define XFORM_SNAPSHOT_SCREEN_H

#include "execute/stage.h"

/* Filled in once the rows have been produced. */
typedef struct Findings
{
	bool keys_may_repeat; /* if false, they certainly do not */
	int64 undated_count;
	int64 backdated_count;
} Findings;

/* The rows to keep, without the booleans and, unless they are asked for, without the keys. */
extern RowSource snapshot_screen(const SqlText *sql, int key_count, bool keeps_keys,
                                 Findings *findings);

/* For rows that should not come to this server.  It keeps the keys, but does not check them. */
extern RowSource snapshot_screen_in_sql(const SqlText *sql, Findings *findings);

#endif
