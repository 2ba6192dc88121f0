/*
 * http.h
 *		Requests over HTTP and HTTPS.  An error never quotes the URL, which may hold a token.
 */
#ifndef XFORM_HTTP_H
#define XFORM_HTTP_H

#include "value/value.h"

typedef struct Response
{
	const char *error; /* NULL on success */
	long status;       /* 0 if there was no answer */
	Value body;
} Response;

/* Tries again while the failure may be a passing one. */
extern Response http_get(const char *url);
extern Response http_post_json(const char *url, const char *json);

#endif
