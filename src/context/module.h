/*
 * module.h
 *		What the files that implement Python's modules share.
 */
#ifndef XFORM_MODULE_H
#define XFORM_MODULE_H

#include "base/regex.h"
#include "value/object.h"

typedef struct ModuleMember
{
	const char *name;
	Value value;
} ModuleMember;

/* A module, or one of its classes.  Each table may be NULL, and ends with a NULL name. */
typedef struct Module
{
	Object object;
	Builtin constructor; /* of a class */
	const Builtin *functions;
	const ModuleMember *members;
	const ObjectClass *instances; /* whose methods a class offers too, unbound */
} Module;

extern const ObjectClass module_class;
extern const ObjectClass module_type_class;

/* For the value of a member. */
#define STATIC_OBJECT(variable)                                                                    \
	{                                                                                              \
		.kind = VALUE_OBJECT, .object = &(variable).object                                         \
	}

extern Module datetime_module;
extern Module itertools_module;
extern Module pytz_module;
extern Module re_module;

/* Undefined if there is none of that name. */
extern Value module_member(const ModuleMember *members, const char *name);

/* datetime.strptime() */
extern Value module_strptime(Value text, Value format);

/* re.Match.  The scan is as it was before the match. */
extern Value match_create(Value pattern, const RegexScan *scan, const RegexSpan *spans);

/* The replacement text of re.sub() as a list of strings and group numbers, and its use. */
extern Value match_parse_template(Regex regex, Value template);
extern void match_expand(StringInfo out, Value parts, Value subject, const RegexSpan *spans);

#endif
