/*
 * builds.c
 *		The SQL functions that read, pin and go back to earlier builds.
 */
#include "postgres.h"

#include "access/xact.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "base/datum.h"
#include "catalog/access.h"
#include "catalog/builds.h"
#include "catalog/project.h"
#include "catalog/registry.h"
#include "execute/kept.h"
#include "run/request.h"
#include "run/session.h"
#include "value/number.h"

PG_FUNCTION_INFO_V1(xform_as_of);
PG_FUNCTION_INFO_V1(xform_pin);
PG_FUNCTION_INFO_V1(xform_unpin);
PG_FUNCTION_INFO_V1(xform_rollback);

static const char *const storage_sql = "SELECT relfilenode FROM pg_class WHERE oid = $1";

static const char *const find_run_sql =
    "SELECT project, status = 'running' AND xform.run_is_alive(pid, started_at) AS is_running"
    "  FROM xform.stored_runs"
    " WHERE run_id = $1";

/* Gives a build's rows the columns that the table has now. */
typedef struct Reading
{
	ReturnSetInfo *result;
	Oid rows;
	AttrNumber *sources; /* by result column; InvalidAttrNumber if the build had none */
	AttInMetadata *input;
	Datum *values;
	bool *nulls;
	MemoryContext row_memory;
} Reading;

typedef struct Rollback
{
	const Invocation *invocation;
	const char *model;
	Value run_id;
} Rollback;

static Value
argument(FunctionCallInfo fcinfo, int i)
{
	return PG_ARGISNULL(i)
	           ? NONE
	           : datum_to_value(PG_GETARG_DATUM(i), get_fn_expr_argtype(fcinfo->flinfo, i));
}

static const char *
text_argument(FunctionCallInfo fcinfo, int i)
{
	return PG_ARGISNULL(i) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(i));
}

/* A kept build is for those who may read all of the live table, since no policy applies to it. */
static Oid
open_live_table(Oid row_type)
{
	Oid table = get_typ_typrelid(row_type);

	if (OidIsValid(table) && pg_class_aclcheck(table, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(table));
	if (OidIsValid(table))
		LockRelationOid(table, AccessShareLock);
	if (!OidIsValid(table) || registry_find(table) == NULL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
		        errmsg("%s is not a table that xform built", format_type_be(row_type)),
		        errhint("Name the table as NULL::schema.table."));
	if (check_enable_rls(table, InvalidOid, false) == RLS_ENABLED)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
		        errmsg("permission denied for the builds of %s, which has row-level security",
		               qualified_name(table)));

	/* An old snapshot has the old notes, and yet reads the new storage. */
	if (IsolationUsesXactSnapshot() &&
	    dict_get(catalog_row(storage_sql, value_int(table)), "relfilenode").integer !=
	        relation_class(table)->relfilenode)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
		        errmsg("%s has been rebuilt since this transaction began", qualified_name(table)));
	return table;
}

/* Text is a pin's label, or else a run or a time. */
static Value
find_build(Oid table, Value when, Oid when_type)
{
	const RangeVar *name = relation_range_var(table);
	Value run_id = when_type == INT8OID ? when : NONE;
	Value moment = when_type == TIMESTAMPTZOID ? when : NONE;

	if (when.kind == VALUE_STRING)
	{
		run_id = pins_find_label(registry_find(table)->project, when.string);
		if (value_is_absent(run_id))
			run_id = value_try_integer(when, 10);
		if (run_id.kind != VALUE_INT)
		{
			run_id = NONE;
			moment = value_int(DatumGetTimestampTz(DirectFunctionCall3(
			    timestamptz_in, CStringGetDatum(when.string), 0, Int32GetDatum(-1))));
		}
	}
	return builds_find_as_of(name->schemaname, name->relname, run_id, moment);
}

static void
match_columns(Reading *reading)
{
	TupleDesc wanted = reading->result->setDesc;

	reading->sources = palloc0(sizeof(AttrNumber) * wanted->natts);
	reading->values = palloc(sizeof(Datum) * wanted->natts);
	reading->nulls = palloc(sizeof(bool) * wanted->natts);
	reading->input = TupleDescGetAttInMetadata(wanted);
	for (int i = 0; i < wanted->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(wanted, i);
		AttrNumber source = get_attnum(reading->rows, NameStr(column->attname));

		if (column->attisdropped || source == InvalidAttrNumber)
			continue;
		reading->sources[i] = source;
		if (get_atttype(reading->rows, source) != column->atttypid)
			ereport(WARNING,
			        errmsg("column \"%s\" was of type %s in that build", NameStr(column->attname),
			               format_type_be(get_atttype(reading->rows, source))),
			        errhint("The table's owner can read it unconverted in %s.",
			                qualified_name(reading->rows)));
	}
}

/* A value of another type goes by its text, which fails where a cast would round. */
static bool
return_row(void *arg, TupleTableSlot *row)
{
	Reading *reading = arg;
	TupleDesc wanted = reading->result->setDesc;
	MemoryContext memory = MemoryContextSwitchTo(reading->row_memory);

	for (int i = 0; i < wanted->natts; i++)
	{
		int source = reading->sources[i] - 1;
		Oid type;
		Oid output;
		bool is_varlena;

		reading->nulls[i] = source < 0 || row->tts_isnull[source];
		if (reading->nulls[i])
			continue;
		reading->values[i] = row->tts_values[source];
		type = TupleDescAttr(row->tts_tupleDescriptor, source)->atttypid;
		if (type == TupleDescAttr(wanted, i)->atttypid)
			continue;
		getTypeOutputInfo(type, &output, &is_varlena);
		reading->values[i] = InputFunctionCall(&reading->input->attinfuncs[i],
		                                       OidOutputFunctionCall(output, reading->values[i]),
		                                       reading->input->attioparams[i], -1);
	}
	tuplestore_putvalues(reading->result->setResult, wanted, reading->values, reading->nulls);
	MemoryContextSwitchTo(memory);
	MemoryContextReset(reading->row_memory);
	return true;
}

Datum
xform_as_of(PG_FUNCTION_ARGS)
{
	Oid table = open_live_table(get_fn_expr_argtype(fcinfo->flinfo, 0));
	Reading reading = {.result = (ReturnSetInfo *) fcinfo->resultinfo};
	Value build;

	InitMaterializedSRF(fcinfo, 0);
	if (PG_ARGISNULL(1))
		return (Datum) 0;

	/* Taken first, so that it cannot show a change that is newer than the build that is found. */
	PushCopiedSnapshot(GetTransactionSnapshot());
	build = find_build(table, argument(fcinfo, 1), get_fn_expr_argtype(fcinfo->flinfo, 1));
	reading.rows = value_is_absent(build) ? InvalidOid : kept_find_rows(build);
	if (!OidIsValid(reading.rows) ||
	    relation_class(reading.rows)->relowner != relation_class(table)->relowner)
		ereport(
		    ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		    errmsg("the build that %s had then is not kept", qualified_name(table)),
		    errhint(
		        "Builds are kept by the config keep_builds or by xform_pin(); see xform.builds."));

	LockRelationOid(reading.rows, AccessShareLock);
	reading.row_memory =
	    AllocSetContextCreate(CurrentMemoryContext, "xform row", ALLOCSET_DEFAULT_SIZES);
	match_columns(&reading);
	relation_scan(reading.rows, GetActiveSnapshot(), return_row, &reading);
	PopActiveSnapshot();
	return (Datum) 0;
}

/* These must see the builds that have ended while they waited. */
static void
require_writable(const char *name)
{
	PreventCommandDuringRecovery(name);
	PreventCommandIfReadOnly(name);
	session_check_not_nested();
	if (IsolationUsesXactSnapshot())
		ereport(ERROR, errcode(ERRCODE_INVALID_TRANSACTION_STATE),
		        errmsg("%s needs a READ COMMITTED transaction", name));
}

static const char *
project_of_ended_run(Value run_id)
{
	Value run = catalog_row(find_run_sql, run_id);
	const char *project = dict_get_string(run, "project");

	if (project == NULL || !project_is_visible(project))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
		        errmsg("run %s does not exist",
		               value_is_absent(run_id) ? "NULL" : value_to_cstring(run_id)));
	if (value_is_true(dict_get(run, "is_running")))
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
		        errmsg("run %s has not ended", value_to_cstring(run_id)));
	return project;
}

Datum
xform_pin(PG_FUNCTION_ARGS)
{
	Value run_id = argument(fcinfo, 0);

	require_writable("xform_pin()");
	PG_RETURN_INT32(
	    kept_pin(project_of_ended_run(run_id), run_id.integer, text_argument(fcinfo, 1)));
}

Datum
xform_unpin(PG_FUNCTION_ARGS)
{
	Value pin = argument(fcinfo, 0);
	Value run_id = pin;

	require_writable("xform_unpin()");
	if (pin.kind == VALUE_STRING)
		run_id = pins_find_label(project_open(NULL).name, pin.string);
	if (value_is_absent(run_id))
		run_id = value_try_integer(pin, 10);
	if (run_id.kind != VALUE_INT)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
		        errmsg("no run is pinned as \"%s\"", pin.string));
	kept_unpin(project_of_ended_run(run_id), run_id.integer);
	PG_RETURN_VOID();
}

static void
roll_back(void *arg)
{
	Rollback *rollback = arg;

	rollback->run_id =
	    value_int(kept_roll_back(rollback->invocation, rollback->model, rollback->run_id));
}

Datum
xform_rollback(PG_FUNCTION_ARGS)
{
	Rollback rollback = {.model = text_argument(fcinfo, 0), .run_id = argument(fcinfo, 1)};
	Options *options = options_create(COMMAND_RUN);
	Request request;

	require_writable("xform_rollback()");
	if (rollback.model == NULL)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("model must not be NULL"));
	options->project = text_argument(fcinfo, 2);
	options->target = text_argument(fcinfo, 3);
	request = request_create(options);
	rollback.invocation = request.invocation;

	session_check_can_host(request.owner);
	session_run_as_owner(request.owner, &request.invocation->target, roll_back, &rollback);
	PG_RETURN_INT64(rollback.run_id.integer);
}
