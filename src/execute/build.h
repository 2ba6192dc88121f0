/*
 * build.h
 *		The build of one relation, and the steps that all materializations share.
 *
 * build_run() waits for any other run that is building the relation, compiles the node, runs its
 * pre-hooks and sql_header and calls the materialization.  Then it runs the post-hooks and the
 * gates that have not yet seen the final rows, applies grants and comments, records the relation
 * and commits.  So a materialization only changes the relation, by table_build(), by
 * relation_replace() or in place, and raises if it cannot.  One that commits in parts, as
 * microbatch does, calls build_commit() after each.
 */
#ifndef XFORM_BUILD_H
#define XFORM_BUILD_H

#include "compile/compile.h"
#include "execute/execute.h"

typedef struct Build
{
	const NodeTask *task;
	const Resource *node;
	Compiler *compiler;
	Context *context;
	SqlText sql;        /* the compiled node, unless the materialization compiles for itself */
	NodeResult *result; /* for the materialization's rows_affected, message, details or status */

	/* The relation that has the node's name, or InvalidOid; see build_find_relation(). */
	Oid relation;
	char relkind;
	bool owned;  /* xform built it, or is told to adopt it */
	Value notes; /* a dict of JSON values that the last build left; saved for the next */

	/* The rest is for build.c and the files that publish. */
	List *gates;    /* of DataTest */
	List *scratch;  /* OIDs of tables to drop before the next commit */
	List *detached; /* what dependents_detach() has taken away */
	struct Finish *finish;
} Build;

typedef struct Materialization
{
	const char *name;
	void (*run)(Build *build);
	bool compiles_itself; /* has no SQL, or renders it more than once; runs its own sql_header */
} Materialization;

/* Returns what execute_node() does. */
extern List *build_run(const NodeTask *task, const Materialization *materialization);

/* Looks the relation up again, after it was created or dropped by plain SQL. */
extern void build_find_relation(Build *build);

/* Raises, suggesting adopt, if the relation exists and xform did not build it. */
extern void build_require_ownership(const Build *build);

/* Whether the option, or the config that overrides it, asks for a full refresh. */
extern bool build_is_full_refresh(const Build *build);

/* The relation's name, qualified and quoted. */
extern const char *build_relation_name(const Build *build);

extern void build_run_sql_header(Build *build);

/* Drops scratch tables, records the relation and its notes, and commits the work so far. */
extern void build_commit(Build *build);

/* Calls a macro, honouring overrides, with that many Value arguments. */
extern Value build_call_macro(Build *build, const char *name, int count, ...);

/* Runs SQL that xform wrote; errors cite the node. */
extern QueryResult run_sql(const char *format, ...) pg_attribute_printf(1, 2);

#endif
