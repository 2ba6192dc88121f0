/*
 * artifacts.c
 *		The SQL functions that give dbt's artifacts.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "api/arguments.h"
#include "run/artifacts.h"

PG_FUNCTION_INFO_V1(xform_artifact);
PG_FUNCTION_INFO_V1(xform_artifacts);

Datum
xform_artifact(PG_FUNCTION_ARGS)
{
	const Options *options = arguments_set_options(fcinfo, 2, options_create(COMMAND_PARSE));

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	return CStringGetTextDatum(artifacts_make_one(
	    text_to_cstring(PG_GETARG_TEXT_PP(0)), PG_ARGISNULL(1) ? 0 : PG_GETARG_INT64(1), options));
}

Datum
xform_artifacts(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *result = (const ReturnSetInfo *) fcinfo->resultinfo;
	Options *options = options_from_command_line(
	    PG_ARGISNULL(1) ? "parse" : text_to_cstring(PG_GETARG_TEXT_PP(1)));
	Value files = artifacts_make_all(PG_ARGISNULL(0) ? 0 : PG_GETARG_INT64(0),
	                                 arguments_set_options(fcinfo, 2, options));

	InitMaterializedSRF(fcinfo, 0);
	dict_each(file, files)
	{
		Datum values[] = {CStringGetTextDatum(file->key.string),
		                  CStringGetTextDatum(file->value.string)};
		bool nulls[lengthof(values)] = {false};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
		pfree(DatumGetPointer(values[1]));
	}
	return (Datum) 0;
}
