/*
 * hooks.c
 *		The on-run-start and on-run-end hooks.
 */
#include "postgres.h"

#include "context/results.h"
#include "run/hooks.h"
#include "run/task.h"

#define START_TAG "on-run-start"
#define END_TAG "on-run-end"

static bool
flag_is_on(const Run *run, const char *name)
{
	Value flag = manifest_flag(run->manifest, name);

	return value_is_absent(flag) || value_is_true(flag);
}

static int
compare_hooks(const ListCell *a, const ListCell *b)
{
	const Resource *first = lfirst(a);
	const Resource *second = lfirst(b);
	int order = strcmp(first->package_name, second->package_name);

	return order != 0 ? order : first->index - second->index;
}

/* In dbt's order: the packages' by name, and then the project's own. */
static List *
find_hooks(const Run *run, const char *tag)
{
	const char *root = manifest_root(run->manifest)->name;
	List *of_packages = NIL;
	List *of_root = NIL;
	ListCell *cell;

	if (run->request.invocation->options->command == COMMAND_CLONE)
		return NIL;
	if (run->request.invocation->options->command == COMMAND_FRESHNESS &&
	    !flag_is_on(run, "source_freshness_run_project_hooks"))
		return NIL;

	foreach(cell, run->manifest->nodes)
	{
		Resource *node = lfirst(cell);

		if (node->type != RESOURCE_OPERATION || !value_contains(node_tags(node), value_string(tag)))
			continue;
		if (strcmp(node->package_name, root) == 0)
			of_root = lappend(of_root, node);
		else
			of_packages = lappend(of_packages, node);
	}
	list_sort(of_packages, compare_hooks);
	return list_concat(of_packages, of_root);
}

int
hooks_count(const Run *run)
{
	return list_length(find_hooks(run, START_TAG)) + list_length(find_hooks(run, END_TAG));
}

static void
add_if_new(Value list, Value item)
{
	if (!value_contains(list, item))
		list_push(list, item);
}

/* The names that on-run-end adds to the context. */
static Value
describe_results(const Run *run, const List *results)
{
	Value names = value_dict();
	Value schemas = value_list();
	Value database_schemas = value_list();
	List *shown = NIL;
	ListCell *cell;

	foreach(cell, results)
	{
		NodeResult *result = lfirst(cell);
		const Resource *node = result->node;

		if (node->type != RESOURCE_OPERATION || result->status == NODE_ERROR)
			shown = lappend(shown, result);
		if (node_has_relation(node) && result->status != NODE_SKIPPED &&
		    !node_status_is_failure(result->status))
		{
			Value pair[] = {value_string(node->database), value_string(node->schema)};

			add_if_new(schemas, pair[1]);
			add_if_new(database_schemas, value_tuple(lengthof(pair), pair));
		}
	}
	dict_set(names, "results", results_to_template_value(run->manifest, shown));
	dict_set(names, "schemas", schemas);
	dict_set(names, "database_schemas", database_schemas);
	return names;
}

/* After one fails, the rest are skipped. */
static bool
run_hooks(Run *run, const List *hooks, const List *results_to_show)
{
	bool succeeded = true;
	ListCell *cell;

	foreach(cell, hooks)
	{
		NodeTask task = task_for_node(run, lfirst(cell), NIL);
		List *results;

		if (!succeeded)
		{
			run_skip(run, list_make1(&(PlanStep){.node = task.node}));
			continue;
		}

		/* Anew for each hook, which may leave its own short-lived values in them. */
		if (results_to_show != NIL)
			task.names = describe_results(run, results_to_show);
		results = task_execute(&task);
		succeeded = !node_status_is_failure(((NodeResult *) linitial(results))->status);
		run_report(run, results);
	}
	return succeeded;
}

bool
hooks_run_at_start(Run *run)
{
	return run_hooks(run, find_hooks(run, START_TAG), NIL) ||
	       !flag_is_on(run, "skip_nodes_if_on_run_start_fails");
}

void
hooks_run_at_end(Run *run)
{
	run_hooks(run, find_hooks(run, END_TAG), list_copy(run->results));
}
