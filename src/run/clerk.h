/*
 * clerk.h
 *		The short-lived worker that looks at one database's schedules for the launcher.
 */
#ifndef XFORM_CLERK_H
#define XFORM_CLERK_H

/* It starts what is due, replies with the time when the next is or with none, and exits. */
extern PGDLLEXPORT void xform_clerk_main(Datum arg);

#endif
