/*
 * reshape.c
 *		Giving a table other columns in place, so that it keeps its OID and all that hangs on it.
 *
 * Columns can only be added at the end.  So the model's columns stay where they are for as long
 * as the table has them in that order, and the rest are dropped and added.  A dropped column
 * normally counts against the limit of 1600 for ever, which a table that is often rebuilt would
 * reach; since no row has to stay readable, those at the end are removed from the catalog.
 */
#include "postgres.h"

#include "base/compat.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "commands/tablecmds.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "execute/detach.h"
#include "execute/replace.h"
#include "execute/reshape.h"

/* A stored query may mention any attribute, as a join does, without depending on it. */
static bool
holds_a_query(const Dependent *dependent)
{
	return dependent->kind == DEPENDENT_POLICY || dependent->kind == DEPENDENT_RULE ||
	       dependent->kind >= DEPENDENT_VIEW;
}

static bool
can_remove_attributes(Oid table)
{
	ListCell *cell;

	foreach(cell, dependents_of(table))
	{
		if (holds_a_query(lfirst(cell)) && !dependent_is_restorable(lfirst(cell)))
			return false;
	}
	return true;
}

/* The attribute numbers of the leading columns that can stay, with gaps between them or without. */
static Bitmapset *
columns_that_stay(Oid table, TupleDesc old, TupleDesc columns, bool allow_gaps)
{
	Bitmapset *staying = NULL;
	int last = 0;

	for (int i = 0; i < columns->natts; i++)
	{
		int found = get_attnum(table, NameStr(TupleDescAttr(columns, i)->attname));

		if (found <= last || (found > last + 1 && !allow_gaps) ||
		    TupleDescAttr(old, found - 1)->attgenerated)
			break;
		staying = bms_add_member(staying, found);
		last = found;
	}
	return staying;
}

static int
last_member(const Bitmapset *set)
{
	return Max(bms_prev_member(set, -1), 0);
}

static void
mark_dropped(TupleDesc layout, int index)
{
	Form_pg_attribute column = TupleDescAttr(layout, index);

	namestrcpy(&column->attname, psprintf("........pg.dropped.%d........", index + 1));
	column->attisdropped = true;
	column->atttypid = InvalidOid;
	column->attcollation = InvalidOid;
	populate_compact_attribute(layout, index);
}

static void
lay_out(Reshape *reshape, TupleDesc old, TupleDesc columns, const Bitmapset *staying)
{
	int next = 0;

	reshape->layout =
	    CreateTemplateTupleDesc(reshape->first_added + columns->natts - bms_num_members(staying));
	for (int i = 0; i < reshape->layout->natts; i++)
	{
		AttrNumber number = (AttrNumber) (i + 1);
		bool stays = bms_is_member(number, staying);

		if (i < reshape->first_added && !stays)
		{
			TupleDescCopyEntry(reshape->layout, number, old, number);
			mark_dropped(reshape->layout, i);
		}
		else if (stays && column_types_equal(TupleDescAttr(old, i), TupleDescAttr(columns, next)))
		{
			/* With its storage and compression settings. */
			TupleDescCopyEntry(reshape->layout, number, old, number);
			next++;
		}
		else
		{
			TupleDescCopyEntry(reshape->layout, number, columns, (AttrNumber) ++next);
			if (stays)
				reshape->retyped = bms_add_member(reshape->retyped, number);
		}
	}
}

static Bitmapset *
columns_that_go(TupleDesc old, const Bitmapset *staying)
{
	Bitmapset *going = NULL;

	for (int i = 0; i < old->natts; i++)
	{
		if (!TupleDescAttr(old, i)->attisdropped && !bms_is_member(i + 1, staying))
			going = bms_add_member(going, i + 1);
	}
	return going;
}

Reshape
reshape_plan(Oid table, TupleDesc columns, bool new_storage)
{
	TupleDesc old = relation_layout(table);
	Bitmapset *staying = columns_that_stay(table, old, columns, true);
	Reshape reshape = {.first_added = old->natts};
	bool is_sparse = last_member(staying) > 2 * columns->natts;

	if (columns_that_go(old, staying) && (is_sparse || last_member(staying) < old->natts) &&
	    new_storage && can_remove_attributes(table))
	{
		if (is_sparse)
			staying = columns_that_stay(table, old, columns, false);
		reshape.truncates = true;
		reshape.first_added = last_member(staying);
	}
	reshape.dropped = columns_that_go(old, staying);
	lay_out(&reshape, old, columns, staying);
	reshape.is_needed =
	    reshape.dropped || reshape.retyped || reshape.first_added < reshape.layout->natts;
	return reshape;
}

static void
remove_attributes_after(Oid table, int count)
{
	Relation attributes = table_open(AttributeRelationId, RowExclusiveLock);
	Relation classes = table_open(RelationRelationId, RowExclusiveLock);
	HeapTuple class_row = relation_class_row(table);
	Form_pg_class class = (Form_pg_class) GETSTRUCT(class_row);

	for (; class->relnatts > count; class->relnatts--)
	{
		HeapTuple row =
		    SearchSysCacheCopy2(ATTNUM, ObjectIdGetDatum(table), Int16GetDatum(class->relnatts));

		if (!HeapTupleIsValid(row) || !((Form_pg_attribute) GETSTRUCT(row))->attisdropped)
			elog(ERROR, "attribute %d of relation %u is not dropped", class->relnatts, table);
		CatalogTupleDelete(attributes, &row->t_self);
	}
	CatalogTupleUpdate(classes, &class_row->t_self, class_row);
	table_close(classes, RowExclusiveLock);
	table_close(attributes, RowExclusiveLock);
	CommandCounterIncrement();
}

static void
add_clause(StringInfo clauses, const char *action, const FormData_pg_attribute *column,
           const char *rest)
{
	appendStringInfo(clauses, "%s%s COLUMN %s %s", clauses->len > 0 ? ", " : "", action,
	                 quote_identifier(NameStr(column->attname)), rest);
}

static void
run_clauses(const Build *build, StringInfo clauses)
{
	if (clauses->len > 0)
		run_sql("ALTER TABLE %s %s", build_relation_name(build), clauses->data);
	resetStringInfo(clauses);
}

static Fate
fate_in_reshape(const Build *build, const Dependent *dependent, const void *arg)
{
	const Reshape *reshape = arg;
	bool is_touched = bms_overlap(dependent->columns, reshape->dropped) ||
	                  bms_overlap(dependent->columns, reshape->retyped);

	return is_touched || (reshape->truncates && holds_a_query(dependent)) ? FATE_DETACH : FATE_KEEP;
}

/* DROP COLUMN would let another table's values of the row type lose the field. */
static void
require_row_type_unused(Oid relation)
{
	Relation table = table_open(relation, NoLock);

	find_composite_type_dependencies(table->rd_rel->reltype, table, NULL);
	table_close(table, NoLock);
}

void
reshape_apply(Build *build, const Reshape *reshape)
{
	TupleDesc old = relation_layout(build->relation);
	const Legacy *legacy = legacy_read(build->relation);
	StringInfoData clauses;

	if (reshape->dropped)
		require_row_type_unused(build->relation);
	detach_dependents(build, build->relation, fate_in_reshape, reshape);

	initStringInfo(&clauses);
	for (int i = 0; i < old->natts; i++)
	{
		if (bms_is_member(i + 1, reshape->dropped))
			add_clause(&clauses, "DROP", TupleDescAttr(old, i), "RESTRICT");
		else if (bms_is_member(i + 1, reshape->retyped))
			add_clause(
			    &clauses, "ALTER", TupleDescAttr(old, i),
			    psprintf("TYPE %s USING NULL", column_type_sql(TupleDescAttr(reshape->layout, i))));
	}
	run_clauses(build, &clauses);
	if (reshape->truncates)
		remove_attributes_after(build->relation, reshape->first_added);

	for (int i = reshape->first_added; i < reshape->layout->natts; i++)
		add_clause(&clauses, "ADD", TupleDescAttr(reshape->layout, i),
		           column_type_sql(TupleDescAttr(reshape->layout, i)));
	run_clauses(build, &clauses);
	legacy_give_columns(legacy, build->relation, false);
}
