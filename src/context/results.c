/*
 * results.c
 *		A run's results as on-run-end hooks see them.
 */
#include "postgres.h"

#include "context/record.h"
#include "context/results.h"
#include "value/datetime.h"

/* A run may have tens of thousands, and it outlives each hook, so fields are made for each use. */
typedef struct ResultObject
{
	Object object;
	const NodeResult *result;
} ResultObject;

/* A node's config here is no dict: as in dbt, a key that it lacks is none. */
typedef struct ConfigObject
{
	Object object;
	Value settings;
} ConfigObject;

/* One item of a result's timing. */
typedef struct StepObject
{
	Object object;
	Value fields;
} StepObject;

static Value
count_or_none(int64 count)
{
	return count == NO_COUNT ? NONE : value_int(count);
}

static Value
step_get_item(Object *self, Value key)
{
	return value_get_item(((StepObject *) self)->fields, key);
}

/* As in dbt, its times are datetimes as attributes, but text in what to_dict() gives. */
static Value
step_to_plain(Object *self)
{
	Value fields = dict_copy(((StepObject *) self)->fields);

	dict_each(field, fields)
		if (value_as_object(field->value, &datetime_class) != NULL)
			field->value = value_string(psprintf("%sZ", datetime_to_iso(field->value)));
	return fields;
}

static void
print_plain(StringInfo out, Object *self)
{
	value_repr(out, self->class->to_plain(self));
}

static const Builtin result_methods[] = {
    {"to_dict", "self, omit_none=false", record_to_dict},
    {NULL},
};

static const ObjectClass step_class = {
    .name = "TimingInfo",
    .methods = result_methods,
    .get_item = step_get_item,
    .repr = print_plain,
    .to_plain = step_to_plain,
};

static Value
describe_step(const char *name, TimestampTz start, TimestampTz end)
{
	StepObject *step = object_create(&step_class, sizeof(StepObject));

	step->fields = value_dict();
	dict_set(step->fields, "name", value_string(name));
	dict_set(step->fields, "started_at", value_datetime(start, NONE));
	dict_set(step->fields, "completed_at", value_datetime(end, NONE));
	return value_object(&step->object);
}

/* Compiling is not timed apart from executing. */
static Value
describe_timing(const NodeResult *result)
{
	Value timing = value_list();

	if (result->status != NODE_SKIPPED)
	{
		list_push(timing, describe_step("compile", result->started_at, result->started_at));
		list_push(timing, describe_step("execute", result->started_at, result->finished_at));
	}
	return timing;
}

static Value
describe_response(const NodeResult *result)
{
	Value response = value_dict();

	if (result->status == NODE_SUCCESS && result->message != NULL)
	{
		dict_set(response, "_message", value_string(result->message));
		dict_set(response, "code",
		         value_string_copy(result->message, strcspn(result->message, " ")));
		dict_set(response, "rows_affected", value_int(result->rows_affected));
	}
	return response;
}

static Value
config_get_item(Object *self, Value key)
{
	Value value = value_get_item(((ConfigObject *) self)->settings, key);

	return value.kind == VALUE_UNDEFINED ? NONE : value;
}

static Value
config_to_plain(Object *self)
{
	return ((ConfigObject *) self)->settings;
}

static Value
config_to_list(Object *self)
{
	return dict_keys(config_to_plain(self));
}

static Value
config_get(Render *render, const Value *args)
{
	return mapping_get(render, (Value[]){config_to_plain(args[0].object), args[1], args[2]});
}

static const Builtin config_methods[] = {
    {"get", "self, key, default=none", config_get},
    {"items", "self", mapping_items},
    {"to_dict", "self, omit_none=false", record_to_dict},
    {NULL},
};

static const ObjectClass config_class = {
    .name = "NodeConfig",
    .methods = config_methods,
    .get_item = config_get_item,
    .to_list = config_to_list,
    .to_plain = config_to_plain,
    .is_mapping = true,
};

static Value
describe_node(const NodeResult *result)
{
	Value node = node_to_value(result->node);
	ConfigObject *config = object_create(&config_class, sizeof(ConfigObject));

	config->settings = dict_get(node, "config");
	if (dict_find(config->settings, value_string("pre-hook")) != NULL)
	{
		dict_set(config->settings, "pre_hook", dict_get(config->settings, "pre-hook"));
		dict_set(config->settings, "post_hook", dict_get(config->settings, "post-hook"));
	}
	dict_set(node, "config", value_object(&config->object));

	dict_set(node, "identifier", value_string(result->node->alias));
	dict_set(node, "compiled", value_bool(result->compiled_sql != NULL));
	dict_set(node, "compiled_code", value_string(result->compiled_sql));
	return record_create(node, NULL);
}

static Value
describe_outcome(const NodeResult *result)
{
	Value fields = value_dict();

	dict_set(fields, "status", value_string(node_status_name(result->status)));
	dict_set(fields, "timing", describe_timing(result));
	dict_set(fields, "thread_id", value_string("MainThread"));
	dict_set(fields, "execution_time",
	         value_float((double) (result->finished_at - result->started_at) / USECS_PER_SEC));
	dict_set(fields, "adapter_response", describe_response(result));
	dict_set(fields, "message", value_string(result->message));
	dict_set(fields, "failures", count_or_none(result->failures));
	dict_set(fields, "skipped", value_bool(result->status == NODE_SKIPPED));
	return fields;
}

static Value
result_get_item(Object *self, Value key)
{
	const NodeResult *result = ((ResultObject *) self)->result;

	if (value_equals(key, value_string("node")))
		return describe_node(result);
	return value_get_item(describe_outcome(result), key);
}

static Value
result_to_plain(Object *self)
{
	const NodeResult *result = ((ResultObject *) self)->result;
	Value fields = describe_outcome(result);

	dict_set(fields, "node", describe_node(result));
	return fields;
}

static const ObjectClass result_class = {
    .name = "RunResult",
    .methods = result_methods,
    .get_item = result_get_item,
    .repr = print_plain,
    .to_plain = result_to_plain,
};

Value
results_to_template_value(const Manifest *manifest, const List *results)
{
	Value list = value_list();
	ListCell *cell;

	foreach(cell, results)
	{
		ResultObject *object = object_create(&result_class, sizeof(ResultObject));

		object->result = lfirst(cell);
		list_push(list, value_object(&object->object));
	}
	return list;
}
