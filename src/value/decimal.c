/*
 * decimal.c
 *		Python's Decimal, in which query results give their numbers.
 */
#include "common/runtime.h"

#include "value/decimal.h"
#include "value/exact.h"
#include "value/format.h"
#include "value/number.h"
#include "value/text.h"

/* Python's default context. */
#define PRECISION 28
#define LARGEST_MAGNITUDE 999999

/* Roots, logarithms and powers are worked out to this many digits, and then rounded. */
#define WORKING_PRECISION 60

#define EXACT_OF(object) (((ExactObject *) (object))->exact)

static NO_RETURN void
raise_invalid(const char *operation)
{
	runtime_raise(FAULT_VALUE, "invalid decimal operation: %s", operation);
}

static Value
decimal_of(Exact exact)
{
	return exact_to_object(&decimal_class, exact);
}

/* The result of an operation, which unlike a literal is rounded. */
static Value
decimal_result(Exact exact)
{
	if (llabs(exact_magnitude(exact)) > LARGEST_MAGNITUDE)
		raise_invalid("the result is out of range");
	return decimal_of(exact_round(exact, PRECISION));
}

Value
value_decimal(const char *text)
{
	Exact exact;

	if (!exact_parse(value_string(text), &exact) || llabs(exact.exponent) > LARGEST_MAGNITUDE)
		return UNDEFINED;
	return decimal_of(exact);
}

/* As in Python, decimals mix with integers but not with floats. */
static bool
is_operand(Value value)
{
	return value_is_number(value) && value.kind != VALUE_FLOAT;
}

static Exact
operand_of(Value value)
{
	if (!is_operand(value))
		value_raise_expected(value, "a decimal or an integer");
	return exact_from_number(value);
}

static Exact
multiply_closely(Exact a, Exact b)
{
	Exact product = exact_round(exact_multiply(a, b), WORKING_PRECISION);

	if (llabs(product.exponent) > 2 * (int64) LARGEST_MAGNITUDE)
		raise_invalid("the result is out of range");
	return product;
}

static Exact
whole_power(Exact base, uint64 exponent)
{
	Exact power = exact_from_int(1);

	for (; exponent > 0; exponent /= 2)
	{
		if (exponent % 2 != 0)
			power = multiply_closely(power, base);
		if (exponent > 1)
			base = multiply_closely(base, base);
	}
	return power;
}

/* Taylor's series, on an argument halved until it is small. */
static Exact
exponential(Exact x)
{
	Exact sum = exact_from_int(1);
	Exact term = sum;
	uint64 divisor = 1;

	if (exact_magnitude(x) > 7)
		raise_invalid("the result is out of range");
	for (; !exact_is_zero(x) && exact_magnitude(x) > -2; divisor *= 2)
		x = exact_divide(x, exact_from_int(2), WORKING_PRECISION);
	for (int n = 1;; n++)
	{
		term = exact_divide(exact_multiply(term, x), exact_from_int(n), WORKING_PRECISION);
		if (exact_is_zero(term) || exact_magnitude(term) < -WORKING_PRECISION)
			return whole_power(sum, divisor);
		sum = exact_add(sum, term);
	}
}

/* Halley's method triples the correct digits of its guess at each step. */
static Exact
logarithm(Exact x)
{
	Exact guess =
	    exact_multiply(exact_from_int(exact_magnitude(x)), exact_from_shortest(2.302585092994046));

	if (x.negative || exact_is_zero(x))
		raise_invalid("logarithm of a number that is not positive");
	for (int step = 0; step < 6; step++)
	{
		Exact power = exponential(guess);
		Exact error =
		    exact_divide(exact_add(x, exact_negate(power)), exact_add(x, power), WORKING_PRECISION);

		guess = exact_round(exact_add(guess, exact_add(error, error)), WORKING_PRECISION);
	}
	return exact_is_zero(guess) ? exact_from_int(0) : guess;
}

/* Drops the error of an approximation, so that 4 ** 0.5 is not 1.999... */
static Exact
settle(Exact approximation, int64 ideal_exponent)
{
	if (exact_is_zero(approximation))
		return exact_from_int(0);
	return exact_trim(exact_round(approximation, PRECISION + 12), ideal_exponent);
}

static Exact
power(Exact base, Exact exponent)
{
	Exact whole = exact_rescale(exponent, 0, ROUND_DOWN);
	uint64 times;

	if (exact_is_zero(base))
	{
		if (exact_is_zero(exponent) || exponent.negative)
			raise_invalid("zero raised to a power that is not positive");
		return exact_from_int(0);
	}
	if (exact_compare(whole, exponent) != 0 || !natural_to_uint64(whole.coefficient, &times))
		return exponential(multiply_closely(logarithm(base), exponent));
	if (exponent.negative)
		return exact_divide(exact_from_int(1), whole_power(base, times), PRECISION);
	return whole_power(base, times);
}

/* With an infinity or NaN, only the signs of the operands matter, and floats know the rules. */
static Value
operate_on_special(Operator op, Exact a, Exact b)
{
	Value outcome =
	    value_operate(op, value_float(exact_to_double(a)), value_float(exact_to_double(b)));
	Exact result = exact_from_number(outcome);

	if (result.kind == EXACT_NAN && a.kind != EXACT_NAN && b.kind != EXACT_NAN)
		raise_invalid("the result is not a number");
	return decimal_result(result);
}

static Value
decimal_operate(Operator op, Value first, Value second)
{
	Exact a;
	Exact b;
	Exact quotient;
	Exact remainder;

	if (!is_operand(first) || !is_operand(second))
		return UNDEFINED;
	a = exact_from_number(first);
	b = exact_from_number(second);
	if (a.kind != EXACT_FINITE || b.kind != EXACT_FINITE)
		return operate_on_special(op, a, b);
	if (operator_divides(op) && exact_is_zero(b))
		number_raise_division_by_zero();
	switch (op)
	{
		case OPERATOR_ADD:
			return decimal_result(exact_add(a, b));
		case OPERATOR_SUBTRACT:
			return decimal_result(exact_add(a, exact_negate(b)));
		case OPERATOR_MULTIPLY:
			return decimal_result(exact_multiply(a, b));
		case OPERATOR_DIVIDE:
			return decimal_result(exact_divide(a, b, PRECISION));
		case OPERATOR_FLOOR_DIVIDE:
		case OPERATOR_MODULO:
			quotient = exact_divide_whole(a, b, &remainder);
			if (natural_digit_count(quotient.coefficient) > PRECISION)
				raise_invalid("the quotient has too many digits");
			return decimal_result(op == OPERATOR_MODULO ? remainder : quotient);
		case OPERATOR_POWER:
			return decimal_result(power(a, b));
	}
	pg_unreachable();
}

static Rounding
rounding_named(Value name)
{
	static const char *const names[] = {
	    [ROUND_HALF_EVEN] = "ROUND_HALF_EVEN", [ROUND_HALF_UP] = "ROUND_HALF_UP",
	    [ROUND_HALF_DOWN] = "ROUND_HALF_DOWN", [ROUND_UP] = "ROUND_UP",
	    [ROUND_DOWN] = "ROUND_DOWN",           [ROUND_CEILING] = "ROUND_CEILING",
	    [ROUND_FLOOR] = "ROUND_FLOOR",
	};

	if (value_is_absent(name))
		return ROUND_HALF_EVEN;
	for (Size i = 0; i < lengthof(names); i++)
		if (value_equals(name, value_string(names[i])))
			return (Rounding) i;
	runtime_raise(FAULT_UNSUPPORTED, "rounding mode %s is not supported", value_to_repr(name));
}

Value
decimal_quantize(Value decimal, int64 exponent, Value rounding)
{
	Exact exact = EXACT_OF(decimal.object);

	if (exact.kind == EXACT_NAN)
		return decimal;
	exact = exact_rescale(exact, exponent, rounding_named(rounding));
	if (exact.kind == EXACT_INFINITE || natural_digit_count(exact.coefficient) > PRECISION)
		raise_invalid("the rounded number has too many digits");
	return decimal_result(exact);
}

static Value
method_as_tuple(Render *render, const Value *args)
{
	Exact exact = EXACT_OF(args[0].object);
	Value digits = value_tuple(0, NULL);
	Value exponent = value_int(exact.exponent);

	if (exact.kind != EXACT_NAN)
		for (const char *digit = natural_to_digits(exact.coefficient, 10); *digit; digit++)
			list_push(digits, value_int(*digit - '0'));
	if (exact.kind != EXACT_FINITE)
		exponent = value_string(exact.kind == EXACT_NAN ? "n" : "F");
	return value_named_tuple("DecimalTuple", "sign digits exponent",
	                         (Value[]){value_int(exact.negative), digits, exponent});
}

static Value
method_quantize(Render *render, const Value *args)
{
	return decimal_quantize(args[0], operand_of(args[1]).exponent, args[2]);
}

static Value
method_to_integral(Render *render, const Value *args)
{
	Exact exact = EXACT_OF(args[0].object);

	return decimal_of(exact_rescale(exact, Max(exact.exponent, 0), rounding_named(args[1])));
}

static Value
method_normalize(Render *render, const Value *args)
{
	Exact exact = exact_round(EXACT_OF(args[0].object), PRECISION);

	if (natural_is_zero(exact.coefficient))
		return decimal_of(exact_rescale(exact, 0, ROUND_DOWN));
	return decimal_of(exact_trim(exact, LARGEST_MAGNITUDE));
}

static Value
method_scaleb(Render *render, const Value *args)
{
	Exact exact = EXACT_OF(args[0].object);

	exact.exponent += value_to_int(exact_to_integer(operand_of(args[1]), ROUND_DOWN));
	return decimal_result(exact);
}

static Value
method_sqrt(Render *render, const Value *args)
{
	Exact x = EXACT_OF(args[0].object);
	int64 ideal_exponent = (x.exponent - (x.exponent < 0)) / 2;

	if (natural_is_zero(x.coefficient))
		return decimal_of(exact_rescale(x, ideal_exponent, ROUND_DOWN));
	return decimal_result(settle(power(x, exact_from_shortest(0.5)), ideal_exponent));
}

static Exact
finite_argument(Value decimal)
{
	if (EXACT_OF(decimal.object).kind != EXACT_FINITE)
		raise_invalid("the number is not finite");
	return EXACT_OF(decimal.object);
}

static Value
method_exp(Render *render, const Value *args)
{
	return decimal_result(exponential(finite_argument(args[0])));
}

static Value
method_ln(Render *render, const Value *args)
{
	return decimal_result(logarithm(finite_argument(args[0])));
}

static Value
method_log10(Render *render, const Value *args)
{
	Exact natural = logarithm(finite_argument(args[0]));

	return decimal_result(
	    settle(exact_divide(natural, logarithm(exact_from_int(10)), WORKING_PRECISION), 0));
}

static Value
method_adjusted(Render *render, const Value *args)
{
	return value_int(exact_magnitude(EXACT_OF(args[0].object)));
}

static Value
method_compare(Render *render, const Value *args)
{
	return decimal_of(exact_from_int(value_compare(args[0], args[1])));
}

static Value
method_max(Render *render, const Value *args)
{
	return decimal_result(operand_of(args[value_precedes(args[0], args[1], false)]));
}

static Value
method_min(Render *render, const Value *args)
{
	return decimal_result(operand_of(args[value_precedes(args[1], args[0], false)]));
}

static Value
method_copy_abs(Render *render, const Value *args)
{
	Exact exact = EXACT_OF(args[0].object);

	exact.negative = false;
	return decimal_of(exact);
}

static Value
method_copy_negate(Render *render, const Value *args)
{
	return decimal_of(exact_negate(EXACT_OF(args[0].object)));
}

static Value
method_is_finite(Render *render, const Value *args)
{
	return value_bool(EXACT_OF(args[0].object).kind == EXACT_FINITE);
}

static Value
method_is_infinite(Render *render, const Value *args)
{
	return value_bool(EXACT_OF(args[0].object).kind == EXACT_INFINITE);
}

static Value
method_is_nan(Render *render, const Value *args)
{
	return value_bool(EXACT_OF(args[0].object).kind == EXACT_NAN);
}

static Value
method_is_signed(Render *render, const Value *args)
{
	return value_bool(EXACT_OF(args[0].object).negative);
}

static Value
method_is_zero(Render *render, const Value *args)
{
	return value_bool(exact_is_zero(EXACT_OF(args[0].object)));
}

static const Builtin decimal_methods[] = {
    {"adjusted", "self", method_adjusted},
    {"as_tuple", "self", method_as_tuple},
    {"compare", "self, other", method_compare},
    {"copy_abs", "self", method_copy_abs},
    {"copy_negate", "self", method_copy_negate},
    {"exp", "self", method_exp},
    {"is_finite", "self", method_is_finite},
    {"is_infinite", "self", method_is_infinite},
    {"is_nan", "self", method_is_nan},
    {"is_signed", "self", method_is_signed},
    {"is_zero", "self", method_is_zero},
    {"ln", "self", method_ln},
    {"log10", "self", method_log10},
    {"max", "self, other", method_max},
    {"min", "self, other", method_min},
    {"normalize", "self", method_normalize},
    {"quantize", "self, exp, rounding=none", method_quantize},
    {"scaleb", "self, other", method_scaleb},
    {"sqrt", "self", method_sqrt},
    {"to_integral", "self, rounding=none", method_to_integral},
    {"to_integral_exact", "self, rounding=none", method_to_integral},
    {"to_integral_value", "self, rounding=none", method_to_integral},
    {NULL},
};

static bool
decimal_is_true(Object *self)
{
	return !exact_is_zero(EXACT_OF(self));
}

static void
decimal_print(StringInfo out, Object *self)
{
	format_value(out, value_object(self), "G");
}

static void
decimal_repr(StringInfo out, Object *self)
{
	appendStringInfo(out, "Decimal('%s')", value_to_cstring(value_object(self)));
}

static Value
decimal_negate(Object *self)
{
	Exact exact = EXACT_OF(self);

	exact.negative = !exact.negative && !exact_is_zero(exact) && exact.kind != EXACT_NAN;
	return decimal_result(exact);
}

static Value
decimal_to_parts(Object *self)
{
	return value_to_string(value_object(self));
}

static Value
decimal_from_parts(Value parts)
{
	Exact exact;

	exact_parse(parts, &exact);
	return decimal_of(exact);
}

const ObjectClass decimal_class = {
    .name = "Decimal",
    .methods = decimal_methods,
    .is_true = decimal_is_true,
    .print = decimal_print,
    .repr = decimal_repr,
    .operate = decimal_operate,
    .negate = decimal_negate,
    .to_parts = decimal_to_parts,
    .from_parts = decimal_from_parts,
};
