/*
 * window.h
 *		The periods of event time to which microbatch and "sample" limit a model's parents.
 */
#ifndef XFORM_WINDOW_H
#define XFORM_WINDOW_H

#include "manifest/invocation.h"
#include "manifest/node.h"

/* [start, end) */
typedef struct TimeWindow
{
	TimestampTz start;
	TimestampTz end;
} TimeWindow;

/* False if the command has no option "sample".  Raises if it cannot be read. */
extern bool window_of_sample(const Invocation *invocation, TimeWindow *window);

/* The condition on the node's rows; NULL if it has no event_time. */
extern const char *window_to_filter(TimeWindow window, const Resource *node);

/* model.batch */
extern Value window_to_batch(TimeWindow window, const Resource *model);

#endif
