/*
 * hooks.c
 *		A node's pre- and post-hooks.
 */
#include "postgres.h"

#include "base/transaction.h"
#include "context/statement.h"
#include "execute/hooks.h"
#include "manifest/config.h"

typedef struct HookKind
{
	const char *key;
	const char *context_name;
	bool in_transaction;
} HookKind;

static const HookKind hook_kinds[] = {
    [HOOKS_BEFORE_BEGIN] = {"pre-hook", "pre_hooks", false},
    [HOOKS_PRE] = {"pre-hook", "pre_hooks", true},
    [HOOKS_POST] = {"post-hook", "post_hooks", true},
    [HOOKS_AFTER_COMMIT] = {"post-hook", "post_hooks", false},
};

static bool
is_of_kind(Value hook, const HookKind *kind)
{
	return value_is_true(dict_get(hook, "transaction")) == kind->in_transaction;
}

bool
hooks_exist(const Build *build, HookTime time)
{
	Value hooks = config_hooks(build->node, hook_kinds[time].key);

	list_each(hook, hooks)
	{
		if (is_of_kind(*hook, &hook_kinds[time]))
			return true;
	}
	return false;
}

bool
hooks_follow(const Build *build)
{
	return hooks_exist(build, HOOKS_POST) || hooks_exist(build, HOOKS_AFTER_COMMIT);
}

void
hooks_run(Build *build, HookTime time)
{
	const HookKind *kind = &hook_kinds[time];
	Value hooks = config_hooks(build->node, kind->key);

	if (context_find_override(build->context, "run_hooks"))
	{
		build_call_macro(build, "run_hooks", 2, context_get(build->context, kind->context_name),
		                 value_bool(kind->in_transaction));
		return;
	}
	for (int i = 0; i < list_count(hooks); i++)
	{
		Value hook = list_items(hooks)[i];
		SqlText sql;

		if (!is_of_kind(hook, kind))
			continue;
		sql = compile_text(build->compiler, dict_get_string(hook, "sql"),
		                   config_hook_place(build->node, kind->key, i));
		statement_run(build->context, &sql, QUERY_FETCH_NONE);
		if (!kind->in_transaction && !build->aside_name)
			transaction_commit_so_far();
	}
}

/* ALTER TABLE ... USING and TRUNCATE leave new storage instead. */
bool
hooks_changed_rows(const Build *build)
{
	return relation_was_written(build->relation) ||
	       relation_class(build->relation)->relfilenode != build->storage;
}
