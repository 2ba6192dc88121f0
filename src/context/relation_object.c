/*
 * relation_object.c
 *		The fields and methods of a Relation, and api.Relation.
 */
#include "postgres.h"

#include "context/names.h"
#include "context/record.h"
#include "context/relation.h"
#include "value/text.h"

#define MAX_NAME_BYTES (NAMEDATALEN - 1)

typedef struct RelationObject
{
	Object object;
	RelationName name;
} RelationObject;

/* Relation.Table is "table", and relation.is_table asks for it. */
static const struct
{
	const char *type;
	const char *constant;
	const char *predicate;
} relation_types[] = {
    {"table", "Table", "is_table"},
    {"view", "View", "is_view"},
    {"cte", "CTE", "is_cte"},
    {"materialized_view", "MaterializedView", "is_materialized_view"},
    {"function", "Function", "is_function"},
    {"external", "External", "is_external"},
    {"pointer_table", "PointerTable", "is_pointer"},
    {"ephemeral", "Ephemeral", "is_ephemeral"},
    {"dynamic_table", "DynamicTable", "is_dynamic_table"},
};

Value
relation_to_value(RelationName name)
{
	RelationObject *relation = object_create(&relation_object_class, sizeof(RelationObject));

	relation->name = name;
	return value_object(&relation->object);
}

const RelationName *
relation_from_value(Value value)
{
	RelationObject *relation = value_as_object(value, &relation_object_class);

	return relation != NULL ? &relation->name : NULL;
}

const RelationName *
relation_require(Value value, const char *what)
{
	const RelationName *name = relation_from_value(value);

	if (name != NULL)
		return name;
	if (value.kind == VALUE_UNDEFINED)
		value_raise_undefined(value);
	runtime_raise_with_hint(FAULT_TYPE, "ref(), source(), this and api.Relation.create() give one.",
	                        "%s needs a relation, not %s", what, value_to_repr(value));
}

static RelationName *
name_of(Object *self)
{
	return &((RelationObject *) self)->name;
}

static bool
has_type(const RelationName *name, const char *type)
{
	return name->type != NULL && strcmp(name->type, type) == 0;
}

static const char *
optional_text(Value value)
{
	return value_is_absent(value) ? NULL : value_to_cstring(value);
}

static const char *
read_type(Value value)
{
	const char *type = optional_text(value);
	Suggestion suggestion = {.wanted = type};

	if (type == NULL)
		return NULL;
	for (size_t i = 0; i < lengthof(relation_types); i++)
	{
		if (strcmp(type, relation_types[i].type) == 0)
			return type;
		suggestion_offer(&suggestion, relation_types[i].type);
	}
	runtime_raise_with_hint(FAULT_VALUE, suggestion_hint(&suggestion),
	                        "\"%s\" is not a type of relation", type);
}

static void
apply_path(RelationName *name, Value path)
{
	const char **parts[PART_COUNT] = {&name->database, &name->schema, &name->identifier};

	for (int part = 0; part < PART_COUNT; part++)
	{
		const DictEntry *entry = dict_find(path, value_string(relation_part_names[part]));

		if (entry != NULL)
			*parts[part] = optional_text(entry->value);
	}
}

/* A policy says which parts are quoted or included; the flags say which are not. */
static void
apply_policy(bool *exceptions, Value policy)
{
	for (int part = 0; part < PART_COUNT; part++)
	{
		Value setting = dict_get(policy, relation_part_names[part]);

		if (!value_is_absent(setting))
			exceptions[part] = !value_is_true(setting);
	}
}

static Value
policy_to_dict(const bool *exceptions)
{
	Value policy = value_dict();

	for (int part = 0; part < PART_COUNT; part++)
		dict_set(policy, relation_part_names[part], value_bool(!exceptions[part]));
	return policy;
}

static Value
name_to_fields(const RelationName *name)
{
	Value fields = value_dict();
	Value path = value_dict();

	for (int part = 0; part < PART_COUNT; part++)
		dict_set(path, relation_part_names[part], value_string(relation_part(name, part)));
	dict_set(fields, "path", path);
	dict_set(fields, "type", value_string(name->type));
	dict_set(fields, "quote_character", value_string("\""));
	dict_set(fields, "include_policy", policy_to_dict(name->omitted));
	dict_set(fields, "quote_policy", policy_to_dict(name->unquoted));
	dict_set(fields, "limit", name->empty ? value_int(0) : NONE);
	dict_set(fields, "event_time_filter", value_string(name->filter));
	dict_set(fields, "information_schema_view", value_string(name->catalog_view));
	return fields;
}

/* The inverse of name_to_fields(), for those of the fields that are there. */
static Value
with_fields(RelationName name, Value fields)
{
	apply_path(&name, record_fields(dict_get(fields, "path")));
	apply_policy(name.omitted, dict_get(fields, "include_policy"));
	apply_policy(name.unquoted, dict_get(fields, "quote_policy"));
	if (dict_get(fields, "type").kind != VALUE_UNDEFINED)
		name.type = read_type(dict_get(fields, "type"));
	if (dict_get(fields, "limit").kind != VALUE_UNDEFINED)
		name.empty = value_equals(dict_get(fields, "limit"), value_int(0));
	if (dict_get(fields, "event_time_filter").kind != VALUE_UNDEFINED)
		name.filter = dict_get_string(fields, "event_time_filter");
	if (dict_get(fields, "information_schema_view").kind != VALUE_UNDEFINED)
		name.catalog_view = dict_get_string(fields, "information_schema_view");

	/* The server would cut the name short, and so might take one relation for another. */
	if (name.type != NULL && name.identifier != NULL && strlen(name.identifier) > MAX_NAME_BYTES)
		runtime_raise(FAULT_LIMIT, "relation name \"%s\" is longer than %d bytes", name.identifier,
		              MAX_NAME_BYTES);
	return relation_to_value(name);
}

static Value
get_type_constant(Context *context, const char *attribute)
{
	for (size_t i = 0; i < lengthof(relation_types); i++)
	{
		if (strcmp(attribute, relation_types[i].constant) == 0)
			return value_string(relation_types[i].type);
	}
	return UNDEFINED;
}

static Value
relation_get_attribute(Object *self, const char *attribute)
{
	const RelationName *name = name_of(self);
	Value constant = get_type_constant(NULL, attribute);

	if (constant.kind != VALUE_UNDEFINED)
		return constant;
	for (int part = 0; part < PART_COUNT; part++)
	{
		if (strcmp(attribute, relation_part_names[part]) == 0)
			return value_string(relation_part(name, part));
	}
	for (size_t i = 0; i < lengthof(relation_types); i++)
	{
		if (strcmp(attribute, relation_types[i].predicate) == 0)
			return value_bool(has_type(name, relation_types[i].type));
	}
	if (strcmp(attribute, "name") == 0 || strcmp(attribute, "table") == 0)
		return value_string(name->identifier);
	if (strcmp(attribute, "can_be_renamed") == 0 || strcmp(attribute, "can_be_replaced") == 0)
		return value_bool(has_type(name, "table") || has_type(name, "view"));
	return dict_get(name_to_fields(name), attribute);
}

static Value
relation_get_item(Object *self, Value key)
{
	return key.kind == VALUE_STRING ? relation_get_attribute(self, key.string) : UNDEFINED;
}

static Value
relation_to_parts(Object *self)
{
	return name_to_fields(name_of(self));
}

static Value
relation_from_parts(Value parts)
{
	return with_fields((RelationName){0}, parts);
}

static Value
relation_to_list(Object *self)
{
	return dict_keys(relation_to_parts(self));
}

static void
print_relation(StringInfo out, Object *self)
{
	relation_print(out, name_of(self));
}

static void
repr_relation(StringInfo out, Object *self)
{
	appendStringInfo(out, "<%s %s>", self->class->name, relation_render(name_of(self)));
}

static Value
relation_to_plain(Object *self)
{
	return value_to_string(value_object(self));
}

static bool
relation_equals(Object *self, Value other)
{
	return relation_from_value(other) != NULL &&
	       value_equals(relation_to_parts(self), relation_to_parts(other.object));
}

static uint32
relation_hash(Object *self)
{
	return value_hash(value_string(relation_render(name_of(self))));
}

/* Packages tell a relation from other values by get('metadata').type. */
static Value
method_get(Render *render, const Value *args)
{
	Value metadata;

	if (!value_equals(args[1], value_string("metadata")))
		return mapping_get(render, args);
	metadata = value_dict();
	dict_set(metadata, "type", value_string(relation_object_class.name));
	return metadata;
}

static Value
method_render(Render *render, const Value *args)
{
	return value_string(relation_render(name_of(args[0].object)));
}

static Value
method_to_dict(Render *render, const Value *args)
{
	return relation_to_parts(args[0].object);
}

static Value
method_incorporate(Render *render, const Value *args)
{
	return with_fields(*name_of(args[0].object), args[1]);
}

static Value
method_replace_path(Render *render, const Value *args)
{
	RelationName name = *name_of(args[0].object);

	apply_path(&name, args[1]);
	return with_fields(name, UNDEFINED);
}

static Value
parts_to_dict(const Value *parts)
{
	Value dict = value_dict();

	for (int part = 0; part < PART_COUNT; part++)
		dict_set(dict, relation_part_names[part], parts[part]);
	return dict;
}

static Value
method_include(Render *render, const Value *args)
{
	RelationName name = *name_of(args[0].object);

	apply_policy(name.omitted, parts_to_dict(&args[1]));
	return relation_to_value(name);
}

static Value
method_quote(Render *render, const Value *args)
{
	RelationName name = *name_of(args[0].object);

	apply_policy(name.unquoted, parts_to_dict(&args[1]));
	return relation_to_value(name);
}

static Value
method_quoted(Render *render, const Value *args)
{
	return value_string(relation_quote(value_to_cstring(args[1])));
}

static Value
method_without_identifier(Render *render, const Value *args)
{
	RelationName name = *name_of(args[0].object);

	name.identifier = NULL;
	name.omitted[PART_IDENTIFIER] = true;
	name.empty = false;
	name.filter = NULL;
	return relation_to_value(name);
}

static Value
method_information_schema(Render *render, const Value *args)
{
	const RelationName *name = name_of(args[0].object);

	return relation_to_value((RelationName){
	    .database = name->database,
	    .identifier = "INFORMATION_SCHEMA",
	    .type = "view",
	    .omitted = {[PART_SCHEMA] = true},
	    .unquoted = {[PART_DATABASE] = name->unquoted[PART_DATABASE], [PART_IDENTIFIER] = true},
	    .catalog_view = args[1].kind == VALUE_STRING ? args[1].string : NULL,
	});
}

static Value
method_matches(Render *render, const Value *args)
{
	const RelationName *name = name_of(args[0].object);

	for (int part = 0; part < PART_COUNT; part++)
	{
		Value wanted = args[1 + part];

		if (!value_is_absent(wanted) &&
		    !value_equals(wanted, value_string(relation_part(name, part))))
			return value_bool(false);
	}
	return value_bool(true);
}

static Value
max_name_length(Render *render, const Value *args)
{
	return value_int(MAX_NAME_BYTES);
}

bool
project_quotes(const Context *context, const char *part)
{
	Value quoting = dict_get(manifest_root(context->spec.manifest)->settings, "quoting");
	Value setting = dict_get(quoting, part);

	return value_is_absent(setting) || value_is_true(setting);
}

static Value
class_create(Render *render, const Value *args)
{
	RelationName name = {.type = read_type(args[PART_COUNT])};

	apply_path(&name, parts_to_dict(args));
	for (int part = 0; part < PART_COUNT; part++)
		name.unquoted[part] = !project_quotes(context_of(render), relation_part_names[part]);
	return with_fields(name, args[PART_COUNT + 1]);
}

static Value
method_create(Render *render, const Value *args)
{
	return class_create(render, args + 1);
}

static Value
class_add_ephemeral_prefix(Render *render, const Value *args)
{
	return string_concat(value_string(CTE_PREFIX), value_to_string(args[0]));
}

static Value
class_scd_args(Render *render, const Value *args)
{
	Value columns = value_list();

	if (args[0].kind == VALUE_LIST)
		list_push_all(columns, args[0]);
	else
		list_push(columns, args[0]);
	list_push(columns, args[1]);
	return columns;
}

#define PART_PARAMETERS "database=none, schema=none, identifier=none"

static const Builtin relation_methods[] = {
    {"render", "self", method_render},
    {"get", "self, key, default=none", method_get},
    {"incorporate", "self, **fields", method_incorporate},
    {"include", "self, " PART_PARAMETERS, method_include},
    {"quote", "self, " PART_PARAMETERS, method_quote},
    {"matches", "self, " PART_PARAMETERS, method_matches},
    {"create", "self, " PART_PARAMETERS ", type=none, **fields", method_create},
    {"replace", "self, **fields", method_incorporate},
    {"replace_path", "self, **parts", method_replace_path},
    {"quoted", "self, identifier", method_quoted},
    {"without_identifier", "self", method_without_identifier},
    {"information_schema", "self, view_name=none", method_information_schema},
    {"information_schema_only", "self, view_name=none", method_information_schema},
    {"relation_max_name_length", "self", max_name_length},
    {"to_dict", "self, omit_none=false", method_to_dict},
    {NULL},
};

const ObjectClass relation_object_class = {
    .name = "PostgresRelation",
    .methods = relation_methods,
    .get_attribute = relation_get_attribute,
    .get_item = relation_get_item,
    .to_list = relation_to_list,
    .contains = mapping_contains,
    .is_true = object_is_always_true,
    .print = print_relation,
    .repr = repr_relation,
    .equals = relation_equals,
    .hash = relation_hash,
    .to_plain = relation_to_plain,
    .to_parts = relation_to_parts,
    .from_parts = relation_from_parts,
    .is_mapping = true,
};

static const Builtin class_functions[] = {
    {"create", PART_PARAMETERS ", type=none, **fields", class_create},
    {"add_ephemeral_prefix", "name", class_add_ephemeral_prefix},
    {"scd_args", "primary_key, updated_at", class_scd_args},
    {"relation_max_name_length", "", max_name_length},
    {NULL},
};

static const FunctionGroup class_group = {"Relation", class_functions, NULL, get_type_constant};

Value
relation_class_value(void)
{
	return function_group_value(&class_group, NULL);
}
