/*
 * checks.c
 *		The SQL functions that analyse a project: xform_check() and column lineage.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "api/arguments.h"
#include "base/problem.h"
#include "catalog/project.h"
#include "check/check.h"
#include "common/suggest.h"
#include "run/preview.h"

PG_FUNCTION_INFO_V1(xform_check);
PG_FUNCTION_INFO_V1(xform_lineage);
PG_FUNCTION_INFO_V1(xform_downstream);

typedef struct Inquiry
{
	bool with_lineage;
	const Manifest *manifest;
	Inspection inspection;
} Inquiry;

static const char *const severity_names[] = {
    [SEVERITY_ERROR] = "error",
    [SEVERITY_WARNING] = "warning",
    [SEVERITY_NOT_CHECKED] = "not checked",
};

static void
inspect(const NodeTask *task, void *arg)
{
	Inquiry *inquiry = arg;

	inquiry->manifest = task->manifest;
	inquiry->inspection = check_project(task, inquiry->with_lineage);
}

static Inquiry
inquire(const Options *options, bool with_lineage)
{
	Request request = request_create(options);
	Inquiry inquiry = {.with_lineage = with_lineage};

	preview_inspect(&request, inspect, &inquiry);
	return inquiry;
}

static Value
positive_or_none(int number)
{
	return number > 0 ? value_int(number) : NONE;
}

static Value
describe_finding(const Finding *finding)
{
	Value row = value_dict();

	dict_set(row, "severity", value_string(severity_names[finding->severity]));
	dict_set(row, "path", value_string(finding->place.path));
	dict_set(row, "line", positive_or_none(finding->place.line));
	dict_set(row, "column_number", positive_or_none(finding->column));
	dict_set(row, "message", value_string(finding->message));
	dict_set(row, "hint", value_string(finding->hint));
	dict_set(row, "event", value_string(finding->event));
	dict_set(row, "unique_id", value_string(finding->node->unique_id));
	return row;
}

static const char *
cite_finding(const Finding *finding)
{
	const char *column = finding->column > 0 ? psprintf(":%d", finding->column) : "";
	const char *subject =
	    finding->severity == SEVERITY_NOT_CHECKED
	        ? psprintf("%s \"%s\" is not checked: ", resource_type_name(finding->node->type),
	                   finding->node->name)
	        : "";

	return psprintf("%s:%d%s: %s%s", finding->place.path, finding->place.line, column, subject,
	                finding->message);
}

/* An error discards the rows, so all else is said in messages too. */
Datum
xform_check(PG_FUNCTION_ARGS)
{
	const Options *options = arguments_set_options(fcinfo, 0, options_create(COMMAND_CHECK));
	Problems errors = {0};
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, inquire(options, false).inspection.findings)
	{
		const Finding *finding = lfirst(cell);

		arguments_return_row(fcinfo, describe_finding(finding));
		if (finding->severity == SEVERITY_ERROR)
			problems_add(&errors, (Place){0}, ERRCODE_INVALID_OBJECT_DEFINITION, finding->hint,
			             "%s", cite_finding(finding));
		else if (!options->quiet)
			ereport(finding->severity == SEVERITY_WARNING ? WARNING : NOTICE,
			        errmsg_internal("%s", cite_finding(finding)),
			        finding->hint ? errhint("%s", finding->hint) : 0);
	}
	if (strcmp(options->on_failure, "raise") == 0)
		problems_raise(&errors);
	return (Datum) 0;
}

/* A short answer must not pass for a complete one. */
static void
warn_of_gaps(const Inspection *inspection)
{
	Bitmapset *nodes = NULL;
	ListCell *cell;

	foreach(cell, inspection->findings)
	{
		const Finding *finding = lfirst(cell);

		if (finding->event == NULL && finding->node->type != RESOURCE_TEST &&
		    (finding->severity == SEVERITY_NOT_CHECKED ||
		     inspection->columns[finding->node->index] == NULL))
			nodes = bms_add_member(nodes, finding->node->index);
	}
	if (nodes != NULL)
		ereport(WARNING,
		        errmsg_plural("%d node could not be analysed, and may be missing",
		                      "%d nodes could not be analysed, and may be missing",
		                      bms_num_members(nodes), bms_num_members(nodes)),
		        errhint("xform_check() says why."));
}

static Options *
lineage_options(FunctionCallInfo fcinfo, int first_option)
{
	Options *options = arguments_set_options(fcinfo, first_option, options_create(COMMAND_CHECK));

	options->quiet = true;
	return options;
}

Datum
xform_lineage(PG_FUNCTION_ARGS)
{
	const Options *options = lineage_options(fcinfo, 0);
	Inspection inspection;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	if (options->project == NULL && !project_is_visible(NULL))
		return (Datum) 0;

	inspection = inquire(options, true).inspection;
	warn_of_gaps(&inspection);
	foreach(cell, inspection.edges)
	{
		const ColumnEdge *edge = lfirst(cell);
		Value row;

		if (edge->kind != EDGE_COPIED && edge->kind != EDGE_DERIVED)
			continue;
		row = value_dict();
		dict_set(row, "model", value_string(lineage_name_of(edge->node)));
		dict_set(row, "column_name", value_string(edge->column));
		dict_set(row, "upstream", value_string(edge->upstream_name));
		dict_set(row, "upstream_column", value_string(edge->upstream_column));
		dict_set(row, "is_copy", value_bool(edge->kind == EDGE_COPIED));
		dict_set(row, "unique_id", value_string(edge->node->unique_id));
		dict_set(row, "upstream_id",
		         value_string(edge->upstream ? edge->upstream->unique_id : NULL));
		arguments_return_row(fcinfo, row);
	}
	return (Datum) 0;
}

/* By its unique id, or its name in the lineage. */
static const Resource *
find_node(const Manifest *manifest, const char *name)
{
	const Resource *found = manifest_find_node(manifest, name);
	Suggestion suggestion = {.wanted = name};
	ListCell *cell;

	foreach(cell, found == NULL ? manifest->nodes : NIL)
	{
		const Resource *node = lfirst(cell);

		if (!node_is_one_of(node, REFABLE_TYPES | TYPE_BIT(SOURCE)))
			continue;
		if (strcmp(lineage_name_of(node), name) != 0)
			suggestion_offer(&suggestion, lineage_name_of(node));
		else if (found == NULL)
			found = node;
		else
			runtime_raise_with_hint(FAULT_VALUE, "Give the unique id.", "\"%s\" may be %s or %s",
			                        name, found->unique_id, node->unique_id);
	}
	if (found == NULL)
		runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&suggestion),
		                        "there is no model, seed, snapshot or source \"%s\"", name);
	return found;
}

static void
require_column(const Inspection *inspection, const Resource *node, const char *name)
{
	TupleDesc columns = inspection->columns[node->index];
	Suggestion suggestion = {.wanted = name};

	if (columns == NULL)
		runtime_raise_with_hint(FAULT_UNDEFINED, "xform_check() says why.",
		                        "the columns of \"%s\" are unknown", node->name);
	for (int i = 0; i < columns->natts; i++)
	{
		if (namestrcmp(&TupleDescAttr(columns, i)->attname, name) == 0)
			return;
		suggestion_offer(&suggestion, NameStr(TupleDescAttr(columns, i)->attname));
	}
	runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&suggestion),
	                        "\"%s\" has no column \"%s\"", node->name, name);
}

Datum
xform_downstream(PG_FUNCTION_ARGS)
{
	Inquiry inquiry;
	const Resource *node;
	const char *column;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		return (Datum) 0;

	inquiry = inquire(lineage_options(fcinfo, 2), true);
	node = find_node(inquiry.manifest, text_to_cstring(PG_GETARG_TEXT_PP(0)));
	column = text_to_cstring(PG_GETARG_TEXT_PP(1));
	require_column(&inquiry.inspection, node, column);
	warn_of_gaps(&inquiry.inspection);

	foreach(cell, lineage_downstream(&inquiry.inspection, node, column))
	{
		const ColumnUse *use = lfirst(cell);
		Value row = value_dict();

		dict_set(row, "resource_type", value_string(resource_type_name(use->node->type)));
		dict_set(row, "name", value_string(lineage_name_of(use->node)));
		dict_set(row, "column_name", value_string(use->column));
		dict_set(row, "unique_id", value_string(use->node->unique_id));
		arguments_return_row(fcinfo, row);
	}
	return (Datum) 0;
}
