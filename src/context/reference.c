/*
 * reference.c
 *		Names for other resources: ref, source, metric, function and doc.
 *
 * While a node is parsed its references are only noted, and each gives the node's own relation.
 */
#include "postgres.h"

#include "common/suggest.h"
#include "context/names.h"
#include "context/record.h"
#include "context/relation.h"
#include "value/text.h"

/* Reads (name) or (package, name). */
static Reference
read_reference(Render *render, ReferenceKind kind, const char *function, Value names)
{
	Reference reference = {.kind = kind, .version = NONE, .place = render_place(render)};
	int count = list_count(names);

	if (count < 1 || count > 2)
		runtime_raise(FAULT_TYPE, "%s takes one or two names, not %d", function, count);
	reference.name = string_require(list_items(names)[count - 1], function).string;
	if (count == 2 && list_items(names)[0].kind != VALUE_NONE)
		reference.qualifier = string_require(list_items(names)[0], function).string;
	return reference;
}

/* The node referred to; or NULL, if nodes are still being parsed. */
static const Resource *
follow_reference(Context *context, const Reference *reference)
{
	const ContextSpec *spec = &context->spec;
	const Resource *target;

	if (spec->phase != PHASE_EXECUTE)
	{
		if (spec->hooks.record_reference != NULL)
			spec->hooks.record_reference(spec->hooks.stage, reference);
		return NULL;
	}

	target = manifest_resolve(spec->manifest, reference, spec->package->name);
	if (target == NULL)
		manifest_raise_unresolved(spec->manifest, reference, spec->node);
	return target;
}

static Value
relation_for(Context *context, const Resource *target)
{
	const StageHooks *hooks = &context->spec.hooks;
	const Resource *self = context->spec.node;

	if (target == NULL)
		return relation_to_value(self != NULL ? relation_of_node(self) : (RelationName){0});
	if (hooks->resolve_relation != NULL)
		return hooks->resolve_relation(hooks->stage, target);
	return relation_to_value(relation_of_node(target));
}

/* A parent that parsing did not see may not have been built yet. */
static void
check_is_parent(const Resource *node, const Resource *target, const Reference *reference)
{
	char *call;

	if (node == NULL || node_is_one_of(node, TYPE_BIT(SOURCE) | TYPE_BIT(FUNCTION)) ||
	    list_member_ptr(node->parents, target))
		return;

	call = reference->qualifier == NULL
	           ? psprintf("ref('%s')", reference->name)
	           : psprintf("ref('%s', '%s')", reference->qualifier, reference->name);
	runtime_raise_with_hint(
	    FAULT_VALUE, psprintf("Add \"-- depends_on: {{ %s }}\" outside any condition.", call),
	    "%s was not reached when \"%s\" was parsed, so the dependency is unknown", call,
	    node->name);
}

static Value
call_ref(Render *render, const Value *args)
{
	Context *context = context_of(render);
	Reference reference = read_reference(render, REFERENCE_REF, "ref()", args[0]);
	Value version = dict_get(args[1], "version");
	const Resource *target;

	if (!value_is_true(version))
		version = dict_get(args[1], "v");
	if (version.kind == VALUE_STRING || version.kind == VALUE_INT || version.kind == VALUE_FLOAT)
		reference.version = version;
	else if (!value_is_absent(version))
		runtime_raise(FAULT_TYPE, "the version in ref() must be a string or a number, not %s",
		              value_type_name(version));

	target = follow_reference(context, &reference);
	if (target != NULL)
		check_is_parent(context->spec.node, target, &reference);
	return relation_for(context, target);
}

static Value
call_source(Render *render, const Value *args)
{
	Context *context = context_of(render);
	Reference reference = {
	    .kind = REFERENCE_SOURCE,
	    .qualifier = string_require(args[0], "source()").string,
	    .name = string_require(args[1], "source()").string,
	    .version = NONE,
	    .place = render_place(render),
	};

	return relation_for(context, follow_reference(context, &reference));
}

static Value
call_function(Render *render, const Value *args)
{
	Context *context = context_of(render);
	Reference reference = read_reference(render, REFERENCE_FUNCTION, "function()", args[0]);
	const Resource *target = follow_reference(context, &reference);
	RelationName name = target != NULL ? *relation_from_value(relation_for(context, target))
	                                   : (RelationName){.identifier = reference.name};

	name.type = "function";
	return relation_to_value(name);
}

static Value
call_metric(Render *render, const Value *args)
{
	Reference reference = read_reference(render, REFERENCE_METRIC, "metric()", args[0]);
	const Resource *target = follow_reference(context_of(render), &reference);
	Value fields = target != NULL ? node_to_value(target) : value_dict();

	dict_set(fields, "metric_name", value_string(reference.name));
	dict_set(fields, "package_name",
	         value_string(target != NULL ? target->package_name : reference.qualifier));
	return record_create(fields, reference.name);
}

static Value
find_doc_in(const Manifest *manifest, const char *package, const char *name)
{
	return dict_get(manifest->docs, psprintf("doc.%s.%s", package, name));
}

/* Looks in the root project, then in the package being parsed, then anywhere. */
static Value
find_doc(const Context *context, const Reference *reference)
{
	const Manifest *manifest = context->spec.manifest;
	Value doc;
	ListCell *cell;

	if (reference->qualifier != NULL)
		return find_doc_in(manifest, reference->qualifier, reference->name);

	doc = find_doc_in(manifest, manifest_root(manifest)->name, reference->name);
	if (doc.kind == VALUE_UNDEFINED)
		doc = find_doc_in(manifest, context->spec.package->name, reference->name);
	foreach(cell, manifest->packages)
	{
		if (doc.kind == VALUE_UNDEFINED)
			doc = find_doc_in(manifest, ((const Package *) lfirst(cell))->name, reference->name);
	}
	return doc;
}

static Value
call_doc(Render *render, const Value *args)
{
	Context *context = context_of(render);
	const StageHooks *hooks = &context->spec.hooks;
	Reference reference = read_reference(render, REFERENCE_REF, "doc()", args[0]);
	Value doc = find_doc(context, &reference);

	if (doc.kind == VALUE_UNDEFINED)
	{
		Suggestion suggestion = {.wanted = reference.name};

		dict_each(entry, context->spec.manifest->docs)
			suggestion_offer(&suggestion, dict_get_string(entry->value, "name"));
		runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&suggestion),
		                        "docs block \"%s\" does not exist", reference.name);
	}
	if (hooks->record_doc != NULL)
		hooks->record_doc(hooks->stage, dict_get_string(doc, "unique_id"));
	return dict_get(doc, "block_contents");
}

static Value
ref_get_attribute(Context *context, const char *name)
{
	return strcmp(name, "config") == 0 ? runtime_config_value(context) : UNDEFINED;
}

static const Builtin ref_call = {"ref", "*names, **options", call_ref};
static const Builtin ref_functions[] = {{NULL}};
static const FunctionGroup ref_group = {"ref", ref_functions, &ref_call, ref_get_attribute};

static Value
make_ref(Context *context)
{
	return function_group_value(&ref_group, context);
}

const ContextName reference_names[] = {
    {{"ref"}, MACRO_PHASES, make_ref},
    {{"source", "source_name, table_name", call_source}, MACRO_PHASES},
    {{"function", "*names", call_function}, MACRO_PHASES},
    {{"metric", "*names", call_metric}, MACRO_PHASES},
    {{"doc", "*names", call_doc}, PHASE_DESCRIPTION},
    {{NULL}},
};
