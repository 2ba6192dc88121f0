/*
 * source_map.h
 *		From an offset in rendered text back to the line that produced it.
 */
#ifndef XFORM_SOURCE_MAP_H
#define XFORM_SOURCE_MAP_H

#include "common/runtime.h"

typedef struct SourceSpan
{
	int offset; /* in the rendered text; the span runs to the next one */
	Place place;
	int column;   /* in characters, from 1; 0 if unknown */
	bool literal; /* copied from the file, so its newlines are the file's */
} SourceSpan;

/* Starts zeroed. */
typedef struct SourceMap
{
	int count;
	int capacity;
	SourceSpan *spans;
} SourceMap;

/* Spans are added in order of offset. */
extern void source_map_add(SourceMap *map, int offset, Place place, bool literal);
extern void source_map_add_span(SourceMap *map, SourceSpan span);

/* Adds the spans of text[from, to), which has been copied to offset in the map's own text. */
extern void source_map_splice(SourceMap *map, int offset, const SourceMap *other, const char *text,
                              int from, int to);

extern Place source_map_find(const SourceMap *map, const char *text, int offset);

/* In copied text, that of the character; else that of the tag which printed it; or 0. */
extern int source_map_find_column(const SourceMap *map, const char *text, int offset);

#endif
