/*
 * problem.c
 *		Errors as users read them, and collecting many before reporting any.
 */
#include "postgres.h"

#include "base/memory.h"
#include "base/problem.h"
#include "common/bytes.h"

/* Runaway recursion would otherwise list hundreds. */
#define MAX_STACK_LINES 12
#define MAX_PROBLEMS_SHOWN 100

/* The lines of an error's context, innermost first, without repeats. */
static List *
context_lines(const char *context)
{
	List *lines = NIL;

	while (context && *context)
	{
		size_t length = strcspn(context, "\n");
		char *line = pnstrdup(context, length);

		if (lines == NIL || strcmp(line, llast(lines)) != 0)
			lines = lappend(lines, line);
		context += length + (context[length] == '\n');
	}
	return lines;
}

static bool
is_place(const char *line)
{
	return strncmp(line, PLACE_PREFIX, strlen(PLACE_PREFIX)) == 0;
}

/* Lists the stack down to its outermost place; what lies beyond belongs to our caller. */
static void
append_stack(StringInfo out, List *lines)
{
	ListCell *cell;

	while (lines != NIL && !is_place(llast(lines)))
		lines = list_delete_last(lines);
	if (list_length(lines) == 1 && !strstr(linitial(lines), MACRO_INFIX))
		return;

	foreach(cell, lines)
	{
		int position = foreach_current_index(cell);

		if (position < MAX_STACK_LINES || position == list_length(lines) - 1)
			appendStringInfo(out, "\n  %s", (char *) lfirst(cell));
		else if (position == MAX_STACK_LINES)
			appendStringInfoString(out, "\n  ...");
	}
}

static void
append_place(StringInfo out, Place place)
{
	if (place.path && place.line > 0)
		appendStringInfo(out, "%s:%d: ", place.path, place.line);
	else if (place.path)
		appendStringInfo(out, "%s: ", place.path);
}

char *
problem_describe(const ErrorData *error, Place fallback)
{
	List *lines = context_lines(error->context);
	StringInfoData out;
	ListCell *cell;

	initStringInfo(&out);
	foreach(cell, lines)
	{
		if (is_place(lfirst(cell)))
		{
			const char *place = (char *) lfirst(cell) + strlen(PLACE_PREFIX);
			const char *macro = strstr(place, MACRO_INFIX);

			appendStringInfo(
			    &out, "%.*s: ", (int) (macro ? (size_t) (macro - place) : strlen(place)), place);
			break;
		}
	}
	if (out.len == 0)
		append_place(&out, fallback);

	appendStringInfoString(&out, error->message);
	if (error->detail)
		appendStringInfo(&out, "\n%s", error->detail);
	if (error->hint)
		appendStringInfo(&out, "\n%s", error->hint);
	append_stack(&out, lines);
	return out.data;
}

static void
note_problem(Problems *problems, int sqlerrcode, char *message)
{
	if (problems->messages == NIL)
		problems->sqlerrcode = sqlerrcode;
	problems->messages = lappend(problems->messages, message);
}

static bool
is_users_mistake(int sqlerrcode)
{
	int category = ERRCODE_TO_CATEGORY(sqlerrcode);

	return category != ERRCODE_OPERATOR_INTERVENTION && category != ERRCODE_INSUFFICIENT_RESOURCES;
}

bool
problems_catch(Problems *problems, void (*work)(void *), void *arg)
{
	MemoryContext memory = CurrentMemoryContext;
	volatile bool succeeded = true;

	PG_TRY();
	{
		work(arg);
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		if (!is_users_mistake(error->sqlerrcode))
			PG_RE_THROW();
		FlushErrorState();
		note_problem(problems, error->sqlerrcode, problem_describe(error, (Place){0}));
		succeeded = false;
	}
	PG_END_TRY();

	/* The next step would fail too, and not say where the memory went. */
	if (!succeeded && memory_would_overflow(memory, 0, 0))
		problems_raise(problems);
	return succeeded;
}

void
problems_add(Problems *problems, Place place, int sqlerrcode, const char *hint, const char *format,
             ...)
{
	StringInfoData message;
	va_list args;

	initStringInfo(&message);
	append_place(&message, place);
	va_start(args, format);
	appendStringInfoString(&message, bytes_format(format, args));
	va_end(args);
	if (hint)
		appendStringInfo(&message, "\n%s", hint);
	note_problem(problems, sqlerrcode, message.data);
}

void
problems_raise(const Problems *problems)
{
	int count = list_length(problems->messages);
	StringInfoData all;

	if (count == 0)
		return;
	if (count == 1)
		ereport(ERROR, errcode(problems->sqlerrcode),
		        errmsg_internal("%s", (char *) linitial(problems->messages)));

	initStringInfo(&all);
	for (int i = 0; i < Min(count, MAX_PROBLEMS_SHOWN); i++)
		appendStringInfo(&all, "\n%s", (char *) list_nth(problems->messages, i));
	if (count > MAX_PROBLEMS_SHOWN)
		appendStringInfo(&all, "\nand %d more", count - MAX_PROBLEMS_SHOWN);
	ereport(ERROR, errcode(problems->sqlerrcode),
	        errmsg("project has %d errors:%s", count, all.data));
}
