/*
 * compile.h
 *		From a node to its SQL.
 */
#ifndef XFORM_COMPILE_H
#define XFORM_COMPILE_H

#include "base/query.h"
#include "context/context.h"

typedef struct CompileSpec
{
	const Manifest *manifest;
	const Invocation *invocation;
	const Bitmapset *selected;
	const Resource *node; /* NULL for run-operation */

	/* A microbatch period, [start, end), by which parents with an event_time are filtered. */
	bool has_batch;
	TimestampTz batch_start;
	TimestampTz batch_end;

	/* If set, the SQL of a CTE that is read in place of the node; NULL leaves the node alone. */
	const char *(*stand_in)(void *arg, const Resource *node);

	/* If set, the columns that the adapter is to report of a relation; NULL leaves it alone. */
	TupleDesc (*expected_columns)(void *arg, const char *schema, const char *name);
	void *stand_in_arg; /* for both */
} CompileSpec;

/* The context in which the node, its hooks and its materialization are rendered. */
typedef struct Compiler Compiler;

extern Compiler *compiler_create(const CompileSpec *spec);
extern Context *compiler_context(Compiler *compiler);

/*
 * Renders the node, with its ephemeral parents as CTEs, and sets "sql" and "compiled_code" in
 * the context.  Templates may run queries, so this needs a transaction.
 */
extern SqlText compile_node(Compiler *compiler);

/* Renders other text, such as a hook, in the same context. */
extern SqlText compile_text(Compiler *compiler, const char *text, Place place);

#endif
