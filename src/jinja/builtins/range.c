/*
 * range.c
 *		range(), with the limit of Jinja's sandbox.
 */
#include "common/runtime.h"

#include "common/int.h"
#include "jinja/builtins/builtins.h"
#include "value/number.h"

#define MAX_RANGE 100000

/* An iterator is a range that shrinks from its start. */
typedef struct Range
{
	Object object;
	int64 start;
	int64 stop;
	int64 step;
	int64 count;
} Range;

static Value
range_create(int64 start, int64 stop, int64 step)
{
	Range *range = object_create(&range_class, sizeof(Range));
	uint64 distance = step > 0 ? (uint64) stop - (uint64) start : (uint64) start - (uint64) stop;
	uint64 stride = step > 0 ? (uint64) step : -(uint64) step;
	uint64 count;

	if (step == 0)
		runtime_raise(FAULT_VALUE, "the step of range() cannot be zero");
	count = (step > 0 ? start < stop : start > stop) ? (distance - 1) / stride + 1 : 0;
	if (count > MAX_RANGE)
		runtime_raise(FAULT_LIMIT, "range() cannot have more than %d items", MAX_RANGE);
	*range = (Range){range->object, start, stop, step, (int64) count};
	return value_object(&range->object);
}

/* Unsigned, since the product may overflow although the sum does not. */
static int64
item_at(const Range *range, int64 index)
{
	return (int64) ((uint64) range->start + (uint64) index * (uint64) range->step);
}

static Value
range_to_list(Object *self)
{
	const Range *range = (Range *) self;
	Value list = value_list();

	for (int64 i = 0; i < range->count; i++)
		list_push(list, value_int(item_at(range, i)));
	return list;
}

static int64
range_length(Object *self)
{
	return ((Range *) self)->count;
}

static bool
range_is_true(Object *self)
{
	return range_length(self) > 0;
}

static Value
range_get_item(Object *self, Value key)
{
	const Range *range = (Range *) self;
	int64 index;

	if (key.kind != VALUE_INT && key.kind != VALUE_BOOL)
		return UNDEFINED;
	index = value_to_index(key);
	if (index < 0)
		index += range->count;
	return index >= 0 && index < range->count ? value_int(item_at(range, index)) : UNDEFINED;
}

static Value
range_get_attribute(Object *self, const char *name)
{
	const Range *range = (Range *) self;

	if (strcmp(name, "start") == 0)
		return value_int(range->start);
	if (strcmp(name, "stop") == 0)
		return value_int(range->stop);
	return strcmp(name, "step") == 0 ? value_int(range->step) : UNDEFINED;
}

static bool
range_equals(Object *self, Value other)
{
	return value_as_object(other, &range_class) != NULL &&
	       value_equals(range_to_list(self), range_to_list(other.object));
}

static uint32
range_hash(Object *self)
{
	return (uint32) range_length(self);
}

static void
range_repr(StringInfo out, Object *self)
{
	const Range *range = (Range *) self;

	appendStringInfo(out, "range(" INT64_FORMAT ", " INT64_FORMAT, range->start, range->stop);
	if (range->step != 1)
		appendStringInfo(out, ", " INT64_FORMAT, range->step);
	appendStringInfoChar(out, ')');
}

const ObjectClass range_class = {
    .name = "range",
    .get_attribute = range_get_attribute,
    .get_item = range_get_item,
    .to_list = range_to_list,
    .length = range_length,
    .is_true = range_is_true,
    .repr = range_repr,
    .equals = range_equals,
    .hash = range_hash,
};

static bool
iterator_next(Object *self, Value *item)
{
	Range *rest = (Range *) self;

	if (rest->count == 0)
		return false;
	*item = value_int(rest->start);
	rest->start = item_at(rest, 1);
	rest->count--;
	return true;
}

Value
range_iterate(Value iterable)
{
	static const ObjectClass iterator_class = {.name = "range_iterator", .next = iterator_next};
	const Range *range = value_as_object(iterable, &range_class);
	Range *rest;

	if (range == NULL)
		return iterable;
	rest = palloc(sizeof(Range));
	*rest = *range;
	rest->object.class = &iterator_class;
	return value_object(&rest->object);
}

/* The position that a slice's bound stands for, from "lowest" to "lowest + count". */
static int64
clamp_bound(Value bound, int64 count, int64 lowest, bool defaults_to_lowest)
{
	int64 position;

	if (bound.kind == VALUE_NONE)
		return defaults_to_lowest ? lowest : lowest + count;
	position = value_to_index(bound);
	return position < 0 ? Max(position + count, lowest) : Min(position, lowest + count);
}

Value
range_slice(Value value, Value start, Value stop, Value step)
{
	const Range *range = (Range *) value.object;
	int64 stride = step.kind == VALUE_NONE ? 1 : value_to_index(step);
	int64 lowest = stride < 0 ? -1 : 0;
	int64 new_step;

	if (pg_mul_s64_overflow(range->step, stride, &new_step))
		runtime_raise(FAULT_LIMIT, "the step of the slice is too large");
	return range_create(item_at(range, clamp_bound(start, range->count, lowest, stride > 0)),
	                    item_at(range, clamp_bound(stop, range->count, lowest, stride < 0)),
	                    new_step);
}

static int64
to_bound(Value value)
{
	if (value_as_object(value, &big_integer_class) != NULL)
		runtime_raise(FAULT_LIMIT, "the bounds of range() must fit in 64 bits");
	return value_to_index(value);
}

static Value
global_range(Render *render, const Value *args)
{
	const Value *bounds = list_items(args[0]);
	int count = list_count(args[0]);

	if (count < 1 || count > 3)
		runtime_raise(FAULT_TYPE, "range() takes 1 to 3 arguments, but was given %d", count);
	if (count == 1)
		return range_create(0, to_bound(bounds[0]), 1);
	return range_create(to_bound(bounds[0]), to_bound(bounds[1]),
	                    count == 3 ? to_bound(bounds[2]) : 1);
}

const Builtin range_globals[] = {
    {"range", "*bounds", global_range},
    {NULL},
};
