/*
 * dependents.c
 *		What is attached to a relation or built upon it, and the SQL that would make each again.
 */
#include "postgres.h"

#include "base/compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/index.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_policy.h"
#include "catalog/pg_publication_rel.h"
#include "catalog/pg_rewrite.h"
#include "catalog/pg_statistic_ext.h"
#include "catalog/pg_trigger.h"
#include "commands/comment.h"
#include "rewrite/rewriteSupport.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "catalog/access.h"
#include "execute/build.h"
#include "execute/dependents.h"

static const char *const default_sql =
    "SELECT format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s',"
    "              adrelid::regclass, attname, pg_get_expr(adbin, adrelid)) AS sql"
    "  FROM pg_attrdef AS d"
    "  JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum"
    " WHERE d.oid = $1";

static const char *const index_uses_sql =
    "SELECT concat(CASE WHEN indisreplident THEN format("
    "                  '; ALTER TABLE %s REPLICA IDENTITY USING INDEX %I',"
    "                  indrelid::regclass, relname) END,"
    "              CASE WHEN indisclustered THEN format("
    "                  '; ALTER TABLE %s CLUSTER ON %I', indrelid::regclass, relname) END) AS sql"
    "  FROM pg_index"
    "  JOIN pg_class AS c ON c.oid = indexrelid"
    " WHERE indexrelid = $1";

static const char *const statistics_sql = "SELECT pg_get_statisticsobjdef($1) AS sql";

static const char *const policy_sql =
    "SELECT format('CREATE POLICY %I ON %s AS %s FOR %s TO %s', polname, polrelid::regclass,"
    "              CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,"
    "              CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT'"
    "                          WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,"
    "              (SELECT string_agg(CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END,"
    "                                 ', ')"
    "                 FROM unnest(polroles) AS role))"
    "       || concat(' USING (' || pg_get_expr(polqual, polrelid) || ')',"
    "                 ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')') AS sql"
    "  FROM pg_policy"
    " WHERE oid = $1";

#define FIRING_SQL(column)                                                                         \
	" CASE " column                                                                                \
	" WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA'"                                      \
	" WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE' END,"

static const char *const trigger_sql =
    "SELECT pg_get_triggerdef(oid) || CASE WHEN tgenabled = 'O' THEN '' ELSE"
    "       format('; ALTER TABLE %s %s TRIGGER %I', tgrelid::regclass," FIRING_SQL("tgenabled")
    "              tgname) END AS sql"
    "  FROM pg_trigger"
    " WHERE oid = $1";

static const char *const rule_sql =
    "SELECT pg_get_ruledef(oid) || CASE WHEN ev_enabled = 'O' THEN '' ELSE"
    "       format('; ALTER TABLE %s %s RULE %I', ev_class::regclass," FIRING_SQL("ev_enabled")
    "              rulename) END AS sql"
    "  FROM pg_rewrite"
    " WHERE oid = $1";

static const char *const publication_sql =
    "SELECT format('ALTER PUBLICATION %I ADD TABLE ONLY %s', pubname, prrelid::regclass)"
    "       || concat((SELECT ' (' || string_agg(quote_ident(attname), ', ') || ')'"
    "                    FROM pg_attribute"
    "                   WHERE attrelid = prrelid AND attnum = ANY (prattrs)),"
    "                 ' WHERE (' || pg_get_expr(prqual, prrelid) || ')') AS sql"
    "  FROM pg_publication_rel AS r"
    "  JOIN pg_publication AS p ON p.oid = prpubid"
    " WHERE r.oid = $1";

static const char *const view_sql = "SELECT pg_get_viewdef($1::oid) AS sql";

/* The kinds that a catalog has to itself, or nearly. */
typedef struct KindInfo
{
	Oid catalog;
	Oid oid_index;
	AttrNumber relation_column; /* of the catalog: what the object is attached to */
	const char *keyword;        /* for COMMENT ON */
	const char *const *definition_sql;
} KindInfo;

static const KindInfo kinds[DEPENDENT_OTHER + 1] = {
    [DEPENDENT_DEFAULT] = {AttrDefaultRelationId, AttrDefaultOidIndexId, Anum_pg_attrdef_adrelid,
                           NULL, &default_sql},
    [DEPENDENT_CONSTRAINT] = {ConstraintRelationId, ConstraintOidIndexId,
                              Anum_pg_constraint_conrelid, "CONSTRAINT"},
    [DEPENDENT_INDEX] = {.keyword = "INDEX"},
    [DEPENDENT_STATISTICS] = {StatisticExtRelationId, StatisticExtOidIndexId,
                              Anum_pg_statistic_ext_stxrelid, "STATISTICS", &statistics_sql},
    [DEPENDENT_POLICY] = {PolicyRelationId, PolicyOidIndexId, Anum_pg_policy_polrelid, "POLICY",
                          &policy_sql},
    [DEPENDENT_TRIGGER] = {TriggerRelationId, TriggerOidIndexId, Anum_pg_trigger_tgrelid, "TRIGGER",
                           &trigger_sql},
    [DEPENDENT_RULE] = {RewriteRelationId, RewriteOidIndexId, Anum_pg_rewrite_ev_class, "RULE",
                        &rule_sql},
    [DEPENDENT_PUBLICATION] = {PublicationRelRelationId, PublicationRelObjectIndexId,
                               Anum_pg_publication_rel_prrelid, NULL, &publication_sql},
    [DEPENDENT_FOREIGN_KEY] = {.keyword = "CONSTRAINT"},
    [DEPENDENT_INCOMING_KEY] = {.keyword = "CONSTRAINT"},
    [DEPENDENT_VIEW] = {.definition_sql = &view_sql},
};

/* NULL if it has just been dropped.  Every catalog has its OID first. */
static HeapTuple
get_row(Relation catalog, Oid index, Oid object)
{
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(object));
	scan = systable_beginscan(catalog, index, true, NULL, 1, &key);
	row = heap_copytuple(systable_getnext(scan));
	systable_endscan(scan);
	return row;
}

/* These return false for what is not to be listed. */
static bool
classify_constraint(Dependent *dependent, const FormData_pg_constraint *constraint, Oid relation)
{
	if (constraint->contype == CONSTRAINT_FOREIGN)
	{
		bool is_incoming = constraint->conrelid != relation;

		dependent->kind = is_incoming ? DEPENDENT_INCOMING_KEY : DEPENDENT_FOREIGN_KEY;
		dependent->other_table = is_incoming ? constraint->conrelid : constraint->confrelid;
		dependent->referenced_index = constraint->conindid;
		dependent->is_validated = constraint->convalidated;
		return !OidIsValid(constraint->conparentid);
	}
	if (constraint->conrelid != relation)
		dependent->kind = DEPENDENT_OTHER;

	/* NOT NULL has a row here only on newer servers, and a trigger's row goes with the trigger. */
	return constraint->contype == CONSTRAINT_CHECK || OidIsValid(constraint->conindid);
}

static bool
classify_view(Dependent *dependent, Oid relation)
{
	bool is_view = get_rel_relkind(dependent->relation) == RELKIND_VIEW;

	dependent->kind = is_view ? DEPENDENT_VIEW : DEPENDENT_MATERIALIZED_VIEW;
	ObjectAddressSet(dependent->address, RelationRelationId, dependent->relation);
	return dependent->relation != relation;
}

static bool
classify_relation(Dependent *dependent, Oid relation)
{
	Oid object = dependent->address.objectId;
	char relkind = get_rel_relkind(object);

	if (relkind == RELKIND_SEQUENCE)
		return false;
	if (relkind != RELKIND_INDEX && relkind != RELKIND_PARTITIONED_INDEX)
		return !get_rel_relispartition(object); /* a partition goes with its table */
	dependent->kind = DEPENDENT_INDEX;
	dependent->relation = IndexGetRelation(object, false);
	if (dependent->relation != relation)
		dependent->kind = DEPENDENT_OTHER;
	return !OidIsValid(get_index_constraint(object));
}

static bool
classify_by_row(Dependent *dependent, HeapTuple row, Oid relation)
{
	if (dependent->kind == DEPENDENT_CONSTRAINT)
		return classify_constraint(dependent, (Form_pg_constraint) GETSTRUCT(row), relation);
	if (dependent->kind == DEPENDENT_RULE &&
	    namestrcmp(&((Form_pg_rewrite) GETSTRUCT(row))->rulename, ViewSelectRuleName) == 0)
		return classify_view(dependent, relation);
	if (dependent->relation != relation)
		dependent->kind = DEPENDENT_OTHER;

	/* An internal trigger, such as Citus's, goes with its table. */
	return dependent->kind != DEPENDENT_TRIGGER ||
	       !((Form_pg_trigger) GETSTRUCT(row))->tgisinternal;
}

static bool
classify(Dependent *dependent, Oid relation)
{
	DependentKind kind = 0;
	Relation catalog;
	HeapTuple row;
	bool is_null;

	while (kind < DEPENDENT_OTHER && kinds[kind].catalog != dependent->address.classId)
		kind++;
	dependent->kind = kind;
	if (dependent->address.classId == RelationRelationId)
		return classify_relation(dependent, relation);
	if (kind == DEPENDENT_OTHER)
		return true;

	catalog = table_open(kinds[kind].catalog, AccessShareLock);
	row = get_row(catalog, kinds[kind].oid_index, dependent->address.objectId);
	if (row)
		dependent->relation = DatumGetObjectId(
		    heap_getattr(row, kinds[kind].relation_column, RelationGetDescr(catalog), &is_null));
	table_close(catalog, AccessShareLock);
	return row && classify_by_row(dependent, row, relation);
}

/* Adds a Dependent, not yet classified, for each record in pg_depend. */
static List *
add_references(List *found, Oid catalog, Oid object)
{
	Relation dependencies = table_open(DependRelationId, AccessShareLock);
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
	            ObjectIdGetDatum(catalog));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
	            ObjectIdGetDatum(object));
	scan = systable_beginscan(dependencies, DependReferenceIndexId, true, NULL, 2, keys);
	while (HeapTupleIsValid(row = systable_getnext(scan)))
	{
		Form_pg_depend record = (Form_pg_depend) GETSTRUCT(row);
		Dependent *dependent;

		if (record->deptype != DEPENDENCY_NORMAL && record->deptype != DEPENDENCY_AUTO)
			continue;
		dependent = palloc0(sizeof(Dependent));
		ObjectAddressSubSet(dependent->address, record->classid, record->objid, record->objsubid);
		if (record->refobjsubid > 0)
			dependent->columns = bms_make_singleton(record->refobjsubid);
		found = lappend(found, dependent);
	}
	systable_endscan(scan);
	table_close(dependencies, AccessShareLock);
	return found;
}

static int
compare_dependents(const ListCell *a_cell, const ListCell *b_cell)
{
	const Dependent *a = lfirst(a_cell);
	const Dependent *b = lfirst(b_cell);

	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	if (a->address.objectId != b->address.objectId)
		return a->address.objectId < b->address.objectId ? -1 : 1;
	return a->address.objectSubId - b->address.objectSubId;
}

/* One Dependent for each object, with all its columns. */
static List *
merge_references(List *references)
{
	List *merged = NIL;
	ListCell *cell;

	list_sort(references, compare_dependents);
	foreach(cell, references)
	{
		Dependent *dependent = lfirst(cell);
		Dependent *last = merged ? llast(merged) : NULL;

		if (last && memcmp(&last->address, &dependent->address, sizeof(ObjectAddress)) == 0)
			last->columns = bms_join(last->columns, dependent->columns);
		else
			merged = lappend(merged, dependent);
	}
	return merged;
}

static List *
add_not_nulls(List *found, Oid relation)
{
	Relation table = relation_open(relation, AccessShareLock);

	for (int i = 0; i < RelationGetNumberOfAttributes(table); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table), i);
		Dependent *dependent;

		if (!column->attnotnull)
			continue;
		dependent = palloc(sizeof(Dependent));
		*dependent = (Dependent){.kind = DEPENDENT_NOT_NULL,
		                         .address = {RelationRelationId, relation, column->attnum},
		                         .name = dependent_not_null_name(NameStr(column->attname)),
		                         .relation = relation,
		                         .columns = bms_make_singleton(column->attnum)};
		found = lappend(found, dependent);
	}
	relation_close(table, AccessShareLock);
	return found;
}

char *
dependent_not_null_name(const char *column)
{
	return psprintf("NOT NULL on column %s", quote_identifier(column));
}

List *
dependents_of(Oid relation)
{
	Oid row_type = get_rel_type_id(relation);
	List *references = add_references(NIL, RelationRelationId, relation);
	List *found = NIL;
	ListCell *cell;

	references = add_references(references, TypeRelationId, row_type);
	references = add_references(references, TypeRelationId, get_array_type(row_type));
	foreach(cell, merge_references(references))
	{
		Dependent *dependent = lfirst(cell);
		const char *identity;

		if (!classify(dependent, relation) ||
		    (identity = getObjectIdentity(&dependent->address, true)) == NULL)
			continue;
		dependent->name =
		    psprintf("%s %s", getObjectTypeDescription(&dependent->address, true), identity);
		found = lappend(found, dependent);
	}
	if (get_rel_relkind(relation) != RELKIND_VIEW)
		found = add_not_nulls(found, relation);
	list_sort(found, compare_dependents);
	return found;
}

bool
dependent_is_attached(const Dependent *dependent)
{
	return dependent->kind <= DEPENDENT_FOREIGN_KEY;
}

bool
dependent_is_restorable(const Dependent *dependent)
{
	return dependent->kind <= DEPENDENT_VIEW &&
	       object_ownercheck(RelationRelationId, dependent->relation, GetUserId());
}

static const char *
column_of(const Dependent *not_null)
{
	return quote_identifier(
	    get_attname(not_null->relation, (AttrNumber) not_null->address.objectSubId, false));
}

static const char *
sql_from(const char *query, Oid object)
{
	return dict_get_string(catalog_row(query, value_int(object)), "sql");
}

char *
dependent_creation(const Dependent *dependent)
{
	Oid object = dependent->address.objectId;

	if (dependent->kind == DEPENDENT_NOT_NULL)
		return psprintf("ALTER TABLE %s ALTER COLUMN %s SET NOT NULL", qualified_name(object),
		                column_of(dependent));
	if (dependent->kind == DEPENDENT_INDEX)
		return pg_get_indexdef_string(object);
	if (dependent->address.classId == ConstraintRelationId)
		return pg_get_constraintdef_command(object);
	return pstrdup(sql_from(*kinds[dependent->kind].definition_sql, object));
}

Oid
dependent_index(const Dependent *dependent)
{
	if (dependent->kind == DEPENDENT_CONSTRAINT)
		return get_constraint_index(dependent->address.objectId);
	return dependent->kind == DEPENDENT_INDEX ? dependent->address.objectId : InvalidOid;
}

char *
dependent_definition(const Dependent *dependent)
{
	const ObjectAddress *address = &dependent->address;
	const char *keyword = kinds[dependent->kind].keyword;
	const char *comment = keyword ? GetComment(address->objectId, address->classId, 0) : NULL;
	Oid index = dependent_index(dependent);
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfoString(&sql, dependent_creation(dependent));
	if (OidIsValid(index))
		appendStringInfoString(&sql, sql_from(index_uses_sql, index));
	if (comment)
		appendStringInfo(&sql, "; COMMENT ON %s %s IS %s", keyword,
		                 getObjectIdentity(address, false), quote_literal_cstr(comment));
	return sql.data;
}

/* NULL for what is only ever dropped along with its column, or is not copied to other nodes. */
static const char *
drop_statement(const Dependent *dependent)
{
	const char *keyword =
	    dependent->kind == DEPENDENT_VIEW ? "VIEW" : kinds[dependent->kind].keyword;

	if (dependent->address.classId == ConstraintRelationId)
		return psprintf("ALTER TABLE %s DROP CONSTRAINT %s", qualified_name(dependent->relation),
		                quote_identifier(get_constraint_name(dependent->address.objectId)));
	return keyword ? psprintf("DROP %s %s", keyword, getObjectIdentity(&dependent->address, false))
	               : NULL;
}

void
dependent_drop(const Dependent *dependent)
{
	const char *statement;

	if (dependent->kind == DEPENDENT_NOT_NULL)
		run_sql("ALTER TABLE %s ALTER COLUMN %s DROP NOT NULL", qualified_name(dependent->relation),
		        column_of(dependent));
	else if (relation_is_on_other_nodes(dependent->relation) &&
	         (statement = drop_statement(dependent)) != NULL)
		run_sql("%s", statement);
	else
		performDeletion(&dependent->address, DROP_RESTRICT, 0);
	CommandCounterIncrement();
}
