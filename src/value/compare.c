/*
 * compare.c
 *		Equality, order and hashing.
 */
#include "common/runtime.h"

#include <math.h>

#include "common/hashfn.h"
#include "value/exact.h"
#include "value/number.h"
#include "value/set.h"

/* Not every pair is ordered: NaN with a number, or sets of which neither holds the other. */
typedef enum Order
{
	ORDER_LESS = -1,
	ORDER_EQUAL,
	ORDER_GREATER,
	ORDER_NONE
} Order;

#define ORDER_OF(a, b) ((a) < (b) ? ORDER_LESS : (a) > (b) ? ORDER_GREATER : ORDER_EQUAL)

static bool
fits_double(Value number)
{
	return number.kind == VALUE_FLOAT || number.kind == VALUE_BOOL ||
	       (number.kind == VALUE_INT && integer_fits_double(number.integer));
}

static Order
order_numbers(Value a, Value b)
{
	Exact x;
	Exact y;

	if (a.kind == VALUE_INT && b.kind == VALUE_INT)
		return ORDER_OF(a.integer, b.integer);
	if (fits_double(a) && fits_double(b))
	{
		double first = value_to_double(a);
		double second = value_to_double(b);

		return isunordered(first, second) ? ORDER_NONE : ORDER_OF(first, second);
	}
	x = exact_from_number(a);
	y = exact_from_number(b);
	return x.kind == EXACT_NAN || y.kind == EXACT_NAN ? ORDER_NONE : (Order) exact_compare(x, y);
}

/* The index of the first difference, or the length of the shorter. */
static int
common_prefix(const ValueList *a, const ValueList *b)
{
	int i = 0;

	runtime_check_stack();
	runtime_check_interrupts();
	if (a == b)
		return a->count;
	while (i < a->count && i < b->count && value_equals(a->items[i], b->items[i]))
		i++;
	return i;
}

static bool
dicts_equal(Value a, Value b)
{
	if (a.dict == b.dict)
		return true;
	if (a.dict->count != b.dict->count)
		return false;
	runtime_check_stack();
	runtime_check_interrupts();
	dict_each(entry, a)
	{
		const DictEntry *other = dict_find(b, entry->key);

		if (other == NULL || !value_equals(entry->value, other->value))
			return false;
	}
	return true;
}

static bool
object_equals(Value value, Value other)
{
	if (value.kind != VALUE_OBJECT)
		return false;
	if (other.kind == VALUE_OBJECT && value.object == other.object)
		return true;
	runtime_check_stack();
	if (value.object->class->equals != NULL)
		return value.object->class->equals(value.object, other);
	return value_is_mapping(value) && other.kind == VALUE_DICT &&
	       dicts_equal(value_to_dict(value), other);
}

bool
value_equals(Value a, Value b)
{
	if (a.kind == VALUE_STRING && b.kind == VALUE_STRING)
		return a.length == b.length && memcmp(a.string, b.string, a.length) == 0;
	if (value_is_number(a) && value_is_number(b))
		return order_numbers(a, b) == ORDER_EQUAL;
	if (a.kind == VALUE_OBJECT || b.kind == VALUE_OBJECT)
		return object_equals(a, b) || object_equals(b, a);
	if (a.kind != b.kind)
		return false;
	if (value_is_sequence(a))
		return a.list->count == b.list->count && common_prefix(a.list, b.list) == a.list->count;
	return a.kind != VALUE_DICT || dicts_equal(a, b);
}

static Order
order_sets(Value a, Value b)
{
	if (set_is_subset(a, b))
		return value_length(a) == value_length(b) ? ORDER_EQUAL : ORDER_LESS;
	return set_is_subset(b, a) ? ORDER_GREATER : ORDER_NONE;
}

static Order
order_values(Value a, Value b)
{
	int sign;

	if (value_is_number(a) && value_is_number(b))
		return order_numbers(a, b);
	if (value_is_sequence(a) && a.kind == b.kind)
	{
		int i = common_prefix(a.list, b.list);

		if (i < a.list->count && i < b.list->count)
			return order_values(a.list->items[i], b.list->items[i]);
		return ORDER_OF(a.list->count, b.list->count);
	}
	if (value_as_object(a, &set_class) && value_as_object(b, &set_class))
		return order_sets(a, b);

	if (a.kind == VALUE_STRING && b.kind == VALUE_STRING)
	{
		/* UTF-8 sorts as its code points do. */
		sign = memcmp(a.string, b.string, Min(a.length, b.length));
		return sign != 0 ? ORDER_OF(sign, 0) : ORDER_OF(a.length, b.length);
	}
	if (a.kind == VALUE_UNDEFINED || b.kind == VALUE_UNDEFINED)
		value_raise_undefined(a.kind == VALUE_UNDEFINED ? a : b);
	if (a.kind == VALUE_OBJECT && a.object->class->compare != NULL)
		sign = a.object->class->compare(a.object, b);
	else if (b.kind == VALUE_OBJECT && b.object->class->compare != NULL)
		sign = -b.object->class->compare(b.object, a);
	else
		value_raise_unordered(a, b);
	return ORDER_OF(sign, 0);
}

void
value_raise_unordered(Value a, Value b)
{
	runtime_raise(FAULT_TYPE, "values of types %s and %s cannot be ordered", value_type_name(a),
	              value_type_name(b));
}

int
value_compare(Value a, Value b)
{
	Order order = order_values(a, b);

	return order == ORDER_NONE ? 0 : order;
}

bool
value_precedes(Value a, Value b, bool or_equal)
{
	Order order = order_values(a, b);

	return order == ORDER_LESS || (or_equal && order == ORDER_EQUAL);
}

/* As in Python, a class that defines equality but no hash is taken to be mutable. */
bool
value_is_hashable(Value value)
{
	if (value.kind == VALUE_OBJECT)
		return value.object->class->hash != NULL || value.object->class->equals == NULL;
	if (value.kind != VALUE_TUPLE)
		return value.kind != VALUE_LIST && value.kind != VALUE_DICT;
	runtime_check_stack();
	runtime_check_interrupts();
	list_each(item, value)
		if (!value_is_hashable(*item))
			return false;
	return true;
}

/* Equal numbers of any type round to the same double. */
static uint32
hash_number(Value number)
{
	double real = number.kind == VALUE_OBJECT ? exact_to_double(exact_from_number(number))
	                                          : value_to_double(number);

	return real == 0 ? 0 : hash_bytes((const unsigned char *) &real, sizeof(real));
}

uint32
value_hash(Value value)
{
	uint32 hash = value.kind;

	if (value.kind == VALUE_STRING)
		return hash_bytes((const unsigned char *) value.string, (int) value.length);
	if (value_is_number(value))
		return hash_number(value);
	if (value.kind == VALUE_TUPLE)
	{
		runtime_check_stack();
		runtime_check_interrupts();
		list_each(item, value)
			hash = hash_combine(hash, value_hash(*item));
		return hash;
	}
	if (!value_is_hashable(value))
		runtime_raise(FAULT_TYPE,
		              "a value of type %s is unhashable, so cannot be a key or a member of a set",
		              value_type_name(value));
	if (value.kind != VALUE_OBJECT)
		return hash;
	if (value.object->class->hash != NULL)
		return value.object->class->hash(value.object);
	return murmurhash32((uint32) (uintptr_t) value.object);
}
