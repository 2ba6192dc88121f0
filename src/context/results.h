/*
 * results.h
 *		A run's results as on-run-end hooks see them.
 */
#ifndef XFORM_CONTEXT_RESULTS_H
#define XFORM_CONTEXT_RESULTS_H

#include "manifest/result.h"

/* The value of "results", from a list of NodeResult, which must live as long. */
extern Value results_to_template_value(const Manifest *manifest, const List *results);

#endif
