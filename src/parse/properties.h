/*
 * properties.h
 *		Property files: the readers of their sections, and what those have in common.
 */
#ifndef XFORM_PROPERTIES_H
#define XFORM_PROPERTIES_H

#include "parse/parser.h"

/* A section is read once what it refers to is known. */
typedef enum Pass
{
	PASS_FIRST,
	PASS_MAIN,
	PASS_METRICS, /* all semantic models have been seen */
	PASS_LAST     /* models are finished */
} Pass;

/* A list at the top of a property file.  Its reader gets each item rendered and checked. */
typedef struct Section
{
	const char *name;
	const Field *fields;
	void (*read[PASS_LAST + 1])(const Properties *properties);
	const char *const *late_keys; /* left unrendered; NULL for the usual ones */
} Section;

extern const Section model_section;
extern const Section seed_section;
extern const Section snapshot_section;
extern const Section analysis_section;
extern const Section singular_test_section;
extern const Section function_section;
extern const Section macro_section;
extern const Section source_section;
extern const Section exposure_section;
extern const Section group_section;
extern const Section unit_test_section;
extern const Section semantic_model_section;
extern const Section metric_section;
extern const Section saved_query_section;

/* properties.c */
extern List *properties_load(PackageParser *owner, List *items);
extern void properties_read(const List *items, Pass pass);
extern Value properties_test_fqn(const Properties *properties, const char *name);
extern Draft *properties_create_draft(const Properties *properties, ResourceType type, Entry entry,
                                      Value fqn);
extern void properties_add_config(Draft *draft, const Properties *properties, Entry entry,
                                  const char *const *also_outside);
extern Value properties_patch_path(const Properties *properties);
extern Value properties_merge_tags(Value first, Value second);
extern void properties_copy_description(Value into, Entry from);

/* patches.c */
extern Draft *patches_find(const Properties *properties, const char *name, ResourceType type);
extern void patches_warn_missing(const Properties *properties, const char *name, ResourceType type,
                                 Place place);
extern bool patches_apply(Draft *draft, const Properties *properties);
extern void patches_set_deprecation_date(Draft *draft, Entry holder);

/* versions.c */
extern const Field version_fields[];
extern void versions_read(const Properties *properties);

/* columns.c */
extern const Field column_fields[];
extern const Field constraint_fields[];
extern List *columns_of(Entry entry);
extern Value columns_tags(Entry column);
extern void columns_attach(Draft *draft, const List *columns);
extern void columns_attach_constraints(Draft *draft, Entry constraints);
extern void columns_infer_primary_key(Draft *draft);

/* What generic tests are listed under. */
typedef struct TestTarget
{
	const Properties *properties;
	Reference reference;
	Draft *attached; /* or NULL */
	Value tags;
	bool quote_columns;
} TestTarget;

/* generic_test.c */
extern void generic_tests_read(const TestTarget *target, Entry holder, const List *columns);

/* semantic.c */
extern const Field metric_fields[];
extern void semantic_note_relation(Draft *draft);
extern void semantic_read_model(const Properties *properties);

#endif
