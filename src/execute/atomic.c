/*
 * atomic.c
 *		Runs whose models all switch together, or not at all.
 *
 * Each node is staged and tested as usual, but commits its staged relation under a name of the
 * run's instead of publishing it, and later nodes are redirected there.  At the end the nodes are
 * built once more in one transaction, where a table finds its rows already staged.
 *
 * Post-hooks are split: what changes the model's own rows runs aside, for tests and children to
 * see, and the rest at the switch.
 */
#include "postgres.h"

#include "base/compat.h"

#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "common/hashfn.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/problem.h"
#include "base/query_redirect.h"
#include "base/transaction.h"
#include "catalog/access.h"
#include "catalog/history.h"
#include "execute/atomic.h"
#include "execute/distribution.h"
#include "execute/gates.h"
#include "execute/hooks.h"
#include "execute/kept.h"
#include "execute/microbatch.h"
#include "execute/partition.h"
#include "execute/publish.h"
#include "execute/stage.h"
#include "execute/table.h"
#include "execute/view.h"

/* In a result's details, until the switch: the notes that building aside changed. */
#define ASIDE_DETAIL "aside"

typedef struct Switch
{
	const NodeTask *task;
	List *staged;        /* of NodeResult, parents first */
	NodeResult *culprit; /* the one that failed to publish */
	bool is_over;        /* no hook is left to fail */
} Switch;

/* The relations of user $2 that were built aside by run $1, or by a run that is over. */
static const char *const leftovers_sql =
    "SELECT c.oid"
    "  FROM pg_class c, substring(relname FROM '^xform_r(\\d{1,18})_[0-9a-f]{16}$') AS run"
    " WHERE relname LIKE 'xform\\_r%' AND run IS NOT NULL AND relkind IN ('r', 'v')"
    "   AND pg_has_role($2::oid, relowner, 'USAGE')"
    "   AND NOT EXISTS (SELECT FROM xform.stored_runs"
    "                    WHERE run_id = run::bigint AND run_id <> $1 AND status = 'running'"
    "                      AND xform.run_is_alive(pid, started_at))"
    "   AND ($3 OR relkind = 'v')";

static char *
aside_name(const Invocation *invocation, const char *name)
{
	uint64 hash = hash_bytes_extended((const unsigned char *) name, (int) strlen(name), 0);

	return psprintf("xform_r" INT64_FORMAT "_%016llx", invocation->run_id,
	                (unsigned long long) hash);
}

static Oid
find_aside(const void *invocation, const char *schema, const char *name)
{
	Oid namespace = get_namespace_oid(schema, true);

	return OidIsValid(namespace) ? get_relname_relid(aside_name(invocation, name), namespace)
	                             : InvalidOid;
}

static Oid
aside_of_node(const NodeTask *task, const Resource *node)
{
	return find_aside(task->invocation, node_schema_name(node), node_table_name(node));
}

bool
atomic_is_aside(const NodeTask *task)
{
	return task->invocation->options->atomic && task->staged == NULL &&
	       task->node->type != RESOURCE_OPERATION;
}

static Value
find_leftovers(const Invocation *invocation, bool with_tables)
{
	return catalog_query(leftovers_sql, value_int(invocation->run_id), value_int(GetUserId()),
	                     value_bool(with_tables));
}

static void
drop_leftovers(const Invocation *invocation, bool with_tables)
{
	Value found = find_leftovers(invocation, with_tables);
	ObjectAddresses *objects = new_object_addresses();

	list_each(row, found)
		add_exact_object_address(
		    &(ObjectAddress){RelationRelationId, (Oid) dict_get(*row, "oid").integer, 0}, objects);
	performMultipleDeletions(objects, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
}

void
atomic_discard(const Invocation *invocation)
{
	/* Every run comes here, and should not wait for the lock when there is nothing to do. */
	if (list_count(find_leftovers(invocation, true)) == 0)
		return;
	lock_name("relations built aside", false);
	drop_leftovers(invocation, true);
}

/* NULL if the node can be built aside. */
static const char *
obstacle(const NodeTask *task, const Resource *node)
{
	Build build = {.task = task, .node = node};

	if (node->type == RESOURCE_SNAPSHOT || node->type == RESOURCE_FUNCTION)
		return psprintf("it is a %s", resource_type_name(node->type));
	if ((node->type != RESOURCE_MODEL && node->type != RESOURCE_SEED) || node_is_ephemeral(node))
		return NULL;
	build.context = compiler_context(task_compiler(task, node));
	if (microbatch_is_wanted(&build))
		return "it is a microbatch model";
	if (node_is_materialized(node, "incremental") && !build_is_full_refresh(&build))
		return "it is incremental, and is not being fully refreshed";
	if (node_is_materialized(node, "materialized_view") || node_is_materialized(node, "snapshot"))
		return psprintf("it is materialized as %s", dict_get_string(node->config, "materialized"));

	build_find_relation(&build);
	if (partition_is_wanted(&build))
		return "it is partitioned";
	if (distribution_is_configured(node) || citus_manages(build.relation))
		return "it is distributed";
	if (materialization_of(&build)->is_macro ||
	    (node_is_materialized(node, "view") ? view_is_created_by_macro(&build)
	                                        : table_is_created_by_macro(&build)))
		return "the project's own macros create it";
	return NULL;
}

void
atomic_prepare(const NodeTask *task)
{
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform node", ALLOCSET_DEFAULT_SIZES);
	Problems problems = {0};

	for (int i = bms_next_member(task->selected, -1); i >= 0;
	     i = bms_next_member(task->selected, i))
	{
		const Resource *node = manifest_node(task->manifest, i);
		MemoryContext memory = MemoryContextSwitchTo(scratch);
		const char *reason = obstacle(task, node);

		MemoryContextSwitchTo(memory);
		if (reason)
			problems_add(&problems, node->place, ERRCODE_FEATURE_NOT_SUPPORTED, NULL,
			             "an atomic run cannot build \"%s\": %s", node->name, reason);
		MemoryContextReset(scratch);
	}
	problems_raise(&problems);
	atomic_discard(task->invocation);
}

void
atomic_run_aside(const NodeTask *task, Oid may_read, void (*work)(void *), void *arg)
{
	Redirect redirect = {.find = find_aside, .arg = task->invocation};
	List *read = NIL;
	ListCell *cell;

	redirect_run(list_make1(&redirect), &read, work, arg);
	foreach(cell, read)
	{
		Oid relation = lfirst_oid(cell);
		const char *name = get_rel_name(relation);

		if (relation != may_read && name &&
		    OidIsValid(
		        get_relname_relid(aside_name(task->invocation, name), get_rel_namespace(relation))))
			ereport(
			    ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			    errmsg(
			        "an atomic run cannot show the new rows of %s through a function, or a view that it does not build",
			        qualified_name(relation)),
			    errhint("Select the view too, or read the model by ref()."));
	}
}

static const RangeVar *
target_of(const Node *statement)
{
	switch (nodeTag(statement))
	{
		case T_InsertStmt:
			return ((const InsertStmt *) statement)->relation;
		case T_UpdateStmt:
			return ((const UpdateStmt *) statement)->relation;
		case T_DeleteStmt:
			return ((const DeleteStmt *) statement)->relation;
		case T_MergeStmt:
			return ((const MergeStmt *) statement)->relation;
		default:
			return NULL;
	}
}

static bool
runs_at_switch(void *arg, const Node *statement, bool is_fetched)
{
	const Build *build = arg;
	const RangeVar *target = target_of(statement);

	return target == NULL || target->schemaname == NULL ||
	       strcmp(target->schemaname, node_schema_name(build->node)) != 0 ||
	       strcmp(target->relname, node_table_name(build->node)) != 0;
}

/* A template may need a query's rows to render at all. */
static bool
runs_aside(void *build, const Node *statement, bool is_fetched)
{
	return !runs_at_switch(build, statement, is_fetched) ||
	       (is_fetched && IsA(statement, SelectStmt));
}

static void
run_post_hooks(void *build)
{
	hooks_run(build, HOOKS_POST);
}

static bool
has_selected_children(const Build *build)
{
	ListCell *cell;

	foreach(cell, build->node->children)
	{
		if (bms_is_member(((Resource *) lfirst(cell))->index, build->task->selected))
			return true;
	}
	return false;
}

void
atomic_run_post_hooks(Build *build)
{
	Oid relation = build->relation;
	bool was_refilled = relation_was_written(relation);
	TupleDesc columns = relation_layout(relation);

	query_watch(&(QueryWatcher){.defers_commits = true, .allows = runs_at_switch, .arg = build},
	            run_post_hooks, build);
	if (has_selected_children(build) && node_find_relation(build->node) == relation &&
	    (relation_was_written(relation) != was_refilled ||
	     !columns_begin_with(relation_layout(relation), columns)))
		ereport(
		    ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		    errmsg("a post-hook changed %s after the atomic run had tested it and built on it",
		           build_relation_name(build)),
		    errhint(
		        "Only a plain INSERT, UPDATE, DELETE or MERGE of {{ this }} can run before that."));
}

static void
hook_and_test(void *arg)
{
	Build *build = arg;

	query_watch(&(QueryWatcher){.defers_commits = true, .allows = runs_aside, .arg = build},
	            run_post_hooks, build);
	if (relation_was_written(build->relation) && build->relkind == RELKIND_RELATION)
		table_freeze(build, build->relation);
	gates_settle(build);
}

static bool
has_been_changed(Oid live)
{
	return OidIsValid(live) && (relation_was_written(live) ||
	                            CheckRelationOidLockedByMe(live, AccessExclusiveLock, false));
}

void
atomic_build_aside(Build *build, void (*prepare)(void *), void *arg)
{
	Value before = value_copy(build->notes);
	Value changed = value_dict();
	Oid live = build->relation;
	bool was_changed_before = has_been_changed(live);

	build->aside_name = aside_name(build->task->invocation, node_table_name(build->node));
	atomic_run_aside(build->task, live, prepare, arg);
	build->aside_name = NULL;
	if (has_been_changed(live) && !was_changed_before)
		ereport(
		    ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		    errmsg("in an atomic run, a pre-hook cannot change %s", build_relation_name(build)));
	if (build->result->status == NODE_REUSED)
		return;
	dict_each(note, build->notes)
	{
		if (!value_equals(note->value, dict_get(before, note->key.string)))
			dict_put(changed, note->key, note->value);
	}

	atomic_run_aside(build->task, InvalidOid, hook_and_test, build);
	build->result->details = value_dict();
	dict_set(build->result->details, ASIDE_DETAIL, changed);
}

static void
publish_aside(Build *build)
{
	const NodeResult *staged = build->task->staged;
	Oid aside = aside_of_node(build->task, build->node);
	RowSource rows = rows_of_query(&(SqlText){.text = psprintf("TABLE %s", qualified_name(aside))});

	dict_update(build->notes, dict_get(staged->details, ASIDE_DETAIL));
	build->changes_in_place = node_is_materialized(build->node, "incremental");
	rows.staged = aside;
	rows.sql = NULL;
	table_build(build, &rows);
	build->result->rows_affected = staged->rows_affected;
	build->result->message = staged->message;
	build->result->compiled_sql = staged->compiled_sql;
}

const Materialization atomic_materialization = {
    .run = publish_aside, .compiles_itself = true, .always_rebuilds = true};

static int
compare_names(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}

/* The names first: a run that holds one may need a relation's lock to finish. */
static void
lock_everything(const Switch *all)
{
	Build waiter = {.task = all->task};
	List *names = NIL;
	List *relations = NIL;
	ListCell *cell;

	foreach(cell, all->staged)
	{
		waiter.node = ((NodeResult *) lfirst(cell))->node;
		names = lappend(names, unconstify(char *, build_relation_name(&waiter)));
	}
	list_sort(names, compare_names);
	kept_lock_pins(all->task->invocation->project, false);
	foreach(cell, names)
		lock_name(lfirst(cell), false);

	foreach(cell, all->staged)
	{
		const Resource *node = ((NodeResult *) lfirst(cell))->node;
		Oid live = node_find_relation(node);

		relations = lappend_oid(relations, aside_of_node(all->task, node));
		if (OidIsValid(live))
			relations = list_concat(list_concat(relations, publish_with_views(live)),
			                        publish_key_partners(live));
	}
	list_sort(relations, list_oid_cmp);
	list_deduplicate_oid(relations);
	publish_lock_relations(&waiter, relations);
}

/* Runs one stage for one node, and undoes its settings.  Returns its error message, or NULL. */
static char *
run_stage(const NodeTask *common, const NodeResult *staged, NodeResult *(*stage)(const NodeTask *) )
{
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform node", ALLOCSET_DEFAULT_SIZES);
	MemoryContext memory = MemoryContextSwitchTo(scratch);
	NodeTask task = *common;
	const NodeResult *result;
	char *failure = NULL;

	task.node = staged->node;
	task.staged = staged;
	result = stage(&task);
	MemoryContextSwitchTo(memory);
	if (node_status_is_failure(result->status))
		failure = pstrdup(result->message);
	MemoryContextDelete(scratch);
	return failure;
}

static NodeResult *
publish_node(const NodeTask *task)
{
	int settings = NewGUCNestLevel();
	NodeResult *result = linitial(build_run(task));

	AtEOXact_GUC(false, settings);
	return result;
}

static bool
has_late_hooks(const NodeResult *result)
{
	return hooks_exist(&(Build){.node = result->node}, HOOKS_AFTER_COMMIT);
}

/* A result that is there already stays. */
static void
save_results(void *arg)
{
	const Switch *all = arg;
	ListCell *cell;

	foreach(cell, all->staged)
	{
		NodeResult *result = lfirst(cell);

		result->details = UNDEFINED;
		if (all->is_over || !has_late_hooks(result))
			history_save_results(all->task->invocation, list_make1(result));
	}
}

static void
publish_all(void *arg)
{
	Switch *all = arg;
	ListCell *cell;

	lock_everything(all);
	drop_leftovers(all->task->invocation, false);
	foreach(cell, all->staged)
	{
		NodeResult *staged = lfirst(cell);
		const char *failure = run_stage(all->task, staged, publish_node);

		if (failure == NULL)
			continue;
		all->culprit = staged;
		ereport(ERROR, errmsg_internal("%s", failure));
	}
	foreach(cell, all->staged)
		((NodeResult *) lfirst(cell))->finished_at = GetCurrentTimestamp();
	save_results(all);
}

static void
discard(void *arg)
{
	atomic_discard(((const Switch *) arg)->task->invocation);
}

static void
give_up(Switch *all, const NodeResult *culprit)
{
	ListCell *cell;

	foreach(cell, all->staged)
	{
		NodeResult *result = lfirst(cell);

		result->rows_affected = NO_COUNT;
		if (result == culprit)
			continue;
		result->status = NODE_SKIPPED;
		result->message =
		    psprintf("not published: the run is atomic, and %s failed", culprit->node->name);
	}
}

void
atomic_switch(const NodeTask *task, const List *results)
{
	Switch all = {.task = task};
	const ErrorData *error;
	ListCell *cell;

	foreach(cell, results)
	{
		NodeResult *result = lfirst(cell);

		if (!value_is_absent(dict_get(result->details, ASIDE_DETAIL)))
			all.staged = lappend(all.staged, result);
		else if (all.culprit == NULL && node_status_is_failure(result->status))
			all.culprit = result;
	}

	if (all.culprit == NULL && all.staged && (error = transaction_try(publish_all, &all)) != NULL)
	{
		if (all.culprit == NULL)
			all.culprit = linitial(all.staged);
		all.culprit->status = NODE_ERROR;
		all.culprit->message = problem_describe(error, (Place){0});
	}
	if (all.culprit)
		give_up(&all, all.culprit);
	transaction_run(discard, &all);

	foreach(cell, all.culprit ? NIL : all.staged)
	{
		NodeResult *staged = lfirst(cell);
		const char *failure =
		    has_late_hooks(staged) ? run_stage(task, staged, build_run_late_hooks) : NULL;
		if (failure)
		{
			staged->status = NODE_ERROR;
			staged->message = failure;
		}
	}
	all.is_over = true;
	transaction_run(save_results, &all);
}
