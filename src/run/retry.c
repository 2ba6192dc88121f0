/*
 * retry.c
 *		Running again what a run did not finish.
 *
 * A retry selects anew and subtracts what succeeded, rather than listing what failed, because a
 * run that was cancelled or interrupted has no result for the nodes it never reached.
 */
#include "postgres.h"

#include "catalog/history.h"
#include "run/retry.h"

Options *
retry_recall_options(const char *project, const Options *given, int64 *retry_of)
{
	Value last = history_last_run(project);
	Options *options;

	if (value_is_absent(last))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		        errmsg("project \"%s\" has no run to retry", project));
	*retry_of = dict_get(last, "first_run_id").integer;
	options = options_from_command_line(dict_get_string(last, "command_line"));

	/* These were about that call, not about its work. */
	options->mode = given->mode;
	options->on_failure = given->on_failure;
	options->quiet = given->quiet;

	options_overlay(options, given);
	options->project = project;
	return options;
}

static bool
has_succeeded(const char *status)
{
	static const NodeStatus successes[] = {NODE_SUCCESS, NODE_REUSED, NODE_PASS, NODE_NO_OP,
	                                       NODE_WARN};

	for (size_t i = 0; i < lengthof(successes); i++)
	{
		if (strcmp(status, node_status_name(successes[i])) == 0)
			return true;
	}
	return false;
}

void
retry_narrow_selection(Run *run)
{
	Value outcomes = history_outcomes(run->request.retry_of);
	Bitmapset *unfinished = NULL;
	int index = -1;

	while ((index = bms_next_member(run->selected, index)) >= 0)
	{
		if (!node_is_ephemeral(manifest_node(run->manifest, index)))
			unfinished = bms_add_member(unfinished, index);
	}

	run->retried = value_dict();
	list_each(outcome, outcomes)
	{
		const char *unique_id = dict_get_string(*outcome, "unique_id");
		const Resource *node = manifest_find_node(run->manifest, unique_id);
		Value details = dict_get(*outcome, "details");

		if (node && has_succeeded(dict_get_string(*outcome, "status")))
			unfinished = bms_del_member(unfinished, node->index);
		else if (!value_is_absent(details))
			dict_set(run->retried, unique_id, details);
	}
	run->selected = graph_select_retry(run->manifest, run->selected, unfinished);
}
