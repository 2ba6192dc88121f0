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

extern bool node_is_materialized(const Resource *node, const char *materialization);

/* A new dict, as "model" and "graph" show the node to templates. */
extern Value node_to_value(const Resource *node);

#endif
