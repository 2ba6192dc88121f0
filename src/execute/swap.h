/*
 * swap.h
 *		Giving a table the storage of another.  The caller holds AccessExclusiveLock on it.
 */
#ifndef XFORM_SWAP_H
#define XFORM_SWAP_H

/*
 * The live table takes the rows, statistics and indexes of the staged one, which must have the
 * same layout and is dropped.  An index with no staged twin is rebuilt.
 */
extern void swap_publish(Oid live, Oid staged);

/* Takes the rows away, so that ALTER TABLE has none to read.  swap_publish() must follow. */
extern void swap_empty(Oid live);

/* The same, but the rows go to an empty table of the same layout.  DROP may follow instead. */
extern void swap_keep(Oid live, Oid kept);

#endif
