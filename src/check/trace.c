/*
 * trace.c
 *		Following a value of an analysed query back to the columns of relations.
 *
 * A trace is a search that visits each level's output column at most once, so it ends on a
 * recursive CTE, and is linear however often CTEs are reused.
 */
#include "postgres.h"

#include "base/compat.h"

#include "catalog/pg_type.h"
#include "check/trace.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/hsearch.h"

struct Level
{
	Query *query; /* the key */
	Level *outer;
	int *output_passes; /* by column: the last pass that followed it */
	int *entry_passes;  /* by range table entry, for those that are followed whole */
	int condition_pass;
	List *conditions;
};

typedef struct Search
{
	Tracer *tracer;
	Level *level;
	Trace *trace;
} Search;

static Level *
find_level(const Tracer *tracer, Node *query)
{
	return hash_search(tracer->levels, (const void *) &query, HASH_FIND, NULL);
}

static void
add_condition(Level *level, Node *expression)
{
	ListCell *cell;

	check_stack_depth();
	if (expression == NULL)
		return;
	if (is_andclause(expression) || is_orclause(expression))
	{
		foreach(cell, ((BoolExpr *) expression)->args)
			add_condition(level, lfirst(cell));
	}
	else
	{
		Condition *condition = palloc(sizeof(Condition));

		*condition = (Condition){level, expression};
		level->conditions = lappend(level->conditions, condition);
	}
}

static void
add_join_conditions(Level *level, Node *join)
{
	ListCell *cell;

	check_stack_depth();
	if (IsA(join, FromExpr))
	{
		foreach(cell, ((FromExpr *) join)->fromlist)
			add_join_conditions(level, lfirst(cell));
		add_condition(level, ((FromExpr *) join)->quals);
	}
	else if (IsA(join, JoinExpr))
	{
		add_join_conditions(level, ((JoinExpr *) join)->larg);
		add_join_conditions(level, ((JoinExpr *) join)->rarg);
		add_condition(level, ((JoinExpr *) join)->quals);
	}
}

/* The rows of an EXCEPT's right side only choose among those of its left. */
static void
add_excepted_outputs(Level *level, Node *operand, bool is_excepted)
{
	const SetOperationStmt *operation = (SetOperationStmt *) operand;

	check_stack_depth();
	if (IsA(operand, SetOperationStmt))
	{
		add_excepted_outputs(level, operation->larg, is_excepted);
		add_excepted_outputs(level, operation->rarg, is_excepted || operation->op == SETOP_EXCEPT);
	}
	else if (is_excepted)
		add_condition(level, (Node *) makeVar(((RangeTblRef *) operand)->rtindex, InvalidAttrNumber,
		                                      RECORDOID, -1, InvalidOid, 0));
}

static void
add_conditions(Level *level)
{
	Query *query = level->query;
	List *clauses = list_concat_copy(query->groupClause, query->sortClause);
	ListCell *cell;

	if (query->jointree != NULL)
		add_join_conditions(level, (Node *) query->jointree);
	add_condition(level, query->havingQual);
	if (query->setOperations != NULL)
		add_excepted_outputs(level, query->setOperations, false);
	foreach(cell, list_concat(clauses, query->distinctClause))
		add_condition(level, get_sortgroupclause_expr(lfirst(cell), query->targetList));
}

static bool
add_levels(Node *node, void *arg)
{
	const Search *outer = arg;
	Search inner = *outer;
	Query *query = (Query *) node;

	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, add_levels, arg);

	inner.level = hash_search(outer->tracer->levels, (const void *) &query, HASH_ENTER, NULL);
	*inner.level = (Level){
	    .query = query,
	    .outer = outer->level,
	    .output_passes = palloc0((list_length(query->targetList) + 1) * sizeof(int)),
	    .entry_passes = palloc0((list_length(query->rtable) + 1) * sizeof(int)),
	};
	add_conditions(inner.level);
	outer->tracer->conditions = list_concat(outer->tracer->conditions, inner.level->conditions);
	return query_tree_walker(query, add_levels, &inner, QTW_IGNORE_JOINALIASES);
}

Tracer *
tracer_create(Query *query)
{
	HASHCTL control = {
	    .keysize = sizeof(Query *), .entrysize = sizeof(Level), .hcxt = CurrentMemoryContext};
	Tracer *tracer = palloc0(sizeof(Tracer));

	tracer->levels =
	    hash_create("xform levels", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	add_levels((Node *) query, &(Search){.tracer = tracer});
	tracer->top = find_level(tracer, (Node *) query);
	return tracer;
}

/* False if this pass has been here before. */
static bool
enter(const Search *search, int *last_pass)
{
	bool is_first = *last_pass != search->tracer->pass;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	*last_pass = search->tracer->pass;
	return is_first;
}

static bool follow_expression(Node *node, void *arg);
static void follow_output(Search search, Level *level, int number);

static void
follow_in(Search search, Level *level, Node *expression)
{
	search.level = level;
	follow_expression(expression, &search);
}

static void
follow_operands(Search search, Level *level, Node *operand, int number)
{
	const SetOperationStmt *operation = (SetOperationStmt *) operand;

	check_stack_depth();
	if (IsA(operand, RangeTblRef))
	{
		RangeTblEntry *entry = rt_fetch(((RangeTblRef *) operand)->rtindex, level->query->rtable);

		follow_output(search, find_level(search.tracer, (Node *) entry->subquery), number);
		return;
	}
	follow_operands(search, level, operation->larg, number);
	if (operation->op != SETOP_EXCEPT)
		follow_operands(search, level, operation->rarg, number);
}

/* A CTE may have columns that its query lacks: those of SEARCH and CYCLE, or of RETURNING. */
static void
follow_output(Search search, Level *level, int number)
{
	const Query *query = level->query;

	if (query->commandType != CMD_SELECT || number > list_length(query->targetList) ||
	    !enter(&search, &level->output_passes[number]))
		return;
	if (query->setOperations != NULL)
		follow_operands(search, level, query->setOperations, number);
	else
		follow_in(search, level,
		          (Node *) list_nth_node(TargetEntry, query->targetList, number - 1)->expr);
}

static Level *
climb(Level *level, Index count)
{
	while (count-- > 0)
		level = level->outer;
	return level;
}

static CommonTableExpr *
find_cte(Level *level, const RangeTblEntry *entry)
{
	ListCell *cell;

	foreach(cell, climb(level, entry->ctelevelsup)->query->cteList)
	{
		if (strcmp(lfirst_node(CommonTableExpr, cell)->ctename, entry->ctename) == 0)
			return lfirst(cell);
	}
	elog(ERROR, "could not find CTE \"%s\"", entry->ctename);
}

static void
add_origin(const Search *search, const RangeTblEntry *entry, int number, const char *column)
{
	Origin *origin = palloc(sizeof(Origin));

	*origin = (Origin){entry, number, column};
	search->trace->origins = lappend(search->trace->origins, origin);
}

static void
follow_column(Search search, Level *level, int index, int number)
{
	RangeTblEntry *entry = rt_fetch(index, level->query->rtable);
	CommonTableExpr *cte;
	ListCell *cell;

	switch (entry->rtekind)
	{
		case RTE_RELATION:
		case RTE_NAMEDTUPLESTORE:
			add_origin(&search, entry, number, NULL);
			break;
		case RTE_SUBQUERY:
			follow_output(search, find_level(search.tracer, (Node *) entry->subquery), number);
			break;
		case RTE_CTE:
			cte = find_cte(level, entry);
			if (number <= list_length(cte->ctecolnames))
				add_origin(&search, entry, number, strVal(list_nth(cte->ctecolnames, number - 1)));
			follow_output(search, find_level(search.tracer, cte->ctequery), number);
			break;
		case RTE_JOIN:
			follow_in(search, level, list_nth(entry->joinaliasvars, number - 1));
			break;
		case RTE_VALUES:
			foreach(cell, entry->values_lists)
				follow_in(search, level, list_nth(lfirst(cell), number - 1));
			break;
		case RTE_FUNCTION:
		case RTE_TABLEFUNC:
			if (enter(&search, &level->entry_passes[index]))
				follow_in(search, level,
				          entry->functions != NIL ? (Node *) entry->functions
				                                  : (Node *) entry->tablefunc);
			break;
		default:
			if (rte_group_expressions(entry) != NIL)
				follow_in(search, level, list_nth(rte_group_expressions(entry), number - 1));
	}
}

/* A whole row stands for all of its columns, and a system column for none. */
static void
follow_variable(const Search *search, Var *variable)
{
	Level *level = climb(search->level, variable->varlevelsup);
	const RangeTblEntry *entry = rt_fetch(variable->varno, level->query->rtable);

	if (variable->varattno > 0)
		follow_column(*search, level, variable->varno, variable->varattno);
	else if (variable->varattno == InvalidAttrNumber)
	{
		search->trace->operations = lappend(search->trace->operations, variable);
		for (int number = 1; number <= list_length(entry->eref->colnames); number++)
			follow_column(*search, level, variable->varno, number);
	}
}

/* EXISTS gets its value from its conditions, and any other subquery from its columns. */
static void
follow_subquery(const Search *search, const SubLink *link)
{
	Level *level = find_level(search->tracer, link->subselect);
	ListCell *cell;

	follow_in(*search, search->level, link->testexpr);
	if (link->subLinkType != EXISTS_SUBLINK)
	{
		foreach(cell, level->query->targetList)
		{
			if (!lfirst_node(TargetEntry, cell)->resjunk)
				follow_output(*search, level, foreach_current_index(cell) + 1);
		}
	}
	else if (enter(search, &level->condition_pass))
	{
		foreach(cell, level->conditions)
			follow_in(*search, level, ((const Condition *) lfirst(cell))->expression);
	}
}

static void
follow_window(const Search *search, const WindowFunc *function)
{
	const Query *query = search->level->query;
	const WindowClause *window = list_nth(query->windowClause, (int) function->winref - 1);
	ListCell *cell;

	foreach(cell, list_concat_copy(window->partitionClause, window->orderClause))
		follow_in(*search, search->level,
		          get_sortgroupclause_expr(lfirst(cell), query->targetList));
}

static bool
follow_expression(Node *node, void *arg)
{
	const Search *search = arg;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
	{
		follow_variable(search, (Var *) node);
		return false;
	}

	search->trace->operations = lappend(search->trace->operations, node);
	if (IsA(node, SubLink))
	{
		follow_subquery(search, (SubLink *) node);
		return false;
	}
	if (IsA(node, WindowFunc))
		follow_window(search, (WindowFunc *) node);
	return expression_tree_walker(node, follow_expression, arg);
}

Trace
trace_output(Tracer *tracer, int number)
{
	Trace trace = {0};

	tracer->pass++;
	follow_output((Search){.tracer = tracer, .trace = &trace}, tracer->top, number);
	return trace;
}

Trace
trace_expression(Tracer *tracer, Level *level, Node *expression)
{
	Trace trace = {0};

	tracer->pass++;
	follow_in((Search){.tracer = tracer, .trace = &trace}, level, expression);
	return trace;
}
