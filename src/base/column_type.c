/*
 * column_type.c
 *		The type that holds the values of two others.
 *
 * The server's own choice of a common type will not do: it prefers floating point, which rounds,
 * and drops lengths and precisions.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "base/column_type.h"

#define UNBOUNDED(type) ((ColumnType){(type), -1})

typedef enum Family
{
	FAMILY_NONE,
	FAMILY_INTEGER,
	FAMILY_DECIMAL,
	FAMILY_FLOAT,
	FAMILY_STRING,
	FAMILY_MOMENT,
	FAMILY_CLOCK,
	FAMILY_JSON
} Family;

typedef struct KnownType
{
	Oid oid;
	Family family;
	int size; /* orders a family; for numbers, in decimal digits */
} KnownType;

static const KnownType known_types[] = {
    {INT2OID, FAMILY_INTEGER, 5},     {INT4OID, FAMILY_INTEGER, 10},
    {INT8OID, FAMILY_INTEGER, 19},    {NUMERICOID, FAMILY_DECIMAL},
    {FLOAT4OID, FAMILY_FLOAT, 6},     {FLOAT8OID, FAMILY_FLOAT, 15},
    {BPCHAROID, FAMILY_STRING, 1},    {VARCHAROID, FAMILY_STRING, 2},
    {TEXTOID, FAMILY_STRING, 3},      {DATEOID, FAMILY_MOMENT, 1},
    {TIMESTAMPOID, FAMILY_MOMENT, 2}, {TIMESTAMPTZOID, FAMILY_MOMENT, 3},
    {TIMEOID, FAMILY_CLOCK, 1},       {TIMETZOID, FAMILY_CLOCK, 2},
    {JSONOID, FAMILY_JSON},           {JSONBOID, FAMILY_JSON},
    {InvalidOid, FAMILY_NONE},
};

static const KnownType *
known_type(Oid oid)
{
	const KnownType *known = known_types;

	while (OidIsValid(known->oid) && known->oid != oid)
		known++;
	return known;
}

static bool
is_number(Oid oid)
{
	Family family = known_type(oid)->family;

	return family == FAMILY_INTEGER || family == FAMILY_DECIMAL || family == FAMILY_FLOAT;
}

bool
column_type_equals(ColumnType a, ColumnType b)
{
	return a.oid == b.oid && a.typmod == b.typmod;
}

/* For two types of a family whose modifier is a length or a precision. */
static ColumnType
larger_of(ColumnType a, ColumnType b)
{
	Oid oid = known_type(a.oid)->size >= known_type(b.oid)->size ? a.oid : b.oid;

	if (a.oid == DATEOID || b.oid == DATEOID)
		return a.oid == DATEOID ? b : a;
	return (ColumnType){oid, a.typmod < 0 || b.typmod < 0 ? -1 : Max(a.typmod, b.typmod)};
}

/* The digits before and after the point of an integer or a numeric; false if they are unlimited. */
static bool
decimal_places(ColumnType type, int *whole, int *scale)
{
	int32 packed = type.typmod - VARHDRSZ;

	if (type.oid != NUMERICOID)
	{
		*whole = known_type(type.oid)->size;
		*scale = 0;
		return true;
	}
	if (packed < 0)
		return false;

	/* The scale is a signed number of eleven bits. */
	*scale = ((packed & 0x7ff) ^ 0x400) - 0x400;
	*whole = (packed >> 16) - *scale;
	return true;
}

static ColumnType
widen_decimals(ColumnType a, ColumnType b)
{
	int whole[2];
	int scale[2];
	int precision;

	if (!decimal_places(a, &whole[0], &scale[0]) || !decimal_places(b, &whole[1], &scale[1]))
		return UNBOUNDED(NUMERICOID);
	precision = Max(whole[0], whole[1]) + Max(scale[0], scale[1]);
	if (precision > NUMERIC_MAX_PRECISION)
		return UNBOUNDED(NUMERICOID);
	return (ColumnType){NUMERICOID,
	                    ((precision << 16) | (Max(scale[0], scale[1]) & 0x7ff)) + VARHDRSZ};
}

static ColumnType
widen_numbers(ColumnType a, ColumnType b)
{
	const KnownType *first = known_type(a.oid);
	const KnownType *second = known_type(b.oid);
	int digits = Max(first->size, second->size);

	if (first->family != FAMILY_FLOAT && second->family != FAMILY_FLOAT)
		return a.oid == NUMERICOID || b.oid == NUMERICOID ? widen_decimals(a, b) : larger_of(a, b);
	if (a.oid == NUMERICOID || b.oid == NUMERICOID || digits > known_type(FLOAT8OID)->size)
		return UNBOUNDED(NUMERICOID);
	return UNBOUNDED(digits > known_type(FLOAT4OID)->size ? FLOAT8OID : FLOAT4OID);
}

static bool
casts_implicitly(Oid from, Oid to)
{
	return can_coerce_type(1, &from, &to, COERCION_IMPLICIT);
}

static ColumnType
widen_scalars(ColumnType stored, ColumnType incoming)
{
	Family family = known_type(stored.oid)->family;
	bool related = family != FAMILY_NONE && family == known_type(incoming.oid)->family;

	if (is_number(stored.oid) && is_number(incoming.oid))
		return widen_numbers(stored, incoming);

	/* A string of any length takes any value, as its text. */
	if (TypeCategory(stored.oid) == TYPCATEGORY_STRING)
	{
		if (stored.typmod < 0 && stored.oid != NAMEOID)
			return stored;
		return related ? larger_of(stored, incoming) : UNBOUNDED(TEXTOID);
	}
	if (related)
		return family == FAMILY_JSON ? stored : larger_of(stored, incoming);
	if (casts_implicitly(incoming.oid, stored.oid))
		return UNBOUNDED(stored.oid);
	return UNBOUNDED(casts_implicitly(stored.oid, incoming.oid) ? incoming.oid : InvalidOid);
}

static ColumnType
base_of(ColumnType type)
{
	type.oid = getBaseTypeAndTypmod(type.oid, &type.typmod);
	return type;
}

static ColumnType
element_of(ColumnType array)
{
	return (ColumnType){get_element_type(array.oid), array.typmod};
}

ColumnType
column_type_widen(ColumnType stored, ColumnType incoming)
{
	ColumnType old = base_of(stored);
	ColumnType new = base_of(incoming);
	ColumnType wider;

	if (column_type_equals(old, new))
		return stored;
	if (type_is_array(old.oid) && type_is_array(new.oid))
	{
		wider = column_type_widen(element_of(old), element_of(new));
		wider.oid = get_array_type(wider.oid);
	}
	else
		wider = widen_scalars(old, new);
	return column_type_equals(wider, old) ? stored : wider;
}

char *
column_type_conversion(const char *column, ColumnType from, ColumnType to)
{
	ColumnType base = base_of(from);
	Oid scalar = type_is_array(base.oid) ? element_of(base).oid : base.oid;

	/* A float's casts add digits or drop them; its text has just those that it needs. */
	return psprintf("%s%s::%s", quote_identifier(column),
	                known_type(scalar)->family == FAMILY_FLOAT ? "::pg_catalog.text" : "",
	                format_type_with_typemod(to.oid, to.typmod));
}
