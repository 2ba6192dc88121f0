/*
 * value.h
 *		The dynamic value of templates, YAML and JSON, with Python's semantics.
 *
 * A Value is passed by copy.  Strings are immutable UTF-8 and end in NUL; lists, dicts and
 * objects are shared by reference, as in Python.  Everything is palloc'd in the current memory
 * context and never freed piecemeal, so value_copy() what must outlive it, and hand a template
 * only a copy of a container that lives longer than the render.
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
	uint8 kind; /* a ValueKind */
	uint8 flags;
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

struct ValueList
{
	int count;
	int capacity;
	Value *items;
	int *lines; /* of each item, if read from YAML */
};

typedef struct DictEntry
{
	Value key;
	Value value;
	uint32 hash;
	int line; /* of the key if read from YAML, else 0 */
} DictEntry;

/* Entries are dense and in insertion order. */
struct ValueDict
{
	int count;
	int capacity;
	DictEntry *entries;
	int *buckets; /* NULL while the dict is small enough to scan */
};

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
extern Value value_bool(bool boolean);
extern Value value_int(int64 integer);
extern Value value_float(double real);
extern Value value_string(const char *string);
extern Value value_string_copy(const char *bytes, size_t length);
extern Value value_from_buffer(const StringInfoData *buffer);
extern Value value_object(Object *object);

/* Lists and tuples.  The server owns the names list_append and list_length. */
extern Value value_list(void);
extern Value value_tuple(int count, const Value *items);
extern void list_push(Value list, Value item);
extern int list_count(Value sequence);
extern const Value *list_items(Value sequence);

/* Dicts.  A missing key, or a value that is no dict, gives undefined.  Keys are not copied. */
extern Value value_dict(void);
extern int dict_count(Value dict);
extern DictEntry *dict_entries(Value dict);
extern DictEntry *dict_find(Value dict, Value key);
extern DictEntry *dict_put(Value dict, Value key, Value value);
extern Value dict_get(Value dict, const char *key);
extern const char *dict_get_string(Value dict, const char *key); /* NULL unless a string */
extern void dict_set(Value dict, const char *key, Value value);
extern bool dict_remove(Value dict, Value key);
extern void dict_update(Value dict, Value other);

/* Python's view of a value. */
extern bool value_is_absent(Value value); /* undefined or none */
extern bool value_is_true(Value value);
extern bool value_equals(Value a, Value b);
extern int value_compare(Value a, Value b);
extern uint32 value_hash(Value value);
extern bool value_contains(Value container, Value item);
extern int64 value_length(Value value);
extern Value value_to_list(Value iterable);
extern const char *value_type_name(Value value);
extern Value value_to_string(Value value);        /* str() */
extern const char *value_to_cstring(Value value); /* str() */
extern void value_print(StringInfo out, Value value);
extern void value_repr(StringInfo out, Value value);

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
