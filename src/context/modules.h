/*
 * modules.h
 *		The Python modules that dbt offers to templates: datetime, pytz, re and itertools.
 */
#ifndef XFORM_MODULES_H
#define XFORM_MODULES_H

#include "value/value.h"

/* The context's "modules".  It is immutable and static, so it costs nothing to ask for. */
extern Value modules_value(void);

#endif
