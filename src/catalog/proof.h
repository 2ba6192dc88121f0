/*
 * proof.h
 *		What each table and test was last made from, as execute/reuse.c describes it.
 */
#ifndef XFORM_CATALOG_PROOF_H
#define XFORM_CATALOG_PROOF_H

#include "manifest/invocation.h"

/* Both take a dict of proofs by unique id.  Loading fills in its values, with none if missing. */
extern void proofs_load(const Invocation *invocation, Value proofs);
extern void proofs_save(const Invocation *invocation, Value proofs);

#endif
