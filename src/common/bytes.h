/*
 * bytes.h
 *		Two ways of making text that the server and the client both need.
 */
#ifndef XFORM_BYTES_H
#define XFORM_BYTES_H

#include "common/cryptohash.h"

/* psprintf() for a va_list. */
extern char *bytes_format(const char *format, va_list args) pg_attribute_printf(1, 0);

/* In hexadecimal; the algorithm is PG_SHA1 or PG_SHA256. */
extern char *bytes_hash(pg_cryptohash_type algorithm, const char *bytes, Size length);

#endif
