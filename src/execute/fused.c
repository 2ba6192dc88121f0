/*
 * fused.c
 *		Many tests of a relation in one scan.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "base/query.h"
#include "execute/fused.h"
#include "execute/fused_lookup.h"
#include "execute/fused_repeats.h"
#include "execute/mix.h"

/* The commonest conditions need no expression, only a look at a column's null flag. */
typedef enum Requirement
{
	REQUIRE_NOTHING,
	REQUIRE_TRUE,
	REQUIRE_NULL,
	REQUIRE_NOT_NULL
} Requirement;

/* Columns are those of the scan's output, from 0. */
typedef struct Key
{
	int column;
	FmgrInfo *hash; /* NULL if equal values have equal bits */
	Oid collation;
} Key;

/* One test's part in the scan. */
typedef struct Probe
{
	Requirement requirement;
	int required_column;
	int key_count;
	Key *keys;
	Repeats *repeats;
	int looked_up_column;
	Lookup *lookup;
	bool may_find_rows;
} Probe;

struct FusedScan
{
	const List *shapes;
	List *outputs; /* of TargetEntry */
	Probe *probes;
	int probe_count;
	int undecided;
	MemoryContext memory;
	MemoryContext row_memory;
	ProjectionInfo *projection; /* from a row being written to the outputs */
};

bool
fused_is_worthwhile(const List *shapes)
{
	const TestShape *first = linitial(shapes);

	/* The scan is checked as the first test is, which may have fewer columns to be allowed. */
	return (list_length(shapes) > 1 || first->keys != NIL || first->lookups != NIL) &&
	       pg_class_aclcheck(shape_relation(first)->relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

static int
add_output(FusedScan *scan, Expr *expression)
{
	scan->outputs = add_to_flat_tlist(scan->outputs, list_make1(expression));
	return tlist_member(expression, scan->outputs)->resno - 1;
}

static void
prepare_requirement(FusedScan *scan, Probe *probe, List *conditions)
{
	Expr *condition = make_ands_explicit(conditions);
	const NullTest *test = (const NullTest *) condition;

	if (conditions == NIL)
		return;
	if (IsA(condition, NullTest) && !test->argisrow)
	{
		probe->requirement = test->nulltesttype == IS_NULL ? REQUIRE_NULL : REQUIRE_NOT_NULL;
		probe->required_column = add_output(scan, test->arg);
	}
	else
	{
		probe->requirement = REQUIRE_TRUE;
		probe->required_column = add_output(scan, condition);
	}
}

static Key
prepare_key(FusedScan *scan, Expr *expression)
{
	Oid type = getBaseType(exprType((Node *) expression));
	Key key = {.column = add_output(scan, expression),
	           .collation = exprCollation((Node *) expression)};
	bool is_integer = type == INT2OID || type == INT4OID || type == INT8OID || type == DATEOID ||
	                  type == TIMESTAMPOID || type == TIMESTAMPTZOID;

	if (!is_integer || !get_typbyval(type))
		key.hash =
		    &lookup_type_cache(type, TYPECACHE_HASH_EXTENDED_PROC_FINFO)->hash_extended_proc_finfo;
	return key;
}

static void
prepare_probe(FusedScan *scan, Probe *probe, const TestShape *shape, Size memory_limit)
{
	ListCell *cell;

	prepare_requirement(scan, probe, shape->conditions);
	probe->keys = palloc(sizeof(Key) * list_length(shape->keys));
	foreach(cell, shape->keys)
		probe->keys[probe->key_count++] = prepare_key(scan, lfirst(cell));
	if (shape->keys != NIL)
		probe->repeats = repeats_create(memory_limit);
	if (shape->lookups != NIL)
	{
		probe->looked_up_column = add_output(scan, (Expr *) shape->looked_up);
		probe->lookup = lookup_create(shape, memory_limit);
	}
}

static inline bool
meets_requirement(const Probe *probe, const TupleTableSlot *row)
{
	switch (probe->requirement)
	{
		case REQUIRE_TRUE:
			return !row->tts_isnull[probe->required_column] &&
			       DatumGetBool(row->tts_values[probe->required_column]);
		case REQUIRE_NULL:
			return row->tts_isnull[probe->required_column];
		case REQUIRE_NOT_NULL:
			return !row->tts_isnull[probe->required_column];
		default:
			return true;
	}
}

static inline uint64
hash_keys(const Probe *probe, const TupleTableSlot *row)
{
	uint64 hash = 0;

	for (const Key *key = probe->keys; key < probe->keys + probe->key_count; key++)
	{
		Datum value = row->tts_values[key->column];

		if (row->tts_isnull[key->column])
			hash = ~hash;
		else if (key->hash)
			hash += DatumGetUInt64(
			    FunctionCall2Coll(key->hash, key->collation, value, UInt64GetDatum(0)));
		else
			hash += value;
		hash = mix_bits(hash + 1);
	}
	return hash;
}

static bool
probe_row(void *arg, TupleTableSlot *row)
{
	FusedScan *scan = arg;
	MemoryContext memory = MemoryContextSwitchTo(scan->row_memory);

	for (Probe *probe = scan->probes; probe < scan->probes + scan->probe_count; probe++)
	{
		if (probe->may_find_rows || !meets_requirement(probe, row))
			continue;
		if (probe->repeats)
			repeats_add(probe->repeats, hash_keys(probe, row));
		else if (probe->lookup == NULL ||
		         !lookup_add(probe->lookup, row->tts_values[probe->looked_up_column],
		                     row->tts_isnull[probe->looked_up_column]))
		{
			probe->may_find_rows = true;
			scan->undecided--;
		}
	}
	MemoryContextSwitchTo(memory);
	if (!scan->row_memory->isReset)
		MemoryContextReset(scan->row_memory);
	return scan->undecided > 0;
}

/*
 * Tests that each look at few rows, such as those of the last day, can still use an index.  Where
 * one looks at nearly all, a filter would only cost time.
 */
static Node *
common_filter(const List *shapes)
{
	List *alternatives = NIL;
	ListCell *cell;

	foreach(cell, shapes)
	{
		const TestShape *shape = lfirst(cell);
		bool wants_many_rows = shape->keys != NIL || shape->lookups != NIL;

		if (list_length(shape->conditions) <= wants_many_rows)
			return NULL;
		alternatives = lappend(alternatives, make_ands_explicit(shape->conditions));
	}
	return list_length(alternatives) == 1 ? linitial(alternatives)
	                                      : (Node *) make_orclause(alternatives);
}

void
fused_read(FusedScan *scan, Snapshot snapshot)
{
	Query query = *((const TestShape *) linitial(scan->shapes))->reader;

	query.jointree = makeFromExpr(query.jointree->fromlist, common_filter(scan->shapes));
	query.targetList = scan->outputs;
	query_execute(&(SqlText){.text = "fused tests", .snapshot = snapshot}, &query,
	              query_receiver(probe_row, scan));
}

/* A leakproof function raises no error that depends on its arguments. */
bool
fused_can_watch(const TestShape *shape)
{
	Node *expressions = (Node *) expression_planner(
	    (Expr *) list_make3(shape->conditions, shape->keys, shape->looked_up));
	Bitmapset *columns = NULL;

	pull_varattnos(expressions, 1, &columns);
	return !contain_leaked_vars(expressions) && !contain_mutable_functions(expressions) &&
	       (bms_is_empty(columns) ||
	        bms_next_member(columns, -1) + FirstLowInvalidHeapAttributeNumber > 0);
}

static void
see_written_row(void *arg, const Datum *values, const bool *nulls)
{
	FusedScan *scan = arg;
	TupleTableSlot *row = scan->projection->pi_exprContext->ecxt_scantuple;
	int count = row->tts_tupleDescriptor->natts;

	if (scan->undecided == 0)
		return;
	ExecClearTuple(row);
	memcpy(row->tts_values, values, count * sizeof(Datum));
	memcpy(row->tts_isnull, nulls, count * sizeof(bool));
	ExecStoreVirtualTuple(row);
	probe_row(scan, ExecProject(scan->projection));
}

RowWatcher
fused_watch(FusedScan *scan, TupleDesc layout)
{
	MemoryContext memory = MemoryContextSwitchTo(scan->memory);
	List *outputs = (List *) expression_planner((Expr *) scan->outputs);
	ExprContext *context = CreateStandaloneExprContext();

	context->ecxt_per_tuple_memory = scan->row_memory;
	context->ecxt_scantuple = MakeSingleTupleTableSlot(layout, &TTSOpsVirtual);
	scan->projection = ExecBuildProjectionInfo(
	    outputs, context, MakeSingleTupleTableSlot(ExecTypeFromTL(outputs), &TTSOpsVirtual), NULL,
	    layout);
	MemoryContextSwitchTo(memory);
	return (RowWatcher){see_written_row, scan};
}

FusedScan *
fused_begin(const List *shapes)
{
	MemoryContext own =
	    AllocSetContextCreate(CurrentMemoryContext, "xform fused tests", ALLOCSET_DEFAULT_SIZES);
	MemoryContext memory = MemoryContextSwitchTo(own);
	FusedScan *scan = palloc(sizeof(FusedScan));
	int hungry = 0;
	ListCell *cell;

	*scan = (FusedScan){.shapes = shapes,
	                    .probes = palloc0(sizeof(Probe) * list_length(shapes)),
	                    .probe_count = list_length(shapes),
	                    .undecided = list_length(shapes),
	                    .memory = own,
	                    .row_memory =
	                        AllocSetContextCreate(own, "xform fused row", ALLOCSET_SMALL_SIZES)};
	foreach(cell, shapes)
		hungry +=
		    ((const TestShape *) lfirst(cell))->keys || ((const TestShape *) lfirst(cell))->lookups;
	foreach(cell, shapes)
		prepare_probe(scan, &scan->probes[foreach_current_index(cell)], lfirst(cell),
		              (Size) maintenance_work_mem * 1024 / Max(hungry, 1));
	MemoryContextSwitchTo(memory);
	return scan;
}

Bitmapset *
fused_end(FusedScan *scan, Snapshot snapshot)
{
	MemoryContext memory = MemoryContextSwitchTo(scan->memory);
	Bitmapset *clean = NULL;

	/* These close their files, so they come before the queries, which may fail. */
	for (Probe *probe = scan->probes; probe < scan->probes + scan->probe_count; probe++)
		probe->may_find_rows |= probe->repeats && repeats_may_exist(probe->repeats);
	for (int i = 0; i < scan->probe_count; i++)
	{
		const Probe *probe = &scan->probes[i];

		if (!probe->may_find_rows && !(probe->lookup && lookup_finds_any(probe->lookup, snapshot)))
			clean = bms_add_member(clean, i);
	}
	MemoryContextSwitchTo(memory);
	clean = bms_copy(clean);
	MemoryContextDelete(scan->memory);
	return clean;
}
