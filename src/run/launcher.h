/*
 * launcher.h
 *		The server's one scheduler process, which serves every database.
 */
#ifndef XFORM_LAUNCHER_H
#define XFORM_LAUNCHER_H

/* From shared_preload_libraries: it then starts with the server. */
extern void launcher_register(void);

/* Starts it unless it is running, to stay until the server stops.  False if no slot is free. */
extern bool launcher_start(void);

extern bool launcher_is_alive(void);

/* Has it look at this database's schedules once the current transaction has committed. */
extern void launcher_wake_at_commit(void);

/* Has it look at a database's schedules now.  Cannot fail, but needs launcher_attach() first. */
extern void launcher_attach(void);
extern void launcher_wake(Oid database);

extern PGDLLEXPORT void xform_launcher_main(Datum arg);

#endif
