/*
 * task.h
 *		Executing a node in this process, and the form in which tasks and results travel.
 */
#ifndef XFORM_TASK_H
#define XFORM_TASK_H

#include "execute/execute.h"
#include "run/run.h"

/* With no node. */
extern NodeTask task_for_run(const Run *run);

extern NodeTask task_for_node(const Run *run, const Resource *node, const List *gates);

/* Executes it, leaving nothing behind but its results, in the current memory context. */
extern List *task_execute(const NodeTask *task);

/* The worker has the rest of the task, which is the same for all, in "common". */
extern Value task_to_value(const NodeTask *task);
extern NodeTask task_from_value(const NodeTask *common, Value value);

extern Value task_results_to_value(const List *results);
extern List *task_results_from_value(const Manifest *manifest, Value value);

/* Results, not yet saved, for a step that did not run or did not end: its gates are skipped. */
extern List *task_results_unexecuted(const PlanStep *step, NodeStatus status, const char *message);

#endif
