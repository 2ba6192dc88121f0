/*
 * materialized_view.c
 *		Models that are materialized views.
 *
 * A view whose query is unchanged is refreshed in place.  Any other is made anew under a passing
 * name and tested there, so that readers wait only while it takes the old one's place.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

#include "base/compat.h"
#include "execute/materialized_view.h"
#include "execute/publish.h"
#include "execute/stage.h"
#include "execute/statistics.h"

#define DEFINITION_NOTE "definition"
#define REFRESH_MACRO "refresh_materialized_view"

/* dbt's extension points that have no counterpart in the steps below. */
static const char *const unsupported_overrides[] = {
    "get_create_materialized_view_as_sql",
    "get_alter_materialized_view_as_sql",
    "get_materialized_view_configuration_changes",
    "materialized_view_setup",
    "materialized_view_teardown",
    "materialized_view_get_build_sql",
    "materialized_view_execute_build_sql",
    "materialized_view_execute_no_op",
};

static void
refuse_overrides(Build *build)
{
	for (size_t i = 0; i < lengthof(unsupported_overrides); i++)
	{
		const Macro *macro = context_find_override(build->context, unsupported_overrides[i]);
		PlaceFrame frame;

		if (macro == NULL)
			continue;
		place_push(&frame, macro->place, NULL);
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("macro \"%s\" cannot be overridden for materialized view \"%s\"",
		               macro->name, build->node->name),
		        errhint("Remove the macro, or define the whole materialization in the project."));
	}
}

/* The query as the server would print it: the same after a mere reformatting, with "*" expanded. */
static Value
definition_checksum(Query *query)
{
	Datum definition = CStringGetTextDatum(pg_get_querydef(query, false));

	return value_string(TextDatumGetCString(DirectFunctionCall1(md5_text, definition)));
}

static void
take_name(Build *build, void *staged)
{
	run_sql("ALTER MATERIALIZED VIEW %s RENAME TO %s", qualified_name(*(Oid *) staged),
	        quote_identifier(node_table_name(build->node)));
}

static void
create_anew(Build *build)
{
	const char *schema = node_schema_name(build->node);
	const char *name = stage_name(node_table_name(build->node));
	SqlText sql = query_surround(
	    psprintf("CREATE MATERIALIZED VIEW %s AS ", quote_qualified_identifier(schema, name)),
	    &build->sql, "WITH NO DATA", build->node->place);
	Oid staged;

	build_require_ownership(build);
	query_run(&sql, QUERY_FETCH_NONE);
	staged = query_find_relation(schema, name);

	/* Unlike CREATE before version 17, this freezes the rows, so older snapshots see them. */
	sql = sql_at(build->node->place,
	             psprintf("REFRESH MATERIALIZED VIEW %s", qualified_name(staged)));
	query_run(&sql, QUERY_FETCH_NONE);
	build->result->message = "CREATE MATERIALIZED VIEW";

	statistics_gather(staged);
	gates_preview(build, staged);
	relation_replace(build, take_name, &staged);
	declarations_apply(build);
}

static bool
identifies_rows(Oid index_id)
{
	Relation index = index_open(index_id, AccessShareLock);
	bool identifies = index->rd_index->indisunique && index->rd_index->indisvalid &&
	                  RelationGetIndexPredicate(index) == NIL &&
	                  RelationGetIndexExpressions(index) == NIL;

	index_close(index, NoLock);
	return identifies;
}

/* The server needs a key to compare the old rows with the new, and a temporary table to do it in.
 */
static bool
can_refresh_concurrently(Oid relid)
{
	Relation view = relation_open(relid, AccessShareLock);
	bool populated = RelationIsPopulated(view);
	bool has_key = false;
	ListCell *cell;

	foreach(cell, RelationGetIndexList(view))
		has_key = has_key || identifies_rows(lfirst_oid(cell));
	relation_close(view, NoLock);

	return populated && has_key && !InSecurityRestrictedOperation() &&
	       object_aclcheck(DatabaseRelationId, MyDatabaseId, GetUserId(), ACL_CREATE_TEMP) ==
	           ACLCHECK_OK;
}

static void
change_configuration(Build *build)
{
	const Resource *node = build->node;
	const char *action = dict_get_string(node->config, "on_configuration_change");

	if (action != NULL && strcmp(action, "fail") == 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		        errmsg("the indexes of %s have changed, and on_configuration_change is \"fail\"",
		               build_relation_name(build)),
		        errhint("Run with full_refresh, or set on_configuration_change to apply."));
	if (action != NULL && strcmp(action, "continue") == 0)
	{
		invocation_warn(build->task->invocation, "ConfigurationChangeIgnored", node->place,
		                "the indexes of model \"%s\" are left as they were, because "
		                "on_configuration_change is \"continue\"",
		                node->name);
		return;
	}

	/* The old rows need not suit the new indexes, nor the new rows the old ones. */
	publish_lock(build, false);
	run_sql("REFRESH MATERIALIZED VIEW %s WITH NO DATA", build_relation_name(build));
	declarations_apply(build);
}

static void
refresh(Build *build)
{
	const char *command = "REFRESH MATERIALIZED VIEW";

	if (declarations_changed(build))
		change_configuration(build);

	if (context_find_override(build->context, REFRESH_MACRO) != NULL)
	{
		Value sql = build_call_macro(build, REFRESH_MACRO, 1, build_relation_value(build));

		run_sql("%s", value_to_cstring(sql));
	}
	else
	{
		if (can_refresh_concurrently(build->relation))
			command = "REFRESH MATERIALIZED VIEW CONCURRENTLY";
		else
			publish_lock(build, false);
		run_sql("%s %s", command, build_relation_name(build));
	}
	build->result->message = command;
	statistics_gather(build->relation);
}

void
materialized_view_materialize(Build *build)
{
	Query *query = query_analyze(&build->sql);
	Value definition = definition_checksum(query);

	refuse_overrides(build);
	contract_check(build, query_columns(query));
	if (OidIsValid(build->relation) && build->relkind == RELKIND_MATVIEW &&
	    !build_is_full_refresh(build) &&
	    value_equals(definition, dict_get(build->notes, DEFINITION_NOTE)))
		refresh(build);
	else
		create_anew(build);
	dict_set(build->notes, DEFINITION_NOTE, definition);
}
