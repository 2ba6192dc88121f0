/*
 * reuse.c
 *		Leaving a table or seed as it is, when building it again could not change it.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "utils/rel.h"

#include "catalog/proof.h"
#include "common/bytes.h"
#include "execute/distribution.h"
#include "execute/hooks.h"
#include "execute/reuse.h"
#include "execute/reuse_proof.h"
#include "execute/seed.h"
#include "execute/stage.h"
#include "execute/table.h"

/* They are applied to a reused table too, or say nothing about the table. */
static const char *const idle_configs[] = {"docs", "grants", "meta", "persist_docs", "tags"};

static void
add_configuration(QueryBasis *basis, const Build *build)
{
	const Resource *node = build->node;
	Value config = value_dict();
	Value columns = dict_get(node->properties, "columns");

	dict_update(config, node->config);
	for (size_t i = 0; i < lengthof(idle_configs); i++)
		dict_remove(config, value_string(idle_configs[i]));
	value_repr(&basis->code, config);
	value_repr(&basis->code, value_bool(build->task->invocation->options->empty));

	if (!value_is_true(dict_get(dict_get(config, "contract"), "enforced")))
		return;
	value_repr(&basis->code, dict_get(node->properties, "constraints"));
	dict_each(column, columns)
	{
		value_repr(&basis->code, column->key);
		value_repr(&basis->code, dict_get(column->value, "data_type"));
		value_repr(&basis->code, dict_get(column->value, "constraints"));
	}
}

/* What a build does that no query's tree shows. */
static const char *
find_obstacle(const Build *build)
{
	if (hooks_exist(build, HOOKS_BEFORE_BEGIN) || hooks_exist(build, HOOKS_PRE) ||
	    hooks_follow(build))
		return "it has hooks";
	if (TransactionIdIsValid(GetCurrentTransactionIdIfAny()))
		return "its template writes to the database";
	if (table_is_created_by_macro(build))
		return "a macro creates its table";
	if (distribution_wanted(build).spread != SPREAD_NONE)
		return "it is distributed";
	return NULL;
}

static bool
has_user_triggers(Relation table)
{
	for (int i = 0; table->trigdesc && i < table->trigdesc->numtriggers; i++)
	{
		if (!table->trigdesc->triggers[i].tgisinternal)
			return true;
	}
	return false;
}

/* The table as it stands, or none if a rebuild could leave other rows than its query's in it. */
static Value
describe_output(const Build *build)
{
	QueryBasis *output = basis_of_query(NULL);
	Relation table;
	Moment moment;
	ListCell *cell;

	if (build->relkind != RELKIND_RELATION)
		return NONE;
	table = relation_open(build->relation, AccessShareLock);
	basis_add_columns(output, build->relation);
	if (output->obstacle == NULL && !has_user_triggers(table))
	{
		moment = moment_begin();
		appendStringInfo(&output->code, "%c %s", table->rd_rel->relpersistence,
		                 moment_fingerprint(&moment, build->relation)->text);
		moment_end(&moment);
		foreach(cell, RelationGetIndexList(table))
			appendStringInfo(&output->code, " %u", lfirst_oid(cell));
	}
	else
		output = NULL;

	/* A lock kept now would have to be raised to publish, which is how deadlocks start. */
	relation_close(table, AccessShareLock);
	return output ? proof_digest(output) : NONE;
}

static const char *
find_doubt(const Build *build, const Proof *proof, Value stored)
{
	const char *doubt = proof_find_doubt(proof, stored, build->task->invocation->options);
	Value output;

	if (doubt)
		return doubt;
	output = build->owned ? describe_output(build) : NONE;
	if (value_is_absent(output) || !value_equals(output, dict_get(stored, "output")))
		return "its table has been changed or dropped since it was built";
	return NULL;
}

/* The query is NULL for a seed. */
static void
reuse_or_build(Build *build, Query *query, QueryBasis *basis)
{
	const Invocation *invocation = build->task->invocation;
	const char *unique_id = build->node->unique_id;
	Value proofs = value_dict();
	Moment moment;
	Proof proof;

	if (basis->obstacle == NULL)
		basis->obstacle = find_obstacle(build);
	add_configuration(basis, build);
	moment = moment_begin();
	proof = proof_take(basis, &moment);

	dict_set(proofs, unique_id, NONE);
	if (OidIsValid(build->relation) && basis->obstacle == NULL)
		proofs_load(invocation, proofs);
	build->result->reason = find_doubt(build, &proof, dict_get(proofs, unique_id));

	if (build->result->reason == NULL)
		build->result->status = NODE_REUSED;
	else if (query)
	{
		SqlText sql = build->sql;
		RowSource source;

		sql.snapshot = moment.snapshot;
		source = rows_of_analyzed(&sql, query);
		table_build(build, &source);
	}
	else
		seed_materialize(build);
	moment_end(&moment);

	/* An older proof needs no removing: it is of a table that is no more. */
	if (build->result->reason == NULL || value_is_absent(proof.facts))
		return;
	dict_set(proof.facts, "output", describe_output(build));
	dict_set(proofs, unique_id, proof.facts);
	proofs_save(invocation, proofs);
}

void
reuse_or_build_table(Build *build)
{
	Query *query = query_analyze(&build->sql);

	reuse_or_build(build, query, basis_of_query(query));
}

void
reuse_or_build_seed(Build *build)
{
	QueryBasis *basis = basis_of_query(NULL);
	const char *csv = build->node->csv;

	appendStringInfoString(&basis->code, bytes_hash(PG_SHA256, csv, strlen(csv)));
	reuse_or_build(build, NULL, basis);
}
