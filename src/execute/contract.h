/*
 * contract.h
 *		The columns and constraints that a model's enforced contract promises.
 */
#ifndef XFORM_CONTRACT_H
#define XFORM_CONTRACT_H

#include "execute/build.h"

/*
 * The columns of a table of these rows: the contract's, in its order and with its types, or the
 * same if none is enforced.  Raises if the rows do not meet it.
 */
extern TupleDesc contract_columns(const Build *build, TupleDesc columns);

/* A list of Declaration; empty unless a contract is enforced. */
extern List *contract_constraints(const Build *build);

#endif
