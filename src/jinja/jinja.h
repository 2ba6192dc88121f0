/*
 * jinja.h
 *		Jinja2 as dbt configures it: parsing templates, rendering them and calling into them.
 */
#ifndef XFORM_JINJA_H
#define XFORM_JINJA_H

#include "jinja/source_map.h"
#include "common/suggest.h"
#include "value/object.h"

/* Immutable once parsed.  It refers to the source text, which must live as long. */
typedef struct Template Template;

typedef enum BlockKind
{
	BLOCK_MACRO,
	BLOCK_TEST, /* also {% data_test %} */
	BLOCK_MATERIALIZATION,
	BLOCK_SNAPSHOT,
	BLOCK_DOCS
} BlockKind;

/* A definition at the top level of a file. */
typedef struct TemplateBlock
{
	BlockKind kind;
	const char *name; /* dbt's: test_unique, materialization_view_default */
	Place place;      /* of the opening tag */
	const char *text; /* with its tags; parsed alone it gives the same block */
	const char *body; /* between its tags */
	int body_line;
	const struct MacroSyntax *macro; /* NULL for snapshots and docs */
} TemplateBlock;

/* The start is the place of the source's first line. */
extern const Template *template_parse(const char *source, Place start);

/* Finds a file's blocks.  As in dbt, the text between them is not parsed. */
extern const TemplateBlock *template_find_blocks(const char *source, Place start, int *count);

/* The same for Markdown, in which only docs blocks count. */
extern const TemplateBlock *template_find_docs(const char *source, Place start, int *count);

/* False if the text has no Jinja in it, and so renders as itself. */
extern bool template_has_tags(const char *source);

/* What a render's names mean.  It is asked before Jinja's own globals; undefined if unknown. */
typedef Value (*NameResolver)(void *host, const char *name);

typedef struct RenderSettings
{
	NameResolver resolve;
	void *host;
	bool lenient_undefined; /* while parsing, dbt lets attributes and calls of undefined pass */
	void (*offer_names)(void *host, Suggestion *suggestion); /* for near matches; may be NULL */
} RenderSettings;

/* A render holds the mutable state of any number of nested or successive evaluations. */
extern Render *render_create(RenderSettings settings);
extern void *render_host(const Render *render);

/* The innermost place being evaluated in a project's file. */
extern Place render_place(const Render *render);

/* The template's text.  If map is not NULL, it is filled with where each part came from. */
extern Value render_template(Render *render, const Template *template, SourceMap *map);

/* As dbt renders YAML: text, unless the whole is one expression ending in an as_ filter. */
extern Value render_template_native(Render *render, const Template *template);

/* The value of one expression, such as "ref('orders')". */
extern Value render_expression(Render *render, const char *expression, Place place);

extern Value render_call(Render *render, Value callee, const Arguments *arguments);
extern Value render_get_attribute(Render *render, Value value, const char *name);

/* Makes the innermost macro return this value once the current builtin has returned. */
extern void render_return(Render *render, Value value);

/* Callable values. */
extern Value value_macro(const TemplateBlock *block);
extern Value value_builtin(const Builtin *builtin);
extern bool value_is_callable(Value value);

/* The row of that name, or NULL. */
extern const Builtin *builtin_find(const Builtin *table, const char *name);

/* Binds the arguments to the row's signature and calls it.  Self is undefined for a function. */
extern Value builtin_call(Render *render, const Builtin *builtin, Value self,
                          const Arguments *arguments);

#endif
