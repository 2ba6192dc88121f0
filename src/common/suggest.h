/*
 * suggest.h
 *		Finding the name that a misspelt one was meant to be.
 */
#ifndef XFORM_SUGGEST_H
#define XFORM_SUGGEST_H

/* Start as {.wanted = name}, then offer every candidate. */
typedef struct Suggestion
{
	const char *wanted;
	const char *closest; /* NULL while no candidate is near enough */
	int distance;
} Suggestion;

extern void suggestion_offer(Suggestion *suggestion, const char *candidate);

/* 'Perhaps you meant "x".', or NULL. */
extern char *suggestion_hint(const Suggestion *suggestion);

#endif
