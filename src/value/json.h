/*
 * json.h
 *		Values to and from JSON, as Python's json module has them.
 */
#ifndef XFORM_JSON_H
#define XFORM_JSON_H

#include "value/value.h"

typedef struct JsonStyle
{
	bool sort_keys;
	bool ascii_only;
	bool indented;
	int indent;
} JsonStyle;

extern char *value_to_json(Value value, JsonStyle style);

/* Undefined if the text is not JSON. */
extern Value value_from_json(const char *text);

#endif
