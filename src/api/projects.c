/*
 * projects.c
 *		The SQL functions that the views of projects and runs are built on.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "storage/procarray.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "base/settings.h"
#include "catalog/project.h"
#include "execute/kept.h"

PG_FUNCTION_INFO_V1(xform_cluster_id);
PG_FUNCTION_INFO_V1(xform_current_project);
PG_FUNCTION_INFO_V1(xform_drop_project);
PG_FUNCTION_INFO_V1(xform_run_is_alive);

Datum
xform_cluster_id(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64((int64) GetSystemIdentifier());
}

Datum
xform_current_project(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(setting_project));
}

Datum
xform_drop_project(PG_FUNCTION_ARGS)
{
	Project project = project_open(text_to_cstring(PG_GETARG_TEXT_PP(0)));

	kept_drop_project(project.name);
	project_drop(&project);
	PG_RETURN_VOID();
}

/* A standby cannot see the primary's processes, and takes the history at its word. */
Datum
xform_run_is_alive(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(RecoveryInProgress() || (PG_GETARG_TIMESTAMPTZ(1) >= PgStartTime &&
	                                        BackendPidGetProc(PG_GETARG_INT32(0)) != NULL));
}
