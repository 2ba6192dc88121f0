/*
 * ownership.c
 *		Keeping the registry true while templates create and rename relations.
 *
 * The registry knows a relation only under the name it was saved with.  So the context follows
 * each relation that its SQL created, or that ownership_require() passed, and after every script
 * saves again those whose names have changed.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_class.h"
#include "catalog/registry.h"
#include "context/names.h"
#include "context/ownership.h"
#include "context/relation.h"
#include "context/statement.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

typedef struct OwnRelation
{
	Oid relid;
	Oid saved_schema; /* invalid while the registry does not have it */
	NameData saved_name;
	BuiltRelation built;
} OwnRelation;

static Context *watching_context = NULL;
static object_access_hook_type previous_hook = NULL;

/* Whether the relation's name is not the saved one; if so, it is taken as saved now. */
static bool
refresh_name(OwnRelation *own)
{
	Oid schema = get_rel_namespace(own->relid);
	char *name = get_rel_name(own->relid);
	bool changed = schema != own->saved_schema || namestrcmp(&own->saved_name, name) != 0;

	own->saved_schema = schema;
	namestrcpy(&own->saved_name, name);
	pfree(name);
	return changed;
}

/* Built is the relation's entry in the registry, or NULL if it is to get one. */
static void
follow_relation(Context *context, Oid relid, const BuiltRelation *built)
{
	MemoryContext caller = MemoryContextSwitchTo(context->memory);
	const Resource *node = context->spec.node;
	OwnRelation *own = palloc0(sizeof(OwnRelation));

	own->relid = relid;
	if (built != NULL)
	{
		own->built = *built;
		refresh_name(own);
	}
	else
		own->built = (BuiltRelation){
		    .project = context->spec.invocation->project,
		    .unique_id = node != NULL ? node->unique_id : "operation",
		    .notes = value_dict(),
		};
	context->own_relations = lappend(context->own_relations, own);
	MemoryContextSwitchTo(caller);
}

static void
notice_creation(ObjectAccessType access, Oid catalog, Oid object, int column, void *arg)
{
	if (previous_hook != NULL)
		previous_hook(access, catalog, object, column, arg);
	if (watching_context != NULL && access == OAT_POST_CREATE && catalog == RelationRelationId &&
	    column == 0 && !((ObjectAccessPostCreate *) arg)->is_internal)
		follow_relation(watching_context, object, NULL);
}

static bool
needs_registry(Oid relid)
{
	return relation_type_of_kind(get_rel_relkind(relid)) != NULL &&
	       get_rel_persistence(relid) != RELPERSISTENCE_TEMP;
}

static void
save_changed_names(Context *context)
{
	ListCell *cell;

	foreach(cell, context->own_relations)
	{
		OwnRelation *own = lfirst(cell);

		if (!needs_registry(own->relid))
			context->own_relations = foreach_delete_current(context->own_relations, cell);
		else if (refresh_name(own))
			registry_save(own->relid, &own->built);
	}
}

QueryResult
statement_run(Context *context, const SqlText *sql, int64 fetch)
{
	static bool hook_installed = false;
	Context *outer = watching_context;
	QueryResult result;

	if (!hook_installed)
	{
		previous_hook = object_access_hook;
		object_access_hook = notice_creation;
		hook_installed = true;
	}

	context->has_run_sql = true;
	watching_context = context;
	PG_TRY();
	{
		result = query_run(sql, fetch);
	}
	PG_FINALLY();
	{
		watching_context = outer;
	}
	PG_END_TRY();

	save_changed_names(context);
	return result;
}

bool
context_has_run_sql(const Context *context)
{
	return context->has_run_sql;
}

void
ownership_require(Context *context, Oid relid, const char *verb)
{
	const Invocation *invocation = context->spec.invocation;
	const BuiltRelation *built;
	RelationName name;

	if (!OidIsValid(relid) || get_rel_persistence(relid) == RELPERSISTENCE_TEMP)
		return;

	built = registry_find(relid);
	if (built != NULL && strcmp(built->project, invocation->project) == 0)
	{
		follow_relation(context, relid, built);
		return;
	}
	if (invocation->options->adopt)
	{
		follow_relation(context, relid, NULL);
		return;
	}

	name = relation_of_oid(relid);
	name.omitted[PART_DATABASE] = true;
	ereport(
	    ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
	    errmsg("cannot %s %s, because this project did not build it", verb, relation_render(&name)),
	    errhint("Run with adopt => true to take it over."));
}
