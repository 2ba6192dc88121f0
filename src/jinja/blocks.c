/*
 * blocks.c
 *		Finds the macros, snapshots and docs that a file defines.
 *
 * dbt does not parse the text between them, and projects keep things there that would not parse.
 * So this scan knows only where tags, comments and strings end.
 */
#include "common/runtime.h"

#include "jinja/lexer.h"
#include "jinja/literal.h"
#include "jinja/syntax.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct BlockTag
{
	const char *name;
	BlockKind kind;
} BlockTag;

static const BlockTag sql_tags[] = {
    {"macro", BLOCK_MACRO},       {"test", BLOCK_TEST},
    {"data_test", BLOCK_TEST},    {"materialization", BLOCK_MATERIALIZATION},
    {"snapshot", BLOCK_SNAPSHOT}, {NULL},
};

static const BlockTag markdown_tags[] = {{"docs", BLOCK_DOCS}, {NULL}};

typedef struct ScannedTag
{
	const char *start;
	const char *end;
	const char *word;
	size_t word_length;
	int line;
} ScannedTag;

typedef struct Scanner
{
	const BlockTag *wanted;
	const char *cursor;
	PlaceFrame where;  /* the cursor's */
	int open_controls; /* "if" and "for" outside any block */
	int control_line;  /* of the outermost */
} Scanner;

static void
move_to(Scanner *scanner, const char *position)
{
	scanner->where.place.line += count_newlines(scanner->cursor, position);
	scanner->cursor = position;
}

/* What follows the closer of the tag that starts here. */
static const char *
skip_tag(const char *opener)
{
	const char *closer = opener[1] == '{' ? "}}" : opener[1] == '%' ? "%}" : "#}";
	const char *text = opener + 2;

	while (text != NULL && *text != '\0')
	{
		if (text[0] == closer[0] && text[1] == closer[1])
			return text + 2;
		if (opener[1] != '#' && (*text == '\'' || *text == '"'))
			text = literal_skip_string(text);
		else
			text++;
	}
	runtime_raise_with_hint(FAULT_SYNTAX, text ? NULL : "A string in the tag is not closed.",
	                        "\"%.2s\" is not closed: expected \"%s\"", opener, closer);
}

static const char *
skip_raw_block(const char *inside)
{
	const char *end_tag = find_bare_tag(inside, "endraw");

	if (end_tag == NULL)
		runtime_raise(FAULT_SYNTAX, "\"raw\" is not closed: expected \"endraw\"");
	return skip_tag(end_tag);
}

/* Moves past the next "{% ... %}" that is not in a comment or raw block; false if none is left. */
static bool
scan_tag(Scanner *scanner, ScannedTag *tag)
{
	for (;;)
	{
		const char *inside;

		runtime_check_interrupts();
		move_to(scanner, find_opener(scanner->cursor));
		*tag = (ScannedTag){.start = scanner->cursor, .line = scanner->where.place.line};
		if (*tag->start == '\0')
			return false;

		if ((inside = skip_bare_tag(tag->start, "raw")) != NULL)
			move_to(scanner, skip_raw_block(inside));
		else if (tag->start[1] != '%')
			move_to(scanner, skip_tag(tag->start));
		else
		{
			tag->word = skip_spaces(skip_opener(tag->start));
			tag->word_length = strspn(tag->word, NAME_CHARACTERS);

			/* With no word it is no tag to dbt: this may be a LIKE pattern. */
			tag->end = tag->word_length > 0 ? skip_tag(tag->start) : tag->start + 2;
			move_to(scanner, tag->end);
			return true;
		}
	}
}

static bool
tag_is(const ScannedTag *tag, const char *prefix, const char *word)
{
	size_t length = strlen(prefix);

	return tag->word_length == length + strlen(word) && strncmp(tag->word, prefix, length) == 0 &&
	       strncmp(tag->word + length, word, tag->word_length - length) == 0;
}

static const BlockTag *
find_block_tag(const Scanner *scanner, const ScannedTag *tag)
{
	for (const BlockTag *row = scanner->wanted; row->name != NULL; row++)
	{
		if (tag_is(tag, "", row->name))
			return row;
	}
	return NULL;
}

static ScannedTag
scan_to_end_tag(Scanner *scanner, const ScannedTag *opening, const BlockTag *row)
{
	const char *hint = NULL;
	ScannedTag tag;

	while (hint == NULL && scan_tag(scanner, &tag))
	{
		if (tag_is(&tag, "end", row->name))
			return tag;
		if (find_block_tag(scanner, &tag) != NULL)
			hint = psprintf("Another definition starts at line %d, and they cannot be nested.",
			                tag.line);
	}
	scanner->where.place.line = opening->line;
	runtime_raise_with_hint(FAULT_SYNTAX, hint, "\"%s\" is not closed: expected \"end%s\"",
	                        row->name, row->name);
}

static const char *
read_block_name(Scanner *scanner, const ScannedTag *opening, const BlockTag *row)
{
	const char *name = skip_spaces(opening->word + opening->word_length);
	size_t length = strspn(name, NAME_CHARACTERS);

	if (length == 0)
	{
		scanner->where.place.line = opening->line;
		runtime_raise(FAULT_SYNTAX, "\"%s\" needs a name", row->name);
	}
	return pnstrdup(name, length);
}

static TemplateBlock
read_block(Scanner *scanner, const ScannedTag *opening, const BlockTag *row)
{
	ScannedTag closing = scan_to_end_tag(scanner, opening, row);
	const char *body = opening->end[-3] == '-' ? skip_spaces(opening->end) : opening->end;
	const char *body_end =
	    closing.start[2] == '-' ? trim_spaces(body, closing.start) : closing.start;
	TemplateBlock block = {
	    .kind = row->kind,
	    .place = {scanner->where.place.path, opening->line},
	    .text = pnstrdup(opening->start, closing.end - opening->start),
	    .body = pnstrdup(body, body_end - body),
	    .body_line = opening->line + count_newlines(opening->start, body),
	};

	if (row->kind == BLOCK_SNAPSHOT || row->kind == BLOCK_DOCS)
		block.name = read_block_name(scanner, opening, row);
	return block;
}

/* A definition cannot be conditional, so one under "if" or "for" is refused. */
static void
check_top_level(Scanner *scanner, const ScannedTag *tag, const BlockTag *row)
{
	if (tag_is(tag, "", "if") || tag_is(tag, "", "for"))
	{
		if (scanner->open_controls++ == 0)
			scanner->control_line = tag->line;
	}
	else if (tag_is(tag, "end", "if") || tag_is(tag, "end", "for"))
	{
		if (--scanner->open_controls < 0)
			runtime_raise(FAULT_SYNTAX, "\"%.*s\" closes nothing", (int) tag->word_length,
			              tag->word);
	}
	else if (row != NULL && scanner->open_controls > 0)
		runtime_raise(FAULT_SYNTAX, "\"%s\" is inside the tag of line %d, not at the top level",
		              row->name, scanner->control_line);
}

static const TemplateBlock *
find_blocks(const BlockTag *wanted, const char *source, Place start, int *count)
{
	Scanner scanner = {.wanted = wanted, .cursor = normalize_newlines(source)};
	int capacity = 1;
	TemplateBlock *blocks = palloc(capacity * sizeof(TemplateBlock));
	ScannedTag tag;

	*count = 0;
	place_push(&scanner.where, start, NULL);
	while (scan_tag(&scanner, &tag))
	{
		const BlockTag *row = find_block_tag(&scanner, &tag);

		check_top_level(&scanner, &tag, row);
		if (row == NULL)
			continue;
		if (*count == capacity)
		{
			capacity *= 2;
			blocks = repalloc(blocks, capacity * sizeof(TemplateBlock));
		}
		blocks[(*count)++] = read_block(&scanner, &tag, row);
	}
	place_pop(&scanner.where);

	for (TemplateBlock *block = blocks; block < blocks + *count; block++)
	{
		if (block->name != NULL)
			continue;
		block->macro = macro_parse(block->text, block->place);
		block->name = block->macro->name;
	}
	return blocks;
}

const TemplateBlock *
template_find_blocks(const char *source, Place start, int *count)
{
	return find_blocks(sql_tags, source, start, count);
}

const TemplateBlock *
template_find_docs(const char *source, Place start, int *count)
{
	return find_blocks(markdown_tags, source, start, count);
}
