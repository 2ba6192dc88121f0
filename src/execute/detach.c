/*
 * detach.c
 *		Taking a relation's dependents out of the way of a change, and putting them back.
 *
 * A view is not dropped: it is given a query of NULLs for a while, so that it keeps its OID, its
 * grants and all that is built upon it.  Other objects are dropped and made again from their SQL.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/index.h"
#include "commands/trigger.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/transaction.h"
#include "execute/breakage.h"
#include "execute/declarations.h"
#include "execute/detach.h"
#include "execute/publish.h"
#include "execute/view.h"

typedef struct Detached
{
	Build *build;
	const Dependent *dependent;
	Fate fate;
	const char *definition;
	char relkind;     /* that the node's relation had */
	ErrorData *error; /* of the last attempt to put it back */
} Detached;

static bool
is_foreign_key(const Dependent *dependent)
{
	return OidIsValid(dependent->other_table);
}

/* Foreign keys come after the indexes that they rest on. */
static List *
choose_dependents(Build *build, Oid relation, FateChooser choose, const void *arg)
{
	List *chosen = NIL;
	List *lost_indexes = NIL;
	ListCell *cell;

	foreach(cell, dependents_of(relation))
	{
		const Dependent *dependent = lfirst(cell);
		Fate fate = choose(build, dependent, arg);
		Detached *detached;

		if (fate == FATE_KEEP && is_foreign_key(dependent) &&
		    list_member_oid(lost_indexes, dependent->referenced_index))
			fate = FATE_DETACH;
		if (fate == FATE_KEEP)
			continue;
		if (fate == FATE_DETACH && dependent->kind >= DEPENDENT_FOREIGN_KEY)
			fate = FATE_DETACH_LATE;

		lost_indexes = lappend_oid(lost_indexes, dependent_index(dependent));
		detached = palloc(sizeof(Detached));
		*detached = (Detached){
		    .build = build, .dependent = dependent, .fate = fate, .relkind = build->relkind};
		chosen = lappend(chosen, detached);
	}
	return chosen;
}

static void
lock_chosen(const Build *build, Oid relation, const List *chosen)
{
	List *relations = list_make1_oid(relation);
	ListCell *cell;

	foreach(cell, chosen)
	{
		if (((Detached *) lfirst(cell))->dependent->kind == DEPENDENT_VIEW)
		{
			relations = publish_with_views(relation);
			break;
		}
	}
	foreach(cell, chosen)
	{
		const Dependent *dependent = ((Detached *) lfirst(cell))->dependent;

		if (is_foreign_key(dependent))
			relations = list_append_unique_oid(relations, dependent->other_table);
		else if (dependent->kind == DEPENDENT_MATERIALIZED_VIEW)
			relations = list_append_unique_oid(relations, dependent->relation);
	}
	publish_lock_relations(build, relations);
}

/* A view that cannot be a stub for a while must go, or stop the change. */
static bool
cannot_wait(const Detached *detached)
{
	const Dependent *dependent = detached->dependent;

	return dependent->kind == DEPENDENT_MATERIALIZED_VIEW ||
	       (!dependent_is_restorable(dependent) &&
	        breakage_is_borrower(detached->build, dependent));
}

static void
save_definition(Detached *detached)
{
	const Dependent *dependent = detached->dependent;

	if (detached->fate == FATE_DISCARD || cannot_wait(detached))
		return;
	if (!dependent_is_restorable(dependent))
		breakage_refuse(detached->build, dependent,
		                dependent->kind == DEPENDENT_OTHER
		                    ? NULL
		                    : "It would have to be made again, and it belongs to another role.");
	detached->definition = dependent_definition(dependent);
	detached->build->detached = lappend(detached->build->detached, detached);
}

static void
drop_dependent(void *dependent)
{
	dependent_drop(dependent);
}

static void
take_away(const Detached *detached)
{
	const Dependent *dependent = detached->dependent;

	if (dependent->kind == DEPENDENT_VIEW || dependent->kind == DEPENDENT_MATERIALIZED_VIEW)
	{
		/* It may have gone with one that it stood on. */
		if (get_rel_name(dependent->relation) == NULL)
			return;
		if (detached->definition)
			view_make_stub(dependent->relation);
		else
			breakage_resolve_view(detached->build, dependent, NULL);
	}
	else if (dependent->kind != DEPENDENT_NOT_NULL)
		dependent_drop(dependent);
	else if (detached->fate == FATE_DISCARD)
	{
		/* Somebody else's primary key may need it still. */
		(void) transaction_try(drop_dependent, unconstify(Dependent *, dependent));
	}
}

void
detach_dependents(Build *build, Oid relation, FateChooser choose, const void *arg)
{
	List *chosen = choose_dependents(build, relation, choose, arg);
	ListCell *cell;

	if (chosen == NIL)
		return;
	lock_chosen(build, relation, chosen);

	/* Only now can nothing be added or dropped. */
	chosen = choose_dependents(build, relation, choose, arg);
	foreach(cell, chosen)
		save_definition(lfirst(cell));
	for (int i = list_length(chosen) - 1; i >= 0; i--)
		take_away(list_nth(chosen, i));
}

static Fate
fate_by_columns(const Build *build, const Dependent *dependent, const void *columns)
{
	return bms_overlap(dependent->columns, columns) ? FATE_DETACH : FATE_KEEP;
}

void
dependents_detach_columns(Build *build, const Bitmapset *columns)
{
	detach_dependents(build, build->relation, fate_by_columns, columns);
}

bool
detached_includes(const Build *build, const char *name)
{
	ListCell *cell;

	foreach(cell, build->detached)
	{
		if (strcmp(((Detached *) lfirst(cell))->dependent->name, name) == 0)
			return true;
	}
	return false;
}

static void
put_back(void *arg)
{
	const Detached *detached = arg;
	SqlText sql = {.text = detached->definition};

	if (detached->dependent->kind == DEPENDENT_VIEW)
		view_redefine(detached->build, detached->dependent->relation, &sql);
	else
		query_run(&sql, QUERY_FETCH_NONE);
}

/* Whether nothing is lost, or only what could not have stayed, though it failed to come back. */
static bool
is_excused(const Detached *detached)
{
	const Dependent *dependent = detached->dependent;
	const Build *build = detached->build;
	int code = detached->error->sqlerrcode;
	bool is_part_of_column = dependent->kind <= DEPENDENT_DEFAULT;

	if (!dependent_is_attached(dependent))
		return breakage_key_returns(build, dependent);

	/* A hook has made the same thing; the last code is for a second primary key. */
	if (code == ERRCODE_DUPLICATE_OBJECT || code == ERRCODE_DUPLICATE_TABLE ||
	    (code == ERRCODE_INVALID_TABLE_DEFINITION && dependent->kind == DEPENDENT_CONSTRAINT))
		return true;
	if (code == ERRCODE_UNDEFINED_COLUMN || code == ERRCODE_UNDEFINED_TABLE)
		return is_part_of_column || made_is_noted(build->notes, dependent);

	if (code != ERRCODE_WRONG_OBJECT_TYPE || detached->relkind == build->relkind ||
	    (dependent->kind > DEPENDENT_STATISTICS && !is_foreign_key(dependent)))
		return false;
	if (!is_part_of_column)
		runtime_warn("dropping %s, which a view cannot have", dependent->name);
	return true;
}

/* Returns those that failed.  Putting a view back may detach others, for the next round. */
static List *
put_back_each(Build *build, const List *pending)
{
	List *failed = NIL;
	ListCell *cell;

	foreach(cell, pending)
	{
		Detached *detached = lfirst(cell);
		List *before = list_copy(build->detached);

		detached->error = transaction_try(put_back, detached);
		if (detached->error == NULL)
			continue;
		build->detached = before;
		if (detached->dependent->kind == DEPENDENT_VIEW)
			failed = lappend(failed, detached);
		else if (!is_excused(detached))
			breakage_refuse(build, detached->dependent, breakage_cause(detached->error));
	}
	return failed;
}

void
detached_restore_early(Build *build)
{
	List *early = NIL;
	ListCell *cell;

	foreach(cell, build->detached)
	{
		if (((Detached *) lfirst(cell))->fate != FATE_DETACH)
			continue;
		early = lappend(early, lfirst(cell));
		build->detached = foreach_delete_current(build->detached, cell);
	}
	put_back_each(build, early);
}

/* A view may fail only because another is still a stub, so give up when a round gains nothing. */
void
detached_restore_all(Build *build)
{
	while (build->detached != NIL)
	{
		List *pending = build->detached;
		List *failed;
		ListCell *cell;

		build->detached = NIL;
		failed = put_back_each(build, pending);
		if (list_length(failed) < list_length(pending))
		{
			build->detached = list_concat(build->detached, failed);
			continue;
		}
		foreach(cell, failed)
		{
			const Detached *view = lfirst(cell);

			breakage_resolve_view(build, view->dependent, breakage_cause(view->error));
		}
	}
}

/* The query that ALTER TABLE uses; it declines if privileges or policies would hide rows. */
static void
check_foreign_key(void *arg)
{
	const Dependent *key = arg;
	Relation from = table_open(key->relation, AccessShareLock);
	Relation to = table_open(IndexGetRelation(key->referenced_index, false), AccessShareLock);
	Trigger trigger = {.tgname = get_constraint_name(key->address.objectId),
	                   .tgenabled = TRIGGER_FIRES_ON_ORIGIN,
	                   .tgisinternal = true,
	                   .tgconstrrelid = RelationGetRelid(to),
	                   .tgconstrindid = key->referenced_index,
	                   .tgconstraint = key->address.objectId};

	if (!RI_Initial_Check(&trigger, from, to))
		ereport(
		    ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
		    errmsg("permission denied to check the rows of %s", qualified_name(key->other_table)));
	table_close(to, NoLock);
	table_close(from, NoLock);
}

static Fate
fate_of_one(const Build *build, const Dependent *dependent, const void *name)
{
	return strcmp(dependent->name, name) == 0 ? FATE_DISCARD : FATE_KEEP;
}

void
foreign_keys_check(Build *build)
{
	ListCell *cell;

	/* Foreign keys work by triggers. */
	if (!relation_class(build->relation)->relhastriggers)
		return;
	foreach(cell, dependents_of(build->relation))
	{
		Dependent *key = lfirst(cell);
		ErrorData *error;

		if (!is_foreign_key(key) || !key->is_validated ||
		    (error = transaction_try(check_foreign_key, key)) == NULL)
			continue;
		if (!breakage_key_returns(build, key))
			breakage_refuse(build, key, breakage_cause(error));
		detach_dependents(build, build->relation, fate_of_one, key->name);
	}
}
