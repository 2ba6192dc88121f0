/*
 * host.c
 *		Stands in for the server under libFuzzer.
 *
 * Each palloc is a malloc of its own, so AddressSanitizer sees every overrun, which it cannot do in
 * a memory context.  An input is cancelled after so many checks for interrupts, so a timeout means
 * a loop that makes none.
 */
#include "common/runtime.h"

#include <setjmp.h>

#include "host.h"
#include "lib/ilist.h"
#include "mb/pg_wchar.h"

#define MEMORY_LIMIT ((Size) 4 * 1024 * 1024)
#define STACK_LIMIT ((Size) 2 * 1024 * 1024)
#define INTERRUPT_BUDGET 2000

typedef struct Chunk
{
	dlist_node link;
	Size size;
	void (*release)(void *); /* for runtime_on_free(), with its argument as the data */
	char data[FLEXIBLE_ARRAY_MEMBER];
} Chunk;

static struct
{
	jmp_buf failure;
	dlist_head chunks; /* the newest first */
	Size memory_used;
	uintptr_t stack_base;
	int interrupt_checks;
	int place_depth;
} input;

bool fuzz_must_succeed;

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static Chunk *
chunk_of(void *pointer)
{
	return (Chunk *) ((char *) pointer - offsetof(Chunk, data));
}

void *
palloc(Size size)
{
	Chunk *chunk = malloc(sizeof(Chunk) + size);

	if (chunk == NULL)
		abort();
	*chunk = (Chunk){.size = size};
	dlist_push_head(&input.chunks, &chunk->link);
	input.memory_used += sizeof(Chunk) + size;
	return chunk->data;
}

void
pfree(void *pointer)
{
	Chunk *chunk = chunk_of(pointer);

	input.memory_used -= sizeof(Chunk) + chunk->size;
	dlist_delete(&chunk->link);
	free(chunk);
}

void *
palloc0(Size size)
{
	return memset(palloc(size), 0, size);
}

void *
repalloc(void *pointer, Size size)
{
	void *moved = memcpy(palloc(size), pointer, Min(size, chunk_of(pointer)->size));

	pfree(pointer);
	return moved;
}

char *
pnstrdup(const char *in, Size size)
{
	size = strnlen(in, size);
	return memcpy(palloc0(size + 1), in, size);
}

char *
pstrdup(const char *in)
{
	return pnstrdup(in, strlen(in));
}

/* The message is formatted so that its arguments are checked too. */
static NO_RETURN void
fail(const char *format, va_list args)
{
	char message[1024];

	vsnprintf(message, sizeof(message), format, args);
	if (!fuzz_must_succeed)
		longjmp(input.failure, 1);
	fprintf(stderr, "unexpected error: %s\n", message);
	abort();
}

void
runtime_raise(Fault fault, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fuzz_must_succeed &= fault != FAULT_LIMIT;
	fail(format, args);
}

void
runtime_raise_with_hint(Fault fault, const char *hint, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fuzz_must_succeed &= fault != FAULT_LIMIT;
	fail(format, args);
}

void
runtime_warn(const char *format, ...)
{
}

void
runtime_check_allocation(Size count, Size item_size)
{
	if ((double) count * (double) item_size + (double) input.memory_used > MEMORY_LIMIT)
		runtime_raise(FAULT_LIMIT, "too much memory");
}

void
runtime_check_interrupts(void)
{
	if (++input.interrupt_checks > INTERRUPT_BUDGET)
		runtime_raise(FAULT_LIMIT, "cancelled");
	runtime_check_allocation(0, 0);
}

void
runtime_check_stack(void)
{
	if (input.stack_base - (uintptr_t) __builtin_frame_address(0) > STACK_LIMIT)
		runtime_raise(FAULT_LIMIT, "too deep");
}

void
runtime_on_free(void (*release)(void *), void *arg)
{
	void **data = palloc(sizeof(void *));

	*data = arg;
	chunk_of(data)->release = release;
}

/* Every zone changes its clocks by an hour, every thirty days. */
bool
runtime_zone_rule(const char *zone, int64 unix_seconds, ZoneRule *rule)
{
	bool is_dst = unix_seconds / ((int64) 30 * 24 * 3600) % 2 != 0;

	*rule = (ZoneRule){"Fuzz/Zone", "FZT", is_dst ? 3600 : 0, is_dst};
	return true;
}

void
place_push(PlaceFrame *frame, Place place, const char *macro)
{
	frame->place = place;
	frame->depth = ++input.place_depth;
}

void
place_pop(PlaceFrame *frame)
{
	input.place_depth--;
}

static void
free_everything(void)
{
	dlist_iter each;
	dlist_mutable_iter doomed;

	dlist_foreach(each, &input.chunks)
	{
		Chunk *chunk = dlist_container(Chunk, link, each.cur);

		if (chunk->release != NULL)
			chunk->release(*(void **) chunk->data);
	}
	dlist_foreach_modify(doomed, &input.chunks)
	{
		free(dlist_container(Chunk, link, doomed.cur));
	}
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FuzzTarget target = fuzz_target_named(getenv("FUZZ_TARGET"));

	if (target == NULL)
		abort();

	/* The server lets in no other text. */
	if (pg_encoding_verifymbstr(PG_UTF8, (const char *) data, (int) size) != (int) size)
		return 0;

	memset(&input, 0, sizeof(input));
	input.stack_base = (uintptr_t) __builtin_frame_address(0);
	fuzz_must_succeed = false;
	if (setjmp(input.failure) == 0)
		target(pnstrdup((const char *) data, size));
	free_everything();
	return 0;
}
