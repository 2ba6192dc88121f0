/*
 * schedule.h
 *		The stored schedules.  A schedule is a dict with the columns of xform.schedule_queue.
 */
#ifndef XFORM_CATALOG_SCHEDULE_H
#define XFORM_CATALOG_SCHEDULE_H

#include "datatype/timestamp.h"
#include "value/value.h"

/* Its row of xform.schedules, or undefined. */
extern Value schedule_find(const char *project, const char *name);

/* Adds one with default settings, to be defined by schedule_update(). */
extern void schedule_insert(const char *project, const char *name, const char *timezone);

/* Stores the settings in a row of xform.schedules.  With a next time, drops a pending retry. */
extern void schedule_update(const char *project, const char *name, Value settings,
                            Value next_run_at);

/* These raise if there is no such schedule. */
extern void schedule_delete(const char *project, const char *name);
extern void schedule_request_run(const char *project, const char *name);

/* The schedules of all projects that are due or whose worker has died, with their owners. */
extern Value schedule_list_pending(TimestampTz now);

/* When the next is due, or none. */
extern Value schedule_next_due(void);

/* Locks it and returns it as it is now.  Undefined if it is gone or, unless waiting, locked. */
extern Value schedule_lock(Value schedule, bool wait);

/* Stores the columns that describe the latest attempt, and the next time. */
extern void schedule_save_state(Value schedule);

#endif
