/*
 * snapshot_guard.c
 *		The trigger that keeps a snapshot's history from being dropped or emptied.
 *
 * It refuses TRUNCATE itself, and marks the table for the event trigger that refuses DROP; both
 * are in api/snapshot_guard.c.  A mark that is an object of its own is dumped with the table, and
 * pg_restore --clean drops it before the table.
 */
#include "postgres.h"

#include "base/compat.h"

#include "catalog/dependency.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_trigger.h"
#include "commands/extension.h"
#include "commands/trigger.h"

#include "base/citus.h"
#include "base/settings.h"
#include "execute/snapshot_guard.h"
#include "execute/sql.h"

static const char *const create_trigger_sql = "CREATE TRIGGER " SNAPSHOT_GUARD_NAME
                                              " BEFORE TRUNCATE ON %s"
                                              " EXECUTE FUNCTION xform.refuse_snapshot_truncate()";

static bool
is_guarded(Oid relation)
{
	return OidIsValid(get_trigger_oid(relation, SNAPSHOT_GUARD_NAME, true));
}

void
trigger_tie_to_extension(Oid trigger)
{
	recordDependencyOn(&(ObjectAddress){TriggerRelationId, trigger},
	                   &(ObjectAddress){ExtensionRelationId, get_extension_oid("xform", false)},
	                   DEPENDENCY_AUTO_EXTENSION);
}

void
snapshot_guard_install(Oid table)
{
	int settings;

	if (is_guarded(table) || !object_ownercheck(RelationRelationId, table, GetUserId()))
		return;

	/* Citus refuses to put a trigger on shards, and this one is not wanted there. */
	settings = citus_manages(table) ? setting_override("citus.enable_ddl_propagation", "off")
	                                : NewGUCNestLevel();
	run_sql(create_trigger_sql, qualified_name(table));
	AtEOXact_GUC(true, settings);
	trigger_tie_to_extension(get_trigger_oid(table, SNAPSHOT_GUARD_NAME, false));
}

void
snapshot_guard_lift(Oid table)
{
	if (is_guarded(table))
		run_sql("DROP TRIGGER " SNAPSHOT_GUARD_NAME " ON %s", qualified_name(table));
}

void
snapshot_guard_check(Oid relation)
{
	if (OidIsValid(relation) && is_guarded(relation))
		snapshot_guard_refuse("replace", qualified_name(relation));
}

void
snapshot_guard_refuse(const char *action, const char *table)
{
	if (!setting_allow_snapshot_drop)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		        errmsg("cannot %s %s because it is a snapshot", action, table),
		        errdetail("Its history cannot be built again."),
		        errhint("Set xform.allow_snapshot_drop to on if you mean to lose it."));
}
