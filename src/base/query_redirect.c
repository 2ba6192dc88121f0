/*
 * query_redirect.c
 *		Letting a staged relation answer to the name that it will be published under.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "base/query_redirect.h"

typedef struct Redirection
{
	const List *redirects;
	List **read;
	MemoryContext memory;
	const struct Redirection *outer;
} Redirection;

static const Redirection *current;

static bool is_hooked;
static ExecutorStart_hook_type next_executor_start;

static void
note_relations_read(QueryDesc *query, int flags)
{
	for (const Redirection *scope = current; scope; scope = scope->outer)
	{
		MemoryContext memory = MemoryContextSwitchTo(scope->memory);

		*scope->read = list_concat_unique_oid(*scope->read, query->plannedstmt->relationOids);
		MemoryContextSwitchTo(memory);
	}
	(next_executor_start ? next_executor_start : standard_ExecutorStart)(query, flags);
}

void
redirect_run(const List *redirects, List **read, void (*work)(void *), void *arg)
{

	Redirection redirection = {
	    .redirects = redirects, .read = read, .memory = CurrentMemoryContext, .outer = current};

	if (!is_hooked)
	{
		next_executor_start = ExecutorStart_hook;
		ExecutorStart_hook = note_relations_read;
		is_hooked = true;
	}

	current = &redirection;
	PG_TRY();
	{
		work(arg);
	}
	PG_FINALLY();
	{
		current = redirection.outer;
	}
	PG_END_TRY();
}

static Oid
stand_in(const Redirect *redirect, const char *schema, const char *name)
{
	if (redirect->find)
		return redirect->find(redirect->arg, schema, name);
	if (strcmp(redirect->name, name) == 0 && strcmp(redirect->schema, schema) == 0)
		return redirect->staged;
	return InvalidOid;
}

Oid
redirect_find(const char *schema, const char *name)
{
	for (const Redirection *scope = current; scope && schema; scope = scope->outer)
	{
		ListCell *cell;

		foreach(cell, scope->redirects)
		{
			Oid staged = stand_in(lfirst(cell), schema, name);

			if (OidIsValid(staged))
				return staged;
		}
	}
	return InvalidOid;
}

/* The old name stays as an alias, for columns that are qualified by it. */
static void
redirect_table(RangeVar *table)
{
	Oid staged = redirect_find(table->schemaname, table->relname);

	if (!OidIsValid(staged))
		return;
	if (table->alias == NULL)
		table->alias = makeAlias(table->relname, NIL);
	table->relname = get_rel_name(staged);
}

/* An alias has no schema, so schema.table.column must lose its own. */
static void
redirect_column(ColumnRef *column)
{
	int count = list_length(column->fields);

	if (count >= 3 && OidIsValid(redirect_find(strVal(list_nth(column->fields, count - 3)),
	                                           strVal(list_nth(column->fields, count - 2)))))
		column->fields = list_copy_tail(column->fields, count - 2);
}

static bool
redirect_names(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeVar))
		redirect_table((RangeVar *) node);
	else if (IsA(node, ColumnRef))
		redirect_column((ColumnRef *) node);
	return raw_expression_tree_walker(node, redirect_names, NULL);
}

void
redirect_statement(Node *statement)
{
	if (current == NULL)
		return;
	switch (nodeTag(statement))
	{
		case T_SelectStmt:
		case T_InsertStmt:
		case T_UpdateStmt:
		case T_DeleteStmt:
		case T_MergeStmt:
			redirect_names(statement, NULL);
			break;
		case T_CreateTableAsStmt:
			redirect_statement(((CreateTableAsStmt *) statement)->query);
			break;
		default:
			/* A view must not come to depend on a relation that is about to be dropped. */
			break;
	}
}
