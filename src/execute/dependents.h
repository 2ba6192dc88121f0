/*
 * dependents.h
 *		What is attached to a relation or built upon it, and the SQL that would make each again.
 */
#ifndef XFORM_DEPENDENTS_H
#define XFORM_DEPENDENTS_H

#include "catalog/objectaddress.h"
#include "nodes/bitmapset.h"
#include "nodes/pg_list.h"

/* Attachments are dropped in the reverse of this order. */
typedef enum DependentKind
{
	/* Attached to the relation. */
	DEPENDENT_NOT_NULL,
	DEPENDENT_DEFAULT,
	DEPENDENT_CONSTRAINT, /* one that the table's own rows decide */
	DEPENDENT_INDEX,
	DEPENDENT_STATISTICS,
	DEPENDENT_POLICY,
	DEPENDENT_TRIGGER,
	DEPENDENT_RULE,
	DEPENDENT_PUBLICATION,
	DEPENDENT_FOREIGN_KEY,

	/* Built upon it. */
	DEPENDENT_INCOMING_KEY,
	DEPENDENT_VIEW,
	DEPENDENT_MATERIALIZED_VIEW,
	DEPENDENT_OTHER /* cannot be made again */
} DependentKind;

typedef struct Dependent
{
	DependentKind kind;
	ObjectAddress address; /* for NOT NULL, the column's; for a view, not its rule's */
	const char *name;      /* "index analytics.by_day": for messages, and stable across dumps */
	Oid relation;          /* that it is, or is attached to */
	Bitmapset *columns;    /* that it uses, of the relation that was asked about */

	/* Of a foreign key, in either direction. */
	Oid other_table;
	Oid referenced_index;
	bool is_validated;
} Dependent;

/* In the order of their kinds.  Users of the relation's row type are included. */
extern List *dependents_of(Oid relation);

/* What a NOT NULL on that column is called. */
extern char *dependent_not_null_name(const char *column);

/* The index that it is or has, or InvalidOid. */
extern Oid dependent_index(const Dependent *dependent);

extern bool dependent_is_attached(const Dependent *dependent);

/* Whether the current user could take it away and put it back as it was. */
extern bool dependent_is_restorable(const Dependent *dependent);

/* The statements that make it again, with its comment; for a view, its query. */
extern char *dependent_definition(const Dependent *dependent);

/* The first of those alone. */
extern char *dependent_creation(const Dependent *dependent);

/* Drops it, whoever owns it.  The caller holds the locks. */
extern void dependent_drop(const Dependent *dependent);

#endif
