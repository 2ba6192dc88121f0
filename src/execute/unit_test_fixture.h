/*
 * unit_test_fixture.h
 *		The rows that a unit test gives or expects, in any of their formats.
 */
#ifndef XFORM_UNIT_TEST_FIXTURE_H
#define XFORM_UNIT_TEST_FIXTURE_H

#include "compile/compile.h"
#include "fmgr.h"

typedef struct FixtureRow
{
	Place place;
	Value cells; /* a dict by column name */
} FixtureRow;

typedef struct Fixture
{
	Place place;
	SqlText sql; /* if it has text, there are no rows */
	List *rows;  /* of FixtureRow */
} Fixture;

/* How text becomes a value of some type. */
typedef struct CellType
{
	Oid type;
	int32 typmod;
	Oid input_parameter;
	FmgrInfo input;
} CellType;

/* Reads an entry of "given", or "expect": rows of that node.  The compiler renders those in SQL. */
extern Fixture *fixture_read(Value entry, Place place, const Resource *node, Compiler *compiler);

/* The column's type, less any domain and any limit on length that would cut text short. */
extern CellType cell_type_of_column(const FormData_pg_attribute *column);
extern CellType cell_type_create(Oid type, int32 typmod);
extern Datum cell_read(CellType *type, const char *text);

/* The position of the column that a fixture means by this name.  Raises if there is none. */
extern int fixture_find_column(TupleDesc columns, const char *name, const char *owner);

/* A cell as the type's input function takes it; NULL for none. */
extern const char *fixture_cell_text(Value cell, Oid type);

/* A query of the rows, with NULL in the columns that they leave out.  The owner is for messages. */
extern char *fixture_rows_to_sql(const List *rows, TupleDesc columns, const char *owner);

#endif
