/*
 * catalog.c
 *		Where every family of filters, tests and globals is registered.
 */
#include "common/runtime.h"

#include "jinja/builtins/builtins.h"
#include "jinja/jinja.h"

static const Builtin *const filter_tables[] = {
    string_filters, sequence_filters, lazy_filters, value_filters, native_filters,
    layout_filters, html_filters,     link_filters, NULL,
};
static const Builtin *const test_tables[] = {value_tests, NULL};
static const Builtin *const global_tables[] = {range_globals, helper_globals, NULL};

const Catalog jinja_filters = {"filter", filter_tables};
const Catalog jinja_tests = {"test", test_tables};
const Catalog jinja_globals = {"function", global_tables};

const Builtin *
catalog_find(const Catalog *catalog, const char *name)
{
	const Builtin *row = NULL;

	for (const Builtin *const *table = catalog->tables; *table != NULL && row == NULL; table++)
		row = builtin_find(*table, name);
	return row;
}

void
catalog_offer(const Catalog *catalog, Suggestion *suggestion)
{
	for (const Builtin *const *table = catalog->tables; *table != NULL; table++)
	{
		for (const Builtin *row = *table; row->name != NULL; row++)
			suggestion_offer(suggestion, row->name);
	}
}

void
catalog_raise_unknown(const Catalog *catalog, const char *name)
{
	Suggestion suggestion = {.wanted = name};

	catalog_offer(catalog, &suggestion);
	runtime_raise_with_hint(FAULT_UNDEFINED, suggestion_hint(&suggestion), "no %s is named \"%s\"",
	                        catalog->noun, name);
}
