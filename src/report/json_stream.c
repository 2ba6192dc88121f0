/*
 * json_stream.c
 *		Writing a large JSON object a member at a time.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "report/json_stream.h"
#include "utils/memutils.h"
#include "value/json.h"

/* The first block outlives a reset, and this much is enough for most members. */
#define SCRATCH_BLOCK_SIZE ((Size) 64 * 1024)

static void
begin_member(JsonStream *stream, const char *key)
{
	char last = stream->text.data[stream->text.len - 1];

	CHECK_FOR_INTERRUPTS();
	if (last != '{' && last != '[')
		appendStringInfoString(&stream->text, ", ");
	if (key == NULL)
		return;
	value_append_json(&stream->text, value_string(key));
	appendStringInfoString(&stream->text, ": ");
}

JsonStream
json_stream_begin(Value members)
{
	JsonStream stream;

	initStringInfo(&stream.text);
	stream.scratch = AllocSetContextCreate(CurrentMemoryContext, "xform json", SCRATCH_BLOCK_SIZE,
	                                       SCRATCH_BLOCK_SIZE, ALLOCSET_DEFAULT_MAXSIZE);
	MemoryContextSwitchTo(stream.scratch);
	appendStringInfoChar(&stream.text, '{');
	dict_each(member, members)
		json_stream_put(&stream, member->key.string, member->value);
	return stream;
}

char *
json_stream_end(JsonStream *stream)
{
	json_stream_close(stream, '}');
	MemoryContextSwitchTo(MemoryContextGetParent(stream->scratch));
	MemoryContextDelete(stream->scratch);
	return stream->text.data;
}

void
json_stream_put(JsonStream *stream, const char *key, Value value)
{
	begin_member(stream, key);
	value_append_json(&stream->text, value);
	MemoryContextReset(stream->scratch);
}

void
json_stream_open(JsonStream *stream, const char *key, char bracket)
{
	begin_member(stream, key);
	appendStringInfoChar(&stream->text, bracket);
}

void
json_stream_close(JsonStream *stream, char bracket)
{
	appendStringInfoChar(&stream->text, bracket);
}
