/*
 * reuse_proof.h
 *		Proving that making a node's result again could not change it.
 */
#ifndef XFORM_REUSE_PROOF_H
#define XFORM_REUSE_PROOF_H

#include "execute/reuse_query.h"
#include "execute/reuse_rows.h"
#include "manifest/invocation.h"

typedef struct Proof
{
	const QueryBasis *basis;
	Value facts;       /* a dict, to be stored with the result; none if it can never be reused */
	bool has_own_rows; /* in an input */
} Proof;

/*
 * Takes the snapshot under which both to prove and to run.  Every basis must be found first: the
 * locks that this takes keep the tables' storage from being exchanged.
 */
extern Moment moment_begin(void);
extern void moment_end(Moment *moment);

/* States what the query depends on at that moment. */
extern Proof proof_take(const QueryBasis *basis, Moment *moment);

/* Why the result that has the stored facts may be out of date; NULL if it cannot be. */
extern const char *proof_find_doubt(const Proof *proof, Value stored, const Options *options);

/* A short hash of the basis's code. */
extern Value proof_digest(const QueryBasis *basis);

/* A copy that proves the same, but has only the hash of the code. */
extern QueryBasis *proof_condense(const QueryBasis *basis);

#endif
