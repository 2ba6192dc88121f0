/*
 * query.c
 *		Running a project's own SQL: hooks, statements and queries from templates.
 *
 * SPI will not do for this: it cannot commit or VACUUM, and it hides the parse tree.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "executor/executor.h"
#include "mb/pg_wchar.h"
#include "parser/analyze.h"
#include "parser/scansup.h"
#include "tcop/pquery.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "base/citus.h"
#include "base/compat.h"
#include "base/query.h"
#include "base/query_redirect.h"
#include "base/query_rows.h"
#include "base/transaction.h"

/* While pushed, errors cite the line of the project that gave the SQL at fault. */
typedef struct SqlFrame
{
	const SqlText *sql;
	int statement_start;
	PlaceFrame place;
	ErrorContextCallback callback;
} SqlFrame;

typedef struct Statement
{
	const SqlText *sql;
	RawStmt *parsed;
	DestReceiver *receiver;
	bool top_level;
	QueryCompletion completion;
} Statement;

typedef struct RowVisitor
{
	DestReceiver receiver;
	bool (*visit)(void *arg, TupleTableSlot *row);
	void *arg;
} RowVisitor;

static const QueryWatcher *current_watcher;

/* Runs just before the place's own callback.  The server counts characters, from one. */
static void
locate_error(void *arg)
{
	SqlFrame *frame = arg;
	const char *text = frame->sql->text;
	int position = geterrposition();
	int offset = position > 0 ? 0 : frame->statement_start;

	while (--position > 0 && text[offset] != '\0')
		offset += pg_mblen(text + offset);
	while (scanner_isspace(text[offset]))
		offset++;

	/* "At end of input" means the last line that has anything on it. */
	if (text[offset] == '\0')
	{
		while (offset > 0 && (text[offset] == '\0' || scanner_isspace(text[offset])))
			offset--;
	}
	frame->place.place = source_map_find(&frame->sql->map, text, offset);
	errposition(0);
}

static void
sql_frame_push(SqlFrame *frame, const SqlText *sql)
{
	frame->sql = sql;
	frame->statement_start = 0;
	place_push(&frame->place, (Place){0}, NULL);
	frame->callback = (ErrorContextCallback){
	    .previous = error_context_stack, .callback = locate_error, .arg = frame};
	error_context_stack = &frame->callback;
}

static void
sql_frame_pop(SqlFrame *frame)
{
	place_pop(&frame->place);
}

/* SQL that runs while another statement does is part of that one, as a function's would be. */
static void
start_statement(void)
{
	int depth = 0;

	for (const ErrorContextCallback *frame = error_context_stack; frame; frame = frame->previous)
		depth += frame->callback == locate_error;
	if (depth <= 1)
		transaction_start_statement();
}

SqlText
query_surround(const char *before, const SqlText *sql, const char *after, Place place)
{
	SqlText whole = {.environment = sql->environment, .snapshot = sql->snapshot};
	int start = (int) strlen(before);
	int length = (int) strlen(sql->text);

	while (length > 0 && (sql->text[length - 1] == ';' || scanner_isspace(sql->text[length - 1])))
		length--;
	whole.text = psprintf("%s%.*s\n%s", before, length, sql->text, after);
	source_map_add(&whole.map, 0, place, false);
	source_map_splice(&whole.map, start, &sql->map, sql->text, 0, length);
	source_map_add(&whole.map, start + length, place, false);
	return whole;
}

void
query_watch(const QueryWatcher *watcher, void (*work)(void *), void *arg)
{
	const QueryWatcher *outer = current_watcher;

	current_watcher = watcher;
	PG_TRY();
	{
		work(arg);
	}
	PG_FINALLY();
	{
		current_watcher = outer;
	}
	PG_END_TRY();
}

static bool
watcher_allows_commit(void)
{
	if (current_watcher == NULL)
		return true;
	return !current_watcher->defers_commits &&
	       (!current_watcher->before_commit ||
	        current_watcher->before_commit(current_watcher->arg));
}

void
query_commit(void)
{
	if (watcher_allows_commit())
		transaction_commit_so_far();
}

static bool
is_relation_type(ObjectType type)
{
	return type == OBJECT_TABLE || type == OBJECT_VIEW || type == OBJECT_MATVIEW;
}

/* A list of RangeVar. */
static List *
relations_removed(Node *statement)
{
	List *names = NIL;
	ListCell *cell;

	if (IsA(statement, RenameStmt) && is_relation_type(((RenameStmt *) statement)->renameType))
		return list_make1(((RenameStmt *) statement)->relation);
	if (!IsA(statement, DropStmt) || !is_relation_type(((DropStmt *) statement)->removeType))
		return NIL;
	foreach(cell, ((DropStmt *) statement)->objects)
		names = lappend(names, makeRangeVarFromNameList(lfirst(cell)));
	return names;
}

static List *
relations_altered(Node *statement)
{
	switch (nodeTag(statement))
	{
		case T_AlterTableStmt:
			return list_make1(((AlterTableStmt *) statement)->relation);
		case T_IndexStmt:
			return list_make1(((IndexStmt *) statement)->relation);
		case T_CreatePolicyStmt:
			return list_make1(((CreatePolicyStmt *) statement)->table);
		case T_CreateTrigStmt:
			return list_make1(((CreateTrigStmt *) statement)->relation);
		case T_CreateStatsStmt:
			return ((CreateStatsStmt *) statement)->relations;
		default:
			return NIL;
	}
}

static void
announce(void (*listener)(void *arg, Oid relation), const List *names)
{
	ListCell *cell;

	foreach(cell, listener ? names : NIL)
	{
		Node *name = lfirst(cell);
		Oid relation =
		    IsA(name, RangeVar) ? RangeVarGetRelid((RangeVar *) name, NoLock, true) : InvalidOid;

		if (OidIsValid(relation))
			listener(current_watcher->arg, relation);
	}
}

/*
 * CONCURRENTLY waits for every older snapshot, and the session that waits for the run has one.
 * Without it the result is the same.
 */
static void
remove_concurrently(Node *statement)
{
	ListCell *cell;

	if (IsA(statement, IndexStmt))
		((IndexStmt *) statement)->concurrent = false;
	else if (IsA(statement, DropStmt))
		((DropStmt *) statement)->concurrent = false;
	else if (IsA(statement, ReindexStmt))
	{
		ReindexStmt *reindex = (ReindexStmt *) statement;

		foreach(cell, reindex->params)
		{
			if (strcmp(lfirst_node(DefElem, cell)->defname, "concurrently") == 0)
				reindex->params = foreach_delete_current(reindex->params, cell);
		}
	}
	else if (IsA(statement, AlterTableStmt))
	{
		AlterTableCmd *command = linitial(((AlterTableStmt *) statement)->cmds);

		if (command->subtype == AT_DetachPartition)
			castNode(PartitionCmd, command->def)->concurrent = false;
	}
}

static bool
is_vacuum(const Node *statement)
{
	return IsA(statement, VacuumStmt) && ((const VacuumStmt *) statement)->is_vacuumcmd;
}

static bool
needs_top_level(const Node *statement, bool is_alone)
{
	switch (nodeTag(statement))
	{
		case T_VacuumStmt:
			return is_vacuum(statement);
		case T_ClusterStmt:
			return ((const ClusterStmt *) statement)->relation == NULL;
		case T_ReindexStmt:
			return ((const ReindexStmt *) statement)->relation == NULL;
		case T_CreatedbStmt:
		case T_DropdbStmt:
		case T_AlterSystemStmt:
			return true;
		case T_CallStmt:
		case T_DoStmt:
			/* These may commit, so let them where that cuts no larger piece of work in two. */
			return is_alone && (!current_watcher || current_watcher->lets_procedures_commit) &&
			       !TransactionIdIsValid(GetTopTransactionIdIfAny());
		default:
			return false;
	}
}

/* Parse analysis sees what earlier statements did, and what others have committed since. */
static void
push_statement_snapshot(Snapshot given)
{
	CommandCounterIncrement();
	PushCopiedSnapshot(given ? given : GetTransactionSnapshot());
	UpdateActiveSnapshotCommandId();
}

static void
run_in_portal(void *arg)
{
	Statement *statement = arg;
	const char *text = statement->sql->text;
	Portal portal;
	MemoryContext memory;
	List *plans;

	if (!statement->top_level)
		citus_prepare_transaction();
	portal = CreateNewPortal();
	memory = MemoryContextSwitchTo(portal->portalContext);
	start_statement();
	push_statement_snapshot(NULL);
	plans = pg_plan_queries(pg_analyze_and_rewrite_fixedparams(statement->parsed, text, NULL, 0,
	                                                           statement->sql->environment),
	                        text, CURSOR_OPT_PARALLEL_OK, NULL);
	PopActiveSnapshot();
	MemoryContextSwitchTo(memory);

	portal->visible = false;
	portal->queryEnv = statement->sql->environment;
	PortalDefineQuery(portal, NULL, text, CreateCommandTag(statement->parsed->stmt), plans, NULL);
	PortalStart(portal, NULL, 0, InvalidSnapshot);
	PortalRun(portal, FETCH_ALL, statement->top_level, statement->receiver, statement->receiver,
	          &statement->completion);
	PortalDrop(portal, false);
	MemoryContextSwitchTo(memory);
	CommandCounterIncrement();
}

static void
run_transaction_command(const TransactionStmt *command)
{
	if (command->kind == TRANS_STMT_COMMIT)
		query_commit();
	else if (command->kind != TRANS_STMT_BEGIN && command->kind != TRANS_STMT_START)
		ereport(
		    ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		    errmsg("%s is not supported in a project's SQL", CreateCommandName((Node *) command)),
		    errhint("Of the transaction commands, only BEGIN and COMMIT are."));
}

static void
run_statement(Statement *statement, bool is_alone)
{
	Node *parsed = statement->parsed->stmt;

	SetQueryCompletion(&statement->completion, CreateCommandTag(parsed), 0);
	if (current_watcher && current_watcher->allows &&
	    !current_watcher->allows(current_watcher->arg, parsed,
	                             statement->receiver != None_Receiver))
		return;
	if (IsA(parsed, TransactionStmt))
	{
		run_transaction_command((TransactionStmt *) parsed);
		return;
	}
	if (IsA(parsed, CopyStmt) && ((CopyStmt *) parsed)->filename == NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("COPY to or from the client is not supported in a project's SQL"));

	redirect_statement(parsed);
	remove_concurrently(parsed);
	if (current_watcher)
	{
		announce(current_watcher->before_removal, relations_removed(parsed));
		announce(current_watcher->before_alteration, relations_altered(parsed));
	}
	statement->top_level =
	    needs_top_level(parsed, is_alone) && transaction_can_commit() && watcher_allows_commit();

	if (statement->top_level)
		transaction_step_outside(run_in_portal, statement);
	else if (is_vacuum(parsed))
		runtime_warn("skipping VACUUM, which cannot run inside a transaction");
	else
		run_in_portal(statement);
}

QueryResult
query_run(const SqlText *sql, int64 fetch)
{
	QueryResult result = {.command = "", .row_count = -1};
	DestReceiver *receiver = query_rows_receiver(&result, fetch);
	SqlFrame frame;
	List *script;
	ListCell *cell;

	sql_frame_push(&frame, sql);
	script = pg_parse_query(sql->text);
	foreach(cell, script)
	{
		Statement statement = {.sql = sql,
		                       .parsed = lfirst(cell),
		                       .receiver = lnext(script, cell) ? None_Receiver : receiver};
		QueryCompletion *done = &statement.completion;

		frame.statement_start = statement.parsed->stmt_location;
		run_statement(&statement, list_length(script) == 1);
		result.command = GetCommandTagName(done->commandTag);
		result.row_count =
		    command_tag_display_rowcount(done->commandTag) ? (int64) done->nprocessed : -1;
	}
	sql_frame_pop(&frame);
	return result;
}

Oid
query_find_relation(const char *schema, const char *name)
{
	Oid staged = redirect_find(schema, name);
	Oid namespace;

	if (OidIsValid(staged))
		return staged;
	AcceptInvalidationMessages();
	if (schema == NULL)
		return RelnameGetRelid(name);
	namespace = LookupNamespaceNoError(schema);
	return OidIsValid(namespace) ? get_relname_relid(name, namespace) : InvalidOid;
}

RawStmt *
query_parse(const SqlText *sql)
{
	SqlFrame frame;
	List *script;

	sql_frame_push(&frame, sql);
	script = pg_parse_query(sql->text);
	if (script == NIL)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("expected a query, but found no SQL"));
	if (list_length(script) > 1)
	{
		frame.statement_start = lsecond_node(RawStmt, script)->stmt_location;
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
		        errmsg("expected one query, but found %d statements", list_length(script)),
		        errhint("Other statements belong in a hook or in sql_header."));
	}
	sql_frame_pop(&frame);
	return linitial(script);
}

int64
query_run_parsed(const SqlText *sql, RawStmt *parsed)
{
	Statement statement = {.sql = sql, .parsed = parsed, .receiver = None_Receiver};
	SqlFrame frame;

	sql_frame_push(&frame, sql);
	run_in_portal(&statement);
	sql_frame_pop(&frame);
	return (int64) statement.completion.nprocessed;
}

Query *
query_analyze(const SqlText *sql)
{
	RawStmt *parsed = query_parse(sql);
	SqlFrame frame;
	Query *query = NULL;

	sql_frame_push(&frame, sql);
	if (IsA(parsed->stmt, SelectStmt))
	{
		redirect_statement(parsed->stmt);
		query = parse_analyze_fixedparams(parsed, sql->text, NULL, 0, sql->environment);
	}
	if (query == NULL || query->commandType != CMD_SELECT)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
		        errmsg("expected a query, but found %s",
		               query ? "SELECT INTO" : CreateCommandName(parsed->stmt)));
	sql_frame_pop(&frame);
	return query;
}

TupleDesc
query_columns(const Query *query)
{
	return ExecCleanTypeFromTL(query->targetList);
}

static PlannedStmt *
plan_with(const char *text, const Query *query, int options)
{
	List *rewritten = pg_rewrite_query(copyObject(unconstify(Query *, query)));

	return pg_plan_query(linitial(rewritten), text, options, NULL);
}

static PlannedStmt *
choose_plan(const SqlText *sql, Query *query)
{
	PlannedStmt *plan = plan_with(sql->text, query, CURSOR_OPT_PARALLEL_OK);
	PlannedStmt *serial;

	if (!plan->parallelModeNeeded || sql->parallel_row_cost == 0)
		return plan;
	serial = plan_with(sql->text, query, 0);
	return serial->planTree->total_cost <
	               plan->planTree->total_cost + sql->parallel_row_cost * plan->planTree->plan_rows
	           ? serial
	           : plan;
}

double
query_estimate_cost(const Query *query)
{
	return plan_with("", query, 0)->planTree->total_cost;
}

uint64
query_execute(const SqlText *sql, Query *query, DestReceiver *receiver)
{
	MemoryContext planning =
	    AllocSetContextCreate(CurrentMemoryContext, "xform plan", ALLOCSET_DEFAULT_SIZES);
	MemoryContext memory = MemoryContextSwitchTo(planning);
	SqlFrame frame;
	PlannedStmt *plan;
	QueryDesc *running;
	uint64 row_count;

	citus_prepare_transaction();
	sql_frame_push(&frame, sql);
	start_statement();
	push_statement_snapshot(sql->snapshot);
	plan = choose_plan(sql, query);
	running = CreateQueryDesc(plan, sql->text, GetActiveSnapshot(), InvalidSnapshot, receiver, NULL,
	                          sql->environment, 0);
	ExecutorStart(running, 0);
	ExecutorRun(running, ForwardScanDirection, 0);
	row_count = running->estate->es_processed;
	ExecutorFinish(running);
	ExecutorEnd(running);
	FreeQueryDesc(running);
	PopActiveSnapshot();
	sql_frame_pop(&frame);

	MemoryContextSwitchTo(memory);
	MemoryContextDelete(planning);
	return row_count;
}

static bool
visit_row(TupleTableSlot *row, DestReceiver *receiver)
{
	const RowVisitor *visitor = (RowVisitor *) receiver;

	slot_getallattrs(row);
	return visitor->visit(visitor->arg, row);
}

DestReceiver *
query_receiver(bool (*visit)(void *arg, TupleTableSlot *row), void *arg)
{
	RowVisitor *visitor = palloc(sizeof(RowVisitor));

	*visitor = (RowVisitor){.receiver = *None_Receiver, .visit = visit, .arg = arg};
	visitor->receiver.receiveSlot = visit_row;
	return &visitor->receiver;
}

QueryResult
query_fetch(const SqlText *sql)
{
	QueryResult result = {.command = "SELECT"};
	DestReceiver *receiver = query_rows_receiver(&result, QUERY_FETCH_ALL);

	result.row_count = (int64) query_execute(sql, query_analyze(sql), receiver);
	return result;
}
