/*
 * link.c
 *		A background worker and the messages between it and the process that launched it.
 *
 * Each link is a shared memory segment with a queue in each direction.  The worker's queue takes
 * the place of a client connection, so its notices and its dying error arrive with its replies.
 */
#include "postgres.h"

#include "libpq/pqformat.h"
#include "libpq/pqmq.h"
#include "mb/pg_wchar.h"
#include "pgstat.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "storage/proc.h"
#include "storage/shm_mq.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "base/memory.h"
#include "base/transaction.h"
#include "run/link.h"

#define QUEUE_SIZE ((Size) 64 * 1024)

/* Protocol message types; a reply takes one that the server never sends. */
#define MESSAGE_ERROR 'E'
#define MESSAGE_NOTICE 'N'
#define MESSAGE_REPLY 'x'

/* A worker is cancelled every STOP_INTERVAL ms, and terminated if that many do not stop it. */
#define STOP_INTERVAL 100
#define STOP_ATTEMPTS 50

typedef struct LinkHeader
{
	Oid database;
	Oid role;
	bool is_superuser;
	volatile bool hung_up;
} LinkHeader;

struct Link
{
	MemoryContext memory; /* its own, since it is needed while an error is being cleaned up */
	dsm_segment *segment;
	BackgroundWorkerHandle *worker;
	shm_mq_handle *to_worker;
	shm_mq_handle *from_worker;
	bool busy;
	ErrorData *last_words;
};

static const LinkHeader *my_header;
static shm_mq_handle *from_launcher;

static LinkHeader *
header_of(dsm_segment *segment)
{
	return dsm_segment_address(segment);
}

static void *
queue_to_worker(dsm_segment *segment)
{
	return (char *) header_of(segment) + MAXALIGN(sizeof(LinkHeader));
}

static void *
queue_from_worker(dsm_segment *segment)
{
	return (char *) queue_to_worker(segment) + QUEUE_SIZE;
}

/* A copy, since the queue reuses its buffer and unpacked values point into their message. */
static StringInfo
copy_message(const void *bytes, Size length)
{
	StringInfo message = makeStringInfo();

	appendBinaryStringInfo(message, bytes, (int) length);
	return message;
}

void
link_cancel_run(pid_t worker)
{
	kill(worker, SIGUSR2);
}

static void
cancel_worker(const Link *link)
{
	pid_t pid;

	header_of(link->segment)->hung_up = true;
	if (link->busy && GetBackgroundWorkerPid(link->worker, &pid) == BGWH_STARTED)
		link_cancel_run(pid);
}

/*
 * Runs when the segment is detached, after the queues have been.  A cancel is tried first because
 * it lets a leader record how its run ended.
 */
static void
stop_worker(dsm_segment *segment, Datum arg)
{
	Link *link = (Link *) DatumGetPointer(arg);
	int attempts = 0;
	pid_t pid;

	HOLD_INTERRUPTS();
	cancel_worker(link);
	while (GetBackgroundWorkerPid(link->worker, &pid) != BGWH_STOPPED)
	{
		int events = WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
		                       STOP_INTERVAL, PG_WAIT_EXTENSION);

		ResetLatch(MyLatch);
		if ((events & WL_TIMEOUT) && ++attempts < STOP_ATTEMPTS)
			cancel_worker(link);
		else if (events & WL_TIMEOUT)
			TerminateBackgroundWorker(link->worker);
	}
	RESUME_INTERRUPTS();

	/* The waits above may have swallowed a wake-up that was about something else. */
	SetLatch(MyLatch);
	MemoryContextDelete(link->memory);
}

static bool
register_worker(Link *link, const char *function, const char *type)
{
	MemoryContext memory = MemoryContextSwitchTo(link->memory);
	BackgroundWorker worker = {
	    .bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
	    .bgw_start_time = BgWorkerStart_RecoveryFinished,
	    .bgw_restart_time = BGW_NEVER_RESTART,
	    .bgw_library_name = "xform",
	    .bgw_main_arg = UInt32GetDatum(dsm_segment_handle(link->segment)),
	    .bgw_notify_pid = MyProcPid,
	};
	bool registered;

	strlcpy(worker.bgw_function_name, function, BGW_MAXLEN);
	strlcpy(worker.bgw_type, type, BGW_MAXLEN);
	snprintf(worker.bgw_name, BGW_MAXLEN, "%s for PID %d", type, MyProcPid);
	registered = RegisterDynamicBackgroundWorker(&worker, &link->worker);
	MemoryContextSwitchTo(memory);
	return registered;
}

Link *
link_launch(LinkSpec spec)
{
	dsm_segment *segment = dsm_create(MAXALIGN(sizeof(LinkHeader)) + 2 * QUEUE_SIZE, 0);
	shm_mq *to_worker = shm_mq_create(queue_to_worker(segment), QUEUE_SIZE);
	shm_mq *from_worker = shm_mq_create(queue_from_worker(segment), QUEUE_SIZE);
	MemoryContext memory =
	    AllocSetContextCreate(TopMemoryContext, "xform link", ALLOCSET_SMALL_SIZES);
	Link *link = MemoryContextAllocZero(memory, sizeof(Link));

	*header_of(segment) = (LinkHeader){
	    .database = spec.database, .role = spec.role, .is_superuser = spec.is_superuser};
	shm_mq_set_sender(to_worker, MyProc);
	shm_mq_set_receiver(from_worker, MyProc);

	link->memory = memory;
	link->segment = segment;
	if (!register_worker(link, spec.function, spec.type))
	{
		dsm_detach(segment);
		MemoryContextDelete(memory);
		return NULL;
	}
	on_dsm_detach(segment, stop_worker, PointerGetDatum(link));
	memory = MemoryContextSwitchTo(link->memory);
	link->to_worker = shm_mq_attach(to_worker, segment, link->worker);
	link->from_worker = shm_mq_attach(from_worker, segment, link->worker);
	MemoryContextSwitchTo(memory);
	return link;
}

int
link_pid(const Link *link)
{
	pid_t pid;

	return GetBackgroundWorkerPid(link->worker, &pid) == BGWH_STARTED ? pid : 0;
}

void
link_send(Link *link, const char *bytes, size_t length)
{
	if (link->to_worker)
		shm_mq_send(link->to_worker, length, bytes, false, true);
}

void
link_send_value(Link *link, Value message)
{
	MemoryContext memory = MemoryContextSwitchTo(memory_create_for_files());
	StringInfoData packed;

	initStringInfo(&packed);
	value_pack(&packed, message);
	link_send(link, packed.data, packed.len);
	MemoryContextDelete(MemoryContextSwitchTo(memory));
}

static ErrorData *
read_report(StringInfo message)
{
	ErrorData *report = palloc(sizeof(ErrorData));

	pq_parse_errornotice(message, report);
	report->elevel = Min(report->elevel, ERROR);
	return report;
}

static void
pass_on_notice(StringInfo message)
{
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform notice", ALLOCSET_SMALL_SIZES);
	MemoryContext memory = MemoryContextSwitchTo(scratch);

	ThrowErrorData(read_report(message));
	MemoryContextSwitchTo(memory);
	MemoryContextDelete(scratch);
}

LinkState
link_receive(Link *link, Value *message)
{
	for (;;)
	{
		Size length;
		void *bytes;
		shm_mq_result result = shm_mq_receive(link->from_worker, &length, &bytes, true);
		StringInfo received;

		if (result != SHM_MQ_SUCCESS)
			return result == SHM_MQ_WOULD_BLOCK ? LINK_QUIET : LINK_CLOSED;

		received = copy_message(bytes, length);
		switch (pq_getmsgbyte(received))
		{
			case MESSAGE_REPLY:
				*message = value_unpack(received);
				return LINK_MESSAGE;
			case MESSAGE_ERROR:
				link->last_words = read_report(received);
				continue;
			case MESSAGE_NOTICE:
				pass_on_notice(received);
				break;
			default:
				/* Meant for a client, such as the rows of a hook's COPY TO STDOUT. */
				break;
		}
		pfree(received->data);
		pfree(received);
		CHECK_FOR_INTERRUPTS();
	}
}

ErrorData *
link_last_words(const Link *link)
{
	ErrorData *error = link->last_words;

	if (error == NULL)
	{
		error = palloc0(sizeof(ErrorData));
		error->elevel = ERROR;
		error->sqlerrcode = ERRCODE_CONNECTION_FAILURE;
		error->message = pstrdup("background worker exited without a word");
		error->hint = pstrdup("The server log may say why.");
	}
	return error;
}

void
link_set_busy(Link *link, bool busy)
{
	link->busy = busy;
}

void
link_hang_up(Link *link)
{
	cancel_worker(link);
	if (link->to_worker)
		shm_mq_detach(link->to_worker);
	link->to_worker = NULL;
}

void
link_close(Link *link)
{
	dsm_detach(link->segment);
}

void
link_release(Link *link)
{
	cancel_on_dsm_detach(link->segment, stop_worker, PointerGetDatum(link));
	dsm_detach(link->segment);
	MemoryContextDelete(link->memory);
}

bool
link_nap(long milliseconds)
{
	int events = WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, milliseconds,
	                       PG_WAIT_EXTENSION);

	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
	return (events & WL_TIMEOUT) != 0;
}

static void
handle_cancel_of_run(SIGNAL_ARGS)
{
	transaction_run_is_cancelled = true;
	StatementCancelHandler(postgres_signal_arg);
}

void
link_accept(Datum arg)
{
	dsm_segment *segment;

	pqsignal(SIGTERM, die);
	pqsignal(SIGUSR2, handle_cancel_of_run);
	BackgroundWorkerUnblockSignals();

	segment = dsm_attach(DatumGetUInt32(arg));
	if (segment == NULL)
		proc_exit(0);
	my_header = header_of(segment);

	/* Before connecting, so that the launcher hears why that failed. */
	shm_mq_set_receiver(queue_to_worker(segment), MyProc);
	shm_mq_set_sender(queue_from_worker(segment), MyProc);
	from_launcher = shm_mq_attach(queue_to_worker(segment), segment, NULL);
	pq_redirect_to_shm_mq(segment, shm_mq_attach(queue_from_worker(segment), segment, NULL));

	worker_connect_as(my_header->database, my_header->role, my_header->is_superuser);
	SetClientEncoding(GetDatabaseEncoding());
}

StringInfo
link_await(void)
{
	Size length;
	void *bytes;
	shm_mq_result result;

	/* A cancel that comes between two pieces of work was meant for the first. */
	HOLD_CANCEL_INTERRUPTS();
	result = shm_mq_receive(from_launcher, &length, &bytes, false);
	QueryCancelPending = false;
	RESUME_CANCEL_INTERRUPTS();

	if (result != SHM_MQ_SUCCESS || my_header->hung_up)
		proc_exit(0);
	return copy_message(bytes, length);
}

void
link_reply(Value message)
{
	StringInfoData packed;

	pq_beginmessage(&packed, MESSAGE_REPLY);
	value_pack(&packed, message);
	pq_endmessage(&packed);
}
