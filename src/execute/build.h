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
#include "execute/sql.h"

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
	List *gates;                /* see gates.c */
	struct TestBatch *watching; /* all of them, if they have seen the rows being written */
	List *scratch;              /* OIDs of tables to drop before the next commit */
	List *detached;             /* what dependents_detach() has taken away */
	Oid foreign;                /* the relation that was found, unless it is owned */
	bool adopted;               /* it is owned only because of the option */
	bool rebuilt;               /* it is being made afresh, not changed in place */
	bool swapped;               /* its old storage is gone, so older snapshots read the new */
	bool changes_in_place;      /* its materialization may, rather than replace the rows */
	bool published; /* a commit has shown the new rows, and the gates can no longer stop them */
	bool stopped;   /* by a gate */
	bool needs_analysis;    /* once readers no longer wait */
	Oid storage;            /* its relfilenode before the post-hooks */
	const char *aside_name; /* while an atomic run stages it: the name to leave it under */
	Value survey;           /* what was attached to it before the hooks that are running */
} Build;

typedef struct Materialization
{
	const char *name;
	void (*run)(Build *build);
	bool compiles_itself; /* has no SQL, or renders it more than once; runs its own sql_header */
	bool is_macro;        /* runs its own hooks, and applies grants and comments */
	bool always_rebuilds; /* never changes the rows of a table in place */
	const char *const *stands_for; /* macros whose override it steps aside for; ends with NULL */
} Materialization;

extern const Materialization *materialization_of(const Build *build);

/* Raises if the node is in Python, or in another database. */
extern void node_require_supported(const NodeTask *task, const Resource *node);

/* Makes the result an error, with the message that users read. */
extern void result_set_error(NodeResult *result, const ErrorData *error);

/* Returns what execute_node() does. */
extern List *build_run(const NodeTask *task);

/* Runs the hooks that follow the commit, which build_run() leaves out at an atomic switch. */
extern NodeResult *build_run_late_hooks(const NodeTask *task);

/* build_start() waits for other runs and looks the relation up.  build_open() is both. */
extern Build *build_create(const NodeTask *task, const Resource *node);
extern void build_start(Build *build);
extern Build *build_open(const NodeTask *task, const Resource *node);

extern Compiler *task_compiler(const NodeTask *task, const Resource *node);

/* The relation that has the node's name, or InvalidOid. */
extern Oid node_find_relation(const Resource *node);

/* The node of this project that made the relation, itself or by a hook; or NULL. */
extern const Resource *build_maker_of(const NodeTask *task, Oid relation);

/* Looks the relation up, and asks the registry whose it is. */
extern void build_identify_relation(Build *build);

/* Looks it up again, after this build created or dropped it by plain SQL. */
extern void build_find_relation(Build *build);

/* Raises, suggesting adopt, if the relation exists and xform did not build it. */
extern void build_require_ownership(const Build *build);

/* Whether the option, or the config that overrides it, asks for a full refresh. */
extern bool build_is_full_refresh(const Build *build);

/* The relation's name, qualified and quoted. */
extern const char *build_relation_name(const Build *build);
extern RangeVar *build_range_var(const Build *build);

/* The relation as templates hold it, with its type. */
extern Value build_relation_value(const Build *build);

/* Whether the project overrides any of these macros; the list ends with NULL. */
extern bool build_overrides(const Build *build, const char *const *macros);

extern void build_run_sql_header(Build *build);

extern void build_register(const Build *build);

/* Puts back what was detached, drops scratch tables and records the relation with its notes. */
extern void build_record(Build *build);

/* That, and commits the work so far. */
extern void build_commit(Build *build);

/* The commit alone. */
extern void build_publish(Build *build);

/* Calls a macro, honouring overrides, with that many Value arguments. */
extern Value build_call_macro(Build *build, const char *name, int count, ...);

#endif
