/*
 * retry.h
 *		Running again what a run did not finish.
 */
#ifndef XFORM_RETRY_H
#define XFORM_RETRY_H

#include "run/run.h"

/*
 * The options of the project's last run, with those given to the retry on top.  Sets the id
 * of that run or, if it was a retry too, of the run that they go back to.
 */
extern Options *retry_recall_options(const char *project, const Options *given, int64 *retry_of);

/* Takes out of the run's selection what has succeeded since that first run. */
extern void retry_narrow_selection(Run *run);

#endif
