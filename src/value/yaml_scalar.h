/*
 * yaml_scalar.h
 *		What an unquoted scalar means in YAML 1.1, as PyYAML has it.
 */
#ifndef XFORM_YAML_SCALAR_H
#define XFORM_YAML_SCALAR_H

#include "value/value.h"

/* The string itself if it has no other meaning; undefined if it is malformed, like 2026-13-01. */
extern Value yaml_resolve_scalar(Value string);

#endif
