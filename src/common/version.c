/*
 * version.c
 *		Ordering versions.
 */
#include "common/runtime.h"

#include <ctype.h>

#include "common/version.h"

#define OPERATOR_CHARACTERS "<>= "
#define VERSION_PARTS 3

typedef struct Version
{
	long parts[VERSION_PARTS];
	const char *prerelease; /* empty for a release */
} Version;

static Version
read_version(const char *text)
{
	const char *next = text + strspn(text, OPERATOR_CHARACTERS);
	Version version;

	for (int i = 0; i < VERSION_PARTS; i++)
	{
		char *end;

		if ((i > 0 && *next++ != '.') || !isdigit((unsigned char) *next))
			runtime_raise(
			    FAULT_VALUE,
			    "\"%s\" is not a version such as \"1.3.0\" or a bound such as \">=1.3.0\"", text);
		version.parts[i] = strtol(next, &end, 10);
		next = end;
	}
	next += *next == '-';
	version.prerelease = pnstrdup(next, strcspn(next, "+ "));
	return version;
}

/* Runs of digits compare as numbers, so that rc10 follows rc9. */
static int
compare_prereleases(const char *a, const char *b)
{
	if (*a == '\0' || *b == '\0')
		return (*a == '\0') - (*b == '\0');
	for (; *a != '\0'; a++, b++)
	{
		int longer = (int) strspn(a, "0123456789") - (int) strspn(b, "0123456789");

		if (longer != 0 && isdigit((unsigned char) *a) && isdigit((unsigned char) *b))
			return longer;
		if (*a != *b)
			break;
	}
	return *a - *b;
}

int
version_compare(const char *a, const char *b)
{
	Version first = read_version(a);
	Version second = read_version(b);

	for (int i = 0; i < VERSION_PARTS; i++)
		if (first.parts[i] != second.parts[i])
			return first.parts[i] < second.parts[i] ? -1 : 1;
	return compare_prereleases(first.prerelease, second.prerelease);
}

bool
version_is_prerelease(const char *version_or_bound)
{
	return read_version(version_or_bound).prerelease[0] != '\0';
}

bool
version_satisfies(const char *version, const char *bound)
{
	int order = version_compare(version, bound);

	if (strpbrk(bound, "<>") == NULL)
		return order == 0;
	return strchr(bound, order < 0 ? '<' : order > 0 ? '>' : '=') != NULL;
}
