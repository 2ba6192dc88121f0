/*
 * findings.c
 *		Noting what is wrong, and where.
 */
#include "postgres.h"

#include "base/problem.h"
#include "check/checker.h"
#include "value/set.h"

Finding *
finding_create(Severity severity, const Resource *node, Place place, const char *message,
               const char *hint)
{
	Finding *finding = palloc(sizeof(Finding));

	*finding = (Finding){
	    .severity = severity, .node = node, .place = place, .message = message, .hint = hint};
	return finding;
}

/* problem_describe() knows the place, and writes it first, as "path:line: ". */
Finding *
finding_of_error(const Resource *node, const ErrorData *error)
{
	ErrorData unhinted = *error;
	char *text;

	unhinted.hint = NULL;
	text = problem_describe(&unhinted, node->place);
	for (char *colon = strchr(text, ':'); colon != NULL; colon = strchr(colon + 1, ':'))
	{
		char *end;
		long line = strtol(colon + 1, &end, 10);

		if (line > 0 && strncmp(end, ": ", 2) == 0)
			return finding_create(SEVERITY_ERROR, node,
			                      (Place){pnstrdup(text, colon - text), (int) line}, end + 2,
			                      error->hint);
	}
	return finding_create(SEVERITY_ERROR, node, node->place, text, error->hint);
}

Finding *
finding_locate(Finding *finding, const Analysis *analysis, int offset)
{
	const SqlText *sql = &analysis->sql;
	Place place = source_map_find(&sql->map, sql->text, offset);
	bool is_generic_test = !value_is_absent(dict_get(analysis->node->properties, "test_metadata"));

	if (place.path == NULL || offset < 0)
		return finding;
	finding->place = place;

	/* A generic test's place is in YAML, and its code is in no file. */
	if (!is_generic_test)
		finding->column = source_map_find_column(&sql->map, sql->text, offset);
	return finding;
}

static const char *
copy_text(const char *text)
{
	return text != NULL ? pstrdup(text) : NULL;
}

void
checker_report(Checker *checker, const Finding *finding)
{
	MemoryContext caller;
	const char *identity;

	if (!bms_is_member(finding->node->index, checker->task->selected))
		return;

	/* An ephemeral model's SQL comes by again in each of its children. */
	caller = MemoryContextSwitchTo(checker->memory);
	identity = psprintf("%s:%d:%d:%s", finding->place.path, finding->place.line, finding->column,
	                    finding->message);
	if (set_add(checker->reported, value_string(identity)))
	{
		Finding *copy = palloc(sizeof(Finding));

		*copy = *finding;
		copy->place.path = copy_text(finding->place.path);
		copy->message = copy_text(finding->message);
		copy->hint = copy_text(finding->hint);
		checker->result.findings = lappend(checker->result.findings, copy);
	}
	MemoryContextSwitchTo(caller);
}

/* The user can do nothing about a package's habits. */
void
checker_warn(Checker *checker, const char *event, Finding *finding)
{
	const Invocation *invocation = checker->task->invocation;

	if (strcmp(finding->node->package_name, manifest_root(checker->task->manifest)->name) != 0 ||
	    invocation_warning_is_silenced(invocation, event))
		return;
	finding->event = event;
	if (invocation_warning_is_error(invocation, event))
		finding->severity = SEVERITY_ERROR;
	checker_report(checker, finding);
}
