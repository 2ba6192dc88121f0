/*
 * board.h
 *		A run's notice board: shared memory in which each of its processes shows what it is doing.
 *
 * An inline run has none, and then the calls for this process's own place do nothing.
 */
#ifndef XFORM_BOARD_H
#define XFORM_BOARD_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"
#include "storage/dsm.h"

typedef struct BoardEntry
{
	int pid;
	char unique_id[512]; /* empty between nodes */
	TimestampTz started_at;
	int64 rows;
	bool blocked_by_caller;
} BoardEntry;

/* The leader makes the board and has the first place on it. */
extern dsm_handle board_create(void);
extern void board_set_run(int64 run_id);
extern void board_join(dsm_handle handle);
extern void board_leave(void);

/* NULL means between nodes. */
extern void board_show_node(const char *unique_id);
extern void board_count_rows(int64 more);

/* A copy of each BoardEntry, the leader's first; NIL if the handle is no longer that run's. */
extern List *board_read(dsm_handle handle, int64 run_id);

/* Cancels a process's statement, and tells it that it was blocked by the run's caller. */
extern void board_report_blocked(dsm_handle handle, int64 run_id, int pid);

/* Whether that is why this process's statement was cancelled.  Asking clears it. */
extern bool board_was_blocked(void);

#endif
