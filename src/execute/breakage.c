/*
 * breakage.c
 *		What becomes of a dependent that a change breaks.
 *
 * Only what this run is going to make again may be lost, or a view that merely borrows from this
 * environment.  Anything else fails the build.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/transaction.h"
#include "catalog/registry.h"
#include "execute/breakage.h"
#include "execute/declarations.h"
#include "execute/detach.h"
#include "execute/replace.h"
#include "execute/view.h"

#define BORROWER_NOTE "borrower"

typedef struct Redefinition
{
	Build *build;
	const Resource *node;
	Oid view;
} Redefinition;

static bool
descends_from(const Resource *node, const Resource *ancestor)
{
	List *pending = list_make1(unconstify(Resource *, node));
	Bitmapset *seen = NULL;
	ListCell *cell;

	/* The list grows as it is read. */
	foreach(cell, pending)
	{
		const Resource *next = lfirst(cell);

		if (next->index == ancestor->index)
			return true;
		if (bms_is_member(next->index, seen))
			continue;
		seen = bms_add_member(seen, next->index);
		pending = list_concat(pending, next->parents);
	}
	return false;
}

static bool
is_yet_to_run(const Build *build, const Resource *node)
{
	return node && bms_is_member(node->index, build->task->selected) &&
	       descends_from(node, build->node);
}

/* A view of a test's failures is worth nothing once the model has changed. */
static bool
is_expendable(const Build *build, const Resource *maker)
{
	return (maker && maker->type == RESOURCE_TEST) || is_yet_to_run(build, maker);
}

static bool
is_view(const Dependent *dependent)
{
	return dependent->kind == DEPENDENT_VIEW || dependent->kind == DEPENDENT_MATERIALIZED_VIEW;
}

static Value
environment_of(const Build *build)
{
	const Invocation *invocation = build->task->invocation;

	return value_string(psprintf("%s/%s", invocation->project, invocation->target.name));
}

void
breakage_note_borrowing(Build *build)
{
	const Options *options = build->task->invocation->options;

	if (options->defer || options->command == COMMAND_CLONE)
		dict_set(build->notes, BORROWER_NOTE, environment_of(build));
	else
		dict_remove(build->notes, value_string(BORROWER_NOTE));
}

bool
breakage_is_borrower(const Build *build, const Dependent *dependent)
{
	const BuiltRelation *built = is_view(dependent) ? registry_find(dependent->relation) : NULL;
	Value environment = built ? dict_get(built->notes, BORROWER_NOTE) : UNDEFINED;

	return !value_is_absent(environment) && !value_equals(environment, environment_of(build));
}

const char *
breakage_cause(const ErrorData *error)
{
	return error->detail ? psprintf("%s\n%s", error->message, error->detail) : error->message;
}

void
breakage_refuse(const Build *build, const Dependent *dependent, const char *cause)
{
	const Resource *maker =
	    is_view(dependent) ? build_maker_of(build->task, dependent->relation) : NULL;

	ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
	        errmsg("cannot change %s: that would break %s", build_relation_name(build),
	               dependent->name),
	        cause ? errdetail_internal("%s", cause) : 0,
	        maker ? errhint("Select \"%s+\" to rebuild what depends on it too.", build->node->name)
	              : errhint("Change or drop that object first."));
	pg_unreachable();
}

bool
breakage_key_returns(const Build *build, const Dependent *key)
{
	return key->kind == DEPENDENT_INCOMING_KEY &&
	       is_yet_to_run(build, build_maker_of(build->task, key->relation)) &&
	       made_is_noted(registry_find(key->relation)->notes, key);
}

/* Whether rebuilding would bring back all that dropping the view takes with it. */
static bool
has_nothing_to_lose(const Build *build, Oid view)
{
	ListCell *cell;

	check_stack_depth();
	if (!is_expendable(build, build_maker_of(build->task, view)) || relation_has_grants(view))
		return false;
	foreach(cell, dependents_of(view))
	{
		const Dependent *dependent = lfirst(cell);

		if (is_view(dependent) ? !has_nothing_to_lose(build, dependent->relation)
		                       : !made_is_noted(registry_find(view)->notes, dependent))
			return false;
	}
	return true;
}

static void
redefine(void *arg)
{
	const Redefinition *early = arg;
	SqlText sql = compile_node(task_compiler(early->build->task, early->node));

	view_redefine(early->build, early->view, &sql);
}

/* Gives the view its model's new SQL ahead of its turn, which may need what is not yet built. */
static bool
try_to_redefine(Build *build, const Dependent *view, const Resource *maker)
{
	Redefinition early = {.build = build, .node = maker, .view = view->relation};
	List *detached = list_copy(build->detached);

	if (view->kind != DEPENDENT_VIEW || maker->type != RESOURCE_MODEL ||
	    node_find_relation(maker) != view->relation)
		return false;
	if (transaction_try(redefine, &early) == NULL)
		return true;
	build->detached = detached;
	return false;
}

static Fate
fate_of_views(const Build *build, const Dependent *dependent, const void *unused)
{
	return dependent_is_attached(dependent) ? FATE_KEEP : FATE_DETACH;
}

void
breakage_resolve_view(Build *build, const Dependent *view, const char *cause)
{
	const Resource *maker = build_maker_of(build->task, view->relation);

	if (breakage_is_borrower(build, view))
		ereport(NOTICE, errmsg("dropping %s, which another environment built on %s", view->name,
		                       build_relation_name(build)));
	else if (!is_expendable(build, maker) ||
	         !object_ownercheck(RelationRelationId, view->relation, GetUserId()))
		breakage_refuse(build, view, cause);
	else if (!has_nothing_to_lose(build, view->relation))
	{
		if (try_to_redefine(build, view, maker))
			return;
		if (maker->type != RESOURCE_TEST && relation_has_grants(view->relation))
			runtime_warn(
			    "dropping %s until it is rebuilt; it loses grants that are not in its config",
			    view->name);
	}
	detach_dependents(build, view->relation, fate_of_views, NULL);
	dependent_drop(view);
}
