/*
 * reuse_function.c
 *		Which of the server's own functions give the same result from one run to the next.
 *
 * STABLE covers both those that read the clock or the catalogs and those that only follow a
 * setting.  Ordinary models are full of the second kind, so those are listed.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/fmgroids.h"

#include "execute/reuse_function.h"

static const char *const follow_settings[] = {
    /* Dates and times */
    "date",
    "date_add",
    "date_part",
    "date_subtract",
    "date_trunc",
    "extract",
    "generate_series",
    "in_range",
    "make_timestamptz",
    "overlaps",
    "time",
    "timestamp",
    "timestamptz",
    "timezone",
    "to_char",
    "to_date",
    "to_timestamp",

    /* Text and numbers */
    "anytextcat",
    "array_to_string",
    "concat",
    "concat_ws",
    "convert",
    "convert_from",
    "convert_to",
    "format",
    "length",
    "money",
    "numeric",
    "quote_literal",
    "quote_nullable",
    "textanycat",
    "to_number",

    /* JSON */
    "array_to_json",
    "row_to_json",
    "to_json",
    "to_jsonb",

    /* Input and output */
    "array_in",
    "array_out",
    "cash_in",
    "cash_out",
    "domain_in",
    "multirange_in",
    "multirange_out",
    "range_in",
    "range_out",
    "record_in",
    "record_out",
    "time_in",
};

/* Comparisons and arithmetic across types, input and output, and whole families. */
static const char *const follow_settings_by_prefix[] = {
    "date_",        "timestamp_",     "timestamptz_",    "interval_",        "enum_",
    "json_agg",     "jsonb_agg",      "json_object_agg", "jsonb_object_agg", "json_build_",
    "jsonb_build_", "json_populate_", "jsonb_populate_", "json_to_record",   "jsonb_to_record",
};

bool
builtin_is_repeatable(Form_pg_proc function)
{
	const char *name = NameStr(function->proname);

	if (function->provolatile != PROVOLATILE_STABLE)
		return function->provolatile == PROVOLATILE_IMMUTABLE;

	/* A time with no date gets the offset that its zone has today. */
	if (function->prorettype == TIMETZOID)
		return false;

	for (size_t i = 0; i < lengthof(follow_settings); i++)
	{
		if (strcmp(name, follow_settings[i]) == 0)
			return true;
	}
	for (size_t i = 0; i < lengthof(follow_settings_by_prefix); i++)
	{
		if (strncmp(name, follow_settings_by_prefix[i], strlen(follow_settings_by_prefix[i])) == 0)
			return true;
	}
	return false;
}

bool
builtin_parses_dates(Oid function)
{
	switch (function)
	{
		case F_DATE_IN:
		case F_TIME_IN:
		case F_TIMESTAMP_IN:
		case F_TIMESTAMPTZ_IN:
		case F_ARRAY_IN:
		case F_RANGE_IN:
		case F_MULTIRANGE_IN:
		case F_RECORD_IN:
		case F_DOMAIN_IN:
		case F_JSON_POPULATE_RECORD:
		case F_JSON_POPULATE_RECORDSET:
		case F_JSON_TO_RECORD:
		case F_JSON_TO_RECORDSET:
		case F_JSONB_POPULATE_RECORD:
		case F_JSONB_POPULATE_RECORDSET:
		case F_JSONB_TO_RECORD:
		case F_JSONB_TO_RECORDSET:
			return true;
		default:
			return false;
	}
}
