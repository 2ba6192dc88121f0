/*
 * bytes.c
 *		Two ways of making text that the server and the client both need.
 */
#include "common/runtime.h"

#include "common/sha1.h"
#include "common/sha2.h"

#include "common/bytes.h"

char *
bytes_format(const char *format, va_list args)
{
	StringInfoData text;

	initStringInfo(&text);
	for (;;)
	{
		va_list attempt;
		int needed;

		va_copy(attempt, args);
		needed = appendStringInfoVA(&text, format, attempt);
		va_end(attempt);
		if (needed == 0)
			return text.data;
		enlargeStringInfo(&text, needed);
	}
}

char *
bytes_hash(pg_cryptohash_type algorithm, const char *bytes, Size length)
{
	static const char digits[] = "0123456789abcdef";
	Size size = algorithm == PG_SHA1 ? SHA1_DIGEST_LENGTH : PG_SHA256_DIGEST_LENGTH;
	pg_cryptohash_ctx *context = pg_cryptohash_create(algorithm);
	uint8 digest[PG_SHA256_DIGEST_LENGTH];
	char *text = palloc0(2 * size + 1);

	if (pg_cryptohash_init(context) < 0 ||
	    pg_cryptohash_update(context, (const uint8 *) bytes, length) < 0 ||
	    pg_cryptohash_final(context, digest, size) < 0)
		runtime_raise(FAULT_VALUE, "could not compute a hash: %s", pg_cryptohash_error(context));
	pg_cryptohash_free(context);
	for (Size i = 0; i < size; i++)
	{
		text[2 * i] = digits[digest[i] >> 4];
		text[2 * i + 1] = digits[digest[i] & 0xF];
	}
	return text;
}
