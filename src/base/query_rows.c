/*
 * query_rows.c
 *		A query's rows as the values that dbt's templates would see.
 *
 * dbt reads rows through psycopg2 and agate, so all fractions become decimals, and JSON and arrays
 * become JSON text as Python writes it.
 */
#include "postgres.h"

#include "executor/tuptable.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/query_rows.h"
#include "value/datetime.h"
#include "value/decimal.h"
#include "value/json.h"
#include "value/number.h"

/* Python's dates, in days from 2000-01-01. */
#define FIRST_PYTHON_DAY (-730119)
#define LAST_PYTHON_DAY 2921939

typedef struct RowFetcher
{
	DestReceiver receiver;
	QueryResult *result;
	int64 fetch;
	MemoryContext memory;
	Value *row;
} RowFetcher;

static char *
text_of(Datum datum, Oid type)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(type, &output, &is_varlena);
	return OidOutputFunctionCall(output, datum);
}

static Value
convert_float(const char *text)
{
	return value_decimal(value_to_cstring(value_try_float(value_string(text))));
}

static Value
convert_json(const char *text)
{
	Value value = value_from_json(text);

	if (value.kind == VALUE_LIST || value.kind == VALUE_DICT)
		return value_string(value_to_json(value, (JsonStyle){.ascii_only = true}));
	return value;
}

/* psycopg2 reads the infinities as the first and the last moment that Python has. */
static Value
convert_timestamp(Timestamp time, bool has_zone)
{
	struct pg_tm clock;
	fsec_t fraction;
	int seconds_west;

	if (TIMESTAMP_NOT_FINITE(time))
		return value_datetime(time < 0 ? FIRST_PYTHON_DAY * USECS_PER_DAY
		                               : (LAST_PYTHON_DAY + 1) * USECS_PER_DAY - 1,
		                      has_zone ? zone_utc() : NONE);
	if (!has_zone || timestamp2tm(time, &seconds_west, &clock, &fraction, NULL, NULL) != 0)
		return value_datetime(time, NONE);
	return value_datetime(time, zone_fixed(-seconds_west, NULL));
}

static Value
convert_date(DateADT date)
{
	if (DATE_NOT_FINITE(date))
		return value_date(date < 0 ? FIRST_PYTHON_DAY : LAST_PYTHON_DAY);
	return value_date(date);
}

static Value
convert_interval(const Interval *span)
{
	int64 years = span->month / MONTHS_PER_YEAR;
	int64 months = span->month % MONTHS_PER_YEAR;

	return value_timedelta(years * 365 + months * DAYS_PER_MONTH + span->day, span->time);
}

/* Undefined if the type, or this value of it, has no form but its text. */
static Value
convert(Datum datum, Oid type)
{
	switch (type)
	{
		case BOOLOID:
			return value_bool(DatumGetBool(datum));
		case INT2OID:
			return value_int(DatumGetInt16(datum));
		case INT4OID:
			return value_int(DatumGetInt32(datum));
		case INT8OID:
			return value_int(DatumGetInt64(datum));
		case OIDOID:
			return value_int(DatumGetObjectId(datum));
		case NUMERICOID:
			return value_decimal(text_of(datum, type));
		case FLOAT4OID:
		case FLOAT8OID:
			return convert_float(text_of(datum, type));
		case DATEOID:
			return convert_date(DatumGetDateADT(datum));
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return convert_timestamp(DatumGetTimestamp(datum), type == TIMESTAMPTZOID);
		case INTERVALOID:
			return convert_interval(DatumGetIntervalP(datum));
		case JSONOID:
		case JSONBOID:
			return convert_json(text_of(datum, type));
		default:
			if (type != TEXTOID && type_is_array(type))
				return convert_json(
				    text_of(OidFunctionCall1(F_ARRAY_TO_JSON_ANYARRAY, datum), JSONOID));
			return UNDEFINED;
	}
}

/* As in dbt, the second column called x is x_2. */
static void
note_columns(DestReceiver *receiver, int operation, TupleDesc columns)
{
	RowFetcher *fetcher = (RowFetcher *) receiver;
	MemoryContext memory = MemoryContextSwitchTo(fetcher->memory);
	Value uses = value_dict();

	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);
		char *name = pstrdup(NameStr(column->attname));
		Value earlier = dict_get(uses, name);
		int use = value_is_absent(earlier) ? 1 : (int) earlier.integer + 1;

		dict_set(uses, name, value_int(use));
		list_push(fetcher->result->column_names,
		          value_string(use == 1 ? name : psprintf("%s_%d", name, use)));
		list_push(fetcher->result->column_types, value_int(getBaseType(column->atttypid)));
	}
	fetcher->row = palloc(sizeof(Value) * columns->natts);
	MemoryContextSwitchTo(memory);
}

static bool
fetch_row(TupleTableSlot *slot, DestReceiver *receiver)
{
	RowFetcher *fetcher = (RowFetcher *) receiver;
	const Value *types = list_items(fetcher->result->column_types);
	int count = slot->tts_tupleDescriptor->natts;
	MemoryContext memory;

	if (list_count(fetcher->result->rows) == fetcher->fetch)
		return true;

	slot_getallattrs(slot);
	memory = MemoryContextSwitchTo(fetcher->memory);
	for (int i = 0; i < count; i++)
	{
		Oid type = (Oid) types[i].integer;

		fetcher->row[i] = slot->tts_isnull[i] ? NONE : convert(slot->tts_values[i], type);
		if (fetcher->row[i].kind == VALUE_UNDEFINED)
			fetcher->row[i] = value_string(text_of(slot->tts_values[i], type));
	}
	list_push(fetcher->result->rows, value_tuple(count, fetcher->row));
	runtime_check_interrupts();
	MemoryContextSwitchTo(memory);
	return true;
}

DestReceiver *
query_rows_receiver(QueryResult *result, int64 fetch)
{
	RowFetcher *fetcher;

	result->column_names = value_list();
	result->column_types = value_list();
	result->rows = value_list();
	if (fetch == QUERY_FETCH_NONE)
		return None_Receiver;

	fetcher = palloc(sizeof(RowFetcher));
	*fetcher = (RowFetcher){.receiver = *None_Receiver,
	                        .result = result,
	                        .fetch = fetch,
	                        .memory = CurrentMemoryContext};
	fetcher->receiver.rStartup = note_columns;
	fetcher->receiver.receiveSlot = fetch_row;
	fetcher->receiver.mydest = DestTuplestore; /* FETCH takes DestNone for a MOVE */
	return &fetcher->receiver;
}
