/*
 * datum.c
 *		Values to and from the columns of xform's own tables and functions.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/datum.h"
#include "value/json.h"

static Datum
text_array_from_list(Value list)
{
	Datum *items = palloc(sizeof(Datum) * list_count(list));
	int count = 0;

	list_each(item, list)
		items[count++] = CStringGetTextDatum(value_to_cstring(*item));
	return PointerGetDatum(construct_array(items, count, TEXTOID, -1, false, TYPALIGN_INT));
}

static Value
text_array_to_list(Datum array)
{
	Value list = value_list();
	Datum *items;
	bool *nulls;
	int count;

	deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false, TYPALIGN_INT, &items, &nulls,
	                  &count);
	for (int i = 0; i < count; i++)
		list_push(list, nulls[i] ? NONE : value_string(TextDatumGetCString(items[i])));
	return list;
}

static Datum
interval_from_microseconds(int64 microseconds)
{
	Interval *interval = palloc0(sizeof(Interval));

	interval->time = microseconds;
	return IntervalPGetDatum(interval);
}

static Datum
datum_from_text(const char *text, Oid type)
{
	Oid input;
	Oid parameter;

	getTypeInputInfo(type, &input, &parameter);
	return OidInputFunctionCall(input, unconstify(char *, text), parameter, -1);
}

static char *
datum_to_text(Datum datum, Oid type)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(type, &output, &is_varlena);
	return OidOutputFunctionCall(output, datum);
}

Datum
datum_from_value(Value value, Oid type)
{
	switch (type)
	{
		case BOOLOID:
			return BoolGetDatum(value_is_true(value));
		case INT4OID:
			return Int32GetDatum((int32) value.integer);
		case OIDOID:
		case REGCLASSOID:
			return ObjectIdGetDatum((Oid) value.integer);
		case INT8OID:
		case TIMESTAMPTZOID:
			return Int64GetDatum(value.integer);
		case INTERVALOID:
			if (value.kind == VALUE_INT)
				return interval_from_microseconds(value.integer);
			break;
		case TEXTOID:
			return CStringGetTextDatum(value_to_cstring(value));
		case TEXTARRAYOID:
			return text_array_from_list(value);
		case JSONBOID:
			return datum_from_text(value_to_json(value, (JsonStyle){0}), type);
		default:
			break;
	}
	return datum_from_text(value_to_cstring(value), type);
}

Value
datum_to_value(Datum datum, Oid type)
{
	switch (type)
	{
		case BOOLOID:
			return value_bool(DatumGetBool(datum));
		case INT4OID:
			return value_int(DatumGetInt32(datum));
		case OIDOID:
		case REGCLASSOID:
			return value_int(DatumGetObjectId(datum));
		case INT8OID:
		case TIMESTAMPTZOID:
			return value_int(DatumGetInt64(datum));
		case TEXTOID:
			return value_string(TextDatumGetCString(datum));
		case TEXTARRAYOID:
			return text_array_to_list(datum);
		case JSONBOID:
			return value_from_json(datum_to_text(datum, type));
		default:
			return value_string(datum_to_text(datum, type));
	}
}

HeapTuple
datum_row_from_value(Value row, TupleDesc columns)
{
	Datum *datums = palloc0(sizeof(Datum) * columns->natts);
	bool *nulls = palloc(sizeof(bool) * columns->natts);

	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);
		Value value = dict_get(row, NameStr(column->attname));

		nulls[i] = value_is_absent(value);
		if (!nulls[i])
			datums[i] = datum_from_value(value, column->atttypid);
	}
	return heap_form_tuple(columns, datums, nulls);
}

Value
datum_row_to_value(HeapTuple row, TupleDesc columns)
{
	Value dict = value_dict();

	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);
		bool is_null;
		Datum datum = heap_getattr(row, i + 1, columns, &is_null);

		dict_set(dict, pstrdup(NameStr(column->attname)),
		         is_null ? NONE : datum_to_value(datum, column->atttypid));
	}
	return dict;
}
