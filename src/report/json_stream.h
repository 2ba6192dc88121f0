/*
 * json_stream.h
 *		Writing a large JSON object a member at a time.
 *
 * As values, a large project's artifacts would take many times their text.  So from a stream's
 * beginning to its end the current memory is scratch, which is emptied after each value is written.
 */
#ifndef XFORM_JSON_STREAM_H
#define XFORM_JSON_STREAM_H

#include "value/value.h"

typedef struct JsonStream
{
	StringInfoData text; /* in the caller's memory */
	MemoryContext scratch;
} JsonStream;

/* The object starts with the members of the dict, which may be undefined. */
extern JsonStream json_stream_begin(Value members);
extern char *json_stream_end(JsonStream *stream);

/* The key is NULL in an array. */
extern void json_stream_put(JsonStream *stream, const char *key, Value value);

/* The brackets are { and }, or [ and ]. */
extern void json_stream_open(JsonStream *stream, const char *key, char bracket);
extern void json_stream_close(JsonStream *stream, char bracket);

#endif
