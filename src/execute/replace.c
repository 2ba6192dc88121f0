/*
 * replace.c
 *		Putting a new relation in the place of another, which hands on all that it can.
 */
#include "postgres.h"

#include "base/compat.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "commands/comment.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "execute/breakage.h"
#include "execute/declarations.h"
#include "execute/detach.h"
#include "execute/kept.h"
#include "execute/publish.h"
#include "execute/replace.h"

/* Of a relation or of one column. */
typedef struct Holding
{
	const char *column;
	Acl *grants; /* NULL for the default */
	char *comment;
} Holding;

struct Legacy
{
	Form_pg_class class;
	Holding own;
	List *columns;
};

/* Where the grants of a relation, or of one of its columns, are kept. */
typedef struct AclCell
{
	Oid catalog;
	int cache;
	HeapTuple row;
	int attribute;
} AclCell;

static AclCell
find_acl(Oid relation, AttrNumber column)
{
	if (column == InvalidAttrNumber)
		return (AclCell){RelationRelationId, RELOID, relation_class_row(relation),
		                 Anum_pg_class_relacl};
	return (AclCell){AttributeRelationId, ATTNUM, SearchSysCacheCopyAttNum(relation, column),
	                 Anum_pg_attribute_attacl};
}

static Acl *
read_acl(AclCell cell)
{
	bool is_null;
	Datum acl = SysCacheGetAttr(cell.cache, cell.row, (AttrNumber) cell.attribute, &is_null);

	return is_null ? NULL : DatumGetAclPCopy(acl);
}

bool
relation_has_grants(Oid relation)
{
	return read_acl(find_acl(relation, InvalidAttrNumber)) != NULL;
}

/* GRANT could not keep the grantors, on which later revocations depend. */
static void
write_acl(Oid relation, AttrNumber column, Acl *acl, bool merge)
{
	Oid owner = relation_class(relation)->relowner;
	AclCell cell = find_acl(relation, column);
	Acl *present = read_acl(cell);
	Oid *old_roles;
	Oid *new_roles;
	int old_count = aclmembers(present, &old_roles);
	int new_count;
	Relation catalog;
	HeapTuple row;

	if (merge)
		acl = aclmerge(acl, present, owner);
	if (acl == NULL && present == NULL)
		return;

	catalog = table_open(cell.catalog, RowExclusiveLock);
	row = heap_modify_tuple_by_cols(cell.row, RelationGetDescr(catalog), 1, &cell.attribute,
	                                &(Datum){PointerGetDatum(acl)}, &(bool){acl == NULL});
	CatalogTupleUpdate(catalog, &row->t_self, row);
	table_close(catalog, RowExclusiveLock);

	new_count = aclmembers(acl, &new_roles);
	updateAclDependencies(RelationRelationId, relation, column, owner, old_count, old_roles,
	                      new_count, new_roles);
	CommandCounterIncrement();
}

void
relation_revoke_all(Oid relation)
{
	write_acl(relation, InvalidAttrNumber, NULL, false);
}

static Holding
read_holding(Oid relation, AttrNumber column)
{
	return (Holding){.grants = read_acl(find_acl(relation, column)),
	                 .comment = GetComment(relation, RelationRelationId, column)};
}

static void
give_holding(const Holding *holding, Oid heir, AttrNumber column, bool merge)
{
	write_acl(heir, column, holding->grants, merge);
	if (holding->comment && !GetComment(heir, RelationRelationId, column))
		CreateComments(heir, RelationRelationId, column, holding->comment);
	CommandCounterIncrement();
}

Legacy *
legacy_read(Oid relation)
{
	TupleDesc layout = relation_layout(relation);
	Legacy *legacy = palloc(sizeof(Legacy));

	*legacy = (Legacy){.class = relation_class(relation),
	                   .own = read_holding(relation, InvalidAttrNumber)};
	for (int i = 0; i < layout->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(layout, i);
		Holding *holding;

		if (column->attisdropped)
			continue;
		holding = palloc(sizeof(Holding));
		*holding = read_holding(relation, column->attnum);
		holding->column = NameStr(column->attname);
		if (holding->grants || holding->comment)
			legacy->columns = lappend(legacy->columns, holding);
	}
	return legacy;
}

static Fate
fate_in_replacement(const Build *build, const Dependent *dependent, const void *relation)
{
	if (*(const Oid *) relation == build->relation && made_is_ours(build, dependent))
		return FATE_DISCARD;
	if (dependent->kind == DEPENDENT_PUBLICATION)
		breakage_refuse(build, dependent, "Subscribers cannot follow a table that is replaced.");
	return FATE_DETACH_LATE;
}

Legacy *
legacy_take(Build *build, Oid relation)
{
	publish_lock_relations(build, publish_with_views(relation));
	detach_dependents(build, relation, fate_in_replacement, &relation);
	if (relation == build->relation)
		made_forget_all(build);
	return legacy_read(relation);
}

void
legacy_give_columns(const Legacy *legacy, Oid heir, bool merge)
{
	ListCell *cell;

	foreach(cell, legacy->columns)
	{
		const Holding *holding = lfirst(cell);
		AttrNumber column = get_attnum(heir, holding->column);

		if (column > 0)
			give_holding(holding, heir, column, merge);
	}
}

/* Grants without the policies that limit them would show every row. */
static void
give_row_security(const FormData_pg_class *old, Oid heir)
{
	char relkind = get_rel_relkind(heir);

	if (!old->relrowsecurity)
		return;
	if (relkind != RELKIND_RELATION && relkind != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		        errmsg("cannot make a view of %s: it has row-level security", qualified_name(heir)),
		        errhint("Disable that, and drop its policies, first."));
	run_sql("ALTER TABLE %s ENABLE ROW LEVEL SECURITY%s", qualified_name(heir),
	        old->relforcerowsecurity ? ", FORCE ROW LEVEL SECURITY" : "");
}

void
legacy_give(const Legacy *legacy, Oid heir, bool merge)
{
	if (relation_class(heir)->relowner != legacy->class->relowner)
		run_sql("ALTER TABLE %s OWNER TO %s", qualified_name(heir),
		        quote_identifier(GetUserNameFromId(legacy->class->relowner, false)));
	give_row_security(legacy->class, heir);
	give_holding(&legacy->own, heir, InvalidAttrNumber, merge);
	legacy_give_columns(legacy, heir, merge);
}

void
relation_replace(Build *build, void (*create)(Build *build, void *arg), void *arg)
{
	const Legacy *legacy = NULL;

	publish_reserve(build);
	if (OidIsValid(build->relation))
	{
		legacy = legacy_take(build, build->relation);
		kept_save(build, true);
		run_sql("DROP %s %s", relation_keyword(build->relation), build_relation_name(build));
	}
	create(build, arg);
	build_find_relation(build);
	build->rebuilt = true;
	if (legacy)
		legacy_give(legacy, build->relation, false);
}
