/*
 * result.h
 *		What became of one node in one run.
 */
#ifndef XFORM_RESULT_H
#define XFORM_RESULT_H

#include "datatype/timestamp.h"
#include "manifest/manifest.h"

typedef enum NodeStatus
{
	NODE_SUCCESS,
	NODE_PASS,
	NODE_REUSED, /* a rebuild could not have changed it */
	NODE_NO_OP,
	NODE_WARN,
	NODE_FAIL,
	NODE_ERROR,
	NODE_RUNTIME_ERROR,   /* a freshness check that could not be made */
	NODE_PARTIAL_SUCCESS, /* some batches failed */
	NODE_SKIPPED
} NodeStatus;

#define NO_COUNT (-1)

typedef struct NodeResult
{
	const Resource *node;
	NodeStatus status;
	int64 failures; /* or NO_COUNT */
	int64 rows_affected;
	TimestampTz started_at;
	TimestampTz finished_at;
	const char *message;      /* or NULL */
	const char *reason;       /* why it could not be reused, or NULL */
	const char *compiled_sql; /* or NULL */
	Value details;            /* what only some nodes have (batches, freshness), or undefined */
} NodeResult;

/* A success that starts and ends now, with no counts. */
extern NodeResult *result_create(const Resource *node);

extern const char *node_status_name(NodeStatus status);

/* Whether it fails the run. */
extern bool node_status_is_failure(NodeStatus status);

extern Value result_to_value(const NodeResult *result);
extern NodeResult *result_from_value(const Manifest *manifest, Value value);

#endif
