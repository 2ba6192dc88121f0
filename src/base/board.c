/*
 * board.c
 *		A run's notice board: shared memory in which each of its processes shows what it is doing.
 */
#include "postgres.h"

#include <signal.h>

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/spin.h"
#include "utils/timestamp.h"

#include "base/board.h"

#define BOARD_MAGIC 0x78666f72

typedef struct Board
{
	uint32 magic;
	Oid database;
	int64 run_id;
	slock_t mutex;
	BoardEntry entries[FLEXIBLE_ARRAY_MEMBER]; /* one for each worker slot; pid 0 if free */
} Board;

static dsm_segment *my_segment;
static Board *my_board;
static BoardEntry *my_entry;

static Size
board_size(void)
{
	return offsetof(Board, entries) + sizeof(BoardEntry) * max_worker_processes;
}

static void
free_entry(dsm_segment *segment, Datum arg)
{
	SpinLockAcquire(&my_board->mutex);
	memset(my_entry, 0, sizeof(BoardEntry));
	SpinLockRelease(&my_board->mutex);
	my_segment = NULL;
	my_entry = NULL;
}

static void
take_entry(dsm_segment *segment)
{
	my_segment = segment;
	my_board = dsm_segment_address(segment);

	SpinLockAcquire(&my_board->mutex);
	for (my_entry = my_board->entries; my_entry->pid != 0;)
		my_entry++;
	my_entry->pid = MyProcPid;
	SpinLockRelease(&my_board->mutex);
	on_dsm_detach(segment, free_entry, 0);
}

dsm_handle
board_create(void)
{
	dsm_segment *segment = dsm_create(board_size(), 0);
	Board *board = memset(dsm_segment_address(segment), 0, board_size());

	board->magic = BOARD_MAGIC;
	board->database = MyDatabaseId;
	SpinLockInit(&board->mutex);
	take_entry(segment);
	return dsm_segment_handle(segment);
}

void
board_set_run(int64 run_id)
{
	if (my_entry)
		my_board->run_id = run_id;
}

void
board_join(dsm_handle handle)
{
	dsm_segment *segment = dsm_attach(handle);

	if (segment)
		take_entry(segment);
}

void
board_leave(void)
{
	if (my_segment)
		dsm_detach(my_segment);
}

void
board_show_node(const char *unique_id)
{
	BoardEntry entry = {.pid = MyProcPid, .started_at = GetCurrentTimestamp()};

	if (my_entry == NULL)
		return;
	if (unique_id)
		memcpy(entry.unique_id, unique_id,
		       pg_mbcliplen(unique_id, (int) strlen(unique_id), sizeof(entry.unique_id) - 1));
	SpinLockAcquire(&my_board->mutex);
	*my_entry = entry;
	SpinLockRelease(&my_board->mutex);
}

void
board_count_rows(int64 more)
{
	if (my_entry == NULL)
		return;
	SpinLockAcquire(&my_board->mutex);
	my_entry->rows += more;
	SpinLockRelease(&my_board->mutex);
}

static void
end_visit(dsm_segment *segment)
{
	if (segment != my_segment)
		dsm_detach(segment);
}

/* The handle comes from the history, so by now it may be another segment's, or none's. */
static dsm_segment *
begin_visit(dsm_handle handle, int64 run_id)
{
	dsm_segment *segment = dsm_find_mapping(handle);
	const Board *board;

	if (segment && segment != my_segment)
		return NULL;
	if (segment == NULL && (segment = dsm_attach(handle)) == NULL)
		return NULL;

	board = dsm_segment_address(segment);
	if (dsm_segment_map_length(segment) >= board_size() && board->magic == BOARD_MAGIC &&
	    board->database == MyDatabaseId && board->run_id == run_id)
		return segment;
	end_visit(segment);
	return NULL;
}

List *
board_read(dsm_handle handle, int64 run_id)
{
	dsm_segment *segment = begin_visit(handle, run_id);
	List *entries = NIL;
	Board *board;

	if (segment == NULL)
		return NIL;
	board = dsm_segment_address(segment);
	for (int i = 0; i < max_worker_processes; i++)
	{
		BoardEntry entry;

		SpinLockAcquire(&board->mutex);
		entry = board->entries[i];
		SpinLockRelease(&board->mutex);

		/* With the leader gone, its workers are on their way out. */
		if (entry.pid == 0 && i == 0)
			break;
		if (entry.pid != 0)
			entries = lappend(entries, memcpy(palloc(sizeof(entry)), &entry, sizeof(entry)));
	}
	end_visit(segment);
	return entries;
}

void
board_report_blocked(dsm_handle handle, int64 run_id, int pid)
{
	dsm_segment *segment = begin_visit(handle, run_id);
	Board *board;

	if (segment == NULL)
		return;
	board = dsm_segment_address(segment);
	SpinLockAcquire(&board->mutex);
	for (int i = 0; i < max_worker_processes; i++)
		board->entries[i].blocked_by_caller |= board->entries[i].pid == pid;
	SpinLockRelease(&board->mutex);
	end_visit(segment);
	kill(pid, SIGINT);
}

bool
board_was_blocked(void)
{
	bool blocked;

	if (my_entry == NULL)
		return false;
	SpinLockAcquire(&my_board->mutex);
	blocked = my_entry->blocked_by_caller;
	my_entry->blocked_by_caller = false;
	SpinLockRelease(&my_board->mutex);
	return blocked;
}
