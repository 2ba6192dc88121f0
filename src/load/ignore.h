/*
 * ignore.h
 *		The patterns of .dbtignore, which are those of .gitignore.
 */
#ifndef XFORM_IGNORE_H
#define XFORM_IGNORE_H

#include "nodes/pg_list.h"

extern List *ignore_parse(const char *text);

/* The path is a file's, from the folder that holds the patterns. */
extern bool ignore_matches(const List *patterns, const char *path);

#endif
