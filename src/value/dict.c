/*
 * dict.c
 *		Dicts: entries in insertion order, found by a scan or, when many, a hash table.
 */
#include "common/runtime.h"

#include "port/pg_bitutils.h"
#include "value/object.h"

#define FIRST_CAPACITY 4
#define SCAN_LIMIT 8

/* In a larger dict, a removal leaves a hole: an entry whose key has this in place of a ValueKind.
 */
#define SHIFT_LIMIT 64
#define HOLE PG_UINT8_MAX

/* A bucket holds an entry's number plus one. */
#define BUCKET_COUNT(dict) (2 * (Size) pg_nextpower2_32((dict)->capacity))

static inline bool
same_key(Value a, Value b)
{
	if (a.kind == VALUE_STRING && b.kind == VALUE_STRING)
		return a.length == b.length && memcmp(a.string, b.string, a.length) == 0;
	return value_equals(a, b);
}

static DictEntry *
find_hashed(const ValueDict *dict, Value key, uint32 hash)
{
	Size mask;

	if (dict->buckets == NULL)
	{
		for (int i = 0; i < dict->count; i++)
			if (dict->entries[i].hash == hash && same_key(dict->entries[i].key, key))
				return &dict->entries[i];
		return NULL;
	}
	mask = BUCKET_COUNT(dict) - 1;
	for (Size i = hash & mask; dict->buckets[i] != 0; i = (i + 1) & mask)
	{
		DictEntry *entry = &dict->entries[dict->buckets[i] - 1];

		if (entry->hash == hash && entry->key.kind != HOLE && same_key(entry->key, key))
			return entry;
	}
	return NULL;
}

/* The first bucket with that content, among those where the hash may lead. */
static int *
find_bucket(const ValueDict *dict, uint32 hash, int content)
{
	Size mask = BUCKET_COUNT(dict) - 1;
	Size i = hash & mask;

	while (dict->buckets[i] != content)
		i = (i + 1) & mask;
	return &dict->buckets[i];
}

static void
fill_buckets(ValueDict *dict)
{
	memset(dict->buckets, 0, BUCKET_COUNT(dict) * sizeof(int));
	for (int i = 0; i < dict->count; i++)
		*find_bucket(dict, dict->entries[i].hash, 0) = i + 1;
}

void
dict_close_holes(ValueDict *dict)
{
	int kept = 0;

	for (const DictEntry *entry = dict->entries; kept < dict->count; entry++)
		if (entry->key.kind != HOLE)
			dict->entries[kept++] = *entry;
	dict->holes = 0;
	fill_buckets(dict);
}

/* Gives the dict new arrays.  The old ones are not freed: a loop may be reading them. */
static void
move_entries(ValueDict *dict, int capacity)
{
	DictEntry *entries;

	runtime_check_allocation(capacity, sizeof(DictEntry));
	entries = palloc(capacity * sizeof(DictEntry));
	if (dict->count > 0)
		memcpy(entries, dict->entries, dict->count * sizeof(DictEntry));
	dict->entries = entries;
	dict->capacity = capacity;
	if (capacity > SCAN_LIMIT)
	{
		dict->buckets = palloc(BUCKET_COUNT(dict) * sizeof(int));
		fill_buckets(dict);
	}
}

/* A dict that is nearly full grows even if it has holes, or it would soon close them again. */
static void
make_room(ValueDict *dict)
{
	if (dict->holes > 0)
		dict_close_holes(dict);
	if (dict->count >= dict->capacity / 2)
		move_entries(dict, Max(FIRST_CAPACITY, 2 * dict->capacity));
}

static inline void
note_change(ValueDict *dict)
{
	if (dict->watched)
		value_write_hook((Value){.kind = VALUE_DICT, .dict = dict});
}

static DictEntry *
put_hashed(ValueDict *dict, Value key, Value value, uint32 hash)
{
	DictEntry *entry = find_hashed(dict, key, hash);

	note_change(dict);
	if (entry != NULL)
	{
		entry->value = value;
		return entry;
	}
	if (dict->count + dict->holes == dict->capacity)
		make_room(dict);
	entry = &dict->entries[dict->count++ + dict->holes];
	*entry = (DictEntry){.key = key, .value = value, .hash = hash};
	if (dict->buckets != NULL)
		*find_bucket(dict, hash, 0) = dict->count + dict->holes;
	return entry;
}

Value
value_dict(void)
{
	return (Value){.kind = VALUE_DICT, .dict = palloc0(sizeof(ValueDict))};
}

Value
value_dict_with_room(int count)
{
	Value dict = value_dict();

	if (count > 0)
		move_entries(dict.dict, count);
	return dict;
}

DictEntry *
dict_find(Value dict, Value key)
{
	if (dict.kind != VALUE_DICT)
		return NULL;
	if (dict.dict->buckets != NULL || key.kind != VALUE_STRING)
		return find_hashed(dict.dict, key, value_hash(key));

	/* The usual case, a name in a small dict, is quicker without the hash. */
	dict_each(entry, dict)
		if (same_key(entry->key, key))
			return entry;
	return NULL;
}

DictEntry *
dict_put(Value dict, Value key, Value value)
{
	Assert(dict.kind == VALUE_DICT);
	return put_hashed(dict.dict, key, value, value_hash(key));
}

Value
dict_get(Value dict, const char *key)
{
	const DictEntry *entry = dict_find(dict, value_string(key));

	return entry != NULL ? entry->value : UNDEFINED;
}

const char *
dict_get_string(Value dict, const char *key)
{
	Value value = dict_get(dict, key);

	return value.kind == VALUE_STRING ? value.string : NULL;
}

void
dict_set(Value dict, const char *key, Value value)
{
	dict_put(dict, value_string(key), value);
}

bool
dict_remove(Value dict, Value key)
{
	DictEntry *entry = dict_find(dict, key);
	ValueDict *self = dict.dict;
	Size following;

	if (entry == NULL)
		return false;
	note_change(self);
	self->count--;
	following = self->entries + self->count + self->holes - entry;
	if (self->holes > 0 || (following > 0 && self->count > SHIFT_LIMIT))
	{
		entry->key.kind = HOLE;
		self->holes++;
		return true;
	}
	memmove(entry, entry + 1, following * sizeof(DictEntry));
	if (self->buckets == NULL)
		return true;

	/* No search passes over the newest entry's bucket, so it can simply be emptied. */
	if (following == 0)
		*find_bucket(self, entry->hash, self->count + 1) = 0;
	else
		fill_buckets(self);
	return true;
}

void
dict_clear(Value dict)
{
	note_change(dict.dict);
	*dict.dict = (ValueDict){.watched = dict.dict->watched};
}

Value
dict_copy(Value dict)
{
	Value copy = value_dict();

	if (dict_count(dict) > 0)
	{
		*copy.dict = (ValueDict){.count = dict.dict->count, .entries = dict_entries(dict)};
		move_entries(copy.dict, dict.dict->capacity);
	}
	return copy;
}

static void
update_from_pairs(Value dict, Value iterable)
{
	Value pairs = value_to_list(iterable);

	list_each(item, pairs)
	{
		Value pair = value_to_list(*item);

		if (list_count(pair) != 2)
			runtime_raise(FAULT_VALUE, "a dict is made of pairs, but %s has length %d",
			              value_to_repr(*item), list_count(pair));
		dict_put(dict, list_items(pair)[0], list_items(pair)[1]);
	}
}

void
dict_update(Value dict, Value other)
{
	if (other.kind == VALUE_DICT)
	{
		dict_each(entry, other)
			put_hashed(dict.dict, entry->key, entry->value, entry->hash)->line = entry->line;
	}
	else if (value_is_mapping(other))
	{
		Value keys = value_to_list(other);

		list_each(key, keys)
			dict_put(dict, *key, value_get_item(other, *key));
	}
	else if (!value_is_absent(other))
		update_from_pairs(dict, other);
}

Value
value_to_dict(Value mapping)
{
	Value dict;

	if (mapping.kind == VALUE_DICT)
		return mapping;
	dict = value_dict();
	dict_update(dict, mapping);
	return dict;
}

Value
dict_keys(Value dict)
{
	Value keys = value_list();

	dict_each(entry, dict)
		list_push(keys, entry->key);
	return keys;
}

Value
dict_values(Value dict)
{
	Value values = value_list();

	dict_each(entry, dict)
		list_push(values, entry->value);
	return values;
}

Value
dict_pairs(Value dict)
{
	Value pairs = value_list();

	dict_each(entry, dict)
		list_push(pairs, value_pair(entry->key, entry->value));
	return pairs;
}
