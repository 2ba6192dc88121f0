/*
 * reuse_proof.c
 *		Proving that making a node's result again could not change it.
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"

#include "base/settings.h"
#include "base/transaction.h"
#include "common/bytes.h"
#include "execute/reuse_proof.h"
#include "execute/sql.h"

#define DIGEST_DIGITS 32

/* Well before a transaction id can come round again, and pass a new row off as an old one. */
#define LIFE_IN_TRANSACTIONS (1 << 30)

Moment
moment_begin(void)
{
	CommandCounterIncrement();
	return (Moment){.snapshot = RegisterSnapshot(GetTransactionSnapshot())};
}

void
moment_end(Moment *moment)
{
	UnregisterSnapshot(moment->snapshot);
}

static Value
digest_of(const StringInfoData *text)
{
	return value_string(pnstrdup(bytes_hash(PG_SHA256, text->data, text->len), DIGEST_DIGITS));
}

Value
proof_digest(const QueryBasis *basis)
{
	return digest_of(&basis->code);
}

QueryBasis *
proof_condense(const QueryBasis *basis)
{
	QueryBasis *copy = basis_of_query(NULL);

	copy->obstacle = basis->obstacle ? pstrdup(basis->obstacle) : NULL;
	copy->tables = list_copy(basis->tables);
	copy->parses_dates = basis->parses_dates;
	appendStringInfoString(&copy->code, proof_digest(basis).string);
	return copy;
}

/* Two clusters that were loaded alike have alike files and transactions, but may hold other rows.
 */
static Value
digest_circumstances(void)
{
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "%llu %u %u %s", (unsigned long long) GetSystemIdentifier(),
	                 MyDatabaseId, GetUserId(), GetConfigOption("server_version", false, false));
	for (const char *const *name = settings_that_change_results; *name; name++)
	{
		/* Its effect is in the tree, and an inline run's differs from a worker's. */
		if (strcmp(*name, "search_path") != 0)
			appendStringInfo(&text, "\n%s", GetConfigOption(*name, false, false));
	}
	return digest_of(&text);
}

static Value
today(void)
{
	struct pg_tm date;

	GetCurrentDateTime(&date);
	return value_int(date2j(date.tm_year, date.tm_mon, date.tm_mday));
}

static int64
transaction_count(void)
{
	return (int64) U64FromFullTransactionId(ReadNextFullTransactionId());
}

Proof
proof_take(const QueryBasis *basis, Moment *moment)
{
	Proof proof = {.basis = basis, .facts = NONE};
	Value inputs = value_list();
	ListCell *cell;

	if (basis->obstacle)
		return proof;
	foreach(cell, basis->tables)
	{
		const RowsFingerprint *rows = moment_fingerprint(moment, lfirst_oid(cell));

		proof.has_own_rows |= rows->has_own_rows;
		list_push(inputs, value_string(rows->text));
	}

	/* A worker is about to commit, but a caller may yet truncate in place and write again. */
	if (proof.has_own_rows && !transaction_is_in_worker())
		return proof;

	proof.facts = value_dict();
	dict_set(proof.facts, "code", proof_digest(basis));
	dict_set(proof.facts, "circumstances", digest_circumstances());
	dict_set(proof.facts, "date", basis->parses_dates ? today() : NONE);
	dict_set(proof.facts, "inputs", inputs);
	dict_set(proof.facts, "expires", value_int(transaction_count() + LIFE_IN_TRANSACTIONS));
	return proof;
}

static bool
has_changed(const Proof *proof, Value stored, const char *fact)
{
	return !value_equals(dict_get(proof->facts, fact), dict_get(stored, fact));
}

static const char *
find_changed_input(const Proof *proof, Value stored)
{
	Value now = dict_get(proof->facts, "inputs");
	Value before = dict_get(stored, "inputs");

	for (int i = 0; i < list_count(now); i++)
	{
		if (i >= list_count(before) || !value_equals(list_items(now)[i], list_items(before)[i]))
			return psprintf("%s has changed",
			                qualified_name(list_nth_oid(proof->basis->tables, i)));
	}
	return NULL;
}

const char *
proof_find_doubt(const Proof *proof, Value stored, const Options *options)
{
	if (proof->basis->obstacle)
		return proof->basis->obstacle;
	if (options->force || options->full_refresh)
		return options->force ? "force was asked for" : "a full refresh was asked for";
	if (proof->has_own_rows)
		return "it reads rows that have only just been written";
	if (value_is_absent(stored))
		return "there is no earlier result to reuse";
	if (has_changed(proof, stored, "circumstances"))
		return "the owner, a setting or the server has changed";
	if (has_changed(proof, stored, "code"))
		return "its code, or the definition of something that it uses, has changed";
	if (has_changed(proof, stored, "date"))
		return "it reads dates from text, which could say \"today\"";
	if (transaction_count() > dict_get(stored, "expires").integer)
		return "the earlier result is too many transactions old";
	return find_changed_input(proof, stored);
}
