/*
 * natural.c
 *		Schoolbook arithmetic, nine decimal digits at a time.
 *
 * The server's numeric type would do, but the client has no such thing.
 */
#include "common/runtime.h"

#include "common/int.h"
#include "value/natural.h"

#define LIMB_DIGITS 9
#define LIMB_BASE 1000000000

/* The least significant limb is first, and the last is not zero. */
struct Natural
{
	int count;
	uint32 limbs[FLEXIBLE_ARRAY_MEMBER];
};

static const uint32 powers_of_ten[LIMB_DIGITS] = {1,      10,      100,      1000,     10000,
                                                  100000, 1000000, 10000000, 100000000};

static Natural *
allocate(int64 count)
{
	Natural *natural;

	if (count > NATURAL_MAX_DIGITS / LIMB_DIGITS + 2)
		runtime_raise(FAULT_LIMIT, "a number may have at most %d digits", NATURAL_MAX_DIGITS);
	runtime_check_interrupts();
	natural = palloc0(sizeof(Natural) + count * sizeof(uint32));
	natural->count = (int) count;
	return natural;
}

static Natural *
trim(Natural *natural)
{
	while (natural->count > 0 && natural->limbs[natural->count - 1] == 0)
		natural->count--;
	return natural;
}

static inline uint32
limb_at(const Natural *natural, int i)
{
	return i < natural->count ? natural->limbs[i] : 0;
}

/* Not trimmed: it has one limb more than the input, and "shift" more again. */
static Natural *
multiply_by_limb(const Natural *natural, uint32 factor, int64 shift)
{
	Natural *product = allocate(natural->count + 1 + shift);
	uint64 carry = 0;

	for (int i = 0; i <= natural->count; i++)
	{
		carry += (uint64) limb_at(natural, i) * factor;
		product->limbs[i + shift] = carry % LIMB_BASE;
		carry /= LIMB_BASE;
	}
	return product;
}

/* Divides in place, and returns the remainder. */
static uint32
divide_by_limb(Natural *natural, uint32 divisor)
{
	uint64 rest = 0;

	for (int i = natural->count - 1; i >= 0; i--)
	{
		rest = rest * LIMB_BASE + natural->limbs[i];
		natural->limbs[i] = rest / divisor;
		rest %= divisor;
	}
	trim(natural);
	return rest;
}

const Natural *
natural_from_uint64(uint64 number)
{
	Natural *natural = allocate(3);

	for (int i = 0; number > 0; number /= LIMB_BASE)
		natural->limbs[i++] = number % LIMB_BASE;
	return trim(natural);
}

const Natural *
natural_from_digits(const char *digits, int count)
{
	Natural *natural = allocate(count / LIMB_DIGITS + 1);

	for (int i = 0; i < count; i++)
		natural->limbs[i / LIMB_DIGITS] +=
		    (digits[count - 1 - i] - '0') * powers_of_ten[i % LIMB_DIGITS];
	return trim(natural);
}

bool
natural_to_uint64(const Natural *natural, uint64 *number)
{
	*number = 0;
	for (int i = natural->count - 1; i >= 0; i--)
		if (pg_mul_u64_overflow(*number, LIMB_BASE, number) ||
		    pg_add_u64_overflow(*number, natural->limbs[i], number))
			return false;
	return true;
}

char *
natural_to_digits(const Natural *natural, int base)
{
	int count = natural_digit_count(natural);
	int room = base == 10 ? count : 4 * count;
	char *first = (char *) palloc0(room + 1) + room;
	Natural *rest;

	if (base == 10)
	{
		for (int i = 0; i < count; i++)
			*--first = (char) ('0' + limb_at(natural, i / LIMB_DIGITS) /
			                             powers_of_ten[i % LIMB_DIGITS] % 10);
		return first;
	}
	rest = multiply_by_limb(natural, 1, 0);
	do
	{
		runtime_check_interrupts();
		*--first = "0123456789abcdefghijklmnopqrstuvwxyz"[divide_by_limb(rest, base)];
	} while (rest->count > 0);
	return first;
}

bool
natural_is_zero(const Natural *natural)
{
	return natural->count == 0;
}

bool
natural_is_odd(const Natural *natural)
{
	return limb_at(natural, 0) % 2 != 0;
}

int
natural_digit_count(const Natural *natural)
{
	int top = Max(natural->count - 1, 0);
	int digits = 1;

	while (digits < LIMB_DIGITS && limb_at(natural, top) >= powers_of_ten[digits])
		digits++;
	return top * LIMB_DIGITS + digits;
}

int
natural_compare(const Natural *a, const Natural *b)
{
	for (int i = Max(a->count, b->count) - 1; i >= 0; i--)
		if (limb_at(a, i) != limb_at(b, i))
			return limb_at(a, i) < limb_at(b, i) ? -1 : 1;
	return 0;
}

const Natural *
natural_add(const Natural *a, const Natural *b)
{
	Natural *sum = allocate(Max(a->count, b->count) + 1);
	uint32 carry = 0;

	for (int i = 0; i < sum->count; i++)
	{
		carry += limb_at(a, i) + limb_at(b, i);
		sum->limbs[i] = carry % LIMB_BASE;
		carry /= LIMB_BASE;
	}
	return trim(sum);
}

/*
 * Adds factor times the natural to the limbs, of which there is one more.  The factor may be
 * negative.  Returns what is carried out of the top: -1 if the result is below zero.
 */
static int64
add_multiple(uint32 *limbs, const Natural *natural, int64 factor)
{
	int64 carry = 0;

	for (int i = 0; i <= natural->count; i++)
	{
		int64 sum = carry + limbs[i] + limb_at(natural, i) * factor;
		int64 limb = sum % LIMB_BASE;

		limbs[i] = (uint32) (limb < 0 ? limb + LIMB_BASE : limb);
		carry = sum / LIMB_BASE - (limb < 0);
	}
	return carry;
}

const Natural *
natural_subtract(const Natural *larger, const Natural *smaller)
{
	Natural *difference = allocate(larger->count);
	uint32 borrow = 0;

	for (int i = 0; i < larger->count; i++)
	{
		uint32 taken = limb_at(smaller, i) + borrow;

		borrow = larger->limbs[i] < taken;
		difference->limbs[i] = larger->limbs[i] + borrow * LIMB_BASE - taken;
	}
	return trim(difference);
}

const Natural *
natural_multiply(const Natural *a, const Natural *b)
{
	Natural *product = allocate(a->count + b->count);

	for (int i = 0; i < b->count; i++)
	{
		runtime_check_interrupts();
		add_multiple(product->limbs + i, a, b->limbs[i]);
	}
	return trim(product);
}

const Natural *
natural_power(const Natural *base, uint64 exponent)
{
	const Natural *power = natural_from_uint64(1);

	for (; exponent > 0; exponent /= 2)
	{
		if (exponent % 2 != 0)
			power = natural_multiply(power, base);
		if (exponent > 1)
			base = natural_multiply(base, base);
	}
	return power;
}

const Natural *
natural_append_zeros(const Natural *natural, int64 zeros)
{
	if (zeros == 0 || natural->count == 0)
		return natural;
	return trim(multiply_by_limb(natural, powers_of_ten[zeros % LIMB_DIGITS], zeros / LIMB_DIGITS));
}

/* Knuth's algorithm D. */
const Natural *
natural_divide(const Natural *dividend, const Natural *divisor, const Natural **remainder)
{
	/* With the divisor's top limb scaled up, a guess from the top limbs is at most 2 too large. */
	int width = divisor->count;
	uint32 scale = LIMB_BASE / (divisor->limbs[width - 1] + 1);
	Natural *rest = multiply_by_limb(dividend, scale, 0);
	Natural *quotient = allocate(Max(rest->count - width, 0));

	divisor = trim(multiply_by_limb(divisor, scale, 0));
	for (int i = quotient->count - 1; i >= 0; i--)
	{
		uint32 *window = rest->limbs + i;
		int64 top = (int64) window[width] * LIMB_BASE + window[width - 1];
		int64 guess = Min(top / divisor->limbs[width - 1], LIMB_BASE - 1);

		runtime_check_interrupts();
		for (int64 carry = add_multiple(window, divisor, -guess); carry < 0; guess--)
			carry += add_multiple(window, divisor, 1);
		quotient->limbs[i] = (uint32) guess;
	}
	divide_by_limb(rest, scale);
	*remainder = rest;
	return trim(quotient);
}
