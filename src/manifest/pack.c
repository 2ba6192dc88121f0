/*
 * pack.c
 *		Passing structs, and a whole manifest, to other processes.
 */
#include "postgres.h"

#include "manifest/manifest.h"
#include "manifest/pack.h"
#include "miscadmin.h"

static const PackedField manifest_fields[] = {
    FIELD(Manifest, docs, VALUE),
    FIELD(Manifest, groups, VALUE),
    FIELD(Manifest, selectors, VALUE),
    {NULL},
};

static const PackedField package_fields[] = {
    FIELD(Package, name, STRING),
    FIELD(Package, root, STRING),
    FIELD(Package, settings, VALUE),
    FIELD(Package, vars, VALUE),
    {NULL},
};

static const PackedField macro_fields[] = {
    FIELD(Macro, unique_id, STRING),
    FIELD(Macro, name, STRING),
    FIELD(Macro, original_file_path, STRING),
    FIELD(Macro, place.path, STRING),
    FIELD(Macro, place.line, INT),
    FIELD(Macro, text, STRING),
    FIELD(Macro, properties, VALUE),
    {NULL},
};

/* The config is packed apart: see pack_config(). */
static const PackedField resource_fields[] = {
    FIELD(Resource, type, INT),
    FIELD(Resource, unique_id, STRING),
    FIELD(Resource, name, STRING),
    FIELD(Resource, package_name, STRING),
    FIELD(Resource, path, STRING),
    FIELD(Resource, original_file_path, STRING),
    FIELD(Resource, place.path, STRING),
    FIELD(Resource, place.line, INT),
    FIELD(Resource, fqn, VALUE),
    FIELD(Resource, raw_code, STRING),
    FIELD(Resource, database, STRING),
    FIELD(Resource, schema, STRING),
    FIELD(Resource, alias, STRING),
    FIELD(Resource, properties, VALUE),
    {NULL},
};

static Value
field_get(const PackedField *field, const void *record)
{
	const void *member = (const char *) record + field->offset;

	switch (field->kind)
	{
		case FIELD_INT:
			return value_int(*(const int *) member);
		case FIELD_INT64:
			return value_int(*(const int64 *) member);
		case FIELD_STRING:
			return value_string(*(const char *const *) member);
		case FIELD_VALUE:
			break;
	}
	return *(const Value *) member;
}

static void
field_set(const PackedField *field, void *record, Value value)
{
	void *member = (char *) record + field->offset;

	switch (field->kind)
	{
		case FIELD_INT:
			*(int *) member = (int) value.integer;
			break;
		case FIELD_INT64:
			*(int64 *) member = value.integer;
			break;
		case FIELD_STRING:
			*(const char **) member = value.kind == VALUE_STRING ? value.string : NULL;
			break;
		case FIELD_VALUE:
			*(Value *) member = value;
			break;
	}
}

Value
fields_to_dict(const PackedField *fields, const void *record)
{
	Value dict = value_dict();

	for (const PackedField *field = fields; field->name != NULL; field++)
		dict_set(dict, field->name, field_get(field, record));
	return dict;
}

void
fields_from_dict(const PackedField *fields, void *record, Value dict)
{
	for (const PackedField *field = fields; field->name != NULL; field++)
		field_set(field, record, dict_get(dict, field->name));
}

static void
pack_fields(StringInfo out, const PackedField *fields, const void *record)
{
	CHECK_FOR_INTERRUPTS();
	for (const PackedField *field = fields; field->name != NULL; field++)
		value_pack(out, field_get(field, record));
}

static void *
unpack_fields(StringInfo in, const PackedField *fields, void *record)
{
	CHECK_FOR_INTERRUPTS();
	for (const PackedField *field = fields; field->name != NULL; field++)
		field_set(field, record, value_unpack(in));
	return record;
}

static void
pack_int(StringInfo out, int integer)
{
	value_pack(out, value_int(integer));
}

static int
unpack_int(StringInfo in)
{
	return (int) value_unpack(in).integer;
}

/*
 * Configs are most of a manifest, and most are the same as some other.  So a config is packed as
 * its number, followed by its content only the first time; seen maps packed content to number.
 */
static void
pack_config(StringInfo out, Value config, Value seen, StringInfo scratch)
{
	const DictEntry *known;

	resetStringInfo(scratch);
	value_pack(scratch, config);
	known = dict_find(seen, value_from_buffer(scratch));
	pack_int(out, known != NULL ? (int) known->value.integer : dict_count(seen));
	if (known == NULL)
	{
		appendBinaryStringInfo(out, scratch->data, scratch->len);
		dict_put(seen, value_string_copy(scratch->data, scratch->len), value_int(dict_count(seen)));
	}
}

static Value
unpack_config(StringInfo in, Value seen)
{
	int number = unpack_int(in);

	if (number == list_count(seen))
		list_push(seen, value_unpack(in));
	return list_items(seen)[number];
}

static void
pack_nodes(StringInfo out, const List *nodes)
{
	Value configs = value_dict();
	StringInfo scratch = makeStringInfo();
	ListCell *cell;

	pack_int(out, list_length(nodes));
	foreach(cell, nodes)
	{
		const Resource *node = lfirst(cell);

		pack_fields(out, resource_fields, node);
		pack_config(out, node->config, configs, scratch);
	}
}

static void
unpack_nodes(StringInfo in, Manifest *manifest, void (*add)(Manifest *, Resource *))
{
	Value configs = value_list();

	for (int left = unpack_int(in); left > 0; left--)
	{
		Resource *node = unpack_fields(in, resource_fields, palloc0(sizeof(Resource)));

		node->config = unpack_config(in, configs);
		add(manifest, node);
	}
}

void
manifest_pack(StringInfo out, const Manifest *manifest)
{
	ListCell *cell;

	pack_fields(out, manifest_fields, manifest);
	pack_int(out, list_length(manifest->packages));
	foreach(cell, manifest->packages)
		pack_fields(out, package_fields, lfirst(cell));
	pack_int(out, list_length(manifest->macros));
	foreach(cell, manifest->macros)
	{
		const Macro *macro = lfirst(cell);

		pack_fields(out, macro_fields, macro);
		value_pack(out, value_string(macro->package->name));
	}
	pack_nodes(out, manifest->nodes);
	pack_nodes(out, manifest->disabled);
	foreach(cell, manifest->nodes)
	{
		const Resource *node = lfirst(cell);
		ListCell *parent;

		pack_int(out, list_length(node->parents));
		foreach(parent, node->parents)
			pack_int(out, ((const Resource *) lfirst(parent))->index);
	}
}

Manifest *
manifest_unpack(StringInfo in)
{
	Manifest *manifest = unpack_fields(in, manifest_fields, manifest_create());
	ListCell *cell;

	for (int left = unpack_int(in); left > 0; left--)
		manifest->packages = lappend(manifest->packages,
		                             unpack_fields(in, package_fields, palloc0(sizeof(Package))));
	for (int left = unpack_int(in); left > 0; left--)
	{
		Macro *macro = unpack_fields(in, macro_fields, palloc0(sizeof(Macro)));

		macro->package = manifest_find_package(manifest, value_unpack(in).string);
		manifest_add_macro(manifest, macro);
	}
	unpack_nodes(in, manifest, manifest_add_node);
	unpack_nodes(in, manifest, manifest_add_disabled);
	foreach(cell, manifest->nodes)
	{
		for (int left = unpack_int(in); left > 0; left--)
			manifest_add_edge(manifest_node(manifest, unpack_int(in)), lfirst(cell));
	}
	return manifest;
}
