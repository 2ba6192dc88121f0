/*
 * preview.c
 *		Looking at a project without changing anything: ls, compile and show.
 */
#include "postgres.h"

#include "utils/guc.h"
#include "utils/memutils.h"

#include "base/transaction.h"
#include "catalog/files.h"
#include "compile/compile.h"
#include "execute/execute.h"
#include "parse/parse.h"
#include "run/preview.h"
#include "run/run.h"
#include "run/session.h"

#define COMPILED_TYPES                                                                             \
	(TYPE_BIT(MODEL) | TYPE_BIT(SNAPSHOT) | TYPE_BIT(TEST) | TYPE_BIT(ANALYSIS) |                  \
	 TYPE_BIT(FUNCTION))

typedef struct Preview
{
	void (*work)(struct Preview *preview);
	Invocation *invocation;
	Manifest *manifest;
	Bitmapset *selected;
	Place place; /* to cite if an error has none */
	List *output;
	void (*inspect)(const NodeTask *task, void *arg);
	void *inspect_arg;
} Preview;

static void
do_work(void *arg)
{
	Preview *preview = arg;

	preview->work(preview);
}

static void
do_work_and_undo(void *arg)
{
	const ErrorData *error = transaction_try_and_undo(do_work, arg);

	if (error)
		ereport(ERROR, errcode(error->sqlerrcode),
		        errmsg_internal("%s", problem_describe(error, ((Preview *) arg)->place)));
}

static Preview
perform(const Request *request, Preview preview)
{
	preview.invocation = request->invocation;
	session_run_as_owner(request->owner, &request->invocation->target, do_work_and_undo, &preview);
	return preview;
}

static void
parse_quietly(Preview *preview)
{
	List *files = files_read(preview->invocation->project);
	Problems ignored = {0};

	set_config_option("client_min_messages", "error", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL,
	                  true, 0, false);
	MemoryContextSwitchTo(
	    AllocSetContextCreate(CurrentMemoryContext, "xform manifest", ALLOCSET_DEFAULT_SIZES));
	preview->manifest = parse_project(files, preview->invocation, &ignored);
}

Manifest *
preview_manifest(const Request *request)
{
	return perform(request, (Preview){.work = parse_quietly}).manifest;
}

static List *
select_nodes(Preview *preview)
{
	const char *inline_sql = preview->invocation->options->inline_sql;
	List *nodes = NIL;
	int index = -1;

	preview->manifest = run_parse(files_read(preview->invocation->project), &preview->invocation);
	if (inline_sql)
		preview->selected = bms_make_singleton(
		    parse_inline_model(preview->manifest, preview->invocation, inline_sql)->index);
	else
		preview->selected = graph_select(preview->manifest, preview->invocation);

	while ((index = bms_next_member(preview->selected, index)) >= 0)
		nodes = lappend(nodes, manifest_node(preview->manifest, index));
	return nodes;
}

static int
compare_unique_ids(const ListCell *a, const ListCell *b)
{
	return strcmp(((const Resource *) lfirst(a))->unique_id,
	              ((const Resource *) lfirst(b))->unique_id);
}

static void
list_nodes(Preview *preview)
{
	preview->output = select_nodes(preview);
	list_sort(preview->output, compare_unique_ids);
}

List *
preview_select(const Request *request, const Manifest **manifest)
{
	Preview preview = perform(request, (Preview){.work = list_nodes});

	*manifest = preview.manifest;
	return preview.output;
}

List *
preview_list(const Request *request)
{
	return preview_select(request, &(const Manifest *){NULL});
}

static SqlText
compile(Preview *preview, const Resource *node)
{
	preview->place = node->place;
	return compile_node(compiler_create(&(CompileSpec){.manifest = preview->manifest,
	                                                   .invocation = preview->invocation,
	                                                   .selected = preview->selected,
	                                                   .node = node}));
}

static void
compile_nodes(Preview *preview)
{
	MemoryContext memory = CurrentMemoryContext;
	List *nodes = select_nodes(preview);
	ListCell *cell;

	list_sort(nodes, compare_unique_ids);
	foreach(cell, nodes)
	{
		const Resource *node = lfirst(cell);
		MemoryContext scratch;
		CompiledNode *compiled;

		if (!node_is_one_of(node, COMPILED_TYPES))
			continue;
		compiled = palloc(sizeof(CompiledNode));
		*compiled = (CompiledNode){preview->manifest, node};
		preview->output = lappend(preview->output, compiled);

		scratch = AllocSetContextCreate(memory, "xform node", ALLOCSET_DEFAULT_SIZES);
		MemoryContextSwitchTo(scratch);
		compiled->sql = MemoryContextStrdup(memory, compile(preview, node).text);
		MemoryContextSwitchTo(memory);
		MemoryContextDelete(scratch);
	}
}

static List *
perform_with_sql(const Request *request, Preview preview)
{
	session_check_not_nested();
	session_check_can_host(request->owner);
	return perform(request, preview).output;
}

List *
preview_compile(const Request *request)
{
	return perform_with_sql(request, (Preview){.work = compile_nodes});
}

/* Selecting a model selects its tests too, which are not what is wanted. */
static const Resource *
choose_node_to_show(const List *nodes)
{
	List *tests = NIL;
	List *others = NIL;
	const List *candidates;
	ListCell *cell;

	foreach(cell, nodes)
	{
		Resource *node = lfirst(cell);

		if (node->type == RESOURCE_TEST)
			tests = lappend(tests, node);
		else if (node_is_one_of(node, REFABLE_TYPES | TYPE_BIT(ANALYSIS)))
			others = lappend(others, node);
	}
	candidates = others != NIL ? others : tests;
	if (list_length(candidates) != 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("show needs one node, and the selection has %d", list_length(candidates)),
		        errhint("Name one model, or pass SQL as \"inline\"."));
	return linitial(candidates);
}

static void
show_node(Preview *preview)
{
	const Resource *node = choose_node_to_show(select_nodes(preview));
	SqlText sql = {0};

	if (node->type == RESOURCE_SEED)
		sql.text = psprintf("SELECT * FROM %s", node_relation_name(node));
	else
		sql = compile(preview, node);
	preview->output = execute_show(&sql, preview->invocation->options->row_limit);
}

List *
preview_show(const Request *request)
{
	return perform_with_sql(request, (Preview){.work = show_node});
}

static void
inspect_selection(Preview *preview)
{
	select_nodes(preview);
	preview->inspect(&(NodeTask){.manifest = preview->manifest,
	                             .invocation = preview->invocation,
	                             .selected = preview->selected},
	                 preview->inspect_arg);
}

void
preview_inspect(const Request *request, void (*inspect)(const NodeTask *task, void *arg), void *arg)
{
	perform_with_sql(request,
	                 (Preview){.work = inspect_selection, .inspect = inspect, .inspect_arg = arg});
}
