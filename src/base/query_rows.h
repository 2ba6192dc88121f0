/*
 * query_rows.h
 *		A query's rows as the values that dbt's templates would see.
 */
#ifndef XFORM_QUERY_ROWS_H
#define XFORM_QUERY_ROWS_H

#include "base/query.h"

/* Fills in the result's columns and up to that many rows, in the current memory context. */
extern DestReceiver *query_rows_receiver(QueryResult *result, int64 fetch);

#endif
