/*
 * calendar.c
 *		The proleptic Gregorian calendar.
 */
#include "common/runtime.h"

#include "value/moment.h"

#define DAYS_PER_400_YEARS 146097

int64
calendar_days(int year, int month, int day)
{
	/* With years that start in March, the leap day is last and the months follow a formula. */
	int64 years = (int64) year - 2000 - (month <= 2);
	int since_march = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;

	return years * 365 + floor_divide(years, 4) - floor_divide(years, 100) +
	       floor_divide(years, 400) + since_march + 31 + 29;
}

int
calendar_weekday(int64 days)
{
	/* 2000 began on a Saturday. */
	return (int) floor_modulo(days + 5, 7);
}

static int
year_of(int64 days)
{
	int year = 2001 + (int) floor_divide(days * 400, DAYS_PER_400_YEARS);

	while (calendar_days(year, 1, 1) > days)
		year--;
	return year;
}

/* A week belongs to the year of its Thursday. */
int
calendar_iso_week(int64 days, int *iso_year)
{
	int64 thursday = days - calendar_weekday(days) + 3;

	*iso_year = year_of(thursday);
	return (int) (thursday - calendar_days(*iso_year, 1, 1)) / 7 + 1;
}

bool
calendar_from_iso_week(int iso_year, int week, int iso_weekday, int64 *days)
{
	int64 in_first_week = calendar_days(iso_year, 1, 4);
	int found_year;

	if (iso_year < 1 || iso_year > 9999 || week < 1 || week > 53 || iso_weekday < 1 ||
	    iso_weekday > 7)
		return false;
	*days =
	    in_first_week - calendar_weekday(in_first_week) + (int64) (week - 1) * 7 + iso_weekday - 1;
	return calendar_iso_week(*days, &found_year) == week;
}

Civil
civil_from_clock(int64 clock)
{
	int64 days = floor_divide(clock, MICROSECONDS_PER_DAY);
	int seconds = (int) (floor_modulo(clock, MICROSECONDS_PER_DAY) / MICROSECONDS_PER_SECOND);
	Civil civil = {
	    .year = year_of(days),
	    .month = 12,
	    .hour = seconds / 3600,
	    .minute = seconds / 60 % 60,
	    .second = seconds % 60,
	    .microsecond = (int) floor_modulo(clock, MICROSECONDS_PER_SECOND),
	};

	while (calendar_days(civil.year, civil.month, 1) > days)
		civil.month--;
	civil.day = (int) (days - calendar_days(civil.year, civil.month, 1)) + 1;
	return civil;
}

int64
civil_to_clock(Civil civil)
{
	int64 hours = calendar_days(civil.year, civil.month, civil.day) * 24 + civil.hour;

	return ((hours * 60 + civil.minute) * 60 + civil.second) * MICROSECONDS_PER_SECOND +
	       civil.microsecond;
}

static int
days_in_month(int year, int month)
{
	return (int) (calendar_days(year + month / 12, month % 12 + 1, 1) -
	              calendar_days(year, month, 1));
}

const char *
civil_fault(Civil civil)
{
	if (civil.year < 1 || civil.year > 9999)
		return "year";
	if (civil.month < 1 || civil.month > 12)
		return "month";
	if (civil.day < 1 || civil.day > days_in_month(civil.year, civil.month))
		return "day";
	if (civil.hour < 0 || civil.hour > 23)
		return "hour";
	if (civil.minute < 0 || civil.minute > 59)
		return "minute";
	if (civil.second < 0 || civil.second > 59)
		return "second";
	if (civil.microsecond < 0 || civil.microsecond >= MICROSECONDS_PER_SECOND)
		return "microsecond";
	return NULL;
}
