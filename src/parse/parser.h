/*
 * parser.h
 *		What the files of parse/ share: the parser's state, and nodes in the making.
 *
 * A node starts as a draft, to which its file, its properties and dbt_project.yml each contribute.
 * It is finished once all of them have been read, and only then joins the manifest.
 */
#ifndef XFORM_PARSER_H
#define XFORM_PARSER_H

#include "load/entry.h"
#include "load/load.h"

typedef struct Parser
{
	Loader loader;
	Manifest *manifest;
	List *packages;         /* of PackageParser, the root first */
	List *drafts;           /* of Draft */
	int finished;           /* how many of them have been finished */
	int suggestions;        /* how many searches for a near match have been made */
	Value drafts_by_name;   /* lists of positions in drafts; generic tests are left out */
	Value sources;          /* their YAML, by package and name */
	Value source_overrides; /* likewise */
	Value measures;         /* the position of each one's semantic model */
} Parser;

typedef enum NamingPart
{
	NAMING_DATABASE,
	NAMING_SCHEMA,
	NAMING_ALIAS,
	NAMING_PART_COUNT
} NamingPart;

typedef struct PackageParser
{
	Parser *parser;
	Loader *loader;
	const Package *package;
	const LoadedPackage *loaded;
	struct ConfigFolder *config_trees[RESOURCE_TYPE_COUNT];
	const Package *naming[NAMING_PART_COUNT]; /* whose macro names that part; NULL for dbt's rule */
	Value descriptions;                       /* those rendered so far, by their text */
	List *test_kinds;                         /* of generic test, as they are met */
	Value test_kind_positions;                /* by name */
	Value fixtures;                           /* positions in the package's files, by file name */
} PackageParser;

/* An item of one of the lists in a property file. */
typedef struct Properties
{
	PackageParser *owner;
	const SourceFile *file;
	const char *section; /* "models" */
	Entry entry;
	const char *name;
	Value unrendered; /* its config, database and schema as they were written */
} Properties;

typedef struct Dependency
{
	Reference reference;
	Resource *target; /* NULL until it is resolved */
} Dependency;

typedef struct Draft
{
	Resource node;
	PackageParser *owner;
	int position; /* in Parser.drafts */

	List *properties_configs; /* of Config, each nearer than the one before */
	List *code_configs;       /* likewise, and all nearer than those */
	Place properties_place;   /* has no path until the node is given properties */
	Value own_tags;           /* those that are not in its config */

	List *dependencies;     /* of Dependency */
	List *requirements;     /* of Draft: parents that no reference names */
	struct Draft *attached; /* what a generic test tests, unless that is a source */
	List *tests;            /* of Draft: the reverse */
	bool absorbed;          /* into another node, and so not one itself */
	bool tests_nothing;     /* is a generic test listed under a node that does not exist */
	bool sees_private_models;
	bool forced_off; /* is disabled, whatever its configs say */
	bool added;      /* to the manifest, as an enabled node */
} Draft;

/* Every node of the manifest being made is the head of a draft. */
static inline const Draft *
draft_of(const Resource *node)
{
	return (const Draft *) node;
}

/* draft.c */
extern ContextSpec parser_context_spec(const PackageParser *owner, Phase phase);
extern List *parser_find_drafts(const Parser *parser, const char *name, int types);
extern bool parser_flag(const Parser *parser, const char *name, bool fallback);
extern bool parser_may_suggest(Parser *parser);
extern Value draft_fqn(const PackageParser *owner, const char *path, const char *name);
extern Draft *draft_create(PackageParser *owner, ResourceType type, const char *name,
                           const SourceFile *file, Value fqn);
extern void draft_index(Draft *draft);
extern void draft_set(Draft *draft, const char *key, Value value);
extern void draft_add_reference(Draft *draft, const Reference *reference);
extern void draft_add_macro(Draft *draft, const Macro *macro);
extern void draft_render(Draft *draft, Entry text, Rendering rendering);
extern void draft_refer(Draft *draft, Entry call, const char *key);
extern void draft_disable(Draft *draft);
extern void draft_configure(Draft *draft);
extern bool draft_is_enabled(const Draft *draft);
extern void draft_finish(Draft *draft);

/* configs.c */
extern List *configs_append(List *configs, Loader *loader, ResourceType type, Entry given,
                            Value unrendered);
extern Config configs_of_project(PackageParser *owner, ResourceType type, Value fqn);
extern Config configs_with_overrides(PackageParser *owner, ResourceType type, Value fqn,
                                     Config config);
extern void configs_warn_unused(PackageParser *root);

/* naming.c */
extern void naming_find_macros(PackageParser *owner);
extern void naming_apply(Draft *draft);

/* definitions.c */
extern List *definitions_find(Loader *loader, const SourceFile *file, bool docs);
extern void definitions_read(PackageParser *owner);
extern bool definitions_register(PackageParser *owner, Value records, const char *type,
                                 const SourceFile *file, Entry record);
extern void definitions_describe(PackageParser *owner, Entry record, const char *key);

/* code.c and python.c */
extern void code_read(PackageParser *owner);
extern const char *python_to_template(const char *code);

/* links.c */
extern void links_add_nodes(Parser *parser);
extern void links_check_cycles(Parser *parser);

/* checks.c */
extern void checks_run(Parser *parser);

#endif
