/*
 * filters_lazy.c
 *		Filters that give a generator.
 *
 * Templates can tell: a generator is true even if empty, has no length, can be read only once, and
 * looks at neither its input nor its arguments until an item is asked for.
 */
#include "common/runtime.h"

#include "jinja/builtins/builtins.h"
#include "jinja/render.h"
#include "value/number.h"
#include "value/set.h"
#include "value/text.h"

#define FILTER_ARGUMENTS 3

typedef struct Generator Generator;

typedef struct GeneratorKind
{
	/* Reads the arguments, and returns what to iterate over.  If NULL, that is the input. */
	Value (*start)(Generator *generator);

	/* Changes an item into the one to yield, or returns false to skip it.  May be NULL. */
	bool (*step)(Generator *generator, Value *item);

	int argument_count; /* the input included */
	bool has_attribute; /* of the select family */
	bool rejects;       /* likewise */
} GeneratorKind;

struct Generator
{
	Object object;
	const GeneratorKind *kind;
	Render *render;
	Value args[FILTER_ARGUMENTS];
	bool is_started;
	bool is_running;
	ValueCursor cursor;

	KeyReader reader;
	const Builtin *builtin; /* the filter or test to apply, or NULL */
	Arguments arguments;    /* for it */
	Value seen;
};

static bool
generator_next(Object *self, Value *item)
{
	Generator *generator = (Generator *) self;
	const GeneratorKind *kind = generator->kind;
	bool found = false;

	if (generator->is_running)
		runtime_raise(FAULT_VALUE, "a generator cannot read from itself");
	runtime_check_stack();

	generator->is_running = true;
	if (!generator->is_started)
		generator->cursor =
		    value_iterate(kind->start ? kind->start(generator) : generator->args[0]);
	generator->is_started = true;
	while (!found && value_next(&generator->cursor, item))
	{
		runtime_check_interrupts();
		found = kind->step == NULL || kind->step(generator, item);
	}
	generator->is_running = false;
	return found;
}

static void
generator_repr(StringInfo out, Object *self)
{
	appendStringInfoString(out, "<generator object>");
}

static const ObjectClass generator_class = {
    .name = "generator",
    .next = generator_next,
    .repr = generator_repr,
};

static Value
generator_create(const GeneratorKind *kind, Render *render, const Value *args)
{
	Generator *generator = object_create(&generator_class, sizeof(Generator));

	generator->kind = kind;
	generator->render = render;
	generator->reader.render = render;
	memcpy(generator->args, args, kind->argument_count * sizeof(Value));
	return value_object(&generator->object);
}

Value
generator_over(Value iterable)
{
	static const GeneratorKind kind = {.argument_count = 1};

	return generator_create(&kind, NULL, &iterable);
}

/* The positional argument at this position names a filter or test; the later ones are its own. */
static void
take_builtin(Generator *generator, const Catalog *catalog, int position)
{
	const Value *positional = list_items(generator->args[1]) + position;
	const char *name = value_to_cstring(*positional);

	generator->builtin = catalog_find(catalog, name);
	if (generator->builtin == NULL)
		catalog_raise_unknown(catalog, name);
	generator->arguments = (Arguments){list_count(generator->args[1]) - position - 1,
	                                   positional + 1, generator->args[2]};
}

static bool
step_map(Generator *generator, Value *item)
{
	*item = key_read(&generator->reader, *item);
	if (generator->builtin != NULL)
		*item =
		    builtin_apply_to(generator->render, generator->builtin, *item, &generator->arguments);
	return true;
}

static Value
start_map(Generator *generator)
{
	Value keywords = generator->args[2];
	const DictEntry *attribute = dict_find(keywords, value_string("attribute"));
	const DictEntry *fallback = dict_find(keywords, value_string("default"));

	if (!value_is_true(generator->args[0]))
		return UNDEFINED;
	if (list_count(generator->args[1]) > 0)
		take_builtin(generator, &jinja_filters, 0);
	else if (attribute == NULL || dict_count(keywords) > 1 + (fallback != NULL))
		runtime_raise(FAULT_TYPE,
		              "map() takes the name of a filter, or only \"attribute\" and \"default\"");
	else
	{
		generator->reader = key_reader(generator->render, attribute->value);
		generator->reader.fallback = fallback ? fallback->value : NONE;
	}
	return generator->args[0];
}

static Value
filter_map(Render *render, const Value *args)
{
	static const GeneratorKind kind = {start_map, step_map, 3};

	return generator_create(&kind, render, args);
}

static Value
start_select(Generator *generator)
{
	int position = generator->kind->has_attribute;
	Value positional = generator->args[1];

	if (!value_is_true(generator->args[0]))
		return UNDEFINED;
	if (list_count(positional) < position)
		runtime_raise(FAULT_TYPE, "%sattr() needs the name of an attribute",
		              generator->kind->rejects ? "reject" : "select");
	if (generator->kind->has_attribute)
		generator->reader = key_reader(generator->render, list_items(positional)[0]);
	if (list_count(positional) > position)
		take_builtin(generator, &jinja_tests, position);
	return generator->args[0];
}

static bool
step_select(Generator *generator, Value *item)
{
	Value verdict = *item;

	step_map(generator, &verdict);
	return value_is_true(verdict) != generator->kind->rejects;
}

static Value
filter_select(Render *render, const Value *args)
{
	static const GeneratorKind kind = {start_select, step_select, 3};

	return generator_create(&kind, render, args);
}

static Value
filter_reject(Render *render, const Value *args)
{
	static const GeneratorKind kind = {start_select, step_select, 3, .rejects = true};

	return generator_create(&kind, render, args);
}

static Value
filter_selectattr(Render *render, const Value *args)
{
	static const GeneratorKind kind = {start_select, step_select, 3, .has_attribute = true};

	return generator_create(&kind, render, args);
}

static Value
filter_rejectattr(Render *render, const Value *args)
{
	static const GeneratorKind kind = {start_select, step_select, 3, .has_attribute = true,
	                                   .rejects = true};

	return generator_create(&kind, render, args);
}

static Value
start_unique(Generator *generator)
{
	generator->reader = key_reader(generator->render, generator->args[2]);
	generator->reader.folds_case = !value_is_true(generator->args[1]);
	generator->seen = value_set(UNDEFINED);
	return generator->args[0];
}

static bool
step_unique(Generator *generator, Value *item)
{
	return set_add(generator->seen, key_read(&generator->reader, *item));
}

static Value
filter_unique(Render *render, const Value *args)
{
	static const GeneratorKind kind = {start_unique, step_unique, 3};

	return generator_create(&kind, render, args);
}

static Value
start_items(Generator *generator)
{
	Value mapping = generator->args[0];

	return mapping.kind == VALUE_UNDEFINED ? mapping
	                                       : mapping_pairs(generator->render, mapping, "items");
}

static Value
filter_items(Render *render, const Value *args)
{
	static const GeneratorKind kind = {start_items, NULL, 1};

	return generator_create(&kind, render, args);
}

/* Jinja ends a batch when its length equals the size, so an absurd size gives one batch. */
static bool
step_batch(Generator *generator, Value *item)
{
	Value size = generator->args[1];
	Value filler = generator->args[2];
	Value batch = value_list_of(1, item);

	while (!value_equals(value_int(list_count(batch)), size) &&
	       value_next(&generator->cursor, item))
	{
		runtime_check_interrupts();
		list_push(batch, *item);
	}
	while (filler.kind != VALUE_NONE && value_precedes(value_int(list_count(batch)), size, false))
	{
		runtime_check_interrupts();
		list_push(batch, filler);
	}
	*item = batch;
	return true;
}

static Value
filter_batch(Render *render, const Value *args)
{
	static const GeneratorKind kind = {NULL, step_batch, 3};

	return generator_create(&kind, render, args);
}

/* The first columns take the items that are left over; the others may be filled to match. */
static Value
start_slice(Generator *generator)
{
	Value items = value_to_list(generator->args[0]);
	int64 count = value_to_index(generator->args[1]);
	Value filler = generator->args[2];
	Value columns = value_list();
	int used = 0;

	if (count == 0)
		runtime_raise(FAULT_VALUE, "slice() cannot make zero slices");
	for (int64 i = 0; i < count; i++)
	{
		bool is_long = i < list_count(items) % count;
		Value column = value_list();

		runtime_check_interrupts();
		while (list_count(column) < list_count(items) / count + is_long)
			list_push(column, list_items(items)[used++]);
		if (!is_long && filler.kind != VALUE_NONE)
			list_push(column, filler);
		list_push(columns, column);
	}
	return columns;
}

static Value
filter_slice(Render *render, const Value *args)
{
	static const GeneratorKind kind = {start_slice, NULL, 3};

	return generator_create(&kind, render, args);
}

const Builtin lazy_filters[] = {
    {"map", "value, *args, **kwargs", filter_map},
    {"select", "value, *args, **kwargs", filter_select},
    {"reject", "value, *args, **kwargs", filter_reject},
    {"selectattr", "value, *args, **kwargs", filter_selectattr},
    {"rejectattr", "value, *args, **kwargs", filter_rejectattr},
    {"unique", "value, case_sensitive=false, attribute=none", filter_unique},
    {"items", "value", filter_items},
    {"batch", "value, linecount, fill_with=none", filter_batch},
    {"slice", "value, slices, fill_with=none", filter_slice},
    {NULL},
};
