/*
 * lineage.c
 *		Which columns of its parents each column of a node comes from, and what lies downstream.
 */
#include "postgres.h"

#include "check/checker.h"
#include "check/trace.h"
#include "utils/lsyscache.h"
#include "value/set.h"

const char *
lineage_name_of(const Resource *node)
{
	Value version = node_version(node);

	if (node->type == RESOURCE_SOURCE)
		return psprintf("%s.%s", dict_get_string(node->properties, "source_name"), node->name);
	if (node->type == RESOURCE_MODEL && !value_is_absent(version))
		return psprintf("%s.v%s", node->name, value_to_cstring(version));
	return node->name;
}

static const char *
schema_of(Oid relid)
{
	return get_namespace_name(get_rel_namespace(relid));
}

const Resource *
lineage_node_of(const Analysis *analysis, const RangeTblEntry *entry)
{
	if (entry->rtekind == RTE_NAMEDTUPLESTORE)
		return manifest_find_node(analysis->checker->task->manifest, entry->enrname);
	if (entry->rtekind == RTE_CTE)
		return analysis_find_node(analysis, NULL, entry->ctename);
	return analysis_find_node(analysis, schema_of(entry->relid), get_rel_name(entry->relid));
}

/* The query may have given the column another name.  NULL if the column has been dropped. */
static const char *
column_of(const Analysis *analysis, const Origin *origin, const Resource *upstream)
{
	const RangeTblEntry *entry = origin->entry;
	TupleDesc columns;

	if (entry->rtekind == RTE_CTE)
		return origin->cte_column;
	if (entry->rtekind == RTE_RELATION)
		return OidIsValid(get_atttype(entry->relid, (AttrNumber) origin->number))
		           ? get_attname(entry->relid, (AttrNumber) origin->number, true)
		           : NULL;
	columns = checker_expected_columns(analysis->checker, node_schema_name(upstream),
	                                   node_table_name(upstream));
	return NameStr(TupleDescAttr(columns, origin->number - 1)->attname);
}

static void
keep_edge(Checker *checker, ColumnEdge edge)
{
	MemoryContext caller = MemoryContextSwitchTo(checker->memory);
	ColumnEdge *kept = palloc(sizeof(ColumnEdge));

	*kept = edge;
	kept->column = edge.column != NULL ? pstrdup(edge.column) : NULL;
	kept->upstream_name = pstrdup(edge.upstream_name);
	kept->upstream_column = pstrdup(edge.upstream_column);
	checker->result.edges = lappend(checker->result.edges, kept);
	MemoryContextSwitchTo(caller);
}

/* A NULL column stands for the node's conditions.  Seen is a set of the edges so far. */
static void
record_trace(const Analysis *analysis, const char *column, Trace trace, Value seen)
{
	ListCell *cell;

	foreach(cell, trace.origins)
	{
		const Origin *origin = lfirst(cell);
		const RangeTblEntry *entry = origin->entry;
		ColumnEdge edge = {
		    .node = analysis->node, .column = column, .upstream = lineage_node_of(analysis, entry)};
		Value identity[3];

		if (edge.upstream == NULL && entry->rtekind == RTE_CTE)
			continue;
		edge.upstream_column = column_of(analysis, origin, edge.upstream);
		edge.upstream_name = edge.upstream != NULL ? lineage_name_of(edge.upstream)
		                                           : psprintf("%s.%s", schema_of(entry->relid),
		                                                      get_rel_name(entry->relid));
		if (column == NULL)
			edge.kind = EDGE_CONDITION;
		else if (entry->rtekind == RTE_CTE)
			edge.kind = EDGE_INLINED;
		else
			edge.kind = trace.operations == NIL ? EDGE_COPIED : EDGE_DERIVED;

		identity[0] = value_string(column);
		identity[1] = value_string(edge.upstream ? edge.upstream->unique_id : edge.upstream_name);
		identity[2] = value_string(edge.upstream_column);
		if (edge.upstream_column != NULL && set_add(seen, value_tuple(3, identity)))
			keep_edge(analysis->checker, edge);
	}
}

void
lineage_record(const Analysis *analysis)
{
	Tracer *tracer = tracer_create(analysis->query);
	Value seen = value_set(UNDEFINED);
	ListCell *cell;

	foreach(cell, analysis->query->targetList)
	{
		const TargetEntry *target = lfirst(cell);

		if (!target->resjunk)
			record_trace(analysis, analysis->node->type == RESOURCE_TEST ? NULL : target->resname,
			             trace_output(tracer, target->resno), seen);
	}
	foreach(cell, tracer->conditions)
	{
		const Condition *condition = lfirst(cell);

		record_trace(analysis, NULL,
		             trace_expression(tracer, condition->level, condition->expression), seen);
	}
}

static Value
column_key(const Resource *node, const char *column)
{
	return value_pair(value_int(node->index), value_string(column));
}

/* Reached is a set of the columns found so far. */
static List *
add_use(List *uses, Value reached, const Resource *node, const char *column)
{
	ColumnUse *use;

	if (!set_add(reached, column_key(node, column)))
		return uses;
	use = palloc(sizeof(ColumnUse));
	*use = (ColumnUse){node, column};
	return lappend(uses, use);
}

static List *
add_exposures(List *uses, Value reached, const Resource *node)
{
	ListCell *cell;

	foreach(cell, node->children)
	{
		if (((const Resource *) lfirst(cell))->type == RESOURCE_EXPOSURE)
			uses = add_use(uses, reached, lfirst(cell), NULL);
	}
	return uses;
}

/*
 * The edges are in graph order, so one pass finds all.  Once the column decides which rows a node
 * has, it decides that of every node that reads this one too.
 */
List *
lineage_downstream(const Inspection *inspection, const Resource *node, const char *column)
{
	Value reached = value_set(UNDEFINED);
	List *uses = add_exposures(NIL, reached, node);
	ListCell *cell;

	set_add(reached, column_key(node, column));
	foreach(cell, inspection->edges)
	{
		const ColumnEdge *edge = lfirst(cell);
		int count = list_length(uses);

		if (edge->upstream == NULL)
			continue;
		if (value_contains(reached, column_key(edge->upstream, edge->upstream_column)))
			uses = add_use(uses, reached, edge->node, edge->column);
		if (value_contains(reached, column_key(edge->upstream, NULL)))
			uses = add_use(uses, reached, edge->node, NULL);
		if (list_length(uses) > count)
			uses = add_exposures(uses, reached, edge->node);
	}
	return uses;
}
