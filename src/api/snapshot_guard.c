/*
 * snapshot_guard.c
 *		The triggers that refuse to empty or drop a snapshot.
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "executor/spi.h"
#include "utils/rel.h"

#include "execute/snapshot_capture.h"
#include "execute/snapshot_guard.h"
#include "execute/sql.h"

PG_FUNCTION_INFO_V1(xform_refuse_snapshot_truncate);
PG_FUNCTION_INFO_V1(xform_refuse_snapshot_drop);

/* A guard may be dropped by itself, or with the extension, but not with its table. */
static const char *const dropped_snapshot_sql =
    "SELECT object_identity"
    "  FROM pg_event_trigger_dropped_objects()"
    " WHERE object_type = 'table'"
    "   AND address_names IN (SELECT address_names[1:2]"
    "                           FROM pg_event_trigger_dropped_objects()"
    "                          WHERE object_type = 'trigger'"
    "                            AND address_names[3] = '" SNAPSHOT_GUARD_NAME "')";

Datum
xform_refuse_snapshot_truncate(PG_FUNCTION_ARGS)
{
	Relation table;

	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
		        errmsg("this function can only be called as a trigger"));

	table = ((TriggerData *) fcinfo->context)->tg_relation;
	snapshot_guard_refuse("truncate", qualified_name(RelationGetRelid(table)));
	return PointerGetDatum(NULL);
}

/* Fires for every DROP in the database, so its plan is kept. */
Datum
xform_refuse_snapshot_drop(PG_FUNCTION_ARGS)
{
	static SPIPlanPtr kept_plan;

	SPI_connect();
	if (kept_plan == NULL)
	{
		SPIPlanPtr plan = SPI_prepare(dropped_snapshot_sql, 0, NULL);

		SPI_keepplan(plan);
		kept_plan = plan;
	}
	if (SPI_execute_plan(kept_plan, NULL, NULL, true, 1) != SPI_OK_SELECT)
		elog(ERROR, "could not list the dropped objects");
	if (SPI_processed > 0)
	{
		snapshot_guard_refuse("drop",
		                      SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1));
		capture_forget_dropped();
	}
	SPI_finish();
	PG_RETURN_VOID();
}
