/*
 * fused_repeats.c
 *		Finding whether any of many 64-bit hashes occurs twice, in bounded memory.
 *
 * One large hash table would miss the cache on every row.  So the hashes are only dealt into bins
 * as they come, and each bin is searched at the end with a table that is small.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "port/pg_bitutils.h"
#include "storage/buffile.h"

#include "execute/fused_repeats.h"

#define BIN_BITS 8
#define BIN_COUNT (1 << BIN_BITS)
#define FIRST_CAPACITY 8

/* Part of a bin that is in the file. */
typedef struct Spill
{
	int file_number;
	off_t offset;
	Size count;
} Spill;

typedef struct Bin
{
	uint64 *hashes;
	Size count;
	Size capacity;
	List *spills;
	Size spilled;
} Bin;

struct Repeats
{
	MemoryContext memory;
	Size memory_limit;
	Size memory_used;
	BufFile *file;
	Bin bins[BIN_COUNT];
};

/* Open addressing.  Within a bin the top bits say nothing, so the topmost marks a slot as taken. */
typedef struct SeenSet
{
	uint64 *slots;
	Size mask;
} SeenSet;

Repeats *
repeats_create(Size memory_limit)
{
	Repeats *repeats = palloc0(sizeof(Repeats));

	repeats->memory = CurrentMemoryContext;
	repeats->memory_limit = memory_limit;
	return repeats;
}

static void
spill_bin(Repeats *repeats, Bin *bin)
{
	Spill *spill = palloc(sizeof(Spill));

	if (repeats->file == NULL)
		repeats->file = BufFileCreateTemp(false);
	BufFileTell(repeats->file, &spill->file_number, &spill->offset);
	BufFileWrite(repeats->file, bin->hashes, bin->count * sizeof(uint64));
	spill->count = bin->count;
	bin->spills = lappend(bin->spills, spill);
	bin->spilled += bin->count;
	bin->count = 0;
}

static void
make_room(Repeats *repeats, Bin *bin)
{
	MemoryContext memory = MemoryContextSwitchTo(repeats->memory);
	Size more = Max(bin->capacity / 2, FIRST_CAPACITY);

	/* The other half of the memory is for the search. */
	if (bin->capacity > 0 &&
	    repeats->memory_used + more * sizeof(uint64) > repeats->memory_limit / 2)
		spill_bin(repeats, bin);
	else
	{
		Size size = (bin->capacity += more) * sizeof(uint64);

		bin->hashes = bin->hashes ? repalloc(bin->hashes, size) : palloc(size);
		repeats->memory_used += more * sizeof(uint64);
	}
	MemoryContextSwitchTo(memory);
}

void
repeats_add(Repeats *repeats, uint64 hash)
{
	Bin *bin = &repeats->bins[hash >> (64 - BIN_BITS)];

	if (unlikely(bin->count == bin->capacity))
		make_room(repeats, bin);
	bin->hashes[bin->count++] = hash;
}

/* Adds them, unless one is there already. */
static bool
finds_repeat(const SeenSet *seen, const uint64 *hashes, Size count)
{
	for (Size i = 0; i < count; i++)
	{
		uint64 marked = hashes[i] | UINT64CONST(1) << 63;
		Size slot = marked & seen->mask;

		while (seen->slots[slot] != 0 && seen->slots[slot] != marked)
			slot = (slot + 1) & seen->mask;
		if (seen->slots[slot] == marked)
			return true;
		seen->slots[slot] = marked;
	}
	return false;
}

static bool
search_bin(const Repeats *repeats, const Bin *bin)
{
	Size size = pg_nextpower2_size_t(2 * (bin->count + bin->spilled));
	SeenSet seen = {.mask = size - 1};
	bool found;
	ListCell *cell;

	if (size * sizeof(uint64) > repeats->memory_limit / 2)
		return true;
	seen.slots = palloc_extended(size * sizeof(uint64), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	found = finds_repeat(&seen, bin->hashes, bin->count);
	foreach(cell, bin->spills)
	{
		const Spill *spill = lfirst(cell);
		Size bytes = spill->count * sizeof(uint64);

		if (BufFileSeek(repeats->file, spill->file_number, spill->offset, SEEK_SET) != 0 ||
		    BufFileRead(repeats->file, bin->hashes, bytes) != bytes)
			ereport(ERROR, errcode_for_file_access(),
			        errmsg("could not read from temporary file: %m"));
		found = found || finds_repeat(&seen, bin->hashes, spill->count);
	}
	pfree(seen.slots);
	return found;
}

bool
repeats_may_exist(Repeats *repeats)
{
	bool found = false;

	for (int i = 0; i < BIN_COUNT && !found; i++)
	{
		CHECK_FOR_INTERRUPTS();
		found = repeats->bins[i].count + repeats->bins[i].spilled > 1 &&
		        search_bin(repeats, &repeats->bins[i]);
	}
	if (repeats->file)
		BufFileClose(repeats->file);
	return found;
}
