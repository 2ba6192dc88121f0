/*
 * exposure.c
 *		Exposures and groups: who uses the project's models, and who owns them.
 */
#include "postgres.h"

#include "parse/properties.h"

static void
read_exposure(const Properties *properties)
{
	static const char *const keys[] = {"type", "owner", "label", "maturity", "url", NULL};
	static const char *const configs_outside[] = {"tags", "meta", NULL};
	Entry entry = properties->entry;
	Entry depends_on = entry_get(entry, "depends_on");
	Draft *draft = properties_create_draft(properties, RESOURCE_EXPOSURE, entry, UNDEFINED);

	entry_copy_keys(draft->node.properties, entry, keys);
	properties_add_config(draft, properties, entry, configs_outside);
	for (int i = 0; i < list_count(depends_on.value); i++)
		draft_refer(draft, entry_at(depends_on, i), "depends_on");
}

static void
read_group(const Properties *properties)
{
	PackageParser *owner = properties->owner;
	Entry group = properties->entry;

	definitions_describe(owner, group, "description");
	dict_remove(group.value, value_string("doc_blocks"));
	definitions_register(owner, owner->parser->manifest->groups, "group", properties->file, group);
}

/* An owner may have any other keys too, such as a chat channel. */
static const Field owner_fields[] = {
    {"email", SHAPE_TEXT | SHAPE_TEXTS, "null"},
    {"name", SHAPE_TEXT, "null"},
    {ANY_OTHER_KEY, SHAPE_ANY},
    {NULL},
};

static const Field exposure_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},
    {"type", SHAPE_TEXT | SHAPE_REQUIRED, NULL, "dashboard, notebook, analysis, ml, application"},
    {"owner", SHAPE_MAP | SHAPE_REQUIRED, NULL, NULL, owner_fields},
    {"description", SHAPE_TEXT},
    {"label", SHAPE_TEXT, "null"},
    {"maturity", SHAPE_TEXT, "null", "low, medium, high"},
    {"url", SHAPE_TEXT, "null"},
    {"depends_on", SHAPE_TEXTS},
    {"config", SHAPE_MAP},
    {"tags", SHAPE_TEXTS},
    {"meta", SHAPE_MAP},
    {NULL},
};

static const Field group_fields[] = {
    {"name", SHAPE_TEXT | SHAPE_REQUIRED},
    {"owner", SHAPE_MAP | SHAPE_REQUIRED, NULL, NULL, owner_fields},
    {"description", SHAPE_TEXT, "null"},
    {"config", SHAPE_MAP, "{\"meta\": {}}"},
    {NULL},
};

const Section exposure_section = {"exposures", exposure_fields, {[PASS_MAIN] = read_exposure}};
const Section group_section = {"groups", group_fields, {[PASS_MAIN] = read_group}};
