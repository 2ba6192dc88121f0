/*
 * job.h
 *		The background worker that runs one schedule's steps, as the project's owner.
 */
#ifndef XFORM_JOB_H
#define XFORM_JOB_H

/* It replies with its process id once connected, and is then sent the schedule. */
extern PGDLLEXPORT void xform_job_main(Datum arg);

#endif
