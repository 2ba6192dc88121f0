/*
 * cron.h
 *		Five-field cron expressions, and when they next fire.
 */
#ifndef XFORM_CRON_H
#define XFORM_CRON_H

typedef enum CronField
{
	CRON_MINUTE,
	CRON_HOUR,
	CRON_DAY,
	CRON_MONTH,
	CRON_WEEKDAY,
	CRON_FIELD_COUNT
} CronField;

typedef struct Cron
{
	uint64 values[CRON_FIELD_COUNT];    /* a bit for each */
	bool is_wildcard[CRON_FIELD_COUNT]; /* the field starts with an asterisk */
} Cron;

/* Takes "@daily" and its kin too.  Raises on a mistake. */
extern Cron cron_parse(const char *text);

/*
 * The first time after the given one, in Unix seconds, at which it fires by the clocks of the
 * zone, which must exist; or -1 if it never does.
 *
 * As in Vixie cron, a job with a fixed hour runs once on the day that clocks change: at the change
 * if its time is skipped, and the first time round if it is repeated.  A job for every hour goes
 * by the time that has passed.
 */
extern int64 cron_next(const Cron *cron, const char *zone, int64 after);

#endif
