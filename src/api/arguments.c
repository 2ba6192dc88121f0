/*
 * arguments.c
 *		Between the SQL functions' arguments and rows, and xform's own types.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/tuplestore.h"

#include "api/arguments.h"
#include "base/datum.h"
#include "value/json.h"

/* A dict by name, in order. */
static Value
named_arguments(FunctionCallInfo fcinfo)
{
	HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(fcinfo->flinfo->fn_oid));
	Value arguments = value_dict();
	Oid *types;
	char **names;
	char *modes;

	if (!HeapTupleIsValid(function))
		elog(ERROR, "cache lookup failed for function %u", fcinfo->flinfo->fn_oid);
	get_func_arg_info(function, &types, &names, &modes);
	ReleaseSysCache(function);

	for (int i = 0; i < PG_NARGS(); i++)
	{
		Value value = PG_ARGISNULL(i) ? NONE : datum_to_value(PG_GETARG_DATUM(i), types[i]);

		/* Options are text, as on a command line. */
		if (!PG_ARGISNULL(i) && types[i] != TEXTOID)
			value = value_string(value_to_json(value, (JsonStyle){0}));
		dict_set(arguments, names[i], value);
	}
	return arguments;
}

Options *
arguments_set_options(FunctionCallInfo fcinfo, int first, Options *options)
{
	Value arguments = named_arguments(fcinfo);
	const char *line = dict_get_string(arguments, "command_line");

	if (line)
	{
		Options *parsed = options_from_command_line(line);

		if (options && options->command != parsed->command)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("command_line must be one of \"%s\"", command_name(options->command)));
		options = parsed;
	}
	else if (options == NULL)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		        errmsg("command_line cannot be null"));

	for (int i = first; i < dict_count(arguments); i++)
	{
		const DictEntry *argument = &dict_entries(arguments)[i];

		if (!value_is_absent(argument->value) && argument->value.string != line)
			options_set(options, argument->key.string, argument->value.string);
	}
	options_check(options);
	return options;
}

void
arguments_return_row(FunctionCallInfo fcinfo, Value row)
{
	const ReturnSetInfo *result = (const ReturnSetInfo *) fcinfo->resultinfo;
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext memory = MemoryContextSwitchTo(scratch);

	tuplestore_puttuple(result->setResult, datum_row_from_value(row, result->setDesc));
	MemoryContextSwitchTo(memory);
	MemoryContextDelete(scratch);
}
