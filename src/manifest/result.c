/*
 * result.c
 *		What became of one node in one run.
 */
#include "postgres.h"

#include "manifest/pack.h"
#include "manifest/result.h"
#include "utils/timestamp.h"

static const struct
{
	const char *name;
	bool is_failure;
} statuses[] = {
    [NODE_SUCCESS] = {"success", false},
    [NODE_PASS] = {"pass", false},
    [NODE_REUSED] = {"reused", false},
    [NODE_NO_OP] = {"no-op", false},
    [NODE_WARN] = {"warn", false},
    [NODE_FAIL] = {"fail", true},
    [NODE_ERROR] = {"error", true},
    [NODE_RUNTIME_ERROR] = {"runtime error", true},
    [NODE_PARTIAL_SUCCESS] = {"partial success", true},
    [NODE_SKIPPED] = {"skipped", false},
};

static const PackedField result_fields[] = {
    FIELD(NodeResult, status, INT),          FIELD(NodeResult, failures, INT64),
    FIELD(NodeResult, rows_affected, INT64), FIELD(NodeResult, started_at, INT64),
    FIELD(NodeResult, finished_at, INT64),   FIELD(NodeResult, message, STRING),
    FIELD(NodeResult, reason, STRING),       FIELD(NodeResult, compiled_sql, STRING),
    FIELD(NodeResult, details, VALUE),       {NULL},
};

NodeResult *
result_create(const Resource *node)
{
	NodeResult *result = palloc(sizeof(NodeResult));
	TimestampTz now = GetCurrentTimestamp();

	*result = (NodeResult){
	    .node = node,
	    .status = NODE_SUCCESS,
	    .failures = NO_COUNT,
	    .rows_affected = NO_COUNT,
	    .started_at = now,
	    .finished_at = now,
	};
	return result;
}

const char *
node_status_name(NodeStatus status)
{
	return statuses[status].name;
}

bool
node_status_is_failure(NodeStatus status)
{
	return statuses[status].is_failure;
}

Value
result_to_value(const NodeResult *result)
{
	Value value = fields_to_dict(result_fields, result);

	dict_set(value, "node", value_int(result->node->index));
	return value;
}

NodeResult *
result_from_value(const Manifest *manifest, Value value)
{
	NodeResult *result = palloc0(sizeof(NodeResult));

	fields_from_dict(result_fields, result, value);
	result->node = manifest_node(manifest, (int) dict_get(value, "node").integer);
	return result;
}
