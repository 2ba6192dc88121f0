/*
 * docs_page.c
 *		Puts the files in page/ and a project's content together as one HTML file.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/fmgrprotos.h"

#include "common/project_file.h"
#include "report/docs.h"
#include "value/json.h"
#include "value/text.h"

extern const ProjectFile docs_page_files[];

static char *
files_ending_in(const char *suffix)
{
	StringInfoData text;

	initStringInfo(&text);
	for (const ProjectFile *file = docs_page_files; file->path != NULL; file++)
	{
		if (strcmp(strrchr(file->path, '.'), suffix) == 0)
			appendStringInfoString(&text, file->content);
	}
	return text.data;
}

static char *
sha256_base64(const char *bytes)
{
	Datum digest = DirectFunctionCall1(sha256_bytea, CStringGetTextDatum(bytes));

	return TextDatumGetCString(
	    DirectFunctionCall2(binary_encode, digest, CStringGetTextDatum("base64")));
}

/* With no "<" in it, no user's text can end the element that holds the JSON. */
static const char *
json_for_html(Value value)
{
	Value json = value_string(value_to_json(value, (JsonStyle){0}));

	return string_replace(json, value_string("<"), value_string("\\u003c"), -1).string;
}

/* The policy lets only our own script run, and lets the page fetch nothing. */
char *
docs_page(const NodeTask *task)
{
	const char *script = files_ending_in(".js");

	return psprintf(
	    "<!DOCTYPE html>\n"
	    "<html lang=\"en\">\n"
	    "<meta charset=\"utf-8\">\n"
	    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';"
	    " style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
	    "<style>%s</style>\n"
	    "%s"
	    "<script type=\"application/json\" id=\"content\">%s</script>\n"
	    "<script type=\"module\">%s</script>\n"
	    "</html>\n",
	    sha256_base64(script), files_ending_in(".css"), files_ending_in(".html"),
	    json_for_html(docs_content(task)), script);
}
