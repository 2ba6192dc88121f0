/*
 * seed_file.h
 *		A seed's file as typed rows.
 */
#ifndef XFORM_SEED_FILE_H
#define XFORM_SEED_FILE_H

#include "access/tupdesc.h"
#include "executor/tuptable.h"

#include "manifest/invocation.h"
#include "manifest/node.h"

typedef struct SeedFile SeedFile;

/* Reads the file through once, to find its columns' types, and refuses it if it is unclear. */
extern SeedFile *seed_file_open(const Resource *seed);

extern TupleDesc seed_file_columns(const SeedFile *file);

/* Whether the node is a seed whose column_types say more than types: "int not null". */
extern bool seed_declares_constraints(const Resource *node);

/* Warns of column_types that name no column, and says why a column that looks typed is text. */
extern void seed_file_report(const SeedFile *file, const Invocation *invocation);

/* Stores the next row, which is good until the one after, in a slot of those columns. */
extern bool seed_file_next_row(SeedFile *file, TupleTableSlot *slot);

#endif
