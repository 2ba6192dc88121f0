/*
 * seed.c
 *		Building a table from a CSV file.
 */
#include "postgres.h"

#include "executor/tuptable.h"

#include "context/statement.h"
#include "context/table.h"
#include "execute/seed.h"
#include "execute/seed_file.h"
#include "execute/stage.h"

static void
produce_rows(void *arg, RowWriter *writer)
{
	SeedFile *file = arg;
	TupleTableSlot *row = MakeSingleTupleTableSlot(seed_file_columns(file), &TTSOpsVirtual);

	while (seed_file_next_row(file, row))
		writer_put(writer, row->tts_values, row->tts_isnull);
	ExecDropSingleTupleTableSlot(row);
}

static void
produce_no_rows(void *arg, RowWriter *writer)
{
}

static RowSource
rows_of_seed(const Build *build)
{
	const Invocation *invocation = build->task->invocation;
	SeedFile *file = seed_file_open(build->node);

	seed_file_report(file, invocation);
	return (RowSource){
	    .columns = seed_file_columns(file),
	    .produce = invocation->options->empty ? produce_no_rows : produce_rows,
	    .arg = file,
	};
}

void
seed_materialize(Build *build)
{
	RowSource rows = rows_of_seed(build);

	table_build(build, &rows);
}

void
seed_offer_rows(Build *build)
{
	RowSource rows = rows_of_seed(build);
	Oid staged = stage_scratch(build, &rows).relation;
	SqlText sql = {psprintf("SELECT * FROM %s ORDER BY ctid", qualified_name(staged))};
	QueryResult *result = palloc(sizeof(QueryResult));

	*result = query_run(&sql, QUERY_FETCH_ALL);
	context_set_seed_table(build->context, table_from_query(result));
}

TupleDesc
seed_columns(const Resource *seed)
{
	return seed_file_columns(seed_file_open(seed));
}
