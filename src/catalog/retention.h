/*
 * retention.h
 *		Forgetting the history that is older than a project's keep_history.
 */
#ifndef XFORM_RETENTION_H
#define XFORM_RETENTION_H

/* Takes a lock that makes new runs wait, so commit soon after. */
extern void retention_apply(const char *project);

#endif
