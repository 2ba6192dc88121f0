/*
 * diff.c
 *		xform_diff(): how two relations differ, row by row.
 *
 * It is one query, run with the caller's rights, so both sides are read once and at one instant.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"
#include "utils/varlena.h"

#include "api/arguments.h"
#include "base/datum.h"
#include "common/suggest.h"
#include "base/column_type.h"
#include "execute/sql.h"
#include "value/text.h"

PG_FUNCTION_INFO_V1(xform_diff);

/* Keys are compared as records, in which NULL equals NULL and which can be hashed or merged. */
static const char *const diff_sql =
    "SELECT finding, column_name, row_count, sample_key"
    "  FROM (SELECT ARRAY[%s]::text[] AS findings, ARRAY[%s]::text[] AS columns,"
    "               ARRAY[%s] AS counts, ARRAY[%s] AS samples"
    "          FROM (%s) a"
    "          FULL JOIN (%s) b ON a.key = b.key AND a.copy = b.copy) totals,"
    "       unnest(findings, columns, counts, samples) f (finding, column_name, row_count, sample_key)"
    " WHERE column_name IS NULL OR row_count > 0";

static const char *const side_sql =
    "SELECT ROW(%s) AS key, row_number() OVER (PARTITION BY %s) AS copy%s"
    "  FROM %s";

typedef struct Side
{
	const char *label;
	Oid relation;
	Value columns; /* their attribute numbers, by name */
	StringInfoData keys;
	StringInfoData values;
} Side;

/* The four arrays of the query, which have an element for each row of the result. */
typedef struct Report
{
	StringInfoData findings;
	StringInfoData columns;
	StringInfoData counts;
	StringInfoData samples;
} Report;

static Side
side_open(const char *label, Oid relation)
{
	Side side = {label, relation, value_dict()};
	Relation table = try_relation_open(relation, AccessShareLock);
	TupleDesc columns;

	if (table == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
		        errmsg("relation with OID %u does not exist", relation));
	relation_close(table, NoLock);
	columns = relation_layout(relation);
	for (int i = 0; i < columns->natts; i++)
	{
		if (!TupleDescAttr(columns, i)->attisdropped)
			dict_set(side.columns, NameStr(TupleDescAttr(columns, i)->attname), value_int(i + 1));
	}
	initStringInfo(&side.keys);
	initStringInfo(&side.values);
	return side;
}

static ColumnType
type_of(const Side *side, const char *name)
{
	Value number = dict_get(side->columns, name);
	Suggestion suggestion = {.wanted = name};
	ColumnType type;

	if (value_is_absent(number))
	{
		dict_each(column, side->columns)
			suggestion_offer(&suggestion, column->key.string);
		runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&suggestion),
		                        "%s has no column \"%s\"", qualified_name(side->relation), name);
	}
	get_atttypetypmodcoll(side->relation, (AttrNumber) number.integer, &type.oid, &type.typmod,
	                      &(Oid){0});
	return type;
}

/* The column in a type that holds both sides' values and has a true equality; else as text. */
static const char *
comparable(const Side *side, const Side sides[2], const char *name)
{
	ColumnType common = column_type_widen(type_of(&sides[0], name), type_of(&sides[1], name));
	const char *value;

	if (common.oid == JSONOID)
		common.oid = JSONBOID;
	if (!OidIsValid(common.oid) ||
	    !OidIsValid(lookup_type_cache(common.oid, TYPECACHE_LT_OPR)->lt_opr))
		common = (ColumnType){TEXTOID, -1};
	value = column_type_conversion(name, type_of(side, name), common);
	return type_is_collatable(common.oid) ? psprintf("%s COLLATE \"C\"", value) : value;
}

static void
add_finding(Report *report, const char *finding, const char *column, const char *condition,
            bool has_sample)
{
	const char *comma = report->findings.len > 0 ? ", " : "";

	appendStringInfo(&report->findings, "%s'%s'", comma, finding);
	appendStringInfo(&report->columns, "%s%s", comma, column ? quote_literal_cstr(column) : "NULL");
	appendStringInfo(&report->counts, "%scount(*) FILTER (WHERE %s)", comma, condition);
	appendStringInfo(&report->samples,
	                 "%smin(coalesce(a.key, b.key)::text COLLATE \"C\") FILTER (WHERE %s)", comma,
	                 has_sample ? condition : "false");
}

/* Fills in each side's select list, and returns the condition under which each column differs. */
static Value
select_columns(Side sides[2], Value key)
{
	Value differences = value_dict();

	for (Side *side = sides; side < sides + 2; side++)
	{
		list_each(name, key)
			appendStringInfo(&side->keys, "%s%s", side->keys.len > 0 ? ", " : "",
			                 comparable(side, sides, value_to_cstring(*name)));
	}
	dict_each(column, sides[0].columns)
	{
		int number = dict_count(differences);

		if (dict_find(sides[1].columns, column->key) == NULL || value_contains(key, column->key))
			continue;
		for (Side *side = sides; side < sides + 2; side++)
			appendStringInfo(&side->values, ", %s AS c%d",
			                 comparable(side, sides, column->key.string), number);
		dict_put(differences, column->key,
		         value_string(psprintf("a.c%d IS DISTINCT FROM b.c%d", number, number)));
	}
	return differences;
}

static Report
plan_report(Value differences)
{
	const char *any = dict_count(differences) == 0
	                      ? "false"
	                      : string_join(value_string(" OR "), dict_values(differences)).string;
	Report report;

	initStringInfo(&report.findings);
	initStringInfo(&report.columns);
	initStringInfo(&report.counts);
	initStringInfo(&report.samples);
	add_finding(&report, "rows in a", NULL, "a.copy > 0", false);
	add_finding(&report, "rows in b", NULL, "b.copy > 0", false);
	add_finding(&report, "identical", NULL, psprintf("a.copy = b.copy AND NOT (%s)", any), false);
	add_finding(&report, "only in a", NULL, "b.copy IS NULL", true);
	add_finding(&report, "only in b", NULL, "a.copy IS NULL", true);
	add_finding(&report, "changed", NULL, psprintf("a.copy = b.copy AND (%s)", any), true);
	dict_each(column, differences)
		add_finding(&report, "changed column", column->key.string,
		            psprintf("a.copy = b.copy AND %s", column->value.string), true);
	add_finding(&report, "repeated", NULL, "a.copy > 1 OR b.copy > 1", true);
	return report;
}

static const char *
select_side(const Side *side)
{
	return psprintf(side_sql, side->keys.data, side->keys.data, side->values.data,
	                qualified_name(side->relation));
}

/* An array of names as they are, or one text of names as SQL writes them. */
static Value
key_argument(FunctionCallInfo fcinfo, int position)
{
	Value key =
	    datum_to_value(PG_GETARG_DATUM(position), get_fn_expr_argtype(fcinfo->flinfo, position));
	List *names = NIL;
	ListCell *cell;

	if (key.kind == VALUE_STRING && key.string[0] == '{')
		key = datum_to_value(OidInputFunctionCall(F_ARRAY_IN, pstrdup(key.string), TEXTOID, -1),
		                     TEXTARRAYOID);
	else if (key.kind == VALUE_STRING && SplitIdentifierString(pstrdup(key.string), ',', &names))
	{
		key = value_list();
		foreach(cell, names)
			list_push(key, value_string(lfirst(cell)));
	}
	if (list_count(key) == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("the key must be the names of one or more columns"));
	return key;
}

static void
return_lone_columns(FunctionCallInfo fcinfo, const Side *side, const Side *other)
{
	dict_each(column, side->columns)
	{
		Value row = value_dict();

		dict_set(row, "finding", value_string(psprintf("column only in %s", side->label)));
		dict_set(row, "column_name", column->key);
		if (dict_find(other->columns, column->key) == NULL)
			arguments_return_row(fcinfo, row);
	}
}

Datum
xform_diff(PG_FUNCTION_ARGS)
{
	Side sides[] = {side_open("a", PG_GETARG_OID(0)), side_open("b", PG_GETARG_OID(1))};
	Report report = plan_report(select_columns(sides, key_argument(fcinfo, 2)));
	Value repeated;

	InitMaterializedSRF(fcinfo, 0);
	SPI_connect();
	if (SPI_execute(psprintf(diff_sql, report.findings.data, report.columns.data,
	                         report.counts.data, report.samples.data, select_side(&sides[0]),
	                         select_side(&sides[1])),
	                false, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not compare the relations");

	/* The last row is no finding, but says whether the others mean anything. */
	repeated = datum_row_to_value(SPI_tuptable->vals[SPI_processed - 1], SPI_tuptable->tupdesc);
	if (value_is_true(dict_get(repeated, "row_count")))
		ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION), errmsg("the key is not unique"),
		        errdetail("Key %s is repeated.", dict_get_string(repeated, "sample_key")));
	for (uint64 i = 0; i < SPI_processed - 1; i++)
		arguments_return_row(fcinfo,
		                     datum_row_to_value(SPI_tuptable->vals[i], SPI_tuptable->tupdesc));
	SPI_finish();

	return_lone_columns(fcinfo, &sides[0], &sides[1]);
	return_lone_columns(fcinfo, &sides[1], &sides[0]);
	return (Datum) 0;
}
