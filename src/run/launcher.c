/*
 * launcher.c
 *		The server's one scheduler process, which serves every database.
 *
 * It is connected to no database.  It knows when each one next has something due, sleeps until
 * then or until a schedule is written, and sends a clerk to see to it.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "storage/spin.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/transaction.h"
#include "run/launcher.h"
#include "run/link.h"
#include "run/schedule.h"

#define RESTART_DELAY 2 /* s */
#define MAX_CLERKS 2
#define MAX_WAKE_CALLS 32

/* In ms.  The longest sleep bounds the harm of a change to the system clock. */
#define LONGEST_SLEEP (60 * 1000)
#define DELAY_WHEN_STILL_DUE 500
#define DELAY_AFTER_ERROR (10 * 1000)

/* Small enough for the shared memory that the server keeps spare, so it needs no preloading. */
typedef struct LauncherState
{
	slock_t mutex;
	Latch *latch;   /* NULL unless it is running */
	int wake_calls; /* if more than fit, every database is looked at */
	Oid databases[MAX_WAKE_CALLS];
} LauncherState;

typedef struct Database
{
	Oid oid;
	TimestampTz due_at; /* DT_NOEND if nothing is */
	Link *clerk;        /* or NULL */
} Database;

static LauncherState *shared;
static bool wake_at_commit;

void
launcher_attach(void)
{
	bool found;

	if (shared)
		return;
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	shared = ShmemInitStruct("xform launcher", sizeof(LauncherState), &found);
	if (!found)
	{
		memset(shared, 0, sizeof(LauncherState));
		SpinLockInit(&shared->mutex);
	}
	LWLockRelease(AddinShmemInitLock);
}

static BackgroundWorker
describe_launcher(void)
{
	return (BackgroundWorker){
	    .bgw_name = "xform launcher",
	    .bgw_type = "xform launcher",
	    .bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
	    .bgw_start_time = BgWorkerStart_RecoveryFinished,
	    .bgw_restart_time = RESTART_DELAY,
	    .bgw_library_name = "xform",
	    .bgw_function_name = "xform_launcher_main",
	};
}

void
launcher_register(void)
{
	BackgroundWorker worker = describe_launcher();

	RegisterBackgroundWorker(&worker);
}

bool
launcher_is_alive(void)
{
	launcher_attach();
	return shared->latch != NULL;
}

bool
launcher_start(void)
{
	BackgroundWorker worker = describe_launcher();
	BackgroundWorkerHandle *handle;
	pid_t pid;

	if (launcher_is_alive())
		return true;
	worker.bgw_notify_pid = MyProcPid;
	if (!RegisterDynamicBackgroundWorker(&worker, &handle))
		return false;
	while (!launcher_is_alive() && GetBackgroundWorkerPid(handle, &pid) != BGWH_STOPPED)
		link_nap(1);
	return true;
}

void
launcher_wake(Oid database)
{
	Latch *latch;

	SpinLockAcquire(&shared->mutex);
	if (shared->wake_calls < MAX_WAKE_CALLS)
		shared->databases[shared->wake_calls] = database;
	shared->wake_calls = Min(shared->wake_calls, MAX_WAKE_CALLS) + 1;
	latch = shared->latch;
	SpinLockRelease(&shared->mutex);
	if (latch)
		SetLatch(latch);
}

static void
handle_transaction_end(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_PREPARE && wake_at_commit)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("cannot PREPARE a transaction that has changed a schedule"));
	if (event == XACT_EVENT_COMMIT && wake_at_commit)
		launcher_wake(MyDatabaseId);
	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT)
		wake_at_commit = false;
}

void
launcher_wake_at_commit(void)
{
	static bool registered;

	launcher_attach();
	if (!registered)
		RegisterXactCallback(handle_transaction_end, NULL);
	registered = wake_at_commit = true;
}

static void
resign(int code, Datum arg)
{
	SpinLockAcquire(&shared->mutex);
	shared->latch = NULL;
	SpinLockRelease(&shared->mutex);
}

/* Two may be started at once; the one that exits cleanly is not restarted. */
static void
take_office(void)
{
	bool vacant;

	launcher_attach();
	SpinLockAcquire(&shared->mutex);
	vacant = shared->latch == NULL;
	if (vacant)
	{
		shared->latch = MyLatch;
		shared->wake_calls = MAX_WAKE_CALLS + 1;
	}
	SpinLockRelease(&shared->mutex);
	if (!vacant)
		proc_exit(0);
	before_shmem_exit(resign, 0);
}

/* Adds the OIDs of the databases that can be connected to, less the templates. */
static void
list_databases(void *arg)
{
	List **oids = arg;
	Relation catalog = table_open(DatabaseRelationId, AccessShareLock);
	TableScanDesc scan = table_beginscan_catalog(catalog, 0, NULL);
	HeapTuple tuple;

	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		Form_pg_database database = (Form_pg_database) GETSTRUCT(tuple);

		if (database->datallowconn && !database->datistemplate &&
		    !database_is_invalid_form(database))
			*oids = lappend_oid(*oids, database->oid);
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
}

static List *
existing_databases(void)
{
	List *oids = NIL;

	transaction_run(list_databases, &oids);
	return oids;
}

/* The list of Database is in TopMemoryContext. */
static List *
make_due(List *databases, Oid oid)
{
	MemoryContext memory;
	Database *database;
	ListCell *cell;

	foreach(cell, databases)
	{
		database = lfirst(cell);
		if (database->oid == oid)
		{
			database->due_at = DT_NOBEGIN;
			return databases;
		}
	}
	memory = MemoryContextSwitchTo(TopMemoryContext);
	database = palloc(sizeof(Database));
	*database = (Database){.oid = oid, .due_at = DT_NOBEGIN};
	databases = lappend(databases, database);
	MemoryContextSwitchTo(memory);
	return databases;
}

static List *
answer_wake_calls(List *databases)
{
	LauncherState calls;
	ListCell *cell;

	SpinLockAcquire(&shared->mutex);
	calls = *shared;
	shared->wake_calls = 0;
	SpinLockRelease(&shared->mutex);

	for (int i = 0; i < Min(calls.wake_calls, MAX_WAKE_CALLS); i++)
		databases = make_due(databases, calls.databases[i]);
	foreach(cell, calls.wake_calls > MAX_WAKE_CALLS ? existing_databases() : NIL)
		databases = make_due(databases, lfirst_oid(cell));
	return databases;
}

static void
send_clerk(Database *database, TimestampTz now)
{
	database->due_at = DT_NOEND;
	if (!list_member_oid(existing_databases(), database->oid))
		return;
	database->clerk = link_launch((LinkSpec){.function = "xform_clerk_main",
	                                         .type = "xform clerk",
	                                         .database = database->oid,
	                                         .role = BOOTSTRAP_SUPERUSERID,
	                                         .is_superuser = true});
	if (database->clerk == NULL)
		database->due_at = TimestampTzPlusMilliseconds(now, DELAY_WHEN_STILL_DUE);
}

/* A wake call that came during the visit has made the database due again, and that stands. */
static void
hear_clerk(Database *database, TimestampTz now)
{
	Value reply;
	LinkState state = link_receive(database->clerk, &reply);
	TimestampTz due_at;

	if (state == LINK_QUIET)
		return;
	if (state == LINK_CLOSED)
		due_at = TimestampTzPlusMilliseconds(now, DELAY_AFTER_ERROR);
	else if (value_is_absent(reply))
		due_at = DT_NOEND;
	else if (reply.integer <= now)
		due_at = TimestampTzPlusMilliseconds(now, DELAY_WHEN_STILL_DUE);
	else
		due_at = reply.integer;

	link_close(database->clerk);
	database->clerk = NULL;
	database->due_at = Min(database->due_at, due_at);
}

/* Returns how long to sleep, in ms.  A database with nothing due leaves the list. */
static long
serve(List **databases, TimestampTz now)
{
	long sleep = LONGEST_SLEEP;
	int clerks = 0;
	ListCell *cell;

	foreach(cell, *databases)
	{
		Database *database = lfirst(cell);

		if (database->clerk)
			hear_clerk(database, now);
		clerks += database->clerk != NULL;
	}
	foreach(cell, *databases)
	{
		Database *database = lfirst(cell);

		if (database->clerk == NULL && database->due_at <= now && clerks < MAX_CLERKS)
		{
			send_clerk(database, now);
			clerks += database->clerk != NULL;
		}
		if (database->clerk == NULL && database->due_at == DT_NOEND)
		{
			*databases = foreach_delete_current(*databases, cell);
			pfree(database);
		}
		else if (database->clerk == NULL && database->due_at > now)
			sleep = Min(sleep, TimestampDifferenceMilliseconds(now, database->due_at));
	}
	return sleep;
}

void
xform_launcher_main(Datum arg)
{
	MemoryContext scratch;
	List *databases = NIL;

	pqsignal(SIGTERM, die);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	BackgroundWorkerUnblockSignals();
	take_office();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);

	scratch = AllocSetContextCreate(TopMemoryContext, "xform launcher", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(scratch);
	for (;;)
	{
		long sleep;

		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}
		databases = answer_wake_calls(databases);
		sleep = serve(&databases, schedule_clock());
		MemoryContextReset(scratch);
		link_nap(sleep);
	}
}
