/*
 * contract_changes.c
 *		Changes to enforced contracts, and those of them that may break a model's readers.
 */
#include "postgres.h"

#include "graph/contract_changes.h"
#include "utils/memutils.h"
#include "value/datetime.h"
#include "value/text.h"

/* Each as words for a message.  The column is NULL for the model's own. */
static void
add_constraints(Value terms, Value constraints, const char *column)
{
	static const char *const details[] = {"columns", "expression", "to", "to_columns"};

	list_each(constraint, constraints)
	{
		StringInfo term = makeStringInfo();

		appendStringInfo(term, "the %s constraint",
		                 value_to_cstring(dict_get(*constraint, "type")));
		if (column != NULL)
			appendStringInfo(term, " on \"%s\"", column);
		for (size_t i = 0; i < lengthof(details); i++)
			if (value_is_true(dict_get(*constraint, details[i])))
				appendStringInfo(term, " %s", value_to_cstring(dict_get(*constraint, details[i])));
		dict_put(terms, value_from_buffer(term), NONE);
	}
}

/* A dict from each promise, in words, to the type that is promised, or none. */
Value
contract_terms(Value fields)
{
	const char *materialized = dict_get_string(dict_get(fields, "config"), "materialized");
	bool holds_constraints = materialized != NULL && (strcmp(materialized, "table") == 0 ||
	                                                  strcmp(materialized, "incremental") == 0);
	Value terms;

	if (!value_is_true(dict_get(dict_get(fields, "contract"), "enforced")))
		return NONE;
	terms = value_dict();
	dict_set(terms, "the contract", NONE);
	dict_each(column, dict_get(fields, "columns"))
	{
		const char *name = value_to_cstring(column->key);

		dict_set(terms, psprintf("column \"%s\"", name), dict_get(column->value, "data_type"));
		if (holds_constraints)
			add_constraints(terms, dict_get(column->value, "constraints"), name);
	}
	if (holds_constraints)
		add_constraints(terms, dict_get(fields, "constraints"), NULL);
	return terms;
}

/* A change of length or precision breaks nothing. */
static Value
base_type(Value type)
{
	const char *name = value_to_cstring(type);

	return string_lower(
	    string_strip(value_string_copy(name, strcspn(name, "(")), NONE, STRIP_BOTH));
}

static Value
find_breaks(Value old_terms, Value new_terms)
{
	Value breaks = value_list();

	dict_each(term, old_terms)
	{
		const DictEntry *kept = dict_find(new_terms, term->key);

		if (kept == NULL)
			list_push(breaks, value_string(psprintf("%s is gone", term->key.string)));
		else if (!value_equals(base_type(term->value), base_type(kept->value)))
			list_push(breaks, value_string(psprintf("%s was %s and is %s", term->key.string,
			                                        value_to_cstring(term->value),
			                                        value_to_cstring(kept->value))));
		if (value_is_absent(new_terms))
			break;
	}
	return breaks;
}

static bool
is_past_deprecation(Value fields, TimestampTz now)
{
	Value date = dict_get(fields, "deprecation_date");
	int64 instant;

	if (date.kind == VALUE_STRING)
		date = datetime_from_iso(date.string);
	return datetime_to_microseconds(date, &instant) && instant < now;
}

static void
report_breaks(const State *state, const char *unique_id, Value old)
{
	Value old_terms = contract_terms(old);
	const Resource *node = manifest_find_node(state->manifest, unique_id);
	Place place = node != NULL ? node->place : (Place){0};
	const char *message;
	Value breaks;
	PlaceFrame frame;

	if (value_is_absent(old_terms) ||
	    (node == NULL && is_past_deprecation(old, state->invocation->started_at)))
		return;
	breaks = find_breaks(old_terms, node != NULL ? contract_terms(node_fields(node)) : NONE);
	if (list_count(breaks) == 0)
		return;
	message = psprintf("%s breaks its contract in the state: %s", unique_id,
	                   node != NULL ? string_join(value_string("; "), breaks).string
	                                : "the model is deleted, renamed or disabled");
	if (value_is_absent(dict_get(old, "version")))
	{
		invocation_warn_with_hint(state->invocation, "UnversionedBreakingChange", place, NULL,
		                          message);
		return;
	}
	place_push(&frame, place, NULL);
	runtime_raise_with_hint(FAULT_VALUE, "Make the change in a new version of the model.", "%s",
	                        message);
}

void
contracts_report_breaks(State *state)
{
	Value ids = state_node_ids(state);
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "xform contracts", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(scratch);

	list_each(id, ids)
	{
		if (strncmp(id->string, "test.", strlen("test.")) != 0)
			report_breaks(state, id->string, state_node(state, id->string));
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(scratch);
}
