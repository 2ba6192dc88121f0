/*
 * snapshot_guard.h
 *		The trigger that keeps a snapshot's history from being dropped or emptied.
 */
#ifndef XFORM_SNAPSHOT_GUARD_H
#define XFORM_SNAPSHOT_GUARD_H

#define SNAPSHOT_GUARD_NAME "xform_snapshot_guard"

/* Gives the table the trigger, unless it has it or belongs to another role. */
extern void snapshot_guard_install(Oid table);

/* Raises if the relation has the trigger, unless the setting allows its loss. */
extern void snapshot_guard_check(Oid relation);

/* The error itself.  The action is a verb, such as "drop". */
extern void snapshot_guard_refuse(const char *action, const char *table);

/* ALTER TRIGGER ... DEPENDS ON EXTENSION xform, less its lock, which would wait for readers. */
extern void trigger_tie_to_extension(Oid trigger);

/* Until the build, as it ends, installs it again. */
extern void snapshot_guard_lift(Oid table);

#endif
