/*
 * dump.c
 *		What pg_dump and a restore call.  "Dumps" in the install script tells how they get here.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "base/datum.h"
#include "catalog/access.h"

PG_FUNCTION_INFO_V1(xform_relation_in);
PG_FUNCTION_INFO_V1(xform_rows_to_dump);
PG_FUNCTION_INFO_V1(xform_warn_of_partial_dump);

#define VISIBLE_PROJECTS "(SELECT name FROM xform.projects)"
#define OWN_RELATIONS "(SELECT oid FROM pg_class WHERE pg_has_role(relowner, 'USAGE'))"

typedef struct DumpRule
{
	const char *table;
	const char *columns;
	const char *is_visible;
} DumpRule;

/*
 * A restore elsewhere finds an owner by name, so that is dumped as it is now: a renamed role keeps
 * its projects, and a dropped one has no heir.  A built relation outlives its project.
 */
static const DumpRule dump_rules[] = {
    {"stored_projects",
     "name, owner_oid,"
     " coalesce((SELECT pg_get_userbyid(owner) FROM xform.project_owners o WHERE o.name = t.name),"
     "          CASE WHEN cluster_id = xform.cluster_id() THEN '' ELSE owner_name END),"
     " cluster_id, git_commit, keep_history, created_at",
     "name IN " VISIBLE_PROJECTS},
    {"stored_results", "t.*", "run_id IN (SELECT run_id FROM xform.runs)"},
    {"stored_relations", "t.*", "project IN " VISIBLE_PROJECTS " OR relation IN " OWN_RELATIONS},
    {"stored_changes", "t.*", "snapshot IN " OWN_RELATIONS},
    {NULL, "t.*", "project IN " VISIBLE_PROJECTS},
};

static char *
dump_query(Oid row_type)
{
	Oid table = get_typ_typrelid(row_type);
	const DumpRule *rule = dump_rules;
	const char *name = format_type_be_qualified(row_type);
	bool may_read_all;

	if (get_rel_relkind(table) != RELKIND_RELATION ||
	    get_rel_namespace(table) != get_namespace_oid("xform", false))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
		        errmsg("%s is not one of xform's tables", name));

	while (rule->table && strcmp(rule->table, get_rel_name(table)) != 0)
		rule++;
	may_read_all = pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
	return psprintf("SELECT ROW(%s)::%s FROM %s t WHERE %s", rule->columns, name, name,
	                may_read_all ? "true" : rule->is_visible);
}

/* 0 at the end.  The user may have put another cursor in the place of ours. */
static Datum
fetch_row(const char *cursor_name, Oid row_type)
{
	Portal cursor = SPI_cursor_find(cursor_name);
	Datum row = 0;
	bool is_null = true;

	SPI_connect();
	SPI_cursor_fetch(cursor, true, 1);
	if (SPI_processed > 0 && SPI_gettypeid(SPI_tuptable->tupdesc, 1) == row_type)
		row = SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null);
	if (is_null)
		SPI_cursor_close(cursor);
	else
		row = SPI_datumTransfer(row, false, -1);
	SPI_finish();
	return row;
}

/* A row at a time, since a history can be larger than memory and temporary space. */
Datum
xform_rows_to_dump(PG_FUNCTION_ARGS)
{
	Oid row_type = get_fn_expr_argtype(fcinfo->flinfo, 0);
	FuncCallContext *call;
	Datum row;

	if (SRF_IS_FIRSTCALL())
	{
		call = SRF_FIRSTCALL_INIT();
		call->user_fctx = MemoryContextStrdup(call->multi_call_memory_ctx,
		                                      catalog_open_cursor(dump_query(row_type))->name);
	}
	call = SRF_PERCALL_SETUP();
	row = fetch_row(call->user_fctx, row_type);
	if (row == 0)
		SRF_RETURN_DONE(call);
	SRF_RETURN_NEXT(call, row);
}

/* A relation that was dropped is written as a number or a dash, which names nothing either. */
Datum
xform_relation_in(PG_FUNCTION_ARGS)
{
	List *names = textToQualifiedNameList(cstring_to_text(PG_GETARG_CSTRING(0)));

	PG_RETURN_OID(RangeVarGetRelid(makeRangeVarFromNameList(names), NoLock, true));
}

Datum
xform_warn_of_partial_dump(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = (TriggerData *) fcinfo->context;
	Value row;

	if (!CALLED_AS_TRIGGER(fcinfo))
		elog(ERROR, "not called as a trigger");
	row = datum_row_to_value(trigger->tg_trigtuple, RelationGetDescr(trigger->tg_relation));
	ereport(WARNING,
	        errmsg("this dump lacks " INT64_FORMAT " of the database's xform projects",
	               dict_get(row, "projects_left_out").integer),
	        errdetail("Role \"%s\", which made it, could not see them.",
	                  dict_get_string(row, "dumped_by")));
	return PointerGetDatum(NULL);
}
