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
extern void value_append_json(StringInfo out, Value value); /* in the default style */

/* Undefined if the text is not JSON. */
extern Value value_from_json(const char *text);

/*
 * Reads only the members whose keys the dict has; each of its values says likewise what is wanted
 * of that member, and none stands for all.
 */
extern Value value_from_part_of_json(const char *text, Value wanted);

/*
 * For reading a large document a part at a time: the value at an offset, and a dict of the offsets
 * of an object's members.  Both are undefined if the offset is, or if no such thing is there.
 */
extern Value value_from_json_at(const char *text, Value offset);
extern Value value_json_offsets(const char *text, Value offset);

#endif
