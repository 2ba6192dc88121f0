/*
 * command.h
 *		Starting a run from a SQL function: in workers or inline, and how it fails.
 */
#ifndef XFORM_COMMAND_H
#define XFORM_COMMAND_H

#include "run/request.h"

/* Returns a row of xform.summary.  Raises if the run fails, unless on_failure says otherwise. */
extern Value command_run(const Request *request);

/* The same for a run that was started elsewhere. */
extern Value command_wait(int64 run_id, const Options *options);

#endif
