/*
 * record.c
 *		The simple objects that many of dbt's names are made of.
 */
#include "postgres.h"

#include "context/record.h"

typedef struct Record
{
	Object object;
	Value fields;
	const char *text;
} Record;

typedef struct GroupValue
{
	Object object;
	const FunctionGroup *group;
	Context *context;
} GroupValue;

Value
mapping_get(Render *render, const Value *args)
{
	Value item = value_get_item(args[0], args[1]);

	return item.kind == VALUE_UNDEFINED ? args[2] : item;
}

Value
mapping_keys(Render *render, const Value *args)
{
	return value_to_list(args[0]);
}

Value
mapping_values(Render *render, const Value *args)
{
	return dict_values(value_to_dict(args[0]));
}

Value
mapping_items(Render *render, const Value *args)
{
	return dict_pairs(value_to_dict(args[0]));
}

bool
mapping_contains(Object *self, Value key)
{
	return self->class->get_item(self, key).kind != VALUE_UNDEFINED;
}

bool
object_is_always_true(Object *self)
{
	return true;
}

static Value
record_to_plain(Object *self)
{
	return ((Record *) self)->fields;
}

static Value
record_get_item(Object *self, Value key)
{
	return value_get_item(((Record *) self)->fields, key);
}

static void
record_print(StringInfo out, Object *self)
{
	Record *record = (Record *) self;

	if (record->text != NULL)
		appendStringInfoString(out, record->text);
	else
		value_repr(out, record->fields);
}

Value
record_to_dict(Render *render, const Value *args)
{
	Value fields = value_copy(args[0].object->class->to_plain(args[0].object));
	Value present = value_dict();

	if (!value_is_true(args[1]))
		return fields;
	dict_each(entry, fields)
	{
		if (entry->value.kind != VALUE_NONE)
			dict_put(present, entry->key, entry->value);
	}
	return present;
}

static const Builtin record_methods[] = {
    {"get", "self, key, default=none", mapping_get},
    {"to_dict", "self, omit_none=false", record_to_dict},
    {NULL},
};

static const ObjectClass record_class = {
    .name = "object",
    .methods = record_methods,
    .get_item = record_get_item,
    .contains = mapping_contains,
    .print = record_print,
    .repr = record_print,
    .to_plain = record_to_plain,
};

Value
record_create(Value fields, const char *text)
{
	Record *record = object_create(&record_class, sizeof(Record));

	record->fields = fields;
	record->text = text;
	return value_object(&record->object);
}

Value
record_fields(Value value)
{
	Record *record = value_as_object(value, &record_class);

	return record != NULL ? record->fields : value;
}

static Value
group_get_attribute(Object *self, const char *name)
{
	const GroupValue *value = (GroupValue *) self;
	const FunctionGroup *group = value->group;
	const Builtin *function = builtin_find(group->functions, name);

	if (function != NULL)
		return value_builtin(function);
	return group->get_attribute != NULL ? group->get_attribute(value->context, name) : UNDEFINED;
}

static Value
group_call(Render *render, Object *self, const Arguments *arguments)
{
	const FunctionGroup *group = ((GroupValue *) self)->group;

	if (group->call == NULL)
		runtime_raise(FAULT_TYPE, "\"%s\" is not callable", group->name);
	return builtin_call(render, group->call, UNDEFINED, arguments);
}

static void
group_print(StringInfo out, Object *self)
{
	appendStringInfo(out, "<%s>", ((GroupValue *) self)->group->name);
}

static const ObjectClass group_class = {
    .name = "object",
    .get_attribute = group_get_attribute,
    .call = group_call,
    .print = group_print,
    .repr = group_print,
};

Value
function_group_value(const FunctionGroup *group, Context *context)
{
	GroupValue *value = object_create(&group_class, sizeof(GroupValue));

	value->group = group;
	value->context = context;
	return value_object(&value->object);
}
