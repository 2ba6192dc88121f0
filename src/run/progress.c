/*
 * progress.c
 *		What a run tells its caller.
 */
#include "postgres.h"

#include "run/progress.h"

/* The rest are in xform.last_results. */
#define MAX_FAILURES_SHOWN 20

/* What tells a node from the others of its type. */
static const char *
node_label(const Resource *node)
{
	if (node->type == RESOURCE_SOURCE)
		return psprintf("%s.%s", dict_get_string(node->properties, "source_name"), node->name);
	if (node->type == RESOURCE_MODEL && !value_is_absent(node_version(node)))
		return psprintf("%s.v%s", node->name, value_to_cstring(node_version(node)));
	return node->name;
}

void
progress_announce(const Run *run, const NodeResult *result)
{
	bool explain = result->status == NODE_WARN || node_status_is_failure(result->status);
	StringInfoData line;

	if (run->request.invocation->options->quiet)
		return;

	initStringInfo(&line);
	appendStringInfo(&line, "%d of %d %s %s: %s", list_length(run->results), run->expected_results,
	                 resource_type_name(result->node->type), node_label(result->node),
	                 node_status_name(result->status));
	if (result->failures > 0 && result->node->type == RESOURCE_TEST)
		appendStringInfo(&line, " %lld", (long long) result->failures);
	if (result->status == NODE_SUCCESS && result->rows_affected != NO_COUNT)
		appendStringInfo(&line, ", %lld row%s", (long long) result->rows_affected,
		                 result->rows_affected == 1 ? "" : "s");
	if (result->status != NODE_SKIPPED)
		appendStringInfo(&line, " (%.2f s)",
		                 (double) (result->finished_at - result->started_at) / USECS_PER_SEC);

	ereport(NOTICE, errmsg_internal("%s", line.data),
	        explain && result->message ? errdetail_internal("%s", result->message) : 0);
	pfree(line.data);
}

void
progress_describe_failures(const Run *run, Outcome *outcome)
{
	StringInfoData names;
	StringInfoData reasons;
	int count = 0;
	ListCell *cell;

	initStringInfo(&names);
	initStringInfo(&reasons);
	foreach(cell, run->results)
	{
		const NodeResult *result = lfirst(cell);

		if (!node_status_is_failure(result->status) || ++count > MAX_FAILURES_SHOWN)
			continue;
		appendStringInfo(&names, "%s%s", count > 1 ? ", " : "", node_label(result->node));
		appendStringInfo(&reasons, "%s%s %s: %s", count > 1 ? "\n" : "",
		                 resource_type_name(result->node->type), node_label(result->node),
		                 result->message ? result->message : node_status_name(result->status));
	}
	if (count == 0)
		return;
	if (count > MAX_FAILURES_SHOWN)
		appendStringInfo(&names, " and %d more", count - MAX_FAILURES_SHOWN);

	outcome->sqlerrcode = ERRCODE_RAISE_EXCEPTION;
	outcome->message = psprintf(
	    "%s failed: %s", command_name(run->request.invocation->options->command), names.data);
	outcome->detail = reasons.data;
}
