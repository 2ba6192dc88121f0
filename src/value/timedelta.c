/*
 * timedelta.c
 *		Durations.  Their arithmetic is that of their microseconds, which may not fit 64 bits.
 */
#include "common/runtime.h"

#include "value/exact.h"
#include "value/moment.h"
#include "value/number.h"

/* Enough that a quotient rounds to the right microsecond. */
#define QUOTIENT_DIGITS 60

#define SELF ((const Timedelta *) self)

static void
check_days(int64 days)
{
	if (days < -TIMEDELTA_MAX_DAYS || days > TIMEDELTA_MAX_DAYS)
		runtime_raise(FAULT_VALUE, "a timedelta may have at most %d days", TIMEDELTA_MAX_DAYS);
}

Value
value_timedelta(int64 days, int64 microseconds)
{
	Timedelta *timedelta = object_create(&timedelta_class, sizeof(Timedelta));

	check_days(days);
	timedelta->days = days + floor_divide(microseconds, MICROSECONDS_PER_DAY);
	timedelta->microseconds = floor_modulo(microseconds, MICROSECONDS_PER_DAY);
	check_days(timedelta->days);
	return value_object(&timedelta->object);
}

Value
timedelta_total(Value timedelta)
{
	const Object *self = timedelta.object;
	Value whole_days =
	    value_operate(OPERATOR_MULTIPLY, value_int(SELF->days), value_int(MICROSECONDS_PER_DAY));

	return value_operate(OPERATOR_ADD, whole_days, value_int(SELF->microseconds));
}

Value
timedelta_from_total(Value microseconds)
{
	Value total = number_round(microseconds, NONE);
	Value day = value_int(MICROSECONDS_PER_DAY);

	return value_timedelta(value_to_index(value_operate(OPERATOR_FLOOR_DIVIDE, total, day)),
	                       value_operate(OPERATOR_MODULO, total, day).integer);
}

static Value
scale(Operator op, Value timedelta, Value factor)
{
	Exact total = exact_from_number(timedelta_total(timedelta));
	Exact by = exact_from_number(factor);

	if (by.kind != EXACT_FINITE)
		runtime_raise(FAULT_VALUE, "a timedelta cannot be scaled by %s", value_to_repr(factor));
	if (op == OPERATOR_DIVIDE && exact_is_zero(by))
		number_raise_division_by_zero();
	total = op == OPERATOR_DIVIDE ? exact_divide(total, by, QUOTIENT_DIGITS)
	                              : exact_multiply(total, by);
	return timedelta_from_total(exact_to_integer(total, ROUND_HALF_EVEN));
}

static bool
is_factor(Value value)
{
	return value.kind == VALUE_FLOAT || value_is_whole(value);
}

static Value
timedelta_operate(Operator op, Value a, Value b)
{
	Value result;

	if (op == OPERATOR_MULTIPLY && is_factor(a))
		return scale(op, b, a);
	if ((op == OPERATOR_MULTIPLY || op == OPERATOR_DIVIDE) && is_factor(b))
		return scale(op, a, b);
	if (op == OPERATOR_FLOOR_DIVIDE && value_is_integer(b))
		return timedelta_from_total(value_operate(op, timedelta_total(a), b));
	if (!value_as_object(a, &timedelta_class) || !value_as_object(b, &timedelta_class) ||
	    op == OPERATOR_MULTIPLY || op == OPERATOR_POWER)
		return UNDEFINED;
	result = value_operate(op, timedelta_total(a), timedelta_total(b));
	return op == OPERATOR_DIVIDE || op == OPERATOR_FLOOR_DIVIDE ? result
	                                                            : timedelta_from_total(result);
}

static Value
timedelta_negate(Object *self)
{
	return value_timedelta(-SELF->days, -SELF->microseconds);
}

static Value
method_total_seconds(Render *render, const Value *args)
{
	return value_operate(OPERATOR_DIVIDE, timedelta_total(args[0]),
	                     value_int(MICROSECONDS_PER_SECOND));
}

static const Builtin timedelta_methods[] = {
    {"total_seconds", "self", method_total_seconds},
    {NULL},
};

static Value
fields_of(const Object *self)
{
	Value fields = value_dict();

	dict_set(fields, "days", value_int(SELF->days));
	dict_set(fields, "seconds", value_int(SELF->microseconds / MICROSECONDS_PER_SECOND));
	dict_set(fields, "microseconds", value_int(SELF->microseconds % MICROSECONDS_PER_SECOND));
	return fields;
}

static Value
timedelta_get_attribute(Object *self, const char *name)
{
	return dict_get(fields_of(self), name);
}

static bool
timedelta_is_true(Object *self)
{
	return SELF->days != 0 || SELF->microseconds != 0;
}

static void
timedelta_print(StringInfo out, Object *self)
{
	Civil time = civil_from_clock(SELF->microseconds);

	if (SELF->days != 0)
		appendStringInfo(out, INT64_FORMAT " day%s, ", SELF->days,
		                 llabs(SELF->days) == 1 ? "" : "s");
	appendStringInfo(out, "%d:%02d:%02d", time.hour, time.minute, time.second);
	if (time.microsecond != 0)
		appendStringInfo(out, ".%06d", time.microsecond);
}

static void
timedelta_repr(StringInfo out, Object *self)
{
	Value fields = fields_of(self);
	const char *separator = "";

	appendStringInfoString(out, "datetime.timedelta(");
	dict_each(field, fields)
		if (field->value.integer != 0)
		{
			appendStringInfo(out, "%s%s=" INT64_FORMAT, separator, field->key.string,
			                 field->value.integer);
			separator = ", ";
		}
	appendStringInfoString(out, timedelta_is_true(self) ? ")" : "0)");
}

static Value
timedelta_to_parts(Object *self)
{
	return timedelta_total(value_object(self));
}

static int
timedelta_compare(Object *self, Value other)
{
	if (!value_as_object(other, &timedelta_class))
		value_raise_unordered(value_object(self), other);
	return value_compare(timedelta_to_parts(self), timedelta_total(other));
}

static bool
timedelta_equals(Object *self, Value other)
{
	return value_as_object(other, &timedelta_class) && timedelta_compare(self, other) == 0;
}

static uint32
timedelta_hash(Object *self)
{
	return value_hash(timedelta_to_parts(self));
}

static Value
timedelta_to_plain(Object *self)
{
	return value_to_string(value_object(self));
}

const ObjectClass timedelta_class = {
    .name = "timedelta",
    .methods = timedelta_methods,
    .get_attribute = timedelta_get_attribute,
    .is_true = timedelta_is_true,
    .print = timedelta_print,
    .repr = timedelta_repr,
    .equals = timedelta_equals,
    .compare = timedelta_compare,
    .hash = timedelta_hash,
    .operate = timedelta_operate,
    .negate = timedelta_negate,
    .to_plain = timedelta_to_plain,
    .to_parts = timedelta_to_parts,
    .from_parts = timedelta_from_total,
};
