/*
 * render.h
 *		The evaluator's state, and how its parts call each other.
 */
#ifndef XFORM_JINJA_RENDER_H
#define XFORM_JINJA_RENDER_H

#include "jinja/syntax.h"
#include "value/bookmark.h"

/* A value's flags, beside VALUE_MARKUP. */
typedef enum Mark
{
	MARK_NATIVE = 1 << 4, /* a string to read as a literal, if it is all that a template gives */
	MARK_BOOL = 1 << 5,   /* which must be a bool */
	MARK_NUMBER = 1 << 6, /* which must be a number */
	MARK_GROUP = 1 << 7   /* a pair from groupby, whose items have names */
} Mark;

static inline Value
with_marks(Value value, int marks)
{
	value.flags = (uint8) marks;
	return value;
}

/* What a nested template or macro sets for itself, and restores. */
typedef struct RenderMode
{
	Place place; /* of the latest call in a project's file */
	bool is_native;
	bool can_return;
} RenderMode;

/* Every entry point sets what it relies on, so a render may be used again after an error. */
struct Render
{
	RenderSettings settings;
	RenderMode mode;
	bool is_returning; /* evaluation is unwinding, and its results mean nothing */
	Value returned;
};

/* The variables of one running template, macro or level of a recursive loop. */
typedef struct Frame
{
	Render *render;
	const FrameLayout *layout;
	struct Frame *outer; /* where the code was defined */
	PlaceFrame where;
	Bookmark bookmark; /* in the long string that it last indexed */
	Value slots[FLEXIBLE_ARRAY_MEMBER];
} Frame;

typedef struct Output
{
	StringInfoData text;
	SourceMap *map; /* or NULL */
	Value pieces;   /* in native rendering, a list that takes the place of the text */
} Output;

/* How statements ended. */
typedef enum Flow
{
	FLOW_NORMAL,
	FLOW_BREAK,
	FLOW_CONTINUE,
	FLOW_RETURN
} Flow;

/* frame.c */
extern Frame *frame_enter(Render *render, const FrameLayout *layout, Frame *outer, Place place,
                          const char *macro);
extern void frame_leave(Frame *frame);
extern void frame_enter_scope(Frame *frame, const Scope *scope);
extern Value frame_read(Frame *frame, const Expression *variable); /* may be a draft */
extern void frame_assign(Frame *frame, const Expression *target, Value value);
extern NO_RETURN void frame_raise_undefined(const Frame *frame, const char *name);

static inline Value
undefined_named(const char *name)
{
	return (Value){.kind = VALUE_UNDEFINED, .string = name};
}

/* evaluate.c */
extern Value evaluate(Frame *frame, const Expression *expression);
extern Value evaluate_draft(Frame *frame,
                            const Expression *expression); /* which the caller holds */
extern bool evaluate_truth(Frame *frame, const Expression *expression);
extern Value evaluate_call(Frame *frame, const Expression *call, Value caller);
extern Value evaluate_block_filters(Frame *frame, const Expression *filter, Value text);
extern bool comparison_holds(Comparison comparison, Value left, Value right);

/* statements.c */
extern Output output_start(void);
extern void output_print(Output *output, Value value);
extern Value output_finish(Output *output);
extern Flow run_statements(Frame *frame, const Statement *statement, Output *output);

/* loop.c */
extern Flow run_loop(Frame *frame, const Statement *statement, Value iterable, Output *output);

/* macro.c */
extern Value closure_create(const MacroSyntax *macro, Frame *frame);

/* attribute.c: a missing attribute or item is undefined. */
extern const Builtin *method_find(Value value, const char *name);
extern Value render_get_own_attribute(Render *render, Value value, const char *name);
extern Value render_get_item(Render *render, Value container, Value key);

/* The label names the owner in the message, and may be NULL. */
extern NO_RETURN void attribute_raise_missing(Value owner, const char *label, Value key);

/* builtin.c */
extern Value method_bind(const Builtin *method, Value self);

/* If has_subject, the first argument is a method's object or a filter's input. */
extern Value builtin_apply(Render *render, const Builtin *builtin, const Arguments *arguments,
                           bool has_subject);
extern Value builtin_apply_to(Render *render, const Builtin *builtin, Value subject,
                              const Arguments *arguments);

/* A tuple of the positional arguments that follow the first so many. */
static inline Value
arguments_after(const Arguments *arguments, int taken)
{
	int count = arguments->count - taken;

	return value_tuple(count, count > 0 ? &arguments->positional[taken] : NULL);
}

/* native.c */
extern Value native_piece(const Expression *expression, Value value);
extern Value native_combine(Value pieces);

#endif
