/*
 * declarations.c
 *		The indexes and constraints that a node declares, and what its hooks have attached.
 *
 * The note is a dict from each attachment's name to the SQL that declared it, or to "hook".
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "base/citus.h"
#include "common/suggest.h"
#include "execute/contract.h"
#include "execute/declarations.h"
#include "execute/detach.h"
#include "execute/hooks.h"
#include "execute/publish.h"
#include "execute/stage.h"
#include "manifest/config.h"
#include "value/text.h"

#define MADE_NOTE "made"
#define BY_HOOK "hook"

/* That Citus manages the relation counts as an attachment of this name. */
#define DISTRIBUTION "distribution"

/* Left on an adopted relation until it is first rebuilt. */
#define ADOPTED_NOTE "adopted"

/* dbt names an index by an MD5 sum. */
#define DBT_INDEX_NAME_LENGTH 32

static const char *const index_macros[] = {"create_indexes", "get_create_index_sql", NULL};

static void
check_index(const Build *build, Value index)
{
	static const char *const keys[] = {"columns", "unique", "type"};
	PlaceFrame frame;

	place_push(&frame, config_place(build->node, "indexes"), NULL);
	dict_each(entry, index)
	{
		Suggestion near = {.wanted = value_to_cstring(entry->key)};
		bool is_known = false;

		for (size_t i = 0; i < lengthof(keys); i++)
		{
			is_known |= strcmp(keys[i], near.wanted) == 0;
			suggestion_offer(&near, keys[i]);
		}
		if (!is_known)
			runtime_raise_with_hint(FAULT_VALUE, suggestion_hint(&near),
			                        "an index has no setting \"%s\"", near.wanted);
	}
	if (list_count(dict_get(index, "columns")) == 0)
		runtime_raise(FAULT_VALUE, "each of \"indexes\" needs a list of \"columns\", but one is %s",
		              value_to_cstring(index));
	place_pop(&frame);
}

static Declaration *
declare_index(const Build *build, Value index)
{
	Declaration *declaration = palloc0(sizeof(Declaration));
	const char *method = dict_get_string(index, "type");

	check_index(build, index);

	/* As in dbt, a column may be any expression. */
	declaration->is_index = true;
	declaration->sql =
	    sql_at(config_place(build->node, "indexes"),
	           psprintf("CREATE %sINDEX ON %s USING %s (%s)",
	                    value_is_true(dict_get(index, "unique")) ? "UNIQUE " : "",
	                    build_relation_name(build), method ? method : "btree",
	                    string_join(value_string(", "), dict_get(index, "columns")).string));
	return declaration;
}

static List *
declarations_of(const Build *build, bool of_table)
{
	List *declarations = of_table ? contract_constraints(build) : NIL;
	Value indexes = dict_get(build->node->config, "indexes");

	if (list_count(indexes) == 0 || build_overrides(build, index_macros))
		return declarations;
	list_each(index, indexes)
		declarations = lappend(declarations, declare_index(build, *index));
	return declarations;
}

static List *
current_declarations(const Build *build)
{
	return build->relkind == RELKIND_VIEW
	           ? NIL
	           : declarations_of(build, build->relkind != RELKIND_MATVIEW);
}

static Value
made_note(const Build *build)
{
	return dict_get(build->notes, MADE_NOTE);
}

static void
note_made(Build *build, const char *name, const char *by)
{
	if (value_is_absent(made_note(build)))
		dict_set(build->notes, MADE_NOTE, value_dict());
	dict_set(made_note(build), name, value_string(by));
}

/* The names of the relation's attachments, as the keys of a dict. */
static Value
survey(const Build *build)
{
	Value names = value_dict();
	ListCell *cell;

	foreach(cell, OidIsValid(build->relation) ? dependents_of(build->relation) : NIL)
	{
		const Dependent *dependent = lfirst(cell);

		if (dependent_is_attached(dependent))
			dict_set(names, dependent->name, NONE);
	}
	if (citus_manages(build->relation))
		dict_set(names, DISTRIBUTION, NONE);
	return names;
}

static void
note_additions(Build *build, Value before, const char *by)
{
	Value after = survey(build);

	dict_each(entry, after)
	{
		if (!dict_find(before, entry->key))
			note_made(build, entry->key.string, by);
	}
}

void
made_begin_hooks(Build *build)
{
	build->survey = survey(build);
}

void
made_end_hooks(Build *build)
{
	if (value_is_absent(build->survey))
		return;
	build_find_relation(build);
	note_additions(build, build->survey, BY_HOOK);
	build->survey = UNDEFINED;
}

void
made_forget_all(Build *build)
{
	dict_remove(build->notes, value_string(MADE_NOTE));
}

void
made_note_adoption(Build *build)
{
	dict_set(build->notes, ADOPTED_NOTE, value_bool(true));
}

static bool
is_inherited(const Build *build)
{
	return value_is_true(dict_get(build->notes, ADOPTED_NOTE));
}

bool
made_is_noted(Value notes, const Dependent *dependent)
{
	return dict_get_string(dict_get(notes, MADE_NOTE), dependent->name) != NULL;
}

bool
made_distribution_by_hook(const Build *build)
{
	return dict_get_string(made_note(build), DISTRIBUTION) != NULL ||
	       (is_inherited(build) && hooks_follow(build));
}

static bool
was_declared_under_dbt(const Build *build, const Dependent *dependent)
{
	const char *name;

	if (!build->adopted || !dependent_is_attached(dependent))
		return false;
	if (dependent->kind == DEPENDENT_INDEX)
	{
		name = get_rel_name(dependent->address.objectId);
		return strspn(name, "0123456789abcdef") == DBT_INDEX_NAME_LENGTH &&
		       name[DBT_INDEX_NAME_LENGTH] == '\0';
	}
	return (dependent->kind <= DEPENDENT_CONSTRAINT || dependent->kind == DEPENDENT_FOREIGN_KEY) &&
	       contract_constraints(build) != NIL;
}

bool
made_is_ours(const Build *build, const Dependent *dependent)
{
	return made_is_noted(build->notes, dependent) || was_declared_under_dbt(build, dependent);
}

static bool
is_by_hook(const Build *build, const Dependent *dependent)
{
	const char *by = dict_get_string(made_note(build), dependent->name);

	return by && strcmp(by, BY_HOOK) == 0;
}

static bool
is_declared(const List *declarations, const char *sql)
{
	ListCell *cell;

	foreach(cell, declarations)
	{
		if (strcmp(((Declaration *) lfirst(cell))->sql.text, sql) == 0)
			return true;
	}
	return false;
}

static Fate
fate_if_withdrawn(const Build *build, const Dependent *dependent, const void *declarations)
{
	const char *by = dict_get_string(made_note(build), dependent->name);

	if (by ? is_by_hook(build, dependent) || is_declared(declarations, by)
	       : !was_declared_under_dbt(build, dependent))
		return FATE_KEEP;
	return FATE_DISCARD;
}

static Fate
fate_in_rebuild(const Build *build, const Dependent *dependent, const void *declarations)
{
	if (dependent->kind == DEPENDENT_PUBLICATION)
		return FATE_KEEP;
	if (is_by_hook(build, dependent) ||
	    fate_if_withdrawn(build, dependent, declarations) == FATE_DISCARD)
		return FATE_DISCARD;

	/* There is no telling which of an adopted table's attachments its hooks will make again. */
	if (is_inherited(build) && hooks_follow(build) && dependent_is_attached(dependent) &&
	    dependent->kind >= DEPENDENT_CONSTRAINT)
		return FATE_DETACH_LATE;
	return FATE_KEEP;
}

bool
made_has_stale(const Build *build)
{
	List *declarations = current_declarations(build);
	Value noted = made_note(build);

	dict_each(entry, noted)
	{
		if (!is_declared(declarations, entry->value.string))
			return true;
	}
	return is_inherited(build);
}

static Fate
fate_of_publications(const Build *build, const Dependent *dependent, const void *unused)
{
	return dependent->kind == DEPENDENT_PUBLICATION && is_by_hook(build, dependent) ? FATE_DISCARD
	                                                                                : FATE_KEEP;
}

/* Keeps the notes to what exists, so that somebody's later object of that name is not ours. */
static void
clear(Build *build, FateChooser choose)
{
	Value noted = made_note(build);
	Value present;

	if (dict_count(noted) == 0 && !is_inherited(build))
		return;
	detach_dependents(build, build->relation, choose, current_declarations(build));

	present = survey(build);
	made_forget_all(build);
	dict_each(entry, noted)
	{
		if (dict_find(present, entry->key) || detached_includes(build, entry->key.string))
			note_made(build, entry->key.string, entry->value.string);
	}
}

void
made_clear(Build *build)
{
	clear(build, fate_in_rebuild);
	build->adopted = false;
	dict_remove(build->notes, value_string(ADOPTED_NOTE));
}

void
made_clear_publications(Build *build)
{
	clear(build, fate_of_publications);
}

static bool
is_applied(const Build *build, const Declaration *declaration, Value present)
{
	Value noted = made_note(build);

	if (declaration->makes && dict_find(present, value_string(declaration->makes)))
		return true;
	dict_each(entry, noted)
	{
		if (strcmp(entry->value.string, declaration->sql.text) == 0 &&
		    (dict_find(present, entry->key) || detached_includes(build, entry->key.string)))
			return true;
	}
	return false;
}

static void
apply_missing(Build *build, bool with_foreign_keys)
{
	List *declarations = current_declarations(build);
	Value present = declarations ? survey(build) : UNDEFINED;
	ListCell *cell;

	foreach(cell, declarations)
	{
		const Declaration *declaration = lfirst(cell);

		if ((declaration->is_foreign_key && !with_foreign_keys) ||
		    is_applied(build, declaration, present))
			continue;
		if (!declaration->is_index)
			publish_lock(build, false);
		query_run_parsed(&declaration->sql, query_parse(&declaration->sql));
		note_additions(build, present, declaration->sql.text);
		present = survey(build);
	}
}

void
declarations_apply_to_empty(Build *build)
{
	apply_missing(build, false);
}

/* There are no notes on a table that xform only adds to, which keeps what it has. */
void
declarations_apply(Build *build)
{
	if (!build->owned)
		return;
	clear(build, fate_if_withdrawn);
	apply_missing(build, true);

	if (build->rebuilt && build_overrides(build, index_macros))
	{
		made_begin_hooks(build);
		build_call_macro(build, "create_indexes", 1, build_relation_value(build));
		made_end_hooks(build);
	}
}

bool
declarations_changed(Build *build)
{
	List *declarations = current_declarations(build);
	Value noted = made_note(build);
	Value present = declarations ? survey(build) : UNDEFINED;
	ListCell *cell;

	foreach(cell, declarations)
	{
		if (!is_applied(build, lfirst(cell), present))
			return true;
	}
	dict_each(entry, noted)
	{
		if (strcmp(entry->value.string, BY_HOOK) != 0 &&
		    !is_declared(declarations, entry->value.string))
			return true;
	}
	return false;
}

void
declarations_stage(Build *build, Oid staged)
{
	List *done = NIL;
	ListCell *cell;

	foreach(cell, declarations_of(build, true))
	{
		Declaration *declaration = lfirst(cell);

		if (declaration->is_foreign_key || is_declared(done, declaration->sql.text))
			continue;
		stage_apply(staged, &declaration->sql);
		done = lappend(done, declaration);
	}
}
