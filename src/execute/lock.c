/*
 * lock.c
 *		Taking the lock to publish without holding up readers.
 *
 * Everyone who asks for a table after an AccessExclusiveLock request queues behind it.  So the
 * transactions that hold the table are waited out from outside the queue, and only then is the
 * request made, with a timeout, to get in between the short ones that came since.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "base/settings.h"
#include "base/transaction.h"
#include "catalog/access.h"
#include "execute/dependents.h"
#include "execute/publish.h"

/* How long readers may queue behind one attempt.  It grows while they keep overlapping. */
#define FIRST_ATTEMPT_MS 20
#define LONGEST_ATTEMPT_MS 500

/* pg_advisory_lock() has 1 or 2 in this field, so no user's lock is one of ours. */
#define NAME_LOCK_CLASS 0x7866

#define LONGEST_POLL_MS 50
#define INSPECTION_INTERVAL_MS 1000

typedef struct LockWait
{
	const Build *build;
	const List *relations;
	int attempt_ms;
	TimestampTz started_at;
	TimestampTz inspected_at;
	bool announced;
} LockWait;

/* The holders of a lock on $1, and whether they wait, however indirectly, for process $2. */
static const char *const holders_sql =
    "WITH RECURSIVE holder AS ("
    "    SELECT DISTINCT pid"
    "      FROM pg_locks"
    "     WHERE locktype = 'relation' AND relation = $1 AND granted"
    "       AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    "       AND pid IS DISTINCT FROM pg_backend_pid()"
    "), awaited AS ("
    "    SELECT pid FROM holder"
    "     UNION"
    "    SELECT unnest(pg_blocking_pids(pid)) FROM awaited"
    ")"
    "SELECT (SELECT string_agg(coalesce('process ' || pid, 'a prepared transaction'), ', '"
    "                          ORDER BY pid)"
    "          FROM holder) AS holders,"
    "       EXISTS (SELECT FROM awaited WHERE pid IN (pg_backend_pid(), $2)) AS waits_for_us";

void
lock_name_in_mode(const char *name, LOCKMODE mode, bool for_session)
{
	uint64 hash = hash_bytes_extended((const unsigned char *) name, (int) strlen(name), 0);
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, (uint32) (hash >> 32), (uint32) hash, NAME_LOCK_CLASS);
	(void) LockAcquire(&tag, mode, for_session, false);
	AcceptInvalidationMessages();
}

void
lock_name(const char *name, bool for_session)
{
	lock_name_in_mode(name, ExclusiveLock, for_session);
}

List *
publish_key_partners(Oid relation)
{
	List *partners = NIL;
	ListCell *cell;

	/* Foreign keys work by triggers. */
	foreach(cell, relation_class(relation)->relhastriggers ? dependents_of(relation) : NIL)
	{
		const Dependent *key = lfirst(cell);

		if (OidIsValid(key->other_table))
			partners = list_append_unique_oid(partners, key->other_table);
	}
	return partners;
}

void
lock_foreign_keys(const Build *build, bool for_session)
{
	List *tables = OidIsValid(build->relation) ? publish_key_partners(build->relation) : NIL;
	ListCell *cell;

	if (tables == NIL)
		return;
	tables = lappend_oid(tables, build->relation);
	list_sort(tables, list_oid_cmp);
	foreach(cell, tables)
		lock_name(psprintf("keys of %u", lfirst_oid(cell)), for_session);
}

static bool
lock_if_free(const List *relations)
{
	ListCell *cell;

	foreach(cell, relations)
	{
		if (ConditionalLockRelationOid(lfirst_oid(cell), AccessExclusiveLock))
			continue;
		for (int i = 0; i < foreach_current_index(cell); i++)
			UnlockRelationOid(list_nth_oid(relations, i), AccessExclusiveLock);
		return false;
	}
	return true;
}

static void
lock_with_timeout(void *arg)
{
	const LockWait *wait = arg;
	int settings = NewGUCNestLevel();
	ListCell *cell;

	set_config_option("lock_timeout", psprintf("%d", wait->attempt_ms), PGC_USERSET, PGC_S_SESSION,
	                  GUC_ACTION_SAVE, true, 0, false);
	foreach(cell, wait->relations)
		LockRelationOid(lfirst_oid(cell), AccessExclusiveLock);
	AtEOXact_GUC(true, settings);

	/* A timeout that fired as the lock was granted must not be left for later code. */
	CHECK_FOR_INTERRUPTS();
}

static bool
is_out_of_time(const LockWait *wait, TimestampTz now)
{
	return (setting_publish_timeout > 0 &&
	        TimestampDifferenceExceeds(wait->started_at, now, setting_publish_timeout)) ||
	       (LockTimeout > 0 && TimestampDifferenceExceeds(wait->started_at, now, LockTimeout));
}

/* The server's deadlock detector cannot see a wait outside the queue. */
static void
inspect_wait(LockWait *wait, Oid relation)
{
	TimestampTz now = GetCurrentTimestamp();
	const char *holders;
	Value found;

	if (!is_out_of_time(wait, now) &&
	    !TimestampDifferenceExceeds(wait->inspected_at, now, INSPECTION_INTERVAL_MS))
		return;

	wait->inspected_at = now;
	found = catalog_row(holders_sql, value_int(relation), value_int(wait->build->task->caller_pid));
	holders = dict_get_string(found, "holders");
	if (holders == NULL)
		return;

	if (value_is_true(dict_get(found, "waits_for_us")))
		ereport(ERROR, errcode(ERRCODE_T_R_DEADLOCK_DETECTED),
		        errmsg("not published: %s is in use by %s, which is waiting for this run",
		               qualified_name(relation), holders),
		        errhint("Start the run in a transaction that has not read the project's tables."));
	if (is_out_of_time(wait, now))
		ereport(
		    ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
		    errmsg("not published: %s is still in use by %s", qualified_name(relation), holders),
		    errhint("The wait is limited by xform.publish_timeout and lock_timeout."));
	if (!wait->announced)
		ereport(NOTICE,
		        errmsg("waiting for %s to finish with %s", holders, qualified_name(relation)));
	wait->announced = true;
}

static void
outwait_holders(LockWait *wait, Oid relation)
{
	long poll_ms = 1;
	LOCKTAG tag;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relation);
	for (const VirtualTransactionId *holder = GetLockConflicts(&tag, AccessExclusiveLock, NULL);
	     VirtualTransactionIdIsValid(*holder); holder++)
	{
		while (!VirtualXactLock(*holder, false))
		{
			inspect_wait(wait, relation);
			(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, poll_ms,
			                 PG_WAIT_EXTENSION);
			ResetLatch(MyLatch);
			CHECK_FOR_INTERRUPTS();
			poll_ms = Min(poll_ms * 2, LONGEST_POLL_MS);
		}
	}
}

void
publish_lock_relations(const Build *build, const List *relations)
{
	LockWait wait = {.build = build, .relations = relations, .attempt_ms = FIRST_ATTEMPT_MS};

	if (lock_if_free(relations))
		return;

	wait.started_at = wait.inspected_at = GetCurrentTimestamp();
	for (;;)
	{
		ErrorData *error;
		ListCell *cell;

		foreach(cell, relations)
			outwait_holders(&wait, lfirst_oid(cell));

		error = transaction_try(lock_with_timeout, &wait);
		if (error == NULL)
			return;
		if (error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE &&
		    error->sqlerrcode != ERRCODE_T_R_DEADLOCK_DETECTED)
			ReThrowError(error);
		wait.attempt_ms = Min(wait.attempt_ms * 2, LONGEST_ATTEMPT_MS);
	}
}

/* Readers lock a view before what it reads, so the outermost views come first. */
static List *
add_views_above(List *relations, Oid relation)
{
	ListCell *cell;

	check_stack_depth();
	relations = lappend_oid(relations, relation);
	foreach(cell, dependents_of(relation))
	{
		const Dependent *dependent = lfirst(cell);

		if (dependent->kind == DEPENDENT_VIEW && !list_member_oid(relations, dependent->relation))
			relations = add_views_above(relations, dependent->relation);
	}
	return lappend_oid(list_delete_oid(relations, relation), relation);
}

List *
publish_with_views(Oid relation)
{
	return add_views_above(NIL, relation);
}

void
publish_lock(const Build *build, bool with_views)
{
	publish_lock_relations(build, with_views ? publish_with_views(build->relation)
	                                         : list_make1_oid(build->relation));
}

void
publish_reserve(Build *build)
{
	Oid locked = InvalidOid;
	Oid toast;

	while (OidIsValid(build->relation) && build->relation != locked)
	{
		build_require_ownership(build);
		locked = build->relation;
		LockRelationOid(locked, ShareUpdateExclusiveLock);
		if (node_find_relation(build->node) != locked)
			build_identify_relation(build);
	}

	/* Autovacuum locks this apart, and takes a second to give way. */
	toast =
	    OidIsValid(build->relation) ? relation_class(build->relation)->reltoastrelid : InvalidOid;
	if (OidIsValid(toast))
		LockRelationOid(toast, ShareUpdateExclusiveLock);
}
