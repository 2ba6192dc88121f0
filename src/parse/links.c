/*
 * links.c
 *		Adding finished drafts to the manifest, and turning their references into edges.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parse/parser.h"

typedef struct Resolution
{
	Draft *draft;
	Dependency *dependency;
} Resolution;

typedef enum Visit
{
	NOT_VISITED,
	ON_PATH,
	ON_REPORTED_CYCLE,
	VISITED
} Visit;

typedef struct PathStep
{
	const Resource *node;
	int parents_seen;
} PathStep;

static void
add_node(Draft *draft)
{
	Manifest *manifest = draft->owner->parser->manifest;
	Resource *node = &draft->node;
	const Resource *other;

	if (!draft_is_enabled(draft))
	{
		manifest_add_disabled(manifest, node);
		return;
	}
	other = manifest_find_node(manifest, node->unique_id);
	if (other == NULL)
	{
		manifest_add_node(manifest, node);
		draft->added = true;
		return;
	}
	problems_add(draft->owner->loader->problems, node->place, ERRCODE_DUPLICATE_OBJECT,
	             dict_get(node->properties, "test_metadata").kind == VALUE_DICT
	                 ? "Give one of them a \"name\" of its own."
	                 : NULL,
	             "%s \"%s\" is already defined at %s:%d", resource_type_name(node->type),
	             node->name, other->place.path, other->place.line);
}

/* Raises only if the reference is ambiguous. */
static void
resolve(void *arg)
{
	const Resolution *resolution = arg;
	const Resource *node = &resolution->draft->node;
	Dependency *dependency = resolution->dependency;
	PlaceFrame frame;

	place_push(&frame, dependency->reference.place, NULL);
	dependency->target = manifest_resolve(resolution->draft->owner->parser->manifest,
	                                      &dependency->reference, node->package_name);
	place_pop(&frame);
}

static void
raise_unresolved(void *arg)
{
	const Resolution *resolution = arg;
	const Reference *reference = &resolution->dependency->reference;
	PlaceFrame frame;

	place_push(&frame, reference->place, NULL);
	manifest_raise_unresolved(resolution->draft->owner->parser->manifest, reference,
	                          &resolution->draft->node);
}

/*
 * As in dbt, a test of something that is not there is disabled rather than refused: in silence if
 * that is disabled, or has been warned about where its properties are.
 */
static void
report_unresolved(Resolution *resolution)
{
	Draft *draft = resolution->draft;
	Parser *parser = draft->owner->parser;
	const Reference *reference = &resolution->dependency->reference;
	bool is_test = draft->node.type == RESOURCE_TEST;
	Problems explanation = {0};

	if (is_test && (draft->tests_nothing || manifest_resolve_disabled(parser->manifest, reference)))
		return;
	if (!parser_may_suggest(parser))
		problems_add(&explanation, reference->place, ERRCODE_UNDEFINED_OBJECT, NULL,
		             "%s \"%s\" refers to \"%s\", which does not exist or is disabled",
		             resource_type_name(draft->node.type), draft->node.name, reference->name);
	else
		problems_catch(&explanation, raise_unresolved, resolution);
	if (is_test)
		loader_warn(&parser->loader, "NodeNotFoundOrDisabled", (Place){0},
		            "%s\nThe test is skipped.", (char *) linitial(explanation.messages));
	else
		problems_add(parser->loader.problems, (Place){0}, explanation.sqlerrcode, NULL, "%s",
		             (char *) linitial(explanation.messages));
}

static bool
resolve_dependencies(Draft *draft)
{
	bool resolved = true;
	ListCell *cell;

	foreach(cell, draft->dependencies)
	{
		Resolution resolution = {draft, lfirst(cell)};

		if (problems_catch(draft->owner->loader->problems, resolve, &resolution) &&
		    resolution.dependency->target == NULL)
			report_unresolved(&resolution);
		resolved &= resolution.dependency->target != NULL;
	}
	return resolved;
}

static void
check_access(const Draft *draft, const Dependency *dependency)
{
	const Resource *node = &draft->node;
	const Resource *target = dependency->target;
	const char *access = dict_get_string(target->config, "access");
	Problems *problems = draft->owner->loader->problems;
	Value group;

	if (target->type != RESOURCE_MODEL || access == NULL || strcmp(access, "public") == 0 ||
	    draft->sees_private_models)
		return;
	group = node_setting(target, "group");
	if (strcmp(access, "private") == 0 &&
	    (value_is_absent(group) || !value_equals(group, node_setting(node, "group"))))
		problems_add(problems, dependency->reference.place, ERRCODE_INSUFFICIENT_PRIVILEGE, NULL,
		             "%s \"%s\" refers to model \"%s\", which is private to %s",
		             resource_type_name(node->type), node->name, target->name,
		             value_is_absent(group) ? "no group" : psprintf("group \"%s\"", group.string));
	else if (strcmp(node->package_name, target->package_name) != 0 &&
	         value_is_true(dict_get(
	             manifest_find_package(draft->owner->parser->manifest, target->package_name)
	                 ->settings,
	             "restrict-access")))
		problems_add(problems, dependency->reference.place, ERRCODE_INSUFFICIENT_PRIVILEGE, NULL,
		             "%s \"%s\" refers to model \"%s\", which package \"%s\" keeps to itself",
		             resource_type_name(node->type), node->name, target->name,
		             target->package_name);
}

/* dbt lists a node's sources first, then its refs, metrics and functions. */
static void
add_edges(Draft *draft)
{
	static const ReferenceKind order[] = {REFERENCE_SOURCE, REFERENCE_REF, REFERENCE_METRIC,
	                                      REFERENCE_FUNCTION};
	ListCell *cell;

	foreach(cell, draft->requirements)
	{
		Draft *required = lfirst(cell);

		if (required->added)
			manifest_add_edge(&required->node, &draft->node);
		else if (!draft_is_enabled(required))
			problems_add(
			    draft->owner->loader->problems, draft->node.place, ERRCODE_UNDEFINED_OBJECT, NULL,
			    "%s \"%s\" needs \"%s\", which is disabled", resource_type_name(draft->node.type),
			    draft->node.name, required->node.name);
	}
	for (size_t i = 0; i < lengthof(order); i++)
	{
		foreach(cell, draft->dependencies)
		{
			const Dependency *dependency = lfirst(cell);

			if (dependency->reference.kind != order[i] || dependency->target == NULL)
				continue;
			check_access(draft, dependency);
			manifest_add_edge(dependency->target, &draft->node);
		}
	}
}

/* Tests come second, since whether they are enabled depends on what else there is. */
void
links_add_nodes(Parser *parser)
{
	ListCell *cell;

	foreach(cell, parser->drafts)
	{
		Draft *draft = lfirst(cell);

		if (draft->node.type != RESOURCE_TEST && !draft->absorbed)
			add_node(draft);
	}
	foreach(cell, parser->drafts)
	{
		Draft *draft = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (draft->node.type == RESOURCE_TEST)
		{
			if (draft_is_enabled(draft) && !resolve_dependencies(draft))
				draft_disable(draft);
			add_node(draft);
		}
		else if (draft->added)
			resolve_dependencies(draft);
		if (draft->added)
			add_edges(draft);
	}
}

static Place
place_of_edge(const Resource *child, const Resource *parent)
{
	ListCell *cell;

	foreach(cell, draft_of(child)->dependencies)
	{
		const Dependency *dependency = lfirst(cell);

		if (dependency->target == parent)
			return dependency->reference.place;
	}
	return child->place;
}

/* The last node of the path refers to start, which is earlier on it. */
static void
report_cycle(Parser *parser, const PathStep *path, int depth, const Resource *start, Visit *visits)
{
	int first = depth - 1;
	StringInfoData names;
	StringInfoData places;

	/* Cycles that overlap are mostly one mistake, and there can be very many. */
	while (visits[path[first].node->index] == ON_PATH && path[first].node != start)
		first--;
	if (visits[path[first].node->index] != ON_PATH)
		return;

	initStringInfo(&names);
	initStringInfo(&places);
	for (int i = first; i < depth; i++)
	{
		const Resource *node = path[i].node;
		const Resource *next = i + 1 < depth ? path[i + 1].node : start;
		Place place = place_of_edge(node, next);

		visits[node->index] = ON_REPORTED_CYCLE;
		appendStringInfo(&names, "%s -> ", node->name);
		if (i > first)
			appendStringInfo(&places, "\n  %s:%d refers to %s", place.path, place.line, next->name);
	}
	problems_add(parser->loader.problems,
	             place_of_edge(start, first + 1 < depth ? path[first + 1].node : start),
	             ERRCODE_INVALID_RECURSION, NULL, "dependencies form a cycle: %s%s%s", names.data,
	             start->name, places.data);
}

/* Depth first, with a stack of its own: a chain of models can be as long as the project. */
void
links_check_cycles(Parser *parser)
{
	int count = list_length(parser->manifest->nodes);
	Visit *visits = palloc0(sizeof(Visit) * count);
	PathStep *path = palloc(sizeof(PathStep) * count);

	for (int root = 0; root < count; root++)
	{
		int depth = 0;

		if (visits[root] != NOT_VISITED)
			continue;
		visits[root] = ON_PATH;
		path[depth++] = (PathStep){manifest_node(parser->manifest, root)};
		while (depth > 0)
		{
			PathStep *step = &path[depth - 1];
			const Resource *parent;

			CHECK_FOR_INTERRUPTS();
			if (step->parents_seen == list_length(step->node->parents))
			{
				visits[path[--depth].node->index] = VISITED;
				continue;
			}
			parent = list_nth(step->node->parents, step->parents_seen++);
			if (visits[parent->index] == ON_PATH)
				report_cycle(parser, path, depth, parent, visits);
			else if (visits[parent->index] == NOT_VISITED)
			{
				visits[parent->index] = ON_PATH;
				path[depth++] = (PathStep){parent};
			}
		}
	}
	pfree(visits);
	pfree(path);
}
