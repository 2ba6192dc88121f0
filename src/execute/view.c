/*
 * view.c
 *		The view materialization, and redefining any view.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/reloptions.h"
#include "access/xact.h"
#include "commands/view.h"
#include "common/hashfn.h"
#include "nodes/makefuncs.h"
#include "rewrite/rewriteHandler.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "base/citus.h"
#include "base/query_redirect.h"
#include "catalog/registry.h"
#include "execute/custom.h"
#include "execute/declarations.h"
#include "execute/grants.h"
#include "execute/publish.h"
#include "execute/replace.h"
#include "execute/stage.h"
#include "execute/view.h"
#include "value/text.h"

#define FINGERPRINT_NOTE "view"

static const char *const view_macros[] = {"get_create_view_as_sql", "create_view_as", NULL};

static Oid
define_view(RangeVar *name, const SqlText *sql, List *options, bool replace)
{
	RawStmt *statement = query_parse(sql);
	ViewStmt *view = makeNode(ViewStmt);

	redirect_statement(statement->stmt);
	view->view = name;
	view->query = statement->stmt;
	view->options = options;
	view->replace = replace;
	statement->stmt = (Node *) view;
	query_run_parsed(sql, statement);
	return query_find_relation(name->schemaname, name->relname);
}

/* CREATE OR REPLACE VIEW would silently reset security_barrier and its kin. */
static List *
options_of(Oid view)
{
	return untransformRelOptions(relation_options(view));
}

static bool
can_take_query(Oid view, const Query *query)
{
	return columns_begin_with(query_columns(query), relation_layout(view));
}

void
view_redefine(Build *build, Oid view, const SqlText *sql)
{
	RangeVar *name = relation_range_var(view);
	List *options = options_of(view);
	const Legacy *legacy;
	BuiltRelation *built;

	if (can_take_query(view, query_analyze(sql)))
	{
		publish_lock_relations(build, list_make1_oid(view));
		define_view(name, sql, options, true);
		return;
	}

	built = registry_find(view);
	legacy = legacy_take(build, view);
	run_sql("DROP VIEW %s", qualified_name(view));
	view = define_view(name, sql, options, false);
	legacy_give(legacy, view, false);
	if (built)
		registry_save(view, built);
}

void
view_make_stub(Oid view)
{
	TupleDesc columns;
	Query *stub = makeNode(Query);

	LockRelationOid(view, AccessExclusiveLock);
	columns = relation_layout(view);
	stub->commandType = CMD_SELECT;
	stub->canSetTag = true;
	stub->jointree = makeFromExpr(NIL, makeBoolConst(false, false));
	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);
		Const *null = makeNullConst(column->atttypid, column->atttypmod, column->attcollation);

		stub->targetList =
		    lappend(stub->targetList, makeTargetEntry((Expr *) null, column->attnum,
		                                              NameStr(column->attname), false));
	}
	if (relation_is_on_other_nodes(view))
		define_view(relation_range_var(view), &(SqlText){pg_get_querydef(stub, false)},
		            options_of(view), true);
	else
		StoreViewQuery(view, stub, true);
	CommandCounterIncrement();
}

static uint64
hash_query(const Query *query)
{
	const char *text = nodeToString(query);

	return hash_bytes_extended((const unsigned char *) text, (int) strlen(text), 0);
}

/* Of the query as analysed now and as stored, since somebody may have replaced the view. */
static Value
fingerprint(Oid view, const Query *query)
{
	Relation opened = relation_open(view, AccessShareLock);
	uint64 stored = hash_query(get_view_query(opened));

	relation_close(opened, AccessShareLock);
	return value_string(psprintf(UINT64_FORMAT "-" UINT64_FORMAT, hash_query(query), stored));
}

static void
preview(Build *build)
{
	RangeVar *name = build_range_var(build);
	Oid staged;

	if (build->gates == NIL || !OidIsValid(build->relation))
		return;
	name->relname = stage_name(name->relname);
	staged = define_view(name, &build->sql, NIL, false);
	gates_preview(build, staged);
	stage_drop(staged);
}

static void
create_view(Build *build, void *unused)
{
	define_view(build_range_var(build), &build->sql, NIL, false);
}

static void
publish_view(Build *build)
{
	citus_expect_view_changes();
	publish_reserve(build);
	preview(build);
	if (build->relkind == RELKIND_VIEW)
	{
		made_clear(build);
		view_redefine(build, build->relation, &build->sql);
		build_find_relation(build);
	}
	else
		relation_replace(build, create_view, NULL);
}

/* Default privileges would show everyone rows that may never be published. */
static void
define_aside(Build *build)
{
	RangeVar *name = build_range_var(build);

	name->relname = pstrdup(build->aside_name);
	build->relation = define_view(name, &build->sql, NIL, false);
	build->relkind = RELKIND_VIEW;
	relation_revoke_all(build->relation);
}

bool
view_is_created_by_macro(const Build *build)
{
	return build_overrides(build, view_macros);
}

void
view_materialize(Build *build)
{
	Query *query = query_analyze(&build->sql);

	build_require_ownership(build);
	contract_check(build, query_columns(query));
	build->result->message = "CREATE VIEW";

	if (build->aside_name)
		define_aside(build);
	else if (view_is_created_by_macro(build))
		custom_create_relation(build, "view", &build->sql);
	else if (build->relkind == RELKIND_VIEW &&
	         value_equals(dict_get(build->notes, FINGERPRINT_NOTE),
	                      fingerprint(build->relation, query)))
		made_clear(build);
	else
	{
		publish_view(build);
		dict_set(build->notes, FINGERPRINT_NOTE, fingerprint(build->relation, query));
	}
}

static bool
wants_pointer(const Build *build)
{
	Value enabled = dict_get(dict_get(build->node->config, "latest_version_pointer"), "enabled");

	if (build->node->type != RESOURCE_MODEL || value_is_absent(node_version(build->node)) ||
	    !node_is_latest_version(build->node))
		return false;
	if (value_is_absent(enabled))
		enabled = manifest_flag(build->task->manifest, "latest_version_pointer_enabled_by_default");
	return value_is_true(enabled);
}

static const char *
pointer_alias(Build *build)
{
	const char *const macro = "generate_latest_version_pointer_alias";
	Value alias = dict_get(dict_get(build->node->config, "latest_version_pointer"), "alias");

	if (context_find_macro(build->context, macro))
		alias = build_call_macro(build, macro, 2, value_is_absent(alias) ? NONE : alias,
		                         context_get(build->context, "model"));
	if (!value_is_true(alias))
		return build->node->name;
	return string_strip(value_to_string(alias), NONE, STRIP_BOTH).string;
}

void
view_point_to_latest_version(Build *build)
{
	Resource *node;
	Build *pointer;

	if (!wants_pointer(build))
		return;

	node = palloc(sizeof(Resource));
	*node = *build->node;
	node->alias = pointer_alias(build);
	if (pg_strcasecmp(node->alias, build->node->alias) == 0)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
		        errmsg("latest_version_pointer needs the name \"%s\", which is the version's alias",
		               node->alias));

	pointer = build_open(build->task, node);
	pointer->sql = (SqlText){.text = psprintf("select * from %s", build_relation_name(build))};
	view_materialize(pointer);
	grants_withdraw(pointer);
	grants_give(pointer);
	build_record(pointer);
}
