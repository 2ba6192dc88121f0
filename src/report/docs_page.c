/*
 * docs_page.c
 *		Puts the files in page/ and a project's content together as one HTML file.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/fmgrprotos.h"

#include "common/project_file.h"
#include "report/docs.h"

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
static void
append_json_for_html(StringInfo page, const char *json)
{
	for (const char *bracket; (bracket = strchr(json, '<')) != NULL; json = bracket + 1)
	{
		appendBinaryStringInfo(page, json, (int) (bracket - json));
		appendStringInfoString(page, "\\u003c");
	}
	appendStringInfoString(page, json);
}

/* The policy lets only our own script run, and lets the page fetch nothing. */
char *
docs_page(const NodeTask *task)
{
	const char *script = files_ending_in(".js");
	char *content = docs_content(task);
	StringInfoData page;

	initStringInfo(&page);
	appendStringInfo(&page,
	                 "<!DOCTYPE html>\n"
	                 "<html lang=\"en\">\n"
	                 "<meta charset=\"utf-8\">\n"
	                 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';"
	                 " style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
	                 "<style>%s</style>\n"
	                 "%s"
	                 "<script type=\"application/json\" id=\"content\">",
	                 sha256_base64(script), files_ending_in(".css"), files_ending_in(".html"));
	append_json_for_html(&page, content);
	appendStringInfo(&page, "</script>\n<script type=\"module\">%s</script>\n</html>\n", script);
	pfree(content);
	return page.data;
}
