/*
 * entry.h
 *		Walking YAML with its line numbers, and checking it against tables of fields.
 */
#ifndef XFORM_ENTRY_H
#define XFORM_ENTRY_H

#include "load/loader.h"
#include "manifest/config.h"

/* What is missing is undefined, and has the place of what should hold it. */
extern Entry entry_get(Entry mapping, const char *key);
extern Entry entry_member(Entry mapping, const DictEntry *member);
extern Entry entry_at(Entry list, int index);

/* NULL unless the key holds text. */
extern const char *entry_text(Entry mapping, const char *key);

/* Sets a key of a dict, to none if the entry is missing, and remembers the line. */
extern void entry_put(Value into, const char *key, Entry entry);

/* Copies these keys, whose array ends with NULL, to a dict, where the mapping sets them. */
extern void entry_copy_keys(Value into, Entry mapping, const char *const *keys);

/*
 * The value as the field wants it ("true" as a bool, one tag as a list), with its members
 * checked.  If it does not fit, notes a problem and returns undefined.
 */
extern Value entry_conform(Loader *loader, Entry entry, const Field *field);

/*
 * Makes a mapping fit the fields, in place, so that its reader can trust their shapes: what does
 * not fit is reported and dropped, and fallbacks are filled in.  Other keys stay, with a warning.
 * False if a required field is lacking.
 */
extern bool entry_check(Loader *loader, Entry mapping, const Field *fields);

/* The same for an item of a list, which must be a mapping of the field's members. */
extern bool entry_check_item(Loader *loader, Entry item, const Field *field);

#endif
