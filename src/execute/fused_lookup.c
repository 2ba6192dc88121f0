/*
 * fused_lookup.c
 *		Trying a condition with a subquery once for each distinct value, not once for each row.
 *
 * Values are distinct by their bytes, so nothing here depends on what a type takes as equal.
 */
#include "postgres.h"

#include "access/tupdesc.h"
#include "common/hashfn.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "rewrite/rewriteManip.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "base/query.h"
#include "execute/fused_lookup.h"
#include "execute/mix.h"

#define VALUES_NAME "xform_distinct_values"

typedef struct SeenValue
{
	Datum value;
	uint32 hash;
	char status;
} SeenValue;

struct Lookup
{
	const TestShape *shape;
	int16 length;
	bool by_value;
	bool has_null;
	MemoryContext memory;
	Size memory_limit;
	struct seen_hash *seen;
};

static inline uint32
hash_value(const Lookup *lookup, Datum value)
{
	return lookup->by_value ? (uint32) mix_bits(value)
	                        : hash_bytes((const unsigned char *) DatumGetPointer(value),
	                                     (int) datumGetSize(value, false, lookup->length));
}

static inline bool
same_value(const Lookup *lookup, Datum a, Datum b)
{
	return lookup->by_value ? a == b : datumIsEqual(a, b, false, lookup->length);
}

#define SH_PREFIX seen
#define SH_ELEMENT_TYPE SeenValue
#define SH_KEY_TYPE Datum
#define SH_KEY value
#define SH_HASH_KEY(table, key) hash_value((table)->private_data, key)
#define SH_EQUAL(table, a, b) same_value((table)->private_data, a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

Lookup *
lookup_create(const TestShape *shape, Size memory_limit)
{
	Lookup *lookup = palloc0(sizeof(Lookup));

	lookup->shape = shape;
	get_typlenbyval(shape->looked_up->vartype, &lookup->length, &lookup->by_value);
	lookup->memory =
	    AllocSetContextCreate(CurrentMemoryContext, "xform lookup", ALLOCSET_DEFAULT_SIZES);
	lookup->memory_limit = memory_limit;
	lookup->seen = seen_create(lookup->memory, 256, lookup);
	return lookup;
}

bool
lookup_add(Lookup *lookup, Datum value, bool is_null)
{
	SeenValue *entry;
	bool found;

	lookup->has_null |= is_null;
	if (is_null)
		return true;
	if (lookup->length == -1)
		value = PointerGetDatum(PG_DETOAST_DATUM_PACKED(value));
	entry = seen_insert(lookup->seen, value, &found);
	if (found)
		return true;

	if (!lookup->by_value)
	{
		MemoryContext memory = MemoryContextSwitchTo(lookup->memory);

		entry->value = datumCopy(value, false, lookup->length);
		MemoryContextSwitchTo(memory);
	}

	/* The table doubles when it grows. */
	return lookup->memory->mem_allocated < lookup->memory_limit / 2;
}

static EphemeralNamedRelation
store_values(Lookup *lookup)
{
	const Var *column = lookup->shape->looked_up;
	EphemeralNamedRelation relation = palloc(sizeof(EphemeralNamedRelationData));
	TupleDesc columns = CreateTemplateTupleDesc(1);
	Tuplestorestate *rows = tuplestore_begin_heap(false, false, work_mem);
	seen_iterator iterator;
	SeenValue *entry;
	Datum nothing = 0;
	bool is_null = false;

	TupleDescInitEntry(columns, 1, "value", column->vartype, column->vartypmod, 0);
	TupleDescInitEntryCollation(columns, 1, column->varcollid);
	seen_start_iterate(lookup->seen, &iterator);
	while ((entry = seen_iterate(lookup->seen, &iterator)) != NULL)
		tuplestore_putvalues(rows, columns, &entry->value, &is_null);
	if (lookup->has_null)
		tuplestore_putvalues(rows, columns, &nothing, &lookup->has_null);

	relation->md = (EphemeralNamedRelationMetadataData){.name = pstrdup(VALUES_NAME),
	                                                    .tupdesc = columns,
	                                                    .enrtype = ENR_NAMED_TUPLESTORE,
	                                                    .enrtuples = lookup->seen->members};
	relation->reldata = rows;
	return relation;
}

static Node *
read_stored_value(Var *column, replace_rte_variables_context *context)
{
	Var *value = copyObject(column);

	value->varattno = value->varattnosyn = 1;
	return (Node *) value;
}

bool
lookup_finds_any(Lookup *lookup, Snapshot snapshot)
{
	EphemeralNamedRelation values = store_values(lookup);
	SqlText sql = {
	    .text = "SELECT FROM " VALUES_NAME, .environment = create_queryEnv(), .snapshot = snapshot};
	Query *query;
	bool found;

	register_ENR(sql.environment, values);
	query = query_analyze(&sql);
	query->jointree->quals =
	    replace_rte_variables((Node *) make_ands_explicit(lookup->shape->lookups), 1, 0,
	                          read_stored_value, NULL, &query->hasSubLinks);
	query->hasSubLinks = true;
	found = query_execute(&sql, query, None_Receiver) > 0;
	tuplestore_end(values->reldata);
	return found;
}
