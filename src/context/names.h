/*
 * names.h
 *		What the files of context/ share: the context's state and the tables of its names.
 */
#ifndef XFORM_NAMES_H
#define XFORM_NAMES_H

#include "common/suggest.h"
#include "context/context.h"

#define MACRO_PHASES (PHASE_NAMING | PHASE_PARSE | PHASE_EXECUTE)
#define MANIFEST_PHASES (PHASE_PROPERTIES | PHASE_DESCRIPTION | MACRO_PHASES)
#define ALL_PHASES (PHASE_PROJECT | MANIFEST_PHASES)

/* The dicts are undefined until context_remember() first puts something in them. */
struct Context
{
	ContextSpec spec;
	MemoryContext memory;
	Render *render;
	Value names;           /* those that have been looked up or set */
	Value builtins;        /* those of the tables that have been made, whether or not hidden */
	Value macro_overrides; /* by the macro's unique id */
	Value variables;       /* this context's copies of vars and configs that are containers */
	Value configs;
	SqlText compiled_code; /* the text is NULL until the node has been compiled */
	Value results;         /* of store_result() */
	List *own_relations;   /* see ownership.c */
	Value seed_table;
	int macro_depth;
	bool has_run_sql;
};

/* A function, or else a value that is made when it is first used.  A NULL name ends a table. */
typedef struct ContextName
{
	Builtin builtin;
	int phases;
	Value (*make)(Context *context);
} ContextName;

extern const ContextName adapter_names[];
extern const ContextName config_names[];
extern const ContextName exception_names[];
extern const ContextName graph_names[];
extern const ContextName helper_names[];
extern const ContextName invocation_names[];
extern const ContextName node_names[];
extern const ContextName reference_names[];
extern const ContextName statement_names[];
extern const ContextName variable_names[];

#define EMPTY_TEXT (value_string(""))

static inline Context *
context_of(const Render *render)
{
	return render_host(render);
}

/* Puts the value in one of the context's dicts, and returns it. */
extern Value context_remember(Value *dict, const char *key, Value value);

/* The template's own copy of a value that outlives it; the same one each time. */
extern Value context_private_copy(Value *copies, const char *key, Value value);

/* A name of the tables, even if a macro hides it; undefined if this phase has no such name. */
extern Value context_builtin(Context *context, const char *name);

/* Renders text that a template has come by, citing the place that is being rendered. */
extern Value context_render_text(Context *context, Value text);

/* Shows the text to the user, unless the run is quiet. */
extern void context_print(const Context *context, const char *text);

/* Warns, as dbt's event of that name, citing the place that is being rendered. */
extern void context_warn(Context *context, const char *event, const char *message);

/* macros.c: the macro or package of that name, or undefined. */
extern Value namespace_get(Context *context, const char *name);
extern Value namespace_list_names(Context *context);
extern Value namespace_dispatch(Render *render, const Value *args);
extern void namespace_offer_names(const Context *context, Suggestion *suggestion);

/* adapter_database.c: the function of that name, or undefined. */
extern Value adapter_database_function(const Context *context, const char *name);

/* invocation_names.c: adapter.config and ref.config. */
extern Value runtime_config_value(Context *context);

/* statement.c */
extern Value statement_execute(Render *render, const Value *args);
extern Value statement_add_query(Render *render, const Value *args);

/* relation_object.c */
extern Value relation_class_value(void);

/* Whether the project's "quoting" is on for "database", "schema" or "identifier". */
extern bool project_quotes(const Context *context, const char *part);

#endif
