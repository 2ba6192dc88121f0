/*
 * source_map.c
 *		From an offset in rendered text back to the line that produced it.
 */
#include "common/runtime.h"

#include "jinja/lexer.h"
#include "jinja/source_map.h"

void
source_map_add(SourceMap *map, int offset, Place place, bool literal)
{
	/* The last span turned out to be empty. */
	if (map->count > 0 && map->spans[map->count - 1].offset == offset)
		map->count--;

	if (map->count == map->capacity)
	{
		Size size;

		map->capacity = Max(8, 2 * map->capacity);
		size = map->capacity * sizeof(SourceSpan);
		map->spans = map->spans ? repalloc(map->spans, size) : palloc(size);
	}
	map->spans[map->count++] = (SourceSpan){offset, place, literal};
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

static Place
place_in_span(const SourceSpan *span, const char *text, int offset)
{
	Place place = span->place;

	if (span->literal && offset > span->offset)
		place.line += count_newlines(text + span->offset, text + offset);
	return place;
}

void
source_map_splice(SourceMap *map, int offset, const SourceMap *other, const char *text, int from,
                  int to)
{
	for (int i = find_span(other, from); i < other->count && other->spans[i].offset < to; i++)
	{
		const SourceSpan *span = &other->spans[i];
		int start = Max(from, span->offset);

		source_map_add(map, offset + start - from, place_in_span(span, text, start), span->literal);
	}
}

Place
source_map_find(const SourceMap *map, const char *text, int offset)
{
	if (map->count == 0)
		return (Place){0};
	return place_in_span(&map->spans[find_span(map, offset)], text, offset);
}
