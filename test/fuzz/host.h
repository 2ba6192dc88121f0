/*
 * host.h
 *		What the fuzzer's host and its targets need of each other.
 */
#ifndef XFORM_FUZZ_HOST_H
#define XFORM_FUZZ_HOST_H

typedef void (*FuzzTarget)(const char *text);

/* NULL if there is none of that name. */
extern FuzzTarget fuzz_target_named(const char *name);

extern void fuzz_selector(const char *text);

/* While this is set, an error is a finding. */
extern bool fuzz_must_succeed;

#endif
