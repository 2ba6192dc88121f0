/*
 * contract_changes.h
 *		Changes to enforced contracts, and those of them that may break a model's readers.
 */
#ifndef XFORM_CONTRACT_CHANGES_H
#define XFORM_CONTRACT_CHANGES_H

#include "manifest/invocation.h"
#include "manifest/manifest.h"

/* What a model, given as its fields in dbt's manifest, promises; none without a contract. */
extern Value contract_terms(Value fields);

/* Raises if a versioned model breaks its contract among the old nodes, and warns of any other. */
extern void contracts_report_breaks(const Manifest *manifest, const Invocation *invocation,
                                    Value old_nodes);

#endif
