/*
 * files.h
 *		A project's files, and the versions of them that runs have used.
 */
#ifndef XFORM_FILES_H
#define XFORM_FILES_H

#include "catalog/project.h"
#include "common/project_file.h"
#include "nodes/pg_list.h"
#include "value/value.h"

/* Adds or replaces a file.  False, after a notice, if it is one that is never stored. */
extern bool files_put(const Project *project, const ProjectFile *file);

extern bool files_exists(const Project *project, const char *path);
extern void files_delete(const Project *project, const char *path);

/* Deletes every file whose path is not in the list. */
extern void files_keep_only(const Project *project, const List *paths);

/* All of them at one instant, as a list of ProjectFile in order of path. */
extern List *files_read(const char *project);

/* The same, for a run: they are also kept for xform_code(), under the hash that is set. */
extern List *files_read_and_keep(const char *project, const char **code_hash);

/* One file as a run found it, or NULL. */
extern const char *files_read_of_run(int64 run_id, const char *path);

/* The files that a statement with one parameter selects, and its first row if that is wanted. */
extern List *files_query(const char *sql, Value key, Value *first_row);

#endif
