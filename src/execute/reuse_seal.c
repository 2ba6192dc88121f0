/*
 * reuse_seal.c
 *		Knowing from the visibility map that pages have not changed, without reading them.
 *
 * Any change to a heap page clears its all-visible bit, and setting a bit moves the LSN of the
 * map's page.  So a page whose bit is set, under an LSN that has not moved, is as it was.  The heap
 * page's own LSN would not do: a commit changes what is visible without moving it.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "execute/reuse_seal.h"

/* A smaller table is read in less time than it takes to look its seals up. */
#define FEWEST_PAGES 128

/* The all-visible bits of a byte, without the all-frozen ones. */
#define VISIBLE_BITS 0x55

bool
seals_are_worthwhile(Relation table, BlockNumber page_count)
{
	/* Without WAL the LSNs stand still. */
	return page_count >= FEWEST_PAGES && RelationNeedsWAL(table);
}

void
seal_read(Relation table, BlockNumber stretch, Seal *seal)
{
	Buffer map = InvalidBuffer;
	XLogRecPtr position;

	memset(seal, 0, sizeof(Seal));
	visibilitymap_get_status(table, stretch * STRETCH_PAGES, &map);
	if (!BufferIsValid(map))
		return;
	LockBuffer(map, BUFFER_LOCK_SHARE);
	position = BufferGetLSNAtomic(map);
	if (!XLogRecPtrIsInvalid(position))
		memcpy(seal->bits, PageGetContents(BufferGetPage(map)), SEAL_BYTES);
	UnlockReleaseBuffer(map);

	for (size_t i = 0; i < SEAL_BYTES; i++)
		seal->bits[i] &= VISIBLE_BITS;
	seal->page_count = (BlockNumber) pg_popcount((const char *) seal->bits, SEAL_BYTES);
	if (seal->page_count > 0)
		seal->name = psprintf("%llx/%u/%llx/%llx", (unsigned long long) GetSystemIdentifier(),
		                      stretch, (unsigned long long) position,
		                      (unsigned long long) hash_bytes_extended(seal->bits, SEAL_BYTES, 0));
}
