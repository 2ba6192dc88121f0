/*
 * reuse_seal.h
 *		Knowing from the visibility map that pages have not changed, without reading them.
 */
#ifndef XFORM_REUSE_SEAL_H
#define XFORM_REUSE_SEAL_H

#include "access/visibilitymap.h"
#include "storage/bufpage.h"

#define SEAL_BYTES (BLCKSZ - MAXALIGN(SizeOfPageHeaderData))
#define PAGES_PER_SEAL_BYTE (BITS_PER_BYTE / BITS_PER_HEAPBLOCK)

/* A stretch is the heap pages that one page of the map is about: 255 MB of them. */
#define STRETCH_PAGES ((BlockNumber) (SEAL_BYTES * PAGES_PER_SEAL_BYTE))

/* Two seals of one name cover the same pages, and those hold the same rows, visible to all. */
typedef struct Seal
{
	const char *name; /* NULL if it covers nothing */
	BlockNumber page_count;
	uint8 bits[SEAL_BYTES];
} Seal;

/* Whether the table can have seals, and is large enough for them to pay. */
extern bool seals_are_worthwhile(Relation table, BlockNumber page_count);

extern void seal_read(Relation table, BlockNumber stretch, Seal *seal);

/* The page must be in the seal's stretch. */
static inline bool
seal_covers(const Seal *seal, BlockNumber page)
{
	BlockNumber position = page % STRETCH_PAGES;

	return (seal->bits[position / PAGES_PER_SEAL_BYTE] >>
	            (position % PAGES_PER_SEAL_BYTE * BITS_PER_HEAPBLOCK) &
	        VISIBILITYMAP_ALL_VISIBLE) != 0;
}

#endif
