/*
 * reuse_query.c
 *		All that a query's result depends on.
 *
 * The rewritten tree has views expanded and constants such as 'now' evaluated.  It refers to
 * tables, types and functions by OID, and those can change under it, so their definitions are
 * added.  Anything else that can vary is an obstacle.  The server's own test for mutability will
 * not do: it passes TABLESAMPLE, and takes a user's word that a function is IMMUTABLE.
 */
#include "postgres.h"

#include "base/compat.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/dependency.h"
#include "catalog/pg_am.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "executor/functions.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "base/citus.h"
#include "common/bytes.h"
#include "execute/reuse_function.h"
#include "execute/reuse_query.h"
#include "execute/reuse_rows.h"
#include "execute/sql.h"

/* Up to this size a fingerprint is taken whatever the query costs: reuse spares its children too.
 */
#define PAGES_ALWAYS_WORTHWHILE (256.0 * 1024 * 1024 / BLCKSZ)
#define MOST_PROOF_TO_QUERY_COST 2

typedef struct Survey
{
	QueryBasis *basis;
	List *functions;      /* OIDs of those seen */
	int relations_read;   /* so far, counting repeats */
	bool names_the_clock; /* in a text constant */
} Survey;

static bool survey_node(Node *node, Survey *survey);
static bool survey_function(Oid oid, void *arg);
static bool survey_type(Oid type, Survey *survey);

/* Returns true, which stops a tree walker. */
static pg_attribute_printf(2, 3) bool give_up(Survey *survey, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	survey->basis->obstacle = bytes_format(format, args);
	va_end(args);
	return true;
}

static bool
survey_columns(TupleDesc columns, Survey *survey)
{
	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		appendStringInfo(&survey->basis->code, "%s %u %d %u %d,",
		                 quote_identifier(NameStr(column->attname)), column->atttypid,
		                 column->atttypmod, column->attcollation, column->atthasmissing);
		if (column->attgenerated != '\0' && column->attgenerated != ATTRIBUTE_GENERATED_STORED)
			return give_up(survey, "it reads the virtual column %s", NameStr(column->attname));
		if (!column->attisdropped && column->atttypid >= FirstNormalObjectId &&
		    survey_type(column->atttypid, survey))
			return true;
	}
	return false;
}

static void
add_enum_labels(Oid type, StringInfo code)
{
	CatCList *labels = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(type));

	for (int i = 0; i < labels->n_members; i++)
	{
		Form_pg_enum label = (Form_pg_enum) GETSTRUCT(&labels->members[i]->tuple);

		appendStringInfo(code, "%u %s,", label->oid, quote_identifier(NameStr(label->enumlabel)));
	}
	ReleaseSysCacheList(labels);
}

/* Their text comes from the catalogs. */
static bool
is_object_name(Oid type)
{
	static const Oid types[] = {REGPROCOID,      REGPROCEDUREOID, REGOPEROID,       REGOPERATOROID,
	                            REGCLASSOID,     REGCOLLATIONOID, REGTYPEOID,       REGROLEOID,
	                            REGNAMESPACEOID, REGCONFIGOID,    REGDICTIONARYOID, ACLITEMOID};

	for (size_t i = 0; i < lengthof(types); i++)
	{
		if (type == types[i])
			return true;
	}
	return false;
}

static bool
survey_type(Oid type, Survey *survey)
{
	Oid element;
	Oid cast;

	if (list_member_oid(survey->basis->types, type))
		return false;
	survey->basis->types = lappend_oid(survey->basis->types, type);
	if (is_object_name(type))
		return give_up(survey, "it uses the type %s", format_type_be(type));
	if (OidIsValid(element = get_element_type(type)))
		return survey_type(element, survey);
	if (type < FirstNormalObjectId)
		return false;

	/* to_json() and its kin call this behind the tree's back. */
	if (find_coercion_pathway(JSONOID, type, COERCION_EXPLICIT, &cast) == COERCION_PATH_FUNC &&
	    survey_function(cast, survey))
		return true;

	switch (get_typtype(type))
	{
		case TYPTYPE_ENUM:
			add_enum_labels(type, &survey->basis->code);
			return false;
		case TYPTYPE_DOMAIN:
			return survey_type(getBaseType(type), survey);
		case TYPTYPE_RANGE:
			return survey_type(get_range_subtype(type), survey);
		case TYPTYPE_MULTIRANGE:
			return survey_type(get_multirange_range(type), survey);
		case TYPTYPE_COMPOSITE:
			return survey_columns(lookup_rowtype_tupdesc_copy(type, -1), survey);
		default:
			return false;
	}
}

static bool
survey_table(Oid oid, Survey *survey)
{
	Relation table = relation_open(oid, NoLock);
	bool has_rows = table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE;
	bool stop;

	if (citus_manages(oid))
		stop = give_up(survey, "it reads %s, which is distributed", qualified_name(oid));
	else if (has_rows &&
	         (table->rd_rel->relam != HEAP_TABLE_AM_OID || RELATION_IS_OTHER_TEMP(table)))
		stop = give_up(survey, "it reads %s, which is not an ordinary table", qualified_name(oid));
	else
		stop = survey_columns(RelationGetDescr(table), survey);

	if (has_rows)
	{
		int position = 0;

		survey->basis->tables = list_append_unique_oid(survey->basis->tables, oid);
		while (list_nth_oid(survey->basis->tables, position) != oid)
			position++;
		appendStringInfo(&survey->basis->code, "table %d,", position);
	}
	relation_close(table, NoLock);
	return stop;
}

static bool
survey_relation(RangeTblEntry *entry, Survey *survey)
{
	Oid oid = entry->relid;
	ListCell *cell;

	survey->relations_read++;
	if (oid < FirstNormalObjectId)
		return give_up(survey, "it reads the system's %s", qualified_name(oid));
	if (entry->tablesample)
		return give_up(survey, "it samples %s", qualified_name(oid));
	if (entry->securityQuals != NIL || check_enable_rls(oid, InvalidOid, true) == RLS_ENABLED)
		return give_up(survey, "%s has row-level security", qualified_name(oid));

	/* Whether a table has changed is only for those who may read it to know. */
	if (pg_class_aclcheck(oid, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		return give_up(survey, "the owner may not read all of %s", qualified_name(oid));
	if (entry->relkind == RELKIND_VIEW)
		return false;

	foreach(cell,
	        entry->inh ? find_all_inheritors(oid, AccessShareLock, NULL) : list_make1_oid(oid))
	{
		if (survey_table(lfirst_oid(cell), survey))
			return true;
	}

	/* A table is known by its storage, so that a test of staged rows holds once they are live. */
	entry->relid = InvalidOid;
	entry->alias = NULL;
	return false;
}

static bool
survey_tree(Node *tree, Survey *survey)
{
	if (survey_node(tree, survey))
		return true;
	appendStringInfoString(&survey->basis->code, nodeToString(tree));
	return false;
}

/* The analysed and rewritten statements of a function in SQL; NIL if they are not all queries. */
static List *
read_function_body(HeapTuple function)
{
	bool is_null;
	Datum body = SysCacheGetAttr(PROCOID, function, Anum_pg_proc_prosqlbody, &is_null);
	List *queries = NIL;
	ListCell *cell;

	if (is_null)
	{
		char *source =
		    TextDatumGetCString(SysCacheGetAttr(PROCOID, function, Anum_pg_proc_prosrc, &is_null));
		SQLFunctionParseInfoPtr parameters = prepare_sql_fn_parse_info(function, NULL, InvalidOid);

		foreach(cell, pg_parse_query(source))
		{
			if (!IsA(lfirst_node(RawStmt, cell)->stmt, SelectStmt))
				return NIL;
			queries =
			    list_concat(queries, pg_analyze_and_rewrite_withcb(
			                             lfirst(cell), source,
			                             (ParserSetupHook) sql_fn_parser_setup, parameters, NULL));
		}
	}
	else
	{
		Node *stored = stringToNode(TextDatumGetCString(body));

		foreach(cell, IsA(stored, List) ? linitial((List *) stored) : list_make1(stored))
		{
			AcquireRewriteLocks(lfirst(cell), true, false);
			queries = list_concat(queries, pg_rewrite_query(lfirst(cell)));
		}
	}
	return queries;
}

static bool
is_polymorphic(Form_pg_proc function)
{
	for (int i = 0; i < function->pronargs; i++)
	{
		if (IsPolymorphicType(function->proargtypes.values[i]))
			return true;
	}
	return false;
}

static bool
survey_sql_function(HeapTuple tuple, Survey *survey)
{
	Form_pg_proc function = (Form_pg_proc) GETSTRUCT(tuple);
	const char *name = NameStr(function->proname);
	int relations_before = survey->relations_read;
	List *body = NIL;
	bool is_null;
	Datum defaults = SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_proargdefaults, &is_null);

	if (function->prolang == SQLlanguageId && !function->prosecdef && !is_polymorphic(function) &&
	    heap_attisnull(tuple, Anum_pg_proc_proconfig, NULL))
		body = read_function_body(tuple);
	if (body == NIL)
		return give_up(survey, "it calls %s(), whose body cannot be analysed", name);

	appendStringInfo(&survey->basis->code, "function %u %d,", function->oid, function->proisstrict);
	if (survey_tree((Node *) body, survey) ||
	    (!is_null && survey_tree(stringToNode(TextDatumGetCString(defaults)), survey)))
		return true;

	/* Such a function reads with a snapshot of its own, and an IMMUTABLE one is run by the planner.
	 */
	if (function->provolatile != PROVOLATILE_STABLE && survey->relations_read > relations_before)
		return give_up(survey, "it calls %s(), which reads tables and is not STABLE", name);
	return false;
}

static bool
survey_function(Oid oid, void *arg)
{
	Survey *survey = arg;
	HeapTuple tuple;
	Form_pg_proc function;
	bool stop = false;

	if (list_member_oid(survey->functions, oid))
		return false;
	survey->functions = lappend_oid(survey->functions, oid);
	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(oid));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", oid);
	function = (Form_pg_proc) GETSTRUCT(tuple);

	if (oid < FirstUnpinnedObjectId)
	{
		survey->basis->parses_dates |= builtin_parses_dates(oid);
		if (!builtin_is_repeatable(function))
			stop = give_up(survey, "it calls %s()", NameStr(function->proname));
	}
	else if (function->prolang == ClanguageId && function->provolatile == PROVOLATILE_IMMUTABLE &&
	         OidIsValid(getExtensionOfObject(ProcedureRelationId, oid)))
		appendStringInfo(&survey->basis->code, "function %u %u,", oid,
		                 HeapTupleHeaderGetRawXmin(tuple->t_data));
	else
		stop = survey_sql_function(tuple, survey);
	ReleaseSysCache(tuple);
	return stop;
}

static bool
names_the_clock(const Const *constant)
{
	const char *next;

	if (constant->constisnull || TypeCategory(constant->consttype) != TYPCATEGORY_STRING ||
	    constant->constlen != -1)
		return false;
	for (next = TextDatumGetCString(constant->constvalue); *next; next++)
	{
		if (pg_strncasecmp(next, "now", strlen("now")) == 0 && !isalpha((unsigned char) next[3]))
			return true;
	}
	return false;
}

static bool
survey_query(Query *query, Survey *survey)
{
	if (query->commandType != CMD_SELECT || query->rowMarks != NIL)
		return give_up(survey, "it writes or locks rows");
	query_forget_permissions(query);
	query->constraintDeps = NIL;
	return query_tree_walker(query, survey_node, survey, QTW_EXAMINE_RTES_BEFORE);
}

static bool
survey_node(Node *node, Survey *survey)
{
	if (node == NULL)
		return false;
	if (check_functions_in_node(node, survey_function, survey))
		return true;

	switch (nodeTag(node))
	{
		case T_Query:
			return survey_query((Query *) node, survey);
		case T_RangeTblEntry:
			if (((RangeTblEntry *) node)->rtekind == RTE_NAMEDTUPLESTORE)
				return give_up(survey, "it reads rows that are not in a table");
			return ((RangeTblEntry *) node)->rtekind == RTE_RELATION &&
			       survey_relation((RangeTblEntry *) node, survey);
		case T_SQLValueFunction:
			return give_up(survey, "it uses the current time, role or schema");
		case T_Var:
			if (((Var *) node)->varattno < 0)
				return give_up(survey, "it reads a system column");
			return survey_type(exprType(node), survey);
		case T_Const:
			survey->names_the_clock |= names_the_clock((Const *) node);
			return survey_type(exprType(node), survey);
		case T_Param:
		case T_FuncExpr:
		case T_OpExpr:
		case T_RelabelType:
		case T_CoerceViaIO:
		case T_CoerceToDomain:
		case T_ArrayCoerceExpr:
		case T_ConvertRowtypeExpr:
		case T_RowExpr:
		case T_FieldSelect:
			if (survey_type(exprType(node), survey))
				return true;
			break;
		default:
			break;
	}
	return expression_tree_walker(node, survey_node, survey);
}

static double
pages_to_fingerprint(const List *tables, bool is_rough)
{
	double pages = 0;
	ListCell *cell;

	foreach(cell, tables)
		pages += fingerprint_page_count(lfirst_oid(cell), is_rough);
	return pages;
}

/* A query may reach a few rows of a vast table by an index. */
static bool
is_cheaper_than_proof(const Query *query, const List *tables)
{
	double pages;

	if (pages_to_fingerprint(tables, true) < PAGES_ALWAYS_WORTHWHILE)
		return false;
	pages = pages_to_fingerprint(tables, false);
	return pages >= PAGES_ALWAYS_WORTHWHILE &&
	       pages * seq_page_cost > MOST_PROOF_TO_QUERY_COST * query_estimate_cost(query);
}

QueryBasis *
basis_of_query(const Query *query)
{
	Survey survey = {.basis = palloc0(sizeof(QueryBasis))};

	initStringInfo(&survey.basis->code);
	if (query == NULL ||
	    survey_tree((Node *) pg_rewrite_query(copyObject(unconstify(Query *, query))), &survey))
		return survey.basis;
	if (survey.basis->parses_dates && survey.names_the_clock)
		give_up(&survey, "it may read the text \"now\" as a time");
	else if (is_cheaper_than_proof(query, survey.basis->tables))
		give_up(&survey, "running it is quicker than checking its large inputs");
	return survey.basis;
}

void
basis_add_columns(QueryBasis *basis, Oid table)
{
	survey_table(table, &(Survey){.basis = basis});
}
