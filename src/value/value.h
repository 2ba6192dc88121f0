/*
 * value.h
 *		The dynamic value of templates, YAML and JSON, with Python's semantics.
 *
 * A Value is passed by copy.  Strings are immutable UTF-8 and end in NUL; lists, dicts and
 * objects are shared by reference, as in Python.  Everything is palloc'd in the current memory
 * context and never freed piecemeal, so value_copy() what must outlive it, and hand a template
 * only a copy of a container that lives longer than the render.  A container grows into the
 * current context too, and pointers to its old items stay readable.
 */
#ifndef XFORM_VALUE_H
#define XFORM_VALUE_H

#include "common/runtime.h"

typedef enum ValueKind
{
	VALUE_UNDEFINED = 0, /* so zeroed memory holds undefined values */
	VALUE_NONE,
	VALUE_BOOL,
	VALUE_INT,
	VALUE_FLOAT,
	VALUE_STRING,
	VALUE_LIST,
	VALUE_TUPLE,
	VALUE_DICT,
	VALUE_OBJECT
} ValueKind;

typedef struct ValueList ValueList;
typedef struct ValueDict ValueDict;
typedef struct Object Object;

typedef struct Value
{
	uint8 kind;    /* a ValueKind */
	uint8 flags;   /* those below; the upper four bits are the template engine's */
	uint32 length; /* of a string, in bytes */
	union
	{
		bool boolean;
		int64 integer;
		double real;
		const char *string; /* for an undefined value, the name that was missing, or NULL */
		ValueList *list;    /* lists and tuples */
		ValueDict *dict;
		Object *object;
	};
} Value;

/* Marks a string that is safe to write into HTML: markupsafe's Markup. */
#define VALUE_MARKUP 0x01

/* Marks a string that may still grow; see draft.h. */
#define VALUE_DRAFT 0x02

struct ValueList
{
	int count;
	int capacity;
	Value *items;
	int *lines;  /* of each item, if read from YAML */
	bool shared; /* some items are another list's too, so are copied before they change */
	bool watched;
};

typedef struct DictEntry
{
	Value key;
	Value value;
	uint32 hash;
	int line; /* of the key if read from YAML, else 0 */
} DictEntry;

/* Entries are in insertion order.  Read them through dict_entries(), which closes any holes. */
struct ValueDict
{
	int count;
	int capacity;
	DictEntry *entries;
	int *buckets; /* NULL while the dict is small enough to scan */
	int holes;    /* left among the entries by removals, and not in the count */
	bool watched;
};

/* Called before a list or dict that is watched changes.  New ones and copies are not watched. */
extern void (*value_write_hook)(Value container);

#define UNDEFINED ((Value){.kind = VALUE_UNDEFINED})
#define NONE ((Value){.kind = VALUE_NONE})

/* Loops over a list or tuple, and over a dict.  A value of another kind counts as empty. */
#define list_each(item, sequence)                                                                  \
	for (const Value *item = list_items(sequence), *item##_end = item + list_count(sequence);      \
	     item < item##_end; item++)
#define dict_each(entry, mapping)                                                                  \
	for (DictEntry *entry = dict_entries(mapping), *entry##_end = entry + dict_count(mapping);     \
	     entry < entry##_end; entry++)

/* Scalars.  Strings are not copied; value_string(NULL) is none. */
static inline Value
value_bool(bool boolean)
{
	return (Value){.kind = VALUE_BOOL, .boolean = boolean};
}

static inline Value
value_int(int64 integer)
{
	return (Value){.kind = VALUE_INT, .integer = integer};
}

static inline Value
value_float(double real)
{
	return (Value){.kind = VALUE_FLOAT, .real = real};
}

static inline Value
value_string(const char *string)
{
	if (string == NULL)
		return NONE;
	return (Value){.kind = VALUE_STRING, .length = (uint32) strlen(string), .string = string};
}

static inline Value
value_from_buffer(const StringInfoData *buffer)
{
	return (Value){.kind = VALUE_STRING, .length = (uint32) buffer->len, .string = buffer->data};
}

static inline Value
value_object(Object *object)
{
	return (Value){.kind = VALUE_OBJECT, .object = object};
}

extern Value value_string_copy(const char *bytes, size_t length);

static inline bool
value_is_absent(Value value)
{
	return value.kind == VALUE_UNDEFINED || value.kind == VALUE_NONE;
}

/* False for the default of a parameter; an undefined name that was passed for it is given. */
static inline bool
value_is_given(Value value)
{
	return value.kind != VALUE_UNDEFINED || value.string != NULL;
}

static inline bool
value_is_sequence(Value value)
{
	return value.kind == VALUE_LIST || value.kind == VALUE_TUPLE;
}

/* Lists and tuples.  The server owns the names list_append and list_length. */
extern Value value_list(void);
extern Value value_list_of(int count, const Value *items);
extern Value value_tuple(int count, const Value *items);
extern Value value_pair(Value first, Value second);
extern void list_push(Value list, Value item);
extern void list_push_all(Value list, Value iterable);
extern void list_insert_at(Value list, int index, Value item);
extern Value list_remove_at(Value list, int index);
extern void list_clear(Value list);
extern void list_reverse(Value list);
extern Value list_joined(Value a, Value b);
extern Value list_part(Value sequence, int start, int count);

/* A stable sort in place by keys, a sequence of the same length; if undefined, by the items. */
extern void list_sort_by(Value list, Value keys, bool reverse);

static inline int
list_count(Value sequence)
{
	return value_is_sequence(sequence) ? sequence.list->count : 0;
}

static inline const Value *
list_items(Value sequence)
{
	return value_is_sequence(sequence) ? sequence.list->items : NULL;
}

/* Dicts.  A missing key, or a value that is no dict, gives undefined.  Keys are not copied. */
extern Value value_dict(void);
extern Value value_dict_with_room(int count);

static inline int
dict_count(Value dict)
{
	return dict.kind == VALUE_DICT ? dict.dict->count : 0;
}

extern void dict_close_holes(ValueDict *dict);

static inline DictEntry *
dict_entries(Value dict)
{
	if (dict.kind != VALUE_DICT)
		return NULL;
	if (dict.dict->holes > 0)
		dict_close_holes(dict.dict);
	return dict.dict->entries;
}

extern DictEntry *dict_find(Value dict, Value key);
extern DictEntry *dict_put(Value dict, Value key, Value value);
extern Value dict_get(Value dict, const char *key);
extern const char *dict_get_string(Value dict, const char *key); /* NULL unless a string */
extern void dict_set(Value dict, const char *key, Value value);
extern bool dict_remove(Value dict, Value key);
extern void dict_clear(Value dict);
extern Value dict_copy(Value dict); /* shallow */

/* The other is a mapping, an iterable of pairs, or absent.  Entries bring their lines along. */
extern void dict_update(Value dict, Value other);

/* New lists: of keys, of values, and of (key, value) tuples. */
extern Value dict_keys(Value dict);
extern Value dict_values(Value dict);
extern Value dict_pairs(Value dict);

/* Python's view of a value. */
extern bool value_is_mapping(Value value);
extern bool value_is_iterable(Value value);
extern bool value_is_true(Value value);
extern bool value_equals(Value a, Value b);
extern int value_compare(Value a, Value b); /* for sorting; operators use value_precedes() */
extern bool value_precedes(Value a, Value b, bool or_equal); /* a < b, or a <= b */
extern uint32 value_hash(Value value);
extern bool value_contains(Value container, Value item);
extern int64 value_length(Value value);
extern Value value_to_list(Value iterable); /* a list or tuple gives itself, not a copy */
extern Value value_to_dict(Value mapping);  /* a dict gives itself; else as dict() */
extern const char *value_type_name(Value value);
extern Value value_to_string(Value value);        /* str() */
extern const char *value_to_cstring(Value value); /* str() */
extern void value_print(StringInfo out, Value value);
extern void value_repr(StringInfo out, Value value);
extern const char *value_to_repr(Value value);

/* Errors for a value that cannot be used.  What is expected is a phrase, such as "a number". */
extern NO_RETURN void value_raise_undefined(Value value);
extern NO_RETURN void value_raise_expected(Value value, const char *expected);
extern NO_RETURN void value_raise_unordered(Value a, Value b);

/* Steps through any iterable, even an endless one.  It sees items appended to a list meanwhile. */
typedef struct ValueCursor
{
	Value source;
	int position;
} ValueCursor;

extern ValueCursor value_iterate(Value iterable);
extern bool value_next(ValueCursor *cursor, Value *item);

/* A deep copy into the current memory context. */
extern Value value_copy(Value value);

typedef enum Operator
{
	OPERATOR_ADD,
	OPERATOR_SUBTRACT,
	OPERATOR_MULTIPLY,
	OPERATOR_DIVIDE,
	OPERATOR_FLOOR_DIVIDE,
	OPERATOR_MODULO,
	OPERATOR_POWER
} Operator;

extern Value value_operate(Operator op, Value a, Value b);
extern Value value_negate(Value value);

/* container[key] and container[start:stop:step]; a missing item is undefined. */
extern Value value_get_item(Value container, Value key);
extern Value value_slice(Value sequence, Value start, Value stop, Value step);

/* A compact form for other processes of this server.  Unpacked strings point into the bytes. */
extern void value_pack(StringInfo out, Value value);
extern Value value_unpack(StringInfo in);

#endif
