/*
 * operation.h
 *		On-run hooks.
 */
#ifndef XFORM_OPERATION_H
#define XFORM_OPERATION_H

#include "execute/execute.h"

extern void operation_run_hook(const NodeTask *task, NodeResult *result);

#endif
