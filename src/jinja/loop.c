/*
 * loop.c
 *		The "for" statement and its loop object.
 *
 * As in Jinja, an item is fetched, and the loop's condition tested on it, no sooner than it is
 * needed: a condition sees what earlier passes did, unless loop.last or loop.length looked ahead.
 */
#include "common/runtime.h"

#include "jinja/builtins/builtins.h"
#include "jinja/render.h"

typedef struct Loop
{
	Object object;
	const Statement *statement;
	Frame *frame;
	ValueCursor cursor;
	Value ahead; /* a list of items fetched early, or undefined */
	int ahead_used;
	int64 index;  /* from 0 */
	int64 length; /* negative until it is asked for */
	int depth;    /* from 0 */
	Value current;
	Value previous;
	Value last_changed;
} Loop;

typedef struct LoopAttribute
{
	const char *name;
	Value (*get)(Loop *loop);
	int addend; /* for numbers that come both from 0 and from 1 */
} LoopAttribute;

static const ObjectClass loop_class;

static bool
passes_condition(const Loop *loop, Value item)
{
	const LoopSyntax *syntax = loop->statement->loop;

	if (syntax->condition == NULL)
		return true;
	frame_enter_scope(loop->frame, &syntax->filter);
	frame_assign(loop->frame, syntax->condition_target, item);
	return evaluate_truth(loop->frame, syntax->condition);
}

static bool
fetch(Loop *loop, Value *item)
{
	do
	{
		runtime_check_interrupts();
		if (!value_next(&loop->cursor, item))
			return false;
	} while (!passes_condition(loop, *item));
	return true;
}

static int
count_ahead(const Loop *loop)
{
	return list_count(loop->ahead) - loop->ahead_used;
}

/* Fetches until so many items are waiting, and returns how many are. */
static int
look_ahead(Loop *loop, int wanted)
{
	Value item;

	if (loop->ahead.kind == VALUE_UNDEFINED)
		loop->ahead = value_list();
	while (count_ahead(loop) < wanted && fetch(loop, &item))
		list_push(loop->ahead, item);
	return count_ahead(loop);
}

static bool
advance(Loop *loop)
{
	Value item;

	if (loop->ahead.kind == VALUE_UNDEFINED || count_ahead(loop) == 0)
	{
		if (!fetch(loop, &item))
			return false;
	}
	else
	{
		item = loop->ahead.list->items[loop->ahead_used++];
		if (loop->ahead_used == loop->ahead.list->count)
			loop->ahead.list->count = loop->ahead_used = 0;
	}
	loop->previous = loop->current;
	loop->current = item;
	loop->index++;
	return true;
}

static Flow
run_passes(Loop *loop, Output *output)
{
	const LoopSyntax *syntax = loop->statement->loop;
	Frame *frame = loop->frame;
	Flow flow = FLOW_NORMAL;
	bool completed_a_pass = false;

	while (flow != FLOW_BREAK && flow != FLOW_RETURN && advance(loop))
	{
		frame_enter_scope(frame, &syntax->body);
		frame->slots[syntax->body.first_slot] = value_object(&loop->object);
		frame_assign(frame, loop->statement->target, loop->current);
		flow = run_statements(frame, syntax->body.body, output);
		completed_a_pass |= flow == FLOW_NORMAL;
		frame->where.place.line = loop->statement->line;
	}

	/* Jinja also takes "else" if every pass ended in break or continue. */
	frame_enter_scope(frame, &syntax->otherwise);
	return run_statements(frame, completed_a_pass ? NULL : syntax->otherwise.body, output);
}

static Flow
run_level(Frame *frame, const Statement *statement, Value iterable, int depth, Output *output)
{
	const LoopSyntax *syntax = statement->loop;
	Loop *loop = palloc(sizeof(Loop));
	Flow flow;

	if (syntax->is_recursive)
		frame = frame_enter(frame->render, &syntax->layout, frame, frame->where.place, NULL);
	*loop = (Loop){.object = {&loop_class},
	               .statement = statement,
	               .frame = frame,
	               .cursor = value_iterate(range_iterate(iterable)),
	               .index = -1,
	               .length = -1,
	               .depth = depth};
	flow = run_passes(loop, output);

	if (syntax->is_recursive)
		frame_leave(frame);
	if (!syntax->body.variables[0].is_read)
		pfree(loop);
	return flow;
}

Flow
run_loop(Frame *frame, const Statement *statement, Value iterable, Output *output)
{
	if (frame->render->is_returning)
		return FLOW_RETURN;
	frame->where.place.line = statement->line;
	return run_level(frame, statement, iterable, 0, output);
}

static Value
loop_call(Render *render, Object *self, const Arguments *arguments)
{
	Loop *loop = (Loop *) self;
	Output output = output_start();

	if (!loop->statement->loop->is_recursive)
		runtime_raise(FAULT_TYPE, "only a loop that is marked \"recursive\" can be called");
	if (arguments->count != 1 || dict_count(arguments->keywords) > 0)
		runtime_raise(FAULT_TYPE, "loop() takes one argument");
	run_level(loop->frame->outer, loop->statement, arguments->positional[0], loop->depth + 1,
	          &output);
	return output_finish(&output);
}

static int64
loop_length(Object *self)
{
	Loop *loop = (Loop *) self;

	if (loop->length >= 0)
		return loop->length;
	if (loop->statement->loop->condition == NULL && value_is_sequence(loop->cursor.source))
		loop->length = list_count(loop->cursor.source);
	else
		loop->length = loop->index + 1 + look_ahead(loop, PG_INT32_MAX);
	return loop->length;
}

static Value
get_index(Loop *loop)
{
	return value_int(loop->index);
}

static Value
get_length(Loop *loop)
{
	return value_int(loop_length(&loop->object));
}

static Value
get_reverse_index(Loop *loop)
{
	return value_int(loop_length(&loop->object) - loop->index - 1);
}

static Value
get_depth(Loop *loop)
{
	return value_int(loop->depth);
}

static Value
get_first(Loop *loop)
{
	return value_bool(loop->index == 0);
}

static Value
get_last(Loop *loop)
{
	return value_bool(look_ahead(loop, 1) == 0);
}

static Value
get_previous(Loop *loop)
{
	return loop->previous;
}

static Value
get_next(Loop *loop)
{
	return look_ahead(loop, 1) > 0 ? list_items(loop->ahead)[loop->ahead_used] : UNDEFINED;
}

static const LoopAttribute loop_attributes[] = {
    {"last", get_last},
    {"first", get_first},
    {"index", get_index, 1},
    {"index0", get_index},
    {"length", get_length},
    {"revindex", get_reverse_index, 1},
    {"revindex0", get_reverse_index},
    {"depth", get_depth, 1},
    {"depth0", get_depth},
    {"previtem", get_previous},
    {"nextitem", get_next},
    {NULL},
};

static Value
loop_get_attribute(Object *self, const char *name)
{
	for (const LoopAttribute *attribute = loop_attributes; attribute->name != NULL; attribute++)
	{
		Value value;

		if (strcmp(attribute->name, name) != 0)
			continue;
		value = attribute->get((Loop *) self);
		return attribute->addend ? value_int(value.integer + attribute->addend) : value;
	}
	return UNDEFINED;
}

static void
loop_repr(StringInfo out, Object *self)
{
	appendStringInfo(out, "<LoopContext " INT64_FORMAT "/" INT64_FORMAT ">",
	                 ((Loop *) self)->index + 1, loop_length(self));
}

static Value
loop_cycle(Render *render, const Value *args)
{
	const Loop *loop = (Loop *) args[0].object;
	int count = list_count(args[1]);

	if (count == 0)
		runtime_raise(FAULT_TYPE, "loop.cycle() needs at least one item");
	return list_items(args[1])[loop->index % count];
}

static Value
loop_changed(Render *render, const Value *args)
{
	Loop *loop = (Loop *) args[0].object;
	bool changed = !value_equals(loop->last_changed, args[1]);

	loop->last_changed = args[1];
	return value_bool(changed);
}

static const Builtin loop_methods[] = {
    {"cycle", "self, *items", loop_cycle},
    {"changed", "self, *values", loop_changed},
    {NULL},
};

static const ObjectClass loop_class = {
    .name = "LoopContext",
    .methods = loop_methods,
    .get_attribute = loop_get_attribute,
    .call = loop_call,
    .length = loop_length,
    .repr = loop_repr,
};
