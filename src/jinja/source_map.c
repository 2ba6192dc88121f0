/*
 * source_map.c
 *		From an offset in rendered text back to the line that produced it.
 */
#include "common/runtime.h"

#include "jinja/lexer.h"
#include "jinja/source_map.h"

void
source_map_add_span(SourceMap *map, SourceSpan span)
{
	/* The last span turned out to be empty. */
	if (map->count > 0 && map->spans[map->count - 1].offset == span.offset)
		map->count--;

	if (map->count == map->capacity)
	{
		Size size;

		map->capacity = Max(8, 2 * map->capacity);
		size = map->capacity * sizeof(SourceSpan);
		map->spans = map->spans ? repalloc(map->spans, size) : palloc(size);
	}
	map->spans[map->count++] = span;
}

void
source_map_add(SourceMap *map, int offset, Place place, bool literal)
{
	source_map_add_span(map, (SourceSpan){.offset = offset, .place = place, .literal = literal});
}

/* The last span that starts at or before the offset; failing that, the first. */
static int
find_span(const SourceMap *map, int offset)
{
	int low = 0;
	int high = map->count;

	while (high - low > 1)
	{
		int middle = low + (high - low) / 2;

		if (map->spans[middle].offset <= offset)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* What is left of the span from the offset on. */
static SourceSpan
span_from(SourceSpan span, const char *text, int offset)
{
	if (span.literal && offset > span.offset)
	{
		span.place.line += count_newlines(text + span.offset, text + offset);
		if (span.column > 0)
			span.column = column_after(span.column, text + span.offset, text + offset);
	}
	span.offset = Max(span.offset, offset);
	return span;
}

void
source_map_splice(SourceMap *map, int offset, const SourceMap *other, const char *text, int from,
                  int to)
{
	for (int i = find_span(other, from); i < other->count && other->spans[i].offset < to; i++)
	{
		SourceSpan span = span_from(other->spans[i], text, from);

		span.offset += offset - from;
		source_map_add_span(map, span);
	}
}

static SourceSpan
locate(const SourceMap *map, const char *text, int offset)
{
	if (map->count == 0)
		return (SourceSpan){0};
	return span_from(map->spans[find_span(map, offset)], text, offset);
}

Place
source_map_find(const SourceMap *map, const char *text, int offset)
{
	return locate(map, text, offset).place;
}

int
source_map_find_column(const SourceMap *map, const char *text, int offset)
{
	return locate(map, text, offset).column;
}
