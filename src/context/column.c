/*
 * column.c
 *		dbt's Column and api.Column, and the columns of a relation as information_schema has them.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_attribute.h"
#include "catalog/pg_type.h"
#include "context/column.h"
#include "context/record.h"
#include "context/relation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "value/number.h"
#include "value/text.h"

/* What dbt takes for the size of a string that has no limit. */
#define DEFAULT_STRING_SIZE 256

/* The arguments of api.Column(), in order. */
typedef enum ColumnField
{
	FIELD_COLUMN,
	FIELD_DTYPE,
	FIELD_CHAR_SIZE,
	FIELD_PRECISION,
	FIELD_SCALE,
	FIELD_EXACT_TYPE, /* where dtype says only ARRAY or USER-DEFINED; else none */
	FIELD_COUNT
} ColumnField;

static const char *const field_names[FIELD_EXACT_TYPE] = {
    "column", "dtype", "char_size", "numeric_precision", "numeric_scale",
};

typedef struct ColumnObject
{
	Object object;
	Value fields[FIELD_COUNT];
} ColumnObject;

typedef enum TypeFamily
{
	FAMILY_OTHER,
	FAMILY_STRING,
	FAMILY_INTEGER,
	FAMILY_FLOAT,
	FAMILY_NUMERIC
} TypeFamily;

static const struct
{
	TypeFamily family;
	const char *const *names;
} type_families[] = {
    {FAMILY_STRING,
     (const char *const[]){"text", "character varying", "character", "varchar", NULL}},
    {FAMILY_INTEGER,
     (const char *const[]){"smallint", "integer", "bigint", "smallserial", "serial", "bigserial",
                           "int2", "int4", "int8", "serial2", "serial4", "serial8", NULL}},
    {FAMILY_FLOAT, (const char *const[]){"real", "float4", "float", "double precision", "float8",
                                         "double", NULL}},
    {FAMILY_NUMERIC, (const char *const[]){"numeric", "decimal", NULL}},
};

static const struct
{
	Oid type;
	int bits;
	bool has_scale;
} binary_precisions[] = {
    {INT2OID, 16, true},    {INT4OID, 32, true},    {INT8OID, 64, true},
    {FLOAT4OID, 24, false}, {FLOAT8OID, 53, false},
};

static const ObjectClass column_class;

static ColumnObject *
create_column(Value name, Value dtype)
{
	ColumnObject *column = object_create(&column_class, sizeof(ColumnObject));

	for (int i = 0; i < FIELD_COUNT; i++)
		column->fields[i] = NONE;
	column->fields[FIELD_COLUMN] = value_to_string(name);
	column->fields[FIELD_DTYPE] = value_to_string(dtype);
	return column;
}

static const ColumnObject *
require_column(Value value)
{
	const ColumnObject *column = value_as_object(value, &column_class);

	if (column == NULL)
		runtime_raise(FAULT_TYPE, "expected a column, not %s", value_to_repr(value));
	return column;
}

const char *
column_translate_type(const char *label)
{
	return pg_strcasecmp(label, "string") == 0 ? "TEXT" : label;
}

Value
column_create(const char *name, const char *type)
{
	ColumnObject *column =
	    create_column(value_string(name), value_string(column_translate_type(type)));

	return value_object(&column->object);
}

/* information_schema's word for a type that it does not name; else NULL. */
static const char *
vague_type_name(Oid type)
{
	if (OidIsValid(get_element_type(type)))
		return "ARRAY";
	return type < FirstUnpinnedObjectId ? NULL : "USER-DEFINED";
}

static void
describe_size(ColumnObject *column, Oid type, int32 typmod)
{
	int32 size = typmod - VARHDRSZ;

	for (size_t i = 0; i < lengthof(binary_precisions); i++)
	{
		if (binary_precisions[i].type != type)
			continue;
		column->fields[FIELD_PRECISION] = value_int(binary_precisions[i].bits);
		column->fields[FIELD_SCALE] = binary_precisions[i].has_scale ? value_int(0) : NONE;
	}
	if (typmod < 0)
		return;

	if (type == VARCHAROID || type == BPCHAROID)
		column->fields[FIELD_CHAR_SIZE] = value_int(size);
	else if (type == BITOID || type == VARBITOID)
		column->fields[FIELD_CHAR_SIZE] = value_int(typmod);
	else if (type == NUMERICOID)
	{
		/* The precision is in the upper half, and the scale is a signed number of 11 bits. */
		column->fields[FIELD_PRECISION] = value_int((size >> 16) & 0xffff);
		column->fields[FIELD_SCALE] = value_int(((size & 0x7ff) ^ 0x400) - 0x400);
	}
}

Value
column_of_type(const char *name, Oid type, int32 typmod)
{
	Oid base = getBaseTypeAndTypmod(type, &typmod);
	const char *vague_name = vague_type_name(base);
	ColumnObject *column = create_column(
	    value_string(name), value_string(vague_name != NULL ? vague_name : format_type_be(base)));

	if (vague_name != NULL)
		column->fields[FIELD_EXACT_TYPE] = value_string(format_type_with_typemod(base, typmod));
	describe_size(column, base, typmod);
	return value_object(&column->object);
}

Value
columns_of_relation(Oid relid)
{
	Value columns = value_list();

	for (AttrNumber number = 1;; number++)
	{
		HeapTuple tuple = SearchSysCache2(ATTNUM, ObjectIdGetDatum(relid), Int16GetDatum(number));
		Form_pg_attribute attribute;

		if (!HeapTupleIsValid(tuple))
			return columns;
		attribute = (Form_pg_attribute) GETSTRUCT(tuple);
		if (!attribute->attisdropped)
			list_push(columns, column_of_type(pstrdup(NameStr(attribute->attname)),
			                                  attribute->atttypid, attribute->atttypmod));
		ReleaseSysCache(tuple);
	}
}

static bool
has_dtype(const ColumnObject *column, const char *dtype)
{
	return pg_strcasecmp(column->fields[FIELD_DTYPE].string, dtype) == 0;
}

static TypeFamily
family_of(const ColumnObject *column)
{
	for (size_t i = 0; i < lengthof(type_families); i++)
	{
		for (const char *const *name = type_families[i].names; *name != NULL; name++)
		{
			if (has_dtype(column, *name))
				return type_families[i].family;
		}
	}
	return FAMILY_OTHER;
}

static int64
string_size(const ColumnObject *column)
{
	Value size = value_try_integer(column->fields[FIELD_CHAR_SIZE], 10);

	if (family_of(column) != FAMILY_STRING)
		runtime_raise(FAULT_TYPE, "column \"%s\" has no string_size(), being of type %s",
		              value_to_cstring(column->fields[FIELD_COLUMN]),
		              column->fields[FIELD_DTYPE].string);
	return has_dtype(column, "text") || size.kind != VALUE_INT ? DEFAULT_STRING_SIZE : size.integer;
}

static Value
string_type(Value size)
{
	return value_string(psprintf("character varying(%s)", value_to_cstring(size)));
}

static Value
numeric_type(Value dtype, Value precision, Value scale)
{
	if (value_is_absent(precision) || value_is_absent(scale))
		return dtype;
	return value_string(psprintf("%s(%s,%s)", value_to_cstring(dtype), value_to_cstring(precision),
	                             value_to_cstring(scale)));
}

static bool
is_unlimited_string(const ColumnObject *column)
{
	return has_dtype(column, "text") || (has_dtype(column, "character varying") &&
	                                     value_is_absent(column->fields[FIELD_CHAR_SIZE]));
}

static Value
data_type(const ColumnObject *column)
{
	const Value *fields = column->fields;
	TypeFamily family = family_of(column);

	if (family == FAMILY_STRING && !is_unlimited_string(column))
		return string_type(value_int(string_size(column)));
	if (family == FAMILY_NUMERIC)
		return numeric_type(fields[FIELD_DTYPE], fields[FIELD_PRECISION], fields[FIELD_SCALE]);
	return fields[FIELD_DTYPE];
}

/* The same, but good for DDL even for an array or a user's type. */
static Value
expanded_data_type(const ColumnObject *column)
{
	Value exact = column->fields[FIELD_EXACT_TYPE];

	return exact.kind == VALUE_STRING ? exact : data_type(column);
}

const char *
column_name(Value column)
{
	return value_to_cstring(require_column(column)->fields[FIELD_COLUMN]);
}

const char *
column_data_type(Value column)
{
	return expanded_data_type(require_column(column)).string;
}

/* dbt counts unlimited text as 256 characters, and so would "widen" it to 300. */
static bool
can_expand_to(Value column, Value other)
{
	const ColumnObject *from = require_column(column);
	const ColumnObject *to = require_column(other);

	if (family_of(from) != FAMILY_STRING || family_of(to) != FAMILY_STRING ||
	    is_unlimited_string(from))
		return false;
	return is_unlimited_string(to) || string_size(to) > string_size(from);
}

static Value
column_get_attribute(Object *self, const char *name)
{
	const ColumnObject *column = (ColumnObject *) self;

	for (size_t i = 0; i < lengthof(field_names); i++)
	{
		if (strcmp(name, field_names[i]) == 0)
			return column->fields[i];
	}
	if (strcmp(name, "name") == 0)
		return column->fields[FIELD_COLUMN];
	if (strcmp(name, "quoted") == 0)
		return value_string(relation_quote(column_name(value_object(self))));
	if (strcmp(name, "data_type") == 0)
		return data_type(column);
	if (strcmp(name, "expanded_data_type") == 0)
		return expanded_data_type(column);
	return UNDEFINED;
}

static Value
column_to_plain(Object *self)
{
	Value fields = value_dict();

	for (size_t i = 0; i < lengthof(field_names); i++)
		dict_set(fields, field_names[i], ((ColumnObject *) self)->fields[i]);
	return fields;
}

static Value
column_to_parts(Object *self)
{
	return value_tuple(FIELD_COUNT, ((ColumnObject *) self)->fields);
}

static Value
column_from_parts(Value parts)
{
	ColumnObject *column = object_create(&column_class, sizeof(ColumnObject));

	memcpy(column->fields, list_items(parts), sizeof(column->fields));
	return value_object(&column->object);
}

static void
column_print(StringInfo out, Object *self)
{
	appendStringInfoString(out, self->class->name);
	for (size_t i = 0; i < lengthof(field_names); i++)
	{
		appendStringInfo(out, "%s%s=", i == 0 ? "(" : ", ", field_names[i]);
		value_repr(out, ((ColumnObject *) self)->fields[i]);
	}
	appendStringInfoChar(out, ')');
}

static bool
column_equals(Object *self, Value other)
{
	return value_as_object(other, &column_class) != NULL &&
	       value_equals(column_to_plain(self), column_to_plain(other.object));
}

static uint32
column_hash(Object *self)
{
	return value_hash(value_string(column_name(value_object(self))));
}

static Value
method_is_string(Render *render, const Value *args)
{
	return value_bool(family_of(require_column(args[0])) == FAMILY_STRING);
}

static Value
method_is_integer(Render *render, const Value *args)
{
	return value_bool(family_of(require_column(args[0])) == FAMILY_INTEGER);
}

static Value
method_is_float(Render *render, const Value *args)
{
	return value_bool(family_of(require_column(args[0])) == FAMILY_FLOAT);
}

static Value
method_is_numeric(Render *render, const Value *args)
{
	return value_bool(family_of(require_column(args[0])) == FAMILY_NUMERIC);
}

static Value
method_is_number(Render *render, const Value *args)
{
	TypeFamily family = family_of(require_column(args[0]));

	return value_bool(family != FAMILY_OTHER && family != FAMILY_STRING);
}

static Value
method_string_size(Render *render, const Value *args)
{
	return value_int(string_size(require_column(args[0])));
}

static Value
method_can_expand_to(Render *render, const Value *args)
{
	return value_bool(can_expand_to(args[0], args[1]));
}

static Value
method_literal(Render *render, const Value *args)
{
	return value_string(psprintf("%s::%s", value_to_cstring(args[1]), column_data_type(args[0])));
}

static Value
class_construct(Render *render, const Value *args)
{
	ColumnObject *column = create_column(args[FIELD_COLUMN], args[FIELD_DTYPE]);

	for (int i = FIELD_CHAR_SIZE; i <= FIELD_SCALE; i++)
	{
		if (!value_is_absent(args[i]))
			column->fields[i] = value_is_number(args[i]) ? args[i] : value_to_string(args[i]);
	}
	return value_object(&column->object);
}

static Value
class_create(Render *render, const Value *args)
{
	return column_create(value_to_cstring(args[0]), value_to_cstring(args[1]));
}

static Value
class_translate_type(Render *render, const Value *args)
{
	return value_string(column_translate_type(value_to_cstring(args[0])));
}

static Value
class_string_type(Render *render, const Value *args)
{
	return string_type(args[0]);
}

static Value
class_numeric_type(Render *render, const Value *args)
{
	return numeric_type(args[0], args[1], args[2]);
}

/* Reads "type", "type(size)" or "type(precision, scale)". */
static Value
class_from_description(Render *render, const Value *args)
{
	Value description = string_require(args[1], "Column.from_description()");
	size_t name_length = strcspn(description.string, "(");
	const char *rest = description.string + name_length;
	ColumnObject *column =
	    create_column(args[0], value_string_copy(description.string, name_length));
	Value sizes;
	int field;

	if (*rest == '\0')
		return value_object(&column->object);

	sizes = string_split(value_string_copy(rest + 1, strcspn(rest + 1, ")")), value_string(","), 1);
	field = list_count(sizes) == 1 ? FIELD_CHAR_SIZE : FIELD_PRECISION;
	list_each(size, sizes)
	{
		column->fields[field] = value_try_integer(*size, 10);
		if (column->fields[field++].kind == VALUE_UNDEFINED)
			runtime_raise(FAULT_VALUE, "cannot read the size in type \"%s\"", description.string);
	}
	return value_object(&column->object);
}

static Value
method_string_type(Render *render, const Value *args)
{
	return class_string_type(render, args + 1);
}

static Value
method_numeric_type(Render *render, const Value *args)
{
	return class_numeric_type(render, args + 1);
}

static Value
method_translate_type(Render *render, const Value *args)
{
	return class_translate_type(render, args + 1);
}

static const Builtin column_methods[] = {
    {"is_string", "self", method_is_string},
    {"is_integer", "self", method_is_integer},
    {"is_float", "self", method_is_float},
    {"is_numeric", "self", method_is_numeric},
    {"is_number", "self", method_is_number},
    {"string_size", "self", method_string_size},
    {"can_expand_to", "self, other_column", method_can_expand_to},
    {"literal", "self, value", method_literal},
    {"string_type", "self, size", method_string_type},
    {"numeric_type", "self, dtype, precision, scale", method_numeric_type},
    {"translate_type", "self, dtype", method_translate_type},
    {NULL},
};

static const ObjectClass column_class = {
    .name = "PostgresColumn",
    .methods = column_methods,
    .get_attribute = column_get_attribute,
    .print = column_print,
    .repr = column_print,
    .equals = column_equals,
    .hash = column_hash,
    .to_plain = column_to_plain,
    .to_parts = column_to_parts,
    .from_parts = column_from_parts,
};

static const Builtin class_call = {
    "Column",
    "column, dtype, char_size=none, numeric_precision=none, numeric_scale=none",
    class_construct,
};

static const Builtin class_functions[] = {
    {"translate_type", "dtype", class_translate_type},
    {"create", "name, label_or_dtype", class_create},
    {"string_type", "size", class_string_type},
    {"numeric_type", "dtype, precision, scale", class_numeric_type},
    {"from_description", "name, raw_data_type", class_from_description},
    {NULL},
};

static const FunctionGroup class_group = {"Column", class_functions, &class_call};

Value
column_class_value(void)
{
	return function_group_value(&class_group, NULL);
}
