/*
 * builtins.h
 *		Jinja's filters, tests and globals, and what their families share.
 */
#ifndef XFORM_JINJA_BUILTINS_H
#define XFORM_JINJA_BUILTINS_H

#include "common/suggest.h"
#include "value/object.h"

/* The tables of one kind of builtin. */
typedef struct Catalog
{
	const char *noun;
	const Builtin *const *tables; /* ends with NULL */
} Catalog;

extern const Catalog jinja_filters;
extern const Catalog jinja_tests;
extern const Catalog jinja_globals;

extern const Builtin *catalog_find(const Catalog *catalog, const char *name);
extern void catalog_offer(const Catalog *catalog, Suggestion *suggestion);
extern NO_RETURN void catalog_raise_unknown(const Catalog *catalog, const char *name);

extern const Builtin string_filters[];
extern const Builtin sequence_filters[];
extern const Builtin lazy_filters[];
extern const Builtin value_filters[];
extern const Builtin layout_filters[];
extern const Builtin html_filters[];
extern const Builtin link_filters[];
extern const Builtin native_filters[];
extern const Builtin value_tests[];
extern const Builtin helper_globals[];
extern const Builtin range_globals[];

/* How a filter gets a key from each item: its "attribute", "default" and "case_sensitive". */
typedef struct KeyReader
{
	Render *render;
	Value path;     /* a list of names and indexes */
	Value fallback; /* for a step that is missing; absent if there is none */
	bool folds_case;
} KeyReader;

/* The attribute is none, an index, or a path such as "columns.0.name". */
extern KeyReader key_reader(Render *render, Value attribute);
extern Value key_read(const KeyReader *reader, Value item);

/* A one-pass iterator over the items. */
extern Value generator_over(Value iterable);

extern const ObjectClass range_class;

/* For a range, an iterator that makes no list; any other value is returned as it is. */
extern Value range_iterate(Value iterable);
extern Value range_slice(Value range, Value start, Value stop, Value step);

/* An attribute may hold a draft.  Reading gives undefined if the value is no namespace. */
extern void namespace_assign(Value namespace, const char *name, Value value);
extern Value namespace_read_draft(Value namespace, const char *name);

/* A list of its (key, value) tuples; an error that names the filter if it is no mapping. */
extern Value mapping_pairs(const Render *render, Value mapping, const char *filter);

/* The filter "escape". */
extern Value escape_html(Value value);

/* Python's \w */
extern bool character_is_word(uint32 character);

/* From 0 to below the limit, which is positive. */
extern int64 random_below(int64 limit);

#endif
