/*
 * regex.c
 *		PCRE2, kept within the server's memory contexts and open to a cancel.
 *
 * No error is raised while the library is running.
 */
#include "postgres.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/regex.h"
#include "value/text.h"

#define CACHE_SLOTS 128

/* For the attempt at one position of the subject. */
#define MATCH_LIMIT 10000000
#define HEAP_LIMIT_KB (128 * 1024)

/* A compiled pattern.  It and all that it refers to live in its own context. */
typedef struct Program
{
	MemoryContext memory;
	int given_flags;
	Regex regex;
	pcre2_code *code;
	pcre2_general_context *allocator;
	pcre2_match_context *limits;
} Program;

/* A pattern has one slot, which it takes from any other. */
static Program *cache[CACHE_SLOTS];

static void *
allocate(PCRE2_SIZE size, void *memory)
{
	return MemoryContextAllocExtended(memory, size, MCXT_ALLOC_NO_OOM | MCXT_ALLOC_HUGE);
}

static void
release(void *pointer, void *memory)
{
	if (pointer != NULL)
		pfree(pointer);
}

static void *
check_allocated(void *pointer)
{
	if (pointer == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	return pointer;
}

/* Called at each step of a match.  The caller deals with the interrupt, and tries again. */
static int
stop_for_interrupt(pcre2_callout_block *block, void *arg)
{
	return (QueryCancelPending || ProcDiePending) && INTERRUPTS_CAN_BE_PROCESSED()
	           ? PCRE2_ERROR_CALLOUT
	           : 0;
}

static const char *
error_text(int code)
{
	PCRE2_UCHAR text[256];

	pcre2_get_error_message(code, text, sizeof(text));
	return pstrdup((const char *) text);
}

static uint32
compile_options(int flags)
{
	if ((flags & REGEX_LOCALE) || ((flags & REGEX_ASCII) && (flags & REGEX_UNICODE)))
		runtime_raise(
		    FAULT_VALUE,
		    "a regular expression cannot have the flag LOCALE, or both ASCII and UNICODE");
	return PCRE2_UTF | PCRE2_ALT_CIRCUMFLEX | (flags & REGEX_ASCII ? 0 : PCRE2_UCP) |
	       (flags & REGEX_IGNORE_CASE ? PCRE2_CASELESS : 0) |
	       (flags & REGEX_MULTILINE ? PCRE2_MULTILINE : 0) |
	       (flags & REGEX_DOT_ALL ? PCRE2_DOTALL : 0) |
	       (flags & REGEX_VERBOSE ? PCRE2_EXTENDED : 0);
}

static pcre2_code *
compile_code(const Program *program, const char *source, uint32 options, int *error)
{
	PCRE2_SIZE error_offset;

	return pcre2_compile((PCRE2_SPTR) source, PCRE2_ZERO_TERMINATED, options, error, &error_offset,
	                     check_allocated(pcre2_compile_context_create(program->allocator)));
}

/* The program's context is a child of the current one, so that an error here leaks nothing. */
static Program *
compile_program(Value pattern, int given_flags)
{
	int flags = given_flags;
	const char *source = psprintf("(*LF)(?C)%s", regex_translate(pattern, &flags));
	uint32 options = compile_options(flags);
	MemoryContext memory =
	    AllocSetContextCreate(CurrentMemoryContext, "xform regex", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Program *program = palloc0(sizeof(Program));
	uint32 group_count;
	int error;

	program->memory = memory;
	program->given_flags = given_flags;
	program->regex =
	    (Regex){value_copy(pattern), flags & REGEX_ASCII ? flags : flags | REGEX_UNICODE};
	MemoryContextSwitchTo(caller);

	program->allocator = check_allocated(pcre2_general_context_create(allocate, release, memory));
	program->code = compile_code(program, source, options | PCRE2_AUTO_CALLOUT, &error);

	/* With no room for a callout at each step, it has the one at each position of the subject. */
	if (program->code == NULL && error == PCRE2_ERROR_PATTERN_TOO_LARGE)
		program->code = compile_code(program, source, options, &error);
	if (program->code == NULL)
		runtime_raise(FAULT_SYNTAX, "invalid regular expression %s: %s", value_to_repr(pattern),
		              error_text(error));
	pcre2_pattern_info(program->code, PCRE2_INFO_CAPTURECOUNT, &group_count);
	program->regex.group_count = (int) group_count;

	program->limits = check_allocated(pcre2_match_context_create(program->allocator));
	pcre2_set_match_limit(program->limits, MATCH_LIMIT);
	pcre2_set_heap_limit(program->limits, HEAP_LIMIT_KB);
	pcre2_set_callout(program->limits, stop_for_interrupt, NULL);
	return program;
}

/* The result lasts until the next call. */
static const Program *
find_program(Value pattern, int flags)
{
	Program **slot = &cache[(value_hash(pattern) + (flags & ~REGEX_UNICODE)) % CACHE_SLOTS];
	Program *program = *slot;

	if (program != NULL && (program->given_flags == flags || program->regex.flags == flags) &&
	    value_equals(program->regex.pattern, pattern))
		return program;
	program = compile_program(pattern, flags);
	MemoryContextSetParent(program->memory, TopMemoryContext);
	if (*slot != NULL)
		MemoryContextDelete((*slot)->memory);
	*slot = program;
	return program;
}

Regex
regex_compile(Value pattern, int flags)
{
	Regex regex = find_program(string_require(pattern, "the pattern"), flags)->regex;

	regex.pattern = pattern;
	return regex;
}

Value
regex_group_names(Regex regex)
{
	const pcre2_code *code = find_program(regex.pattern, regex.flags)->code;
	Value names = value_dict();
	Value pairs;
	PCRE2_SPTR entry;
	uint32 count;
	uint32 entry_size;

	pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, &entry);
	pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &count);
	pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);

	/* Each entry is a number in two bytes, then a name.  They are sorted by name. */
	for (; count > 0; count--, entry += entry_size)
		dict_set(names, pstrdup((const char *) entry + 2), value_int(entry[0] << 8 | entry[1]));
	pairs = dict_pairs(names);
	list_sort_by(pairs, dict_values(names), false);
	return value_to_dict(pairs);
}

RegexScan
regex_scan(Regex regex, Value subject, RegexAnchor anchor)
{
	string_require(subject, "the text to match");
	return (RegexScan){
	    .regex = regex, .subject = subject, .limit = (int) subject.length, .anchor = anchor};
}

static uint32
match_options(const RegexScan *scan)
{
	return (scan->anchor != REGEX_ANYWHERE ? PCRE2_ANCHORED : 0) |
	       (scan->anchor == REGEX_WHOLE ? PCRE2_ENDANCHORED : 0) |
	       (scan->has_begun ? PCRE2_NO_UTF_CHECK : 0) |
	       (scan->follows_empty_match ? PCRE2_NOTEMPTY_ATSTART : 0);
}

/* Returns PCRE2's outcome, and fills in the spans if that is a match. */
static int
try_match(const RegexScan *scan, RegexSpan *spans)
{
	const Program *program = find_program(scan->regex.pattern, scan->regex.flags);
	pcre2_match_data *data =
	    check_allocated(pcre2_match_data_create_from_pattern(program->code, program->allocator));
	const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(data);
	int outcome = pcre2_match(program->code, (PCRE2_SPTR) scan->subject.string, scan->limit,
	                          scan->offset, match_options(scan), data, program->limits);

	for (int group = 0; group <= scan->regex.group_count; group++, offsets += 2)
	{
		bool is_set = group < outcome && offsets[0] != PCRE2_UNSET;

		spans[group] =
		    is_set ? (RegexSpan){(int) offsets[0], (int) offsets[1]} : (RegexSpan){-1, -1};
	}
	pcre2_match_data_free(data);
	return outcome;
}

const RegexSpan *
regex_next(RegexScan *scan)
{
	RegexSpan *spans = palloc((scan->regex.group_count + 1) * sizeof(RegexSpan));
	int outcome = scan->offset <= scan->limit ? PCRE2_ERROR_CALLOUT : PCRE2_ERROR_NOMATCH;

	while (outcome == PCRE2_ERROR_CALLOUT)
	{
		runtime_check_interrupts();
		outcome = try_match(scan, spans);
	}
	if (outcome == PCRE2_ERROR_NOMATCH)
		return NULL;
	if (outcome < 0)
		runtime_raise_with_hint(
		    FAULT_LIMIT, "Repetition within repetition, as in (a+)+, can make matching very slow.",
		    "regular expression %s failed: %s", value_to_repr(scan->regex.pattern),
		    error_text(outcome));
	scan->has_begun = true;
	scan->follows_empty_match = spans[0].start == spans[0].end;
	scan->offset = spans[0].end;
	return spans;
}

Value
regex_span_text(Value subject, RegexSpan span)
{
	return span.start < 0 ? NONE : string_cut(subject, span.start, span.end);
}
