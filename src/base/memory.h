/*
 * memory.h
 *		What counts against xform.template_memory_limit: each context, by itself.
 */
#ifndef XFORM_MEMORY_H
#define XFORM_MEMORY_H

/* Whether so many more items would take the context past the limit. */
extern bool memory_would_overflow(MemoryContext memory, Size count, Size item_size);

/* A child of the current context that has no limit.  It is for files, which have their own. */
extern MemoryContext memory_create_for_files(void);

#endif
