/*
 * schedule.h
 *		The rules of a schedule: what is valid, when it is next due, and what follows an attempt.
 *
 * A schedule is a dict, as in catalog/schedule.h.
 */
#ifndef XFORM_RUN_SCHEDULE_H
#define XFORM_RUN_SCHEDULE_H

#include "catalog/project.h"
#include "common/options.h"
#include "datatype/timestamp.h"
#include "value/value.h"

/* The time by the scheduler's clock. */
extern TimestampTz schedule_clock(void);

/* Checks and stores a schedule's times and steps, adding it if need be; returns its new row. */
extern Value schedule_define(const Project *project, const char *name, Value times, Value steps);

/* The same for any change to a row of xform.schedules. */
extern Value schedule_redefine(const Project *project, Value old, Value new);

/* The options with which a step, counted from 0, runs. */
extern Options *schedule_step_options(Value schedule, int step);

/* These change and save a schedule that is locked.  The message is NULL for a success. */
extern void schedule_begin_attempt(Value schedule, int pid, TimestampTz now);
extern void schedule_end_attempt(Value schedule, const char *status, const char *message,
                                 TimestampTz now);

#endif
