/*
 * partition_scheme.h
 *		How partition_by divides a table, and the partitions that given rows need.
 */
#ifndef XFORM_PARTITION_SCHEME_H
#define XFORM_PARTITION_SCHEME_H

#include "partitioning/partdefs.h"

#include "execute/stage.h"

typedef struct Scheme Scheme;

/* The partition for some rows, which need not exist yet. */
typedef struct Partition
{
	const char *label;     /* for its name */
	const char *lowest;    /* its lower bound or listed value; NULL if it is for NULLs, or hashed */
	const char *bound;     /* as ATTACH PARTITION has it */
	const char *condition; /* on the rows that belong in it; NULL if hashed */
	Oid created;           /* by partition_scheme_create_missing(), or InvalidOid */
} Partition;

/* The node's partition_by if it has a method, else undefined. */
extern Value partition_setting(const Resource *node);

extern bool partition_is_hashed(const Resource *node);

/* Raises, citing the config, unless the setting makes sense for these columns. */
extern Scheme *partition_scheme_read(const Resource *node, Value setting, TupleDesc columns);

/* "RANGE (day)" */
extern const char *partition_scheme_clause(const Scheme *scheme);

/* A list of the Partition that the table has whatever its rows: all, if it is hashed. */
extern List *partition_scheme_fixed(const Scheme *scheme);

/* Those that the rows need. */
extern List *partition_scheme_divide(const Scheme *scheme, const StagedTable *rows);

/* The same for one row, whose field has this value. */
extern List *partition_scheme_divide_one(const Scheme *scheme, Datum field);

/*
 * Attaches and returns those that the table lacks, without holding up its readers.  They must fit
 * the lock table beside those that this transaction has made already.
 */
extern List *partition_scheme_create_missing(const Build *build, Oid table, List *partitions,
                                             int made_already);

/* Which partition has bounds that take this value of a one-column key, or -1: never the default. */
extern int partition_index_for(PartitionKey key, PartitionBoundInfo bounds, Datum field);

/* A free name for one of the table's partitions. */
extern char *partition_choose_name(Oid table, const Partition *partition);

/* Raises if the server's lock table has no room for that many more tables. */
extern void partition_check_lock_space(int tables);

#endif
