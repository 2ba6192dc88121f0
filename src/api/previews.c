/*
 * previews.c
 *		The SQL functions that change nothing: ls, compile, show, and the parsed project.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "api/arguments.h"
#include "catalog/project.h"
#include "run/preview.h"

PG_FUNCTION_INFO_V1(xform_ls);
PG_FUNCTION_INFO_V1(xform_compile);
PG_FUNCTION_INFO_V1(xform_show);
PG_FUNCTION_INFO_V1(xform_parsed_nodes);
PG_FUNCTION_INFO_V1(xform_parsed_macros);

static Request
begin_command(FunctionCallInfo fcinfo, Command command)
{
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	return request_create(arguments_set_options(fcinfo, 0, options_create(command)));
}

/* Each function takes the columns that it declares. */
static Value
describe_node(const Resource *node)
{
	Value row = value_dict();
	Value parents = value_list();
	ListCell *cell;

	foreach(cell, node->parents)
		list_push(parents, value_string(((const Resource *) lfirst(cell))->unique_id));

	dict_set(row, "unique_id", value_string(node->unique_id));
	dict_set(row, "type", value_string(resource_type_name(node->type)));
	dict_set(row, "name", value_string(node->name));
	dict_set(row, "package", value_string(node->package_name));
	dict_set(row, "path", value_string(node->place.path));
	dict_set(row, "line", value_int(node->place.line));
	dict_set(row, "schema", value_string(node->schema));
	dict_set(row, "alias", value_string(node->alias));
	dict_set(row, "sql", value_string(node->raw_code));
	dict_set(row, "config", node->config);
	dict_set(row, "properties", node->properties);
	dict_set(row, "parents", parents);
	return row;
}

Datum
xform_ls(PG_FUNCTION_ARGS)
{
	Request request = begin_command(fcinfo, COMMAND_LS);
	ListCell *cell;

	foreach(cell, preview_list(&request))
		arguments_return_row(fcinfo, describe_node(lfirst(cell)));
	return (Datum) 0;
}

Datum
xform_compile(PG_FUNCTION_ARGS)
{
	Request request = begin_command(fcinfo, COMMAND_COMPILE);
	ListCell *cell;

	foreach(cell, preview_compile(&request))
	{
		const CompiledNode *compiled = lfirst(cell);
		Value row = describe_node(compiled->node);

		dict_set(row, "compiled_sql", value_string(compiled->sql));
		arguments_return_row(fcinfo, row);
	}
	return (Datum) 0;
}

Datum
xform_show(PG_FUNCTION_ARGS)
{
	Request request = begin_command(fcinfo, COMMAND_SHOW);
	const ReturnSetInfo *result = (const ReturnSetInfo *) fcinfo->resultinfo;
	ListCell *cell;

	foreach(cell, preview_show(&request))
	{
		Datum json = CStringGetTextDatum(lfirst(cell));
		bool is_null = false;

		tuplestore_putvalues(result->setResult, result->setDesc, &json, &is_null);
	}
	return (Datum) 0;
}

/*
 * The views parse the files when they are read, so they cannot be stale, and loading a project one
 * file at a time does not parse it once for each.  NULL if there is no project to see.
 */
static const Manifest *
begin_view(FunctionCallInfo fcinfo)
{
	Request request;

	InitMaterializedSRF(fcinfo, 0);
	if (!project_is_visible(NULL))
		return NULL;
	request = request_create(options_create(COMMAND_PARSE));
	return preview_manifest(&request);
}

Datum
xform_parsed_nodes(PG_FUNCTION_ARGS)
{
	const Manifest *manifest = begin_view(fcinfo);
	int types = ~0;
	ListCell *cell;

	if (!PG_ARGISNULL(0))
		types = 1 << resource_type_from_name(text_to_cstring(PG_GETARG_TEXT_PP(0)));
	foreach(cell, manifest ? manifest->nodes : NIL)
	{
		if (node_is_one_of(lfirst(cell), types))
			arguments_return_row(fcinfo, describe_node(lfirst(cell)));
	}
	return (Datum) 0;
}

Datum
xform_parsed_macros(PG_FUNCTION_ARGS)
{
	const Manifest *manifest = begin_view(fcinfo);
	ListCell *cell;

	foreach(cell, manifest ? manifest->macros : NIL)
	{
		const Macro *macro = lfirst(cell);
		Value row;

		if (macro->package->root == NULL)
			continue;
		row = value_dict();
		dict_set(row, "unique_id", value_string(macro->unique_id));
		dict_set(row, "name", value_string(macro->name));
		dict_set(row, "package", value_string(macro->package->name));
		dict_set(row, "path", value_string(macro->place.path));
		dict_set(row, "line", value_int(macro->place.line));
		dict_set(row, "sql", value_string(macro->text));
		dict_set(row, "properties", macro->properties);
		arguments_return_row(fcinfo, row);
	}
	return (Datum) 0;
}
