/*
 * http.c
 *		libcurl.
 */
#include "common/runtime.h"

#include <curl/curl.h>

#include "cli/http.h"
#include "common/project_file.h"
#include "common/version.h"

#define TIMEOUT_SECONDS 30L
#define MAX_REDIRECTS 10L
#define ATTEMPTS 3
#define RETRY_MICROSECONDS 500000L
#define FIRST_SERVER_ERROR 500

static size_t
collect(char *bytes, size_t size, size_t count, void *arg)
{
	StringInfo body = arg;

	if (body->len + count > PROJECT_FILE_MAX_BYTES)
		return 0;
	appendBinaryStringInfo(body, bytes, (int) count);
	return count;
}

static Response
request(const char *url, const char *json)
{
	struct curl_slist *headers = NULL;
	Response response = {0};
	StringInfoData body;
	CURLcode outcome;
	CURL *curl;

	/* libcurl would also read files, and much else, for a package that asked. */
	if (pg_strncasecmp(url, "https://", strlen("https://")) != 0 &&
	    pg_strncasecmp(url, "http://", strlen("http://")) != 0)
		runtime_raise(FAULT_VALUE, "a URL must start with https:// or http://");

	initStringInfo(&body);
	curl = curl_easy_init();
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "xform/" XFORM_VERSION);
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, (long) (json == NULL));
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, TIMEOUT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, TIMEOUT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
	if (json != NULL)
	{
		headers = curl_slist_append(NULL, "Content-Type: application/json");
		curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, json);
	}
	outcome = curl_easy_perform(curl);
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
	curl_easy_cleanup(curl);
	curl_slist_free_all(headers);

	response.body = value_from_buffer(&body);
	if (outcome != CURLE_OK)
		response.error =
		    outcome == CURLE_WRITE_ERROR ? "the answer is too large" : curl_easy_strerror(outcome);
	else if (response.status / 100 != 2)
		response.error = psprintf("HTTP status %ld", response.status);
	return response;
}

Response
http_get(const char *url)
{
	for (long attempt = 1;; attempt++)
	{
		Response response = request(url, NULL);

		if (attempt == ATTEMPTS || (response.status != 0 && response.status < FIRST_SERVER_ERROR))
			return response;
		pg_usleep(attempt * RETRY_MICROSECONDS);
	}
}

Response
http_post_json(const char *url, const char *json)
{
	return request(url, json);
}
