/*
 * clone.c
 *		dbt clone: a node's relation as a view of the state's.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "base/transaction.h"
#include "catalog/history.h"
#include "context/relation.h"
#include "execute/clone.h"
#include "execute/view.h"
#include "utils/lsyscache.h"

/* These describe how the node is built, and a clone is not. */
static const char *const dropped_settings[] = {"pre-hook", "post-hook", "indexes", "contract"};

static const char *const unused_macros[] = {"can_clone_table", "create_or_replace_clone", NULL};

typedef struct Cloning
{
	const NodeTask *task;
	NodeResult *result; /* set if there is nothing to do */
} Cloning;

static void
clone_materialize(Build *build)
{
	RelationName origin;

	if (context_find_materialization(build->context, "clone") != NULL ||
	    build_overrides(build, unused_macros))
		runtime_raise(FAULT_UNSUPPORTED,
		              "clone cannot use the project's own clone materialization, can_clone_table "
		              "or create_or_replace_clone");
	relation_of_state(build->node, &origin);
	build->sql = (SqlText){.text = psprintf("SELECT * FROM %s", relation_render(&origin))};
	view_materialize(build);
}

const Materialization clone_materialization = {"clone", clone_materialize, .compiles_itself = true};

static const char *
reason_to_leave(const NodeTask *task)
{
	const Resource *node = task->node;
	Oid existing = node_find_relation(node);
	RelationName origin;

	if (!relation_of_state(node, &origin))
		return "not in the state";
	if (!OidIsValid(existing))
		return NULL;
	if (existing == relation_find(&origin))
		return "is the state's own relation";
	if (node->type == RESOURCE_SNAPSHOT && get_rel_relkind(existing) != RELKIND_VIEW)
		return "has a history of its own";
	if (!task->invocation->options->full_refresh ||
	    value_equals(dict_get(node->config, "full_refresh"), value_bool(false)))
		return "exists already";
	return NULL;
}

static void
leave_if_needless(void *arg)
{
	Cloning *cloning = arg;
	const char *reason = reason_to_leave(cloning->task);

	if (reason == NULL)
		return;
	cloning->result = result_create(cloning->task->node);
	cloning->result->message = psprintf("not cloned: %s", reason);
	history_save_results(cloning->task->invocation, list_make1(cloning->result));
}

List *
clone_run(const NodeTask *task)
{
	Cloning cloning = {task};
	Resource *view = palloc(sizeof(Resource));
	NodeTask as_view = *task;
	List *results;

	/* An error here comes again from the build, which records it. */
	if (transaction_try(leave_if_needless, &cloning) == NULL && cloning.result != NULL)
		return list_make1(cloning.result);
	*view = *task->node;
	view->config = dict_copy(view->config);
	dict_set(view->config, "materialized", value_string("view"));
	for (size_t i = 0; i < lengthof(dropped_settings); i++)
		dict_remove(view->config, value_string(dropped_settings[i]));
	as_view.node = view;
	results = build_run(&as_view);
	((NodeResult *) linitial(results))->node = task->node;
	return results;
}
