/*
 * yaml.h
 *		Values to and from YAML, as PyYAML's safe loader and dumper have them.
 */
#ifndef XFORM_VALUE_YAML_H
#define XFORM_VALUE_YAML_H

#include "value/value.h"

/*
 * Reads one document; an empty one is none.  Dicts and lists remember their lines, and an alias
 * gives a copy of its anchor.  Errors cite path, which may be NULL, and the line.
 */
extern Value value_from_yaml(const char *text, const char *path);

/* The same, but undefined if the text is not YAML. */
extern Value value_try_from_yaml(const char *text);

extern char *value_to_yaml(Value value, bool sort_keys);

#endif
