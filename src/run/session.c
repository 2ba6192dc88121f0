/*
 * session.c
 *		The role and settings under which a project's code runs, whoever started it.
 *
 * A worker is a real session of the owner.  Inline, the caller's session stands in for one.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "commands/prepare.h"
#include "pgstat.h"
#include "storage/lock.h"
#include "utils/memutils.h"
#include "utils/portal.h"

#include "base/compat.h"
#include "base/settings.h"
#include "base/transaction.h"
#include "catalog/access.h"
#include "run/session.h"

static const char *const settings_to_share[] = {
    "hash_mem_multiplier",
    "jit",
    "lock_timeout",
    "maintenance_work_mem",
    "max_parallel_maintenance_workers",
    "max_parallel_workers_per_gather",
    "work_mem",
    "xform.publish_timeout",
};

/* What each setting would be in a new session of the owner, where that differs from now. */
static const char *const owners_settings_sql =
    "SELECT name, value"
    "  FROM (SELECT s.name, s.setting, coalesce("
    "          (SELECT substr(assignment, length(s.name) + 2)"
    "             FROM pg_db_role_setting r, unnest(r.setconfig) AS assignment"
    "            WHERE r.setrole IN ($1::oid, 0) AND r.setdatabase IN ($2::oid, 0)"
    "              AND starts_with(lower(assignment), lower(s.name) || '=')"
    "            ORDER BY r.setrole DESC, r.setdatabase DESC"
    "            LIMIT 1),"
    "          CASE WHEN s.source IN ('default', 'configuration file', 'command line')"
    "               THEN s.setting END,"
    "          (SELECT f.setting"
    "             FROM pg_file_settings f"
    "            WHERE lower(f.name) = lower(s.name) AND f.error IS NULL"
    "            ORDER BY f.seqno DESC"
    "            LIMIT 1),"
    "          s.boot_val) AS value"
    "          FROM pg_settings s"
    "         WHERE s.name = ANY ($3::text[])) AS settings"
    " WHERE value <> setting OR (value IS NOT NULL AND name = 'search_path')";

static bool is_worker;
static bool is_running_inline;
static const char *owners_synchronous_commit;
static const char *owners_timezone;
static const char *owners_search_path;

static void
set_until_restored(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

static void
adopt_owners_settings(Oid owner, const Target *target)
{
	Value names = value_list();
	Value rows;

	for (const char *const *name = settings_that_change_results; *name; name++)
		list_push(names, value_string(*name));
	rows = catalog_query(owners_settings_sql, value_int(owner), value_int(MyDatabaseId), names);
	list_each(row, rows)
		set_until_restored(dict_get_string(*row, "name"), dict_get_string(*row, "value"));

	if (target->timezone)
		set_until_restored("TimeZone", target->timezone);
	if (target->search_path)
		set_until_restored("search_path", target->search_path);

	/* Or else the caller's temporary tables would hide the project's. */
	if (*namespace_search_path)
		set_until_restored("search_path", psprintf("%s, pg_temp", namespace_search_path));
}

/*
 * Code can leave traps in a session, such as a temporary view or a held cursor, for whoever uses
 * it next.  That is harmless only if the owner has that user's rights anyway.
 */
static bool
owner_is_trusted(Oid owner)
{
	return member_can_set_role(owner, GetSessionUserId()) &&
	       member_can_set_role(owner, GetUserId());
}

void
session_check_can_host(Oid owner)
{
	if (!owner_is_trusted(owner) && !ThereAreNoReadyPortals())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		        errmsg("cannot run the code of role \"%s\" in a session with open cursors",
		               GetUserNameFromId(owner, false)),
		        errdetail("It could read them."), errhint("Close the cursors first."));
}

void
session_run_as_owner(Oid owner, const Target *target, void (*work)(void *), void *arg)
{
	int restrictions = SECURITY_LOCAL_USERID_CHANGE |
	                   (owner_is_trusted(owner) ? 0 : SECURITY_RESTRICTED_OPERATION);
	bool was_running_inline = is_running_inline;
	int settings = NewGUCNestLevel();
	Oid user;
	int security;

	adopt_owners_settings(owner, target);
	GetUserIdAndSecContext(&user, &security);
	SetUserIdAndSecContext(owner, security | restrictions);

	is_running_inline = true;
	PG_TRY();
	{
		work(arg);
	}
	PG_FINALLY();
	{
		is_running_inline = was_running_inline;
	}
	PG_END_TRY();

	AtEOXact_GUC(false, settings);
	SetUserIdAndSecContext(user, security);
}

void
session_check_not_nested(void)
{
	if (is_worker || is_running_inline)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("a project's code cannot call a command of xform"));
}

Value
session_shared_settings(void)
{
	Value settings = value_dict();

	for (size_t i = 0; i < lengthof(settings_to_share); i++)
	{
		const char *name = settings_to_share[i];
		const char *initial = pstrdup(GetConfigOptionResetString(name));
		const char *current = GetConfigOption(name, false, false);

		/* One that the caller has not SET stays as the owner has it. */
		if (strcmp(current, initial) != 0)
			dict_set(settings, name, value_string(pstrdup(current)));
	}
	return settings;
}

/* As if given when connecting, so that RESET comes back to it. */
static void
set_for_worker(const char *name, const char *value)
{
	SetConfigOption(name, value, PGC_USERSET, PGC_S_CLIENT);
}

static const char *
keep_setting(const char *name)
{
	return MemoryContextStrdup(TopMemoryContext, GetConfigOption(name, false, false));
}

void
session_start_worker(const Target *target, Value shared_settings)
{
	/* A schedule's worker comes here once for each step, and their targets may differ. */
	if (!is_worker)
	{
		owners_synchronous_commit = keep_setting("synchronous_commit");
		owners_timezone = keep_setting("TimeZone");
		owners_search_path = keep_setting("search_path");
	}
	is_worker = true;

	dict_each(setting, shared_settings)
		set_for_worker(setting->key.string, setting->value.string);
	set_for_worker("TimeZone", target->timezone ? target->timezone : owners_timezone);
	set_for_worker("search_path", target->search_path ? target->search_path : owners_search_path);
	set_for_worker("default_transaction_isolation", "read committed");
	set_for_worker("application_name", "xform");
	set_for_worker("client_min_messages", "notice");

	/* The run's last commit flushes the WAL of them all. */
	set_for_worker("synchronous_commit", "off");
}

void
session_commit_durably(void)
{
	if (is_worker)
		set_config_option("synchronous_commit", owners_synchronous_commit, PGC_USERSET,
		                  PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
}

void
session_show_activity(const char *activity)
{
	if (!is_worker)
		return;
	SetCurrentStatementStartTimestamp();
	pgstat_report_activity(activity ? STATE_RUNNING : STATE_IDLE, activity);

	/* Autovacuum goes by these counts, and a worker has no other moment to send them. */
	if (activity == NULL)
		pgstat_report_stat(false);
}

/* DISCARD ALL, but the kept plans stay. */
static void
discard_state(void *arg)
{
	PortalHashTableDeleteAll();
	SetPGVariable("session_authorization", NIL, false);
	ResetAllOptions();
	DropAllPreparedStatements();
	LockReleaseAll(USER_LOCKMETHOD, true);
	ResetTempTableNamespace();
}

void
session_isolate(void (*work)(void *), void *arg)
{
	int settings;

	if (is_worker)
	{
		work(arg);
		transaction_run(discard_state, NULL);
		return;
	}
	settings = NewGUCNestLevel();
	work(arg);
	AtEOXact_GUC(false, settings);
}
