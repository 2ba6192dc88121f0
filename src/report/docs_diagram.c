/*
 * docs_diagram.c
 *		The graph as text for Mermaid and for Graphviz.  Tests and hooks are left out.
 */
#include "postgres.h"

#include "check/check.h"
#include "report/docs.h"

#define DRAWN_TYPES (ALL_TYPES & ~(TEST_TYPES | TYPE_BIT(OPERATION)))

typedef struct Notation
{
	const char *opening;
	const char *closing;
	const char *arrow;
	const char *shapes[3][2]; /* around the label of an input, of a relation, and of the rest */
	void (*write_character)(StringInfo out, char c);
} Notation;

/* Mermaid reads HTML and Markdown in a label, but not in a character's code. */
static void
write_mermaid_character(StringInfo out, char c)
{
	if (isalnum((unsigned char) c) || IS_HIGHBIT_SET(c) || strchr("_. ", c))
		appendStringInfoChar(out, c);
	else
		appendStringInfo(out, "#%d;", c);
}

static void
write_dot_character(StringInfo out, char c)
{
	if (c == '"' || c == '\\')
		appendStringInfoChar(out, '\\');
	if (c == '&')
		appendStringInfoString(out, "&amp;");
	else
		appendStringInfoChar(out, c);
}

static const Notation mermaid = {
    .opening = "flowchart LR\n",
    .closing = "",
    .arrow = "-->",
    .shapes = {{"[(\"", "\")]"}, {"[\"", "\"]"}, {"([\"", "\"])"}},
    .write_character = write_mermaid_character,
};

static const Notation dot = {
    .opening = "digraph {\n  rankdir=LR\n",
    .closing = "}\n",
    .arrow = "->",
    .shapes = {{" [shape=cylinder, label=\"", "\"]"},
               {" [shape=box, label=\"", "\"]"},
               {" [shape=oval, label=\"", "\"]"}},
    .write_character = write_dot_character,
};

static bool
is_drawn(const NodeTask *task, const Resource *node)
{
	return node_is_one_of(node, DRAWN_TYPES) && bms_is_member(node->index, task->selected);
}

static void
write_node(StringInfo out, const Notation *notation, const Resource *node)
{
	bool is_input = node_is_one_of(node, TYPE_BIT(SOURCE) | TYPE_BIT(SEED));
	const char *const *shape = notation->shapes[is_input ? 0 : node_has_relation(node) ? 1 : 2];

	appendStringInfo(out, "  n%d%s", node->index, shape[0]);
	for (const char *c = lineage_name_of(node); *c; c++)
		notation->write_character(out, *c);
	appendStringInfo(out, "%s\n", shape[1]);
}

static char *
draw(const NodeTask *task, const Notation *notation)
{
	StringInfoData nodes;
	StringInfoData edges;
	ListCell *cell;

	initStringInfo(&nodes);
	initStringInfo(&edges);
	foreach(cell, task->manifest->nodes)
	{
		const Resource *node = lfirst(cell);
		ListCell *edge;

		if (!is_drawn(task, node))
			continue;
		write_node(&nodes, notation, node);
		foreach(edge, node->parents)
		{
			const Resource *parent = lfirst(edge);

			if (is_drawn(task, parent))
				appendStringInfo(&edges, "  n%d %s n%d\n", parent->index, notation->arrow,
				                 node->index);
		}
	}
	return psprintf("%s%s%s%s", notation->opening, nodes.data, edges.data, notation->closing);
}

char *
docs_mermaid(const NodeTask *task)
{
	return draw(task, &mermaid);
}

char *
docs_dot(const NodeTask *task)
{
	return draw(task, &dot);
}
