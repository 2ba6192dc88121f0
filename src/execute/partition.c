/*
 * partition.c
 *		Building partitioned tables, and replacing their partitions whole.
 *
 * Each leaf that changes is treated as table.c treats a table: its rows go into a twin, and once
 * all the twins are tested they hand over their storage under one lock.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_publication.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/ruleutils.h"

#include "base/compat.h"
#include "execute/declarations.h"
#include "execute/partition.h"
#include "execute/partition_route.h"
#include "execute/partition_sort.h"
#include "execute/publish.h"
#include "execute/statistics.h"
#include "execute/swap.h"
#include "execute/table.h"
#include "manifest/config.h"

/* The partition_by with which the table was made. */
#define SETTING_NOTE "partition_by"

static const char *const leaves_sql =
    "SELECT DISTINCT tableoid::pg_catalog.int8 FROM %s AS dbt_internal_dest WHERE (%s\n)%s";

static const char *const rows_sql = "SELECT FROM %s AS dbt_internal_dest WHERE (%s\n) %s LIMIT 1";

static bool
is_configured(const Build *build)
{
	return build->relkind == RELKIND_PARTITIONED_TABLE &&
	       !value_is_absent(dict_get(build->notes, SETTING_NOTE));
}

static bool
is_by_hand(const Build *build)
{
	return build->relkind == RELKIND_PARTITIONED_TABLE && !is_configured(build);
}

bool
partition_is_wanted(const Build *build)
{
	return is_by_hand(build) || !value_is_absent(partition_setting(build->node));
}

List *
partition_leaves(Oid table)
{
	List *leaves = NIL;
	ListCell *cell;

	foreach(cell, find_all_inheritors(table, NoLock, NULL))
	{
		if (get_rel_relkind(lfirst_oid(cell)) != RELKIND_PARTITIONED_TABLE)
			leaves = lappend_oid(leaves, lfirst_oid(cell));
	}
	return leaves;
}

/* Whether nothing but readers would notice that its rows have been swapped. */
static bool
is_unobserved(const Build *build, Oid relid)
{
	Relation table = table_open(relid, ShareUpdateExclusiveLock);
	const TupleConstr *constraints = RelationGetDescr(table)->constr;
	PublicationDesc publications;
	const PublicationActions *sent = &publications.pubactions;
	bool is_plain =
	    relid == build->relation || (relation_is_plain_heap(relid) &&
	                                 table->rd_rel->relpersistence == stage_persistence(build));

	RelationBuildPublicationDesc(table, &publications);
	is_plain = is_plain && table->trigdesc == NULL && table->rd_rules == NULL && !sent->pubinsert &&
	           !sent->pubdelete && !(constraints != NULL && constraints->has_generated_stored);
	table_close(table, NoLock);
	return is_plain && object_ownercheck(RelationRelationId, relid, GetUserId()) &&
	       check_enable_rls(relid, InvalidOid, false) != RLS_ENABLED;
}

static bool
can_swap(const Build *build, const List *leaves)
{
	ListCell *cell;

	foreach(cell, leaves)
	{
		if (!is_unobserved(build, lfirst_oid(cell)))
			return false;
	}
	return is_unobserved(build, build->relation);
}

/* The swap checks nothing, so the twin gets the leaf's constraints as well as its indexes. */
static void
copy_attachments(Oid leaf, Oid twin)
{
	ListCell *cell;

	foreach(cell, dependents_of(leaf))
	{
		const Dependent *dependent = lfirst(cell);

		if (dependent->kind == DEPENDENT_NOT_NULL || dependent->kind == DEPENDENT_CONSTRAINT ||
		    dependent->kind == DEPENDENT_INDEX)
			stage_apply(twin, &(SqlText){.text = dependent_creation(dependent)});
	}
}

static SqlText
union_of(const Build *build, const List *tables)
{
	const char *columns = column_list(relation_live_columns(build->relation));
	StringInfoData query;
	ListCell *cell;

	initStringInfo(&query);
	foreach(cell, tables)
		appendStringInfo(&query, "%sSELECT %s FROM %s", query.len > 0 ? " UNION ALL " : "", columns,
		                 qualified_name(lfirst_oid(cell)));
	return (SqlText){.text = query.data};
}

/* Runs the gates on a view of the twins and of the leaves that stay as they are. */
static void
preview(Build *build, const List *leaves, const List *twins)
{
	const char *name = stage_name(node_table_name(build->node));
	List *parts =
	    list_concat(list_difference_oid(partition_leaves(build->relation), leaves), twins);
	Oid view;

	run_sql("CREATE VIEW %s AS %s", quote_qualified_identifier(node_schema_name(build->node), name),
	        union_of(build, parts).text);
	view = query_find_relation(node_schema_name(build->node), name);
	gates_preview(build, view);
	stage_drop(view);
}

/* The first leaves may have their twins already. */
static List *
add_twins(const Build *build, const List *leaves, List *twins)
{
	const ListCell *leaf;

	partition_check_lock_space(2 * list_length(leaves));
	for_each_from(leaf, leaves, list_length(twins))
		twins = lappend_oid(twins, stage_create_twin(build, lfirst_oid(leaf),
		                                             relation_layout(lfirst_oid(leaf)),
		                                             stage_persistence(build)));
	return twins;
}

/* Adds the rows to the twins and tests those, and then locks the leaves for the swap. */
static void
stage_leaves(Build *build, const StagedTable *rows, const List *leaves, const List *twins)
{
	const ListCell *leaf;
	const ListCell *twin;

	partition_route_rows(build->relation, rows, leaves, twins);
	forboth(leaf, leaves, twin, twins)
		copy_attachments(lfirst_oid(leaf), lfirst_oid(twin));
	statistics_gather_parts(twins);
	if (build->gates != NIL && leaves != NIL)
		preview(build, leaves, twins);

	/* The table too, or a reader could plan before the swap and miss a new partition. */
	publish_lock_relations(build, lcons_oid(build->relation, list_copy(leaves)));
}

static void
swap_leaves(const List *leaves, const List *twins)
{
	const ListCell *leaf;
	const ListCell *twin;

	forboth(leaf, leaves, twin, twins)
		swap_publish(lfirst_oid(leaf), lfirst_oid(twin));
}

/* Naming the bounds of the known leaves lets the planner skip those. */
static List *
add_leaves_with_rows(const Build *build, List *known, const char *condition)
{
	StringInfoData elsewhere;
	ListCell *cell;
	const char *sql;
	Value found;

	initStringInfo(&elsewhere);
	foreach(cell, known)
	{
		if (get_partition_qual_relid(lfirst_oid(cell)) == NULL)
			return known;
		appendStringInfo(&elsewhere, " AND NOT %s",
		                 pg_get_partconstrdef_string(lfirst_oid(cell), "dbt_internal_dest"));
	}
	sql = psprintf(leaves_sql, build_relation_name(build), condition, elsewhere.data);
	found = query_fetch(&(SqlText){sql}).rows;
	list_each(row, found)
		known = list_append_unique_oid(known, (Oid) list_items(*row)[0].integer);
	return known;
}

static List *
simplified(Node *condition)
{
	return make_ands_implicit(
	    canonicalize_qual((Expr *) eval_const_expressions(NULL, condition), false));
}

/* The leaf is not read if its bounds prove it. */
static bool
all_rows_meet(Oid leaf, const char *condition)
{
	const Query *query =
	    query_analyze(&(SqlText){psprintf(rows_sql, qualified_name(leaf), condition, "")});

	return predicate_implied_by(simplified(query->jointree->quals),
	                            simplified((Node *) get_partition_qual_relid(leaf)), false) ||
	       run_sql(rows_sql, qualified_name(leaf), condition, "IS NOT TRUE").row_count == 0;
}

static bool
has_all_columns(Oid table, const StagedTable *rows)
{
	TupleDesc columns = relation_live_columns(table);

	for (int i = 0; i < columns->natts; i++)
	{
		if (get_attnum(rows->relation, NameStr(TupleDescAttr(columns, i)->attname)) ==
		    InvalidAttrNumber)
			return false;
	}
	return true;
}

List *
partition_find_replaceable(Build *build, const StagedTable *rows, const char *condition)
{
	List *leaves;
	ListCell *cell;

	if (!has_all_columns(build->relation, rows) || !can_swap(build, NIL))
		return NIL;

	/* Other writers wait from here on: a row that one added to a leaf would be lost with it. */
	LockRelationOid(build->relation, ShareRowExclusiveLock);
	leaves = add_leaves_with_rows(build, partition_route_leaves(build->relation, rows), condition);
	if (!can_swap(build, leaves))
		return NIL;
	foreach(cell, leaves)
	{
		LockRelationOid(lfirst_oid(cell), ShareRowExclusiveLock);
		if (!all_rows_meet(lfirst_oid(cell), condition))
			return NIL;
	}
	return leaves;
}

void
partition_replace(Build *build, const StagedTable *rows, const List *leaves)
{
	List *twins = add_twins(build, leaves, NIL);

	stage_leaves(build, rows, leaves, twins);
	swap_leaves(leaves, twins);
}

static Value
setting_built_with(const Build *build)
{
	return is_configured(build) ? dict_get(build->notes, SETTING_NOTE) : UNDEFINED;
}

/* A table partitioned by hand gets partitions only from a config that fits it. */
static bool
fits_table(const Scheme *scheme, Oid table)
{
	Datum key = DirectFunctionCall1(pg_get_partkeydef, ObjectIdGetDatum(table));

	return strcmp(partition_scheme_clause(scheme), TextDatumGetCString(key)) == 0 &&
	       !OidIsValid(get_default_partition_oid(table));
}

void
partition_prepare(Build *build, const StagedTable *rows)
{
	Value setting = partition_setting(build->node);
	const Scheme *scheme;

	if (!is_by_hand(build) && !value_equals(setting, setting_built_with(build)))
	{
		invocation_warn(build->task->invocation, "PartitioningChanged",
		                config_place(build->node, "partition_by"),
		                "the change to partition_by of model \"%s\" waits for a full refresh",
		                build->node->name);
		setting = setting_built_with(build);
	}
	if (value_is_absent(setting))
		return;

	scheme = partition_scheme_read(build->node, setting, relation_layout(rows->relation));
	if (is_configured(build) || fits_table(scheme, build->relation))
		partition_scheme_create_missing(build, build->relation,
		                                partition_scheme_divide(scheme, rows), 0);
}

const char *
partition_condition(const Build *build, const StagedTable *rows)
{
	Value setting = partition_setting(build->node);
	const Scheme *scheme;
	StringInfoData condition;
	ListCell *cell;

	if (value_is_absent(setting))
		return NULL;
	scheme = partition_scheme_read(build->node, setting, relation_layout(rows->relation));

	initStringInfo(&condition);
	appendStringInfoString(&condition, "false");
	foreach(cell, partition_scheme_divide(scheme, rows))
		appendStringInfo(&condition, " OR %s", ((const Partition *) lfirst(cell))->condition);
	return condition.data;
}

static void
take_name(Build *build, void *staged)
{
	run_sql("ALTER TABLE %s RENAME TO %s", qualified_name(*(Oid *) staged),
	        quote_identifier(node_table_name(build->node)));
}

/* Nobody can see the new table before the commit, so its leaves need no twins. */
static int64
create_anew(Build *build, const Scheme *scheme, TupleDesc columns, const RowSource *source)
{
	RangeVar *name = build_range_var(build);
	SqlText shape = {
	    psprintf("CREATE TABLE t () PARTITION BY %s", partition_scheme_clause(scheme))};
	List *partitions;
	int64 row_count;
	ListCell *cell;
	Oid table;

	name->relname = stage_name(name->relname);
	table = stage_create_by_sql(name, columns,
	                            castNode(CreateStmt, query_parse(&shape)->stmt)->partspec);
	row_count = partition_sort_anew(build, table, scheme, source, &partitions);
	statistics_gather(table);
	if (OidIsValid(build->relation))
		gates_preview(build, table);

	relation_replace(build, take_name, &table);
	foreach(cell, partitions)
	{
		const Partition *partition = lfirst(cell);

		run_sql("ALTER TABLE %s RENAME TO %s", qualified_name(partition->created),
		        quote_identifier(partition_choose_name(table, partition)));
	}
	declarations_apply(build);
	dict_set(build->notes, SETTING_NOTE, value_copy(partition_setting(build->node)));
	return row_count;
}

static void
swap_all_leaves(Build *build, const StagedTable *rows, const List *leaves, const List *twins)
{
	ListCell *cell;

	stage_leaves(build, rows, leaves, twins);
	made_clear(build);
	swap_leaves(leaves, twins);
	foreach(cell, is_configured(build) && !partition_is_hashed(build->node) ? leaves : NIL)
	{
		if (relation_class(lfirst_oid(cell))->relpages == 0)
			run_sql("DROP TABLE %s", qualified_name(lfirst_oid(cell)));
	}
	declarations_apply(build);
	build->needs_analysis = true;
}

static bool
keeps_definition(Build *build, TupleDesc columns)
{
	TupleDesc present = relation_live_columns(build->relation);

	return present->natts == columns->natts && columns_begin_with(present, columns) &&
	       !declarations_changed(build);
}

static int64
refill(Build *build, TupleDesc columns, SqlText rows)
{
	RowSource source = rows_of_query(&rows);

	return table_rebuild(build, columns, &source);
}

static int64
rebuild_leaves(Build *build, TupleDesc columns, const RowSource *source)
{
	List *leaves = partition_leaves(build->relation);
	List *twins = add_twins(build, leaves, NIL);
	StagedTable others = partition_sort_into(build, source, leaves, twins);

	partition_prepare(build, &others);
	leaves = list_concat_unique_oid(leaves, partition_leaves(build->relation));
	if (can_swap(build, leaves))
	{
		swap_all_leaves(build, &others, leaves, add_twins(build, leaves, twins));
		return others.row_count;
	}

	/* A new leaf can differ from the old ones: the default access method may have changed. */
	build->scratch = list_concat(build->scratch, twins);
	return refill(build, columns, union_of(build, lappend_oid(twins, others.relation)));
}

int64
partition_build(Build *build, TupleDesc columns, const RowSource *source)
{
	Value setting = partition_setting(build->node);
	const Scheme *scheme =
	    value_is_absent(setting) ? NULL : partition_scheme_read(build->node, setting, columns);
	bool is_same = build->relkind == RELKIND_PARTITIONED_TABLE && keeps_definition(build, columns);
	StagedTable rows;

	if (!is_by_hand(build) && !(is_same && value_equals(setting, setting_built_with(build))))
		return create_anew(build, scheme, columns, source);
	if (is_same && can_swap(build, partition_leaves(build->relation)))
		return rebuild_leaves(build, columns, source);

	rows = stage_scratch(build, source);
	partition_prepare(build, &rows);
	return refill(build, columns, (SqlText){psprintf("TABLE %s", qualified_name(rows.relation))});
}
