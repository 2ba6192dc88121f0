/*
 * stage.c
 *		Tables that hold new rows until they are published or merged.
 */
#include "postgres.h"

#include "base/compat.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/heap.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "catalog/toasting.h"
#include "commands/tablespace.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"

#include "execute/contract.h"
#include "execute/distribution.h"
#include "execute/stage.h"
#include "execute/statistics.h"

typedef struct TableSpec
{
	const char *name;
	Oid namespace;
	Oid tablespace;
	Oid owner;
	char persistence;
	Datum options;
	Oid replaces; /* for pg_class.relrewrite */
	Datum toast_options;
} TableSpec;

static char *
name_prefix(void)
{
	return psprintf("xf%dn", MyProcPid);
}

char *
stage_name(const char *real_name)
{
	static uint32 counter;
	char *name = psprintf("%s%u_%s", name_prefix(), ++counter, real_name);

	name[pg_mbcliplen(name, (int) strlen(name), NAMEDATALEN - 1)] = '\0';
	return name;
}

char *
stage_restore_names(const char *message)
{
	const char *prefix = name_prefix();
	StringInfoData out;
	const char *found;

	initStringInfo(&out);
	while ((found = strstr(message, prefix)) != NULL)
	{
		appendBinaryStringInfo(&out, message, (int) (found - message));
		message = found + strlen(prefix);
		message += strspn(message, "0123456789");
		message += *message == '_';
	}
	appendStringInfoString(&out, message);
	return out.data;
}

/* Goes below CREATE TABLE, which cannot copy dropped columns and would fire event triggers. */
static Oid
create_heap(TupleDesc columns, const TableSpec *spec)
{
	Oid relation = heap_create_with_catalog(
	    spec->name, spec->namespace, spec->tablespace, InvalidOid, InvalidOid, InvalidOid,
	    spec->owner, HEAP_TABLE_AM_OID, columns, NIL, RELKIND_RELATION, spec->persistence, false,
	    false, ONCOMMIT_NOOP, spec->options, false, false, true, spec->replaces, NULL);

	CommandCounterIncrement();
	NewHeapCreateToastTable(relation, spec->toast_options, AccessExclusiveLock, spec->replaces);
	return relation;
}

char
stage_persistence(const Build *build)
{
	return value_is_true(dict_get(build->node->config, "unlogged")) ? RELPERSISTENCE_UNLOGGED
	                                                                : RELPERSISTENCE_PERMANENT;
}

static Oid
creation_namespace(const Build *build)
{
	return RangeVarGetAndCheckCreationNamespace(build_range_var(build), NoLock, NULL);
}

/* Logical decoding skips a table that says it is a rewrite of another, whichever that is. */
Oid
stage_create_twin(const Build *build, Oid relation, TupleDesc layout, char persistence)
{
	Form_pg_class live = OidIsValid(relation) ? relation_class(relation) : NULL;
	TableSpec spec = {.name = build->aside_name ? build->aside_name
	                                            : stage_name(node_table_name(build->node)),
	                  .namespace = live ? live->relnamespace : creation_namespace(build),
	                  .owner = live ? live->relowner : GetUserId(),
	                  .persistence = persistence,
	                  .replaces = live ? relation : RelationRelationId};

	if (live && live->relkind == RELKIND_RELATION && live->relam == HEAP_TABLE_AM_OID)
	{
		spec.tablespace = live->reltablespace;
		spec.options = relation_options(relation);
		spec.toast_options = relation_options(live->reltoastrelid);
	}
	else
		spec.tablespace = GetDefaultTablespace(persistence, false);
	return create_heap(layout, &spec);
}

Oid
stage_create_private(Oid namespace, const char *name, TupleDesc layout, Oid owner)
{
	return create_heap(layout, &(TableSpec){.name = name,
	                                        .namespace = namespace,
	                                        .owner = owner,
	                                        .persistence = RELPERSISTENCE_PERMANENT});
}

StagedTable
stage_local(Build *build, const RowSource *source)
{
	TableSpec spec = {.name = stage_name(node_table_name(build->node)),
	                  .namespace = creation_namespace(build),
	                  .tablespace = GetDefaultTablespace(RELPERSISTENCE_UNLOGGED, false),
	                  .owner = GetUserId(),
	                  .persistence = RELPERSISTENCE_UNLOGGED};
	StagedTable table = {.schema = node_schema_name(build->node)};

	table.relation = create_heap(contract_columns(build, source->columns), &spec);
	table.name = get_rel_name(table.relation);
	build->scratch = lappend_oid(build->scratch, table.relation);
	table.row_count = stage_fill(table.relation, source);
	statistics_gather_roughly(table.relation);
	return table;
}

StagedTable
stage_scratch_by(Build *build, const RowSource *source, const char *column)
{
	StagedTable table;

	if (!citus_manages(build->relation))
		return stage_local(build, source);
	table =
	    distribution_stage_beside(build, contract_columns(build, source->columns), source, column);
	build->scratch = lappend_oid(build->scratch, table.relation);
	return table;
}

Oid
stage_create_by_sql(RangeVar *name, TupleDesc columns, PartitionSpec *partitioning)
{
	CreateStmt *create = makeNode(CreateStmt);
	RawStmt statement = {.type = T_RawStmt, .stmt = (Node *) create};

	create->relation = name;
	create->partspec = partitioning;
	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);
		ColumnDef *definition = makeColumnDef(NameStr(column->attname), column->atttypid,
		                                      column->atttypmod, column->attcollation);

		/* CREATE TABLE would take the type's own. */
		if (!OidIsValid(column->attcollation) && type_is_collatable(column->atttypid))
			ereport(ERROR, errcode(ERRCODE_INDETERMINATE_COLLATION),
			        errmsg("no collation was derived for column \"%s\"", definition->colname),
			        errhint("Use the COLLATE clause to set the collation explicitly."));
		create->tableElts = lappend(create->tableElts, definition);
	}
	query_run_parsed(&(SqlText){.text = "CREATE TABLE"}, &statement);
	return query_find_relation(name->schemaname, name->relname);
}

void
stage_create_table(Build *build, TupleDesc columns)
{
	RangeVar *name = build_range_var(build);

	name->relpersistence = stage_persistence(build);
	stage_create_by_sql(name, columns, NULL);
	build_find_relation(build);
}

static void
rename_constraint(AlterTableCmd *command)
{
	Constraint *constraint = (Constraint *) command->def;

	if (constraint == NULL || !IsA(constraint, Constraint))
		return;
	if (constraint->conname)
		constraint->conname = stage_name(constraint->conname);

	/* NOT VALID excuses only the rows that a table already has. */
	constraint->skip_validation = false;
	constraint->initially_valid = true;
}

void
stage_apply(Oid staged, const SqlText *sql)
{
	RawStmt *parsed = query_parse(sql);

	if (IsA(parsed->stmt, IndexStmt))
	{
		IndexStmt *index = (IndexStmt *) parsed->stmt;

		index->relation = relation_range_var(staged);
		if (index->idxname)
			index->idxname = stage_name(index->idxname);
	}
	else
	{
		AlterTableStmt *alter = castNode(AlterTableStmt, parsed->stmt);
		ListCell *cell;

		alter->relation = relation_range_var(staged);
		foreach(cell, alter->cmds)
			rename_constraint(lfirst(cell));
	}
	query_run_parsed(sql, parsed);
}

void
stage_drop(Oid relation)
{
	if (relation_is_on_other_nodes(relation))
		run_sql("DROP %s %s", relation_keyword(relation), qualified_name(relation));
	else
		performDeletion(&(ObjectAddress){RelationRelationId, relation}, DROP_RESTRICT,
		                PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
}
