/*
 * seed.h
 *		Building a table from a CSV file.
 */
#ifndef XFORM_SEED_H
#define XFORM_SEED_H

#include "access/tupdesc.h"
#include "execute/build.h"

extern void seed_materialize(Build *build);

/* For a seed that macros will load: makes load_agate_table() give its rows. */
extern void seed_offer_rows(Build *build);

/* The columns that the seed's table would have. */
extern TupleDesc seed_columns(const Resource *seed);

#endif
