/*
 * materialization.c
 *		Which code builds a node: ours, or the project's macro.
 */
#include "postgres.h"

#include "execute/atomic.h"
#include "execute/clone.h"
#include "execute/custom.h"
#include "execute/distribution.h"
#include "execute/incremental.h"
#include "execute/materialized_view.h"
#include "execute/microbatch.h"
#include "execute/reuse.h"
#include "execute/seed_file.h"
#include "execute/snapshot.h"
#include "execute/view.h"
#include "manifest/config.h"

/* Native code sends no statement through these, so it steps aside for a project's own. */
static const char *const statement_macros[] = {"statement", NULL};
static const char *const seed_macros[] = {"statement", "create_csv_table", "load_csv_rows",
                                          "reset_csv_table", NULL};

static const Materialization native[] = {
    {"view", view_materialize, .always_rebuilds = true, .stands_for = statement_macros},
    {"table", reuse_or_build_table, .always_rebuilds = true, .stands_for = statement_macros},
    {"incremental", incremental_materialize, .stands_for = statement_macros},
    {"materialized_view", materialized_view_materialize},
    {"snapshot", snapshot_materialize, .stands_for = statement_macros},
    {"seed", reuse_or_build_seed, .always_rebuilds = true, .compiles_itself = true,
     .stands_for = seed_macros},
};

static const Materialization microbatch = {"incremental", microbatch_materialize,
                                           .compiles_itself = true};

static const Materialization custom = {.run = custom_materialize, .is_macro = true};

static const Materialization *
choose(const Build *build)
{
	const char *name = dict_get_string(build->node->config, "materialized");
	const Macro *macro = context_find_materialization(build->context, name);

	if (build->task->staged && strcmp(name, "view") != 0)
		return &atomic_materialization;
	if (build->task->invocation->options->command == COMMAND_CLONE)
		return &clone_materialization;
	if (microbatch_is_wanted(build))
		return &microbatch;
	if ((macro && !macro_is_bundled(macro)) || seed_declares_constraints(build->node))
		return &custom;
	for (size_t i = 0; i < lengthof(native); i++)
	{
		if (strcmp(native[i].name, name) != 0)
			continue;
		if (macro && native[i].stands_for && build_overrides(build, native[i].stands_for))
			break;
		if ((build->node->type == RESOURCE_SEED) != (native[i].run == reuse_or_build_seed))
			ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			        errmsg("a %s cannot be materialized as \"%s\"",
			               resource_type_name(build->node->type), name));
		return &native[i];
	}
	return &custom;
}

/* A view has no rows to distribute, and a project's own macro may heed the config itself. */
static void
require_distributable(const Build *build, const Materialization *chosen)
{
	const char *name = dict_get_string(build->node->config, "materialized");
	const Macro *macro = context_find_materialization(build->context, name);

	if (chosen->run == materialized_view_materialize)
		distribution_refuse(build, "a materialized view");
	else if (chosen == &custom && macro && macro_is_bundled(macro) && strcmp(name, "view") != 0)
		distribution_refuse(build, "a table that macros create");
}

const Materialization *
materialization_of(const Build *build)
{
	const Materialization *chosen = choose(build);

	if (distribution_is_configured(build->node))
		require_distributable(build, chosen);
	return chosen;
}

void
node_require_supported(const NodeTask *task, const Resource *node)
{
	const char *language = dict_get_string(node->properties, "language");
	const char *database = task->invocation->target.database;

	if (language && strcmp(language, "sql") != 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("%s \"%s\" is written in %s, which xform does not run",
		               resource_type_name(node->type), node->name,
		               strcmp(language, "python") == 0 ? "Python" : language));
	if (node->type != RESOURCE_SOURCE && node_has_relation(node) && node->database &&
	    pg_strcasecmp(node->database, database) != 0)
	{
		PlaceFrame frame;

		place_push(&frame, config_place(node, "database"), NULL);
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("cannot build \"%s\" in database \"%s\" from database \"%s\"", node->name,
		               node->database, database));
	}
}
