/*
 * docs.c
 *		xform_docs(): the project as a page, or as a diagram.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "api/arguments.h"
#include "report/docs.h"
#include "run/preview.h"

PG_FUNCTION_INFO_V1(xform_docs);

typedef struct Document
{
	const char *format;
	char *(*write)(const NodeTask *task);
	const char *text;
} Document;

static const Document documents[] = {
    {"html", docs_page},
    {"mermaid", docs_mermaid},
    {"dot", docs_dot},
};

static Document
find_document(const char *format)
{
	for (size_t i = 0; i < lengthof(documents); i++)
	{
		if (pg_strcasecmp(documents[i].format, format) == 0)
			return documents[i];
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("there is no format \"%s\" for the documentation", format),
	        errhint("The formats are \"html\", \"mermaid\" and \"dot\"."));
}

static void
write_document(const NodeTask *task, void *arg)
{
	Document *document = arg;

	document->text = document->write(task);
}

Datum
xform_docs(PG_FUNCTION_ARGS)
{
	Document document =
	    find_document(PG_ARGISNULL(0) ? "html" : text_to_cstring(PG_GETARG_TEXT_PP(0)));
	Options *options = arguments_set_options(fcinfo, 1, options_create(COMMAND_LS));
	Request request;

	options_set(options, "resource_type", "all");
	request = request_create(options);
	preview_inspect(&request, write_document, &document);
	PG_RETURN_TEXT_P(cstring_to_text(document.text));
}
