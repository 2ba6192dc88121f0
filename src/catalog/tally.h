/*
 * tally.h
 *		A cache of what scans have found in large tables; see execute/reuse_rows.c.
 *
 * Entries are dicts of JSON values.  Any may be out of date or missing, and says itself whether it
 * still holds.
 */
#ifndef XFORM_TALLY_H
#define XFORM_TALLY_H

#include "utils/relcache.h"

#include "value/value.h"

/* What was last saved for the table's storage, or an empty dict. */
extern Value tallies_load(Relation table);
extern void tallies_save(Relation table, Value tallies);

/* Removes what has been superseded, or is of storage that is gone.  Never waits. */
extern void tallies_prune(void);

#endif
