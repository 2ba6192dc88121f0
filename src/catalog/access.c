/*
 * access.c
 *		The one way into xform's private tables.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_namespace.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "parser/analyze.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "base/datum.h"
#include "catalog/access.h"

#define MAX_PARAMETERS 20
#define VIEW_RESTRICTION "restrict_nonsystem_relation_kind"

typedef struct Caller
{
	Oid user;
	int security;
	int settings;
} Caller;

typedef struct KeptPlan
{
	const char *sql;
	SPIPlanPtr plan;
	struct KeptPlan *next;
} KeptPlan;

/* A plan is kept while a run fills the tables, so it must not count on their being small. */
static const char *const pinned_settings[][2] = {
    {"search_path", "pg_catalog, pg_temp"},
    {"enable_seqscan", "off"},
    {"jit", "off"},
};

static KeptPlan *kept_plans;

static Oid
catalog_owner(void)
{
	HeapTuple schema = SearchSysCache1(NAMESPACENAME, CStringGetDatum("xform"));
	Oid owner;

	if (!HeapTupleIsValid(schema))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_SCHEMA),
		        errmsg("schema \"xform\" does not exist"));
	owner = ((Form_pg_namespace) GETSTRUCT(schema))->nspowner;
	ReleaseSysCache(schema);
	return owner;
}

static void
pin_setting(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

/* The parameters take the types that the statement implies. */
static SPIPlanPtr
find_plan(const char *sql)
{
	Oid *types = NULL;
	int count = 0;
	SPIPlanPtr plan;
	KeptPlan *kept;

	for (kept = kept_plans; kept; kept = kept->next)
	{
		if (kept->sql == sql)
			return kept->plan;
	}

	parse_analyze_varparams(linitial(pg_parse_query(sql)), sql, &types, &count, NULL);
	plan = SPI_prepare_cursor(sql, count, types, CURSOR_OPT_GENERIC_PLAN);
	if (plan == NULL || count > MAX_PARAMETERS || SPI_keepplan(plan) != 0)
		elog(ERROR, "could not prepare \"%s\"", sql);

	kept = MemoryContextAlloc(TopMemoryContext, sizeof(KeptPlan));
	*kept = (KeptPlan){.sql = sql, .plan = plan, .next = kept_plans};
	kept_plans = kept;
	return plan;
}

static void
execute_plan(SPIPlanPtr plan, const Value *parameters)
{
	Datum datums[MAX_PARAMETERS] = {0};
	char nulls[MAX_PARAMETERS] = {0};
	int status;

	for (int i = 0; i < SPI_getargcount(plan); i++)
	{
		nulls[i] = value_is_absent(parameters[i]) ? 'n' : ' ';
		if (nulls[i] == ' ')
			datums[i] = datum_from_value(parameters[i], SPI_getargtypeid(plan, i));
	}
	status = SPI_execute_plan(plan, datums, nulls, false, 0);
	if (status < 0)
		elog(ERROR, "catalog statement failed: %s", SPI_result_code_string(status));
}

/* On error, the rollback undoes all of it. */
static Caller
enter_catalog(void)
{
	Caller caller;

	GetUserIdAndSecContext(&caller.user, &caller.security);
	SetUserIdAndSecContext(catalog_owner(), caller.security | SECURITY_LOCAL_USERID_CHANGE);
	caller.settings = NewGUCNestLevel();
	for (size_t i = 0; i < lengthof(pinned_settings); i++)
		pin_setting(pinned_settings[i][0], pinned_settings[i][1]);
	SPI_connect();
	return caller;
}

static void
leave_catalog(Caller caller)
{
	SPI_finish();
	AtEOXact_GUC(true, caller.settings);
	SetUserIdAndSecContext(caller.user, caller.security);
}

Value
catalog_query_with(const char *sql, const Value *parameters)
{
	MemoryContext callers_memory = CurrentMemoryContext;
	Value rows = value_list();
	Caller caller = enter_catalog();

	execute_plan(find_plan(sql), parameters);
	MemoryContextSwitchTo(callers_memory);
	for (uint64 i = 0; SPI_tuptable && i < SPI_tuptable->numvals; i++)
		list_push(rows, datum_row_to_value(SPI_tuptable->vals[i], SPI_tuptable->tupdesc));

	leave_catalog(caller);
	return rows;
}

Portal
catalog_open_cursor(const char *sql)
{
	Caller caller = enter_catalog();
	Portal cursor;

	/* pg_dump forbids views, on the servers that have this setting. */
	if (GetConfigOption(VIEW_RESTRICTION, true, false))
		pin_setting(VIEW_RESTRICTION, "");
	pin_setting("enable_seqscan", "on");
	cursor = SPI_cursor_open_with_args(NULL, sql, 0, NULL, NULL, NULL, true, CURSOR_OPT_NO_SCROLL);
	leave_catalog(caller);
	return cursor;
}

Value
catalog_first(Value rows)
{
	return list_count(rows) > 0 ? list_items(rows)[0] : UNDEFINED;
}
