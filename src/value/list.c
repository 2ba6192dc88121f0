/*
 * list.c
 *		Lists and tuples.
 */
#include "common/runtime.h"

#include "value/value.h"

#define FIRST_CAPACITY 4

/* Below this, sharing a list's items with its concatenation saves too little. */
#define SHARING_THRESHOLD 32

typedef struct SortItem
{
	Value key;
	Value item;
} SortItem;

/* Gives the list an array of its own.  The old one is not freed: a loop may be reading it. */
static void
move_items(ValueList *list, int64 capacity)
{
	Value *items;

	runtime_check_allocation(capacity, sizeof(Value));
	items = palloc(capacity * sizeof(Value));
	if (list->count > 0)
		memcpy(items, list->items, list->count * sizeof(Value));
	list->items = items;
	list->capacity = (int) capacity;
	list->shared = false;
}

static inline void
note_change(ValueList *list)
{
	if (list->watched)
		value_write_hook((Value){.kind = VALUE_LIST, .list = list});
	list->lines = NULL;
}

static void
make_room(ValueList *list, int extra)
{
	int64 needed = (int64) list->count + extra;

	note_change(list);
	if (needed > list->capacity)
		move_items(list, Max(needed, Max(FIRST_CAPACITY, 2 * (int64) list->count)));
}

static void
prepare_to_rearrange(ValueList *list)
{
	note_change(list);
	if (list->shared)
		move_items(list, list->capacity);
}

static void
push_items(ValueList *list, int count, const Value *items)
{
	if (count == 0)
		return;
	make_room(list, count);
	memcpy(list->items + list->count, items, count * sizeof(Value));
	list->count += count;
}

Value
value_list(void)
{
	return (Value){.kind = VALUE_LIST, .list = palloc0(sizeof(ValueList))};
}

Value
value_list_of(int count, const Value *items)
{
	ValueList *list = palloc(sizeof(ValueList) + count * sizeof(Value));

	*list = (ValueList){.count = count, .capacity = count, .items = (Value *) (list + 1)};
	if (count > 0)
		memcpy(list->items, items, count * sizeof(Value));
	return (Value){.kind = VALUE_LIST, .list = list};
}

Value
value_tuple(int count, const Value *items)
{
	Value tuple = value_list_of(count, items);

	tuple.kind = VALUE_TUPLE;
	return tuple;
}

Value
value_pair(Value first, Value second)
{
	return value_tuple(2, (Value[]){first, second});
}

void
list_push(Value list, Value item)
{
	make_room(list.list, 1);
	list.list->items[list.list->count++] = item;
}

void
list_push_all(Value list, Value iterable)
{
	Value more = value_to_list(iterable);

	push_items(list.list, list_count(more), list_items(more));
}

void
list_insert_at(Value list, int index, Value item)
{
	ValueList *self = list.list;

	Assert(index >= 0 && index <= self->count);
	make_room(self, 1);
	prepare_to_rearrange(self);
	memmove(self->items + index + 1, self->items + index, (self->count - index) * sizeof(Value));
	self->items[index] = item;
	self->count++;
}

Value
list_remove_at(Value list, int index)
{
	ValueList *self = list.list;
	Value item = self->items[index];

	prepare_to_rearrange(self);
	self->count--;
	if (index == 0)
	{
		/* A list used as a queue does not move. */
		self->items++;
		self->capacity--;
	}
	else
		memmove(self->items + index, self->items + index + 1,
		        (self->count - index) * sizeof(Value));
	return item;
}

void
list_clear(Value list)
{
	note_change(list.list);
	*list.list = (ValueList){.watched = list.list->watched};
}

void
list_reverse(Value list)
{
	ValueList *self = list.list;

	prepare_to_rearrange(self);
	for (int low = 0, high = self->count - 1; low < high; low++, high--)
	{
		Value item = self->items[low];

		self->items[low] = self->items[high];
		self->items[high] = item;
	}
}

/*
 * A new sequence of a's kind.  Templates grow lists with "all = all + [one]", and nothing is freed
 * during a render, so the result takes over a's spare room rather than copy it every time.
 */
Value
list_joined(Value a, Value b)
{
	Value result = value_list();
	ValueList *first = a.list;

	result.kind = a.kind;
	if (first->count >= SHARING_THRESHOLD && !first->watched)
	{
		first->shared = true;
		*result.list = (ValueList){first->count, first->capacity, first->items, .shared = true};
		first->capacity = first->count;
	}
	else
		push_items(result.list, first->count, first->items);
	push_items(result.list, list_count(b), list_items(b));
	return result;
}

/* Templates use "rest = rest[1:]" as a queue, so a long part shares its items too. */
Value
list_part(Value sequence, int start, int count)
{
	ValueList *whole = sequence.list;
	Value part = value_list();

	part.kind = sequence.kind;
	if (count >= SHARING_THRESHOLD && !whole->watched)
	{
		whole->shared = true;
		*part.list = (ValueList){count, count, whole->items + start, .shared = true};
	}
	else if (count > 0)
		push_items(part.list, count, whole->items + start);
	return part;
}

/* Like Python's sort, this is stable and asks only "less than", which need not be a total order. */
static void
merge_sort(SortItem *items, SortItem *spare, int count)
{
	int half = count / 2;
	int left = 0;
	int right = half;

	if (count < 2)
		return;
	runtime_check_interrupts();
	merge_sort(items, spare, half);
	merge_sort(items + half, spare, count - half);
	memcpy(spare, items, half * sizeof(SortItem));
	for (int next = 0; left < half; next++)
	{
		if (right < count && value_precedes(items[right].key, spare[left].key, false))
			items[next] = items[right++];
		else
			items[next] = spare[left++];
	}
}

void
list_sort_by(Value list, Value keys, bool reverse)
{
	int count = list.list->count;
	const Value *key_items = list_items(keys.kind == VALUE_UNDEFINED ? list : keys);
	SortItem *items;

	Assert(keys.kind == VALUE_UNDEFINED || list_count(keys) == count);
	runtime_check_allocation(count, 2 * sizeof(SortItem));
	items = palloc(2 * sizeof(SortItem) * count);

	/* Reversing before and after keeps equal items in their order. */
	for (int i = 0; i < count; i++)
		items[reverse ? count - 1 - i : i] = (SortItem){key_items[i], list.list->items[i]};
	merge_sort(items, items + count, count);
	prepare_to_rearrange(list.list);
	for (int i = 0; i < count; i++)
		list.list->items[i] = items[reverse ? count - 1 - i : i].item;
	pfree(items);
}
