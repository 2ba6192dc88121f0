/*
 * settings.c
 *		The xform.* configuration parameters.
 */
#include "postgres.h"

#include <limits.h>

#include "utils/guc.h"

#include "base/settings.h"

char *setting_project;
int setting_template_memory_limit;
int setting_worker_wait_timeout;
int setting_publish_timeout;
bool setting_allow_snapshot_drop;
int setting_clock_offset;

const char *const settings_that_change_results[] = {
    "array_nulls",
    "backslash_quote",
    "bytea_output",
    "DateStyle",
    "default_table_access_method",
    "default_tablespace",
    "default_text_search_config",
    "extra_float_digits",
    "IntervalStyle",
    "lc_monetary",
    "lc_numeric",
    "lc_time",
    "quote_all_identifiers",
    "row_security",
    "search_path",
    "standard_conforming_strings",
    "TimeZone",
    "timezone_abbreviations",
    "transform_null_equals",
    "xmlbinary",
    "xmloption",
    NULL,
};

void
settings_define(void)
{
	DefineCustomStringVariable("xform.project", "Sets the current project.", NULL, &setting_project,
	                           "default", PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("xform.template_memory_limit",
	                        "Sets the most memory that rendering one node may use.", NULL,
	                        &setting_template_memory_limit, 512 * 1024, 1024, MAX_KILOBYTES,
	                        PGC_SUSET, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable("xform.worker_wait_timeout",
	                        "Sets how long a command waits for a free background worker slot.",
	                        NULL, &setting_worker_wait_timeout, 30 * 1000, 0, INT_MAX, PGC_USERSET,
	                        GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomIntVariable("xform.publish_timeout",
	                        "Sets how long a built model waits for its readers to finish.",
	                        "Zero waits for ever.", &setting_publish_timeout, 10 * 60 * 1000, 0,
	                        INT_MAX, PGC_USERSET, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomBoolVariable("xform.allow_snapshot_drop",
	                         "Allows DROP and TRUNCATE of snapshot tables.", NULL,
	                         &setting_allow_snapshot_drop, false, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("xform.clock_offset", "Sets the scheduler's clock ahead, for testing.",
	                        NULL, &setting_clock_offset, 0, INT_MIN, INT_MAX, PGC_SIGHUP,
	                        GUC_UNIT_S | GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	MarkGUCPrefixReserved("xform");
}
