/*
 * relation.h
 *		dbt's Relation: the name of a table, view or CTE, as templates hold it.
 */
#ifndef XFORM_RELATION_H
#define XFORM_RELATION_H

#include "manifest/node.h"
#include "value/object.h"

typedef enum NamePart
{
	PART_DATABASE,
	PART_SCHEMA,
	PART_IDENTIFIER,
	PART_COUNT
} NamePart;

extern const char *const relation_part_names[PART_COUNT];

#define CTE_PREFIX "__dbt__cte__"

/* How the alias of a relation that prints as a subquery begins. */
#define EMPTY_ALIAS_PREFIX "_dbt_limit_subq_"
#define FILTER_ALIAS_PREFIX "_dbt_et_filter_subq_"

/* The server has taken the name Relation.  Immutable once it is in a value. */
typedef struct RelationName
{
	const char *database; /* any of these may be NULL */
	const char *schema;
	const char *identifier;
	const char *type; /* "table", "view", "materialized_view", "cte" ... or NULL */

	/* By NamePart.  Zeroed, every part is printed, in quotes. */
	bool omitted[PART_COUNT];
	bool unquoted[PART_COUNT];

	const char *catalog_view; /* printed after INFORMATION_SCHEMA, or NULL */

	/* Either of these makes the relation print as a subquery. */
	bool empty;
	const char *filter; /* a condition on its rows, or NULL */
} RelationName;

extern const ObjectClass relation_object_class;

/* The strings are not copied. */
extern Value relation_to_value(RelationName name);

/* NULL unless the value is a relation. */
extern const RelationName *relation_from_value(Value value);

/* The same, but raises, saying what needed one. */
extern const RelationName *relation_require(Value value, const char *what);

/* The name of a node's relation, with no type, quoted as the node's "quoting" says. */
extern RelationName relation_of_node(const Resource *node);

/* The node's relation in the state that is deferred to or cloned; false if it has none there. */
extern bool relation_of_state(const Resource *node, RelationName *name);

/* The name and type of an existing relation. */
extern RelationName relation_of_oid(Oid relid);

/* The CTE that stands for the node, if it is ephemeral or has a stand-in. */
extern RelationName relation_of_cte(const Resource *node);

/* "database"."schema"."identifier", never a subquery: dbt's relation_name. */
extern char *relation_render(const RelationName *name);

/* As a template prints it. */
extern void relation_print(StringInfo out, const RelationName *name);

/* One part as it was given.  May be NULL. */
extern const char *relation_part(const RelationName *name, NamePart part);

/* One part as the server reads it: folded to lower case unless it is quoted.  May be NULL. */
extern const char *relation_stored_part(const RelationName *name, NamePart part);

/* The relation that the name means in SQL, or InvalidOid.  Takes no lock. */
extern Oid relation_find(const RelationName *name);

/* dbt's name for a relkind: "table", "view" or "materialized_view"; NULL for an index and so on. */
extern const char *relation_type_of_kind(char relkind);

/* The identifier in double quotes, needed or not, as dbt writes names. */
extern char *relation_quote(const char *identifier);

#endif
