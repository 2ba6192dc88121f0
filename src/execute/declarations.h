/*
 * declarations.h
 *		The indexes and constraints that a node declares, and what its hooks have attached.
 *
 * dbt makes a new table each time, and hooks count on that.  Here the table stays, so the notes
 * say which of its attachments the node made, and those are cleared before they are made again.
 */
#ifndef XFORM_DECLARATIONS_H
#define XFORM_DECLARATIONS_H

#include "execute/build.h"
#include "execute/dependents.h"

/* One statement that attaches something to the node's table. */
typedef struct Declaration
{
	SqlText sql;
	const char *makes; /* the Dependent's name, if that is known beforehand */
	bool is_index;
	bool is_foreign_key;
} Declaration;

/* Applies them all, but for foreign keys, to a staged table. */
extern void declarations_stage(Build *build, Oid staged);

/* As declarations_apply(), but foreign keys are left until the table has its rows. */
extern void declarations_apply_to_empty(Build *build);

/* Whether these notes say that their node made the dependent. */
extern bool made_is_noted(Value notes, const Dependent *dependent);

/* Whether the node made it, now or under dbt. */
extern bool made_is_ours(const Build *build, const Dependent *dependent);

/* Whether made_clear() has anything to drop. */
extern bool made_has_stale(const Build *build);

/* Drops what hooks made and what is no longer declared.  Publications must hear of the rows first.
 */
extern void made_clear(Build *build);
extern void made_clear_publications(Build *build);

/* For a relation that xform has just taken over. */
extern void made_note_adoption(Build *build);

/* For a relation that is new. */
extern void made_forget_all(Build *build);

/* What is attached between these two calls is noted as made by a hook. */
extern void made_begin_hooks(Build *build);
extern void made_end_hooks(Build *build);

/* Whether it was, or may have been, a hook that handed the table to Citus. */
extern bool made_distribution_by_hook(const Build *build);

#endif
