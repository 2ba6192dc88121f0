/*
 * fused_shape.c
 *		Recognising a test that a pass over one relation's rows can show to find nothing.
 *
 * A test is taken as layers of SELECT around one relation.  Whatever only takes rows away, such as
 * LIMIT, DISTINCT or most of HAVING, is left out: that errs towards running the test's own SQL.
 */
#include "postgres.h"

#include "base/compat.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "execute/fused_shape.h"

typedef struct Layers
{
	TestShape shape;
	List *outputs; /* of the layers read so far, as expressions; NULL for an aggregate */
	bool is_grouped;
	bool failed;
} Layers;

static bool read_layer(const Query *query, List *outer_queries, Layers *layers);

static Node *
substitute_output(Var *column, replace_rte_variables_context *context)
{
	Layers *layers = context->callback_arg;
	Node *output = NULL;

	if (column->varattno > 0 && column->varattno <= list_length(layers->outputs))
		output = copyObject(list_nth(layers->outputs, column->varattno - 1));
	if (output == NULL)
	{
		layers->failed = true;
		return (Node *) column;
	}
	IncrementVarSublevelsUp(output, (int) column->varlevelsup, 0);
	return output;
}

/* The expression of a layer in terms of the relation's columns, or NULL. */
static Node *
lower(const Query *query, Node *expression, Layers *layers)
{
	bool has_subqueries = false;

	expression = query_ungroup(unconstify(Query *, query), expression);
	if (contain_aggs_of_level(expression, 0))
		return NULL;
	if (query == layers->shape.reader)
		return copyObject(expression);

	layers->failed = false;
	expression =
	    replace_rte_variables(expression, 1, 0, substitute_output, layers, &has_subqueries);
	return layers->failed ? NULL : expression;
}

/* The queries around it come innermost first. */
static bool
read_source(const Query *query, List *outer_queries, Layers *layers)
{
	const RangeTblEntry *source = rt_fetch(1, query->rtable);
	List *queries = lcons(unconstify(Query *, query), list_copy(outer_queries));
	ListCell *cell;

	if (source->rtekind == RTE_RELATION && source->tablesample == NULL)
	{
		layers->shape.reader = query;
		return true;
	}
	if (source->rtekind == RTE_SUBQUERY)
		return read_layer(source->subquery, queries, layers);
	if (source->rtekind != RTE_CTE || source->self_reference ||
	    (int) source->ctelevelsup >= list_length(queries))
		return false;

	queries = list_copy_tail(queries, (int) source->ctelevelsup);
	foreach(cell, ((const Query *) linitial(queries))->cteList)
	{
		const CommonTableExpr *cte = lfirst(cell);

		if (strcmp(cte->ctename, source->ctename) == 0)
			return read_layer((const Query *) cte->ctequery, queries, layers);
	}
	return false;
}

static List *
conjuncts_of(Node *condition)
{
	return make_ands_implicit((Expr *) condition);
}

/* count(*) > 1 */
static bool
asks_for_repeats(const Node *condition)
{
	const OpExpr *comparison = (const OpExpr *) condition;
	const Aggref *count;
	const Const *limit;

	if (!IsA(condition, OpExpr) || get_opcode(comparison->opno) != F_INT84GT)
		return false;
	count = linitial(comparison->args);
	limit = lsecond(comparison->args);
	return IsA(count, Aggref) && count->aggfnoid == F_COUNT_ && IsA(limit, Const) &&
	       !limit->constisnull && DatumGetInt32(limit->constvalue) >= 1;
}

/* A row constructor is compared field by field, so its fields can be the keys. */
static bool
add_key(Node *key, Layers *layers)
{
	ListCell *cell;

	if (key == NULL)
		return false;
	if (IsA(key, RowExpr))
	{
		foreach(cell, ((RowExpr *) key)->args)
		{
			if (!add_key(lfirst(cell), layers))
				return false;
		}
		return true;
	}
	layers->shape.keys = lappend(layers->shape.keys, key);
	return OidIsValid(
	    lookup_type_cache(exprType(key), TYPECACHE_HASH_EXTENDED_PROC)->hash_extended_proc);
}

static bool
read_grouping(const Query *query, Layers *layers)
{
	bool finds_repeats = false;
	ListCell *cell;

	foreach(cell, conjuncts_of(query->havingQual))
		finds_repeats |= asks_for_repeats(lfirst(cell));
	if (finds_repeats && !layers->is_grouped)
	{
		foreach(cell, query->groupClause)
		{
			SortGroupClause *clause = lfirst(cell);
			Node *key = get_sortgroupclause_expr(clause, query->targetList);

			if (clause->eqop != lookup_type_cache(exprType(key), TYPECACHE_EQ_OPR)->eq_opr ||
			    !add_key(lower(query, key, layers), layers))
				return false;
		}
	}
	layers->is_grouped = true;
	return true;
}

/* Whether it gives no more rows than its one source has, and so none if that has none. */
static bool
is_plain_layer(const Query *query)
{
	const List *sources = query->jointree ? query->jointree->fromlist : NIL;
	bool aggregates = query->hasAggs || query->havingQual != NULL;

	return query->commandType == CMD_SELECT && list_length(sources) == 1 &&
	       IsA(linitial(sources), RangeTblRef) &&
	       ((RangeTblRef *) linitial(sources))->rtindex == 1 && !query->hasWindowFuncs &&
	       !query->hasTargetSRFs && !query->hasModifyingCTE && query->groupingSets == NIL &&
	       query->rowMarks == NIL && (!aggregates || query->groupClause != NIL);
}

static bool
read_layer(const Query *query, List *outer_queries, Layers *layers)
{
	List *outputs = NIL;
	ListCell *cell;

	check_stack_depth();
	if (!is_plain_layer(query) || !read_source(query, outer_queries, layers))
		return false;
	if (layers->shape.keys != NIL)
		return true;

	foreach(cell, conjuncts_of(query->jointree->quals))
	{
		Node *condition = lower(query, lfirst(cell), layers);

		if (condition == NULL)
			return false;
		if (checkExprHasSubLink(condition))
			layers->shape.lookups = lappend(layers->shape.lookups, condition);
		else
			layers->shape.conditions = lappend(layers->shape.conditions, condition);
	}
	if (query->groupClause != NIL && !read_grouping(query, layers))
		return false;

	foreach(cell, query->targetList)
		outputs =
		    lappend(outputs, lower(query, (Node *) lfirst_node(TargetEntry, cell)->expr, layers));
	layers->outputs = outputs;
	return true;
}

/* A lookup is moved out of its query, and would leave that query's WITH behind. */
static bool
reads_cte(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->rtekind == RTE_CTE;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, reads_cte, NULL, QTW_EXAMINE_RTES_BEFORE);
	return expression_tree_walker(node, reads_cte, NULL);
}

static bool
find_looked_up_column(TestShape *shape)
{
	List *columns = pull_vars_of_level((Node *) shape->lookups, 0);
	ListCell *cell;

	foreach(cell, columns)
	{
		const Var *column = lfirst(cell);

		if (!IsA(column, Var) || column->varattno <= 0 ||
		    column->varattno != ((const Var *) linitial(columns))->varattno)
			return false;
	}
	if (columns == NIL || reads_cte((Node *) shape->lookups, NULL))
		return false;
	shape->looked_up = copyObject((Var *) linitial(columns));
	shape->looked_up->varlevelsup = 0;
	return true;
}

static const Query *
strip_reader(const Query *query)
{
	Query *reader = palloc(sizeof(Query));

	*reader = *query;
	reader->rtable = list_make1(linitial(query->rtable));
	reader->jointree = makeFromExpr(query->jointree->fromlist, NULL);
	reader->targetList = reader->cteList = NIL;
	reader->groupClause = reader->distinctClause = reader->sortClause = NIL;
	reader->havingQual = reader->limitCount = reader->limitOffset = NULL;
	reader->hasAggs = reader->hasSubLinks = reader->hasDistinctOn = reader->hasRecursive = false;
	reader->limitOption = LIMIT_OPTION_COUNT;
	query_forget_group_entry(reader);
	return reader;
}

TestShape *
shape_of_test(const Query *query)
{
	Layers *layers = palloc0(sizeof(Layers));
	TestShape *shape = &layers->shape;

	if (!read_layer(query, NIL, layers) || checkExprHasSubLink((Node *) shape->keys) ||
	    contain_volatile_functions(
	        (Node *) list_make3(shape->conditions, shape->lookups, shape->keys)))
		return NULL;
	if (shape->keys != NIL)
		shape->lookups = NIL;
	if (shape->lookups != NIL && !find_looked_up_column(shape))
		return NULL;
	shape->reader = strip_reader(shape->reader);
	return shape;
}

bool
shapes_read_alike(const TestShape *a, const TestShape *b)
{
	return shape_relation(a)->relid == shape_relation(b)->relid &&
	       shape_relation(a)->inh == shape_relation(b)->inh;
}

TestShape *
shape_copy(const TestShape *shape, const TestShape *other)
{
	TestShape *copy = palloc(sizeof(TestShape));

	*copy = (TestShape){.reader = other && shapes_read_alike(shape, other)
	                                  ? other->reader
	                                  : copyObject(unconstify(Query *, shape->reader)),
	                    .conditions = copyObject(shape->conditions),
	                    .lookups = copyObject(shape->lookups),
	                    .looked_up = copyObject(shape->looked_up),
	                    .keys = copyObject(shape->keys)};
	return copy;
}
