/*
 * compile.c
 *		From a node to its SQL.
 *
 * Rendering a node notes which of its parents are not relations: ephemeral models, and those that a
 * unit test stands in for.  Each is then compiled in turn, and becomes a CTE after those it needs.
 */
#include "postgres.h"

#include "compile/compile.h"
#include "compile/defer.h"
#include "compile/splice.h"
#include "compile/window.h"
#include "context/relation.h"
#include "miscadmin.h"
#include "utils/memutils.h"

struct Compiler
{
	CompileSpec spec;
	Context *context;
	List *inlined;        /* of Resource: the parents that are CTEs, in the order first used */
	bool made_subqueries; /* some parent was filtered or emptied */
};

/* The CTEs of one query. */
typedef struct CteList
{
	List *queries;
	Value owners; /* the unique id of the node that each name stands for */
} CteList;

static const char *
stand_in_for(const Compiler *compiler, const Resource *node)
{
	const CompileSpec *spec = &compiler->spec;

	return spec->stand_in != NULL ? spec->stand_in(spec->stand_in_arg, node) : NULL;
}

/* The period to which the node's parents are limited; false if they are not. */
static bool
find_window(const CompileSpec *spec, TimeWindow *window)
{
	bool sampled;

	if (spec->node == NULL || !node_is_one_of(spec->node, TYPE_BIT(MODEL) | TYPE_BIT(SNAPSHOT)))
		return false;
	sampled = window_of_sample(spec->invocation, window);
	if (!spec->has_batch)
		return sampled;

	window->start = sampled ? Max(window->start, spec->batch_start) : spec->batch_start;
	window->end = sampled ? Min(window->end, spec->batch_end) : spec->batch_end;
	return true;
}

static RelationName
inline_parent(Compiler *compiler, const Resource *parent)
{
	if (compiler->spec.node == NULL)
		runtime_raise(FAULT_UNSUPPORTED, "an operation cannot refer to ephemeral model \"%s\"",
		              parent->name);
	compiler->inlined = list_append_unique_ptr(compiler->inlined, unconstify(Resource *, parent));
	return relation_of_cte(parent);
}

static Value
resolve_relation(void *stage, const Resource *parent)
{
	Compiler *compiler = stage;
	RelationName name = defer_resolve(&compiler->spec, parent);
	TimeWindow window;

	if (parent->type == RESOURCE_FUNCTION)
		return relation_to_value(name);
	if (stand_in_for(compiler, parent) != NULL)
		return relation_to_value(inline_parent(compiler, parent));
	if (node_is_ephemeral(parent))
		name = inline_parent(compiler, parent);

	name.empty = compiler->spec.invocation->options->empty;
	if (find_window(&compiler->spec, &window))
		name.filter = window_to_filter(window, parent);
	compiler->made_subqueries |= name.empty || name.filter != NULL;
	return relation_to_value(name);
}

static TupleDesc
expected_columns(void *stage, const char *schema, const char *name)
{
	const CompileSpec *spec = &((const Compiler *) stage)->spec;

	return spec->expected_columns != NULL ? spec->expected_columns(spec->stand_in_arg, schema, name)
	                                      : NULL;
}

Compiler *
compiler_create(const CompileSpec *spec)
{
	Compiler *compiler = palloc0(sizeof(Compiler));
	const Resource *node = spec->node;
	ContextSpec context = {
	    .phase = PHASE_EXECUTE,
	    .invocation = spec->invocation,
	    .manifest = spec->manifest,
	    .package = node != NULL ? manifest_find_package(spec->manifest, node->package_name) : NULL,
	    .node = node,
	    .selected = spec->selected,
	    .hooks = {.stage = compiler,
	              .resolve_relation = resolve_relation,
	              .expected_columns = expected_columns},
	};

	if (node != NULL && spec->has_batch)
		context.batch = window_to_batch((TimeWindow){spec->batch_start, spec->batch_end}, node);
	compiler->spec = *spec;
	compiler->context = context_create(&context);
	if (node != NULL && stand_in_for(compiler, node) != NULL)
		context_set(compiler->context, "this", relation_to_value(inline_parent(compiler, node)));
	return compiler;
}

Context *
compiler_context(Compiler *compiler)
{
	return compiler->context;
}

SqlText
compile_text(Compiler *compiler, const char *text, Place place)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(compiler));
	SqlText sql = {0};

	sql.text =
	    render_template(context_render(compiler->context), template_parse(text, place), &sql.map)
	        .string;
	if (compiler->made_subqueries)
		sql = splice_out_double_aliases(&sql);
	MemoryContextSwitchTo(caller);
	return sql;
}

static SqlText
render_node(Compiler *compiler)
{
	const Resource *node = compiler->spec.node;

	return compile_text(compiler, node->raw_code != NULL ? node->raw_code : "", node->place);
}

static void collect_ctes(const Compiler *compiler, CteList *ctes);

/* Batches belong to the model that is being run, and not to its ephemeral parents. */
static SqlText
compile_ephemeral(const Compiler *child, const Resource *node, CteList *ctes)
{
	CompileSpec spec = child->spec;
	Compiler *compiler;
	SqlText sql;

	spec.node = node;
	spec.has_batch = false;
	compiler = compiler_create(&spec);
	sql = render_node(compiler);
	collect_ctes(compiler, ctes);
	return sql;
}

/* False if the node has its CTE already. */
static bool
claim_cte_name(CteList *ctes, const char *name, const Resource *node)
{
	const char *owner = dict_get_string(ctes->owners, name);

	if (owner == NULL)
		dict_set(ctes->owners, name, value_string(node->unique_id));
	else if (strcmp(owner, node->unique_id) != 0)
		runtime_raise_with_hint(FAULT_VALUE, "Give one of them another alias.",
		                        "%s and %s would both become the CTE %s", owner, node->unique_id,
		                        name);
	return owner == NULL;
}

static void
collect_ctes(const Compiler *compiler, CteList *ctes)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, compiler->inlined)
	{
		const Resource *parent = lfirst(cell);
		RelationName name = relation_of_cte(parent);
		NamedQuery *cte = palloc0(sizeof(NamedQuery));

		cte->name = relation_render(&name);
		if (!claim_cte_name(ctes, cte->name, parent))
			continue;
		cte->sql.text = stand_in_for(compiler, parent);
		if (cte->sql.text == NULL)
			cte->sql = compile_ephemeral(compiler, parent, ctes);
		ctes->queries = lappend(ctes->queries, cte);
	}
}

SqlText
compile_node(Compiler *compiler)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(compiler));
	SqlText sql = render_node(compiler);

	if (compiler->inlined != NIL)
	{
		CteList ctes = {.owners = value_dict()};

		collect_ctes(compiler, &ctes);
		sql = splice_ctes(&sql, ctes.queries);
	}
	context_set_compiled_code(compiler->context, &sql);
	MemoryContextSwitchTo(caller);
	return sql;
}
