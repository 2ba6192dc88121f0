/*
 * suggest.c
 *		Finding the name that a misspelt one was meant to be.
 */
#include "common/runtime.h"

#include "common/suggest.h"

#define MAX_NAME_LENGTH 255
#define MAX_DISTANCE 3

static bool
same_letter(char a, char b)
{
	return pg_ascii_tolower(a) == pg_ascii_tolower(b);
}

/*
 * The edits from a to b, ignoring case.  Unlike the server's Levenshtein distance, which the
 * client cannot link, this counts the commonest slip, two swapped letters, as one.
 */
static int
edit_distance(const char *a, int a_length, const char *b, int b_length)
{
	int rows[3][MAX_NAME_LENGTH + 1] = {{0}};

	for (int j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (int i = 1; i <= a_length; i++)
	{
		int *row = rows[i % 3];
		const int *above = rows[(i - 1) % 3];
		const int *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (int j = 1; j <= b_length; j++)
		{
			row[j] = Min(above[j], row[j - 1]) + 1;
			row[j] = Min(row[j], above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = Min(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void
suggestion_offer(Suggestion *suggestion, const char *candidate)
{
	int wanted_length = (int) strnlen(suggestion->wanted, MAX_NAME_LENGTH + 1);
	int length = (int) strnlen(candidate, MAX_NAME_LENGTH + 1);
	int allowed =
	    suggestion->closest ? suggestion->distance - 1 : Min(MAX_DISTANCE, wanted_length / 3);
	int distance;

	if (Max(length, wanted_length) > MAX_NAME_LENGTH || abs(length - wanted_length) > allowed)
		return;
	distance = edit_distance(suggestion->wanted, wanted_length, candidate, length);
	if (distance <= allowed)
	{
		suggestion->closest = candidate;
		suggestion->distance = distance;
	}
}

char *
suggestion_hint(const Suggestion *suggestion)
{
	return suggestion->closest ? psprintf("Perhaps you meant \"%s\".", suggestion->closest) : NULL;
}
