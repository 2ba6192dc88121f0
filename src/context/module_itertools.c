/*
 * module_itertools.c
 *		The part of itertools that dbt offers.  Every function gives a lazy, one-pass iterator.
 */
#include "postgres.h"

#include "context/module.h"
#include "jinja/jinja.h"
#include "value/number.h"

typedef struct Iterator Iterator;

/* Gives the next item, or false at the end. */
typedef bool (*Step)(Iterator *iterator, Value *item);

/* The lowest index, from some number up, that may follow the choices before a place. */
typedef int (*ChoiceRule)(const int *choices, int place, int from);

/* The state of any of the iterators; each uses what it needs. */
struct Iterator
{
	Object object;
	Step step;
	bool is_finished;
	int64 produced;
	Render *render;

	ValueCursor *sources;
	int source_count;
	Value current;
	Value operand; /* a step, function or fill value */
	Value saved;   /* a list of items read earlier, or of pools to choose from */

	int64 consumed;
	int64 wanted; /* the position of the next item to take */
	int64 stop;
	int64 stride;

	int *choices; /* an index into each pool */
	ChoiceRule lowest;
};

static bool
iterator_next(Object *self, Value *item)
{
	Iterator *iterator = (Iterator *) self;

	if (iterator->is_finished || !iterator->step(iterator, item))
	{
		iterator->is_finished = true;
		return false;
	}
	iterator->produced++;
	return true;
}

static const ObjectClass iterator_class = {.name = "iterator", .next = iterator_next};

static ValueCursor *
open_sources(int count, const Value *iterables)
{
	ValueCursor *sources = palloc(count * sizeof(ValueCursor));

	for (int i = 0; i < count; i++)
		sources[i] = value_iterate(iterables[i]);
	return sources;
}

static Value
iterator_create(Iterator state)
{
	Iterator *iterator = palloc(sizeof(Iterator));

	*iterator = state;
	iterator->object.class = &iterator_class;
	return value_object(&iterator->object);
}

static int64
natural_argument(Value value, int64 if_none)
{
	int64 number = value.kind == VALUE_NONE ? if_none : value_to_index(value);

	if (number < 0)
		runtime_raise(FAULT_VALUE, "expected a number that is not negative, not " INT64_FORMAT,
		              number);
	return number;
}

static bool
step_count(Iterator *iterator, Value *item)
{
	*item = iterator->current;
	iterator->current = value_operate(OPERATOR_ADD, *item, iterator->operand);
	return true;
}

static Value
itertools_count(Render *render, const Value *args)
{
	for (int i = 0; i < 2; i++)
		if (!value_is_number(args[i]))
			value_raise_expected(args[i], "a number");
	return iterator_create((Iterator){.step = step_count, .current = args[0], .operand = args[1]});
}

/* Reads the source only as far as no copy has yet. */
static bool
step_tee(Iterator *iterator, Value *item)
{
	if (iterator->produced < list_count(iterator->saved))
		*item = iterator->saved.list->items[iterator->produced];
	else if (value_next(iterator->sources, item))
		list_push(iterator->saved, *item);
	else
		return false;
	return true;
}

static Value
itertools_tee(Render *render, const Value *args)
{
	Iterator copy = {.step = step_tee, .sources = open_sources(1, args), .saved = value_list()};
	int64 count = natural_argument(args[1], -1);
	Value copies = value_tuple(0, NULL);

	runtime_check_allocation(count, sizeof(Iterator));
	while (list_count(copies) < count)
		list_push(copies, iterator_create(copy));
	return copies;
}

static bool
step_cycle(Iterator *iterator, Value *item)
{
	int count = list_count(iterator->saved);

	if (iterator->produced == count && step_tee(iterator, item))
		return true;
	if (count == 0)
		return false;
	*item = iterator->saved.list->items[iterator->produced % count];
	return true;
}

static Value
itertools_cycle(Render *render, const Value *args)
{
	return iterator_create(
	    (Iterator){.step = step_cycle, .sources = open_sources(1, args), .saved = value_list()});
}

static bool
step_repeat(Iterator *iterator, Value *item)
{
	*item = iterator->current;
	return iterator->produced < iterator->stop;
}

static Value
itertools_repeat(Render *render, const Value *args)
{
	int64 times = value_is_given(args[1]) ? value_to_index(args[1]) : PG_INT64_MAX;

	return iterator_create((Iterator){.step = step_repeat, .current = args[0], .stop = times});
}

static bool
step_accumulate(Iterator *iterator, Value *item)
{
	Value operands[2] = {iterator->current};

	if (iterator->produced == 0 && iterator->current.kind != VALUE_NONE)
		*item = iterator->current;
	else if (!value_next(iterator->sources, &operands[1]))
		return false;
	else if (iterator->produced == 0)
		*item = operands[1];
	else if (iterator->operand.kind == VALUE_NONE)
		*item = value_operate(OPERATOR_ADD, operands[0], operands[1]);
	else
		*item = render_call(iterator->render, iterator->operand, &(Arguments){2, operands});
	iterator->current = *item;
	return true;
}

static Value
itertools_accumulate(Render *render, const Value *args)
{
	return iterator_create((Iterator){.step = step_accumulate,
	                                  .render = render,
	                                  .sources = open_sources(1, args),
	                                  .operand = args[1],
	                                  .current = args[2]});
}

/* The first source gives iterables, and the second is the one being read. */
static bool
step_chain(Iterator *iterator, Value *item)
{
	while (!value_next(&iterator->sources[1], item))
	{
		if (!value_next(&iterator->sources[0], item))
			return false;
		iterator->sources[1] = value_iterate(*item);
	}
	return true;
}

static Value
itertools_chain(Render *render, const Value *args)
{
	return iterator_create(
	    (Iterator){.step = step_chain, .sources = open_sources(2, (Value[]){args[0], UNDEFINED})});
}

static bool
step_compress(Iterator *iterator, Value *item)
{
	Value selector;

	while (value_next(&iterator->sources[0], item) && value_next(&iterator->sources[1], &selector))
		if (value_is_true(selector))
			return true;
	return false;
}

static Value
itertools_compress(Render *render, const Value *args)
{
	return iterator_create((Iterator){.step = step_compress, .sources = open_sources(2, args)});
}

static bool
step_islice(Iterator *iterator, Value *item)
{
	while (iterator->consumed < iterator->stop && value_next(iterator->sources, item))
		if (iterator->consumed++ == iterator->wanted)
		{
			iterator->wanted += Min(iterator->stride, PG_INT64_MAX - iterator->wanted);
			return true;
		}
	return false;
}

static Value
itertools_islice(Render *render, const Value *args)
{
	bool has_start = value_is_given(args[2]);
	Iterator iterator = {
	    .step = step_islice,
	    .sources = open_sources(1, args),
	    .wanted = has_start ? natural_argument(args[1], 0) : 0,
	    .stop = natural_argument(args[1 + has_start], PG_INT64_MAX),
	    .stride = natural_argument(args[3], 1),
	};

	if (iterator.stride == 0)
		runtime_raise(FAULT_VALUE, "slice step cannot be zero");
	return iterator_create(iterator);
}

static bool
step_starmap(Iterator *iterator, Value *item)
{
	Value arguments;

	if (!value_next(iterator->sources, &arguments))
		return false;
	arguments = value_to_list(arguments);
	*item = render_call(iterator->render, iterator->operand,
	                    &(Arguments){list_count(arguments), list_items(arguments)});
	return true;
}

static Value
itertools_starmap(Render *render, const Value *args)
{
	return iterator_create((Iterator){.step = step_starmap,
	                                  .render = render,
	                                  .operand = args[0],
	                                  .sources = open_sources(1, args + 1)});
}

static bool
step_zip_longest(Iterator *iterator, Value *item)
{
	bool any_left = false;

	*item = value_tuple(0, NULL);
	for (int i = 0; i < iterator->source_count; i++)
	{
		Value part;
		bool is_left = value_next(&iterator->sources[i], &part);

		list_push(*item, is_left ? part : iterator->operand);
		any_left |= is_left;
	}
	return any_left;
}

static Value
itertools_zip_longest(Render *render, const Value *args)
{
	int count = list_count(args[0]);

	return iterator_create((Iterator){.step = step_zip_longest,
	                                  .sources = open_sources(count, list_items(args[0])),
	                                  .source_count = count,
	                                  .operand = args[1]});
}

/*
 * The last four functions choose an item from each of some pools, in lexicographic order.  They
 * differ in which choices are allowed, given the earlier ones.
 */
static int
lowest_any(const int *choices, int place, int from)
{
	return from;
}

static int
lowest_not_before(const int *choices, int place, int from)
{
	return place == 0 ? from : Max(from, choices[place - 1]);
}

static int
lowest_after(const int *choices, int place, int from)
{
	return place == 0 ? from : Max(from, choices[place - 1] + 1);
}

static int
lowest_unused(const int *choices, int place, int from)
{
	for (int i = 0; i < place; i++)
		if (choices[i] == from)
		{
			from++;
			i = -1;
		}
	return from;
}

/* Makes the lowest choice from some number up at this place, and then at each later one. */
static bool
choose_from(Iterator *iterator, int place, int from)
{
	for (; place < list_count(iterator->saved); place++, from = 0)
	{
		runtime_check_interrupts();
		iterator->choices[place] = iterator->lowest(iterator->choices, place, from);
		if (iterator->choices[place] >= list_count(iterator->saved.list->items[place]))
			return false;
	}
	return true;
}

static bool
step_choices(Iterator *iterator, Value *item)
{
	const ValueList *pools = iterator->saved.list;
	bool found = iterator->produced == 0 && choose_from(iterator, 0, 0);

	for (int place = pools->count - 1; iterator->produced > 0 && !found && place >= 0; place--)
		found = choose_from(iterator, place, iterator->choices[place] + 1);
	if (!found)
		return false;
	*item = value_tuple(pools->count, pools->items);
	for (int place = 0; place < pools->count; place++)
		item->list->items[place] = pools->items[place].list->items[iterator->choices[place]];
	return true;
}

/* The pools are copies of the iterables, repeated so many times; none means their length. */
static Value
choose(Value iterables, Value times, ChoiceRule lowest)
{
	Value pools = value_list();
	int64 length = 0;

	list_each(iterable, iterables)
	{
		Value pool = value_list();

		list_push_all(pool, *iterable);
		list_push(pools, pool);
		length = list_count(pool);
	}
	pools = value_operate(OPERATOR_MULTIPLY, pools, value_int(natural_argument(times, length)));
	return iterator_create((Iterator){.step = step_choices,
	                                  .saved = pools,
	                                  .choices = palloc(list_count(pools) * sizeof(int)),
	                                  .lowest = lowest});
}

static Value
itertools_product(Render *render, const Value *args)
{
	return choose(args[0], args[1], lowest_any);
}

static Value
itertools_permutations(Render *render, const Value *args)
{
	return choose(value_tuple(1, args), args[1], lowest_unused);
}

static Value
itertools_combinations(Render *render, const Value *args)
{
	return choose(value_tuple(1, args), args[1], lowest_after);
}

static Value
itertools_combinations_with_replacement(Render *render, const Value *args)
{
	return choose(value_tuple(1, args), args[1], lowest_not_before);
}

static const Builtin itertools_functions[] = {
    {"accumulate", "iterable, func=none, initial=none", itertools_accumulate},
    {"chain", "*iterables", itertools_chain},
    {"combinations", "iterable, r", itertools_combinations},
    {"combinations_with_replacement", "iterable, r", itertools_combinations_with_replacement},
    {"compress", "data, selectors", itertools_compress},
    {"count", "start=0, step=1", itertools_count},
    {"cycle", "iterable", itertools_cycle},
    {"islice", "iterable, start, stop=undefined, step=none", itertools_islice},
    {"permutations", "iterable, r=none", itertools_permutations},
    {"product", "*iterables, repeat=1", itertools_product},
    {"repeat", "object, times=undefined", itertools_repeat},
    {"starmap", "function, iterable", itertools_starmap},
    {"tee", "iterable, n=2", itertools_tee},
    {"zip_longest", "*iterables, fillvalue=none", itertools_zip_longest},
    {NULL},
};

Module itertools_module = {{&module_class}, .functions = itertools_functions};
