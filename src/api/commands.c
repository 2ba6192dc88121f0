/*
 * commands.c
 *		The SQL functions that run a command: xform_build() and its kin.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "api/arguments.h"
#include "base/datum.h"
#include "base/transaction.h"
#include "catalog/project.h"
#include "run/command.h"
#include "run/retry.h"
#include "run/watch.h"

PG_FUNCTION_INFO_V1(xform_build);
PG_FUNCTION_INFO_V1(xform_run);
PG_FUNCTION_INFO_V1(xform_test);
PG_FUNCTION_INFO_V1(xform_seed);
PG_FUNCTION_INFO_V1(xform_snapshot);
PG_FUNCTION_INFO_V1(xform_freshness);
PG_FUNCTION_INFO_V1(xform_clone);
PG_FUNCTION_INFO_V1(xform_retry);
PG_FUNCTION_INFO_V1(xform_run_operation);
PG_FUNCTION_INFO_V1(xform_execute);
PG_FUNCTION_INFO_V1(xform_wait);
PG_FUNCTION_INFO_V1(xform_cancel);
PG_FUNCTION_INFO_V1(xform_running_nodes);

typedef struct Call
{
	const Options *options;
	Request request;
} Call;

static Datum
return_summary(FunctionCallInfo fcinfo, Value summary)
{
	TupleDesc columns;

	get_call_result_type(fcinfo, NULL, &columns);
	return HeapTupleGetDatum(datum_row_from_value(summary, columns));
}

static void
make_request(void *arg)
{
	Call *call = arg;
	const Options *options = call->options;
	int64 retry_of = 0;

	if (options->command == COMMAND_RETRY)
		options = retry_recall_options(project_open(options->project).name, options, &retry_of);
	call->request = request_create(options);
	call->request.retry_of = retry_of;
}

static Datum
run_with_options(FunctionCallInfo fcinfo, const Options *options)
{
	Call call = {.options = options};

	project_hold(options->project);
	transaction_read_briefly(make_request, &call);
	return return_summary(fcinfo, command_run(&call.request));
}

static Datum
run_command(FunctionCallInfo fcinfo, Command command)
{
	return run_with_options(fcinfo, arguments_set_options(fcinfo, 0, options_create(command)));
}

Datum
xform_build(PG_FUNCTION_ARGS)
{
	return run_command(fcinfo, COMMAND_BUILD);
}

Datum
xform_run(PG_FUNCTION_ARGS)
{
	return run_command(fcinfo, COMMAND_RUN);
}

Datum
xform_test(PG_FUNCTION_ARGS)
{
	return run_command(fcinfo, COMMAND_TEST);
}

Datum
xform_seed(PG_FUNCTION_ARGS)
{
	return run_command(fcinfo, COMMAND_SEED);
}

Datum
xform_snapshot(PG_FUNCTION_ARGS)
{
	return run_command(fcinfo, COMMAND_SNAPSHOT);
}

Datum
xform_freshness(PG_FUNCTION_ARGS)
{
	return run_command(fcinfo, COMMAND_FRESHNESS);
}

Datum
xform_clone(PG_FUNCTION_ARGS)
{
	return run_command(fcinfo, COMMAND_CLONE);
}

Datum
xform_retry(PG_FUNCTION_ARGS)
{
	return run_command(fcinfo, COMMAND_RETRY);
}

Datum
xform_run_operation(PG_FUNCTION_ARGS)
{
	return run_command(fcinfo, COMMAND_RUN_OPERATION);
}

/* What to call instead of xform_execute() for a command that returns rows, or NULL. */
static const char *
function_with_rows(Command command)
{
	switch (command)
	{
		case COMMAND_LS:
		case COMMAND_PARSE:
			return "xform_ls";
		case COMMAND_COMPILE:
			return "xform_compile";
		case COMMAND_CHECK:
			return "xform_check";
		case COMMAND_SHOW:
			return "xform_show";
		default:
			return NULL;
	}
}

Datum
xform_execute(PG_FUNCTION_ARGS)
{
	const Options *options = arguments_set_options(fcinfo, 0, NULL);
	const char *function = function_with_rows(options->command);

	if (function)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("xform_execute() cannot do \"%s\", which is not a run",
		               command_name(options->command)),
		        errhint("Use SELECT * FROM %s().", function));
	return run_with_options(fcinfo, options);
}

Datum
xform_wait(PG_FUNCTION_ARGS)
{
	const Options *options = arguments_set_options(fcinfo, 1, options_create(COMMAND_RUN));

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	return return_summary(fcinfo, command_wait(PG_GETARG_INT64(0), options));
}

Datum
xform_cancel(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(watch_cancel(PG_GETARG_INT64(0)));
}

Datum
xform_running_nodes(PG_FUNCTION_ARGS)
{
	Value rows = watch_running_nodes(text_to_cstring(PG_GETARG_TEXT_PP(0)));

	InitMaterializedSRF(fcinfo, 0);
	list_each(row, rows)
		arguments_return_row(fcinfo, *row);
	return (Datum) 0;
}
