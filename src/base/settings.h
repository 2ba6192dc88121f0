/*
 * settings.h
 *		The xform.* configuration parameters.
 */
#ifndef XFORM_SETTINGS_H
#define XFORM_SETTINGS_H

extern char *setting_project;
extern int setting_template_memory_limit; /* kB */
extern int setting_worker_wait_timeout;   /* ms */
extern int setting_publish_timeout;       /* ms; 0 waits for ever */
extern bool setting_allow_snapshot_drop;
extern int setting_clock_offset; /* s */

/* The server's settings on which the rows that a query gives can depend; ends with NULL. */
extern const char *const settings_that_change_results[];

extern void settings_define(void);

#endif
