/*
 * pack.h
 *		Structs to and from bytes or dicts, driven by a table of their fields.
 */
#ifndef XFORM_PACK_H
#define XFORM_PACK_H

#include "value/value.h"

typedef enum PackedKind
{
	FIELD_INT, /* or an enum */
	FIELD_INT64,
	FIELD_STRING, /* may be NULL */
	FIELD_VALUE
} PackedKind;

/* A row with a NULL name ends a table. */
typedef struct PackedField
{
	const char *name;
	PackedKind kind;
	size_t offset;
} PackedField;

#define FIELD(type, member, kind)                                                                  \
	{                                                                                              \
#member, FIELD_##kind, offsetof(type, member)                                              \
	}

/* Neither direction copies strings or containers. */
extern Value fields_to_dict(const PackedField *fields, const void *record);
extern void fields_from_dict(const PackedField *fields, void *record, Value dict);

#endif
