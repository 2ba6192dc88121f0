/*
 * node.h
 *		One resource of a project: a model, test, source and so on.
 */
#ifndef XFORM_NODE_H
#define XFORM_NODE_H

#include "nodes/pg_list.h"
#include "value/value.h"

typedef enum ResourceType
{
	RESOURCE_MODEL,
	RESOURCE_SEED,
	RESOURCE_SNAPSHOT,
	RESOURCE_TEST,
	RESOURCE_UNIT_TEST,
	RESOURCE_SOURCE,
	RESOURCE_EXPOSURE,
	RESOURCE_ANALYSIS,
	RESOURCE_OPERATION,
	RESOURCE_FUNCTION,
	RESOURCE_METRIC,
	RESOURCE_SEMANTIC_MODEL,
	RESOURCE_SAVED_QUERY
} ResourceType;

#define RESOURCE_TYPE_COUNT (RESOURCE_SAVED_QUERY + 1)

/* Sets of types are bit masks. */
#define TYPE_BIT(type) (1 << RESOURCE_##type)
#define ALL_TYPES ((1 << RESOURCE_TYPE_COUNT) - 1)
#define REFABLE_TYPES (TYPE_BIT(MODEL) | TYPE_BIT(SEED) | TYPE_BIT(SNAPSHOT))
#define TEST_TYPES (TYPE_BIT(TEST) | TYPE_BIT(UNIT_TEST))

/* The types under "nodes" in dbt's manifest; each other type has a section of its own. */
#define NODE_SECTION_TYPES                                                                         \
	(REFABLE_TYPES | TYPE_BIT(TEST) | TYPE_BIT(ANALYSIS) | TYPE_BIT(OPERATION))

/* The types that are files of code or data, and have a relation's names. */
#define PARSED_TYPES (NODE_SECTION_TYPES | TYPE_BIT(FUNCTION))
#define CODE_TYPES (PARSED_TYPES & ~TYPE_BIT(SEED))

/* The server has taken the name Node.  Fields are named as in dbt's manifest. */
typedef struct Resource
{
	int index; /* in Manifest.nodes */
	ResourceType type;
	const char *unique_id;
	const char *name;
	const char *package_name;
	const char *path;               /* from its resource folder */
	const char *original_file_path; /* from its package's root */
	Place place;                    /* where raw_code, or the YAML entry, starts */
	Value fqn;

	const char *raw_code; /* NULL if it has none */
	const char *csv;      /* a seed's file, as saved */

	/* The relation, if it has one.  A source's identifier is its alias. */
	const char *database;
	const char *schema;
	const char *alias;

	Value config;     /* resolved, with defaults, and with dbt's spelling: "pre-hook" */
	Value properties; /* its other fields in dbt's manifest: columns, test_metadata, version ... */

	List *parents; /* of Resource, in the order first referred to */
	List *children;
} Resource;

/* "model", "unit_test" ... */
extern const char *resource_type_name(ResourceType type);

/* Raises, with the nearest name, if there is no such type. */
extern ResourceType resource_type_from_name(const char *name);

extern bool node_is_one_of(const Resource *node, int types);
extern bool node_is_materialized(const Resource *node, const char *materialization);
extern bool node_is_ephemeral(const Resource *node);

/* A field that dbt shows beside the config as well as in it; the property wins. */
extern Value node_setting(const Resource *node, const char *key);
extern Value node_tags(const Resource *node);

/* A model's or unit test's version; absent if it has none. */
extern Value node_version(const Resource *node);
extern bool node_is_latest_version(const Resource *node);

/* True for sources, functions, and all that is built as a table or view, stored failures too. */
extern bool node_has_relation(const Resource *node);

/* False if the node's "quoting" property is off for "database", "schema" or "identifier". */
extern bool node_quotes(const Resource *node, const char *part);

/* "database"."schema"."alias", as ref() prints it: fit for SQL. */
extern char *node_relation_name(const Resource *node);

/* The names as the catalog has them: folded where quoting is off. */
extern const char *node_schema_name(const Resource *node);
extern const char *node_table_name(const Resource *node);

/* dbt's "checksum" field, of a seed's file or else of the code. */
extern Value node_checksum(const Resource *node);

/*
 * A new dict of the node's fields in dbt's manifest.  One that is missing from the properties is
 * derived from the struct or the config, or else has dbt's default.  Its values must not be
 * changed.
 */
extern Value node_fields(const Resource *node);

/* A deep copy of that, as "model" and "graph" show the node to templates. */
extern Value node_to_value(const Resource *node);

#endif
