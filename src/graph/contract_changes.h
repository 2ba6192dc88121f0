/*
 * contract_changes.h
 *		Changes to enforced contracts, and those of them that may break a model's readers.
 */
#ifndef XFORM_CONTRACT_CHANGES_H
#define XFORM_CONTRACT_CHANGES_H

#include "graph/state.h"

/* What a model, given as its fields in dbt's manifest, promises; none without a contract. */
extern Value contract_terms(Value fields);

/* Raises if a versioned model breaks its contract in the state, and warns of any other. */
extern void contracts_report_breaks(State *state);

#endif
