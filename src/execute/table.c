/*
 * table.c
 *		Building a table: stage, test, publish.
 *
 * A table that exists stays the same table.  Its new rows are staged in the layout that it is
 * going to have, with twins of its indexes and constraints, and tested there.  Under the lock it
 * is emptied if its definition must change, so that no ALTER TABLE takes any time, and then it
 * takes over the staged storage.  One that Citus holds is refilled from the staged rows instead.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xlog.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_publication.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "base/transaction.h"
#include "execute/breakage.h"
#include "execute/contract.h"
#include "execute/custom.h"
#include "execute/declarations.h"
#include "execute/detach.h"
#include "execute/distribution.h"
#include "execute/gates.h"
#include "execute/kept.h"
#include "execute/partition.h"
#include "execute/publish.h"
#include "execute/reshape.h"
#include "execute/stage.h"
#include "execute/statistics.h"
#include "execute/swap.h"
#include "execute/table.h"

#define FLUSH_AHEAD_PAGES 128

/* From building aside to the switch: what the staged rows were checked against. */
#define CHECKED_NOTE "checked"

/* A swap is invisible to triggers and to logical decoding, so some tables are refilled by SQL. */
typedef enum Handover
{
	HANDOVER_SWAP,
	HANDOVER_TRUNCATE, /* TRUNCATE and INSERT, then a swap, for the sake of older snapshots */
	HANDOVER_DELETE    /* DELETE and INSERT, which readers need not wait for */
} Handover;

typedef struct TableTraits
{
	bool can_be_swapped;
	bool is_published;
	bool has_triggers;
	bool alters_new_rows; /* by a trigger */
	bool guards_truncation;
} TableTraits;

typedef struct Rebuild
{
	Build *build;
	TupleDesc columns;
	Reshape reshape;
	Oid staged;
	Distribution distribution;
	bool keeps_table; /* rather than replaces what has the name */
} Rebuild;

static const char *const table_macros[] = {"get_create_table_as_sql", "create_table_as", NULL};

static bool
is_table(const Build *build)
{
	return build->relkind == RELKIND_RELATION ||
	       (build->relkind == RELKIND_PARTITIONED_TABLE && partition_is_wanted(build));
}

static void
note_triggers(TableTraits *traits, const TriggerDesc *triggers)
{
	for (int i = 0; triggers && i < triggers->numtriggers; i++)
	{
		const Trigger *trigger = &triggers->triggers[i];
		int16 type = trigger->tgtype;

		if (trigger->tgisinternal || trigger->tgenabled == TRIGGER_DISABLED)
			continue;
		traits->has_triggers |= TRIGGER_FOR_INSERT(type) || TRIGGER_FOR_DELETE(type);
		traits->alters_new_rows |= TRIGGER_FOR_INSERT(type) && TRIGGER_FOR_ROW(type);
		traits->guards_truncation |= TRIGGER_FOR_TRUNCATE(type) != 0;
	}
}

static TableTraits
traits_of(Oid relation)
{
	Relation table = table_open(relation, NoLock);
	PublicationDesc publications;
	const PublicationActions *sent = &publications.pubactions;
	TableTraits traits = {0};

	if (table->rd_rel->relkind == RELKIND_RELATION && find_inheritance_children(relation, NoLock))
		ereport(
		    ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		    errmsg("cannot rebuild %s: other tables inherit from it", qualified_name(relation)));

	RelationBuildPublicationDesc(table, &publications);
	traits.is_published = sent->pubinsert || sent->pubdelete || sent->pubtruncate;
	traits.can_be_swapped = relation_is_plain_heap(relation) && !has_superclass(relation) &&
	                        (sent->pubtruncate || !sent->pubdelete);
	note_triggers(&traits, table->trigdesc);
	table_close(table, NoLock);
	return traits;
}

static Handover
choose_handover(const Rebuild *rebuild, TableTraits traits)
{
	if (!traits.can_be_swapped)
		return HANDOVER_DELETE;
	if (traits.is_published || traits.guards_truncation)
		return HANDOVER_TRUNCATE;
	if (!traits.has_triggers)
		return HANDOVER_SWAP;
	return rebuild->reshape.is_needed ? HANDOVER_TRUNCATE : HANDOVER_DELETE;
}

typedef struct Twin
{
	Oid staged;
	const char *sql;
} Twin;

static void
create_twin(void *arg)
{
	const Twin *twin = arg;

	stage_apply(twin->staged, &(SqlText){.text = twin->sql});
}

static bool
needs_twin(const Rebuild *rebuild, const Dependent *dependent)
{
	if (dependent->kind == DEPENDENT_NOT_NULL)
	{
		const char *column =
		    get_attname(dependent->relation, (AttrNumber) dependent->address.objectSubId, false);

		if (get_attnum(rebuild->staged, column) == InvalidAttrNumber)
			return false;
	}
	else if (dependent->kind != DEPENDENT_CONSTRAINT && dependent->kind != DEPENDENT_INDEX)
		return false;
	return !made_is_ours(rebuild->build, dependent);
}

/* The swap checks nothing, so what others have attached to the table is checked here. */
static void
stage_attachments(const Rebuild *rebuild)
{
	ListCell *cell;

	foreach(cell, dependents_of(rebuild->build->relation))
	{
		const Dependent *dependent = lfirst(cell);
		ErrorData *error;

		if (!needs_twin(rebuild, dependent))
			continue;
		error =
		    transaction_try(create_twin, &(Twin){rebuild->staged, dependent_creation(dependent)});
		if (error)
			breakage_refuse(rebuild->build, dependent, breakage_cause(error));
	}
}

static int64
fill_watched(Build *build, Oid table, RowSource source)
{
	source.watcher = gates_watch(build, table);
	return stage_fill(table, &source);
}

static int64
stage_rows(Rebuild *rebuild, const RowSource *source)
{
	int64 row_count;

	rebuild->staged = stage_create_twin(rebuild->build, rebuild->build->relation,
	                                    rebuild->reshape.layout, stage_persistence(rebuild->build));
	row_count = fill_watched(rebuild->build, rebuild->staged, *source);
	declarations_stage(rebuild->build, rebuild->staged);
	if (rebuild->keeps_table)
		stage_attachments(rebuild);
	statistics_gather(rebuild->staged);
	return row_count;
}

/* The refill checks the constraints, so these rows need no twins of them. */
static int64
stage_distributed_rows(Rebuild *rebuild, const RowSource *source)
{
	Oid peer = rebuild->keeps_table
	               ? rebuild->build->relation
	               : distribution_find_peer(rebuild->distribution, rebuild->columns, source);
	StagedTable rows =
	    distribution_stage(rebuild->build, rebuild->columns, source, rebuild->distribution, peer);

	rebuild->staged = rows.relation;
	return rows.row_count;
}

/* They would cascade, or refuse, while the table is empty. */
static Fate
fate_in_refill(const Build *build, const Dependent *dependent, const void *unused)
{
	return OidIsValid(dependent->other_table) ? FATE_DETACH : FATE_KEEP;
}

static bool
changes_persistence(const Build *build)
{
	return build->relkind == RELKIND_RELATION &&
	       relation_class(build->relation)->relpersistence != stage_persistence(build);
}

static void
empty_table(const Rebuild *rebuild, Handover handover)
{
	Build *build = rebuild->build;

	if (handover == HANDOVER_SWAP)
	{
		if (rebuild->reshape.is_needed || changes_persistence(build) || declarations_changed(build))
			swap_empty(build->relation);
		return;
	}
	if (check_enable_rls(build->relation, InvalidOid, false) == RLS_ENABLED)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("cannot refill %s: row-level security is forced on its owner",
		               build_relation_name(build)));
	detach_dependents(build, build->relation, fate_in_refill, NULL);
	run_sql("%s %s", handover == HANDOVER_DELETE ? "DELETE FROM" : "TRUNCATE",
	        build_relation_name(build));
}

static void
redefine_table(const Rebuild *rebuild)
{
	Build *build = rebuild->build;

	if (rebuild->reshape.is_needed)
		reshape_apply(build, &rebuild->reshape);
	if (changes_persistence(build))
	{
		publish_lock(build, false);
		run_sql("ALTER TABLE %s SET %s", build_relation_name(build),
		        stage_persistence(build) == RELPERSISTENCE_UNLOGGED ? "UNLOGGED" : "LOGGED");
	}
	detached_restore_early(build);
	declarations_apply_to_empty(build);
}

static void
refill_table(const Rebuild *rebuild, TableTraits traits)
{
	const char *name = build_relation_name(rebuild->build);
	const char *columns = column_list(rebuild->columns);

	run_sql("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s", name, columns, columns,
	        qualified_name(rebuild->staged));
	if (traits.alters_new_rows)
		gates_forget(rebuild->build);
}

/* All at once: waiting for a second lock would keep readers waiting on the first. */
static void
lock_for_handover(const Rebuild *rebuild, Handover handover)
{
	const Build *build = rebuild->build;
	List *relations;

	if (handover == HANDOVER_DELETE && !rebuild->reshape.is_needed)
	{
		LockRelationOid(build->relation, ExclusiveLock);
		return;
	}
	relations = rebuild->reshape.dropped || rebuild->reshape.retyped
	                ? publish_with_views(build->relation)
	                : list_make1_oid(build->relation);
	if (handover != HANDOVER_SWAP || rebuild->reshape.is_needed || made_has_stale(build))
		relations = list_concat_unique_oid(relations, publish_key_partners(build->relation));

	/* The commit flushes the log, and readers would wait for all that the new rows have added. */
	if (relation_class(rebuild->staged)->relpages >= FLUSH_AHEAD_PAGES)
		XLogFlush(XactLastRecEnd);
	publish_lock_relations(build, relations);
}

/* ANALYZE of the staged table could not fill in statistics objects, which it lacks. */
static bool
has_statistics_objects(Oid relation)
{
	Relation table = table_open(relation, NoLock);
	bool has_any = RelationGetStatExtList(table) != NIL;

	table_close(table, NoLock);
	return has_any;
}

static void
publish_table(Rebuild *rebuild)
{
	Build *build = rebuild->build;
	TableTraits traits;
	Handover handover = choose_handover(rebuild, traits_of(build->relation));

	lock_for_handover(rebuild, handover);
	made_clear(build);

	/* The triggers may have been a hook's. */
	traits = traits_of(build->relation);
	handover = choose_handover(rebuild, traits);
	if (handover != HANDOVER_DELETE)
		publish_lock(build, false);
	if (traits.is_published && rebuild->reshape.is_needed)
		runtime_warn("the columns of %s have changed, and its subscribers need the same change",
		             build_relation_name(build));

	kept_save(build, handover != HANDOVER_DELETE);
	empty_table(rebuild, handover);
	redefine_table(rebuild);
	if (handover != HANDOVER_SWAP)
		refill_table(rebuild, traits);

	if (handover == HANDOVER_DELETE || traits.alters_new_rows)
		stage_drop(rebuild->staged);
	else
		swap_publish(build->relation, rebuild->staged);
	if (handover == HANDOVER_TRUNCATE && traits.alters_new_rows)
		table_freeze(build, build->relation);
	if (handover == HANDOVER_SWAP)
		foreign_keys_check(build);
	build->swapped = handover != HANDOVER_DELETE;
	build->needs_analysis = handover == HANDOVER_DELETE || has_statistics_objects(build->relation);
	made_clear_publications(build);
}

static void
create_empty_table(Build *build, void *columns)
{
	stage_create_table(build, columns);
}

static Value
attachments_of(const Build *build)
{
	Value definitions = value_list();
	ListCell *cell;

	foreach(cell, is_table(build) ? dependents_of(build->relation) : NIL)
	{
		const Dependent *dependent = lfirst(cell);

		if (dependent->kind <= DEPENDENT_INDEX && !made_is_ours(build, dependent))
			list_push(definitions, value_string(dependent_creation(dependent)));
	}
	return definitions;
}

/*
 * The table may have been altered since the rows were staged.  And under wal_level = minimal, the
 * server would take storage from an earlier transaction for new, and not log changes to it.
 */
static bool
can_take_staged(const Rebuild *rebuild, Oid staged)
{
	Build *build = rebuild->build;
	Value checked = dict_get(build->notes, CHECKED_NOTE);
	TupleDesc layout = relation_layout(staged);

	dict_remove(build->notes, value_string(CHECKED_NOTE));
	return XLogIsNeeded() && layout->natts == rebuild->reshape.layout->natts &&
	       columns_begin_with(layout, rebuild->reshape.layout) &&
	       value_equals(checked, attachments_of(build));
}

int64
table_rebuild(Build *build, TupleDesc columns, const RowSource *source)
{
	Rebuild rebuild = {.build = build,
	                   .columns = columns,
	                   .reshape = {.layout = columns},
	                   .distribution = distribution_wanted(build),
	                   .keeps_table =
	                       is_table(build) && !distribution_needs_new_table(build, columns)};
	int64 row_count = NO_COUNT;

	if (rebuild.keeps_table)
		rebuild.reshape =
		    reshape_plan(build->relation, columns, traits_of(build->relation).can_be_swapped);
	else
		citus_expect_view_changes();

	if (rebuild.distribution.spread != SPREAD_NONE)
		row_count = stage_distributed_rows(&rebuild, source);
	else if (OidIsValid(source->staged) && can_take_staged(&rebuild, source->staged))
		rebuild.staged = source->staged;
	else
		row_count = stage_rows(&rebuild, source);
	if (build->aside_name)
	{
		dict_set(build->notes, CHECKED_NOTE, attachments_of(build));
		build->relation = rebuild.staged;
		build->relkind = RELKIND_RELATION;
		return row_count;
	}
	gates_preview(build, rebuild.staged);

	if (!rebuild.keeps_table)
	{
		relation_replace(build, create_empty_table, columns);
		distribution_apply(build, rebuild.distribution, rebuild.staged);
	}
	publish_table(&rebuild);
	declarations_apply(build);
	return row_count;
}

/* Nobody can see a new table before the commit, so it needs no stand-in. */
static int64
create_table(Build *build, TupleDesc columns, const RowSource *source)
{
	Distribution distribution = distribution_wanted(build);
	int64 row_count;

	stage_create_table(build, columns);
	made_forget_all(build);
	distribution_apply(build, distribution, distribution_find_peer(distribution, columns, source));
	row_count = distribution.spread == SPREAD_NONE
	                ? fill_watched(build, build->relation, *source)
	                : distribution_fill(build, build->relation, source);
	declarations_apply(build);
	statistics_gather(build->relation);
	build->needs_analysis = distribution.spread != SPREAD_NONE;
	return row_count;
}

void
table_freeze(const Build *build, Oid table)
{
	RowSource rows;
	Oid staged;

	if (!relation_is_plain_heap(table) || AfterTriggerPendingOnRel(table))
		return;
	rows = rows_of_table(table);
	staged = stage_create_twin(build, table, rows.columns, get_rel_persistence(table));
	stage_fill(staged, &rows);
	statistics_gather(staged);
	swap_publish(table, staged);
}

bool
table_is_created_by_macro(const Build *build)
{
	return build->node->type != RESOURCE_SEED && build_overrides(build, table_macros);
}

void
table_build(Build *build, const RowSource *source)
{
	TupleDesc columns = contract_columns(build, source->columns);
	int64 row_count;

	publish_reserve(build);
	build->rebuilt = true;
	if (source->sql && table_is_created_by_macro(build))
	{
		distribution_refuse(build, "a table that macros create");
		row_count = custom_create_relation(build, "table", source->sql);
		declarations_apply(build);
		build->needs_analysis = true;
	}
	else if (partition_is_wanted(build))
	{
		distribution_refuse(build, "a partitioned table");
		kept_save(build, false);
		row_count = partition_build(build, columns, source);
	}
	else if (OidIsValid(build->relation) || build->aside_name || OidIsValid(source->staged))
		row_count = table_rebuild(build, columns, source);
	else
		row_count = create_table(build, columns, source);

	build->result->rows_affected = row_count;
	build->result->message =
	    row_count < 0 ? "CREATE TABLE" : psprintf("SELECT " INT64_FORMAT, row_count);
}
