/*
 * frame.c
 *		Variables: entering scopes, reading and assigning.
 */
#include "common/runtime.h"

#include "jinja/builtins/builtins.h"
#include "jinja/render.h"
#include "value/draft.h"

/* Of macros, and the like, that call each other.  Python's own stack gives out sooner. */
#define MAX_CALL_DEPTH 250

/* In place of a ValueKind: the host will be asked when the variable is first read. */
#define SLOT_UNRESOLVED PG_UINT8_MAX

Frame *
frame_enter(Render *render, const FrameLayout *layout, Frame *outer, Place place, const char *macro)
{
	Frame *frame = palloc0(offsetof(Frame, slots) + layout->slot_count * sizeof(Value));

	frame->render = render;
	frame->layout = layout;
	frame->outer = outer;
	place_push(&frame->where, place, macro);
	if (frame->where.depth > MAX_CALL_DEPTH)
		runtime_raise_with_hint(FAULT_LIMIT, "Look for recursion that never ends.",
		                        "calls are nested more than %d levels deep", MAX_CALL_DEPTH);
	runtime_check_interrupts();
	return frame;
}

void
frame_leave(Frame *frame)
{
	place_pop(&frame->where);
	if (!frame->layout->is_captured)
		pfree(frame);
}

static Value *
slot_at(Frame *frame, Address address)
{
	while (address.depth-- > 0)
		frame = frame->outer;
	return &frame->slots[address.slot];
}

void
frame_enter_scope(Frame *frame, const Scope *scope)
{
	for (int i = 0; i < scope->count; i++)
	{
		const Variable *variable = &scope->variables[i];
		Value *slot = &frame->slots[scope->first_slot + i];

		if (variable->origin == ORIGIN_OUTER)
			*slot = *slot_at(frame, variable->outer);
		else if (variable->origin == ORIGIN_HOST)
			slot->kind = SLOT_UNRESOLVED;
		else
			*slot = undefined_named(variable->name);
	}
}

static Value
resolve(const RenderSettings *settings, const char *name)
{
	Value value = settings->resolve ? settings->resolve(settings->host, name) : UNDEFINED;
	const Builtin *global;

	if (value.kind != VALUE_UNDEFINED)
		return value;
	global = catalog_find(&jinja_globals, name);
	return global ? value_builtin(global) : undefined_named(name);
}

Value
frame_read(Frame *frame, const Expression *variable)
{
	Value *slot = slot_at(frame, variable->address);

	if (slot->kind == SLOT_UNRESOLVED)
	{
		frame->where.place.line = variable->line;
		*slot = resolve(&frame->render->settings, variable->name);
	}
	return *slot;
}

static void
unpack(Frame *frame, const Expression *targets, Value iterable)
{
	Value items = value_to_list(iterable);
	const Value *item = list_items(items);
	int wanted = 0;

	for (const Expression *target = targets; target != NULL; target = target->next)
		wanted++;
	if (list_count(items) != wanted)
		runtime_raise(FAULT_VALUE, "%s values to unpack: expected %d but found %d",
		              list_count(items) < wanted ? "not enough" : "too many", wanted,
		              list_count(items));
	for (const Expression *target = targets; target != NULL; target = target->next)
		frame_assign(frame, target, *item++);
}

void
frame_assign(Frame *frame, const Expression *target, Value value)
{
	frame->where.place.line = target->line;
	if (target->kind == EXPRESSION_VARIABLE)
		*slot_at(frame, target->address) = value;
	else if (target->kind == EXPRESSION_ATTRIBUTE)
		namespace_assign(frame_read(frame, target->operands), target->name, value);
	else
		unpack(frame, target->operands, draft_finish(value));
}

/* Returns a hint if one of the variables explains why the name is undefined. */
static const char *
offer_variables(const Scope *scope, Suggestion *suggestion)
{
	for (const Variable *variable = scope->variables; variable < scope->variables + scope->count;
	     variable++)
	{
		if (strcmp(variable->name, psprintf(LOCAL_MACRO_PREFIX "%s", suggestion->wanted)) == 0)
			return "Only a macro at the top level of a file in a macro folder is known by name.";
		if (strcmp(variable->name, suggestion->wanted) != 0)
			suggestion_offer(suggestion, variable->name);
	}
	return NULL;
}

void
frame_raise_undefined(const Frame *frame, const char *name)
{
	const RenderSettings *settings = &frame->render->settings;
	Suggestion suggestion = {.wanted = name};
	const char *hint = NULL;

	for (; frame != NULL; frame = frame->outer)
	{
		for (const Scope *scope = frame->layout->scopes; scope && !hint; scope = scope->sibling)
			hint = offer_variables(scope, &suggestion);
	}
	if (settings->offer_names != NULL)
		settings->offer_names(settings->host, &suggestion);
	catalog_offer(&jinja_globals, &suggestion);
	if (hint == NULL && suggestion.closest != NULL && strcmp(suggestion.closest, name) != 0)
		hint = suggestion_hint(&suggestion);
	runtime_raise_with_hint(FAULT_UNDEFINED, hint, "\"%s\" is undefined", name);
}
