/*
 * columns.c
 *		The columns that a node would have, and what they must agree with.
 */
#include "postgres.h"

#include "base/compat.h"

#include "base/column_type.h"
#include "catalog/heap.h"
#include "check/checker.h"
#include "common/suggest.h"
#include "execute/contract.h"
#include "execute/dependents.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

static Form_pg_attribute
find_column(TupleDesc columns, const char *name)
{
	for (int i = 0; i < columns->natts; i++)
	{
		if (namestrcmp(&TupleDescAttr(columns, i)->attname, name) == 0)
			return TupleDescAttr(columns, i);
	}
	return NULL;
}

static void
note_columns(Checker *checker, const Resource *node, TupleDesc columns, bool is_built)
{
	MemoryContext caller = MemoryContextSwitchTo(checker->memory);

	checker->result.columns[node->index] = CreateTupleDescCopy(columns);
	if (!is_built)
		checker->unbuilt = bms_add_member(checker->unbuilt, node->index);
	MemoryContextSwitchTo(caller);
}

static Oid
find_relation(const Resource *node)
{
	return node_is_ephemeral(node) ? InvalidOid : node_find_relation(node);
}

void
columns_assume(Checker *checker, const Resource *node)
{
	TupleDesc columns = column_finder_look_up(checker->finder, node);

	if (columns != NULL)
		note_columns(checker, node, columns, OidIsValid(find_relation(node)));
}

static ColumnType
type_of(const FormData_pg_attribute *column)
{
	return (ColumnType){column->atttypid, column->atttypmod};
}

/* The columns of a table that keeps its rows, once it has taken rows of the selected ones. */
static TupleDesc
merge_columns(TupleDesc stored, TupleDesc selected, bool adds, bool removes)
{
	TupleDesc merged = CreateTemplateTupleDesc(stored->natts + selected->natts);
	TupleDesc fitted;
	AttrNumber count = 0;

	for (int i = 0; i < stored->natts; i++)
	{
		Form_pg_attribute old = TupleDescAttr(stored, i);
		Form_pg_attribute new = find_column(selected, NameStr(old->attname));
		ColumnType wider = column_type_widen(type_of(old), type_of(new != NULL ? new : old));

		if (new == NULL && removes)
			continue;
		if (OidIsValid(wider.oid) && !column_type_equals(wider, type_of(old)))
			TupleDescInitEntry(merged, ++count, NameStr(old->attname), wider.oid, wider.typmod, 0);
		else
			TupleDescCopyEntry(merged, ++count, stored, (AttrNumber) (i + 1));
	}
	for (int i = 0; adds && i < selected->natts; i++)
	{
		if (find_column(stored, NameStr(TupleDescAttr(selected, i)->attname)) == NULL)
			TupleDescCopyEntry(merged, ++count, selected, (AttrNumber) (i + 1));
	}

	/* From PostgreSQL 18 the columns' addresses depend on natts, so it cannot just be lowered. */
	fitted = CreateTemplateTupleDesc(count);
	for (AttrNumber number = 1; number <= count; number++)
		TupleDescCopyEntry(fitted, number, merged, number);
	return fitted;
}

static TupleDesc
columns_after_build(const Build *build, TupleDesc stored, TupleDesc selected)
{
	const Resource *node = build->node;
	Value mode = dict_get(node->config, "on_schema_change");
	bool syncs = value_equals(mode, value_string("sync_all_columns"));

	if (node->type == RESOURCE_SNAPSHOT)
		return merge_columns(stored, selected, true, false);
	if (!node_is_materialized(node, "incremental") || build_is_full_refresh(build) ||
	    get_rel_relkind(build->relation) == RELKIND_VIEW)
		return selected;
	return merge_columns(stored, selected,
	                     syncs || value_equals(mode, value_string("append_new_columns")), syncs);
}

/* The first column that the dependent uses and that would go or change its type; or NULL. */
static const char *
find_changed_column(Oid relation, const Dependent *dependent, TupleDesc stored, TupleDesc columns)
{
	int number = -1;

	while ((number = bms_next_member(dependent->columns, number)) >= 0)
	{
		const char *name = get_attname(relation, (AttrNumber) number, true);
		Form_pg_attribute old = name != NULL ? find_column(stored, name) : NULL;
		Form_pg_attribute new = name != NULL ? find_column(columns, name) : NULL;

		if (old != NULL && (new == NULL || !column_types_equal(old, new)))
			return name;
	}
	return NULL;
}

/* Why the dependent could not outlast the change of that column; or NULL. */
static const char *
cause_of_breakage(Checker *checker, const Resource *node, const Dependent *dependent,
                  const char *column)
{
	Analysis analysis = {.checker = checker, .node = node};

	if (find_column(checker->result.columns[node->index], column) == NULL)
		return psprintf("it reads column \"%s\"", column);
	if (dependent->kind != DEPENDENT_VIEW || !dependent_is_restorable(dependent))
		return psprintf("it reads column \"%s\", whose type changes", column);

	analysis.sql.text = dependent_creation(dependent);
	analysis_run(&analysis);
	return analysis.problems != NIL ? ((const Finding *) linitial(analysis.problems))->message
	                                : NULL;
}

/* The project's own views are checked as nodes. */
static void
check_outside_dependents(Checker *checker, const Build *build, TupleDesc stored)
{
	const Resource *node = build->node;
	ListCell *cell;

	foreach(cell, dependents_of(build->relation))
	{
		const Dependent *dependent = lfirst(cell);
		const char *column;
		const char *cause;

		if (dependent->kind < DEPENDENT_VIEW ||
		    (dependent->kind != DEPENDENT_OTHER &&
		     build_maker_of(checker->task, dependent->relation) != NULL))
			continue;
		column = find_changed_column(build->relation, dependent, stored,
		                             checker->result.columns[node->index]);
		cause = column != NULL ? cause_of_breakage(checker, node, dependent, column) : NULL;
		if (cause != NULL)
			checker_report(checker, finding_create(SEVERITY_ERROR, node, node->place,
			                                       psprintf("building \"%s\" would break %s: %s",
			                                                node->name, dependent->name, cause),
			                                       "Change or drop that object first."));
	}
}

void
columns_settle(Checker *checker, const Resource *node, TupleDesc selected)
{
	Build build = {.task = checker->task, .node = node, .relation = find_relation(node)};
	TupleDesc stored =
	    OidIsValid(build.relation) ? column_finder_look_up(checker->finder, node) : NULL;
	TupleDesc columns;
	bool is_built;

	if (node->type == RESOURCE_SNAPSHOT)
		selected = column_finder_add_snapshot_columns(selected, node->config);
	if (!node_is_ephemeral(node))
		CheckAttributeNamesTypes(
		    selected, node_is_materialized(node, "view") ? RELKIND_VIEW : RELKIND_RELATION, 0);

	/* So that the node's children can be checked even if it breaks its contract. */
	note_columns(checker, node, selected, false);
	columns = contract_columns(&build, selected);
	if (node_is_materialized(node, "view"))
		columns = selected;
	if (stored != NULL)
		columns = columns_after_build(&build, stored, columns);

	is_built =
	    stored != NULL && stored->natts == columns->natts && columns_begin_with(columns, stored);
	checker->unbuilt = bms_del_member(checker->unbuilt, node->index);
	note_columns(checker, node, columns, is_built);
	if (stored != NULL && !is_built)
		check_outside_dependents(checker, &build, stored);
}

/*
 * YAML may give a name in any case, in quotes, or with the path of a field after it.  It may also
 * give an expression, for tests to use.
 */
static bool
has_described_column(TupleDesc columns, const char *name, bool exact, Suggestion *suggestion)
{
	size_t length;

	if (!exact && strpbrk(name, "(|:+*") != NULL)
		return true;
	name += name[0] == '"';
	length = strcspn(name, "\".");
	for (int i = 0; i < columns->natts; i++)
	{
		const char *actual = NameStr(TupleDescAttr(columns, i)->attname);

		if (strcmp(actual, name) == 0 ||
		    (!exact && strlen(actual) == length && pg_strncasecmp(actual, name, length) == 0))
			return true;
	}
	for (int i = 0; i < columns->natts; i++)
		suggestion_offer(suggestion, NameStr(TupleDescAttr(columns, i)->attname));
	return false;
}

void
columns_check_described(Checker *checker, const Resource *node)
{
	TupleDesc columns = checker->result.columns[node->index];
	Value described = dict_get(node->properties, "columns");
	const char *patch = dict_get_string(node->properties, "patch_path");
	const char *root = psprintf("%s://", manifest_root(checker->task->manifest)->name);
	const char *describer = patch != NULL ? patch : psprintf("%s://", node->package_name);
	const char *path = node->place.path;

	/* A package may describe columns that its vars leave out. */
	if (columns == NULL || strncmp(describer, root, strlen(root)) != 0)
		return;
	if (patch != NULL)
		path = patch + strlen(root);

	dict_each(column, described)
	{
		const char *name = value_to_cstring(column->key);
		Suggestion suggestion = {.wanted = name};

		if (!has_described_column(columns, name, value_is_true(dict_get(column->value, "quote")),
		                          &suggestion))
			checker_report(
			    checker, finding_create(SEVERITY_ERROR, node, (Place){path, column->line},
			                            psprintf("column \"%s\" is described, but \"%s\" has none "
			                                     "of that name",
			                                     name, node->name),
			                            suggestion_hint(&suggestion)));
	}
}
