/*
 * snapshot_capture.c
 *		"capture: every_change": the trigger on a snapshot's source, and reading what it queued.
 *
 * It is a constraint trigger that references the snapshot's table, so it is dropped with that
 * table, as it is with the extension, and a dump keeps both ties.  Its function is in
 * api/snapshot_capture.c.
 */
#include "postgres.h"

#include "base/compat.h"

#include "catalog/dependency.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/ruleutils.h"

#include "catalog/access.h"
#include "execute/snapshot_capture.h"
#include "execute/snapshot_guard.h"
#include "execute/sql.h"
#include "manifest/config.h"

static const char *const create_trigger_sql =
    "CREATE CONSTRAINT TRIGGER xform_capture_%u AFTER INSERT OR UPDATE OR DELETE ON %s FROM %s"
    " FOR EACH ROW EXECUTE FUNCTION xform.capture_change()";

static const char *const find_triggers_sql =
    "SELECT oid::bigint AS trigger, tgrelid::bigint AS source"
    "  FROM pg_trigger"
    " WHERE tgconstrrelid = $1::bigint"
    "   AND tgfoid = 'xform.capture_change'::regproc"
    "   AND tgparentid = 0";

static const char *const forget_changes_sql =
    "DELETE FROM xform.stored_changes"
    " WHERE snapshot::oid = $1::bigint";

static const char *const forget_dropped_sql =
    "DELETE FROM xform.stored_changes"
    " WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = snapshot)";

static NO_RETURN void
refuse_query(const char *cause)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
	        errmsg("\"capture\" needs a query that selects and filters the rows of one table"),
	        errdetail("%s", cause));
}

/* Follows subqueries and CTEs down.  The levels are the queries in scope, innermost first. */
static RangeTblEntry *
find_table(const List *levels)
{
	const Query *query = linitial(levels);
	RangeTblEntry *entry;
	ListCell *cell;

	check_stack_depth();
	if (list_length(query->rtable) != 1 || query->hasSubLinks || query->hasRecursive)
		refuse_query("The query does not read exactly one relation.");
	if (query->hasAggs || query->groupClause || query->havingQual || query->hasWindowFuncs ||
	    query->distinctClause || query->limitCount || query->limitOffset)
		refuse_query("The query groups, ranks or limits its rows.");

	entry = linitial(query->rtable);
	if (entry->rtekind == RTE_SUBQUERY)
		return find_table(lcons(entry->subquery, list_copy(levels)));
	if (entry->rtekind == RTE_CTE)
	{
		List *outer = list_copy_tail(levels, (int) entry->ctelevelsup);

		foreach(cell, ((Query *) linitial(outer))->cteList)
		{
			const CommonTableExpr *cte = lfirst(cell);

			if (strcmp(cte->ctename, entry->ctename) == 0)
				return find_table(lcons(cte->ctequery, outer));
		}
	}
	if (entry->rtekind != RTE_RELATION || entry->tablesample != NULL)
		refuse_query("The query does not read a whole table.");
	return entry;
}

static void
check_table(const RangeTblEntry *entry)
{
	const char *name = qualified_name(entry->relid);

	if (entry->relkind != RELKIND_RELATION && entry->relkind != RELKIND_PARTITIONED_TABLE)
		refuse_query(psprintf("%s is not a local table.", name));
	if (entry->relkind == RELKIND_RELATION && find_inheritance_children(entry->relid, NoLock))
		refuse_query(psprintf("Other tables inherit from %s.", name));
	if (check_enable_rls(entry->relid, InvalidOid, true) == RLS_ENABLED)
		refuse_query(psprintf("A trigger would pass over the row-level security of %s.", name));
}

/* A column that the queue has under no such name has been renamed since, or added. */
static const char *
image_columns(Oid table)
{
	TupleDesc columns = relation_layout(table);
	StringInfoData list;

	initStringInfo(&list);
	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);
		const char *name = NameStr(column->attname);

		if (!column->attisdropped)
			appendStringInfo(&list,
			                 "%simage[coalesce(array_position(column_names, %s), %d)]::%s AS %s",
			                 list.len > 0 ? ", " : "", quote_literal_cstr(name), column->attnum,
			                 column_type_sql(column), quote_identifier(name));
	}
	return list.data;
}

CaptureSource
capture_analyze(const Build *build)
{
	Query *query = query_analyze(&build->sql);
	RangeTblEntry *entry;
	CaptureSource source;
	PlaceFrame frame;

	place_push(&frame, config_place(build->node, "capture"), NULL);
	entry = find_table(list_make1(query));
	check_table(entry);
	place_pop(&frame);

	source.table = entry->relid;
	source.columns = image_columns(entry->relid);
	entry->rtekind = RTE_CTE;
	entry->ctename = "xform_row";
	source.query = pg_get_querydef(query, false);
	return source;
}

/* It fires on a replica too, since a source is often a subscriber's table. */
static void
create_trigger(Oid snapshot, Oid table)
{
	SqlText sql = {
	    psprintf(create_trigger_sql, snapshot, qualified_name(table), qualified_name(snapshot))};
	ObjectAddress trigger = CreateTriggerFiringOn(
	    castNode(CreateTrigStmt, query_parse(&sql)->stmt), sql.text, InvalidOid, InvalidOid,
	    InvalidOid, InvalidOid, InvalidOid, InvalidOid, NULL, false, false, TRIGGER_FIRES_ALWAYS);

	trigger_tie_to_extension(trigger.objectId);
}

void
capture_attach(Oid snapshot, Oid table)
{
	Value triggers = catalog_query(find_triggers_sql, value_int(snapshot));
	bool is_attached = false;

	list_each(row, triggers)
	{
		ObjectAddress trigger = {TriggerRelationId, (Oid) dict_get(*row, "trigger").integer};

		if (dict_get(*row, "source").integer == table)
		{
			is_attached = true;
			continue;
		}
		performDeletion(&trigger, DROP_RESTRICT, 0);
		catalog_query(forget_changes_sql, value_int(snapshot));
	}
	if (OidIsValid(table) && !is_attached)
		create_trigger(snapshot, table);
}

void
capture_forget_dropped(void)
{
	catalog_query_with(forget_dropped_sql, NULL);
}
