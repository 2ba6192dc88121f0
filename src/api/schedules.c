/*
 * schedules.c
 *		The SQL functions of the scheduler.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "base/datum.h"
#include "catalog/schedule.h"
#include "run/launcher.h"
#include "run/schedule.h"

PG_FUNCTION_INFO_V1(xform_schedule);
PG_FUNCTION_INFO_V1(xform_unschedule);
PG_FUNCTION_INFO_V1(xform_run_now);
PG_FUNCTION_INFO_V1(xform_start_scheduler);
PG_FUNCTION_INFO_V1(xform_launcher_is_alive);
PG_FUNCTION_INFO_V1(xform_wake_launcher);

static void
start_launcher(int elevel)
{
	if (!launcher_start())
		ereport(elevel, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		        errmsg("could not start the scheduler: no background worker slot is free"),
		        errhint("Raise max_worker_processes, or call xform_start_scheduler() later."));
}

Datum
xform_schedule(PG_FUNCTION_ARGS)
{
	Project project = project_open(NULL);
	Value next_run_at;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || PG_ARGISNULL(2))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		        errmsg("a schedule needs a name, its times and its steps"));
	next_run_at = dict_get(schedule_define(&project, text_to_cstring(PG_GETARG_TEXT_PP(0)),
	                                       datum_to_value(PG_GETARG_DATUM(1), TEXTOID),
	                                       datum_to_value(PG_GETARG_DATUM(2), TEXTARRAYOID)),
	                       "next_run_at");
	if (value_is_absent(next_run_at))
		PG_RETURN_NULL();
	PG_RETURN_TIMESTAMPTZ(next_run_at.integer);
}

Datum
xform_unschedule(PG_FUNCTION_ARGS)
{
	schedule_delete(project_open(NULL).name, text_to_cstring(PG_GETARG_TEXT_PP(0)));
	PG_RETURN_VOID();
}

Datum
xform_run_now(PG_FUNCTION_ARGS)
{
	schedule_request_run(project_open(NULL).name, text_to_cstring(PG_GETARG_TEXT_PP(0)));
	PG_RETURN_VOID();
}

/* Whoever has a project could start it anyway, by adding a schedule. */
Datum
xform_start_scheduler(PG_FUNCTION_ARGS)
{
	if (!superuser())
		project_open(NULL);
	PreventCommandDuringRecovery("xform_start_scheduler()");
	start_launcher(ERROR);
	PG_RETURN_VOID();
}

Datum
xform_launcher_is_alive(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(launcher_is_alive());
}

/* The trigger on the stored schedules. */
Datum
xform_wake_launcher(PG_FUNCTION_ARGS)
{
	start_launcher(WARNING);
	launcher_wake_at_commit();
	PG_RETURN_POINTER(NULL);
}
