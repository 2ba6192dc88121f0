/*
 * partition_scheme.c
 *		How partition_by divides a table, and the partitions that given rows need.
 *
 * Periods of a timestamptz are those of UTC, as a microbatch's are.  A range has no place for NULL
 * or infinity, so those go in a default partition.
 */
#include "postgres.h"

#include <ctype.h>

#include "access/table.h"
#include "catalog/partition.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "partitioning/partbounds.h"
#include "partitioning/partdesc.h"
#include "storage/lock.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "common/suggest.h"
#include "execute/partition_scheme.h"
#include "execute/publish.h"
#include "manifest/config.h"
#include "value/text.h"

#define MAX_PARTITIONS 5000
#define DEFAULT_HASH_PARTITIONS 8
#define MAX_LABEL_LENGTH 20

/* For a table, its TOAST table and their indexes. */
#define LOCKS_PER_TABLE 4

struct Scheme
{
	Place place;
	Value setting;
	const char *method;
	const char *field; /* quoted */
	Oid type;

	/* SQL for a rounding of the field that is quick and keeps it in its range; may be NULL. */
	const char *rough_sql;

	/* SQL for the start of a row's range, or its listed value; the rest are about that "start". */
	const char *start_sql;
	const char *lower_sql;
	const char *upper_sql; /* NULL for a list */
	const char *label_sql;

	int64 hash_count;
};

typedef struct Granularity
{
	const char *name;
	const char *length;
	const char *label_format;
} Granularity;

static const Granularity granularities[] = {
    {"hour", "1 hour", "YYYYMMDD_HH24"}, {"day", "1 day", "YYYYMMDD"},
    {"week", "1 week", "YYYYMMDD"},      {"month", "1 month", "YYYYMM"},
    {"quarter", "3 months", "YYYYMM"},   {"year", "1 year", "YYYY"},
};

static const char *const setting_keys[] = {"method", "field", "granularity", "interval",
                                           "start",  "range", "partitions",  "data_type"};

static const char *const divide_sql =
    "SELECT %s, %s, %s"
    "  FROM (SELECT DISTINCT %s AS start FROM %s LIMIT %d) AS starts"
    " ORDER BY start";

Value
partition_setting(const Resource *node)
{
	Value setting = dict_get(node->config, "partition_by");

	return value_is_absent(dict_get(setting, "method")) ? UNDEFINED : setting;
}

bool
partition_is_hashed(const Resource *node)
{
	return value_equals(dict_get(partition_setting(node), "method"), value_string("hash"));
}

static const Granularity *
find_granularity(const Scheme *scheme)
{
	Value given = dict_get(scheme->setting, "granularity");
	const char *name = value_is_absent(given) ? "day" : value_to_cstring(given);

	for (size_t i = scheme->type == DATEOID ? 1 : 0; i < lengthof(granularities); i++)
	{
		if (pg_strcasecmp(granularities[i].name, name) == 0)
			return &granularities[i];
	}
	runtime_raise(
	    FAULT_VALUE,
	    "the granularity of partition_by must be %sday, week, month, quarter or year, not \"%s\"",
	    scheme->type == DATEOID ? "" : "hour, ", name);
}

/* A bound is a time with " UTC" after it, which the types with no zone ignore. */
static void
read_time_range(Scheme *scheme)
{
	const Granularity *unit = find_granularity(scheme);
	const char *time = psprintf(
	    scheme->type == TIMESTAMPTZOID ? "%s AT TIME ZONE 'UTC'" : "%s::timestamp", scheme->field);

	scheme->rough_sql =
	    scheme->type == DATEOID
	        ? scheme->field
	        : psprintf("date_bin('1 hour', %s, '0001-01-01 00:00+00')", scheme->field);
	scheme->start_sql = psprintf("CASE WHEN isfinite(%s) THEN date_trunc('%s', %s) END",
	                             scheme->field, unit->name, time);
	scheme->lower_sql = "start::text || ' UTC'";
	scheme->upper_sql = psprintf("(start + interval '%s')::text || ' UTC'", unit->length);
	scheme->label_sql = psprintf("to_char(start, '%s')", unit->label_format);
}

/* Other warehouses have these two under "range". */
static Value
range_member(const Scheme *scheme, const char *key)
{
	Value member = dict_get(scheme->setting, key);

	return value_is_absent(member) ? dict_get(dict_get(scheme->setting, "range"), key) : member;
}

static void
read_number_range(Scheme *scheme)
{
	Value width = range_member(scheme, "interval");
	Value origin = range_member(scheme, "start");

	if (value_is_absent(origin))
		origin = value_int(0);
	if (width.kind != VALUE_INT || width.integer <= 0 || origin.kind != VALUE_INT)
		runtime_raise(
		    FAULT_VALUE,
		    "a range of numbers in partition_by needs an \"interval\", a positive integer, and its \"start\" must be an integer");

	/* The second mod() is for numbers below the start; infinity comes out as NaN. */
	scheme->start_sql = psprintf(
	    "nullif(trim_scale(%1$s - mod(mod(%1$s::numeric - (%2$s), %3$s) + %3$s, %3$s)), 'NaN')",
	    scheme->field, value_to_cstring(origin), value_to_cstring(width));
	scheme->upper_sql = psprintf("(start + %s)::text", value_to_cstring(width));
}

static void
read_range(Scheme *scheme)
{
	Oid type = scheme->type;

	if (type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		read_time_range(scheme);
	else if (type == INT2OID || type == INT4OID || type == INT8OID || type == NUMERICOID)
		read_number_range(scheme);
	else
		runtime_raise(
		    FAULT_TYPE,
		    "partition_by needs a date, a timestamp, an integer or a numeric for a range, but %s is of type %s",
		    scheme->field, format_type_be(type));
}

static void
read_hash(Scheme *scheme)
{
	Value count = dict_get(scheme->setting, "partitions");

	if (value_is_absent(count))
		count = value_int(DEFAULT_HASH_PARTITIONS);
	if (count.kind != VALUE_INT || count.integer < 1 || count.integer > MAX_PARTITIONS)
		runtime_raise(FAULT_LIMIT, "\"partitions\" of partition_by must be from 1 to %d, not %s",
		              MAX_PARTITIONS, value_to_cstring(count));
	scheme->hash_count = count.integer;
}

static void
check_keys(Value setting)
{
	dict_each(entry, setting)
	{
		Suggestion near = {.wanted = value_to_cstring(entry->key)};
		size_t i = 0;

		for (; i < lengthof(setting_keys) && strcmp(setting_keys[i], near.wanted) != 0; i++)
			suggestion_offer(&near, setting_keys[i]);
		if (i == lengthof(setting_keys))
			runtime_raise_with_hint(FAULT_VALUE, suggestion_hint(&near),
			                        "partition_by has no setting \"%s\"", near.wanted);
	}
}

static void
read_field(Scheme *scheme, TupleDesc columns)
{
	const char *name = dict_get_string(scheme->setting, "field");
	Form_pg_attribute column;

	if (name == NULL)
		runtime_raise(FAULT_VALUE, "partition_by needs a \"field\": the name of one column");
	column = columns_find(columns, name);
	if (column == NULL)
		runtime_raise_with_hint(FAULT_UNDEFINED, columns_suggest(columns, name),
		                        "partition_by names \"%s\", which is not a column of the model",
		                        name);
	scheme->field = quote_identifier(name);
	scheme->type = getBaseType(column->atttypid);
}

Scheme *
partition_scheme_read(const Resource *node, Value setting, TupleDesc columns)
{
	Scheme *scheme = palloc(sizeof(Scheme));
	PlaceFrame frame;

	*scheme = (Scheme){
	    .place = config_place(node, "partition_by"),
	    .setting = setting,
	    .method = value_to_cstring(dict_get(setting, "method")),
	    .lower_sql = "start::text",
	    .label_sql = "start::text",
	};
	place_push(&frame, scheme->place, NULL);
	check_keys(setting);
	read_field(scheme, columns);
	if (strcmp(scheme->method, "range") == 0)
		read_range(scheme);
	else if (strcmp(scheme->method, "hash") == 0)
		read_hash(scheme);
	else if (strcmp(scheme->method, "list") == 0)
		scheme->start_sql = scheme->field;
	else
		runtime_raise(FAULT_VALUE,
		              "the method of partition_by must be range, list or hash, not \"%s\"",
		              scheme->method);
	place_pop(&frame);
	return scheme;
}

const char *
partition_scheme_clause(const Scheme *scheme)
{
	return psprintf("%s (%s)", string_upper(value_string(scheme->method)).string, scheme->field);
}

static const char *
make_label(const char *text)
{
	char *label = psprintf("p%.*s", MAX_LABEL_LENGTH, text);

	for (char *c = label; *c != '\0'; c++)
		*c = !IS_HIGHBIT_SET(*c) && isalnum((unsigned char) *c) ? (char) pg_ascii_tolower(*c) : '_';
	return label;
}

/* From a row of divide_sql. */
static Partition *
describe_partition(const Scheme *scheme, const Value *row)
{
	Partition *partition = palloc0(sizeof(Partition));
	const char *lower;

	if (value_is_absent(row[0]))
	{
		bool is_list = scheme->upper_sql == NULL;

		partition->label = "pnull";
		partition->bound = is_list ? "FOR VALUES IN (NULL)" : "DEFAULT";
		partition->condition = psprintf("(%s) IS NULL", scheme->start_sql);
		return partition;
	}

	partition->label = make_label(row[2].string);
	partition->lowest = row[0].string;
	lower = quote_literal_cstr(partition->lowest);
	if (scheme->upper_sql == NULL)
	{
		partition->bound = psprintf("FOR VALUES IN (%s)", lower);
		partition->condition = psprintf("%s = %s", scheme->field, lower);
	}
	else
	{
		const char *upper = quote_literal_cstr(row[1].string);

		partition->bound = psprintf("FOR VALUES FROM (%s) TO (%s)", lower, upper);
		partition->condition =
		    psprintf("%s >= %s AND %s < %s", scheme->field, lower, scheme->field, upper);
	}
	return partition;
}

List *
partition_scheme_fixed(const Scheme *scheme)
{
	int count = (int) scheme->hash_count;
	List *partitions = NIL;

	for (int i = 0; i < count; i++)
	{
		Partition *partition = palloc0(sizeof(Partition));

		partition->label = psprintf("p%d", i);
		partition->bound = psprintf("FOR VALUES WITH (MODULUS %d, REMAINDER %d)", count, i);
		partitions = lappend(partitions, partition);
	}
	return partitions;
}

static NO_RETURN void
refuse_so_many(const Resource *node)
{
	PlaceFrame frame;

	place_push(&frame, config_place(node, "partition_by"), NULL);
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
	        errmsg("partition_by would give model \"%s\" more than %d partitions", node->name,
	               MAX_PARTITIONS),
	        errhint("Use a larger granularity or interval, or the method hash."));
}

static List *
divide(const Scheme *scheme, const char *from)
{
	List *partitions = NIL;
	SqlText sql;
	Value found;

	if (scheme->hash_count > 0)
		return partition_scheme_fixed(scheme);

	sql = sql_at(scheme->place,
	             psprintf(divide_sql, scheme->lower_sql,
	                      scheme->upper_sql ? scheme->upper_sql : "NULL", scheme->label_sql,
	                      scheme->start_sql, from, MAX_PARTITIONS + 1));
	found = query_fetch(&sql).rows;
	list_each(row, found)
		partitions = lappend(partitions, describe_partition(scheme, list_items(*row)));
	return partitions;
}

List *
partition_scheme_divide(const Scheme *scheme, const StagedTable *rows)
{
	const char *table = qualified_name(rows->relation);

	return divide(scheme, scheme->rough_sql
	                          ? psprintf("(SELECT DISTINCT %s AS %s FROM %s) AS rough",
	                                     scheme->rough_sql, scheme->field, table)
	                          : table);
}

List *
partition_scheme_divide_one(const Scheme *scheme, Datum field)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(scheme->type, &output, &is_varlena);
	return divide(scheme, psprintf("(SELECT %s::%s AS %s) AS one",
	                               quote_literal_cstr(OidOutputFunctionCall(output, field)),
	                               format_type_extended(scheme->type, -1,
	                                                    FORMAT_TYPE_TYPEMOD_GIVEN |
	                                                        FORMAT_TYPE_FORCE_QUALIFY),
	                               scheme->field));
}

int
partition_index_for(PartitionKey key, PartitionBoundInfo bounds, Datum field)
{
	bool is_null = false;
	bool is_equal = false;
	int offset;

	if (bounds == NULL)
		return -1;
	if (key->strategy == PARTITION_STRATEGY_HASH)
		return bounds->indexes[compute_partition_hash_value(1, key->partsupfunc, key->partcollation,
		                                                    &field, &is_null) %
		                       bounds->nindexes];
	if (key->strategy == PARTITION_STRATEGY_RANGE)
	{
		offset = partition_range_datum_bsearch(key->partsupfunc, key->partcollation, bounds, 1,
		                                       &field, &is_equal);
		return bounds->indexes[offset + 1];
	}
	offset = partition_list_bsearch(key->partsupfunc, key->partcollation, bounds, field, &is_equal);
	return offset >= 0 && is_equal ? bounds->indexes[offset] : -1;
}

static bool
has_partition(Relation table, const Partition *partition)
{
	PartitionKey key = RelationGetPartitionKey(table);
	PartitionBoundInfo bounds = RelationGetPartitionDesc(table, true)->boundinfo;
	Oid input;
	Oid parameter;

	if (bounds == NULL || key->strategy == PARTITION_STRATEGY_HASH)
		return bounds != NULL;
	if (partition->lowest == NULL)
		return partition_bound_accepts_nulls(bounds) || partition_bound_has_default(bounds);

	getTypeInputInfo(key->parttypid[0], &input, &parameter);
	return partition_index_for(key, bounds,
	                           OidInputFunctionCall(input, unconstify(char *, partition->lowest),
	                                                parameter, -1)) >= 0;
}

static List *
missing_partitions(const Build *build, Oid relid, List *partitions)
{
	Relation table = table_open(relid, ShareUpdateExclusiveLock);
	List *missing = NIL;
	ListCell *cell;

	foreach(cell, partitions)
	{
		if (!has_partition(table, lfirst(cell)))
			missing = lappend(missing, lfirst(cell));
	}
	if (missing != NIL &&
	    RelationGetPartitionDesc(table, true)->nparts + list_length(missing) > MAX_PARTITIONS)
		refuse_so_many(build->node);
	table_close(table, NoLock);
	return missing;
}

void
partition_check_lock_space(int tables)
{
	int64 room = (int64) max_locks_per_xact * MaxBackends;

	if ((int64) tables * LOCKS_PER_TABLE > room)
		ereport(
		    ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		    errmsg(
		        "writing so many partitions at once needs about %d locks, and the server has room for " INT64_FORMAT,
		        tables * LOCKS_PER_TABLE, room),
		    errhint("Use fewer, larger partitions, or raise max_locks_per_transaction."));
}

char *
partition_choose_name(Oid table, const Partition *partition)
{
	return ChooseRelationName(get_rel_name(table), NULL, partition->label, get_rel_namespace(table),
	                          false);
}

/* CREATE TABLE ... PARTITION OF would lock readers out of the whole table until the commit. */
static void
create_partition(const Build *build, Oid table, Partition *partition)
{
	const char *name = partition_choose_name(table, partition);
	const char *qualified = quote_qualified_identifier(node_schema_name(build->node), name);

	run_sql(
	    "CREATE %s TABLE %s (LIKE %s INCLUDING CONSTRAINTS INCLUDING DEFAULTS INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION)",
	    stage_persistence(build) == RELPERSISTENCE_UNLOGGED ? "UNLOGGED" : "", qualified,
	    qualified_name(table));
	run_sql("ALTER TABLE %s ATTACH PARTITION %s %s", qualified_name(table), qualified,
	        partition->bound);
	partition->created = get_relname_relid(name, get_rel_namespace(table));
}

List *
partition_scheme_create_missing(const Build *build, Oid table, List *partitions, int made_already)
{
	List *missing = missing_partitions(build, table, partitions);
	Oid fallback = get_default_partition_oid(table);
	ListCell *cell;

	partition_check_lock_space(made_already + list_length(missing));
	if (missing != NIL && OidIsValid(fallback))
		publish_lock_relations(build, list_make1_oid(fallback));
	foreach(cell, missing)
		create_partition(build, table, lfirst(cell));
	return missing;
}
