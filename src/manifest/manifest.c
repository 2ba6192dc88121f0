/*
 * manifest.c
 *		Building a manifest, and finding its nodes and macros by name.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "common/suggest.h"
#include "manifest/manifest.h"

/* A hash table from a name to all that bear it. */
typedef struct NameEntry
{
	const char *name;
	List *bearers;
	uint32 hash;
	char status;
} NameEntry;

#define SH_PREFIX names
#define SH_ELEMENT_TYPE NameEntry
#define SH_KEY_TYPE const char *
#define SH_KEY name
#define SH_HASH_KEY(table, key) hash_bytes((const unsigned char *) (key), (int) strlen(key))
#define SH_EQUAL(table, a, b) (strcmp(a, b) == 0)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) ((entry)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

#define INITIAL_NAMES 256

typedef struct ManifestIndex
{
	names_hash *nodes_by_id;
	names_hash *nodes_by_name; /* only those that a reference can mean */
	names_hash *disabled_by_name;
	names_hash *macros_by_name;
} ManifestIndex;

static const struct
{
	int types;
	const char *noun;
} reference_targets[] = {
    [REFERENCE_REF] = {REFABLE_TYPES, "model"},
    [REFERENCE_SOURCE] = {TYPE_BIT(SOURCE), "source"},
    [REFERENCE_METRIC] = {TYPE_BIT(METRIC), "metric"},
    [REFERENCE_FUNCTION] = {TYPE_BIT(FUNCTION), "function"},
};

#define REFERENCED_TYPES (REFABLE_TYPES | TYPE_BIT(SOURCE) | TYPE_BIT(METRIC) | TYPE_BIT(FUNCTION))

static List *
append_in(MemoryContext memory, List *list, void *item)
{
	MemoryContext previous = MemoryContextSwitchTo(memory);

	list = lappend(list, item);
	MemoryContextSwitchTo(previous);
	return list;
}

static void
index_add(names_hash *table, const char *name, void *bearer)
{
	bool found;
	NameEntry *entry = names_insert(table, name, &found);

	entry->bearers = append_in(table->ctx, found ? entry->bearers : NIL, bearer);
}

static const List *
index_find(names_hash *table, const char *name)
{
	const NameEntry *entry = names_lookup(table, name);

	return entry != NULL ? entry->bearers : NIL;
}

Manifest *
manifest_create(void)
{
	Manifest *manifest = palloc0(sizeof(Manifest));
	ManifestIndex *index = palloc(sizeof(ManifestIndex));

	index->nodes_by_id = names_create(CurrentMemoryContext, INITIAL_NAMES, NULL);
	index->nodes_by_name = names_create(CurrentMemoryContext, INITIAL_NAMES, NULL);
	index->disabled_by_name = names_create(CurrentMemoryContext, INITIAL_NAMES, NULL);
	index->macros_by_name = names_create(CurrentMemoryContext, INITIAL_NAMES, NULL);
	manifest->memory = CurrentMemoryContext;
	manifest->index = index;
	manifest->docs = value_dict();
	manifest->groups = value_dict();
	manifest->selectors = value_dict();
	return manifest;
}

void
manifest_add_macro(Manifest *manifest, Macro *macro)
{
	manifest->macros = append_in(manifest->memory, manifest->macros, macro);
	unconstify(Package *, macro->package)->has_macros = true;
	index_add(manifest->index->macros_by_name, macro->name, macro);
}

void
manifest_add_node(Manifest *manifest, Resource *node)
{
	node->index = list_length(manifest->nodes);
	manifest->nodes = append_in(manifest->memory, manifest->nodes, node);
	index_add(manifest->index->nodes_by_id, node->unique_id, node);
	if (node_is_one_of(node, REFERENCED_TYPES))
		index_add(manifest->index->nodes_by_name, node->name, node);
}

void
manifest_add_disabled(Manifest *manifest, Resource *node)
{
	node->index = -1;
	manifest->disabled = append_in(manifest->memory, manifest->disabled, node);
	index_add(manifest->index->disabled_by_name, node->name, node);
}

void
manifest_add_edge(Resource *parent, Resource *child)
{
	/* Either end may have thousands of edges, but seldom both. */
	if (list_length(child->parents) < list_length(parent->children)
	        ? list_member_ptr(child->parents, parent)
	        : list_member_ptr(parent->children, child))
		return;
	child->parents = lappend(child->parents, parent);
	parent->children = lappend(parent->children, child);
}

const Package *
manifest_root(const Manifest *manifest)
{
	return linitial(manifest->packages);
}

Value
manifest_flag(const Manifest *manifest, const char *name)
{
	return dict_get(dict_get(manifest_root(manifest)->settings, "flags"), name);
}

const Package *
manifest_find_package(const Manifest *manifest, const char *name)
{
	ListCell *cell;

	foreach(cell, manifest->packages)
	{
		const Package *package = lfirst(cell);

		if (strcmp(package->name, name) == 0)
			return package;
	}
	return NULL;
}

const List *
manifest_macros_named(const Manifest *manifest, const char *name)
{
	return index_find(manifest->index->macros_by_name, name);
}

const Macro *
manifest_find_macro(const Manifest *manifest, const char *package, const char *name)
{
	ListCell *cell;

	foreach(cell, manifest_macros_named(manifest, name))
	{
		const Macro *macro = lfirst(cell);

		if (strcmp(macro->package->name, package) == 0)
			return macro;
	}
	return NULL;
}

Resource *
manifest_find_node(const Manifest *manifest, const char *unique_id)
{
	const List *nodes = index_find(manifest->index->nodes_by_id, unique_id);

	return nodes != NIL ? linitial(nodes) : NULL;
}

Resource *
manifest_node(const Manifest *manifest, int index)
{
	return list_nth(manifest->nodes, index);
}

/* What a reference's qualifier is compared with. */
static const char *
node_qualifier(const Resource *node)
{
	return node->type == RESOURCE_SOURCE ? dict_get_string(node->properties, "source_name")
	                                     : node->package_name;
}

/* Whether the reference fits a node of the right name. */
static bool
reference_fits(const Reference *reference, const Resource *node)
{
	Value version;

	if (!node_is_one_of(node, reference_targets[reference->kind].types))
		return false;
	if (reference->qualifier != NULL && strcmp(reference->qualifier, node_qualifier(node)) != 0)
		return false;
	version = node_version(node);
	if (value_is_absent(reference->version))
		return value_is_absent(version) || node_is_latest_version(node);
	return !value_is_absent(version) &&
	       strcmp(value_to_cstring(reference->version), value_to_cstring(version)) == 0;
}

/* The first that fits, in that package if it is not NULL, passing over one node. */
static Resource *
find_fitting(const List *nodes, const Reference *reference, const char *package,
             const Resource *except)
{
	ListCell *cell;

	foreach(cell, nodes)
	{
		Resource *node = lfirst(cell);

		if (node != except && (package == NULL || strcmp(node->package_name, package) == 0) &&
		    reference_fits(reference, node))
			return node;
	}
	return NULL;
}

Resource *
manifest_resolve(const Manifest *manifest, const Reference *reference, const char *from_package)
{
	const List *named = index_find(manifest->index->nodes_by_name, reference->name);
	Resource *first = find_fitting(named, reference, NULL, NULL);
	Resource *second = find_fitting(named, reference, NULL, first);
	Resource *in_root;
	Resource *in_own;

	if (second == NULL)
		return first;
	in_root = find_fitting(named, reference, manifest_root(manifest)->name, NULL);
	in_own = find_fitting(named, reference, from_package, NULL);
	if (in_own != NULL &&
	    (in_root == NULL ||
	     value_is_true(manifest_flag(manifest, "require_ref_searches_node_package_before_root"))))
		return in_own;
	if (in_root != NULL)
		return in_root;

	/* Only ref() finds several packages ambiguous; dbt lets the other kinds take the first. */
	if (reference->kind == REFERENCE_REF)
		runtime_raise_with_hint(
		    FAULT_VALUE,
		    psprintf("Name the package, as in ref('%s', '%s').", first->package_name, first->name),
		    "ref('%s') could mean %s or %s", reference->name, first->unique_id, second->unique_id);
	return first;
}

Resource *
manifest_resolve_disabled(const Manifest *manifest, const Reference *reference)
{
	return find_fitting(index_find(manifest->index->disabled_by_name, reference->name), reference,
	                    NULL, NULL);
}

/* "orders", "shop.orders" or "orders.v2": a reference and a node are compared in the same form. */
static char *
spell_name(const char *qualifier, const char *name, Value version)
{
	return psprintf("%s%s%s%s%s", qualifier != NULL ? qualifier : "", qualifier != NULL ? "." : "",
	                name, value_is_absent(version) ? "" : ".v",
	                value_is_absent(version) ? "" : value_to_cstring(version));
}

static char *
suggest_target(const Manifest *manifest, const Reference *reference, const char *wanted)
{
	Suggestion suggestion = {.wanted = wanted};
	ListCell *cell;

	foreach(cell, manifest->nodes)
	{
		const Resource *node = lfirst(cell);
		char *candidate;

		if (!node_is_one_of(node, reference_targets[reference->kind].types))
			continue;
		candidate =
		    spell_name(reference->qualifier != NULL ? node_qualifier(node) : NULL, node->name,
		               value_is_absent(reference->version) ? NONE : node_version(node));
		if (strcmp(candidate, wanted) != 0)
			suggestion_offer(&suggestion, candidate);
		if (suggestion.closest != candidate)
			pfree(candidate);
	}
	return suggestion_hint(&suggestion);
}

void
manifest_raise_unresolved(const Manifest *manifest, const Reference *reference,
                          const Resource *from)
{
	const Resource *disabled = manifest_resolve_disabled(manifest, reference);
	const char *wanted = spell_name(reference->qualifier, reference->name, reference->version);
	const char *subject = from != NULL
	                          ? psprintf("%s \"%s\"", resource_type_name(from->type), from->name)
	                          : "a macro";
	PlaceFrame frame;

	if (reference->place.path != NULL)
		place_push(&frame, reference->place, NULL);
	if (disabled != NULL)
		runtime_raise(FAULT_UNDEFINED, "%s refers to %s \"%s\", which is disabled", subject,
		              resource_type_name(disabled->type), wanted);
	runtime_raise_with_hint(FAULT_UNDEFINED, suggest_target(manifest, reference, wanted),
	                        "%s refers to %s \"%s\", which does not exist", subject,
	                        reference_targets[reference->kind].noun, wanted);
}

const TemplateBlock *
macro_block(const Manifest *manifest, const Macro *macro)
{
	if (macro->block == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(manifest->memory);
		int count;

		unconstify(Macro *, macro)->block = template_find_blocks(macro->text, macro->place, &count);
		MemoryContextSwitchTo(previous);
	}
	return macro->block;
}
