/*
 * datetime.h
 *		Python's date, time, datetime, timedelta and tzinfo.
 *
 * Days and microseconds count from 2000-01-01, as the server's DateADT and Timestamp do.  Years
 * outside 1 to 9999 are refused.  A zone is a value of zone_class, or absent for a naive value.
 */
#ifndef XFORM_VALUE_DATETIME_H
#define XFORM_VALUE_DATETIME_H

#include "value/object.h"

extern const ObjectClass date_class;
extern const ObjectClass time_class;
extern const ObjectClass datetime_class;
extern const ObjectClass timedelta_class;
extern const ObjectClass zone_class;

extern Value value_date(int64 days);
extern Value value_time(int64 microseconds_since_midnight, Value zone);
extern Value value_timedelta(int64 days, int64 microseconds);

/* What the zone's clocks show at that instant.  If naive, the microseconds are the clock's. */
extern Value value_datetime(int64 microseconds, Value zone);

/* The instant of a date or datetime, taking a naive one to be in UTC; false for other values. */
extern bool datetime_to_microseconds(Value value, int64 *microseconds);

/* datetime.fromisoformat(); undefined if the text is not in such a form. */
extern Value datetime_from_iso(const char *text);

/* isoformat() of a date, time or datetime. */
extern const char *datetime_to_iso(Value value);

/* strftime() of a date, time or datetime. */
extern Value datetime_strftime(Value value, const char *format);

/* pytz.utc */
extern Value zone_utc(void);

/* datetime.timezone, so many seconds east of Greenwich.  The name may be NULL. */
extern Value zone_fixed(int offset, const char *name);

/* pytz.timezone(); undefined if there is no such zone. */
extern Value zone_named(const char *name);

#endif
