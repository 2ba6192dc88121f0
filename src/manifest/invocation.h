/*
 * invocation.h
 *		One command: what was asked, of which project, against which target.
 */
#ifndef XFORM_INVOCATION_H
#define XFORM_INVOCATION_H

#include "common/options.h"
#include "datatype/timestamp.h"
#include "value/value.h"

typedef struct Target
{
	const char *name;
	const char *database;
	const char *schema;
	const char *user;        /* the project's owner */
	const char *timezone;    /* or NULL */
	const char *search_path; /* or NULL */
	int threads;
} Target;

typedef struct Invocation
{
	const char *project; /* its name in xform.projects */
	const Options *options;
	Target target;
	Value vars; /* the target's, overridden by the command's */
	Value env;  /* likewise */
	const char *invocation_id;
	TimestampTz started_at;
	int64 run_id; /* 0 for a command that changes nothing */
} Invocation;

/*
 * A copy in which the "flags" of dbt_project.yml fill in the options that were not given.  Raises
 * on a bad flag, and on bad warn_error_options from either place.
 */
extern Invocation *invocation_with_flags(const Invocation *invocation, Value flags);

extern Value invocation_to_value(const Invocation *invocation);
extern Invocation *invocation_from_value(Value value);

/*
 * Warns, citing the place if it has a path; or raises or stays silent, if warn_error or
 * warn_error_options say so for this event, which is dbt's name for the warning.
 */
extern void invocation_warn(const Invocation *invocation, const char *event, Place place,
                            const char *format, ...) pg_attribute_printf(4, 5);

/* The hint is a full sentence, or NULL. */
extern void invocation_warn_with_hint(const Invocation *invocation, const char *event, Place place,
                                      const char *hint, const char *message);

/* For what is reported as a status instead, such as a test's "LogTestResult". */
extern bool invocation_warning_is_error(const Invocation *invocation, const char *event);
extern bool invocation_warning_is_silenced(const Invocation *invocation, const char *event);

#endif
