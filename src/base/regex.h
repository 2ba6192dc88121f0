/*
 * regex.h
 *		Python's regular expressions, matched by PCRE2.
 */
#ifndef XFORM_REGEX_H
#define XFORM_REGEX_H

#include "value/value.h"

/* The values of Python's flags. */
typedef enum RegexFlag
{
	REGEX_IGNORE_CASE = 2,
	REGEX_LOCALE = 4,
	REGEX_MULTILINE = 8,
	REGEX_DOT_ALL = 16,
	REGEX_UNICODE = 32,
	REGEX_VERBOSE = 64,
	REGEX_ASCII = 256
} RegexFlag;

typedef enum RegexAnchor
{
	REGEX_ANYWHERE,
	REGEX_AT_START,
	REGEX_WHOLE
} RegexAnchor;

/* The compiled code is kept in a cache of the process, so this needs no release. */
typedef struct Regex
{
	Value pattern;
	int flags; /* with those that the pattern sets */
	int group_count;
} Regex;

/* In bytes; both are -1 for a group that took no part in the match. */
typedef struct RegexSpan
{
	int start;
	int end;
} RegexSpan;

/* A search for successive matches.  Its bounds may be narrowed before it begins. */
typedef struct RegexScan
{
	Regex regex;
	Value subject;
	int offset;
	int limit; /* the byte at which the subject is taken to end */
	RegexAnchor anchor;

	bool has_begun;
	bool follows_empty_match;
} RegexScan;

/* Raises an error if the pattern is invalid. */
extern Regex regex_compile(Value pattern, int flags);

/* A dict of the named groups' numbers. */
extern Value regex_group_names(Regex regex);

extern RegexScan regex_scan(Regex regex, Value subject, RegexAnchor anchor);

/* The spans of the next match and of its groups, or NULL if there is none. */
extern const RegexSpan *regex_next(RegexScan *scan);

/* The text of a span, or none. */
extern Value regex_span_text(Value subject, RegexSpan span);

/* re.escape() */
extern Value regex_escape(Value text);

/* The pattern in PCRE2's syntax.  Flags that it sets at its start are added to the others. */
extern const char *regex_translate(Value pattern, int *flags);

#endif
