/*
 * memory.c
 *		What counts against xform.template_memory_limit: each context, by itself.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "base/memory.h"
#include "base/settings.h"

static const char files_name[] = "xform files";

bool
memory_would_overflow(MemoryContext memory, Size count, Size item_size)
{
	Size limit = (Size) setting_template_memory_limit * 1024;
	Size used = memory->mem_allocated;

	return (used > limit || (item_size > 0 && count > (limit - used) / item_size)) &&
	       memory->name != files_name;
}

MemoryContext
memory_create_for_files(void)
{
	return AllocSetContextCreateInternal(CurrentMemoryContext, files_name, ALLOCSET_DEFAULT_SIZES);
}
